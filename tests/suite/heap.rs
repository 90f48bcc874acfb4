//! Shapes, fields, property cells, elements, strings and tables, through the heap's own interface.

use fanlight::heap::{
    Attributes, Cause, CellKind, CellState, CodeId, ElementsKind, Gc, Heap, JsString, Key, Kinds, Lookup, Object,
    Place, PropertyCell, Protector, Retirement, Storage, Uncacheable, Value,
};

use crate::random::Random;

const CODE: CodeId = CodeId(7);

fn object(heap: &mut Heap, prototype: Option<Gc<Object>>) -> Gc<Object> {
    heap.new_object_of(CellKind::Object, prototype, 2)
}

fn put(heap: &mut Heap, object: Gc<Object>, name: &str, value: impl Into<Value>) {
    let key = heap.key(name);
    heap.put_property(object, key, value.into(), Attributes::DEFAULT);
}

fn look_up(heap: &mut Heap, object: Gc<Object>, name: &str) -> Lookup {
    let key = heap.key(name);
    heap.lookup_for_cache(heap[object].shape(), key)
}

/// The cell that a lookup rests on, with [`CODE`] depending on it.
fn depend_on_cell(heap: &mut Heap, object: Gc<Object>, name: &str) -> Gc<PropertyCell> {
    let (Lookup::Cell { cell, .. } | Lookup::Absent(cell)) = look_up(heap, object, name) else { panic!("no cell") };
    heap.depend(cell, CODE);
    cell
}

fn causes(heap: &mut Heap) -> Vec<String> {
    heap.take_invalidations().into_iter().map(|(_, cause)| cause.to_string()).collect()
}

/// A receiver, its prototype, and that one's prototype.
fn chain(heap: &mut Heap) -> [Gc<Object>; 3] {
    let top = object(heap, None);
    let middle = object(heap, Some(top));
    [object(heap, Some(middle)), middle, top]
}

#[test]
fn every_nan_that_arithmetic_makes_is_a_double() {
    assert!(Value::from_bits(0xFFF8 << 48).is_double());
    assert_eq!(Value::canonical_double(f64::from_bits(u64::MAX)), Value::NAN);
    assert_eq!([Value::number(1.0).kind(), Value::number(-0.0).kind()], [Kinds::INT32, Kinds::DOUBLE]);
    assert_eq!([Value::HOLE.kind(), Key::LENGTH.raw().kind()], [Kinds::HOLE, Kinds::STRING]);
}

#[test]
fn objects_built_alike_share_a_shape_and_overflow_to_a_list() {
    let heap = &mut Heap::default();
    let objects = [(); 2].map(|()| object(heap, None));
    for (object, name) in objects.into_iter().flat_map(|object| ["a", "b", "c"].map(|name| (object, name))) {
        put(heap, object, name, 1);
    }
    assert_eq!(heap[objects[0]].shape(), heap[objects[1]].shape());
    let places: Vec<Place> = heap.fields(heap[objects[0]].shape()).map(|field| heap[field].place).collect();
    assert_eq!(places, [Place::Inline(16), Place::Inline(24), Place::Outline(0)]);
}

#[test]
fn later_instances_get_only_the_slots_that_earlier_ones_used() {
    let heap = &mut Heap::default();
    let prototype = object(heap, None);
    let shape = heap.instance_shape(prototype, 1);
    let roomy = heap.instance_size(shape);
    for _ in 0..20 {
        let instance = heap.new_object(shape);
        ["a", "b", "c"].into_iter().for_each(|name| put(heap, instance, name, 1));
    }
    assert_eq!((roomy, heap.instance_size(shape)), (16 + 9 * 8, 16 + 3 * 8));
}

#[test]
fn a_field_tells_its_dependents_when_it_widens() {
    let heap = &mut Heap::default();
    let [first, second] = [(); 2].map(|()| object(heap, None));
    put(heap, first, "x", 1);
    let Lookup::Field(field) = look_up(heap, first, "x") else { panic!("no field") };
    heap.depend(field, CODE);
    put(heap, second, "x", 2);
    assert!(!heap.has_invalidations());
    put(heap, second, "x", 3);
    assert_eq!(causes(heap), ["`x` was overwritten for the first time"]);
    heap.depend(field, CODE);
    put(heap, second, "x", 0.5);
    assert_eq!(causes(heap), ["`x` held int32, and now holds double or int32"]);
}

#[test]
fn a_field_that_mixes_doubles_with_other_kinds_admits_every_number() {
    let heap = &mut Heap::default();
    let field = heap.new_field(Key::VALUE, Attributes::DEFAULT);
    let admits_int32 = [Value::double(0.5), Value::NULL].map(|value| {
        heap.note_initialization(field, value);
        heap.field_admits(field, Value::int32(1))
    });
    assert_eq!(admits_int32, [false, true]);
}

