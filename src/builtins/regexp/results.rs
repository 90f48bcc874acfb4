//! The arrays and objects that tell a script of a match.

use std::ops::Range;

use smallvec::SmallVec;

use super::flags::Flags;
use super::program::{Program, captures, memory};
use crate::heap::{Attributes, CellKind, Field, Gc, Host, JsString, Key, Object, Shape, Value};
use crate::runtime::pattern::UNSET;
use crate::runtime::{Intrinsic, Vm};

/// A shape with its fields, by which many objects are made.
#[derive(Clone)]
pub(super) struct Layout {
    pub shape: Gc<Shape>,
    fields: SmallVec<[Gc<Field>; 4]>,
}

impl Layout {
    /// That of `model` once it has `properties`.
    #[cold]
    fn of(vm: &mut Vm, model: Gc<Object>, properties: impl IntoIterator<Item = (Key, Value)>) -> Layout {
        properties.into_iter().for_each(|(key, value)| vm.add_property(model, key, value, Attributes::DEFAULT));
        let shape = vm[model].shape();
        Layout { shape, fields: vm.fields(shape).collect() }
    }
}

/// The part of `subject` that a capture took, or `undefined`.
#[inline(always)]
pub(super) fn captured(vm: &mut Vm, subject: Gc<JsString>, range: Option<Range<u32>>) -> Value {
    let Some(range) = range else { return Value::UNDEFINED };
    vm.substring(subject, range.start, range.end).into()
}

/// The object of the named captures, given the values of all, or `undefined` if the pattern names none.
#[inline(always)]
pub(super) fn groups(vm: &mut Vm, program: Gc<Host<Program>>, values: &[Value]) -> Value {
    if vm[program].names.is_empty() { Value::UNDEFINED } else { named_groups(vm, program, values).into() }
}

fn named_groups(vm: &mut Vm, program: Gc<Host<Program>>, values: &[Value]) -> Gc<Object> {
    let value_of = |numbers: &Vec<u32>| {
        let mut candidates = numbers.iter().map(|&number| values[number as usize]);
        candidates.find(|value| !value.is_undefined()).unwrap_or(Value::UNDEFINED)
    };
    let named: SmallVec<[Value; 8]> = vm[program].names.values().map(value_of).collect();
    if let Some(Layout { shape, fields }) = vm[program].groups.clone() {
        let object = vm.new_object(shape);
        fields.into_iter().zip(named).for_each(|(field, value)| vm.initialize_field(object, field, value));
        return object;
    }
    let names: Vec<String> = vm[program].names.keys().cloned().collect();
    let keys: Vec<Key> = names.iter().map(|name| vm.key(name)).collect();
    let object = vm.new_object_of(CellKind::Object, None, keys.len() as u32);
    let layout = Layout::of(vm, object, keys.into_iter().zip(named));
    // With very many names it has become a dictionary.
    vm[program].groups = Some(layout).filter(|layout| layout.fields.len() == names.len());
    object
}

/// The array that `exec` gives.
pub(super) fn match_array(vm: &mut Vm, program: Gc<Host<Program>>, subject: Gc<JsString>, bounds: &[u32]) -> Value {
    let memory = memory(vm);
    let (shape, fields) = vm[memory].result.unwrap_or_else(|| make_result_layout(vm, subject));
    let pairs = bounds.as_chunks().0;
    let array = vm.new_array_by(shape, pairs.len() as u32, |heap, number| match pairs[number as usize] {
        [_, UNSET] => Value::UNDEFINED,
        [start, end] => heap.substring(subject, start, end).into(),
    });
    let (array, list) = (array.as_object(), vm[array].object.elements);
    let groups = if vm[program].names.is_empty() {
        Value::UNDEFINED
    } else {
        let values = SmallVec::<[Value; 8]>::from_slice(vm.list(list));
        named_groups(vm, program, &values).into()
    };
    vm.initialize_field(array, fields[0], Value::int32(bounds[0] as i32));
    vm.initialize_field(array, fields[1], subject.into());
    vm.initialize_field(array, fields[2], groups);
    if vm[program].flags.contains(Flags::HAS_INDICES) {
        add_indices(vm, program, array, bounds);
    }
    array.into()
}

/// The shape of that array, with its fields.
#[cold]
fn make_result_layout(vm: &mut Vm, subject: Gc<JsString>) -> (Gc<Shape>, [Gc<Field>; 3]) {
    let properties = [(Key::INDEX, Value::int32(0)), (Key::INPUT, subject.into()), (Key::GROUPS, Value::UNDEFINED)];
    let (prototype, memory) = (vm.intrinsic(Intrinsic::ArrayPrototype), memory(vm));
    let shape = vm.array_shape_with_slots(prototype, properties.len() as u32);
    let model = vm.new_array_with_shape(shape, &[], None).as_object();
    let Layout { shape, fields } = Layout::of(vm, model, properties);
    *vm[memory].result.insert((shape, [fields[0], fields[1], fields[2]]))
}

#[cold]
fn add_indices(vm: &mut Vm, program: Gc<Host<Program>>, result: Gc<Object>, bounds: &[u32]) {
    let mut pair = |range: Range<u32>| vm.new_array(&[range.start.into(), range.end.into()]).into();
    let pairs: Vec<Value> = captures(bounds).map(|range| range.map_or(Value::UNDEFINED, &mut pair)).collect();
    let (array, groups) = (vm.new_array(&pairs).as_object(), groups(vm, program, &pairs));
    vm.add_property(array, Key::GROUPS, groups, Attributes::DEFAULT);
    vm.add_property(result, Key::INDICES, array.into(), Attributes::DEFAULT);
}
