//! Checks that a trimmed graph is well formed, which means:
//!
//! 1. Each node has as many edges of each kind as its operator's definition asks for.
//! 2. Each edge leads to a live node that gives what the edge carries. No effect or control is Dead.
//! 3. A branch, a switch and a call with an exception edge are followed by their projections and nothing else. Every
//!    other control node has one successor, and each exit is an input of End.
//! 4. A phi has one input for each input of its merge or loop, and a loop has two.
//! 5. A frame state has one value for each register that is live there, and one outer state for each inlining. Eager
//!    exits resume before their instruction, and outer frames after theirs. Only states use an object state.
//! 6. Along each path the effects form one chain, and each effectful node names the latest control as its own.
//! 7. Each value is computed before every use of it, on every path.
//! 8. Once representations are selected, each value is held as its operator says, and as each user needs.
//! 9. From then on, what may be boxed as a double passes through no phi, select or guard whose type has only int32s.

use super::{
    BlockId, EdgeKind, Effects, FieldAccess, Graph, Input, Lanes, NodeId, Opcode, Operator, Output, Rep, Resume,
    Schedule, Storage, Type,
};
use crate::heap::Kinds;

/// What is wrong with a graph.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Malformed {
    pub node: NodeId,
    pub problem: String,
}

type Verdict = Result<(), Malformed>;

macro_rules! require {
    ($node:expr, $condition:expr, $($problem:tt)+) => {
        if !$condition {
            return Err(Malformed { node: $node, problem: format!($($problem)+) });
        }
    };
}

/// Finds the first fault of `graph`, if it has one.
pub fn verify(graph: &Graph, has_representations: bool) -> Verdict {
    for node in graph.live_nodes() {
        check_edge_counts(graph, node)?;
        check_edge_targets(graph, node)?;
    }
    for node in graph.live_nodes() {
        check_successors(graph, node)?;
        check_states(graph, node)?;
        if has_representations {
            check_representations(graph, node)?;
        }
    }
    let schedule = Schedule::new(graph);
    check_effect_chains(graph, &schedule)?;
    check_dominance(graph, &schedule)
}

/// Finds a node whose input lacks a type that made a check needless. Only the type is left to keep a comparison of
/// strings below that check's place, or an integer from being boxed as a double.
pub fn verify_operand_types(graph: &Graph) -> Verdict {
    use Operator::*;
    for node in graph.live_nodes() {
        // A constant of another type is in dead code.
        let has =
            |input: NodeId, kinds: Kinds| graph.opcode(input).is_constant() || kinds.contains(graph.ty(input).kinds());
        match graph.op(node) {
            StringLength | StringEqual | StringLessThan | StringLessThanOrEqual => {
                let fits = graph.values(node).iter().all(|&input| has(input, Kinds::STRING));
                require!(node, fits, "it floats, and an input need not be a string");
            }
            StoreField(FieldAccess { ty, storage: Storage::Boxed(Rep::Tagged), .. })
                if ty.kinds() & Kinds::NUMBER == Kinds::INT32 =>
            {
                let fits = has(graph.value(node, 1), Kinds::all() - Kinds::DOUBLE);
                require!(node, fits, "its field takes no double, and the value may be boxed as one");
            }
            _ => {}
        }
    }
    Ok(())
}

fn check_edge_counts(graph: &Graph, node: NodeId) -> Verdict {
    use Opcode::*;
    let opcode = graph.opcode(node);
    let found = [EdgeKind::Value, EdgeKind::FrameState, EdgeKind::Effect, EdgeKind::Control]
        .map(|kind| graph.inputs_of_kind(node, kind).len());
    let joined = graph.controls(node).first().map_or(0, |&join| graph.controls(join).len());
    let values = match opcode {
        Phi => joined,
        FrameState | ObjectState | JSCreateLiteralArray | JSCreateArgumentList | JSCallRuntime | BeginVectors => {
            found[0]
        }
        VectorPack => graph.rep(node).lanes().map_or(0, Lanes::count),
        JSCall => found[0].max(2),
        JSConstruct => found[0].max(3),
        _ => opcode.definition().inputs.len(),
    };
    let [states, effects, controls] = match (opcode, opcode.effects()) {
        (Start | Dead, _) => [0, 0, 0],
        (End, _) => [0, 0, found[3]],
        (Merge, _) => [0, 0, found[3].max(1)],
        (Loop, _) => [0, 0, 2],
        (EffectPhi, _) => [0, joined, 1],
        (Deoptimize, _) | (_, Effects::Checks | Effects::Calls) => [1, 1, 1],
        (Return | Throw | Terminate | IfException, _) | (_, Effects::Reads | Effects::Allocates | Effects::Writes) => {
            [0, 1, 1]
        }
        (FrameState, _) => [found[1], 0, 0],
        (_, Effects::Pure) => [0, 0, 0],
        (_, Effects::Pinned | Effects::Control) => [0, 0, 1],
    };
    let wanted = [values, states, effects, controls];
    require!(node, found == wanted, "it has {found:?} values, states, effects and controls, and not {wanted:?}");
    Ok(())
}

