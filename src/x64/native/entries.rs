//! The Rust functions that the stubs call.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::super::assembler::{ARGUMENT_REGISTERS, RAX, SCRATCH};
use super::super::fixed::{CALLEE, Direct, OPERANDS, THROWN};
use super::super::sites::{Request, Task, boxed, unbox};
use super::stack::Suspended;
use super::stubs::EXIT_FRAME;
use super::{Machine, PendingExit};
use crate::builtins::find_element;
use crate::heap::{Array, Gc, JsString, Key, Object, Table, Value, ValueList};
use crate::ir::{self, MathFunction, Rep};
use crate::runtime::{Call, Flow, JsResult, Thrown, Vm, number};

/// What a stub returns, and which frame it returns from: its own, unless an exception skips some.
#[repr(C)]
pub struct Answer {
    bits: u64,
    frame: u64,
}

impl Machine {
    /// Lends `work` the engine. Rust cannot unwind through generated code, so that gives `None`, now and from now on.
    #[inline(always)]
    fn lend<T>(&self, work: impl FnOnce(&mut Vm) -> T) -> Option<T> {
        // SAFETY: whoever entered generated code lent it the engine, and does not touch that until it returns.
        let vm = unsafe { &mut *self.vm.get() };
        if cfg!(panic = "abort") {
            return Some(work(vm));
        } else if self.unwinding.borrow().is_some() {
            return None;
        }
        catch_unwind(AssertUnwindSafe(|| work(vm))).map_err(|payload| self.unwinding.replace(Some(payload))).ok()
    }

    /// The same for a stub, which skips frames if `work` throws.
    #[inline(always)]
    fn answer(&self, work: impl FnOnce(&mut Vm) -> JsResult<u64>) -> Answer {
        match self.lend(work) {
            Some(Ok(bits)) => Answer { bits, frame: self.word(EXIT_FRAME) },
            Some(Err(Thrown)) => Answer { bits: THROWN, frame: self.unwind() },
            None => Answer { bits: THROWN, frame: self.outermost_frame() },
        }
    }

    /// The same for work that may start a frame, which is run to its end.
    #[inline(always)]
    fn complete(&self, work: impl FnOnce(&mut Vm) -> Flow) -> Answer {
        self.answer(|vm| {
            let depth = vm.frame_depth();
            let flow = work(vm);
            vm.finish_frames(depth, flow).map(Value::bits)
        })
    }
}

/// The number of arguments and `new.target`, as a call passes them.
fn split_count(count: u64) -> (usize, Value) {
    let new_target = (count >> 32) as u32;
    (count as u32 as usize, if new_target == 0 { Value::UNDEFINED } else { boxed(new_target.into(), Rep::OBJECT) })
}

/// A call's arguments, of which `first` came in registers. If there are more, they are copied to `spilled`.
#[inline(always)]
fn all_arguments<'a>(vm: &Vm, first: &'a [Value; 4], count: usize, spilled: &'a mut Option<Vec<Value>>) -> &'a [Value] {
    first
        .get(..count)
        .unwrap_or_else(|| spilled.insert([first, &vm.fixed().argument_buffer[first.len()..count]].concat()))
}

/// All arguments are in the buffer.
pub extern "sysv64" fn call_interpreted(machine: &Machine, this: Value, callee: u64, count: u64) -> Answer {
    let (count, new_target) = split_count(count);
    machine
        .answer(|vm| vm.call_from_generated_code(boxed(callee, Rep::OBJECT), this, new_target, count).map(Value::bits))
}

/// The first arguments are in `first`, which lies in the stub's frame.
pub extern "sysv64" fn call_builtin(
    machine: &Machine,
    this: Value,
    callee: u64,
    count: u64,
    first: &[Value; 4],
) -> Answer {
    let (length, new_target) = split_count(count);
    let Some(values) = first.get(..length) else { return call_builtin_with_many(machine, this, callee, count, first) };
    let call = Call { callee: boxed(callee, Rep::OBJECT), this, new_target, values };
    machine.answer(|vm| vm.call_native(call).map(Value::bits))
}

#[inline(never)]
extern "sysv64" fn call_builtin_with_many(
    machine: &Machine,
    this: Value,
    callee: u64,
    count: u64,
    first: &[Value; 4],
) -> Answer {
    _ = machine.answer(|vm| {
        vm.fixed_mut().argument_buffer[..first.len()].copy_from_slice(first);
        Ok(0)
    });
    call_interpreted(machine, this, callee, count)
}

pub extern "sysv64" fn not_callable(machine: &Machine) -> Answer {
    machine.complete(|vm| vm.begin_call(&Call::plain(Value::from_bits(machine.word(CALLEE)), Value::UNDEFINED, &[])))
}

