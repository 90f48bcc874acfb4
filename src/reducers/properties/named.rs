//! Accesses by name: own fields, the cells of prototypes, accessors, and the adding of fields.

use super::dispatch::{Receivers, shared_leading_field};
use super::typed_arrays::TypedView;
use super::{Access, Mode, Reason};
use crate::bytecode::ValueTest;
use crate::heap::{
    AccessorPair, Attributes, CellKind, Field, Gc, Heap, Key, Kinds, Lookup, Object, Place, PropertyCell, Shape,
    ShapeFlags, Storage, SymbolKind, Uncacheable, Value,
};
use crate::ir::{Allocation, DeoptReason, Effects, FieldAccess, Hint, NodeId, Operator, Rep, ShapeSet, Target, Type};
use crate::reducers::specializing::Contents;
use crate::reducers::specializing::cells::CellAccess;
use crate::reducers::{Dependency, Explanation, Reducing, Rewrite};
use crate::runtime::{Builtin, Intrinsic, Receiver, SharedCode};

/// What an access does for some receivers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Plan {
    Field(OwnField),
    Cell(CellAccess),
    /// No property, for as long as the cell, if any, is not retired.
    Absent(Option<Gc<PropertyCell>>),
    /// Adds the last field of `target`, for as long as `guard` lets no prototype object.
    Transition {
        target: Gc<Shape>,
        guard: Option<Gc<PropertyCell>>,
    },
    /// An accessor in a cell.
    Accessor {
        function: Value,
        cell: Gc<PropertyCell>,
    },
    /// An accessor in a field, which each object may have its own of.
    OwnAccessor(Gc<Field>),
    ArrayLength(FieldAccess),
    StringLength,
    /// The built-in getter in this cell.
    TypedArrayLength(Gc<PropertyCell>),
}

/// A data property that some shapes all have at one place, though each may have its own record of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct OwnField {
    key: Key,
    place: Place,
    contents: Contents,
    is_overwritten: bool,
}

impl OwnField {
    fn of(heap: &Heap, field: Gc<Field>) -> OwnField {
        let Field { key, place, is_overwritten, .. } = heap[field];
        OwnField { key, place, contents: Contents::of_field(heap, field), is_overwritten }
    }

    /// What one load can do for both.
    fn join(self, other: OwnField) -> Option<OwnField> {
        let (contents, is_overwritten) =
            (self.contents.union(other.contents), self.is_overwritten || other.is_overwritten);
        (self.place == other.place).then_some(OwnField { contents, is_overwritten, ..self })
    }

    fn access(self) -> FieldAccess {
        FieldAccess::property(self.key, self.place)
    }
}

/// An access of `name` → a test of the receiver, and for each sort of receiver what the lookup would have done.
///
/// `varying_key` is the key of a keyed site that has only ever seen `name`.
pub(super) fn specialize(cx: &mut Reducing, access: Access, name: Key, varying_key: Option<NodeId>) -> Option<Rewrite> {
    cx.fact("name", |cx| cx.vm.explained_key(name));
    if access.mode == Mode::Load && varying_key.is_none() {
        watch_if_namespace(cx, access.object);
    }
    if let Some(rewrite) = varying_key.is_none().then(|| shared_field(cx, access, name)).flatten() {
        return Some(rewrite);
    }
    let mut receivers = Receivers::of(cx, access)?;
    let plan_for = |cx: &mut Reducing, receiver| plan(cx, access, receiver, name);
    let combine = |one, other| match (one, other) {
        (Plan::Field(one), Plan::Field(other)) if access.mode == Mode::Load => one.join(other).map(Plan::Field),
        _ => (one == other).then_some(one),
    };
    let arms = receivers.plan(cx, plan_for, combine)?;

    if let Some(key) = varying_key {
        cx.expect_value(key, name.raw(), DeoptReason::WrongKey);
    }
    let mut reason = Reason::PolymorphicAccess.into();
    let value = receivers.dispatch(
        cx,
        access,
        &arms,
        |_, _| {},
        |cx, object, arm, _| {
            let (value, why) = emit(cx, access, object, arm.plan, arm.shapes);
            if arms.len() == 1 {
                reason = why;
            }
            value
        },
    );
    if cx.is_fresh(access.object) && arms.iter().any(|arm| matches!(arm.plan, Plan::Transition { .. })) {
        revisit_generic_users(cx, access.object);
    }
    Some(Rewrite::to(value).because(if cx.vm.is_brand(name) { Reason::PrivateMethods.into() } else { reason }))
}