/// Whether control passes through nodes of this opcode.
fn carries_control(opcode: Opcode) -> bool {
    match opcode.effects() {
        Effects::Control => !matches!(opcode, Opcode::EffectPhi | Opcode::Dead | Opcode::End),
        effects => effects == Effects::Calls,
    }
}

fn check_edge_targets(graph: &Graph, node: NodeId) -> Verdict {
    use Opcode::*;
    let opcode = graph.opcode(node);
    for kind in [EdgeKind::Value, EdgeKind::FrameState, EdgeKind::Effect, EdgeKind::Control] {
        for &input in graph.inputs_of_kind(node, kind) {
            let target = graph.opcode(input);
            require!(node, !graph.is_killed(input), "its input {} ({target:?}) was killed", input.0);
            let fits = match (kind, opcode) {
                (EdgeKind::Value, _) => target.has_value() && (target != ObjectState || opcode.is_state()),
                (EdgeKind::FrameState, _) => target == FrameState,
                (EdgeKind::Effect, _) => {
                    target.effects().is_effectful() || matches!(target, Start | EffectPhi | IfException)
                }
                (_, End) => target.is_exit(),
                (_, Phi | EffectPhi) => matches!(target, Merge | Loop),
                (_, IfTrue | IfFalse) => target == Branch,
                (_, IfValue | IfDefault) => target == Switch,
                (_, IfSuccess | IfException) => target.effects() == Effects::Calls,
                _ => carries_control(target) && !target.is_exit() && !matches!(target, Branch | Switch),
            };
            require!(node, fits, "its {kind:?} input {} is {target:?}", input.0);
        }
    }
    Ok(())
}

fn check_successors(graph: &Graph, node: NodeId) -> Verdict {
    use Opcode::*;
    let opcode = graph.opcode(node);
    if !carries_control(opcode) || opcode.is_exit() {
        return Ok(());
    }
    let users = || graph.uses(node).filter(|edge| edge.kind == EdgeKind::Control).map(|edge| graph.opcode(edge.user));
    let mut successors: Vec<Opcode> = users().filter(|&user| carries_control(user) && user != Terminate).collect();
    successors.sort_unstable_by_key(|&successor| successor as usize);
    let is_complete = match opcode {
        Branch => successors == [IfTrue, IfFalse],
        Switch => successors.iter().filter(|&&arm| arm == IfDefault).count() == 1,
        _ if successors.contains(&IfException) => successors == [IfSuccess, IfException] && users().count() == 2,
        _ => successors.len() == 1,
    };
    require!(node, is_complete, "control goes on to {successors:?}");
    Ok(())
}

fn check_states(graph: &Graph, node: NodeId) -> Verdict {
    let resume = graph.frame_state(node).map(|state| graph.state_info(state).resume);
    match graph.op(node) {
        Operator::FrameState(info) => {
            let (found, live) = (graph.values(node).len(), graph.state_registers(info).count());
            require!(node, found == live, "it has {found} values for {live} live registers");
            let outer = graph.frame_state(node).map(|outer| graph.state_info(outer).at);
            require!(node, outer == graph.function(info.at.function).call_site, "its outer state is not at its call");
            require!(node, resume != Some(Resume::Before), "its outer state would repeat the call");
        }
        Operator::ObjectState { layout } => {
            let (found, fields) = (graph.values(node).len(), graph.object_layouts[layout as usize].fields.len());
            require!(node, found == 0 || found == fields, "it has {found} values for {fields} fields");
        }
        op if op.deopt_reason().is_some() => {
            require!(node, resume == Some(Resume::Before), "it deoptimizes eagerly to a state that needs a result");
        }
        _ => {}
    }
    Ok(())
}

fn check_representations(graph: &Graph, node: NodeId) -> Verdict {
    let (op, rep) = (graph.op(node), graph.rep(node));
    if graph.is_on_vectors(node) {
        return check_lanes(graph, node);
    }
    if let Output::Exactly(defined) = op.output() {
        require!(node, Input::of(defined).accepts(rep), "it is held as {rep:?}, and not as {defined:?}");
    }
    for (index, &input) in graph.values(node).iter().enumerate() {
        let need = match (op.opcode(), index) {
            (Opcode::Phi | Opcode::TypeGuard, _) | (Opcode::Select, 1..) => Input::of(rep),
            _ => op.input(index),
        };
        let held = graph.rep(input);
        require!(node, input == Graph::DEAD || need.accepts(held), "its input {index} is {held:?}, and not {need:?}");
        let may_be_double = |node: NodeId| graph.ty(node).kinds().contains(Kinds::DOUBLE);
        // A guard of more than numbers may stand for a load in code that is never reached.
        let guards_number = op.opcode() == Opcode::TypeGuard && graph.ty(node).is(Type::NUMBER);
        if (guards_number || matches!(op.opcode(), Opcode::Phi | Opcode::Select))
            && matches!(graph.op(input), Operator::Change { to: Rep::Tagged, .. })
            && graph.ty(node).maybe(Type::SIGNED32)
        {
            require!(node, may_be_double(node) || !may_be_double(input), "its input {index} may be boxed as a double");
        }
    }
    Ok(())
}