#[test]
fn a_cell_only_moves_down() {
    let heap = &mut Heap::default();
    let global = object(heap, None);
    heap.watch(global);
    put(heap, global, "x", Value::UNDEFINED);
    let cell = depend_on_cell(heap, global, "x");
    let states =
        [1.into(), 1.into(), 2.into(), 3.into(), Value::double(0.5), 4.into(), Value::NULL, 1.into()].map(|value| {
            heap.depend(cell, CODE);
            heap.store_cell(cell, value);
            (heap[cell].state, !causes(heap).is_empty())
        });
    use CellState::{Constant, ConstantType, Mutable};
    let numbers = [(ConstantType, true), (ConstantType, false)];
    assert_eq!(
        states.as_chunks().0,
        [[(Constant, true), (Constant, false)], numbers, numbers, [(Mutable, true), (Mutable, false)]]
    );
}

#[test]
fn a_deleted_name_never_earns_constancy_again() {
    let heap = &mut Heap::default();
    let [receiver, _, top] = chain(heap);
    put(heap, top, "x", 1);
    depend_on_cell(heap, receiver, "x");
    let key = heap.key("x");
    heap.remove_property(top, key);
    let retired = Cause::CellRetired { name: "x".to_owned(), from: CellState::Constant, why: Retirement::Deleted };
    assert_eq!(heap.take_invalidations(), [(CODE, retired)]);
    put(heap, top, "x", 1);
    let cell = depend_on_cell(heap, receiver, "x");
    assert_eq!(heap[cell].state, CellState::Mutable);
}

#[test]
fn shadowing_retires_only_the_cell_that_it_hides() {
    let heap = &mut Heap::default();
    let [receiver, middle, top] = chain(heap);
    ["hidden", "other"].into_iter().for_each(|name| put(heap, top, name, 1));
    let cells = ["hidden", "other", "absent"].map(|name| depend_on_cell(heap, receiver, name));
    put(heap, middle, "hidden", 2);
    assert_eq!(cells.map(|cell| heap[cell].is_retired()), [true, false, false]);
    put(heap, middle, "absent", 2);
    assert_eq!(cells.map(|cell| heap[cell].is_retired()), [true, false, true]);
    assert_eq!(causes(heap).len(), 2);
}

#[test]
fn relinking_retires_what_was_found_through_the_old_chain() {
    let heap = &mut Heap::default();
    let [receiver, middle, top] = chain(heap);
    put(heap, top, "far", 1);
    put(heap, middle, "near", 1);
    let cells = ["far", "near", "absent"].map(|name| depend_on_cell(heap, receiver, name));
    heap.set_prototype(middle, None);
    assert_eq!(cells.map(|cell| heap[cell].is_retired()), [true, false, true]);
    assert!(matches!(look_up(heap, receiver, "far"), Lookup::Absent(_)));
}

#[test]
fn the_pure_lookup_answers_only_what_a_cache_has_prepared() {
    let heap = &mut Heap::default();
    let [receiver, ..] = chain(heap);
    let (shape, key) = (heap[receiver].shape(), heap.key("x"));
    assert_eq!(heap.cacheable_lookup(shape, key), Lookup::Uncacheable(Uncacheable::Unprepared));
    let prepared = heap.lookup_for_cache(shape, key);
    assert!(matches!(prepared, Lookup::Absent(_)));
    assert_eq!(heap.cacheable_lookup(shape, key), prepared);
}

#[test]
fn protectors_break_with_what_they_guard() {
    let heap = &mut Heap::default();
    let [receiver, middle, top] = chain(heap);
    heap.protect(Protector::Promise, top, Key::THEN);
    put(heap, top, "unrelated", 1);
    put(heap, receiver, "0", 1);
    assert!(heap.is_intact(Protector::Promise) && heap.is_intact(Protector::NoPrototypeElements));
    put(heap, top, "then", 1);
    put(heap, middle, "0", 1);
    assert!(!heap.is_intact(Protector::Promise) && !heap.is_intact(Protector::NoPrototypeElements));
}

#[test]
fn very_many_properties_make_a_dictionary_that_keeps_their_order() {
    let heap = &mut Heap::default();
    let (big, names) = (object(heap, None), (0..3000).map(|number| format!("p{number}")).collect::<Vec<_>>());
    names.iter().for_each(|name| put(heap, big, name, 1));
    assert_eq!(heap.shape_of(big).storage, Storage::Dictionary);
    assert!(heap.named_properties(big).into_iter().map(|(key, _)| heap.key_text(key)).eq(names));
}

#[test]
fn elements_widen_and_teach_their_site() {
    use ElementsKind::{HoleyAny, HoleyDouble, PackedDouble, PackedInt32, Sparse};
    let heap = &mut Heap::default();
    let (shape, site) = (heap.array_shape(None, PackedInt32), heap.new_allocation_site());
    let array = heap.new_array_with_shape(shape, &[1.into()], Some(site)).as_object();
    let kinds =
        [("1", Value::double(2.0)), ("2", 0.5.into()), ("9", 1.into()), ("0", Value::NULL), ("99999", 1.into())].map(
            |(index, value)| {
                put(heap, array, index, value);
                heap.elements_kind(array)
            },
        );
    assert_eq!(kinds, [PackedInt32, PackedDouble, HoleyDouble, HoleyAny, Sparse]);
    assert_eq!(heap[site].elements_kind, HoleyAny);
    assert_eq!(heap.element_indices(array), [0, 1, 2, 9, 99999]);
}

