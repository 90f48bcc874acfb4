//! Runs the operators that need the runtime, through the slow paths that the interpreter uses.
//!
//! The evaluator does this for every such node, and machine code when it has no quicker way.

use super::Operator;
use crate::builtins::find_element;
use crate::heap::{Context, Gc, Object, Shape, Table, Value};
use crate::runtime::{Call, CodePoint, Flow, Vm, proceed};

/// Applies `op`, which came from the instruction at `point`, to boxed `inputs`. Nothing needs to root them.
///
/// [`Flow::Start`] means that a call has begun, and the result will be that of its frame. No call is recorded as
/// feedback, since generated code calls directly.
#[inline(always)]
pub fn execute(vm: &mut Vm, op: &Operator, point: CodePoint, inputs: &[Value]) -> Flow {
    use Operator::*;
    match *op {
        JSCallRuntime(function) => vm.call_runtime(point, function, inputs).into(),
        JSLoadNamed { .. } => proceed(vm.get_named(point, inputs[0], inputs[0]), vm),
        JSStoreNamed { .. } => proceed(vm.set_named(point, inputs[0], inputs[1]), vm),
        JSLoadProperty => proceed(vm.get_keyed(point, inputs[0], inputs[1]), vm),
        JSStoreProperty => proceed(vm.set_keyed(point, inputs[0], inputs[1], inputs[2]), vm),
        JSDefineKeyedOwnProperty => vm.define_keyed(point, inputs[0], inputs[1], inputs[2]).into(),
        // These cannot throw, and a site that is generic already has no use for what they would record.
        JSEqual | JSNotEqual | JSLessThan | JSLessThanOrEqual | JSGreaterThan | JSGreaterThanOrEqual
            if inputs.iter().all(|input| !input.is_cell() || input.is_string())
                && let Some(operator) = op.opcode().as_binary() =>
        {
            vm.scope(|vm| vm.apply_binary(operator, inputs[0], inputs[1])).into()
        }
        _ if let Some(operator) = op.opcode().as_binary() => vm.binary(point, operator, inputs[0], inputs[1]).into(),
        _ => execute_rarer(vm, op, point, inputs),
    }
}

#[inline(never)]
fn execute_rarer(vm: &mut Vm, op: &Operator, point: CodePoint, inputs: &[Value]) -> Flow {
    use Operator::*;
    let context = || -> Gc<Context> { inputs[0].as_internal().expect("the input is a context") };
    let object_at = |index: usize| -> Gc<Object> { inputs[index].as_object().expect("the input is an object") };
    let object = || object_at(0);
    let table = || -> Gc<Table> { inputs[0].as_internal().expect("the input is a table") };
    let done = Value::UNDEFINED;
    Flow::Value(match *op {
        JSCall(_) => return vm.begin_call(&Call::plain(inputs[0], inputs[1], &inputs[2..])),
        JSConstruct(_) => {
            return vm.begin_call(&Call {
                callee: inputs[0],
                new_target: inputs[1],
                this: inputs[2],
                values: &inputs[3..],
            });
        }
        JSCallWithArrayLike => return vm.begin_call_with_list(inputs[0], inputs[2], inputs[1], inputs[3]),
        JSHasOwnProperty => return vm.has_own(point, object_at(1), inputs[0]).into(),
        JSCreate => return vm.create_this(point, inputs[0], inputs[1]).into(),

        JSLoadGlobal { .. } => return proceed(vm.load_global(point), vm),
        JSStoreGlobal { .. } => return proceed(vm.store_global(point, inputs[0]), vm),
        JSLoadNamedFromSuper { .. } => return proceed(vm.get_named(point, inputs[0], inputs[1]), vm),
        JSDefineNamedOwnProperty { .. } => return vm.define_named(point, inputs[0], inputs[1]).into(),
        JSCheckInitialized { .. } if inputs[0].is_hole() => return vm.throw_uninitialized(point).into(),
        JSCheckInitialized { .. } => done,

        JSLoadContext { depth, slot, .. } => vm.context_slot(vm.context_at(context(), depth.into()), slot),
        JSStoreContext { depth, slot } => {
            let holder = vm.context_at(context(), depth.into());
            vm.set_context_slot(holder, slot, inputs[1]);
            done
        }
        JSCreateContext { scope } => {
            let layout = &vm[point.code].bytecode().scopes[scope as usize];
            let (slot_count, lexical_count) = (layout.names.len() as u32, layout.lexical_count);
            Value::internal(vm.create_context(context(), slot_count, lexical_count))
        }
        JSCreateClosure(code) => vm.scope(|vm| vm.create_closure(code, context()).into()),
        JSCreateEmptyLiteralObject { .. } => vm.create_object(point).into(),
        JSCloneObject => return vm.clone_object(point, inputs[0]).into(),
        JSCreateLiteralArray => vm.create_array(point, inputs).into(),
        JSCreateArgumentList => vm.scope(|vm| vm.in_realm(vm[point.code].realm, |vm| vm.create_argument_list(inputs))),

        ArrayFind { is_includes } => {
            Value::int32(vm.scope(|vm| find_element(vm, object().cast(), inputs[1], is_includes)))
        }
        CollectionFind { .. } => Value::int32(vm.scope(|vm| vm.collection_place(table(), inputs[1]))),
        CollectionAdd => vm.collection_add(table(), inputs[1], inputs[2]).into(),
        CollectionDelete => vm.scope(|vm| vm.collection_delete(table(), inputs[1])).into(),
        NumberRandom => Value::double(vm.next_random()),
        TransitionElementsKind { from, to } => vm.slow_path(|vm| {
            transition_elements(vm, object(), from, to);
            done
        }),
        MaybeGrowFastElements => {
            Value::internal(vm.elements_with_room_at(object(), super::held_as(super::Rep::Int32, inputs[2]).payload()))
        }
        ExtendPropertiesBackingStore { index } => vm.slow_path(|vm| {
            if index >= vm[vm[object()].properties].capacity() {
                vm.grow_properties(object(), index);
            }
            Value::internal(vm[object()].properties)
        }),

        _ => {
            let operator = op.opcode().as_unary().unwrap_or_else(|| unreachable!("{op:?} needs no runtime"));
            return vm.unary(point, operator, inputs[0]).into();
        }
    })
}

fn transition_elements(vm: &mut Vm, object: Gc<Object>, from: Gc<Shape>, to: Gc<Shape>) {
    if vm[object].shape() == from {
        let kind = vm[to].elements_kind;
        vm.widen_elements(object, kind);
    }
}
