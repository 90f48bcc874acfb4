//! Indirect `eval`, and the constructors that make functions from text.

use crate::bytecode::FunctionKind;
use crate::heap::Value;
use crate::runtime::family::native;
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm};

pub static EVAL: Family = Family::LOOSE.globals(&[native("eval", 1, eval)]);

fn eval(vm: &mut Vm, args: Args) -> JsResult<Value> {
    args.get(0).as_string().map_or(Ok(args.get(0)), |text| vm.eval(text))
}

/// What `Function` and its kin do, for functions of this kind.
pub fn dynamic_function(vm: &mut Vm, args: Args, kind: FunctionKind) -> JsResult<Value> {
    let (keywords, fallback) = match kind {
        FunctionKind::Generator => ("function*", Intrinsic::GeneratorFunctionPrototype),
        FunctionKind::Async => ("async function", Intrinsic::AsyncFunctionPrototype),
        FunctionKind::AsyncGenerator => ("async function*", Intrinsic::AsyncGeneratorFunctionPrototype),
        _ => ("function", Intrinsic::FunctionPrototype),
    };
    let texts = args.values.iter().map(|&value| vm.to_string(value).map(|text| vm.source_text(text)));
    let mut parameters: Vec<String> = texts.collect::<JsResult<_>>()?;
    let body = parameters.pop().unwrap_or_default();
    let head = format!("{keywords} anonymous({}\n) ", parameters.join(","));
    let function = vm.function_from_text(format!("{head}{{\n{body}\n}}"), head.len() as u32)?;
    if args.is_construct() && args.new_target != args.callee {
        let (object, prototype) = (vm.to_object(function)?, vm.prototype_from_constructor(args.new_target, fallback)?);
        vm.set_prototype_or_throw(object, Some(prototype))?;
    }
    Ok(function)
}
