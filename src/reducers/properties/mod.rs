//! Native context specialization: property and element accesses become shape checks, loads and stores, and
//! allocations are spelled out.

mod cloning;
mod creation;
mod dispatch;
mod elements;
mod named;
mod proxies;
mod queries;
mod typed_arrays;

use rustc_hash::FxHashSet;

pub(super) use creation::{
    MAX_INLINE_ELEMENTS, allocate_array, allocate_at_site, allocate_list, allocate_object, allocate_plain, initialize,
};
pub(super) use elements::{
    DenseElements, append_elements, if_within, or_else_undefined, prototypes_have_no_elements, unless_hole,
    widest_relative,
};
pub(super) use typed_arrays::{TypedView, element_for, has_plain_elements};

use super::{Reducer, Reducing, Rewrite};
use crate::heap::Key;
use crate::ir::{DeoptReason, NodeId, Opcode, Operator, Type};
use crate::reasons;
use crate::runtime::KeyFeedback;

reasons! {
    /// In an object of shape {shapes}, `{name}` is at a fixed place, and has only ever held {contents}.
    LoadOwnField,
    /// All the shapes seen here got `{name}` from the same code, so one test for that field serves them all. It has
    /// only ever held {contents}.
    SharedField,
    /// The object is known, and no object of its shape has ever had `{name}` overwritten, so it is {value}.
    ConstantField,
    /// In an object of shape {shapes}, `{name}` is at a fixed place. The value must be {contents}, as all were so far.
    StoreOwnField,
    /// Adding `{name}` to an object of shape {shapes} leads to a known shape, so the value and that shape are written.
    AddField,
    /// An object's shape tells whether it has the private methods of a class, so no method is stored or looked up.
    PrivateMethods,
    /// Neither an object of shape {shapes} nor its prototypes have `{name}`. Defining it discards this code.
    AbsentProperty,
    /// The object is a known dictionary that is read by name, so from now on it keeps each property in a cell.
    WatchNamespace,
    /// The length of {shapes} is read directly.
    LoadLength,
    /// The typed array is known, and so is its length. Detaching or resizing its buffer discards this code.
    ConstantLength,
    /// For {shapes}, `{name}` is an accessor, which is called like any function.
    CallAccessor,
    /// This access has met a proxy. For one, it calls the built-in function that springs the trap, which can be inlined.
    ProxyTrap,
    /// The receiver has been {shapes}. These need {count} different accesses, each behind a test.
    PolymorphicAccess,
    /// The elements of {shapes} lie in a row, so they are read by index.
    LoadElement,
    /// The array is frozen, so this element is a constant.
    FrozenElement,
    /// A frozen array is iterated through an iterator.
    FrozenIteration,
    /// The elements of {shapes} lie in a row, so they are written by index.
    StoreElement,
    /// The elements of {shapes} lie in a row, so `in` looks there.
    HasElement,
    /// The shape {shapes} shows whether the object has `{name}`.
    HasName,
    /// The elements of {shapes} are plain bytes, which are accessed directly.
    TypedArrayElement,
    /// The typed array is known, so its length and address are constants. Detaching or resizing its buffer discards
    /// this code.
    ConstantTypedArray,
    /// A string's character is read by its index.
    StringCharacter,
    /// Instances of `{callee}` start with the shape {shapes}, so the receiver is allocated here.
    AllocateReceiver,
    /// `{callee}` makes its own receiver, so there is nothing to allocate.
    NoReceiverNeeded,
    /// The literal starts with the shape {shapes}, so it is allocated here.
    AllocateLiteral,
    /// The spread of {shapes} has the same shape, so it is allocated here, and each field is copied.
    CloneFields,
    /// `{callee}` has the built-in `Symbol.hasInstance`, so `instanceof` looks for its prototype.
    InstanceOfPrototype,
    /// The shape {shapes} shows the answer to `instanceof {callee}`.
    InstanceOfKnownShape,
    /// The value is {shapes}, and arrays still iterate as built in, so it can be read by index.
    PristineArray,
    /// The value is evidently no array.
    NotAnArray,
    /// No array has been iterated here, so that is checked, and the iterator is used.
    NeverAnArray,
    /// The receiver is an object already.
    ReceiverIsObject,
    /// The receiver has always been an object, so that is checked and nothing is converted.
    ReceiverWasObject,
    /// The receiver is missing, so this sloppy function gets the global object.
    ReceiverIsGlobal,
    /// The object is known, and so is its prototype. Changing that discards this code.
    ConstantPrototype,
    /// The way in which the value is made shows the answer.
    EvidentKind,

    /// The access rests on checks, which need deoptimization.
    AccessNeedsDeoptimization,
    /// This access has never completed, so no shape is known.
    NoShapesSeen,
    /// This access has seen more than eight shapes, so it goes through a cache.
    Megamorphic,
    /// The receivers seen here need {count} different accesses, so it goes through a cache.
    TooManyArms,
    /// This access has seen many different keys, so it goes through a cache.
    ManyKeys,
    /// The receiver has been {shapes}, which keeps its properties in a hash table.
    DictionaryReceiver,
    /// The receiver, {shapes}, is a proxy or has one among its prototypes.
    ProxyReceiver,
    /// For {shapes}, `{name}` has a meaning of its own, which is left to the runtime.
    ExoticProperty,
    /// For {shapes}, `{name}` cannot be written or added, so the store does nothing or throws.
    ReadOnlyProperty,
    /// No object of shape {shapes} has had `{name}` added in this way yet.
    NoTransition,
    /// `{name}` has never been overwritten in an object of shape {shapes}. The first store must record that.
    NeverOverwritten,
    /// The elements of {shapes} do not lie in a row of values or plain numbers.
    UnsupportedElements,
    /// The value stored here was not always a number, and converting it may run code.
    NotAlwaysNumber,
    /// The spread of {shapes} has another shape, or too many properties to copy one by one.
    NotPlainData,
    /// The constructor, new.target or its `prototype` has not always been the same.
    ConstructorVaries,
    /// `{callee}` is not a plain function with the built-in `Symbol.hasInstance`, or a proxy was met here.
    CustomInstanceOf,
}

