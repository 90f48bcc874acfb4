//! The methods of `Array.prototype` on dense arrays. Each leaves any other case to its twin in `generic.js`.

use std::ops::Range;

use crate::heap::{
    Array, CellKind, Chars, ElementsKind, Exceeded, Gc, JsString, Key, Object, Protector, Storage, Value,
};
use crate::limits;
use crate::runtime::{Args, Intrinsic, JsResult, Vm, number};

/// An array up to this long gets its room at once. Growing a longer one checks that the heap has room.
pub const MOST_RESERVED: i32 = 4096;

/// Defines a native function that tries `$dense`, which gives `None` before it has changed anything.
macro_rules! with_generic_twins {
    ($($name:ident = $dense:ident of $subject:ident or $generic:literal;)*) => {$(
        pub fn $name(vm: &mut Vm, args: Args) -> JsResult<Value> {
            match $subject(vm, args.this).and_then(|array| $dense(vm, array, args)) {
                Some(result) => Ok(result),
                None => {
                    let generic = vm.library_function($generic);
                    vm.tail_call(generic, args.this, args.values)
                }
            }
        }
    )*};
}

with_generic_twins! {
    push = dense_push of dense_array or "genericPush";
    pop = dense_pop of dense_array or "genericPop";
    shift = dense_shift of dense_array or "genericShift";
    unshift = dense_unshift of dense_array or "genericUnshift";
    slice = dense_slice of any_object or "genericSlice";
    splice = dense_splice of dense_array or "genericSplice";
    concat = dense_concat of dense_array or "genericConcat";
    fill_as_it_is = dense_fill of dense_array or "genericFill";
    reverse = dense_reverse of dense_array or "genericReverse";
    index_of = dense_index_of of readable_array or "genericIndexOf";
    last_index_of = dense_last_index_of of readable_array or "genericLastIndexOf";
    includes = dense_includes of readable_array or "genericIncludes";
    join = dense_join of readable_array or "genericJoin";
}

/// The value as an array whose elements are plain, and whose holes read as `undefined`.
#[inline]
fn dense_array(vm: &Vm, value: Value) -> Option<Gc<Array>> {
    let array = vm.downcast::<Array>(value)?;
    (vm.elements_kind(array.as_object()).is_dense() && vm.is_intact(Protector::NoArrayPrototypeElements))
        .then_some(array)
}

/// The same, or a frozen one.
#[inline]
fn readable_array(vm: &Vm, value: Value) -> Option<Gc<Array>> {
    let is_frozen = |array: &Gc<Array>| vm.elements_kind(array.as_object()) == ElementsKind::Frozen;
    dense_array(vm, value).or_else(|| vm.downcast(value).filter(is_frozen))
}

fn any_object(_: &Vm, value: Value) -> Option<Gc<Object>> {
    value.as_object()
}

/// Those of a dense or frozen array.
#[inline]
pub fn elements(vm: &Vm, array: Gc<Array>) -> &[Value] {
    &vm.list(vm[array].object.elements)[..vm[array].length as usize]
}

/// Whether the arrays derived from this one are plain arrays, and `concat` spreads it.
#[inline]
fn has_plain_species(vm: &mut Vm, array: Gc<Array>) -> bool {
    let (object, prototype) = (array.as_object(), vm.intrinsic(Intrinsic::ArrayPrototype));
    let (shape, lacks) = (vm.shape_of(object), |key| vm.named_property(object, key).is_none());
    let is_bare = shape.storage == Storage::Fields && shape.field_count == 0;
    shape.prototype == Some(prototype)
        && (is_bare || (lacks(Key::CONSTRUCTOR) && lacks(Key::SYMBOL_IS_CONCAT_SPREADABLE)))
        && vm.is_intact(Protector::ArraySpecies)
}

/// An index that counts from the end if it is negative, unless converting it could run code.
fn relative_index(value: Value, length: u32, default: u32) -> Option<u32> {
    if value.is_undefined() {
        return Some(default);
    }
    let (index, length) = (value.as_number()? as i64, i64::from(length));
    Some(if index < 0 { (index + length).max(0) } else { index.min(length) } as u32)
}