/// An access of a field that all the shapes seen here share → one test for that field, which later shapes may pass too.
fn shared_field(cx: &mut Reducing, access: Access, name: Key) -> Option<Rewrite> {
    let (leading, shape) = shared_leading_field(cx, access, name)?;
    let Ok(Plan::Field(field)) = plan_for_shape(cx, access, shape, name) else { return None };
    let object = cx.check_unless(access.object, Type::RECEIVER, Operator::CheckReceiver);
    cx.emit(Operator::CheckField(leading), &[object]);
    let (value, _) = emit(cx, access, object, Plan::Field(field), ShapeSet::of(shape));
    Some(Rewrite::to(value).because(Reason::SharedField))
}

/// A constant dictionary that hot code reads by name is a namespace. With cells, its members can be constants too.
fn watch_if_namespace(cx: &mut Reducing, object: NodeId) {
    let Some(object) = cx.known_object(object) else { return };
    let shape = cx.vm[object].shape();
    let is_dictionary = cx.vm[shape].storage == Storage::Dictionary && !cx.vm[shape].kind.is_proxy();
    if is_dictionary && !cx.compilation.dependencies.contains(&Dependency::StableShape(shape)) {
        cx.vm.watch(object);
        cx.note(Reason::WatchNamespace);
    }
}

/// A fresh object's shape is known again, which may be what its other accesses were lacking.
fn revisit_generic_users(cx: &mut Reducing, object: NodeId) {
    let is_generic = |&user: &NodeId| cx.graph.opcode(user).effects() == Effects::Calls;
    let users: Vec<NodeId> = cx.graph.users(object).filter(is_generic).collect();
    users.into_iter().for_each(|user| cx.revisit(user));
}

fn plan(cx: &mut Reducing, access: Access, receiver: Receiver, name: Key) -> Result<Plan, Explanation> {
    let wrapper_prototype = match receiver {
        Receiver::Object(shape) => return plan_for_shape(cx, access, shape, name),
        _ if access.mode != Mode::Load => return Err(Reason::ReadOnlyProperty.into()),
        Receiver::String if name == Key::LENGTH => return Ok(Plan::StringLength),
        Receiver::String => Intrinsic::StringPrototype,
        Receiver::Number => Intrinsic::NumberPrototype,
        Receiver::Boolean => Intrinsic::BooleanPrototype,
        Receiver::Symbol => Intrinsic::SymbolPrototype,
        Receiver::BigInt => Intrinsic::BigIntPrototype,
    };
    let prototype = cx.intrinsic_for(access.node, wrapper_prototype);
    let wrapper = cx.vm.root_shape(CellKind::Object, Some(prototype), 0);
    plan_for_shape(cx, access, wrapper, name)
}

fn plan_for_shape(cx: &mut Reducing, access: Access, shape: Gc<Shape>, name: Key) -> Result<Plan, Explanation> {
    let lookup = cx.vm.lookup_for_cache(shape, name);
    // A class's `#name` throws where other keys would be missing, or be defined twice.
    let is_private_name = name.as_symbol().is_some_and(|symbol| cx.vm[symbol].kind == SymbolKind::Private);
    let is_present = matches!(lookup, Lookup::Field(_) | Lookup::Cell { .. });
    if is_private_name && is_present == matches!(access.mode, Mode::Define(_)) {
        return Err(Reason::ExoticProperty.into());
    }
    match (lookup, access.mode) {
        (Lookup::Uncacheable(Uncacheable::Dictionary), _) => Err(Reason::DictionaryReceiver.into()),
        (Lookup::Uncacheable(Uncacheable::Proxy), _) => Err(Reason::ProxyReceiver.into()),
        (Lookup::Uncacheable(_), _) => Err(Reason::ExoticProperty.into()),
        (_, Mode::Load | Mode::Has) => plan_load(cx, access, shape, lookup),
        (_, Mode::Store(_)) => plan_store(cx, shape, name, lookup),
        (Lookup::Field(field), _) if cx.vm[field].attributes == Attributes::DEFAULT => {
            plan_store(cx, shape, name, lookup)
        }
        (Lookup::Field(_) | Lookup::ArrayLength, _) => Err(Reason::ExoticProperty.into()),
        (_, Mode::Define(_)) => plan_transition(cx, shape, name, None),
    }
}

