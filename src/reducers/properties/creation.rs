//! The receiver of `new`, and literals, as an allocation and the stores that fill it.

use super::named::assume_property;
use super::{DenseElements, Reason};
use crate::bytecode::RuntimeFunction;
use crate::heap::{AllocationSite, ElementsKind, Gc, Key, Lookup, Shape, Value, ValueList};
use crate::ir::{Allocation, DeoptReason, FieldAccess, NodeId, Operator, Rep, ShapeSet, Type};
use crate::reducers::{Dependency, Reducing, Rewrite};
use crate::runtime::Intrinsic;

/// The most elements that are allocated inline.
pub const MAX_INLINE_ELEMENTS: usize = ((Allocation::MAX_BYTES - ValueList::VALUES_OFFSET) / 8) as usize;

/// A store to a cell that nothing else has seen yet.
pub fn initialize(cx: &mut Reducing, cell: NodeId, access: FieldAccess, value: NodeId) {
    cx.emit(Operator::StoreField(access.initializing()), &[cell, value]);
}

/// An object of `shape` with `elements`, or with none. The caller stores the fields that the shape has.
pub fn allocate_object(cx: &mut Reducing, shape: Gc<Shape>, elements: Option<NodeId>) -> NodeId {
    let allocation = Allocation::object(cx.vm[shape].kind, shape, cx.vm.instance_size(shape));
    let (object, empty) = (cx.emit(Operator::Allocate(allocation), &[]), cx.internal_constant(ValueList::EMPTY));
    initialize(cx, object, FieldAccess::PROPERTIES, empty);
    initialize(cx, object, FieldAccess::ELEMENTS, elements.unwrap_or(empty));
    object
}

/// A list of `values`, which fit `kind`, unless there are none.
pub fn allocate_list(cx: &mut Reducing, kind: ElementsKind, values: &[NodeId]) -> Option<NodeId> {
    let list = (!values.is_empty()).then(|| cx.emit(Operator::Allocate(Allocation::list(values.len() as u32)), &[]))?;
    let stored = DenseElements::of_kind(kind).storing();
    for (index, &value) in (0..).zip(values) {
        let (rep, ty) = if cx.known_value(value) == Some(Value::HOLE) {
            (Rep::Tagged, Type::HOLE)
        } else {
            (stored.rep, stored.ty)
        };
        initialize(cx, list, FieldAccess::element(index).holding(rep, ty), value);
    }
    Some(list)
}

/// An array of `values`, which fit the elements kind of `shape`, with room for `spare` more.
pub fn allocate_array(
    cx: &mut Reducing,
    shape: Gc<Shape>,
    values: &[NodeId],
    site: Option<Gc<AllocationSite>>,
    spare: usize,
) -> NodeId {
    let slots: Vec<NodeId> = values.iter().copied().chain((0..spare).map(|_| cx.constant(Value::HOLE))).collect();
    let elements = allocate_list(cx, cx.vm[shape].elements_kind, &slots);
    let (array, length) = (allocate_object(cx, shape, elements), cx.number(values.len() as u32));
    initialize(cx, array, FieldAccess::ARRAY_LENGTH, length);
    if let Some(site) = site {
        let site = cx.internal_constant(site);
        initialize(cx, array, FieldAccess::ALLOCATION_SITE, site);
    }
    array
}

/// An empty object of `shape`, unless it is too large.
pub fn allocate_plain(cx: &mut Reducing, shape: Gc<Shape>) -> Option<NodeId> {
    cx.vm.finish_slack_tracking(shape);
    cx.tell_shapes(ShapeSet::of(shape));
    (cx.vm.instance_size(shape) <= Allocation::MAX_BYTES).then(|| allocate_object(cx, shape, None))
}