fn relative_range(start: Value, end: Value, length: u32) -> Option<Range<u32>> {
    let start = relative_index(start, length, 0)?;
    Some(start..relative_index(end, length, length)?.max(start))
}

pub fn copy_range(vm: &mut Vm, array: Gc<Array>, range: Range<u32>) -> Gc<Array> {
    let shape = vm.plain_array_shape(vm.elements_kind(array.as_object()));
    vm.new_array_slice(shape, array, range)
}

fn dense_push(vm: &mut Vm, array: Gc<Array>, args: Args) -> Option<Value> {
    let length = vm[array].length;
    let fits = match *args.values {
        [value] => vm.store_dense_element(array.as_object(), length, value),
        _ => vm.splice_elements(array, length, 0, args.values),
    };
    fits.then(|| Value::uint32(vm[array].length))
}

fn dense_pop(vm: &mut Vm, array: Gc<Array>, _: Args) -> Option<Value> {
    let Some(&last) = elements(vm, array).last() else { return Some(Value::UNDEFINED) };
    let length = vm[array].length - 1;
    vm.set_array_length(array, length);
    Some(last.or_undefined())
}

fn dense_shift(vm: &mut Vm, array: Gc<Array>, _: Args) -> Option<Value> {
    let Some(&first) = elements(vm, array).first() else { return Some(Value::UNDEFINED) };
    vm.shift_element(array);
    Some(first.or_undefined())
}

fn dense_unshift(vm: &mut Vm, array: Gc<Array>, args: Args) -> Option<Value> {
    vm.splice_elements(array, 0, 0, args.values).then(|| Value::uint32(vm[array].length))
}

fn dense_slice(vm: &mut Vm, object: Gc<Object>, args: Args) -> Option<Value> {
    let Some(array) = dense_array(vm, args.this) else { return slice_array_like(vm, object, args) };
    let range = relative_range(args.get(0), args.get(1), vm[array].length)?;
    has_plain_species(vm, array).then(|| copy_range(vm, array, range).into())
}

/// The same for `arguments` and the like.
fn slice_array_like(vm: &mut Vm, object: Gc<Object>, args: Args) -> Option<Value> {
    let values = vm.listed_elements(object)?;
    let range = relative_range(args.get(0), args.get(1), values.len() as u32)?;
    Some(vm.new_array(&values[range.start as usize..range.end as usize]).into())
}

fn dense_splice(vm: &mut Vm, array: Gc<Array>, args: Args) -> Option<Value> {
    let start = relative_index(args.get(0), vm[array].length, 0)?;
    let available = vm[array].length - start;
    let count = match args.len() {
        0 => 0,
        1 => available,
        _ => (args.get(1).as_number()? as u32).min(available),
    };
    let removed = has_plain_species(vm, array).then(|| copy_range(vm, array, start..start + count))?;
    vm.splice_elements(array, start, count, args.values.get(2..).unwrap_or_default()).then(|| removed.into())
}

fn dense_concat(vm: &mut Vm, array: Gc<Array>, args: Args) -> Option<Value> {
    has_plain_species(vm, array).then_some(())?;
    let length_of = |&item: &Value| vm.downcast::<Array>(item).map_or(1, |part| u64::from(vm[part].length));
    let length = u64::from(vm[array].length) + args.values.iter().map(length_of).sum::<u64>();
    let shape = vm.plain_array_shape(vm.elements_kind(array.as_object()));
    let result = vm.new_array_with_capacity(shape, 0, if length <= MOST_RESERVED as u64 { length as u32 } else { 0 });
    vm.append_elements(result, array).then_some(())?;
    for &item in args.values {
        let is_plain = |object| vm.peek_data(object, Key::SYMBOL_IS_CONCAT_SPREADABLE) == Some(Value::UNDEFINED);
        let fits = if item.is_object() && !vm.object_of_kind(item, CellKind::Object).is_some_and(is_plain) {
            let part = dense_array(vm, item).filter(|&part| has_plain_species(vm, part))?;
            vm.append_elements(result, part)
        } else {
            let length = vm[result].length;
            vm.store_dense_element(result.as_object(), length, item)
        };
        fits.then_some(())?;
    }
    Some(result.into())
}