fn plan_load(cx: &Reducing, access: Access, shape: Gc<Shape>, lookup: Lookup) -> Result<Plan, Explanation> {
    Ok(match lookup {
        Lookup::Field(field) if cx.vm[field].attributes.contains(Attributes::ACCESSOR) => Plan::OwnAccessor(field),
        Lookup::Field(field) => Plan::Field(OwnField::of(cx.vm, field)),
        Lookup::Cell { cell, .. } => match accessors(cx, cell).map(|pair| cx.vm[pair].getter) {
            None => Plan::Cell(CellAccess::load(cx, cell, false)?),
            Some(Value::UNDEFINED) => Plan::Absent(Some(cell)),
            Some(getter) => {
                let is_length =
                    cx.vm.builtin_of(getter) == Some(TYPED_ARRAY_LENGTH) && access.receiver == access.object;
                match is_length && cx.vm[shape].kind.is_typed_array() {
                    true => Plan::TypedArrayLength(cell),
                    false => Plan::Accessor { function: getter, cell },
                }
            }
        },
        Lookup::Absent(cell) => Plan::Absent(Some(cell)),
        Lookup::ArrayLength if cx.vm[shape].elements_kind.is_dense() => Plan::ArrayLength(FieldAccess::ARRAY_LENGTH),
        Lookup::ArrayLength => Plan::ArrayLength(FieldAccess::SPARSE_ARRAY_LENGTH),
        Lookup::Missing | Lookup::Uncacheable(_) => Plan::Absent(None),
    })
}

const TYPED_ARRAY_LENGTH: Builtin = Builtin { holder: Some(Intrinsic::TypedArrayPrototype), name: "get length" };

fn plan_store(cx: &Reducing, shape: Gc<Shape>, name: Key, lookup: Lookup) -> Result<Plan, Explanation> {
    match lookup {
        Lookup::Field(field) if likely_accessor(cx, field, true).is_some() => Ok(Plan::OwnAccessor(field)),
        Lookup::Field(field) if !cx.vm[field].attributes.contains(Attributes::WRITABLE) => {
            Err(Reason::ReadOnlyProperty.into())
        }
        // The first overwrite must tell the code that took the field for constant.
        Lookup::Field(field) if !cx.vm[field].is_overwritten => Err(Reason::NeverOverwritten.into()),
        Lookup::Field(field) => Ok(Plan::Field(OwnField::of(cx.vm, field))),
        Lookup::Cell { cell, holder } => match accessors(cx, cell).map(|pair| cx.vm[pair].setter) {
            Some(function) if !function.is_undefined() => Ok(Plan::Accessor { function, cell }),
            _ if !cx.vm[cell].is_writable() => Err(Reason::ReadOnlyProperty.into()),
            _ if cx.vm[shape].owner == Some(holder) => Ok(Plan::Cell(CellAccess::store(cx, cell)?)),
            _ => plan_transition(cx, shape, name, Some(cell)),
        },
        Lookup::Absent(cell) => plan_transition(cx, shape, name, Some(cell)),
        Lookup::Missing => plan_transition(cx, shape, name, None),
        Lookup::ArrayLength | Lookup::Uncacheable(_) => Err(Reason::ExoticProperty.into()),
    }
}

fn plan_transition(
    cx: &Reducing,
    shape: Gc<Shape>,
    name: Key,
    guard: Option<Gc<PropertyCell>>,
) -> Result<Plan, Explanation> {
    if !(cx.vm[shape].flags - ShapeFlags::LAZY_FUNCTION).is_empty() {
        return Err(Reason::ReadOnlyProperty.into());
    }
    let target =
        cx.vm.find_transition(shape, name, Attributes::DEFAULT).filter(|_| cx.vm[shape].storage == Storage::Fields);
    let target = target.filter(|&target| !cx.vm[cx.vm.last_field(target)].kinds.is_empty());
    Ok(Plan::Transition { target: target.ok_or(Reason::NoTransition)?, guard })
}

fn accessors(cx: &Reducing, cell: Gc<PropertyCell>) -> Option<Gc<AccessorPair>> {
    cx.vm[cell].value.as_internal()
}

