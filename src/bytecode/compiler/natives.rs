//! `%Name(arguments)`: how the standard library reaches instructions and runtime functions, and scripts V8's natives.

use oxc_ast::ast::V8IntrinsicExpression;

use super::calls::Arguments;
use super::emitter::Emitter;
use super::references::Key;
use super::syntax::span_of;
use crate::bytecode::{Op, Reg, RegList, RuntimeFunction, Span, UnaryOp, ValueTest};

#[derive(Clone, Copy)]
pub enum Native {
    /// `(callee, receiver, ...arguments)`
    Call,
    /// `(callee, receiver, list)`
    CallWithList,
    /// `(callee, newTarget, ...arguments)`
    Construct,
    /// `(object, key, value)`
    DefineKeyed,
    /// `(iterator, next)`, only after the `of` of a loop, which then steps an iterator that is already open.
    Iterating,
    /// `(value)`, which calls the runtime only for a primitive.
    ToObject,
    Is(ValueTest),
    Unary(UnaryOp),
    Runtime(RuntimeFunction),
}

impl Native {
    pub fn named(name: &str, is_builtin: bool) -> Option<Self> {
        let native = match name {
            "Call" => Self::Call,
            "CallWithList" => Self::CallWithList,
            "Construct" => Self::Construct,
            "DefineKeyed" => Self::DefineKeyed,
            "Iterating" => Self::Iterating,
            "ToObject" => Self::ToObject,
            "IsReceiver" => Self::Is(ValueTest::Receiver),
            "IsCallable" => Self::Is(ValueTest::Callable),
            "IsPristineArray" => Self::Unary(UnaryOp::IsPristineArray),
            "ToString" => Self::Unary(UnaryOp::ToString),
            "ToNumeric" => Self::Unary(UnaryOp::ToNumeric),
            "ToPrimitiveKey" => Self::Unary(UnaryOp::ToPrimitiveKey),
            _ => Self::Runtime(name.parse().ok()?),
        };
        (is_builtin || matches!(native, Self::Runtime(function) if function.is_testing_native())).then_some(native)
    }
}

impl<'a> Emitter<'a> {
    pub fn native(&mut self, dst: Reg, call: &'a V8IntrinsicExpression<'a>) {
        let native =
            Native::named(&call.name.name, self.unit.source.is_builtin).expect("the analysis checked the name");
        let in_place = match native {
            Native::Runtime(_) => usize::from(call.arguments.len() == 1),
            Native::Call => 1,
            Native::Construct => 2,
            _ => call.arguments.len(),
        };
        let (leading, listed) = call.arguments.split_at(in_place);
        let leading: Vec<Reg> = leading
            .iter()
            .map(|each| self.operand(each.to_expression(), Span { start: span_of(each).end, end: call.span.end }))
            .collect();
        let receivers = u16::from(matches!(native, Native::Construct));
        let list = self.temporaries(u16::try_from(listed.len()).unwrap_or(u16::MAX - 1) + receivers);
        list.iter()
            .skip(receivers.into())
            .zip(listed)
            .for_each(|(register, each)| self.evaluate(register, each.to_expression()));
        let callee_span = call.arguments.first().map_or(self.span, span_of);
        match native {
            Native::Call => self.finish_call(dst, leading[0], Arguments::Registers(list), callee_span),
            Native::CallWithList => self.finish_call(
                dst,
                leading[0],
                Arguments::List { receiver: leading[1], list: leading[2] },
                callee_span,
            ),
            Native::Construct => self.construct(dst, leading[0], leading[1], Arguments::Registers(list), callee_span),
            Native::DefineKeyed => self.define_property(leading[0], Key::Computed(leading[1]), leading[2]),
            Native::Iterating => unreachable!("the library uses %Iterating only in `for`-`of`"),
            Native::ToObject => {
                let object = self.fresh(leading[0]);
                self.block(|this, ready| {
                    this.jump_if_is(object, ValueTest::Receiver, true, ready);
                    this.call_runtime(object, RuntimeFunction::ToObject, &[object.into()]);
                });
                self.copy(dst, object);
            }
            Native::Is(test) => self.emit(Op::Is { dst, src: leading[0], test }),
            Native::Unary(operator) => self.unary(operator, dst, leading[0]),
            Native::Runtime(function) => {
                let args = leading.first().map_or(list, |&first| RegList { first, count: 1 });
                self.emit(Op::CallRuntime { dst, function, args });
            }
        }
    }
}