/// `JSCreate(callee, new_target)` → a fresh instance of `new_target.prototype`, or the hole.
pub(super) fn receiver(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let [callee, new_target] = cx.graph.operands(node);
    let Some(function) = cx.known_value(callee).and_then(|callee| cx.vm.as_callable(callee)) else {
        return cx.refuse(Reason::ConstructorVaries);
    };
    let code = cx.vm.code_of(function);
    cx.fact("callee", |cx| cx.vm[code].display_name());
    let is_array = cx.vm.realm(cx.realm_of(node)).existing(Intrinsic::Array) == Some(function.as_object());
    if is_array && cx.identity(callee) == cx.identity(new_target) {
        let point = cx.point_of(node);
        let site = cx.vm.array_site_at(point);
        return Some(Rewrite::to(cx.internal_constant(site)).because(Reason::NoReceiverNeeded));
    }
    if !cx.vm[code].is_base_constructor() {
        return cx.vm[code]
            .is_constructor
            .then(|| Rewrite::to(cx.constant(Value::HOLE)).because(Reason::NoReceiverNeeded));
    }
    let Some(target) = cx.known_value(new_target).or_else(|| likely_new_target(cx, node)) else {
        return cx.refuse(Reason::ConstructorVaries);
    };
    cx.expect_value(new_target, target, DeoptReason::WrongValue);
    let Some(prototype) = assume_property(cx, target.as_object()?, Key::PROTOTYPE, Value::is_object) else {
        return cx.refuse(Reason::ConstructorVaries);
    };
    cx.vm.prepare(code);
    let expected = cx.vm[code].bytecode().expected_properties;
    let shape = cx.vm.instance_shape(prototype.as_object()?, expected.into());
    Some(Rewrite::to(allocate_plain(cx, shape)?).because(Reason::AllocateReceiver))
}

/// In `super(...)`, new.target is whatever the caller passed. If all receivers had one prototype, that names it.
fn likely_new_target(cx: &mut Reducing, node: NodeId) -> Option<Value> {
    let shape = cx.vm.call_feedback(cx.point_of(node))?.receiver_shape?;
    let Lookup::Cell { cell, .. } = cx.vm.lookup_for_cache(shape, Key::CONSTRUCTOR) else { return None };
    Some(cx.vm[cell].value)
        .filter(|&value| cx.vm.is_constructor(value) && cx.may_speculate(node, DeoptReason::WrongValue))
}

/// `JSCreateEmptyLiteralObject` → an object of the shape that the site starts with.
pub(super) fn object_literal(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let (shape, _) = cx.vm.allocation_feedback(cx.point_of(node))?;
    Some(Rewrite::to(allocate_plain(cx, shape)?).because(Reason::AllocateLiteral))
}

/// `JSCreateLiteralArray(values)` → an array of the kind that the site's arrays have reached.
pub(super) fn array_literal(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let site = cx.vm.allocation_feedback(cx.point_of(node))?.1?;
    // A list of arguments that is still to be spread into is for call reduction to take apart.
    let has_user = |wanted: Operator| cx.graph.users(node).any(|user| cx.graph.op(user) == wanted);
    let is_spread =
        has_user(Operator::JSCallRuntime(RuntimeFunction::AppendSpread)) && has_user(Operator::JSCallWithArrayLike);
    if is_spread || cx.graph.values(node).len() > MAX_INLINE_ELEMENTS {
        return None;
    }
    let values = cx.graph.values(node).to_vec();
    Some(Rewrite::to(allocate_at_site(cx, site, values)).because(Reason::AllocateLiteral))
}

/// An array of `values`, of the kind that the arrays of `site` have reached. If they hold a hole, that is holey.
pub fn allocate_at_site(cx: &mut Reducing, site: Gc<AllocationSite>, mut values: Vec<NodeId>) -> NodeId {
    let kind = cx.vm[site].elements_kind;
    let contents = DenseElements::of_kind(kind).contents;
    for value in &mut values {
        if cx.known_value(*value) != Some(Value::HOLE) {
            *value = contents.guard(cx, *value);
        }
    }
    let may_widen = kind != ElementsKind::HoleyAny;
    if may_widen {
        cx.rely_on(Dependency::AllocationSite(site));
    }
    let shape = cx.array_shape_for(cx.node, kind);
    cx.tell_shapes(ShapeSet::of(shape));
    let spare = cx.vm[site].settle_capacity(values.len() as u32) as usize - values.len();
    allocate_array(cx, shape, &values, may_widen.then_some(site), spare)
}

impl Reducing<'_> {
    /// The shape of plain arrays of `kind`, in the realm of `node`.
    pub fn array_shape_for(&mut self, node: NodeId, kind: ElementsKind) -> Gc<Shape> {
        let realm = self.realm_of(node);
        self.vm.in_realm(realm, |vm| vm.plain_array_shape(kind))
    }
}