pub extern "sysv64" fn run_operator(
    machine: &Machine,
    request: &Request,
    first: Value,
    second: Value,
    third: Value,
    fourth: Value,
) -> Answer {
    let Task::Generic { op, point, count } = &request.task else { unreachable!("only generic nodes come here") };
    if first.is_bigint()
        && let Some(operator) = op.opcode().as_binary()
    {
        let small = |vm: &mut Vm| vm.small_bigint_operation(operator, first, second).map_or(THROWN, Value::bits);
        let answer = machine.answer(|vm| Ok(vm.scope(small)));
        if answer.bits != THROWN {
            return answer;
        }
    }
    machine.complete(|vm| {
        let (first, mut spilled) = ([first, second, third, fourth], None);
        let inputs = all_arguments(vm, &first, *count as usize, &mut spilled);
        ir::execute(vm, op, *point, inputs)
    })
}

/// The address of the function that generated code calls as `direct`.
pub fn function_for(direct: Direct) -> *const () {
    extern "sysv64" fn math(function: MathFunction, number: f64) -> f64 {
        function.apply(number)
    }
    #[target_feature(enable = "fma")]
    extern "sysv64" fn power(base: f64, exponent: f64) -> f64 {
        number::power_with::<true>(base, exponent)
    }
    #[target_feature(enable = "fma")]
    extern "sysv64" fn modulus(left: f64, right: f64) -> f64 {
        number::modulus_with::<true>(left, right)
    }
    extern "sysv64" fn atan2(y: f64, x: f64) -> f64 {
        libm::atan2(y, x)
    }
    extern "sysv64" fn hypot(x: f64, y: f64, z: f64) -> f64 {
        number::hypot(&[x, y, z])
    }
    extern "sysv64" fn random(machine: &Machine) -> f64 {
        machine.lend(|vm| vm.next_random()).unwrap_or_default()
    }
    extern "sysv64" fn concatenate(machine: &Machine, left: Gc<JsString>, right: Gc<JsString>) -> u64 {
        machine
            .lend(|vm| vm.scope(|vm| vm.concat(left, right)).ok())
            .flatten()
            .map_or(THROWN, |both| both.offset().into())
    }
    extern "sysv64" fn number_to_string(machine: &Machine, number: Value) -> u64 {
        // No script sees the stand-in, since its code cannot call the runtime or return any more.
        machine.lend(|vm| vm.scope(|vm| vm.number_value_to_string(number))).unwrap_or(Key::NAN.text()).offset().into()
    }
    extern "sysv64" fn grow_elements(machine: &Machine, array: Gc<Object>, index: u32) -> u64 {
        machine.lend(|vm| vm.elements_with_room_at(array, index)).unwrap_or(ValueList::EMPTY).offset().into()
    }
    extern "sysv64" fn array_find<const IS_INCLUDES: bool>(machine: &Machine, array: Gc<Array>, wanted: Value) -> u64 {
        (machine.lend(|vm| vm.scope(|vm| find_element(vm, array, wanted, IS_INCLUDES))).unwrap_or(-1) as u32).into()
    }
    extern "sysv64" fn collection_find(machine: &Machine, table: Gc<Table>, key: Value) -> u64 {
        (machine.lend(|vm| vm.scope(|vm| vm.collection_place(table, key))).unwrap_or(-1) as u32).into()
    }
    extern "sysv64" fn collection_add(machine: &Machine, table: Gc<Table>, key: Value, value: Value) -> u64 {
        machine.lend(|vm| vm.collection_add(table, key, value)).unwrap_or_default().into()
    }
    extern "sysv64" fn collection_delete(machine: &Machine, table: Gc<Table>, key: Value) -> u64 {
        machine.lend(|vm| vm.scope(|vm| vm.collection_delete(table, key))).unwrap_or_default().into()
    }
    match direct {
        Direct::GrowElements => grow_elements as *const (),
        Direct::IndexOf => array_find::<false> as *const (),
        Direct::Includes => array_find::<true> as *const (),
        Direct::CollectionFind => collection_find as *const (),
        Direct::CollectionAdd => collection_add as *const (),
        Direct::CollectionDelete => collection_delete as *const (),
        Direct::NumberToString => number_to_string as *const (),
        Direct::Math => math as *const (),
        Direct::Power => power as *const (),
        Direct::Modulus => modulus as *const (),
        Direct::Atan2 => atan2 as *const (),
        Direct::Hypot => hypot as *const (),
        Direct::Random => random as *const (),
        Direct::Concatenate => concatenate as *const (),
    }
}