#[test]
fn an_array_that_is_filled_backwards_becomes_dense() {
    let heap = &mut Heap::default();
    let shape = heap.array_shape(None, ElementsKind::PackedInt32);
    let array = heap.new_array_with_shape(shape, &[], None).as_object();
    (0..5000).rev().for_each(|index| put(heap, array, &index.to_string(), index));
    assert!(
        heap.dense_elements(array).is_some_and(|elements| elements.iter().copied().eq((0..5000).map(Value::int32)))
    );
}

#[test]
fn equal_text_gives_one_key_whatever_its_form() {
    let heap = &mut Heap::default();
    let text = "a name that is long enough to be a slice";
    let (left, right, wide) =
        (heap.new_string(&text[..20]), heap.new_string(&text[20..]), heap.new_string(&format!("€{text}")));
    let forms =
        [heap.concat(left, right).unwrap(), heap.substring(wide, 1, 1 + text.len() as u32), heap.new_string(text)];
    assert_eq!(forms.map(|string| heap.string_key(string)), [heap.key(text); 3]);
    assert_eq!(forms.map(|string| heap.string_text(string)), [text; 3]);
    let indices = ["0", "4294967294", "4294967295", "01", "-1", ""].map(|text| heap.key(text).as_index());
    assert_eq!(indices, [Some(0), Some(u32::MAX - 1), None, None, None, None]);
    assert_eq!((heap.key("length"), heap.intern("x")), (Key::LENGTH, JsString::single(b'x')));
}

#[test]
fn deep_ropes_flatten_without_recursion_and_long_ones_are_refused() {
    let heap = &mut Heap::default();
    let (narrow, wide) = (heap.new_string("a"), heap.new_string("€"));
    let leaning = (0..100_000).fold(wide, |rope, turn| {
        if turn < 50_000 { heap.concat(rope, narrow) } else { heap.concat(narrow, rope) }.unwrap()
    });
    assert_eq!(heap.chars(leaning).iter().position(|unit| unit != u16::from(b'a')), Some(50_000));
    assert_eq!(std::iter::successors(Some(narrow), |&rope| heap.concat(rope, rope).ok()).count(), 29);
}

#[test]
fn a_cursor_sees_what_a_plain_list_would_while_its_table_changes() {
    for seed in 0..20 {
        let (heap, mut random) = (&mut Heap::default(), Random::new(seed));
        let table = heap.new_collection(false);
        let (mut cursor, mut model, mut passed) = (heap.collection_start(table), Vec::<Option<Value>>::new(), 0);
        for step in 0..1500 {
            let key = Value::from(random.below(120));
            let position = model.iter().position(|&entry| entry == Some(key));
            assert_eq!(heap.collection_get(table, key).is_some(), position.is_some(), "seed {seed}");
            match random.below(400) {
                0 => {
                    heap.collection_clear(table);
                    model.fill(None);
                }
                1..20 => {
                    let next = (passed..model.len()).find(|&entry| model[entry].is_some());
                    assert_eq!(
                        heap.collection_next(table, &mut cursor).map(|(key, _)| key),
                        next.and_then(|entry| model[entry])
                    );
                    passed = next.map_or(passed, |entry| entry + 1);
                }
                _ if step / 500 == 1 => {
                    assert_eq!(
                        heap.collection_delete(table, key),
                        position.and_then(|entry| model[entry].take()).is_some()
                    );
                }
                _ => {
                    assert!(heap.collection_set(table, key, key));
                    model.extend(position.is_none().then_some(Some(key)));
                }
            }
        }
    }
}

#[test]
fn a_string_that_is_read_between_appends_grows_in_place() {
    let heap = &mut Heap::default();
    let (mut text, piece) = (heap.new_string(&"-".repeat(100)), heap.new_string("ab"));
    let mut branches = Vec::new();
    for turn in 1..=5000 {
        let other = heap.concat(text, JsString::single(b'!')).unwrap();
        text = heap.concat(text, piece).unwrap();
        assert_eq!(heap.chars(text).at(99 + 2 * turn), u16::from(b'b'));
        if turn % 1000 == 0 {
            heap.flatten(other);
            branches.push(other);
        }
    }
    assert!(text.offset() < 4 << 20, "the heap has grown to {text:?}");
    assert_eq!(heap.string_text(text), "-".repeat(100) + &"ab".repeat(5000));
    assert!(branches.into_iter().all(|branch| heap.string_text(branch).ends_with("ab!")));
}
