//! Calls, `new`, `super(...)`, tagged templates and direct `eval`.

use oxc_ast::ast::*;

use super::emitter::{Emitter, SITE};
use super::literals::Element;
use super::references::{Key, Place, member_span};
use super::scopes::*;
use super::syntax::*;
use crate::bytecode::{Constant, Literal, Op, Reg, RegList, RuntimeFunction, Span, ValueTest};

/// A call with more arguments than this passes them in a list.
const MAX_REGISTER_ARGUMENTS: usize = 250;

/// The evaluated arguments of a call.
#[derive(Clone, Copy)]
pub enum Arguments {
    /// The receiver's register, and the arguments after it.
    Registers(RegList),
    List {
        receiver: Reg,
        list: Reg,
    },
}

impl Arguments {
    fn receiver(self) -> Reg {
        match self {
            Arguments::Registers(RegList { first: receiver, .. }) | Arguments::List { receiver, .. } => receiver,
        }
    }
}

impl<'a> Emitter<'a> {
    /// Takes the registers for a receiver and `arguments`.
    fn reserve_arguments(&mut self, arguments: &[Argument]) -> Arguments {
        if arguments.len() > MAX_REGISTER_ARGUMENTS || arguments.iter().any(Argument::is_spread) {
            Arguments::List { receiver: self.temporary(), list: self.temporary() }
        } else {
            Arguments::Registers(self.temporaries(arguments.len() as u16 + 1))
        }
    }

