//! One walk over the syntax tree, which makes the scopes, declares their variables and lists every use of a name.

use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;
use rustc_hash::FxHashSet;

use super::CompileError;
use super::natives::Native;
use super::scopes::*;
use super::syntax::*;
use crate::bytecode::{Declaration as GlobalDeclaration, DeclarationKind, Reg, Span, parse_pattern};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UseKind {
    Read,
    /// A read whose value serves only to read a property.
    ReadProperty,
    Write,
    Initialize,
    /// A read of a variable that the compiler made up.
    Internal,
}

/// The position of what may happen when a function has ended, such as a use by one of its closures.
pub const AFTER_ALL: u32 = u32::MAX - 1;

#[derive(Clone, Copy)]
pub struct Use<'a> {
    pub name: &'a str,
    pub scope: ScopeId,
    pub span: Span,
    pub kind: UseKind,
    pub loop_depth: u32,
    /// Where the outermost statement around it in its function starts, or [`AFTER_ALL`] if nothing of that function follows.
    pub statement: u32,
}

pub struct Analyzer<'a> {
    pub tree: ScopeTree<'a>,
    /// What the source adds to the realm.
    pub declarations: Vec<GlobalDeclaration>,
    pub error: Option<CompileError>,
    /// See [`Use::statement`].
    statement: u32,
    /// The scopes before this one surround an `eval`, and were compiled earlier.
    pub first_new_scope: usize,
    pub uses: Vec<Use<'a>>,
    /// The positions of the writes that are sure to store a primitive.
    pub primitive_writes: FxHashSet<u32>,
    pub block_functions: Vec<(ScopeId, &'a str, Span)>,
    /// Each `var`, and each function at the top of a body, with the scope that it stands in.
    pub hoisted: Vec<(ScopeId, &'a str, Span)>,
    pub function_names: Vec<(ScopeId, &'a str)>,
    pub allocator: &'a Allocator,
    pub is_builtin: bool,
    pub scope: ScopeId,
    loop_depth: u32,
    try_depth: u32,
}

impl<'a> Analyzer<'a> {
    /// Starts in `root`, the last scope of `tree`.
    pub fn new(tree: ScopeTree<'a>, root: ScopeId, allocator: &'a Allocator, is_builtin: bool) -> Self {
        Self {
            tree,
            declarations: Vec::new(),
            error: None,
            statement: 0,
            first_new_scope: root.0 as usize,
            uses: Vec::new(),
            primitive_writes: FxHashSet::default(),
            block_functions: Vec::new(),
            hoisted: Vec::new(),
            function_names: Vec::new(),
            allocator,
            is_builtin,
            scope: root,
            loop_depth: 0,
            try_depth: 0,
        }
    }

    pub fn add_scope(&mut self, kind: ScopeKind, position: u32) -> ScopeId {
        let scope = self.tree.add_scope(kind, Some(self.scope), position);
        self.tree[scope].loop_depth = self.loop_depth;
        scope
    }

    pub fn inside(&mut self, scope: ScopeId, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.scope, scope);
        visit(self);
        self.scope = outer;
    }

    pub fn scoped(&mut self, kind: ScopeKind, position: u32, visit: impl FnOnce(&mut Self)) {
        let scope = self.add_scope(kind, position);
        self.inside(scope, visit);
    }

    fn repeated(&mut self, visit: impl FnOnce(&mut Self)) {
        self.loop_depth += 1;
        visit(self);
        self.loop_depth -= 1;
    }

    fn usage(&self, name: &'a str, span: Span, kind: UseKind) -> Use<'a> {
        Use { name, scope: self.scope, span, kind, loop_depth: self.loop_depth, statement: self.statement }
    }

    pub fn add_use(&mut self, name: &'a str, node: &impl GetSpan, kind: UseKind) {
        self.uses.push(self.usage(name, span_of(node), kind));
    }

    /// Declares a variable in the current scope, whose dead zone ends at `initialized_at`.
    pub fn declare_lexical(
        &mut self,
        name: &BindingIdentifier<'a>,
        kind: VariableKind,
        initialized_at: u32,
    ) -> VariableId {
        if kind != VariableKind::Parameter {
            self.check_lexical(&name.name, span_of(name));
        }
        let variable = self.tree.declare(self.scope, name.name.as_str(), kind);
        self.tree[variable].initialized_at = initialized_at;
        if self.tree[self.scope].kind == ScopeKind::Script {
            let kind = if kind == VariableKind::Const { DeclarationKind::Const } else { DeclarationKind::Let };
            self.declarations.push(GlobalDeclaration { name: text_of(&name.name), kind, span: span_of(name) });
        }
        variable
    }

    pub fn note_initialization(&mut self, variable: VariableId, name: &BindingIdentifier<'a>) {
        self.note_use(variable, self.usage("", span_of(name), UseKind::Initialize));
    }

    /// Declares and initializes the names of a pattern, and visits the expressions in it.
    fn bind(&mut self, pattern: &BindingPattern<'a>, kind: VariableKind, initialized_at: u32) {
        for name in pattern.get_binding_identifiers() {
            if kind == VariableKind::Var {
                self.declare_var(self.scope, name.name.as_str(), DeclarationKind::Var, span_of(name));
                self.add_use(name.name.as_str(), name, UseKind::Write);
            } else {
                let variable = self.declare_lexical(name, kind, initialized_at);
                self.note_initialization(variable, name);
            }
        }
        self.visit_binding_pattern(pattern);
    }

    fn declared_kind(&mut self, declaration: &VariableDeclaration) -> VariableKind {
        match declaration.kind {
            VariableDeclarationKind::Var => VariableKind::Var,
            VariableDeclarationKind::Let => VariableKind::Let,
            VariableDeclarationKind::Const => VariableKind::Const,
            VariableDeclarationKind::Using | VariableDeclarationKind::AwaitUsing => {
                self.refuse_proposal("`using` declarations", declaration);
                VariableKind::Const
            }
        }
    }

    pub fn refuse_proposal(&mut self, what: &str, node: &impl GetSpan) {
        self.fail(format!("{what} are not part of ECMAScript 2025, which is what Fanlight runs"), span_of(node));
    }

    /// Visits a function, and gives its scope.
    pub fn function(&mut self, syntax: FunctionSyntax<'a>, traits: FunctionTraits) -> ScopeId {
        let has_parameter_expressions = syntax.has_parameter_expressions();
        let id = self.add_scope(ScopeKind::Function, syntax.span.start);
        let scope = &mut self.tree[id];
        scope.is_strict |= syntax.has_use_strict;
        scope.traits = FunctionTraits {
            has_simple_parameters: syntax.has_simple_parameters(),
            has_parameter_expressions,
            ..traits
        };
        // A coroutine saves its registers in this context.
        scope.has_context = syntax.is_coroutine();
        self.inside(id, |this| {
            this.parameters(syntax.parameters, has_parameter_expressions);
            if !has_parameter_expressions && !syntax.is_coroutine() {
                return this.function_content(syntax.body);
            }
            let body = this.add_scope(ScopeKind::Body, syntax.span.start);
            if syntax.is_coroutine() {
                this.tree[body].frame = body;
                this.tree[body].entered_at = syntax.span.end;
            }
            this.inside(body, |this| this.function_content(syntax.body));
            this.inherit_parameters(body, syntax.span);
        });
        id
    }

    fn parameters(&mut self, parameters: &FormalParameters<'a>, has_expressions: bool) {
        if parameters.items.len() > limits::PARAMETERS {
            return self
                .fail(format!("A function can have at most {} parameters", limits::PARAMETERS), span_of(parameters));
        }
        let dead_until = |span: oxc_span::Span| if has_expressions { span.end } else { 0 };
        for (index, item) in parameters.items.iter().enumerate() {
            self.bind(&item.pattern, VariableKind::Parameter, dead_until(item.span));
            if let BindingPattern::BindingIdentifier(name) = &item.pattern {
                let variable = self.tree.declare(self.scope, name.name.as_str(), VariableKind::Parameter);
                self.tree[variable].incoming = Some(Reg(Reg::FIRST_PARAMETER.0 + index as u16));
            }
            if let Some(initializer) = &item.initializer {
                self.visit_expression(initializer);
            }
        }
        if let Some(rest) = &parameters.rest {
            self.bind(&rest.rest.argument, VariableKind::Parameter, dead_until(rest.span));
        }
    }

    fn function_content(&mut self, content: FunctionContent<'a>) {
        match content {
            FunctionContent::Statements(statements) => {
                let outer = self.statement;
                for statement in statements {
                    self.statement = statement.span().start;
                    self.visit_statement(statement);
                }
                self.statement = outer;
            }
            FunctionContent::Expression(expression) => self.visit_expression(expression),
        }
    }

    /// A `var` in a body of its own starts with the value of the parameter that has its name.
    fn inherit_parameters(&mut self, body: ScopeId, function: Span) {
        for variable in self.tree[body].variables.clone() {
            let name = self.tree[variable].name;
            let binds_arguments = name == ARGUMENTS && !self.tree[self.scope].traits.is_arrow;
            if self.tree[variable].kind != VariableKind::Var
                || !binds_arguments && self.tree.find(self.scope, name).is_none()
            {
                continue;
            }
            self.tree[variable].writes.push(ON_ENTRY);
            self.uses.push(self.usage(name, Span { start: function.end, ..function }, UseKind::Read));
            if self.tree[body].frame == body {
                let inherited = self.tree.declare(self.scope, name, VariableKind::Var);
                self.tree[inherited].is_captured = true;
            }
        }
    }

    fn function_declaration(&mut self, function: &'a Function<'a>) {
        let (scope, text) = (self.scope, declared_name(function));
        let span = function.id.as_ref().map_or(span_of(function), span_of);
        let variable = if matches!(self.tree[scope].kind, ScopeKind::Block | ScopeKind::Switch) {
            let is_plain = !self.tree[scope].is_strict && !function.generator && !function.r#async;
            let is_earlier = |&(block, name, _): &(ScopeId, &str, Span)| block == scope && name == text;
            if !(is_plain && self.tree.find(scope, text).is_some() && self.block_functions.iter().rev().any(is_earlier))
            {
                self.check_lexical(text, span);
            }
            if is_plain {
                self.block_functions.push((scope, text, span_of(function)));
            }
            Some(self.tree.declare(scope, text, VariableKind::BlockFunction))
        } else {
            self.declare_var(scope, text, DeclarationKind::Function, span)
        };
        if let Some(variable) = variable {
            self.note_use(variable, self.usage(text, span, UseKind::Initialize));
        }
        let inner = self.function(FunctionSyntax::of_function(function), FunctionTraits::default());
        // It is made on entering its scope, before any declaration there has run.
        let starts_frame = self.tree[scope].frame == scope;
        self.tree[inner].entered_at = if starts_frame { 0 } else { self.tree[scope].entered_at };
    }

    /// The branch of an `if`, where a function declaration is as if it were in a block.
    fn branch(&mut self, statement: &Statement<'a>) {
        match statement {
            Statement::FunctionDeclaration(function) => {
                self.scoped(ScopeKind::Block, function.span.start, |this| this.visit_statement(statement))
            }
            _ => self.visit_statement(statement),
        }
    }

    fn enumeration(&mut self, start: u32, left: &ForStatementLeft<'a>, right: &Expression<'a>, body: &Statement<'a>) {
        self.scoped(ScopeKind::LoopHead, start, |this| {
            if let ForStatementLeft::VariableDeclaration(declaration) = left
                && declaration.kind.is_lexical()
            {
                for name in
                    declaration.declarations.iter().flat_map(|declarator| declarator.id.get_binding_identifiers())
                {
                    this.declare_lexical(name, VariableKind::Let, u32::MAX);
                }
            }
            this.visit_expression(right);
        });
        self.repeated(|this| {
            this.scoped(ScopeKind::Block, start, |this| {
                match left {
                    ForStatementLeft::VariableDeclaration(declaration) => {
                        let kind = this.declared_kind(declaration);
                        for declarator in &declaration.declarations {
                            this.bind(&declarator.id, kind, declarator.span.end);
                        }
                    }
                    target => this.visit_assignment_target(target.to_assignment_target()),
                }
                this.visit_statement(body);
            })
        });
        // Annex B allows `for (var name = value in object)`.
        if let ForStatementLeft::VariableDeclaration(declaration) = left
            && let Some(initializer) = declaration.declarations.first().and_then(|declarator| declarator.init.as_ref())
        {
            self.visit_expression(initializer);
        }
    }

    fn direct_eval(&mut self) {
        let var_scope = self.tree.var_scope(self.scope);
        if !self.tree[self.scope].is_strict && self.tree[var_scope].kind != ScopeKind::Script {
            self.tree.declare(var_scope, DYNAMIC_OBJECT, VariableKind::Internal);
        }
        for scope in self.tree.ancestors(self.scope).collect::<Vec<_>>() {
            self.tree[scope].reaches_eval = true;
        }
    }

    /// Visits a member expression whose object is handed on, as a receiver or to be written.
    fn exposing_member(&mut self, member: &MemberExpression<'a>) {
        if let Expression::Identifier(object) = member.object()
            && object.name == ARGUMENTS
        {
            self.add_use(ARGUMENTS, &**object, UseKind::Read);
        }
        self.visit_member_expression(member);
    }

    fn callee(&mut self, callee: &Expression<'a>) {
        match callee.get_member_expr() {
            Some(member) => self.exposing_member(member),
            None => self.visit_expression(callee),
        }
    }
}

impl<'a> Visit<'a> for Analyzer<'a> {
    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.add_use(it.name.as_str(), it, UseKind::Read);
    }

    fn visit_reg_exp_literal(&mut self, it: &RegExpLiteral<'a>) {
        let (source, letters) = (it.regex.pattern.text.encode_utf16(), it.regex.flags.to_string());
        if let Err(fault) = parse_pattern(self.allocator, source, &letters) {
            self.error.get_or_insert(CompileError {
                message: format!("Invalid regular expression: {fault}"),
                span: span_of(it),
            });
        }
    }

    fn visit_simple_assignment_target(&mut self, it: &SimpleAssignmentTarget<'a>) {
        match it {
            SimpleAssignmentTarget::AssignmentTargetIdentifier(name) => {
                self.check_assigned_name(name);
                self.add_use(name.name.as_str(), it, UseKind::Write)
            }
            _ => self.exposing_member(it.to_member_expression()),
        }
    }

    fn visit_assignment_expression(&mut self, it: &AssignmentExpression<'a>) {
        if !(it.operator.is_assign() || it.operator.is_logical()) || is_primitive(&it.right) {
            self.primitive_writes.insert(it.left.span().start);
        }
        walk::walk_assignment_expression(self, it);
    }

    fn visit_update_expression(&mut self, it: &UpdateExpression<'a>) {
        self.primitive_writes.insert(it.argument.span().start);
        walk::walk_update_expression(self, it);
    }

    fn visit_assignment_target_property_identifier(&mut self, it: &AssignmentTargetPropertyIdentifier<'a>) {
        self.add_use(it.binding.name.as_str(), &it.binding, UseKind::Write);
        if let Some(default) = &it.init {
            self.visit_expression(default);
        }
    }

    fn visit_member_expression(&mut self, it: &MemberExpression<'a>) {
        match (it, it.object()) {
            (MemberExpression::ComputedMemberExpression(member), Expression::Identifier(object)) => {
                self.add_use(object.name.as_str(), &**object, UseKind::ReadProperty);
                self.visit_expression(&member.expression);
            }
            (MemberExpression::StaticMemberExpression(member), Expression::Identifier(object))
                if member.property.name == "length" =>
            {
                self.add_use(object.name.as_str(), &**object, UseKind::ReadProperty)
            }
            _ => walk::walk_member_expression(self, it),
        }
    }

    fn visit_unary_expression(&mut self, it: &UnaryExpression<'a>) {
        if it.operator.is_delete() { self.callee(&it.argument) } else { self.visit_expression(&it.argument) }
    }

    fn visit_this_expression(&mut self, it: &ThisExpression) {
        self.add_use(THIS, it, UseKind::Internal);
    }

    fn visit_new_target(&mut self, it: &NewTarget) {
        self.add_use(NEW_TARGET, it, UseKind::Internal);
    }

    fn visit_super(&mut self, it: &Super) {
        self.add_use(HOME, it, UseKind::Internal);
        self.add_use(THIS, it, UseKind::Internal);
    }

    fn visit_private_identifier(&mut self, it: &PrivateIdentifier<'a>) {
        self.add_use(self.allocator.alloc_str(&private_name(it)), it, UseKind::Internal);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        if it.callee.is_super() {
            if !self.tree[self.tree.receiver_scope(self.scope)].traits.is_derived_constructor {
                self.fail("'super' can be called only in the constructor of a derived class", span_of(it));
            }
            [CALLEE, NEW_TARGET, THIS].into_iter().for_each(|name| self.add_use(name, it, UseKind::Internal));
        } else {
            self.callee(&it.callee);
        }
        if is_direct_eval(it) {
            self.direct_eval();
        }
        self.visit_arguments(&it.arguments);
    }

    fn visit_tagged_template_expression(&mut self, it: &TaggedTemplateExpression<'a>) {
        // The source's outermost scope is entered once, and so can keep the one object that this site ever gives.
        let name = self.allocator.alloc_str(&cache_name(it.quasi.span.start));
        let root = self.tree.ancestors(self.scope).find(|&scope| self.tree[scope].kind == ScopeKind::Eval);
        let variable = self.tree.declare(root.unwrap_or(ScopeId(0)), name, VariableKind::Internal);
        self.tree[variable].is_captured = true;
        self.callee(&it.tag);
        self.visit_template_literal(&it.quasi);
    }

    fn visit_v8_intrinsic_expression(&mut self, it: &V8IntrinsicExpression<'a>) {
        let name = it.name.name.as_str();
        if Native::named(name, self.is_builtin).is_none() {
            self.fail(format!("%{name} is not one of the V8 natives that Fanlight offers"), span_of(it));
        } else if it.arguments.iter().any(Argument::is_spread) {
            self.fail(format!("The arguments of %{name} cannot be spread"), span_of(it));
        }
        self.visit_arguments(&it.arguments);
    }

    fn visit_function(&mut self, it: &Function<'a>, _: ScopeFlags) {
        let function = self.alloc(it);
        match &function.id {
            _ if function.is_declaration() => self.function_declaration(function),
            name => {
                let scope = self.function(FunctionSyntax::of_function(function), FunctionTraits::default());
                self.function_names.extend(name.as_ref().map(|name| (scope, name.name.as_str())));
            }
        }
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.function(
            FunctionSyntax::of_arrow(self.alloc(it)),
            FunctionTraits { is_arrow: true, ..Default::default() },
        );
    }

    fn visit_class(&mut self, it: &Class<'a>) {
        self.class(self.alloc(it));
    }

    fn visit_object_expression(&mut self, it: &ObjectExpression<'a>) {
        let object = self.alloc(it);
        let method = |property: &'a ObjectPropertyKind<'a>| property.as_property().and_then(literal_method);
        if !object.properties.iter().any(|property| method(property).is_some()) {
            return walk::walk_object_expression(self, it);
        }
        self.scoped(ScopeKind::Object, it.span.start, |this| {
            this.tree.declare(this.scope, HOME, VariableKind::Internal);
            for property in &object.properties {
                match (property.as_property(), method(property)) {
                    (Some(property), Some(function)) => {
                        this.visit_property_key(&property.key);
                        let traits = FunctionTraits { home: Some(HOME), ..Default::default() };
                        this.function(FunctionSyntax::of_function(function), traits);
                    }
                    _ => this.visit_object_property_kind(property),
                }
            }
        });
    }

    fn visit_variable_declaration(&mut self, it: &VariableDeclaration<'a>) {
        let kind = self.declared_kind(it);
        for declarator in &it.declarations {
            match (&declarator.id, &declarator.init) {
                (BindingPattern::BindingIdentifier(name), None) if kind == VariableKind::Var => {
                    self.declare_var(self.scope, name.name.as_str(), DeclarationKind::Var, span_of(&**name));
                }
                (BindingPattern::BindingIdentifier(name), None) => {
                    self.declare_lexical(name, kind, declarator.span.end);
                }
                (pattern, initializer) => {
                    self.primitive_writes
                        .extend(initializer.iter().filter(|value| is_primitive(value)).map(|_| pattern.span().start));
                    // A function cannot be called before the variable that it initializes has it.
                    let function =
                        initializer.as_ref().filter(|value| value.is_function() && pattern.is_binding_identifier());
                    self.bind(pattern, kind, function.map_or(declarator.span.end, |function| function.span().start));
                    initializer.iter().for_each(|value| self.visit_expression(value));
                }
            }
        }
    }

    fn visit_block_statement(&mut self, it: &BlockStatement<'a>) {
        self.scoped(ScopeKind::Block, it.span.start, |this| this.visit_statements(&it.body));
    }

    fn visit_if_statement(&mut self, it: &IfStatement<'a>) {
        self.visit_expression(&it.test);
        [&it.consequent].into_iter().chain(&it.alternate).for_each(|statement| self.branch(statement));
    }

    fn visit_while_statement(&mut self, it: &WhileStatement<'a>) {
        self.repeated(|this| walk::walk_while_statement(this, it));
    }

    fn visit_do_while_statement(&mut self, it: &DoWhileStatement<'a>) {
        self.repeated(|this| walk::walk_do_while_statement(this, it));
    }

    fn visit_for_statement(&mut self, it: &ForStatement<'a>) {
        self.scoped(ScopeKind::Block, it.span.start, |this| {
            it.init.iter().for_each(|init| this.visit_for_statement_init(init));
            this.repeated(|this| {
                it.test.iter().chain(&it.update).for_each(|expression| this.visit_expression(expression));
                this.visit_statement(&it.body);
            });
        });
    }

    fn visit_for_in_statement(&mut self, it: &ForInStatement<'a>) {
        self.enumeration(it.span.start, &it.left, &it.right, &it.body);
    }

    fn visit_for_of_statement(&mut self, it: &ForOfStatement<'a>) {
        self.enumeration(it.span.start, &it.left, &it.right, &it.body);
    }

    fn visit_switch_statement(&mut self, it: &SwitchStatement<'a>) {
        self.visit_expression(&it.discriminant);
        self.scoped(ScopeKind::Switch, it.span.start, |this| this.visit_switch_cases(&it.cases));
    }

    fn visit_try_statement(&mut self, it: &TryStatement<'a>) {
        self.try_depth += 1;
        walk::walk_try_statement(self, it);
        self.try_depth -= 1;
    }

    /// In `return f.apply(this, arguments)`, the last argument is the last thing that the function looks at.
    fn visit_return_statement(&mut self, it: &ReturnStatement<'a>) {
        walk::walk_return_statement(self, it);
        if let Some(Expression::CallExpression(call)) = &it.argument
            && let Some(Argument::Identifier(last)) = call.arguments.last()
            && let Some(usage) = self.uses.last_mut().filter(|usage| usage.span == span_of(&**last))
            && self.try_depth == 0
        {
            usage.statement = AFTER_ALL;
        }
    }

    fn visit_catch_clause(&mut self, it: &CatchClause<'a>) {
        self.scoped(ScopeKind::Catch, it.span.start, |this| {
            match it.param.as_ref().map(|parameter| &parameter.pattern) {
                Some(name @ BindingPattern::BindingIdentifier(_)) => this.bind(name, VariableKind::CatchParameter, 0),
                Some(pattern) => this.bind(pattern, VariableKind::Let, pattern.span().end),
                None => {}
            }
            this.visit_block_statement(&it.body);
        });
    }

    fn visit_with_statement(&mut self, it: &WithStatement<'a>) {
        self.visit_expression(&it.object);
        self.scoped(ScopeKind::With, it.span.start, |this| {
            this.tree.declare(this.scope, DYNAMIC_OBJECT, VariableKind::Internal);
            this.visit_statement(&it.body);
        });
    }

    fn visit_decorator(&mut self, it: &Decorator<'a>) {
        self.refuse_proposal("Decorators", it);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        if it.phase.is_some() {
            self.refuse_proposal("Source and deferred imports", it);
        }
        walk::walk_import_expression(self, it);
    }

    fn visit_module_declaration(&mut self, it: &ModuleDeclaration<'a>) {
        self.module_declaration(self.alloc(it));
    }
}
