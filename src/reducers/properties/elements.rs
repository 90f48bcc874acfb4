//! Accesses by index: arrays and other objects with dense elements, strings, and typed arrays.

use smallvec::SmallVec;

use super::dispatch::{Arm, Receivers, SlowPaths};
use super::typed_arrays::{TypedView, has_plain_elements};
use super::{Access, Mode, Reason};
use crate::bytecode::ValueTest;
use crate::heap::{CellKind, ElementsKind, Gc, Heap, Kinds, MAX_GAP, Protector, Shape, Storage, Value};
use crate::ir::{DeoptReason, ElementAccess, FieldAccess, Hint, Lists, MinusZero, NodeId, Operator, Rep, Type};
use crate::reducers::specializing::{Certainty, Contents};
use crate::reducers::{Dependency, Explanation, Path, Reducing, Rewrite};
use crate::runtime::{Observed, Receiver, Seen};

/// The dense elements of some shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DenseElements {
    /// Another object's length is the capacity of its elements.
    is_array: bool,
    pub contents: Contents,
    pub is_holey: bool,
    lists: Lists,
}

impl DenseElements {
    pub fn of_kind(kind: ElementsKind) -> DenseElements {
        let contents = match kind {
            _ if kind.is_int32() => Contents::of_kinds(Kinds::INT32),
            _ if kind.is_double() => Contents::of_kinds(Kinds::DOUBLE),
            _ => Contents::ANY,
        };
        let lists = if contents == Contents::ANY { Lists::OfAnything } else { Lists::OfNumbers };
        DenseElements { is_array: true, contents, is_holey: kind.is_holey(), lists }
    }

    pub fn of_shape(heap: &Heap, shape: Gc<Shape>) -> Option<DenseElements> {
        let Shape { kind, elements_kind, .. } = heap[shape];
        elements_kind
            .is_dense()
            .then(|| DenseElements { is_array: kind == CellKind::Array, ..Self::of_kind(elements_kind) })
    }

    /// What serves both. All elements are boxed alike, so one load serves any kinds; a store needs the same contents.
    pub fn join(self, other: DenseElements, is_store: bool) -> Option<DenseElements> {
        let contents = Contents::of_kinds(self.contents.kinds | other.contents.kinds);
        (self.is_array == other.is_array && !(is_store && self.contents != other.contents)).then_some(DenseElements {
            contents,
            is_holey: self.is_holey || other.is_holey,
            lists: if self.lists == other.lists { self.lists } else { Lists::Either },
            ..self
        })
    }

    /// How an element is read, which may be the hole.
    pub fn loading(self) -> ElementAccess {
        let kinds = if self.is_holey { self.contents.kinds | Kinds::HOLE } else { self.contents.kinds };
        ElementAccess { lists: self.lists, ..ElementAccess::new(Rep::of_kinds(kinds), Type::of_kinds(kinds)) }
    }

    /// How an element is written, once it has passed the guard of the contents.
    pub fn storing(self) -> ElementAccess {
        let has_barrier = self.contents.kinds.intersects(Kinds::CELL);
        ElementAccess { has_barrier, ..DenseElements { is_holey: false, ..self }.loading() }
    }

    /// The list and the length of `object`.
    pub fn storage(self, cx: &mut Reducing, object: NodeId) -> (NodeId, NodeId) {
        let list = cx.emit(Operator::LoadField(FieldAccess::ELEMENTS), &[object]);
        let length = match self.is_array {
            true => cx.emit(Operator::LoadField(FieldAccess::ARRAY_LENGTH), &[object]),
            false => cx.emit(Operator::LoadField(FieldAccess::CAPACITY), &[list]),
        };
        (list, length)
    }
}

/// What an access by index does for some receivers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Plan {
    Dense(DenseElements),
    Typed(CellKind),
    String,
}

/// The rare cases that an access must handle without deoptimizing, because it has met them.
#[derive(Clone, Copy)]
struct Cases {
    holes: bool,
    out_of_bounds: bool,
    append: bool,
}

impl Cases {
    fn at(cx: &Reducing, node: NodeId, observed: Observed) -> Cases {
        let append = observed.contains(Observed::APPEND);
        let has_left_bounds = !cx.may_speculate(node, DeoptReason::OutOfBounds);
        Cases {
            holes: observed.contains(Observed::HOLES),
            out_of_bounds: observed.contains(Observed::OUT_OF_BOUNDS) || (has_left_bounds && !append),
            append,
        }
    }
}