/// All registers are saved.
pub extern "sysv64" fn serve(machine: &Machine, request: &Request) -> Answer {
    let frame = Suspended { base: machine.base, callee: machine.word(EXIT_FRAME) };
    let Task::Operate { op, point, result } = &request.task else { return serve_task(machine, frame, request) };
    let (mut few, many);
    let inputs = if request.inputs.len() <= 3 {
        few = [Value::UNDEFINED; 3];
        for (input, held) in few.iter_mut().zip(&request.inputs) {
            *input = frame.value(held);
        }
        &few[..request.inputs.len()]
    } else {
        many = request.inputs.iter().map(|held| frame.value(held)).collect::<Vec<_>>();
        &many[..]
    };
    machine.answer(|vm| {
        let value = vm.scope(|vm| match op.opcode().has_meaning() {
            true => Ok(ir::meaning(|| vm, *op, inputs)),
            false => match ir::execute(vm, op, *point, inputs) {
                Flow::Value(value) => Ok(Some(value)),
                _ => Err(Thrown),
            },
        })?;
        Ok(value.map_or(THROWN, |value| unbox(value, *result)))
    })
}

#[inline(never)]
fn serve_task(machine: &Machine, frame: Suspended, request: &Request) -> Answer {
    let input = |index: usize| frame.value(&request.inputs[index]);
    let operand = |index: usize| machine.word(OPERANDS[index]);
    machine.answer(|vm| {
        Ok(match request.task {
            Task::Refill(bytes) => vm.allocate_slowly(bytes).into(),
            Task::Remember { owner, slot } => {
                vm.remember(frame.offset_of(owner), frame.offset_of(slot));
                0
            }
            Task::Flatten => {
                vm.scope(|vm| vm.flatten(Gc::at(input(0).payload())));
                0
            }
            Task::WrapFloat => number::to_int32(f64::from_bits(operand(0))) as u64,
            Task::CompareValues => {
                u64::from(!vm.scope(|vm| vm.strict_equals(Value::from_bits(operand(0)), Value::from_bits(operand(1)))))
            }
            Task::OrderStrings => {
                let [left, right] = [0, 1].map(|index| Gc::at(operand(index) as u32));
                vm.scope(|vm| vm.compare_strings(left, right)) as i64 as u64
            }
            Task::ArgumentList(point) => {
                let first = ARGUMENT_REGISTERS.map(|register| Value::from_bits(frame.register(register)));
                let mut spilled = None;
                let values = all_arguments(vm, &first, split_count(frame.register(RAX)).0, &mut spilled);
                let list = vm.scope(|vm| vm.in_realm(vm[point.code].realm, |vm| vm.create_argument_list(values)));
                list.payload().into()
            }
            Task::Poll => vm.scope(Vm::poll).map(|()| 0)?,
            Task::CheckStack => vm.scope(|vm| vm.check_stack().and_then(|()| vm.poll())).map(|()| 0)?,
            Task::Throw(point) => return Err(vm.scope(|vm| vm.throw_at(point, input(0)))),
            Task::Catch => vm.catch(Thrown)?.bits(),
            Task::Generic { .. } | Task::Operate { .. } => unreachable!("these have entries of their own"),
        })
    })
}

/// The first half of an exit: reads the frame, which the stub then pops. All registers are saved.
pub extern "sysv64" fn describe_exit(machine: &Machine) {
    let (codes, callee) = (machine.codes.borrow(), machine.word(EXIT_FRAME));
    let frame = machine.frames(&codes, callee).next().expect("an exit has a frame");
    let (node, is_lazy) = (frame.site.node, machine.is_redirected(callee));
    let outcome = is_lazy.then(|| match (Suspended { base: machine.base, callee }).register(SCRATCH) {
        THROWN => Err(Thrown),
        result => Ok(Value::from_bits(result)),
    });
    let mut values = frame.values();
    let frames = frame.code.graph.describe_exit(node, outcome, |_| values.next().expect("the site holds each value"));
    machine.redirected.borrow_mut().remove(&callee);
    machine.pending_exit.set(Some(PendingExit { id: frame.code.id, node, is_lazy, frames }));
}

/// The second half, which stands in for the frame. If Rust called that, the driver there runs the rebuilt frames, so
/// that leaving and entering again does not deepen the machine stack.
pub extern "sysv64" fn finish_exit(machine: &Machine) -> Answer {
    let frame = machine.word(EXIT_FRAME);
    if machine.is_outermost(frame) {
        return Answer { bits: THROWN, frame };
    }
    machine.complete(|vm| machine.rebuild(vm, machine.pending_exit.take().expect("the exit was described")))
}