/// Emits `plan` for `object`, which is primitive or has one of `shapes`. Gives what a load yields, and why.
fn emit(cx: &mut Reducing, access: Access, object: NodeId, plan: Plan, shapes: ShapeSet) -> (NodeId, Explanation) {
    if let Plan::Field(OwnField { key, .. }) = plan {
        for shape in shapes.iter() {
            cx.rely_on(Dependency::Field(cx.vm.find_field(shape, key).expect("the plan found the field")));
        }
    }
    let undefined = cx.constant(Value::UNDEFINED);
    let stored = match access.mode {
        Mode::Store(value) | Mode::Define(value) => Some(value),
        Mode::Load | Mode::Has => None,
    };
    let receiver = if access.receiver == access.object { object } else { access.receiver };
    let (value, reason) = match (plan, stored) {
        (Plan::Cell(cell), None) => return (cell.emit_load(cx), cell.reason.into()),
        (Plan::Cell(cell), Some(value)) => {
            cell.emit_store(cx, value);
            return (undefined, cell.reason.into());
        }
        (Plan::Field(field), None) => load_field(cx, object, field, shapes),
        (Plan::Field(field), Some(value)) => {
            store_field(cx, object, field, value, false);
            (undefined, Reason::StoreOwnField)
        }
        (Plan::Transition { target, guard }, value) => {
            guard.into_iter().for_each(|cell| cx.rely_on(Dependency::Cell(cell)));
            let field = cx.vm.last_field(target);
            cx.rely_on(Dependency::Field(field));
            store_field(cx, object, OwnField::of(cx.vm, field), value.expect("only stores add fields"), true);
            let shape = cx.internal_constant(target);
            cx.emit(Operator::StoreField(FieldAccess::SHAPE), &[object, shape]);
            (undefined, Reason::AddField)
        }
        (Plan::Absent(guard), _) => {
            guard.into_iter().for_each(|cell| cx.rely_on(Dependency::Cell(cell)));
            (undefined, Reason::AbsentProperty)
        }
        (Plan::Accessor { function, cell }, _) => {
            cx.rely_on(Dependency::Cell(cell));
            let inputs: Vec<NodeId> = [cx.constant(function), receiver].into_iter().chain(stored).collect();
            let result = cx.emit(Operator::JSCall(Target::Unknown), &inputs);
            (if stored.is_some() { undefined } else { result }, Reason::CallAccessor)
        }
        (Plan::OwnAccessor(field), _) => {
            let result = call_own_accessor(cx, object, receiver, field, stored);
            (if stored.is_some() { undefined } else { result }, Reason::CallAccessor)
        }
        (Plan::ArrayLength(length), _) => (cx.emit(Operator::LoadField(length), &[object]), Reason::LoadLength),
        (Plan::StringLength, _) => (cx.emit(Operator::StringLength, &[object]), Reason::LoadLength),
        (Plan::TypedArrayLength(cell), _) => {
            cx.rely_on(Dependency::Cell(cell));
            let view = TypedView::of(cx, object);
            (view.length(cx), if view.is_constant() { Reason::ConstantLength } else { Reason::LoadLength })
        }
    };
    (value, reason.into())
}

/// The cell that has `field`'s slot: the object, or its out-of-line properties.
fn holder_of(cx: &mut Reducing, object: NodeId, place: Place) -> NodeId {
    match place {
        Place::Inline(_) => object,
        Place::Outline(_) => cx.emit(Operator::LoadField(FieldAccess::PROPERTIES), &[object]),
    }
}

/// What a constant `object` has in `field`, if that can never change while the object has the field.
fn constant_field(cx: &mut Reducing, object: NodeId, field: Gc<Field>) -> Option<Value> {
    let object = cx.known_object(object).filter(|_| !cx.vm[field].is_overwritten)?;
    (cx.vm.find_field(cx.vm[object].shape(), cx.vm[field].key) == Some(field))
        .then(|| cx.vm.load(object, cx.vm[field].place))
}

fn load_field(cx: &mut Reducing, object: NodeId, field: OwnField, shapes: ShapeSet) -> (NodeId, Reason) {
    let only = shapes.single().and_then(|shape| cx.vm.find_field(shape, field.key));
    if let Some(value) = only.and_then(|only| constant_field(cx, object, only)) {
        cx.fact("value", |cx| cx.vm.describe_constant(value));
        return (cx.constant(value), Reason::ConstantField);
    }
    field.contents.tell(cx);
    let access = field.contents.loading(cx, FieldAccess { is_immutable: !field.is_overwritten, ..field.access() });
    let holder = holder_of(cx, object, field.place);
    (cx.emit(Operator::LoadField(access), &[holder]), Reason::LoadOwnField)
}