/// An access by `key` → a test of the receiver, a test of the index against its length, and the access itself.
pub(super) fn specialize(cx: &mut Reducing, access: Access, key: NodeId) -> Option<Rewrite> {
    let is_store = access.mode != Mode::Load;
    if !is_store && !cx.may_expect(access.node, key, Type::SIGNED32, DeoptReason::NotInt32) {
        return cx.refuse(Reason::ManyKeys);
    }
    if let Some(rewrite) = frozen_element(cx, access, key).or_else(|| constant_typed_array(cx, access, key)) {
        return Some(rewrite);
    }
    let mut receivers = Receivers::of(cx, access)?;
    let transitions = if is_store { take_kind_transitions(cx, &mut receivers) } else { SmallVec::new() };
    let combine = |one, other| match (one, other) {
        (Plan::Dense(one), Plan::Dense(other)) => one.join(other, is_store).map(Plan::Dense),
        _ => (one == other).then_some(one),
    };
    let arms = receivers.plan(cx, |cx, receiver| plan(cx, access, receiver), combine)?;

    let cases = Cases::at(cx, access.node, receivers.observed);
    let index = cx.expect_int32(key, MinusZero::Identify);
    let widen = |cx: &mut Reducing, object| {
        for &(from, to) in &transitions {
            cx.emit(Operator::TransitionElementsKind { from, to }, &[object]);
        }
    };
    let value = receivers.dispatch(cx, access, &arms, widen, |cx, object, arm, slow| match (arm.plan, access.mode) {
        (Plan::Typed(kind), _) => {
            TypedView::of(cx, object).access(cx, access, kind, index, cases.out_of_bounds || cases.append)
        }
        (Plan::String, _) => load_character(cx, object, index, cases, slow),
        (Plan::Dense(dense), Mode::Store(value) | Mode::Define(value)) => {
            store(cx, dense, [object, index, value], cases, slow)
        }
        (Plan::Dense(dense), _) => load(cx, dense, object, index, cases, slow),
    });
    let reason = match arms[0].plan {
        _ if arms.len() > 1 => Reason::PolymorphicAccess,
        Plan::Dense(_) if is_store => Reason::StoreElement,
        Plan::Dense(_) => Reason::LoadElement,
        Plan::Typed(_) => Reason::TypedArrayElement,
        Plan::String => Reason::StringCharacter,
    };
    Some(Rewrite::to(value).because(reason))
}

/// A known element of a known frozen array → its value.
fn frozen_element(cx: &mut Reducing, access: Access, key: NodeId) -> Option<Rewrite> {
    let array = cx.known_object(access.object).filter(|&array| cx.vm.elements_kind(array) == ElementsKind::Frozen)?;
    let index = cx.known_value(key).filter(|_| access.mode == Mode::Load)?.normalized().as_int32()?;
    let element = cx.vm.own_element(array, index.try_into().ok()?)?;
    Some(Rewrite::to(cx.constant(element.value)).because(Reason::FrozenElement))
}

/// A known typed array needs no test at all, since an object's class never changes.
fn constant_typed_array(cx: &mut Reducing, access: Access, key: NodeId) -> Option<Rewrite> {
    let shape = cx.vm[cx.known_object(access.object)?].shape();
    let Ok(Plan::Typed(kind)) = plan(cx, access, Receiver::Object(shape)) else { return None };
    let observed =
        cx.vm.property_feedback(cx.point_of(access.node)).map_or(Observed::empty(), |feedback| feedback.observed);
    let cases = Cases::at(cx, access.node, observed);
    let index = cx.expect_int32(key, MinusZero::Identify);
    let view = TypedView::of(cx, access.object);
    let value = view.access(cx, access, kind, index, cases.out_of_bounds || cases.append);
    cx.fact("shapes", |_| kind.name());
    Some(Rewrite::to(value).because(if view.is_constant() {
        Reason::ConstantTypedArray
    } else {
        Reason::TypedArrayElement
    }))
}

