//! `Iterator`, its helpers, and the iterators of arrays, strings, maps and sets.

use crate::heap::{Array, CellKind, Cursor, CursorPart, Gc, Key, Object, Protector, Table, Value};
use crate::runtime::family::*;
use crate::runtime::{Args, Intrinsic, JsResult, Vm};

pub static ITERATOR: Family =
    Family::class(Intrinsic::Iterator, Intrinsic::IteratorPrototype, native("Iterator", 0, construct))
        .statics(&[script("from", 1, "iteratorFrom")])
        .methods(&[
            script_getter("get constructor", "iteratorConstructorGetter"),
            script_setter("set constructor", "iteratorConstructorSetter"),
            script("reduce", 1, "iteratorReduce"),
            script("toArray", 0, "iteratorToArray"),
            script("forEach", 1, "iteratorForEach"),
            script("some", 1, "iteratorSome"),
            script("every", 1, "iteratorEvery"),
            script("find", 1, "iteratorFind"),
            script("map", 1, "iteratorMap"),
            script("filter", 1, "iteratorFilter"),
            script("take", 1, "iteratorTake"),
            script("drop", 1, "iteratorDrop"),
            script("flatMap", 1, "iteratorFlatMap"),
            script("[Symbol.iterator]", 0, "returnThis"),
            script_getter("get [Symbol.toStringTag]", "iteratorTagGetter"),
            script_setter("set [Symbol.toStringTag]", "iteratorTagSetter"),
        ])
        .helpers(&[
            native("hasOwnKey", 2, has_own_key),
            native("inheritsFromIterator", 1, inherits_from_iterator),
            native("openMapCursor", 1, |vm, args| open_cursor(vm, args.get(0), CellKind::Map)),
            native("openSetCursor", 1, |vm, args| open_cursor(vm, args.get(0), CellKind::Set)),
            native("advanceCursor", 1, advance_cursor),
            native("drainCursor", 3, drain_cursor),
            native("groupInMap", 2, group_in_map),
        ])
        .sources(&[include_str!("protocol.js"), include_str!("sequences.js"), include_str!("helpers.js")])
        .finish(|vm| protect_iteration(vm, Protector::ArrayIteration, Intrinsic::IteratorPrototype, &[Key::RETURN]));

const fn iterator_family(prototype: Intrinsic, methods: &'static [Member]) -> Family {
    Family::prototype(prototype).inherits(Intrinsic::IteratorPrototype).methods(methods)
}

pub static ITERATOR_HELPER: Family = iterator_family(
    Intrinsic::IteratorHelperPrototype,
    &[script("next", 0, "helperNext"), script("return", 0, "helperReturn"), tag("Iterator Helper")],
);

pub static ITERATOR_WRAPPER: Family = iterator_family(
    Intrinsic::WrapForValidIteratorPrototype,
    &[script("next", 0, "wrapperNext"), script("return", 0, "wrapperReturn")],
);

pub static ARRAY_ITERATOR: Family = iterator_family(
    Intrinsic::ArrayIteratorPrototype,
    &[script("next", 0, "arrayIteratorNext"), tag("Array Iterator")],
)
.finish(|vm| {
    protect_iteration(vm, Protector::ArrayIteration, Intrinsic::ArrayIteratorPrototype, &[Key::NEXT, Key::RETURN])
});

pub static STRING_ITERATOR: Family = iterator_family(
    Intrinsic::StringIteratorPrototype,
    &[script("next", 0, "stringIteratorNext"), tag("String Iterator")],
);

pub static MAP_ITERATOR: Family =
    iterator_family(Intrinsic::MapIteratorPrototype, &[script("next", 0, "mapIteratorNext"), tag("Map Iterator")])
        .finish(|vm| {
            protect_iteration(
                vm,
                Protector::CollectionIteration,
                Intrinsic::MapIteratorPrototype,
                &[Key::NEXT, Key::RETURN],
            )
        });

pub static SET_ITERATOR: Family =
    iterator_family(Intrinsic::SetIteratorPrototype, &[script("next", 0, "setIteratorNext"), tag("Set Iterator")])
        .finish(|vm| {
            protect_iteration(
                vm,
                Protector::CollectionIteration,
                Intrinsic::SetIteratorPrototype,
                &[Key::NEXT, Key::RETURN],
            )
        });

fn protect_iteration(vm: &mut Vm, protector: Protector, prototype: Intrinsic, keys: &[Key]) {
    let prototype = vm.intrinsic(prototype);
    keys.iter().for_each(|&key| vm.protect(protector, prototype, key));
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if args.new_target.is_undefined() || args.new_target == args.callee {
        return Err(vm.type_error("Abstract class Iterator not directly constructable"));
    }
    let prototype = vm.prototype_from_constructor(args.new_target, Intrinsic::IteratorPrototype)?;
    let shape = vm.instance_shape(prototype, 0);
    Ok(vm.new_object(shape).into())
}

fn has_own_key(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (object, key) = (vm.to_object(args.get(0))?, vm.to_key(args.get(1))?);
    Ok(vm.has_own_property(object, key)?.into())
}

fn inherits_from_iterator(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let constructor = vm.intrinsic(Intrinsic::Iterator);
    Ok(vm.ordinary_has_instance(constructor.into(), args.get(0))?.into())
}