/// Specializes accesses to the shapes that they have seen, or that the graph shows.
#[derive(Default)]
pub struct NativeContextSpecialization {
    /// The generic accesses that serve whatever a specialized one does not.
    fallbacks: FxHashSet<NodeId>,
    /// The accesses that come after a test for a proxy.
    past_proxies: FxHashSet<NodeId>,
}

/// What an access does to its property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    Load,
    Has,
    Store(NodeId),
    Define(NodeId),
}

/// An access, whichever operator spells it.
#[derive(Clone, Copy, Debug)]
struct Access {
    node: NodeId,
    object: NodeId,
    /// What an accessor is called on.
    receiver: NodeId,
    mode: Mode,
}

impl Reducer for NativeContextSpecialization {
    fn name(&self) -> &'static str {
        "native-context-specialization"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        use Opcode::*;
        matches!(
            opcode,
            JSLoadNamed
                | JSLoadNamedFromSuper
                | JSStoreNamed
                | JSDefineNamedOwnProperty
                | JSLoadProperty
                | JSStoreProperty
                | JSDefineKeyedOwnProperty
                | JSHasProperty
                | JSHasOwnProperty
                | JSCreate
                | JSCreateEmptyLiteralObject
                | JSCreateLiteralArray
                | JSCloneObject
                | JSInstanceOf
                | JSIsPristineArray
                | JSConvertReceiver
                | JSCallRuntime
                | ObjectIs
        )
    }

    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        match cx.graph.op(node) {
            Operator::ObjectIs(test) => queries::evident_kind(cx, node, test),
            Operator::JSConvertReceiver => queries::convert_receiver(cx, node),
            Operator::JSCallRuntime(function) => queries::constant_prototype(cx, node, function),
            _ if !cx.compilation.may_deoptimize => cx.refuse(Reason::AccessNeedsDeoptimization),
            Operator::JSCreate => creation::receiver(cx, node),
            Operator::JSCreateEmptyLiteralObject { .. } => creation::object_literal(cx, node),
            Operator::JSCreateLiteralArray => creation::array_literal(cx, node),
            Operator::JSInstanceOf => queries::instance_of(cx, node),
            Operator::JSIsPristineArray => queries::is_pristine_array(cx, node),
            _ if self.fallbacks.contains(&node) => None,
            op => {
                let first_new = cx.graph.node_count();
                let trapped = if self.past_proxies.contains(&node) { None } else { proxies::call_trap(cx, node) };
                let copies = if trapped.is_some() { &mut self.past_proxies } else { &mut self.fallbacks };
                let rewrite = trapped.or_else(|| access(cx, node))?;
                let made = (first_new..cx.graph.node_count()).map(|index| NodeId(index as u32));
                copies.extend(made.filter(|&made| cx.graph.opcode(made) == op.opcode()));
                Some(rewrite)
            }
        }
    }
}

