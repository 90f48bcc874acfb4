//! `BigInt`.

use num_bigint::BigInt;
use num_traits::{FromPrimitive, One, Signed};

use super::number::to_radix;
use super::receiver::this_primitive;
use crate::heap::{BigIntCell, CellKind, Chars, Gc, Value};
use crate::runtime::family::{native, tag};
use crate::runtime::{Args, Family, Hint, Intrinsic, JsResult, MAX_BIGINT_BITS, Vm, number};

pub static BIGINT: Family = Family::class(Intrinsic::BigInt, Intrinsic::BigIntPrototype, native("BigInt", 1, convert))
    .statics(&[
        native("asUintN", 2, |vm, args| wrap(vm, args, false)),
        native("asIntN", 2, |vm, args| wrap(vm, args, true)),
    ])
    .methods(&[
        native("toLocaleString", 0, to_locale_string),
        native("toString", 0, to_string),
        native("valueOf", 0, |vm, args| this_bigint(vm, args).map(Value::bigint)),
        tag("BigInt"),
    ]);

fn convert(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if args.is_construct() {
        return Err(vm.type_error("BigInt is not a constructor"));
    }
    let primitive = vm.to_primitive(args.get(0), Hint::Number)?;
    let Some(value) = primitive.as_number() else { return vm.to_bigint(primitive).map(Value::bigint) };
    if value.abs() <= number::MAX_SAFE_INTEGER && number::is_integer(value) {
        return Ok(vm.new_small_bigint((value as i64).into()).into());
    }
    match BigInt::from_f64(value).filter(|_| number::is_integer(value)) {
        Some(integer) => Ok(vm.new_bigint(&integer).into()),
        None => {
            let shown = number::to_string(value);
            Err(vm.range_error(format!(
                "The number {shown} cannot be converted to a BigInt because it is not an integer"
            )))
        }
    }
}

fn wrap(vm: &mut Vm, args: Args, is_signed: bool) -> JsResult<Value> {
    let bits = vm.to_index(args.get(0), "Invalid value: not (convertible to) a safe integer")?;
    let bigint = vm.to_bigint(args.get(1))?;
    if (1..=64).contains(&bits) {
        let top = vm.bigint_low_bits(bigint) << (64 - bits);
        let wrapped = if is_signed { i128::from(top as i64) } else { i128::from(top) } >> (64 - bits);
        return Ok(vm.new_small_bigint(wrapped).into());
    }
    let integer = vm.bigint(bigint);
    if integer.bits() < bits && (is_signed || !integer.is_negative()) {
        return Ok(bigint.into());
    }
    if bits > MAX_BIGINT_BITS {
        return Err(vm.range_error("Maximum BigInt size exceeded"));
    }
    let modulus = BigInt::one() << bits;
    let low: BigInt = integer & (&modulus - 1);
    Ok(vm.new_bigint(&if is_signed && bits > 0 && low.bit(bits - 1) { low - modulus } else { low }).into())
}

fn this_bigint(vm: &mut Vm, args: Args) -> JsResult<Gc<BigIntCell>> {
    this_primitive(vm, args, CellKind::BigIntObject, Value::as_bigint)
}

fn to_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (bigint, radix) = (this_bigint(vm, args)?, to_radix(vm, args.get(0))?);
    if let Some(small) = vm.small_bigint(bigint).and_then(|small| i64::try_from(small).ok()) {
        return Ok(number::with_digits(small, radix.into(), |text| vm.new_string_from(Chars::Latin1(text))).into());
    }
    let text = vm.bigint(bigint).to_str_radix(radix);
    vm.check_string_length(text.len() as u64).map_err(|_| vm.invalid_string_length())?;
    Ok(vm.new_string(&text).into())
}

fn to_locale_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let decimal = this_bigint(vm, args).map(|bigint| vm.bigint(bigint).to_string())?;
    super::locale::format_number(vm, &decimal, args.get(0), args.get(1))
}