fn table_of(vm: &mut Vm, collection: Value, kind: CellKind) -> JsResult<Gc<Table>> {
    vm.object_of_kind(collection, kind).and_then(|object| vm.wrapped_value(object).as_internal()).ok_or_else(|| {
        let description = vm.describe(collection);
        vm.type_error(format!("A method of {kind:?} was called on incompatible receiver {description}"))
    })
}

/// JavaScript holds a cursor as an array with the [`CursorPart`]s, of which it reads only the key and the value.
fn open_cursor(vm: &mut Vm, collection: Value, kind: CellKind) -> JsResult<Value> {
    let table = table_of(vm, collection, kind)?;
    let Cursor { entries, position } = vm.collection_start(table);
    let state =
        [Value::UNDEFINED, Value::UNDEFINED, Value::internal(table), Value::internal(entries), Value::uint32(position)];
    Ok(vm.new_array(&state).into())
}

#[inline(always)]
fn read_cursor(vm: &Vm, cursor: Gc<Array>) -> Option<(Gc<Table>, Cursor)> {
    let state = vm.list(vm[cursor].object.elements);
    let [table, entries, position] =
        [CursorPart::Table, CursorPart::Entries, CursorPart::Position].map(|part| state[part as usize].payload());
    (position != Cursor::EXHAUSTED).then(|| (Gc::at(table), Cursor { entries: Gc::at(entries), position }))
}

fn exhaust_cursor(vm: &mut Vm, cursor: Gc<Array>) {
    let state = vm[cursor].object.elements;
    vm.set_list_value(state, CursorPart::Position as u32, Value::uint32(Cursor::EXHAUSTED));
}

fn advance_cursor(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array: Gc<Array> = vm.downcast(args.get(0)).expect("the library passes a cursor");
    let list = vm[array].object.elements;
    let Some((table, mut cursor)) = read_cursor(vm, array) else { return Ok(Value::FALSE) };
    let Some((key, value)) = vm.collection_next(table, &mut cursor) else {
        exhaust_cursor(vm, array);
        return Ok(Value::FALSE);
    };
    let state = vm.list_mut(list, 0..5);
    (state[CursorPart::Key as usize], state[CursorPart::Value as usize]) = (key, value);
    state[CursorPart::Entries as usize] = Value::internal(cursor.entries);
    state[CursorPart::Position as usize] = Value::int32(cursor.position as i32);
    Ok(Value::TRUE)
}

/// What an iterator of a map or a set holds.
pub struct CollectionIterator {
    /// `Map` or `Set`.
    pub collection: CellKind,
    /// The first letter of `keys`, `values` or `entries`.
    initial: u16,
    cursor: Gc<Array>,
}

impl CollectionIterator {
    pub fn of(vm: &mut Vm, iterator: Gc<Object>) -> Option<Self> {
        let mut slot = |name| {
            let key = vm.internal_key(name);
            vm.own_property(iterator, key).map(|stored| stored.value)
        };
        let cursor = slot("cursor")?.as_object()?.cast();
        let (collection, kind) =
            slot("mapKind").map(|kind| (CellKind::Map, kind)).or_else(|| Some((CellKind::Set, slot("setKind")?)))?;
        Some(Self { collection, initial: vm.chars(kind.as_string()?).iter().next()?, cursor })
    }

    pub fn gives_pairs(&self) -> bool {
        self.initial == u16::from(b'e')
    }

    /// Appends all that it has yet to give, without moving it.
    pub fn append_rest(&self, vm: &mut Vm, array: Gc<Array>) {
        let Some((table, mut cursor)) = read_cursor(vm, self.cursor) else { return };
        let mut items = smallvec::SmallVec::<[Value; 32]>::new();
        while let Some((key, value)) = vm.collection_next(table, &mut cursor) {
            let value = if self.collection == CellKind::Set { key } else { value };
            let item = match self.initial as u8 {
                b'k' => key,
                b'v' => value,
                _ => vm.scope(|vm| vm.new_array(&[key, value]).into()),
            };
            items.push(item);
        }
        let length = vm[array].length;
        if !vm.splice_elements(array, length, 0, &items) {
            items.into_iter().for_each(|item| vm.push_element(array, item));
        }
    }
}

/// `(array, iterator, next)`: if `next` is the iterator's original one, takes all its items at once.
fn drain_cursor(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array: Gc<Array> = vm.downcast(args.get(0)).expect("the library passes an array");
    if let Some(iterator) = args.get(1).as_object().and_then(|iterator| CollectionIterator::of(vm, iterator)) {
        let is_map = iterator.collection == CellKind::Map;
        let holder = if is_map { Intrinsic::MapIteratorPrototype } else { Intrinsic::SetIteratorPrototype };
        if vm.is_builtin(args.get(2), holder, "next") && vm.elements_kind(array.as_object()).is_dense() {
            iterator.append_rest(vm, array);
            exhaust_cursor(vm, iterator.cursor);
        }
    }
    Ok(Value::UNDEFINED)
}

/// `(map, key)`: the array under the key, which is added if it is missing.
fn group_in_map(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let table = table_of(vm, args.get(0), CellKind::Map)?;
    if let Some(group) = vm.collection_get(table, args.get(1)) {
        return Ok(group);
    }
    let group = vm.new_array(&[]).into();
    if vm.collection_set(table, args.get(1), group) {
        Ok(group)
    } else {
        Err(vm.range_error("Map maximum size exceeded"))
    }
}
