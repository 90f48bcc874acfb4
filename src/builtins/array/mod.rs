//! `Array`. What calls back is written in JavaScript, so that the optimizer can inline it.

mod dense;

pub use dense::find_element;

use crate::heap::{AllocationSite, Array, Attributes, CellKind, ElementsKind, Gc, Key, Object, Protector, Value};
use crate::runtime::family::*;
use crate::runtime::{Args, Builtin, Intrinsic, JsResult, Vm};

pub static ARRAY: Family = Family::class(Intrinsic::Array, Intrinsic::ArrayPrototype, native("Array", 1, construct))
    .exotic_prototype(make_prototype)
    .statics(&[
        native("isArray", 1, is_array),
        script("from", 1, "arrayFrom"),
        script("of", 0, "arrayOf"),
        script_getter("get [Symbol.species]", "speciesGetter"),
    ])
    .methods(&[
        script("at", 1, "arrayAt"),
        native("concat", 1, dense::concat),
        script("copyWithin", 2, "arrayCopyWithin"),
        native("fill", 1, dense::fill),
        script("find", 1, "arrayFind"),
        script("findIndex", 1, "arrayFindIndex"),
        script("findLast", 1, "arrayFindLast"),
        script("findLastIndex", 1, "arrayFindLastIndex"),
        native("lastIndexOf", 1, dense::last_index_of),
        native("pop", 0, dense::pop),
        native("push", 1, dense::push),
        native("reverse", 0, dense::reverse),
        native("shift", 0, dense::shift),
        native("unshift", 1, dense::unshift),
        native("slice", 2, dense::slice),
        script("sort", 1, "arraySort"),
        native("splice", 2, dense::splice),
        native("includes", 1, dense::includes),
        native("indexOf", 1, dense::index_of),
        native("join", 1, dense::join),
        script("keys", 0, "arrayKeys"),
        script("entries", 0, "arrayEntries"),
        script("values", 0, "arrayValues"),
        script("forEach", 1, "arrayForEach"),
        script("filter", 1, "arrayFilter"),
        script("flat", 0, "arrayFlat"),
        script("flatMap", 1, "arrayFlatMap"),
        script("map", 1, "arrayMap"),
        script("every", 1, "arrayEvery"),
        script("some", 1, "arraySome"),
        script("reduce", 1, "arrayReduce"),
        script("reduceRight", 1, "arrayReduceRight"),
        script("toReversed", 0, "arrayToReversed"),
        script("toSorted", 1, "arrayToSorted"),
        script("toSpliced", 2, "arrayToSpliced"),
        script("with", 2, "arrayWith"),
        script("toLocaleString", 0, "arrayToLocaleString"),
        script("toString", 0, "arrayToString"),
        alias("[Symbol.iterator]", Intrinsic::ArrayPrototype, "values"),
    ])
    .helpers(&[
        native("isArray", 1, is_array),
        native("isConstructor", 1, |vm, args| Ok(vm.is_constructor(args.get(0)).into())),
        native("isForeignArrayConstructor", 1, is_foreign_array_constructor),
        native("describeValue", 1, describe_value),
        native("copyList", 1, copy_list),
        native("sortPrimitivesAsStrings", 1, sort_primitives_as_strings),
    ])
    .sources(&[
        include_str!("basics.js"),
        include_str!("callbacks.js"),
        include_str!("generic.js"),
        include_str!("sort.js"),
    ])
    .finish(finish);

/// The methods that `with` does not see, as they are younger than it.
const UNSCOPABLES: &str = "at copyWithin entries fill find findIndex findLast findLastIndex flat flatMap includes keys \
                           toReversed toSorted toSpliced values";

fn make_prototype(vm: &mut Vm) -> Gc<Object> {
    let parent = vm.intrinsic(Intrinsic::ObjectPrototype);
    let shape = vm.array_shape(Some(parent), ElementsKind::PackedAny);
    vm.new_array_with_shape(shape, &[], None).as_object()
}

