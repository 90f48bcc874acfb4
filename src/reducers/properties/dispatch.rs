//! Decides which receivers an access is specialized to, and emits the tests that tell them apart.

use smallvec::{SmallVec, smallvec};

use super::{Access, Reason};
use crate::bytecode::ValueTest;
use crate::heap::{Gc, Key, Shape, Value};
use crate::ir::{DeoptReason, Graph, Hint, LeadingField, NodeId, Operator, ShapeSet, Type};
use crate::reducers::specializing::{Certainty, KnownShapes};
use crate::reducers::{Explanation, Path, Reducing};
use crate::runtime::{KeyFeedback, Observed, Receiver};

/// Beyond this many, the tests and the copies of the access cost more than a cache does.
const MAX_ARMS: usize = 6;

/// With this many shapes, testing for a field that they share is no slower than testing for each.
const MIN_SHAPES_FOR_FIELD_TEST: usize = 3;

/// Each primitive receiver with its type and its test.
const PRIMITIVES: [(Receiver, Type, ValueTest); 5] = [
    (Receiver::String, Type::STRING, ValueTest::String),
    (Receiver::Number, Type::NUMBER, ValueTest::Number),
    (Receiver::Boolean, Type::BOOLEAN, ValueTest::Boolean),
    (Receiver::Symbol, Type::SYMBOL, ValueTest::Symbol),
    (Receiver::BigInt, Type::BIGINT, ValueTest::BigInt),
];

/// The receivers that an access is specialized to.
///
/// A shape that is missing here makes the code deoptimize, and then the site's feedback lists it. Where that has not
/// helped, the access is left open.
pub(super) struct Receivers {
    pub list: SmallVec<[Receiver; 4]>,
    /// Of the shapes in the list.
    pub certainty: Certainty,
    /// Other receivers are expected too, and take the generic access.
    pub is_open: bool,
    pub observed: Observed,
}

/// The receivers that one access serves.
pub(super) struct Arm<Plan> {
    pub primitive: Option<Receiver>,
    pub shapes: ShapeSet,
    pub plan: Plan,
}

pub(super) type Arms<Plan> = SmallVec<[Arm<Plan>; 2]>;

/// The paths on which an access gives up its fast ways, and runs its generic operator.
pub(super) type SlowPaths = SmallVec<[Path; 2]>;

impl Receivers {
    /// What the graph shows of the receiver, or else what the site has seen.
    pub fn of(cx: &mut Reducing, access: Access) -> Option<Receivers> {
        let Access { node, object, .. } = access;
        let feedback = cx.vm.property_feedback(cx.point_of(node));
        let observed = feedback.as_ref().map_or(Observed::empty(), |feedback| feedback.observed);
        let is_complete = |key| key != KeyFeedback::Many && !observed.contains(Observed::MEGAMORPHIC);
        let seen = feedback.filter(|feedback| is_complete(feedback.key) && !feedback.receivers.is_empty());
        let seen = seen.map(|feedback| feedback.receivers);
        let may_guess = cx.may_speculate(node, DeoptReason::WrongShape);
        let of = |list, certainty| Receivers {
            list,
            certainty,
            is_open: certainty == Certainty::Likely && !may_guess,
            observed,
        };

        let ty = cx.evident_type(object);
        if let Some(&(primitive, ..)) = PRIMITIVES.iter().find(|(_, of_primitive, _)| ty.is(*of_primitive)) {
            return Some(of(smallvec![primitive], Certainty::Proven));
        }
        let known = match &seen {
            _ if !ty.is(Type::RECEIVER) && seen.iter().flatten().any(|seen| !matches!(seen, Receiver::Object(_))) => {
                None
            }
            // Later phases remove a repeated check, so one recorded shape is worth no search.
            Some(seen) if seen.len() == 1 && !cx.is_fresh(object) => cx.evident_shapes(object),
            _ => cx.shapes_at(object, cx.graph.effect(node)),
        };
        let listed = |known: KnownShapes| known.shapes.iter().map(Receiver::Object);
        match (known, seen) {
            (Some(known), Some(seen)) if !listed(known).all(|shape| seen.contains(&shape)) => {
                let is_sure = known.certainty > Certainty::Likely;
                let common: SmallVec<[_; 4]> = listed(known).filter(|shape| seen.contains(shape)).collect();
                Some(match common.is_empty() {
                    true if is_sure => of(listed(known).collect(), known.certainty),
                    false if is_sure || may_guess => of(common, Certainty::Likely),
                    _ => of(seen, Certainty::Likely),
                })
            }
            (Some(known), _) if known.certainty > Certainty::Likely || may_guess => {
                Some(of(listed(known).collect(), known.certainty))
            }
            (_, Some(seen)) => Some(of(seen, Certainty::Likely)),
            (Some(known), None) => Some(of(listed(known).collect(), Certainty::Likely)),
            (None, None) if observed.contains(Observed::MANY_KEYS) => cx.refuse(Reason::ManyKeys),
            (None, None) if observed.contains(Observed::MEGAMORPHIC) => cx.refuse(Reason::Megamorphic),
            (None, None) => cx.refuse(Reason::NoShapesSeen),
        }
    }

