//! The inner loop. Each handler does the common case of its instruction, or changes nothing and gives up.

use super::numbers::{self, arithmetic, bitwise, compare};
use super::{Cursor, slow};
use crate::bytecode::{Binary, Op, Reg, RegList, Site, Unary};
use crate::heap::{CellKind, Context, Function, Gc, Value};
use crate::runtime::calls::fill_frame;
use crate::runtime::{Call, CallSlot, Flow, OperatorSlot, Seen, Vm, number};

/// Runs the top frame, and those that it calls and returns to directly, until the driver is needed.
pub(super) fn run(vm: &mut Vm) -> Flow {
    let mut cursor = Cursor::of_top_frame(vm);
    loop {
        // Each of these goes on to the next instruction if its expression is `Some`, and falls out otherwise.
        macro_rules! attempt {
            ($effect:expr) => {
                if $effect.is_some() {
                    cursor.advance();
                    continue;
                }
            };
            ($dst:expr, $result:expr) => {
                if let Some(result) = $result {
                    cursor.set($dst, result);
                    cursor.advance();
                    continue;
                }
            };
        }
        macro_rules! binary {
            ($operands:expr, $handler:path $(, $extra:expr)*) => {
                attempt!($operands.dst, $handler(cursor.slot($operands.site), pair(cursor, $operands) $(, $extra)*))
            };
        }
        macro_rules! test {
            ($dst:expr, $result:expr) => {
                if let Some(result) = $result {
                    finish_test(&mut cursor, $dst, result);
                    continue;
                }
            };
        }
        macro_rules! relation {
            ($operands:expr, $relation:tt) => {
                test!(
                    $operands.dst,
                    compare(cursor.slot($operands.site), pair(cursor, $operands), |a, b| a $relation b, |a, b| a $relation b)
                )
            };
        }

        match *cursor.op() {
            Op::Move { dst, src } => attempt!(dst, Some(cursor.get(src))),
            Op::LoadInt { dst, value } => attempt!(dst, Some(Value::int32(value))),
            Op::LoadLiteral { dst, literal } => attempt!(dst, Some(literal.value())),
            Op::LoadConstant { dst, constant } => attempt!(dst, Some(cursor.constant(constant))),

            Op::LoadGlobal { dst, site, .. } => attempt!(dst, vm.load_global_cached(cursor.slot(site))),
            Op::StoreGlobal { src, site, .. } => attempt!(vm.store_global_cached(cursor.slot(site), cursor.get(src))),
            Op::LoadContext { dst, context, depth, slot, .. } => {
                attempt!(dst, Some(vm.context_slot(outer_context(vm, cursor.get(context), depth), slot)));
            }
            Op::StoreContext { src, context, depth, slot, .. } => {
                let context = outer_context(vm, cursor.get(context), depth);
                vm.set_context_slot(context, slot, cursor.get(src));
                attempt!(Some(()));
            }
            Op::CheckInitialized { value, .. } => attempt!((!cursor.get(value).is_hole()).then_some(())),

            Op::GetNamed { dst, object, site, .. } | Op::GetSuper { dst, object, site, .. } => {
                attempt!(dst, vm.load_cached(cursor.slot(site), cursor.get(object)));
            }
            Op::SetNamed { object, value, site, .. } | Op::DefineNamed { object, value, site, .. } => {
                attempt!(vm.store_cached(cursor.slot(site), cursor.get(object), cursor.get(value)));
            }
            Op::GetKeyed { dst, object, key, site } => {
                attempt!(dst, vm.load_element_cached(cursor.slot(site), cursor.get(object), cursor.get(key)));
            }
            Op::SetKeyed { object, key, value, site } => {
                let (object, key, value) = (cursor.get(object), cursor.get(key), cursor.get(value));
                attempt!(vm.store_element_cached(cursor.slot(site), object, key, value));
            }

            Op::Add(operands) => {
                binary!(operands, arithmetic, |left, right| left.checked_add(right), |left, right| left + right)
            }
            Op::Subtract(operands) => {
                binary!(operands, arithmetic, |left, right| left.checked_sub(right), |left, right| left - right)
            }
            Op::Multiply(operands) => binary!(operands, arithmetic, numbers::multiply, |left, right| left * right),
            Op::Divide(operands) => binary!(operands, arithmetic, |_, _| None, |left, right| left / right),
            Op::Modulus(operands) => binary!(operands, arithmetic, numbers::remainder, number::modulus),
            Op::BitwiseAnd(operands) => binary!(operands, bitwise, |left, right| left & right),
            Op::BitwiseOr(operands) => binary!(operands, bitwise, |left, right| left | right),
            Op::BitwiseXor(operands) => binary!(operands, bitwise, |left, right| left ^ right),
            Op::ShiftLeft(operands) => binary!(operands, bitwise, |left, count| left.wrapping_shl(count as u32)),
            Op::ShiftRight(operands) => binary!(operands, bitwise, |left, count| left.wrapping_shr(count as u32)),
            Op::ShiftRightLogical(operands) => binary!(operands, numbers::shift_right_logical),
            Op::LessThan(operands) => relation!(operands, <),
            Op::LessThanOrEqual(operands) => relation!(operands, <=),
            Op::GreaterThan(operands) => relation!(operands, >),
            Op::GreaterThanOrEqual(operands) => relation!(operands, >=),
            Op::Equal(operands) => test!(operands.dst, equality(vm, cursor, operands, false)),
            Op::NotEqual(operands) => test!(operands.dst, equality(vm, cursor, operands, false).map(|equal| !equal)),
            Op::StrictEqual(operands) => test!(operands.dst, equality(vm, cursor, operands, true)),
            Op::StrictNotEqual(operands) => {
                test!(operands.dst, equality(vm, cursor, operands, true).map(|equal| !equal));
            }

            Op::Increment(Unary { dst, src, site }) => {
                attempt!(dst, numbers::count(cursor.slot(site), cursor.get(src), 1));
            }
            Op::Decrement(Unary { dst, src, site }) => {
                attempt!(dst, numbers::count(cursor.slot(site), cursor.get(src), -1));
            }
            Op::ToNumber(Unary { dst, src, site })
            | Op::ToNumeric(Unary { dst, src, site })
            | Op::ToPrimitiveKey(Unary { dst, src, site }) => {
                attempt!(dst, numbers::count(cursor.slot(site), cursor.get(src), 0));
            }
            Op::Negate(Unary { dst, src, site }) => attempt!(dst, numbers::negate(cursor.slot(site), cursor.get(src))),
            Op::ConvertReceiver(Unary { dst, src, site }) if cursor.get(src).is_object() => {
                cursor.slot::<OperatorSlot>(site).record(Seen::RECEIVER, Seen::empty(), Seen::RECEIVER);
                attempt!(dst, Some(cursor.get(src)));
            }
            Op::Not { dst, src } => test!(dst, Some(!is_truthy(vm, cursor.get(src)))),
            Op::Is { dst, src, test } => test!(dst, Some(vm.passes_test(cursor.get(src), test))),

            Op::Call { dst, callee, args, site } => {
                let new_target = Value::UNDEFINED;
                if call(vm, &mut cursor, dst, (callee, new_target), args, site).is_some() {
                    continue;
                }
            }
            Op::Construct { dst, callee, new_target, args, site } => {
                let new_target = cursor.get(new_target);
                if call(vm, &mut cursor, dst, (callee, new_target), args, site).is_some() {
                    continue;
                }
            }
            Op::ConstructResult { dst, result, receiver } => {
                attempt!(dst, Some(cursor.get(if cursor.get(result).is_object() { result } else { receiver })));
            }
            Op::Return { value } => {
                let (value, place) = (cursor.get(value), vm.stack.top().result);
                vm.stack.top = vm.stack.top.wrapping_sub(1);
                if place.is_null() {
                    return Flow::Value(value);
                }
                // SAFETY: `call` gave this frame a register of the interpreted frame below it.
                unsafe { place.write(value) };
                cursor = Cursor::of_top_frame(vm);
                attempt!(Some(()));
            }

            Op::Jump { target } => {
                cursor.jump(target);
                continue;
            }
            Op::JumpIfTrue { condition, target } => {
                if is_truthy(vm, cursor.get(condition)) {
                    cursor.jump(target)
                } else {
                    cursor.advance()
                };
                continue;
            }
            Op::JumpIfFalse { condition, target } => {
                if is_truthy(vm, cursor.get(condition)) {
                    cursor.advance()
                } else {
                    cursor.jump(target)
                };
                continue;
            }
            Op::JumpLoop { header } => {
                let code = cursor.code();
                let budget = code.budget.get().wrapping_sub((cursor.pc().0 + 1 - header.0) as i32);
                code.budget.set(budget);
                cursor.jump(header);
                if budget >= code.layout.loop_floor && !vm.is_interrupted() {
                    continue;
                }
                cursor.save(vm);
                return slow::pause_loop(vm);
            }
            _ => {}
        }

        cursor.save(vm);
        if let Some(flow) = slow::step(vm) {
            return flow;
        }
        cursor = Cursor::of_top_frame(vm);
    }
}

