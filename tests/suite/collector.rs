//! What the collector keeps, frees, clears and finalizes.

use std::rc::Rc;

use fanlight::heap::{
    Attributes, CellKind, ElementsKind, Exceeded, Gc, Heap, HeapOptions, JsString, Liveness, Trace, Tracer, Value,
    ValueList,
};

use crate::random::Random;

/// Runs `work`, and leaves what it made unpinned.
fn unpinned<T>(heap: &mut Heap, work: impl FnOnce(&mut Heap) -> T) -> T {
    let mark = heap.pin_mark();
    let result = work(heap);
    heap.release_pins(mark);
    result
}

fn stressed() -> Heap {
    Heap::new(HeapOptions { stress: true, ..HeapOptions::default() })
}

fn new_object(heap: &mut Heap) -> Value {
    unpinned(heap, |heap| heap.new_object_of(CellKind::Object, None, 1).into())
}

/// Counts as alive through `_token`, and refers weakly to `target`.
struct Watcher {
    _token: Rc<()>,
    target: Option<Gc<JsString>>,
}

impl Trace for Watcher {
    fn trace(&self, tracer: &mut Tracer) {
        self.target.inspect(|&target| tracer.weak(target));
    }

    fn clear_dead(&mut self, liveness: &Liveness) {
        self.target = self.target.filter(|&target| liveness.is_live(target));
    }
}

#[test]
fn random_mutation_loses_nothing() {
    for (seed, heap) in [(1, &mut stressed()), (2, &mut Heap::default())] {
        let mut random = Random::new(seed);
        // A small, a medium and a large list, which has cards.
        let sizes = [8, 300, 5000];
        let lists = sizes.map(|size| heap.new_list(size));
        let mut expected = sizes.map(|size| vec![None; size as usize]);
        for step in 0..6000 {
            let which = random.below(3);
            let index = random.below(expected[which].len());
            let text = format!("{step}{}", "x".repeat(random.pick(&[0, 0, 10, 100, 700, 20_000])));
            let string = unpinned(heap, |heap| heap.new_string(&text));
            heap.set_list_value(lists[which], index as u32, string.into());
            expected[which][index] = Some(text);
            if heap.wants_collection() {
                heap.collect(&mut Vec::new()).unwrap();
            }
        }
        heap.verify(&mut Vec::new()).unwrap();
        let texts = |list| {
            heap.list(list)
                .iter()
                .map(|value| value.as_string().map(|string| heap.string_text(string)))
                .collect::<Vec<_>>()
        };
        assert!(lists.map(texts) == expected, "seed {seed}");
        let stats = heap.collector_stats();
        assert!(stats.minor_collections > 3 && stats.full_collections > 0, "{stats:?}");
    }
}

#[test]
fn garbage_is_made_in_the_same_memory_over_and_over() {
    let heap = &mut Heap::default();
    let mut highest = 0;
    for _ in 0..50_000 {
        highest = highest.max(unpinned(heap, |heap| heap.new_list(50)).offset());
        if heap.wants_collection() {
            heap.collect(&mut Vec::new()).unwrap();
        }
    }
    assert!(heap.collector_stats().allocated_bytes > 16 << 20 && highest < 4 << 20);
    assert_eq!(heap.collector_stats().full_collections, 0);
}

#[test]
fn the_verifier_finds_a_store_without_the_barrier() {
    let heap = &mut Heap::default();
    let list = heap.new_list(1);
    heap.collect(&mut Vec::new()).unwrap();
    let young = new_object(heap);
    // SAFETY: the list has one value, and this is its place.
    unsafe { heap.address(list.offset() + ValueList::VALUES_OFFSET).cast::<Value>().write(young) };
    assert!(heap.verify(&mut Vec::new()).unwrap_err().ends_with("without the barrier"));
    heap.set_list_value(list, 0, young);
    assert_eq!(heap.verify(&mut Vec::new()), Ok(()));
}

#[test]
fn stress_mode_poisons_what_it_frees() {
    let heap = &mut stressed();
    let dropped = new_object(heap);
    heap.collect(&mut Vec::new()).unwrap();
    assert!(heap.verify(&mut vec![dropped]).unwrap_err().ends_with("no live cell"));
}

