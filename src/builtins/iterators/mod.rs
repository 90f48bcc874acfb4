//! `Iterator`, its helpers, and the iterators of arrays, strings, maps and sets.

use crate::heap::{Array, CellKind, Cursor, Gc, Key, Protector, Table, Value};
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
            protect_iteration(vm, Protector::CollectionIteration, Intrinsic::MapIteratorPrototype, &[Key::NEXT])
        });

pub static SET_ITERATOR: Family =
    iterator_family(Intrinsic::SetIteratorPrototype, &[script("next", 0, "setIteratorNext"), tag("Set Iterator")])
        .finish(|vm| {
            protect_iteration(vm, Protector::CollectionIteration, Intrinsic::SetIteratorPrototype, &[Key::NEXT])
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

/// A cursor is the array `[key, value, table, entries, position]`, whose table is `undefined` once it is exhausted.
/// JavaScript reads only the first two.
fn open_cursor(vm: &mut Vm, collection: Value, kind: CellKind) -> JsResult<Value> {
    let table = table_of(vm, collection, kind)?;
    let Cursor { entries, position } = vm.collection_start(table);
    let state =
        [Value::UNDEFINED, Value::UNDEFINED, Value::internal(table), Value::internal(entries), Value::uint32(position)];
    Ok(vm.new_array(&state).into())
}

fn advance_cursor(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array: Gc<Array> = vm.downcast(args.get(0)).expect("the library passes a cursor");
    let list = vm[array].object.elements;
    let state = vm.list(list);
    let (Some(table), Some(entries)) = (state[2].as_internal(), state[3].as_internal()) else {
        return Ok(Value::FALSE);
    };
    let mut cursor = Cursor { entries, position: state[4].payload() };
    let Some((key, value)) = vm.collection_next(table, &mut cursor) else {
        vm.set_list_value(list, 2, Value::UNDEFINED);
        return Ok(Value::FALSE);
    };
    for (index, value) in
        [(0, key), (1, value), (3, Value::internal(cursor.entries)), (4, Value::uint32(cursor.position))]
    {
        vm.set_list_value(list, index, value);
    }
    Ok(Value::TRUE)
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