#[inline(always)]
fn pair(cursor: Cursor, operands: Binary) -> (Value, Value) {
    (cursor.get(operands.left), cursor.get(operands.right))
}

#[inline(always)]
fn is_truthy(vm: &Vm, value: Value) -> bool {
    match value.tag() {
        Value::TAG_INT32..=Value::TAG_BOOLEAN => value.payload() != 0,
        Value::TAG_OBJECT => true,
        _ => vm.to_boolean(value),
    }
}

#[inline(always)]
fn outer_context(vm: &Vm, context: Value, depth: u16) -> Gc<Context> {
    debug_assert!(context.is_internal());
    // SAFETY: the compiler keeps a context in this register, with at least `depth` others around it.
    unsafe {
        (0..depth).fold(Gc::from_offset_unchecked(context.payload()), |inner, _| vm[inner].parent.unwrap_unchecked())
    }
}

/// Stores the result of a test, and does the conditional jump on it that usually follows.
#[inline(always)]
fn finish_test(cursor: &mut Cursor, dst: Reg, result: bool) {
    cursor.set(dst, Value::boolean(result));
    cursor.advance();
    match *cursor.op() {
        Op::JumpIfFalse { condition, target } if condition == dst => {
            if result {
                cursor.advance()
            } else {
                cursor.jump(target)
            }
        }
        Op::JumpIfTrue { condition, target } if condition == dst => {
            if result {
                cursor.jump(target)
            } else {
                cursor.advance()
            }
        }
        _ => {}
    }
}