fn store_field(cx: &mut Reducing, object: NodeId, field: OwnField, value: NodeId, is_new: bool) {
    let OwnField { contents, place, .. } = field;
    contents.tell(cx);
    let value = contents.guard(cx, value);
    let holder = match place {
        Place::Outline(0) if is_new => {
            let list = cx.emit(Operator::Allocate(Allocation::list(4)), &[]);
            cx.emit(Operator::StoreField(FieldAccess::PROPERTIES), &[object, list]);
            list
        }
        Place::Outline(index) if is_new => {
            cx.emit(Operator::ExtendPropertiesBackingStore { index: index.into() }, &[object])
        }
        _ => holder_of(cx, object, place),
    };
    let access = contents.storing(field.access());
    cx.emit(Operator::StoreField(if is_new { access } else { access.overwriting() }), &[holder, value]);
}

/// The code that the getter or setter in `field` may be taken to have.
fn likely_accessor(cx: &Reducing, field: Gc<Field>, is_setter: bool) -> Option<Gc<SharedCode>> {
    let bets = [DeoptReason::WrongCallTarget, DeoptReason::WrongKind];
    let code = cx.vm[field].accessor_codes[usize::from(is_setter)]?;
    bets.into_iter().all(|reason| cx.may_speculate(cx.node, reason)).then(|| code.cast())
}

fn call_own_accessor(
    cx: &mut Reducing,
    object: NodeId,
    receiver: NodeId,
    field: Gc<Field>,
    stored: Option<NodeId>,
) -> NodeId {
    let place = cx.vm[field].place;
    let holder = holder_of(cx, object, place);
    let access = FieldAccess::property(cx.vm[field].key, place).holding(Rep::INTERNAL, Type::INTERNAL);
    let pair = cx.emit(Operator::LoadField(access), &[holder]);
    let access = if stored.is_some() { FieldAccess::SETTER } else { FieldAccess::GETTER };
    let known = constant_field(cx, object, field).and_then(Value::as_internal::<AccessorPair>);
    let getter = match known.filter(|_| stored.is_none()) {
        Some(pair) => {
            cx.rely_on(Dependency::Field(field));
            cx.constant(cx.vm[pair].getter)
        }
        None => cx.emit(Operator::LoadField(FieldAccess { ty: Type::VALUE, ..access }), &[pair]),
    };
    if let Some(code) = likely_accessor(cx, field, stored.is_some()).filter(|_| cx.known_value(getter).is_none()) {
        let function = cx.emit(Operator::CheckKinds(Kinds::OBJECT), &[getter]);
        let inputs: Vec<NodeId> = [cx.expect_code(function, code), receiver].into_iter().chain(stored).collect();
        return cx.emit(Operator::JSCall(Target::Code(code)), &inputs);
    }
    let is_missing = cx.test_value(getter, ValueTest::Undefined);
    let present = cx.branch(is_missing, Hint::False);
    let missing = (cx.path(), cx.constant(Value::UNDEFINED));
    cx.resume(present);
    let result = cx.emit(Operator::JSCall(Target::Unknown), &[getter, receiver]);
    let called = (cx.path(), result);
    cx.join(&[called, missing])
}

/// The value that `object` has for the data property `name` now, if it is `wanted`. Makes sure, by dependencies or
/// by checks, that it still has it when the code runs.
pub(super) fn assume_property(
    cx: &mut Reducing,
    object: Gc<Object>,
    name: Key,
    wanted: impl Fn(Value) -> bool,
) -> Option<Value> {
    let (node, shape) = (cx.constant(object.into()), cx.vm[object].shape());
    let lookup = cx.vm.lookup_for_cache(shape, name);
    let (value, attributes, is_own) = match lookup {
        Lookup::Field(field) => (cx.vm.load(object, cx.vm[field].place), cx.vm[field].attributes, true),
        Lookup::Cell { cell, holder } => (cx.vm[cell].value, cx.vm[cell].attributes, holder == object),
        _ => return None,
    };
    if attributes.contains(Attributes::ACCESSOR) || !wanted(value) {
        return None;
    }
    if is_own && !attributes.intersects(Attributes::WRITABLE | Attributes::CONFIGURABLE) {
        return Some(value);
    }
    let access = Access { node: cx.node, object: node, receiver: node, mode: Mode::Load };
    let plan = plan_load(cx, access, shape, lookup).ok()?;
    if ![DeoptReason::WrongShape, DeoptReason::WrongValue].into_iter().all(|reason| cx.may_speculate(cx.node, reason)) {
        return None;
    }
    cx.expect_shape(node, shape);
    let (loaded, _) = emit(cx, access, node, plan, ShapeSet::of(shape));
    cx.expect_value(loaded, value, DeoptReason::WrongValue);
    Some(value)
}