#[test]
fn host_cells_forget_dead_targets_and_are_dropped_once() {
    let (mut heap, token) = (Heap::default(), Rc::new(()));
    let watch = |heap: &mut Heap, target| heap.new_host(Watcher { _token: token.clone(), target: Some(target) });
    let (kept, lost) = (heap.new_string("kept"), unpinned(&mut heap, |heap| heap.new_string("lost")));
    let watchers = [kept, lost].map(|target| watch(&mut heap, target));
    unpinned(&mut heap, |heap| watch(heap, kept));
    heap.collect(&mut Vec::new()).unwrap();
    assert_eq!(Rc::strong_count(&token), 3);
    heap.collect_fully(&mut Vec::new()).unwrap();
    assert_eq!(watchers.map(|watcher| heap[watcher].target), [Some(kept), None]);
    drop(heap);
    assert_eq!(Rc::strong_count(&token), 1);
}

#[test]
fn a_weak_entry_lives_exactly_as_long_as_its_key() {
    let heap = &mut stressed();
    let table = heap.new_collection(true);
    // Each key is reachable only as the value of a later entry.
    let keys: Vec<Value> = (0..200).map(|_| new_object(heap)).collect();
    keys.windows(2).for_each(|pair| assert!(heap.collection_set(table, pair[1], pair[0])));
    for (root, entries) in [(199, 199), (50, 50), (0, 0)] {
        heap.collect_fully(&mut vec![keys[root]]).unwrap();
        assert_eq!(heap[table].len(), entries);
    }
}

#[test]
fn unused_names_and_shapes_die() {
    let heap = &mut Heap::default();
    heap.collect_fully(&mut Vec::new()).unwrap();
    let before = heap.collector_stats().live_bytes;
    for number in 0..2000 {
        unpinned(heap, |heap| {
            let (object, key) = (heap.new_object_of(CellKind::Object, None, 0), heap.key(&format!("name{number}")));
            heap.add_property(object, key, Value::NULL, Attributes::DEFAULT);
        });
    }
    heap.collect_fully(&mut Vec::new()).unwrap();
    assert_eq!(heap.collector_stats().live_bytes, before);
    let key = heap.key("name7");
    assert_eq!(heap.key_text(key), "name7");
}

#[test]
fn a_buffer_tells_the_views_that_are_left() {
    let heap = &mut stressed();
    let [buffer_shape, view_shape] =
        [CellKind::ArrayBuffer, CellKind::Int32Array].map(|kind| heap.root_shape(kind, None, 0));
    let buffer = heap.new_buffer(buffer_shape, 16, Some(1 << 20)).unwrap();
    let views = [None, Some(3)].map(|length| heap.new_view(view_shape, buffer, 4, length));
    unpinned(heap, |heap| heap.new_view(view_shape, buffer, 0, None));
    heap.view_data_mut::<i32>(views[0])[0] = 42;
    for (byte_length, lengths) in [(100_004, [25_000, 3]), (8, [1, 0]), (16, [3, 3])] {
        heap.collect_fully(&mut Vec::new()).unwrap();
        heap.resize_buffer(buffer, byte_length).unwrap();
        assert_eq!((views.map(|view| heap[view].length), heap.view_data::<i32>(views[0])[0]), (lengths, 42));
    }
    heap.detach_buffer(buffer);
    assert_eq!(views.map(|view| (heap[view].length, heap[view].is_out_of_bounds)), [(0, true); 2]);
}

#[test]
fn the_limit_is_an_error_that_the_heap_recovers_from() {
    let heap = &mut Heap::new(HeapOptions { max_bytes: Some(2 << 20), ..HeapOptions::default() });
    assert!(!heap.has_room(3 << 20));
    let mut roots = Vec::new();
    let turns = (0..100_000).position(|_| {
        roots.push(Value::internal(unpinned(heap, |heap| heap.new_list(127))));
        heap.wants_collection() && heap.collect(&mut roots) == Err(Exceeded::Heap)
    });
    assert!(turns.is_some_and(|kibibytes| (2048..4096).contains(&kibibytes)), "{turns:?}");
    assert_eq!(heap.collect_fully(&mut Vec::new()), Ok(()));
}

#[test]
fn an_array_that_cannot_grow_fails_the_next_safepoint() {
    let heap = &mut Heap::new(HeapOptions { max_bytes: Some(1 << 20), ..HeapOptions::default() });
    let shape = heap.array_shape(None, ElementsKind::HoleyInt32);
    let array = heap.new_array_with_capacity(shape, 100_000, 100_000);
    assert_eq!(heap.collect(&mut Vec::new()), Ok(()));
    heap.push_element(array, Value::int32(1));
    assert!(heap.wants_collection());
    assert_eq!(heap.collect(&mut Vec::new()), Err(Exceeded::Heap));
}