fn check_lanes(graph: &Graph, node: NodeId) -> Verdict {
    use Opcode::*;
    let (op, values) = (graph.op(node), graph.values(node));
    let vectors = match op.opcode() {
        VectorBroadcast | VectorPack | LoadTypedElement | LoadElement => 0,
        VectorLane | VectorAny | VectorAll | VectorResize | StoreTypedElement | StoreElement => 1,
        opcode => {
            require!(node, opcode == Phi || op.has_vector_form(), "it has no vector form");
            values.len()
        }
    };
    let counts = values.iter().chain([&node]).filter_map(|&value| graph.rep(value).lanes()).map(Lanes::count);
    require!(node, counts.clone().min() == counts.max(), "its vectors differ in length");
    for (index, &input) in values.iter().enumerate() {
        let (held, wants_vector) = (graph.rep(input), index >= values.len() - vectors);
        let fits = match (held.lanes(), op.input(index)) {
            (Some(lanes), Input::Exactly(Rep::Float64)) => lanes == Lanes::FourDoubles,
            (Some(lanes), Input::Word32 | Input::Exactly(Rep::Int32)) => lanes != Lanes::FourDoubles,
            (Some(_), _) => !matches!(op.opcode(), Phi | Select | BooleanNot) || held == graph.rep(node),
            (None, need) => need.accepts(held),
        };
        require!(node, fits && held.lanes().is_some() == wants_vector, "its input {index} is {held:?}");
    }
    Ok(())
}

fn check_effect_chains(graph: &Graph, schedule: &Schedule) -> Verdict {
    let mut first_effects = Vec::with_capacity(schedule.block_count());
    let mut last_effects: Vec<NodeId> = Vec::with_capacity(schedule.block_count());
    for block in schedule.blocks() {
        let head = schedule[block].head;
        let inherited =
            schedule.predecessors(block).first().map_or(Graph::START, |before| last_effects[before.index()]);
        let mut effect = match graph.opcode(head) {
            Opcode::IfException => head,
            _ => graph.projection(head, Opcode::EffectPhi).unwrap_or(inherited),
        };
        first_effects.push(effect);
        let mut control = head;
        let exit = schedule[block].terminator.filter(|&last| graph.opcode(last).is_exit());
        for &node in schedule.effects(block).iter().chain(&exit) {
            require!(
                node,
                graph.effect(node) == effect,
                "its effect is {}, and not {}",
                graph.effect(node).0,
                effect.0
            );
            require!(
                node,
                graph.control(node) == control,
                "its control is {}, and not {}",
                graph.control(node).0,
                control.0
            );
            effect = node;
            if graph.opcode(node).effects() == Effects::Calls {
                control = graph.projection(node, Opcode::IfSuccess).unwrap_or(node);
            }
        }
        require!(control, control == head || schedule.block_of(control).is_some(), "it is on no control chain");
        last_effects.push(effect);
    }
    for node in graph.live_nodes().filter(|&node| graph.opcode(node).effects() == Effects::Calls) {
        let is_listed = schedule.block_of(node).is_some_and(|block| schedule.effects(block).contains(&node));
        require!(node, is_listed, "it is on no effect chain");
    }
    for (block, first) in schedule.blocks().zip(first_effects) {
        let is_own = schedule.block_of(first) == Some(block);
        for (index, before) in schedule.predecessors(block).iter().enumerate() {
            let (expected, last) =
                (if is_own { graph.effects(first)[index] } else { first }, last_effects[before.index()]);
            require!(schedule[block].head, expected == last, "the effect {} is lost on the way in", last.0);
        }
    }
    Ok(())
}

fn check_dominance(graph: &Graph, schedule: &Schedule) -> Verdict {
    let mut positions = vec![0; graph.node_count()];
    for block in schedule.blocks() {
        schedule.nodes(block).iter().zip(1..).for_each(|(node, position)| positions[node.index()] = position);
    }
    let is_ready = |value: NodeId, block: BlockId, position: usize| match schedule.block_of(value) {
        None => graph.boxed_constant(value).is_some(),
        Some(home) if schedule[home].terminator == Some(value) => {
            schedule.dominates(schedule.successors(home)[0], block)
        }
        Some(home) if home == block => positions[value.index()] < position,
        Some(home) => schedule.dominates(home, block),
    };
    for block in schedule.blocks() {
        for &node in schedule.nodes(block) {
            let position = positions[node.index()];
            let mut late = graph.values(node).iter().zip(0..).find_map(|(&value, index)| match graph.opcode(node) {
                Opcode::Phi => (!is_ready(value, schedule.predecessors(block)[index], usize::MAX)).then_some(value),
                _ => (!is_ready(value, block, position)).then_some(value),
            });
            if graph.frame_state(node).is_some() {
                graph.for_each_exit_value(node, |value| {
                    late = late.or((!is_ready(value, block, position)).then_some(value))
                });
            }
            require!(node, late.is_none(), "it needs {}, which may not have been computed", late.unwrap_or(node).0);
        }
    }
    Ok(())
}