fn plan(cx: &Reducing, access: Access, receiver: Receiver) -> Result<Plan, Explanation> {
    let plan = match (receiver, access.mode) {
        (Receiver::String, Mode::Load) => Some(Plan::String),
        (Receiver::Object(shape), mode) if has_plain_elements(cx.vm[shape].kind) => match mode {
            Mode::Store(value) if !cx.may_expect(access.node, value, Type::NUMBER, DeoptReason::NotNumber) => {
                return Err(Reason::NotAlwaysNumber.into());
            }
            Mode::Define(_) => None,
            _ => Some(Plan::Typed(cx.vm[shape].kind)),
        },
        (Receiver::Object(shape), Mode::Load | Mode::Has) if cx.vm[shape].elements_kind == ElementsKind::Frozen => {
            Some(Plan::Dense(DenseElements::of_kind(ElementsKind::PackedAny)))
        }
        (Receiver::Object(shape), _) => DenseElements::of_shape(cx.vm, shape).map(Plan::Dense),
        _ => None,
    };
    plan.ok_or(Reason::UnsupportedElements.into())
}

/// Where a store has widened its arrays, takes the narrower shapes out of `receivers`: they are widened up front.
fn take_kind_transitions(cx: &Reducing, receivers: &mut Receivers) -> SmallVec<[(Gc<Shape>, Gc<Shape>); 3]> {
    let mut transitions = SmallVec::new();
    if !receivers.observed.contains(Observed::KIND_TRANSITION) {
        return transitions;
    }
    let seen = cx.vm.property_feedback(cx.point_of(cx.node)).map(|feedback| feedback.receivers).unwrap_or_default();
    let shape_of = |&receiver: &Receiver| if let Receiver::Object(shape) = receiver { Some(shape) } else { None };
    for receiver in &mut receivers.list {
        let Some(from) = shape_of(receiver) else { continue };
        if let Some(to) = widest_relative(cx.vm, from, seen.iter().filter_map(shape_of)) {
            transitions.push((from, to));
            (*receiver, receivers.certainty) = (Receiver::Object(to), Certainty::Likely);
        }
    }
    transitions
}

/// The widest of `candidates` that an array of shape `from` reaches just by widening its elements.
pub fn widest_relative(heap: &Heap, from: Gc<Shape>, candidates: impl Iterator<Item = Gc<Shape>>) -> Option<Gc<Shape>> {
    let is_bare_array = |shape: &Shape| {
        shape.kind == CellKind::Array
            && shape.storage == Storage::Fields
            && shape.field_count == 0
            && shape.elements_kind.is_dense()
    };
    let is_wider = |from: &Shape, to: &Shape| {
        let covers =
            from.elements_kind != to.elements_kind && from.elements_kind.join(to.elements_kind) == to.elements_kind;
        covers && is_bare_array(from) && is_bare_array(to) && from.prototype == to.prototype
    };
    // The first array to leave a shape discards code, which cannot happen in the middle of that code.
    candidates
        .filter(|&to| !heap[from].is_stable && is_wider(&heap[from], &heap[to]))
        .max_by_key(|&to| heap[to].elements_kind as u8)
}

/// Goes on where `index` is within `length`. Elsewhere it deoptimizes, or with `may_miss` takes the path given back.
pub fn if_within(cx: &mut Reducing, index: NodeId, length: NodeId, may_miss: bool) -> (NodeId, Path) {
    if !may_miss {
        return (cx.emit(Operator::CheckBounds, &[index, length]), Path::DEAD);
    }
    let is_within = cx.emit(Operator::Uint32LessThan, &[index, length]);
    let outside = cx.branch(is_within, Hint::None);
    (cx.emit(Operator::TypeGuard(Type::integers(0.0, f64::from(i32::MAX - 1))), &[index]), outside)
}

/// Joins the current path, which yields `value`, with `missing`, which yield `undefined`.
pub fn or_else_undefined(cx: &mut Reducing, value: NodeId, missing: &[Path]) -> NodeId {
    let undefined = cx.constant(Value::UNDEFINED);
    let arms: SmallVec<[_; 3]> =
        [(cx.path(), value)].into_iter().chain(missing.iter().map(|&path| (path, undefined))).collect();
    cx.join(&arms)
}

/// Whether an element that an object lacks is on no prototype either. If so, the code depends on that.
pub fn prototypes_have_no_elements(cx: &mut Reducing, is_array: bool) -> bool {
    cx.depend_on(Dependency::Intact(Protector::of_missing_elements(is_array))).is_some()
}