fn finish(vm: &mut Vm) {
    let [array, prototype, root] = [Intrinsic::Array, Intrinsic::ArrayPrototype, Intrinsic::ObjectPrototype]
        .map(|intrinsic| vm.intrinsic(intrinsic));
    // `arguments` objects iterate with the original, whatever becomes of the property.
    let (original, values) =
        (vm.internal_key("values"), vm.own_property(prototype, Key::VALUES).expect("it is listed"));
    vm.add_property(array, original, values.value, Attributes::empty());

    let unscopables = vm.new_object_of(CellKind::Object, None, 0);
    for name in UNSCOPABLES.split(' ') {
        let key = vm.key(name);
        vm.add_property(unscopables, key, Value::TRUE, Attributes::DEFAULT);
    }
    vm.add_property(prototype, Key::SYMBOL_UNSCOPABLES, unscopables.into(), Attributes::CONFIGURABLE);

    for (protector, object, key) in [
        (Protector::ArrayIteration, prototype, Key::SYMBOL_ITERATOR),
        (Protector::ArrayIteration, root, Key::RETURN),
        (Protector::ArraySpecies, array, Key::SYMBOL_SPECIES),
        (Protector::ArraySpecies, prototype, Key::CONSTRUCTOR),
        (Protector::ArraySpecies, prototype, Key::SYMBOL_IS_CONCAT_SPREADABLE),
        (Protector::ArraySpecies, root, Key::SYMBOL_IS_CONCAT_SPREADABLE),
    ] {
        vm.protect(protector, object, key);
    }
    // A script may have added these before it first needed an array.
    for (protector, key) in
        [(Protector::ArrayIteration, Key::RETURN), (Protector::ArraySpecies, Key::SYMBOL_IS_CONCAT_SPREADABLE)]
    {
        if vm.own_property(root, key).is_some() {
            vm.break_protector(protector);
        }
    }
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let is_plain = args.new_target.is_undefined() || args.new_target == args.callee;
    let prototype =
        if is_plain { None } else { Some(vm.prototype_from_constructor(args.new_target, Intrinsic::ArrayPrototype)?) };
    let length = args.get(0).as_number().filter(|_| args.len() == 1);
    let values = if length.is_some() { &[] } else { args.values };
    // A plain `new Array` gets its allocation site as its receiver.
    let site: Option<Gc<AllocationSite>> = args.this.as_internal();
    let mut kind = ElementsKind::for_values(values);
    if let Some(site) = site {
        vm.widen_allocation_site(site, if length.is_some_and(|length| length > 0.0) { kind.holey() } else { kind });
        vm[site].count_array();
        kind = vm[site].elements_kind;
    }
    let shape_for =
        |vm: &mut Vm, kind| if is_plain { vm.plain_array_shape(kind) } else { vm.array_shape(prototype, kind) };
    if let Some(length @ 1..=dense::MOST_RESERVED) = args.get(0).as_int32().filter(|_| args.len() == 1) {
        let shape = shape_for(vm, kind.holey());
        let array = vm.new_array_with_capacity(shape, length as u32, length as u32);
        vm[array].site = site;
        return Ok(array.into());
    }
    let shape = shape_for(vm, kind);
    let array = vm.new_array_with_shape(shape, values, site);
    if let Some(length) = length {
        if f64::from(length as u32) != length {
            return Err(vm.range_error("Invalid array length"));
        }
        vm.set_array_length(array, length as u32);
    }
    Ok(array.into())
}

fn is_array(vm: &mut Vm, args: Args) -> JsResult<Value> {
    Ok(vm.is_array(args.get(0))?.into())
}

/// Whether the argument, which is not this realm's `Array`, is that of another.
fn is_foreign_array_constructor(vm: &mut Vm, args: Args) -> JsResult<Value> {
    Ok((vm.builtin_of(args.get(0)) == Some(Builtin { holder: Some(Intrinsic::Global), name: "Array" })).into())
}

fn describe_value(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let description = vm.describe(args.get(0));
    Ok(vm.new_string(&description).into())
}

fn list_argument(vm: &Vm, args: Args) -> Gc<Array> {
    vm.downcast(args.get(0)).expect("the library passes a list of its own")
}

fn copy_list(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let list = list_argument(vm, args);
    let length = vm[list].length;
    Ok(dense::copy_range(vm, list, 0..length).into())
}

/// Sorts a list in the default order if converting its values runs no code, and gives whether it did.
fn sort_primitives_as_strings(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let list = list_argument(vm, args);
    let values = dense::elements(vm, list).to_vec();
    let texts: Option<Vec<_>> = values.iter().map(|&value| dense::primitive_text(vm, value)).collect();
    let Some(texts) = texts else { return Ok(Value::FALSE) };
    texts.iter().for_each(|&text| vm.flatten(text));
    let mut entries: Vec<_> = texts.iter().map(|&text| vm.flat_chars(text)).zip(values).collect();
    entries.sort_by_key(|&(chars, _)| chars);
    let sorted: Vec<Value> = entries.into_iter().map(|(_, value)| value).collect();
    vm.splice_elements(list, 0, sorted.len() as u32, &sorted);
    Ok(Value::TRUE)
}