fn dense_fill(vm: &mut Vm, array: Gc<Array>, args: Args) -> Option<Value> {
    let range = relative_range(args.get(1), args.get(2), vm[array].length)?;
    vm.fill_elements(array, range.clone(), args.get(0));
    if range.len() == vm[array].length as usize {
        vm.note_no_holes(array);
    }
    Some(args.this)
}

/// An array that was too long to get its room at once gets it here, if the range is much of it.
pub fn fill(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let Some(array) = vm.downcast::<Array>(args.this).filter(|&array| vm.dense_elements(array.as_object()).is_none())
        && let Some(range) = relative_range(args.get(1), args.get(2), vm[array].length)
    {
        let object = array.as_object();
        vm.make_dense_if_full_enough(object, range.len() as u32);
        // Where nothing can refuse an element, the limit would only be reached after many seconds.
        let takes_all =
            vm.shape_of(object).is_extensible() && vm.inherits_no_elements(object) && !vm.has_stored_elements(object);
        if takes_all && vm[array].length > limits::DENSE_ELEMENTS && range.len() > limits::TABLE_ENTRIES as usize {
            return Err(vm.report_excess(Exceeded::DenseElements));
        }
    }
    fill_as_it_is(vm, args)
}

fn dense_reverse(vm: &mut Vm, array: Gc<Array>, args: Args) -> Option<Value> {
    vm.reverse_elements(array);
    Some(args.this)
}

/// The first index in `range`, or the last, whose element is strictly equal to `wanted`.
#[inline(always)]
fn search<const FROM_END: bool>(vm: &mut Vm, array: Gc<Array>, range: Range<u32>, wanted: Value) -> Option<u32> {
    #[inline(always)]
    fn find<const FROM_END: bool>(values: &[Value], is_wanted: impl Fn(Value) -> bool) -> Option<usize> {
        let mut values = values.iter();
        if FROM_END { values.rposition(|&value| is_wanted(value)) } else { values.position(|&value| is_wanted(value)) }
    }
    if let Some(text) = wanted.as_string() {
        vm.flatten(text);
    }
    let (vm, values) = (&*vm, &elements(vm, array)[range.start as usize..range.end as usize]);
    let by_bits =
        |wanted| if FROM_END { find::<true>(values, |value| value == wanted) } else { position(values, wanted) };
    let found = if let Some(number) = wanted.as_number() {
        match vm.elements_kind(array.as_object()).is_int32() {
            true => by_bits(Value::int32(number as i32)).filter(|_| f64::from(number as i32) == number),
            false => find::<FROM_END>(values, |value| value.as_number() == Some(number)),
        }
    } else if let Some(text) = wanted.as_string() {
        let (chars, interned) = (vm.flat_chars(text), vm[text].flags & JsString::INTERNED);
        let is_equal = |other: Gc<JsString>| match vm[other].flags {
            _ if other == text => true,
            flags if flags & interned != 0 || vm[other].length() != vm[text].length() => false,
            flags if flags & JsString::ROPE != 0 => vm.pieces(other).flat_map(|piece| piece.iter()).eq(chars.iter()),
            _ => vm.flat_chars(other) == chars,
        };
        find::<FROM_END>(values, |value| value.as_string().is_some_and(is_equal))
    } else if let Some(integer) = wanted.as_bigint() {
        find::<FROM_END>(values, |value| value.as_bigint().is_some_and(|other| vm.bigints_equal(other, integer)))
    } else {
        by_bits(wanted)
    };
    found.map(|position| range.start + position as u32)
}

/// Looks at several values in each step, which the compiler turns into vector instructions.
#[inline(always)]
fn position(values: &[Value], wanted: Value) -> Option<usize> {
    let lacks = |run: &&[Value; 8]| run.iter().fold(true, |lacks, value| lacks & (value.payload() != wanted.payload()));
    let passed = 8 * values.as_chunks().0.iter().take_while(lacks).count();
    values[passed..].iter().position(|&value| value == wanted).map(|position| passed + position)
}