/// The part of `outside`, where `index` is out of bounds, on which nothing is found. The rest is slow.
fn nothing_beyond(cx: &mut Reducing, outside: Path, index: NodeId, is_array: bool, slow: &mut SlowPaths) -> Path {
    if outside == Path::DEAD {
        return outside;
    }
    if !prototypes_have_no_elements(cx, is_array) {
        slow.push(outside);
        return Path::DEAD;
    }
    // A negative number is a name, which any object may have.
    let within = cx.path();
    cx.resume(outside);
    let zero = cx.number(0);
    let is_index = cx.emit(Operator::NumberLessThanOrEqual, &[zero, index]);
    if cx.may_speculate(cx.node, DeoptReason::WrongKey) {
        cx.emit(Operator::DeoptimizeUnless(DeoptReason::WrongKey), &[is_index]);
    } else {
        slow.push(cx.branch(is_index, Hint::True));
    }
    let beyond = cx.path();
    cx.resume(within);
    beyond
}

fn load_character(cx: &mut Reducing, string: NodeId, index: NodeId, cases: Cases, slow: &mut SlowPaths) -> NodeId {
    let length = cx.emit(Operator::StringLength, &[string]);
    let (checked, outside) = if_within(cx, index, length, cases.out_of_bounds);
    let beyond = nothing_beyond(cx, outside, index, false, slow);
    let code = cx.emit(Operator::StringCharCodeAt, &[string, checked]);
    let character = cx.emit(Operator::StringFromSingleCharCode, &[code]);
    or_else_undefined(cx, character, &[beyond])
}

fn load(
    cx: &mut Reducing,
    dense: DenseElements,
    object: NodeId,
    index: NodeId,
    cases: Cases,
    slow: &mut SlowPaths,
) -> NodeId {
    let (list, length) = dense.storage(cx, object);
    let (checked, outside) = if_within(cx, index, length, cases.out_of_bounds);
    let beyond = nothing_beyond(cx, outside, index, dense.is_array, slow);
    let mut element = cx.emit(Operator::LoadElement(dense.loading()), &[list, checked]);
    let mut hole = Path::DEAD;
    if dense.is_holey && !cases.holes && cx.may_speculate(cx.node, DeoptReason::WrongKind) {
        element = cx.emit(Operator::CheckKinds(dense.contents.kinds), &[element]);
    } else if dense.is_holey {
        hole = unless_hole(cx, element);
        element = cx.emit(Operator::TypeGuard(Type::of_kinds(dense.contents.kinds)), &[element]);
        if !prototypes_have_no_elements(cx, dense.is_array) {
            slow.push(std::mem::replace(&mut hole, Path::DEAD));
        }
    }
    or_else_undefined(cx, element, &[beyond, hole])
}

/// Goes on where `element` is not the hole, and gives the path where it is.
pub fn unless_hole(cx: &mut Reducing, element: NodeId) -> Path {
    let is_hole = cx.test_value(element, ValueTest::Hole);
    let present = cx.branch(is_hole, Hint::None);
    let hole = cx.path();
    cx.resume(present);
    hole
}

fn store(
    cx: &mut Reducing,
    dense: DenseElements,
    [object, index, value]: [NodeId; 3],
    cases: Cases,
    slow: &mut SlowPaths,
) -> NodeId {
    let value = dense.contents.guard(cx, value);
    let (list, length) = dense.storage(cx, object);
    let may_grow = cases.append || cases.out_of_bounds;
    let may_add = (dense.is_holey || may_grow) && prototypes_have_no_elements(cx, dense.is_array);
    let (checked, outside) = if_within(cx, index, length, may_grow);
    if dense.is_holey && !may_add {
        let old = cx.emit(Operator::LoadElement(dense.loading()), &[list, checked]);
        slow.push(unless_hole(cx, old));
    }
    let keeps_tag = !dense.is_holey && dense.contents.kinds == Kinds::INT32;
    cx.emit(Operator::StoreElement(ElementAccess { keeps_tag, ..dense.storing() }), &[list, checked, value]);

    let within = cx.path();
    cx.resume(outside);
    let leaves_gap = cases.out_of_bounds && dense.is_holey;
    if (cases.append || leaves_gap) && dense.is_array && may_add {
        let (is_near, reason) = if leaves_gap {
            let gap = cx.number(MAX_GAP);
            let limit = cx.emit(Operator::NumberAdd, &[length, gap]);
            (cx.emit(Operator::Uint32LessThan, &[index, limit]), DeoptReason::WrongKey)
        } else {
            (cx.emit(Operator::NumberEqual, &[index, length]), DeoptReason::OutOfBounds)
        };
        if cases.out_of_bounds && !(leaves_gap && cx.may_speculate(cx.node, reason)) {
            slow.push(cx.branch(is_near, Hint::None));
        } else {
            cx.emit(Operator::DeoptimizeUnless(reason), &[is_near]);
        }
        append_elements(cx, dense, object, if leaves_gap { index } else { length }, &[value]);
    } else if may_grow {
        slow.push(outside);
        cx.resume(Path::DEAD);
    }
    let undefined = cx.constant(Value::UNDEFINED);
    or_else_undefined(cx, undefined, &[within])
}