    fn evaluate_arguments(&mut self, reserved: Arguments, arguments: &'a [Argument<'a>]) {
        match reserved {
            Arguments::Registers(registers) => {
                for (register, argument) in registers.iter().skip(1).zip(arguments) {
                    self.evaluate(register, argument.to_expression());
                }
            }
            Arguments::List { list, .. } => {
                self.build_array(list, &arguments.iter().map(Element::of_argument).collect::<Vec<_>>())
            }
        }
    }

    /// Evaluates what a call calls, and puts the receiver for it in `receiver`.
    fn callee(&mut self, callee: &'a Expression<'a>, receiver: Reg) -> Reg {
        match callee {
            Expression::Identifier(name) => {
                let reference = self.name_reference(&name.name, span_of(callee));
                match reference.place {
                    Place::Dynamic { receiver: object, .. } => self.copy(receiver, object),
                    _ => self.load(receiver, Literal::Undefined),
                }
                self.read_reference(reference)
            }
            // `(a?.b)()` still has `a` as its receiver.
            Expression::ChainExpression(chain) if let Some(member) = chain.expression.as_member_expression() => {
                let method = self.temporary();
                self.load(receiver, Literal::Undefined);
                self.optional_chain(method, Literal::Undefined, |this| this.method(method, member, receiver));
                method
            }
            _ if let Some(member) = callee.as_member_expression() => {
                let method = self.temporary();
                self.with_temporaries(|this| this.method(method, member, receiver));
                method
            }
            _ => {
                self.load(receiver, Literal::Undefined);
                self.value(callee)
            }
        }
    }

    fn method(&mut self, dst: Reg, member: &'a MemberExpression<'a>, receiver: Reg) {
        let reference = if member.object().is_super() {
            self.member_reference(member, Span::default())
        } else {
            self.evaluate(receiver, member.object());
            self.member_of(receiver, member, Span::default())
        };
        if let Place::Super { receiver: this, .. } = reference.place {
            self.copy(receiver, this);
        }
        self.load_reference(dst, reference, false);
    }

    pub fn call_expression(&mut self, dst: Reg, call: &'a CallExpression<'a>) {
        if call.callee.is_super() {
            return self.super_call(dst, call);
        }
        let callee_span = span_of(&call.callee);
        let arguments = self.reserve_arguments(&call.arguments);
        let callee = self.callee(&call.callee, arguments.receiver());
        let mut callee = self.preserve(callee, Span { start: callee_span.end, end: call.span.end });
        if call.optional {
            self.leave_chain_if_nullish(callee);
        }
        self.evaluate_arguments(arguments, &call.arguments);
        // In a chain of methods, a call is where its method's name is.
        self.span = Span {
            start: call.callee.as_member_expression().map_or(callee_span, member_span).start,
            end: call.span.end,
        };
        if is_direct_eval(call) {
            callee = self.direct_eval(callee, arguments);
        }
        self.finish_call(dst, callee, arguments, callee_span);
    }

    pub fn finish_call(&mut self, dst: Reg, callee: Reg, arguments: Arguments, callee_span: Span) {
        let op = match arguments {
            Arguments::Registers(args) => Op::Call { dst, callee, args, site: SITE },
            Arguments::List { receiver, list } => {
                Op::CallWithList { dst, callee, receiver, new_target: self.fresh(Literal::Undefined), list, site: SITE }
            }
        };
        self.emit_on(op, callee_span);
    }

    /// Gives the function to call in place of `callee`, which is spelled `eval`.
    fn direct_eval(&mut self, callee: Reg, arguments: Arguments) -> Reg {
        let text = self.temporary();
        match arguments {
            Arguments::Registers(registers) => match registers.iter().nth(1) {
                Some(first) => self.copy(text, first),
                None => return callee,
            },
            Arguments::List { list, .. } => {
                self.load(text, 0);
                self.get_property(text, list, Key::Computed(text));
            }
        }
        let scope = self.code.eval_scopes.len() as i32;
        self.code.eval_scopes.push(self.tree.freeze(self.scope));
        let operands = [callee.into(), text.into(), Reg::CALLEE.into(), scope.into(), self.current_context().into()];
        self.call_runtime(text, RuntimeFunction::CompileDirectEval, &operands);
        text
    }

    pub fn new_expression(&mut self, dst: Reg, new: &'a NewExpression<'a>) {
        let callee_span = span_of(&new.callee);
        let callee = self.operand(&new.callee, Span { start: callee_span.end, end: new.span.end });
        let arguments = self.reserve_arguments(&new.arguments);
        self.evaluate_arguments(arguments, &new.arguments);
        self.construct(dst, callee, callee, arguments, callee_span);
    }

    /// The three steps of `new`.
    pub fn construct(&mut self, dst: Reg, callee: Reg, new_target: Reg, arguments: Arguments, callee_span: Span) {
        let (receiver, result) = (arguments.receiver(), self.temporary());
        self.emit_on(Op::CreateThis { dst: receiver, callee, new_target, site: SITE }, callee_span);
        let op = match arguments {
            Arguments::Registers(args) => Op::Construct { dst: result, callee, new_target, args, site: SITE },
            Arguments::List { list, .. } => {
                Op::CallWithList { dst: result, callee, receiver, new_target, list, site: SITE }
            }
        };
        self.emit_on(op, callee_span);
        self.emit(Op::ConstructResult { dst, result, receiver });
    }

    fn super_call(&mut self, dst: Reg, call: &'a CallExpression<'a>) {
        let (constructor, new_target) = (self.read_internal(CALLEE), self.read_internal(NEW_TARGET));
        let parent = self.temporary();
        self.call_runtime(parent, RuntimeFunction::GetPrototype, &[constructor.into()]);
        let arguments = self.reserve_arguments(&call.arguments);
        self.evaluate_arguments(arguments, &call.arguments);
        let instance = self.scratch_for(dst);
        self.construct(instance, parent, new_target, arguments, span_of(&call.callee));

        let this = self.internal(THIS);
        self.block(|emitter, is_first| {
            let old = emitter.register_of(this).unwrap_or(parent);
            emitter.load_unchecked(old, this);
            emitter.jump_if_is(old, ValueTest::Hole, true, is_first);
            emitter.throw_error(RuntimeFunction::NewReferenceError, "Super constructor may only be called once", None);
        });
        self.store_variable(this, instance);
        self.initialize_fields(instance);
        self.copy(dst, instance);
    }

    pub fn tagged_template(&mut self, dst: Reg, tagged: &'a TaggedTemplateExpression<'a>) {
        let template = &tagged.quasi;
        let is_long = template.expressions.len() > MAX_REGISTER_ARGUMENTS;
        let registers = self.temporaries(if is_long { 2 } else { template.expressions.len() as u16 + 2 });
        let (receiver, strings) = (registers.first, Reg(registers.first.0 + 1));
        let callee = self.callee(&tagged.tag, receiver);
        let callee = self.preserve(callee, span_of(template));
        self.template_object(strings, template);
        let arguments = if is_long {
            let substitutions = template.expressions.iter().map(Element::Expression);
            let list = self.temporary();
            self.build_array(
                list,
                &[Element::Ready(strings.into())].into_iter().chain(substitutions).collect::<Vec<_>>(),
            );
            Arguments::List { receiver, list }
        } else {
            registers
                .iter()
                .skip(2)
                .zip(&template.expressions)
                .for_each(|(register, each)| self.evaluate(register, each));
            Arguments::Registers(registers)
        };
        self.finish_call(dst, callee, arguments, span_of(&tagged.tag));
    }

    fn template_object(&mut self, dst: Reg, template: &'a TemplateLiteral<'a>) {
        let cache = self.internal(&cache_name(template.span.start));
        self.load_unchecked(dst, cache);
        self.block(|this, made| {
            this.jump_if(dst, true, made);
            let (mut cooked, mut raw) = (Vec::new(), Vec::new());
            for part in &template.quasis {
                let text = part
                    .value
                    .cooked
                    .map(|text| this.constant(Constant::String(literal_text(&text, part.lone_surrogates))));
                cooked.push(Element::Ready(text.map_or(Literal::Undefined.into(), Into::into)));
                raw.push(Element::Ready(this.string(&part.value.raw).into()));
            }
            let raw_array = this.temporary();
            this.build_array(dst, &cooked);
            this.build_array(raw_array, &raw);
            this.call_runtime(dst, RuntimeFunction::CreateTemplateObject, &[dst.into(), raw_array.into()]);
            this.store_variable(cache, dst);
        });
    }
}