    /// Plans the access for each receiver. Those whose plans `combine` share an arm, and those without a plan take
    /// the generic access. Refuses if that leaves none.
    pub fn plan<Plan: Copy>(
        &mut self,
        cx: &mut Reducing,
        mut plan_for: impl FnMut(&mut Reducing, Receiver) -> Result<Plan, Explanation>,
        combine: impl Fn(Plan, Plan) -> Option<Plan>,
    ) -> Option<Arms<Plan>> {
        let mut arms = Arms::<Plan>::new();
        let mut refusal = None;
        for &receiver in &self.list {
            match (plan_for(cx, receiver), receiver) {
                (Err(reason), _) => refusal = Some((receiver, reason)),
                (Ok(plan), Receiver::Object(shape)) => add_shape(&mut arms, shape, plan, &combine),
                (Ok(plan), _) => arms.push(Arm { primitive: Some(receiver), shapes: ShapeSet::default(), plan }),
            }
        }
        if let Some((receiver, reason)) = refusal {
            (self.is_open, self.certainty) = (true, Certainty::Likely);
            tell_receivers(cx, &[receiver]);
            if arms.is_empty() {
                return cx.refuse(reason);
            }
            cx.note(reason);
        }
        tell_receivers(cx, &self.list);
        cx.fact("count", |_| arms.len());
        if arms.len() > MAX_ARMS {
            return cx.refuse(Reason::TooManyArms);
        }
        arms.sort_by_key(|arm| arm.primitive.is_none());
        Some(arms)
    }

    /// Emits the tests and each arm, and gives the access's value. `emit_arm` gets the receiver with its arm's type,
    /// and `prepare` gets an object before its shape is tested.
    pub fn dispatch<Plan>(
        &self,
        cx: &mut Reducing,
        access: Access,
        arms: &[Arm<Plan>],
        prepare: impl FnOnce(&mut Reducing, NodeId),
        mut emit_arm: impl FnMut(&mut Reducing, NodeId, &Arm<Plan>, &mut SlowPaths) -> NodeId,
    ) -> NodeId {
        let mut results = SmallVec::<[(Path, NodeId); 4]>::new();
        let mut slow = SlowPaths::new();
        let (primitive_arms, object_arms) = arms.split_at(arms.partition_point(|arm| arm.primitive.is_some()));
        let mut sorts = primitive_arms.len() + usize::from(!object_arms.is_empty());
        let is_mixed = sorts > 1;

        for arm in primitive_arms {
            let &(_, ty, test) =
                PRIMITIVES.iter().find(|entry| Some(entry.0) == arm.primitive).expect("it is primitive");
            sorts -= 1;
            let (value, otherwise) = self.narrow(cx, access, (ty, test), is_mixed, sorts == 0, &mut slow);
            let result = emit_arm(cx, value, arm, &mut slow);
            results.push((cx.path(), result));
            cx.resume(otherwise);
        }
        if let Some((last, earlier)) = object_arms.split_last() {
            let (object, _) = self.narrow(cx, access, (Type::RECEIVER, ValueTest::Receiver), is_mixed, true, &mut slow);
            prepare(cx, object);
            for arm in earlier {
                if self.certainty == Certainty::WhileStable {
                    cx.confirm_shapes(object, KnownShapes { shapes: arm.shapes, certainty: self.certainty });
                }
                let matches = cx.emit(Operator::CompareMaps(arm.shapes), &[object]);
                let otherwise = cx.branch(matches, Hint::None);
                let result = emit_arm(cx, object, arm, &mut slow);
                results.push((cx.path(), result));
                cx.resume(otherwise);
            }
            if self.is_open {
                let matches = cx.emit(Operator::CompareMaps(last.shapes), &[object]);
                slow.push(cx.branch(matches, Hint::None));
            } else {
                cx.confirm_shapes(object, KnownShapes { shapes: last.shapes, certainty: self.certainty });
            }
            let result = emit_arm(cx, object, last, &mut slow);
            results.push((cx.path(), result));
        }
        if !slow.is_empty() {
            cx.join(&slow.iter().map(|&path| (path, Graph::DEAD)).collect::<Vec<_>>());
            let inputs = cx.graph.values(access.node).to_vec();
            let generic = cx.emit(cx.graph.op(access.node), &inputs);
            let result = if cx.graph.opcode(generic).has_value() { generic } else { cx.constant(Value::UNDEFINED) };
            results.push((cx.path(), result));
        }
        cx.join(&results)
    }