/// Puts `values`, which fit, at `start` and on, and ends the array after them. Gives its new length.
pub fn append_elements(
    cx: &mut Reducing,
    dense: DenseElements,
    array: NodeId,
    start: NodeId,
    values: &[NodeId],
) -> NodeId {
    let plus = |cx: &mut Reducing, index: NodeId, offset: i32| {
        let offset_node = cx.number(offset);
        if offset == 0 { index } else { cx.emit(Operator::NumberAdd, &[index, offset_node]) }
    };
    let last = plus(cx, start, values.len() as i32 - 1);
    let list = cx.emit(Operator::LoadField(FieldAccess::ELEMENTS), &[array]);
    let list = cx.emit(Operator::MaybeGrowFastElements, &[array, list, last]);
    // When memory runs out the list stays as it was, and the interpreter reports that.
    let capacity = cx.emit(Operator::LoadField(FieldAccess::CAPACITY), &[list]);
    let last = cx.emit(Operator::CheckBounds, &[last, capacity]);
    for (offset, &value) in (1 - values.len() as i32..).zip(values) {
        let index = plus(cx, last, offset);
        cx.emit(Operator::StoreElement(dense.storing()), &[list, index, value]);
    }
    let length = plus(cx, last, 1);
    cx.emit(Operator::StoreField(FieldAccess::ARRAY_LENGTH), &[array, length]);
    length
}

/// `index in object` → whether the index is within the elements, and no hole is there.
///
/// The instruction records no shapes, so they must be known from the graph; other objects take the generic test.
pub(super) fn has_element(cx: &mut Reducing, access: Access, key: NodeId) -> Option<Rewrite> {
    let seen_key = cx.vm.operator_feedback(cx.point_of(access.node))?.left;
    if !seen_key.is_only(Seen::INT32) || !cx.may_expect(access.node, key, Type::SIGNED32, DeoptReason::NotInt32) {
        return None;
    }
    let mut receivers = Receivers::of(cx, access)?;
    let plan_for = |cx: &mut Reducing, receiver| match plan(cx, access, receiver)? {
        Plan::Dense(dense) => Ok(dense),
        _ => Err(Reason::UnsupportedElements.into()),
    };
    let arms = receivers.plan(cx, plan_for, |one, other| one.join(other, false))?;
    let index = cx.expect_int32(key, MinusZero::Identify);
    let value = receivers.dispatch(
        cx,
        access,
        &arms,
        |_, _| {},
        |cx, object, &Arm { plan: dense, .. }, slow| {
            let (list, length) = dense.storage(cx, object);
            let may_miss = !cx.may_speculate(access.node, DeoptReason::OutOfBounds);
            let (checked, outside) = if_within(cx, index, length, may_miss);
            let mut missing = [nothing_beyond(cx, outside, index, dense.is_array, slow), Path::DEAD];
            if dense.is_holey {
                let element = cx.emit(Operator::LoadElement(dense.loading()), &[list, checked]);
                match (unless_hole(cx, element), prototypes_have_no_elements(cx, dense.is_array)) {
                    (hole, true) => missing[1] = hole,
                    (hole, false) => slow.push(hole),
                }
            }
            let (present, yes, no) = (cx.path(), cx.constant(Value::TRUE), cx.constant(Value::FALSE));
            cx.join(&[(present, yes), (missing[0], no), (missing[1], no)])
        },
    );
    Some(Rewrite::to(value).because(Reason::HasElement))
}
