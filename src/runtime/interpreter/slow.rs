//! Runs any instruction that the inner loop gave up on.

use super::Cursor;
use crate::bytecode::{Op, Reg, RegList, Site};
use crate::heap::{Context, Gc, Value};
use crate::runtime::{Body, Call, CallSlot, Flow, Vm, proceed};

/// Runs the top frame's instruction. The answer is for the driver, or `None` if the frame can go on.
#[inline(never)]
pub(super) fn step(vm: &mut Vm) -> Option<Flow> {
    let mut cursor = Cursor::of_top_frame(vm);
    let (point, op) = (cursor.point(), *cursor.op());
    let get = move |register: Reg| cursor.get(register);
    let context = |register: Reg| -> Gc<Context> { get(register).as_internal().expect("the register holds a context") };

    let flow = match op {
        Op::Call { callee, args, site, .. } => call(vm, cursor, get(callee), Value::UNDEFINED, args, site),
        Op::Construct { callee, new_target, args, site, .. } => {
            call(vm, cursor, get(callee), get(new_target), args, site)
        }
        Op::CallWithList { callee, receiver, new_target, list, .. } => {
            vm.record_call(point, get(callee));
            vm.begin_call_with_list(get(callee), get(receiver), get(new_target), get(list))
        }
        Op::CreateThis { callee, new_target, .. } => vm.create_this(point, get(callee), get(new_target)).into(),
        Op::CallRuntime { function, args, .. } => vm.call_runtime(point, function, cursor.list(args)).into(),

        Op::LoadGlobal { .. } => proceed(vm.load_global(point), vm),
        Op::StoreGlobal { src, .. } => proceed(vm.store_global(point, get(src)), vm),
        Op::GetNamed { object, .. } => proceed(vm.get_named(point, get(object), get(object)), vm),
        Op::GetSuper { object, receiver, .. } => proceed(vm.get_named(point, get(object), get(receiver)), vm),
        Op::SetNamed { object, value, .. } => proceed(vm.set_named(point, get(object), get(value)), vm),
        Op::DefineNamed { object, value, .. } => vm.define_named(point, get(object), get(value)).into(),
        Op::GetKeyed { object, key, .. } => proceed(vm.get_keyed(point, get(object), get(key)), vm),
        Op::SetKeyed { object, key, value, .. } => proceed(vm.set_keyed(point, get(object), get(key), get(value)), vm),
        Op::DefineKeyed { object, key, value, .. } => vm.define_keyed(point, get(object), get(key), get(value)).into(),

        Op::CreateContext { parent, scope, .. } => {
            let layout = &cursor.code().bytecode().scopes[scope as usize];
            let (slot_count, lexical_count) = (layout.names.len() as u32, layout.lexical_count);
            Flow::Value(Value::internal(vm.create_context(context(parent), slot_count, lexical_count)))
        }
        Op::CreateClosure { context: outer, function, .. } => Flow::Value(vm.scope(|vm| {
            let code = vm.nested_code(point.code, function);
            vm.create_closure(code, context(outer)).into()
        })),
        Op::CloneObject { source, .. } => vm.clone_object(point, cursor.get(source)).into(),
        Op::CreateObject { .. } => Flow::Value(vm.create_object(point).into()),
        Op::CreateArray { elements, .. } => Flow::Value(vm.create_array(point, cursor.list(elements)).into()),
        Op::TypeOf { src, .. } => Flow::Value(vm.type_of(get(src)).into()),
        Op::CheckInitialized { .. } => vm.throw_uninitialized(point).into(),
        Op::Throw { value } => vm.throw_at(point, get(value)).into(),

        Op::Switch { value, table } => {
            let table = &cursor.code().bytecode().jump_tables[table as usize];
            let integer = get(value).as_number().filter(|&number| f64::from(number as i32) == number);
            let position = integer.map(|integer| (integer as i32).wrapping_sub(table.first) as u32);
            match position.and_then(|position| table.targets.get(position as usize)) {
                Some(&target) => cursor.jump(target),
                None => cursor.advance(),
            }
            cursor.save(vm);
            return None;
        }
        _ => match (op.as_binary(), op.as_unary()) {
            (Some((operator, operands)), _) => {
                vm.binary(point, operator, get(operands.left), get(operands.right)).into()
            }
            (_, Some((operator, operands))) => vm.unary(point, operator, get(operands.src)).into(),
            _ => unreachable!("the inner loop never gives up on {op:?}"),
        },
    };

    let Flow::Value(result) = flow else { return Some(flow) };
    // A deoptimization may have left frames above this one, and then the result is theirs.
    if vm.stack.top().registers != cursor.place(Reg::CALLEE) {
        return Some(flow);
    }
    cursor.finish_with(result);
    cursor.save(vm);
    None
}

#[inline(always)]
fn call(vm: &mut Vm, cursor: Cursor, callee: Value, new_target: Value, list: RegList, site: Site) -> Flow {
    let (this, values) = cursor.receiver_and_arguments(list);
    let call = Call { callee, this, new_target, values };
    let slot: &mut CallSlot = cursor.slot(site);
    let known = vm.as_callable(callee).map(|function| (function, vm.code_of(function)));
    let Some((_, code)) = known.filter(|&(function, code)| slot.covers(function, code)) else {
        vm.record_call(cursor.point(), callee);
        return vm.begin_call(&call);
    };
    slot.count = slot.count.saturating_add(1);
    let Body::Native(native) = vm[code].body else { return vm.begin_call(&call) };
    if let Some(function) = vm.as_callable(this) {
        vm.record_forwarded(cursor.point(), site, function);
    }
    let flow = vm.run_native(native, code, &call).into();
    vm.follow_tail_calls(flow)
}

/// Deals with a loop that is hot or interrupted. The top frame stands at its header.
#[cold]
pub(super) fn pause_loop(vm: &mut Vm) -> Flow {
    let cursor = Cursor::of_top_frame(vm);
    let (code, cell) = (cursor.code(), cursor.code().cell());
    if code.budget.get() >= code.layout.loop_floor {
        return Flow::Start;
    }
    let Some(optimizer) = vm.optimizer_for(cell) else {
        code.refill_budget(u32::MAX);
        return Flow::Start;
    };
    // The next call of a function with a hot loop is hot too.
    code.refill_budget(0);
    let flow = vm.slow_path(|vm| {
        vm.pin(cell);
        let flow = optimizer.loop_is_hot(vm, cursor.pc());
        vm[cell].is_forced = false;
        flow
    });
    flow.unwrap_or(Flow::Start)
}
