//! Whole functions: their closures, their parameters, and what runs before and after their bodies.

use std::rc::Rc;

use oxc_ast::ast::*;

use super::emitter::{Emitter, Operand, Unit};
use super::patterns::Target;
use super::scopes::*;
use super::statements::is_compound;
use super::syntax::*;
use crate::bytecode::{Constant, FunctionCode, FunctionKind, Literal, Op, Reg, RuntimeFunction, Span, Text, UnaryOp};

/// The name that a function or class gets from its place, if it has none of its own.
pub enum Naming<'a> {
    Anonymous,
    /// Its `name` stays empty, but traces call it after the property that it is assigned to.
    Hint(&'a str),
    Identifier(&'a str),
    Spelled(Text),
    Computed {
        key: Operand,
        prefix: &'static str,
    },
}

impl<'a> Naming<'a> {
    pub fn of(name: &'a str) -> Self {
        Self::Identifier(name)
    }

    fn apply(&self, code: &mut FunctionCode) {
        (code.name, code.display_name) = match self {
            Self::Identifier(name) => (text_of(name), (*name).into()),
            Self::Spelled(name) if !name.is_empty() => (name.clone(), String::from_utf16_lossy(name).into()),
            Self::Hint(hint) => (Text::default(), (*hint).into()),
            _ => (Text::default(), "(anonymous)".into()),
        };
    }
}

impl<'a> Unit<'a> {
    /// Compiles the statements of a script or an `eval`, whose innermost scope is `root`.
    /// With a `lone_function`, making that is all that it does.
    pub fn top_level(
        &'a self,
        program: &'a Program<'a>,
        root: ScopeId,
        lone_function: Option<&'a Function<'a>>,
    ) -> Rc<FunctionCode> {
        let span = Span { start: 0, end: self.source.text.len() as u32 };
        let mut emitter = Emitter::new(self, root, FunctionKind::TopLevel, span, 0);
        emitter.code.display_name =
            if self.tree[root].kind == ScopeKind::Eval { "(eval)" } else { "(top level)" }.into();
        emitter.span = Span::default();
        let completion = emitter.temporary();
        let frame = self.tree[root].frame;
        emitter.enter_scope(frame);
        emitter.store_incoming();
        if root != frame {
            emitter.enter_scope(root);
        }
        for name in &self.tree.eval_variables {
            emitter.at(span, |this| {
                let variables =
                    self.tree[self.tree.var_scope(root)].dynamic_object.expect("a sloppy eval's caller has it");
                let (variables, name) = (this.variable_value(variables, 0), this.string(name));
                this.perform(RuntimeFunction::DeclareEvalVariable, &[variables.into(), name.into()]);
            });
        }
        match lone_function {
            Some(function) => emitter.function_expression(completion, function, &Naming::Anonymous),
            None => emitter.program(program, completion),
        }
        emitter.emit(Op::Return { value: completion });
        Rc::new(emitter.finish())
    }
}

impl<'a> Emitter<'a> {
    fn program(&mut self, program: &'a Program<'a>, completion: Reg) {
        self.hoist_functions(&program.body);

        // Only the last statement that is sure to have a value, and those after it, can give the result.
        let has_value =
            |statement: &Statement| matches!(statement, Statement::ExpressionStatement(_)) || is_compound(statement);
        let last = program.body.iter().rposition(has_value);
        if let Some(directive) = program.directives.iter().rfind(|it| !it.span.is_empty()).filter(|_| last.is_none()) {
            let text = &directive.expression;
            self.load_constant(completion, Constant::String(literal_text(&text.value, text.lone_surrogates)));
        }
        for (index, statement) in program.body.iter().enumerate() {
            self.completion = Some(completion).filter(|_| index >= last.unwrap_or(0));
            self.statement(statement);
        }
    }

    pub fn function_expression(&mut self, dst: Reg, function: &'a Function<'a>, naming: &Naming) {
        let own_name = function.id.as_ref().map(|name| Naming::of(&name.name));
        let naming = own_name.as_ref().unwrap_or(naming);
        self.closure(dst, FunctionSyntax::of_function(function), FunctionKind::Normal, span_of(function), naming);
    }

    pub fn arrow_function(&mut self, dst: Reg, arrow: &'a ArrowFunctionExpression<'a>, naming: &Naming) {
        self.closure(dst, FunctionSyntax::of_arrow(arrow), FunctionKind::Arrow, span_of(arrow), naming);
    }

    /// Notes that the function just compiled is a method of `owner`.
    pub fn name_owner(&mut self, owner: &str) {
        let Some(mut code) = self.code.functions.last_mut().and_then(Rc::get_mut) else { return };
        code.owner_name = Some(owner.into());
        if matches!(code.kind, FunctionKind::Generator | FunctionKind::Async | FunctionKind::AsyncGenerator) {
            code = code.functions.last_mut().and_then(Rc::get_mut).expect("its body is compiled last");
            code.owner_name = Some(owner.into());
        }
    }

    /// Makes a method or accessor, whose whole definition lies at `span`, in a fresh register.
    pub fn method_closure(&mut self, function: &'a Function<'a>, span: Span, naming: &Naming) -> Reg {
        let dst = self.temporary();
        self.closure(dst, FunctionSyntax::of_function(function), FunctionKind::Method, span, naming);
        dst
    }

    fn closure(&mut self, dst: Reg, syntax: FunctionSyntax<'a>, plain_kind: FunctionKind, span: Span, naming: &Naming) {
        let kind = match (syntax.is_async, syntax.is_generator) {
            (true, true) => FunctionKind::AsyncGenerator,
            (true, false) => FunctionKind::Async,
            (false, true) => FunctionKind::Generator,
            (false, false) => plain_kind,
        };
        let mut inner = self.inner_function(syntax.span.start, kind, span, syntax.parameters.items.len(), naming);
        if syntax.is_coroutine() {
            inner.coroutine_function(syntax);
        } else {
            inner.enter_function(syntax);
            inner.bind_parameters(syntax.parameters);
            inner.function_body(syntax);
        }
        self.create_closure(dst, inner.finish(), naming);
    }

    /// Starts on the function whose scope is at `position`.
    pub fn inner_function(
        &self,
        position: u32,
        kind: FunctionKind,
        span: Span,
        parameters: usize,
        naming: &Naming,
    ) -> Self {
        let scope = self.tree.scope_at(position, ScopeKind::Function).expect("the analysis made it");
        let mut inner = Emitter::new(self.unit, scope, kind, span, parameters as u16);
        naming.apply(&mut inner.code);
        inner
    }

    pub fn create_closure(&mut self, dst: Reg, code: FunctionCode, naming: &Naming) {
        self.code.functions.push(Rc::new(code));
        self.emit(Op::CreateClosure {
            dst,
            context: self.current_context(),
            function: self.code.functions.len() as u32 - 1,
        });
        if let Naming::Computed { key, prefix } = *naming {
            let prefix = self.string(prefix);
            self.perform(RuntimeFunction::SetFunctionName, &[dst.into(), key, prefix.into()]);
        }
    }

    /// Sets up the function's scope, with all but its parameters.
    pub fn enter_function(&mut self, syntax: FunctionSyntax<'a>) {
        let (scope, parameters) = (&self.tree[self.scope], syntax.parameters);
        self.span = span_of(parameters);
        self.code.length = parameters.items.iter().take_while(|item| item.initializer.is_none()).count() as u16;
        if parameters.rest.is_some() || scope.arguments.is_some() {
            self.code.argument_list = Some(self.temporary());
        }
        self.enter_scope(self.scope);
        if !scope.is_strict && self.tree.find(self.scope, THIS).is_some() {
            self.unary(UnaryOp::ConvertReceiver, Reg::THIS, Reg::THIS);
        }
        self.store_incoming();
        self.create_eval_variables();
        if let (Some(variable), Some(list)) = (scope.arguments, self.code.argument_list) {
            self.with_temporaries(|this| this.create_arguments(variable, list, parameters));
        }
    }

    /// Copies to the context what the call delivered besides the parameters.
    pub fn store_incoming(&mut self) {
        for &id in &self.tree[self.scope].variables {
            let variable = &self.tree[id];
            if let Some(register) =
                variable.incoming.filter(|&register| register < Reg::FIRST_PARAMETER && !variable.needs_hole)
            {
                self.store_variable(id, register);
            }
        }
    }

    fn create_eval_variables(&mut self) {
        if let Some(variable) = self.tree[self.scope].dynamic_object {
            self.with_temporaries(|this| {
                let object = this.temporary();
                this.call_runtime(object, RuntimeFunction::CreateEvalVariables, &[]);
                this.store_variable(variable, object);
            });
        }
    }

    fn create_arguments(&mut self, variable: VariableId, list: Reg, parameters: &FormalParameters) {
        let scope = &self.tree[self.scope];
        let object = self.register_of(variable).unwrap_or_else(|| self.temporary());
        let mut operands: Vec<Operand> = vec![list.into()];
        let mut function = RuntimeFunction::CreateStrictArguments;
        if !scope.is_strict && scope.traits.has_simple_parameters {
            function = RuntimeFunction::CreateSloppyArguments;
            operands.push(Reg::CALLEE.into());
        }
        if scope.has_mapped_arguments {
            function = RuntimeFunction::CreateMappedArguments;
            operands.push(scope.context.get().into());
            operands.extend(parameters.items.iter().zip(Reg::FIRST_PARAMETER.0..).map(|(item, register)| {
                // Of several parameters with one name, only the last is aliased.
                let variable = item.pattern.get_identifier_name().and_then(|name| self.tree.find(self.scope, &name));
                let variable = variable.map(|id| &self.tree[id]).filter(|it| it.incoming == Some(Reg(register)));
                Operand::Int(variable.map_or(-1, |variable| variable.slot as i32))
            }));
        }
        self.call_runtime(object, function, &operands);
        self.store_variable(variable, object);
    }

    pub fn bind_parameters(&mut self, parameters: &'a FormalParameters<'a>) {
        for (item, register) in parameters.items.iter().zip((Reg::FIRST_PARAMETER.0..).map(Reg)) {
            let target = Target::of_binding(&item.pattern, true);
            let variable = item.pattern.get_identifier_name().and_then(|name| self.tree.find(self.scope, &name));
            if variable.is_none_or(|variable| self.tree[variable].incoming == Some(register)) {
                self.at(span_of(item), |this| {
                    this.apply_default(&target, item.initializer.as_deref(), register);
                    this.assign(&target, register, Span::default());
                });
            }
        }
        if let (Some(rest), Some(list)) = (&parameters.rest, self.code.argument_list) {
            let is_whole_list = parameters.items.is_empty() && self.tree[self.scope].arguments.is_none();
            self.fill(&Target::of_binding(&rest.rest.argument, true), None, |this, dst| {
                if is_whole_list {
                    return this.copy(dst, list);
                }
                this.call_runtime(
                    dst,
                    RuntimeFunction::CreateRest,
                    &[list.into(), (parameters.items.len() as i32).into()],
                )
            });
        }
    }

    /// The body and the final return.
    pub fn function_body(&mut self, syntax: FunctionSyntax<'a>) {
        self.body_statements(syntax);
        self.return_statement(None);
    }

    /// The body, in its own scope if it has one.
    pub fn body_statements(&mut self, syntax: FunctionSyntax<'a>) {
        if let Some(body) = self.tree.scope_at(syntax.span.start, ScopeKind::Body) {
            self.enter_scope(body);
            self.create_eval_variables();
            self.inherit_parameters();
        }
        match syntax.body {
            FunctionContent::Statements(statements) => self.statement_list(statements),
            FunctionContent::Expression(expression) => {
                self.at(span_of(expression), |this| this.return_statement(Some(expression)))
            }
        }
        self.span = Span { start: syntax.span.end - 1, ..syntax.span };
    }

    fn inherit_parameters(&mut self) {
        let body = &self.tree[self.scope];
        for &variable in body.variables.iter().filter(|&&variable| self.tree[variable].kind == VariableKind::Var) {
            let outer = body.parent.and_then(|parameters| self.tree.find(parameters, self.tree[variable].name));
            if let Some(outer) = outer.filter(|&outer| self.tree[outer].kind != VariableKind::FunctionName) {
                self.with_temporaries(|this| {
                    let value = this.variable_value(outer, u32::MAX);
                    this.store_variable(variable, value);
                });
            }
        }
    }

    pub fn return_undefined(&mut self) {
        let value = self.fresh(Literal::Undefined);
        self.emit(Op::Return { value });
    }
}