fn access(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let input = |index| cx.graph.value(node, index);
    let on = |object, mode| Access { node, object, receiver: object, mode };
    match cx.graph.op(node) {
        Operator::JSLoadNamed { name } => named::specialize(cx, on(input(0), Mode::Load), name, None),
        Operator::JSLoadNamedFromSuper { name } => {
            named::specialize(cx, Access { receiver: input(1), ..on(input(0), Mode::Load) }, name, None)
        }
        Operator::JSStoreNamed { name } => named::specialize(cx, on(input(0), Mode::Store(input(1))), name, None),
        Operator::JSDefineNamedOwnProperty { name } => {
            named::specialize(cx, on(input(0), Mode::Define(input(1))), name, None)
        }
        Operator::JSLoadProperty => keyed(cx, on(input(0), Mode::Load), input(1)),
        Operator::JSStoreProperty => keyed(cx, on(input(0), Mode::Store(input(2))), input(1)),
        Operator::JSDefineKeyedOwnProperty => keyed(cx, on(input(0), Mode::Define(input(2))), input(1)),
        Operator::JSCloneObject => cloning::specialize(cx, on(input(0), Mode::Load)),
        Operator::JSHasProperty => {
            let (access, key) = (on(input(1), Mode::Has), input(0));
            match constant_name(cx, key) {
                Some(name) => queries::has_name(cx, access, name),
                None => elements::has_element(cx, access, key),
            }
        }
        Operator::JSHasOwnProperty => {
            let (access, key) = (on(input(1), Mode::Has), input(0));
            constant_name(cx, key).and_then(|name| queries::has_name(cx, access, name))
        }
        _ => None,
    }
}

/// A keyed access is a named one if its key is a known name, or always was one name. Otherwise it needs indices.
fn keyed(cx: &mut Reducing, access: Access, key: NodeId) -> Option<Rewrite> {
    if let Some(name) = constant_name(cx, key) {
        return named::specialize(cx, access, name, None);
    }
    match cx.vm.property_feedback(cx.point_of(access.node)).map(|feedback| feedback.key) {
        _ if cx.evident_type(key).is(Type::SIGNED32) => elements::specialize(cx, access, key),
        Some(KeyFeedback::Index) => elements::specialize(cx, access, key),
        Some(KeyFeedback::Name(name)) if cx.may_speculate(access.node, DeoptReason::WrongKey) => {
            named::specialize(cx, access, name, Some(key))
        }
        Some(KeyFeedback::Fixed) | None => cx.refuse(Reason::NoShapesSeen),
        Some(_) => cx.refuse(Reason::ManyKeys),
    }
}

/// The name that `key` is, if it is a constant string or symbol and no array index.
fn constant_name(cx: &mut Reducing, key: NodeId) -> Option<Key> {
    let value = cx.known_value(key)?;
    let name = value.as_symbol().map(Key::symbol).or_else(|| Some(cx.vm.string_key(value.as_string()?)))?;
    name.as_index().is_none().then_some(name)
}