#[inline(always)]
fn equality(vm: &Vm, cursor: Cursor, operands: Binary, is_strict: bool) -> Option<bool> {
    let (slot, (left, right)) = (cursor.slot(operands.site), pair(cursor, operands));
    compare(slot, (left, right), |left, right| left == right, |left, right| left == right)
        .or_else(|| identity(vm, slot, left, right, is_strict))
}

/// Compares values that are not both numbers, if their bits decide it.
#[inline(never)]
fn identity(vm: &Vm, slot: &mut OperatorSlot, left: Value, right: Value, is_strict: bool) -> Option<bool> {
    let is_interned =
        |value: Value| value.as_string().is_some_and(|text| vm[text].has(crate::heap::JsString::INTERNED));
    let bits_decide = match (left.tag() == right.tag(), left.tag()) {
        (true, Value::TAG_STRING) => is_interned(left) && is_interned(right),
        (true, tag) => tag != Value::TAG_BIGINT,
        (false, _) => is_strict,
    };
    bits_decide.then(|| {
        numbers::record_operands(slot, left, right);
        left == right
    })
}

/// Enters an interpreted function that the site's feedback already covers.
#[inline(always)]
fn call(
    vm: &mut Vm,
    cursor: &mut Cursor,
    dst: Reg,
    (callee, new_target): (Reg, Value),
    list: RegList,
    site: Site,
) -> Option<()> {
    let callee = cursor.get(callee);
    let function: Gc<Function> = callee.as_object().filter(|&object| vm[object].kind() == CellKind::Closure)?.cast();
    let cell = vm.code_of(function);
    let code = &vm.heap[cell].data;
    let slot: &mut CallSlot = cursor.slot(site);
    let is_ready = slot.covers(function, cell)
        && code.layout.is_plain
        && code.budget.get() > 0
        && vm[vm.entry_of(function)].optimized.is_none()
        && vm.stack.has_room(code.layout.register_count)
        && !vm.is_interrupted();
    if !is_ready {
        return None;
    }
    slot.count = slot.count.saturating_add(1);
    code.count_call();
    let context = Value::internal(vm.heap[function].context?);
    let (this, values) = cursor.receiver_and_arguments(list);
    // SAFETY: there is room above the caller's frame, and plain code is prepared.
    unsafe {
        (*vm.stack.top).instruction = cursor.op();
        fill_frame(vm.stack.push(code, cursor.place(dst)), code, context, Call { callee, this, new_target, values });
    }
    *cursor = Cursor::of_top_frame(vm);
    Some(())
}