    /// Goes on where the receiver is of one sort. Gives it with that type, and the path for the sorts still to come.
    fn narrow(
        &self,
        cx: &mut Reducing,
        access: Access,
        (ty, test): (Type, ValueTest),
        is_mixed: bool,
        is_last: bool,
        slow: &mut SlowPaths,
    ) -> (NodeId, Path) {
        if cx.evident_type(access.object).is(ty) && is_last {
            return (access.object, Path::DEAD);
        }
        // A site that turns mixed has lost the plain check's bet, so its own check must have another reason.
        let check = match test {
            ValueTest::Receiver if !is_mixed => Operator::CheckReceiver,
            ValueTest::String if !is_mixed => Operator::CheckString,
            _ => Operator::CheckKinds(ty.kinds()),
        };
        if is_last && !self.is_open && check.deopt_reason().is_some_and(|reason| cx.may_speculate(access.node, reason))
        {
            return (cx.emit(check, &[access.object]), Path::DEAD);
        }
        let is_of_sort = cx.test_value(access.object, test);
        let otherwise = cx.branch(is_of_sort, if is_last { Hint::True } else { Hint::None });
        if is_last {
            slow.push(otherwise);
        }
        (cx.emit(Operator::TypeGuard(ty), &[access.object]), otherwise)
    }
}

/// The field to test for in place of the receiver's shape, if that is the better bet, and one shape that has it.
///
/// Where the shapes differ only in their prototypes it is their last, so that one test serves all accesses.
pub(super) fn shared_leading_field(cx: &mut Reducing, access: Access, name: Key) -> Option<(LeadingField, Gc<Shape>)> {
    let seen = cx.vm.property_feedback(cx.point_of(access.node))?;
    let as_shape = |receiver: &Receiver| if let Receiver::Object(shape) = *receiver { Some(shape) } else { None };
    let shapes: SmallVec<[_; 8]> = seen.receivers.iter().map(as_shape).collect::<Option<_>>()?;
    let &[first, _, ..] = &shapes[..] else { return None };
    let shape = &cx.vm[first];
    let fields =
        (0..).zip(shape.leading_fields).map_while(|(position, field)| Some(LeadingField { field: field?, position }));
    let shared: SmallVec<[_; Shape::LEADING_FIELDS]> =
        fields.take_while(|leading| shapes.iter().all(|&other| leading.is_in(&cx.vm[other]))).collect();
    let own = *shared.iter().find(|leading| cx.vm[leading.field].key == name)?;
    let are_alike = shapes.iter().all(|&other| cx.vm[other].leading_fields == shape.leading_fields);
    let leading = match shared.last() {
        Some(&last) if are_alike && shapes.iter().any(|&other| cx.vm[other].prototype != shape.prototype) => last,
        _ if shapes.len() >= MIN_SHAPES_FOR_FIELD_TEST => own,
        _ => return None,
    };
    let is_open = [DeoptReason::WrongField, DeoptReason::NotReceiver]
        .into_iter()
        .all(|reason| cx.may_speculate(access.node, reason));
    let is_known =
        cx.known_value(access.object).is_some() || cx.shapes_at(access.object, cx.graph.effect(access.node)).is_some();
    (is_open && !is_known && seen.key != KeyFeedback::Many).then_some((leading, first))
}

fn add_shape<Plan: Copy>(
    arms: &mut Arms<Plan>,
    shape: Gc<Shape>,
    plan: Plan,
    combine: impl Fn(Plan, Plan) -> Option<Plan>,
) {
    for arm in arms.iter_mut().filter(|arm| arm.primitive.is_none()) {
        if let (Some(plan), Some(shapes)) =
            (combine(arm.plan, plan), ShapeSet::collect(arm.shapes.iter().chain([shape])))
        {
            (arm.plan, arm.shapes) = (plan, shapes);
            return;
        }
    }
    arms.push(Arm { primitive: None, shapes: ShapeSet::of(shape), plan });
}

/// The fact `{shapes}`.
fn tell_receivers(cx: &mut Reducing, receivers: &[Receiver]) {
    cx.fact("shapes", |cx| {
        let describe = |&receiver: &Receiver| match receiver {
            Receiver::Object(shape) => cx.vm.describe_shape(shape),
            primitive => format!("a {primitive:?}").to_lowercase(),
        };
        receivers.iter().map(describe).collect::<Vec<_>>().join(" or ")
    });
}