fn found_at(index: Option<u32>) -> Option<Value> {
    Some(index.map_or(Value::int32(-1), Value::uint32))
}

fn dense_index_of(vm: &mut Vm, array: Gc<Array>, args: Args) -> Option<Value> {
    let range = relative_range(args.get(1), Value::UNDEFINED, vm[array].length)?;
    found_at(search::<false>(vm, array, range, args.get(0)))
}

fn dense_last_index_of(vm: &mut Vm, array: Gc<Array>, args: Args) -> Option<Value> {
    let length = i64::from(vm[array].length);
    let start = if args.len() > 1 { args.get(1).as_number()? as i64 } else { -1 };
    let end = if start < 0 { start + length } else { start }.saturating_add(1).clamp(0, length);
    found_at(search::<true>(vm, array, 0..end as u32, args.get(0)))
}

fn dense_includes(vm: &mut Vm, array: Gc<Array>, args: Args) -> Option<Value> {
    let range = relative_range(args.get(1), Value::UNDEFINED, vm[array].length)?;
    Some(Value::boolean(search_as_includes(vm, array, range, args.get(0)).is_some()))
}

/// As [`search`], but NaN finds itself, and `undefined` a hole.
#[inline(always)]
fn search_as_includes(vm: &mut Vm, array: Gc<Array>, range: Range<u32>, wanted: Value) -> Option<u32> {
    let is_nan = |value: &Value| value.as_double().is_some_and(f64::is_nan);
    let mut candidates = elements(vm, array)[range.start as usize..].iter();
    let position = match wanted {
        Value::UNDEFINED => candidates.position(|value| value.or_undefined() == wanted),
        _ if is_nan(&wanted) => candidates.position(is_nan),
        _ => return search::<false>(vm, array, range, wanted),
    };
    position.map(|position| range.start + position as u32)
}

/// Where `indexOf`, or `includes`, finds `wanted` in a dense array, or -1.
#[inline(always)]
pub fn find_element(vm: &mut Vm, array: Gc<Array>, wanted: Value, is_includes: bool) -> i32 {
    let range = 0..vm[array].length;
    let found = if is_includes {
        search_as_includes(vm, array, range, wanted)
    } else {
        search::<false>(vm, array, range, wanted)
    };
    found.map_or(-1, |index| index as i32)
}

/// The text of a primitive, unless converting it would throw.
pub fn primitive_text(vm: &mut Vm, value: Value) -> Option<Gc<JsString>> {
    if value.is_object() || value.is_symbol() { None } else { vm.to_string(value).ok() }
}

fn dense_join(vm: &mut Vm, array: Gc<Array>, args: Args) -> Option<Value> {
    let separator = if args.get(0).is_undefined() { JsString::single(b',') } else { primitive_text(vm, args.get(0))? };
    let (list, length) = (vm[array].object.elements, vm[array].length);
    if let Some(joined) = vm.join_strings(list, length, separator) {
        return Some(joined.into());
    }
    if elements(vm, array).iter().any(|value| value.is_object() || value.is_symbol()) {
        return None;
    }
    vm.flatten(separator);
    let mut text = vm.borrow_builder();
    for index in 0..vm[array].length as usize {
        if index > 0 {
            text.push_chars(vm.flat_chars(separator));
        }
        let value = elements(vm, array)[index];
        if let Some(part) = value.as_string() {
            text.push_chars(vm.chars(part));
        } else if let Some(integer) = value.as_int32() {
            number::with_digits(integer.into(), 10, |digits| text.push_chars(Chars::Latin1(digits)));
        } else if let Some(number) = value.as_number() {
            number::with_text(number, |digits| text.push_chars(Chars::Latin1(digits)));
        } else if !value.or_undefined().is_nullish() {
            vm.scope(|vm| primitive_text(vm, value).map(|part| text.push_chars(vm.chars(part))))?;
        }
    }
    let joined = vm.finish_string(&text).ok();
    vm.give_back_builder(text);
    joined.map(Value::from)
}
