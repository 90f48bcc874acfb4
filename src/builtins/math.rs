//! `Math`.

use std::f64::consts;
use std::hash::{BuildHasher, RandomState};

use crate::heap::Value;
use crate::runtime::family::{constant, native, tag};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm, elementary, number};

macro_rules! unary {
    ($name:literal, $function:expr) => {
        native($name, 1, |vm, args| Ok(Value::number($function(vm.to_number(args.get(0))?))))
    };
}

macro_rules! binary {
    ($name:literal, $function:expr) => {
        native($name, 2, |vm, args| {
            Ok(Value::number($function(vm.to_number(args.get(0))?, vm.to_number(args.get(1))?)))
        })
    };
}

pub static MATH: Family = Family::namespace(Intrinsic::Math)
    .statics(&[
        unary!("abs", f64::abs),
        unary!("acos", libm::acos),
        unary!("acosh", elementary::acosh),
        unary!("asin", libm::asin),
        unary!("asinh", elementary::asinh),
        unary!("atan", libm::atan),
        unary!("atanh", elementary::atanh),
        binary!("atan2", libm::atan2),
        unary!("ceil", f64::ceil),
        unary!("cbrt", elementary::cbrt),
        unary!("expm1", libm::expm1),
        unary!("clz32", |value| f64::from(number::to_uint32(value).leading_zeros())),
        unary!("cos", elementary::cos),
        unary!("cosh", elementary::cosh),
        unary!("exp", elementary::exp),
        unary!("floor", f64::floor),
        unary!("fround", |value| f64::from(value as f32)),
        native("hypot", 2, hypot),
        binary!("imul", |left, right| f64::from(number::to_int32(left).wrapping_mul(number::to_int32(right)))),
        unary!("log", elementary::log),
        unary!("log1p", elementary::log1p),
        unary!("log2", libm::log2),
        unary!("log10", elementary::log10),
        native("max", 2, |vm, args| fold(vm, args, f64::NEG_INFINITY, number::max)),
        native("min", 2, |vm, args| fold(vm, args, f64::INFINITY, number::min)),
        binary!("pow", number::power),
        native("random", 0, |vm, _| Ok(Value::double(vm.next_random()))),
        unary!("round", number::round),
        unary!("sign", |value: f64| if value == 0.0 { value } else { value.signum() }),
        unary!("sin", elementary::sin),
        unary!("sinh", elementary::sinh),
        unary!("sqrt", f64::sqrt),
        unary!("tan", libm::tan),
        unary!("tanh", elementary::tanh),
        unary!("trunc", f64::trunc),
        constant("E", consts::E),
        constant("LN10", consts::LN_10),
        constant("LN2", consts::LN_2),
        constant("LOG10E", consts::LOG10_E),
        constant("LOG2E", consts::LOG2_E),
        constant("PI", consts::PI),
        constant("SQRT1_2", consts::FRAC_1_SQRT_2),
        constant("SQRT2", consts::SQRT_2),
        unary!("f16round", |value| number::from_float16(number::to_float16(value))),
        tag("Math"),
    ])
    .finish(seed_random);

fn seed_random(vm: &mut Vm) {
    if vm.fixed().random_state == 0 {
        // `RandomState` has no entropy in a browser, so the time is mixed in.
        let fresh = || RandomState::new().hash_one(web_time::SystemTime::now());
        vm.fixed_mut().random_state = vm.options.random_seed.unwrap_or_else(fresh);
    }
}

fn fold(vm: &mut Vm, args: Args, start: f64, combine: impl Fn(f64, f64) -> f64) -> JsResult<Value> {
    args.values.iter().try_fold(start, |result, &value| Ok(combine(result, vm.to_number(value)?))).map(Value::number)
}

fn hypot(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let sides: smallvec::SmallVec<[f64; 4]> =
        args.values.iter().map(|&value| vm.to_number(value)).collect::<JsResult<_>>()?;
    Ok(number::hypot(&sides).into())
}
