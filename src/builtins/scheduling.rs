//! Timers, `queueMicrotask` and `performance.now`.

use crate::heap::Value;
use crate::runtime::family::{native, script, tag};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm};

pub static TIMERS: Family = Family::LOOSE.globals(&[
    native("setTimeout", 2, |vm, call| set_timer(vm, call, false)),
    native("setInterval", 2, |vm, call| set_timer(vm, call, true)),
    native("clearTimeout", 1, clear_timer),
    native("clearInterval", 1, clear_timer),
    script("queueMicrotask", 1, "enqueueCallback"),
]);

pub static PERFORMANCE: Family = Family::namespace(Intrinsic::Performance)
    .statics(&[native("now", 0, |vm, _| Ok(vm.host.now().into())), tag("Performance")]);

fn set_timer(vm: &mut Vm, call: Args, repeats: bool) -> JsResult<Value> {
    vm.require_callable(call.get(0))?;
    let delay = vm.to_number(call.get(1))?;
    // As in Node, any delay out of range is one millisecond.
    let delay = if (1.0..=f64::from(i32::MAX)).contains(&delay) { delay as u32 } else { 1 };
    vm.check_room_for_timer()?;
    Ok(vm.set_timer(call.get(0), call.from(2), delay, repeats).into())
}

fn clear_timer(vm: &mut Vm, call: Args) -> JsResult<Value> {
    if let Some(id) = call.get(0).as_number() {
        vm.clear_timer(id as u32);
    }
    Ok(Value::UNDEFINED)
}
