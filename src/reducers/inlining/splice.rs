//! Builds a callee's graph and joins it to the call that it replaces.

use super::CalleeHook;
use crate::builder::{Body, Callee, Outlet, build_callee};
use crate::bytecode::Reg;
use crate::heap::{Gc, Value};
use crate::ir::{FieldAccess, FunctionId, Graph, Inputs, NodeId, Opcode, Operator, Resume};
use crate::reducers::{Path, Reducing};
use crate::runtime::SharedCode;

/// Where a call's function, context, new.target and receiver are among its [`passed`] values. Arguments follow.
const CALLEE: usize = 0;
const CONTEXT: usize = 1;
const NEW_TARGET: usize = 2;
const RECEIVER: usize = 3;

/// Builds `code` at the current point, in place of `call`, and gives the result.
pub(super) fn build_in_place(cx: &mut Reducing, call: NodeId, code: Gc<SharedCode>) -> (FunctionId, NodeId) {
    let values = passed(cx, call);
    let (outer_state, entry) = (state_after(cx, call), cx.path());
    let body = build(cx, call, code, &values, outer_state, entry);
    (body.function, join_outlets(cx, &body.returns, &body.throws))
}

/// A callee's graph with a Start and parameters of its own, which knows nothing of its caller but its closure.
pub(super) struct Detached {
    pub function: FunctionId,
    start: NodeId,
    parameters: Vec<NodeId>,
    outer_state: NodeId,
    /// Return and Throw nodes that End does not have. They keep track of the outlets while the graph is reduced.
    exits: Vec<NodeId>,
}

/// Builds `code` beside the graph, and has `hook` reduce it there.
pub(super) fn build_apart(cx: &mut Reducing, call: NodeId, code: Gc<SharedCode>, hook: &mut CalleeHook) -> Detached {
    cx.graph.current_origin = cx.graph.origin(call);
    let start = cx.graph.add(Operator::Start, Inputs::NONE);
    let count = cx.graph.values(call).len() + if cx.graph.opcode(call) == Opcode::JSCall { 2 } else { 1 };
    let fixed = [Reg::CALLEE, Reg::CONTEXT, Reg::NEW_TARGET, Reg::THIS];
    let registers = (0..count).map(|index| fixed.get(index).copied().unwrap_or(Reg(index as u16)));
    let parameters: Vec<NodeId> =
        registers.map(|register| cx.graph.add(Operator::Parameter(register), Inputs::controls(&[start]))).collect();
    let mut values = parameters.clone();
    let callee = cx.graph.value(call, 0);
    if let (Some(closure), Some(constant)) = (cx.known_closure(callee), cx.known_value(callee)) {
        (values[CALLEE], values[CONTEXT]) = (cx.constant(constant), cx.context_of_closure(closure));
    }
    let real_state = state_after(cx, call);
    let outer_state = cx.graph.add(cx.graph.op(real_state), Inputs::NONE);

    let known_exits = cx.graph.inputs(Graph::END).len();
    let body = build(cx, call, code, &values, outer_state, Path { effect: start, control: start });
    let outlets = [(Operator::Return, &body.returns), (Operator::Throw, &body.throws)];
    let outlets = outlets.into_iter().flat_map(|(op, outlets)| outlets.iter().map(move |outlet| (op, outlet)));
    let hold = |(op, outlet): (Operator, &Outlet)| {
        let (values, effects, controls) = (&[outlet.value], &[outlet.effect], &[outlet.control]);
        cx.graph.add(op, Inputs { values, state: None, effects, controls })
    };
    let exits: Vec<NodeId> = outlets.map(hold).collect();
    let roots = [&exits, &cx.graph.inputs(Graph::END)[known_exits..]].concat();
    hook(cx, &roots);
    Detached { function: body.function, start, parameters, outer_state, exits }
}

impl Detached {
    /// Puts the graph at the current point, in place of `call`, and gives the result.
    pub(super) fn attach(self, cx: &mut Reducing, call: NodeId) -> NodeId {
        for (parameter, value) in self.parameters.into_iter().zip(passed(cx, call)) {
            cx.replace(parameter, value);
        }
        let outer_state = state_after(cx, call);
        cx.replace(self.outer_state, outer_state);
        let entry = cx.path();
        cx.replace_with_value(self.start, Graph::DEAD, entry.effect, entry.control);
        cx.kill(self.start);
        cx.revisit(Graph::END);

        let (mut returns, mut throws) = (Vec::new(), Vec::new());
        for exit in self.exits {
            if let [value, effect, control] = *cx.graph.inputs(exit) {
                let outlets = if cx.graph.opcode(exit) == Opcode::Return { &mut returns } else { &mut throws };
                outlets.push(Outlet { effect, control, value });
                cx.kill(exit);
            }
        }
        join_outlets(cx, &returns, &throws)
    }
}

/// What `call` hands to its callee.
fn passed(cx: &mut Reducing, call: NodeId) -> Vec<NodeId> {
    let mut values = cx.graph.values(call).to_vec();
    let callee = values[CALLEE];
    let context = match cx.known_closure(callee) {
        Some(closure) => cx.context_of_closure(closure),
        None => cx.emit(Operator::LoadField(FieldAccess::FUNCTION_CONTEXT), &[callee]),
    };
    values.insert(CONTEXT, context);
    if cx.graph.opcode(call) == Opcode::JSCall {
        values.insert(NEW_TARGET, cx.constant(Value::UNDEFINED));
    }
    values
}

fn state_after(cx: &mut Reducing, call: NodeId) -> NodeId {
    let before = cx.graph.frame_state(call).expect("a call has a frame state");
    cx.graph.state_after(before, Resume::After)
}

fn build(
    cx: &mut Reducing,
    call: NodeId,
    code: Gc<SharedCode>,
    values: &[NodeId],
    outer_state: NodeId,
    entry: Path,
) -> Body {
    let callee = Callee {
        code,
        callee: values[CALLEE],
        context: values[CONTEXT],
        new_target: values[NEW_TARGET],
        receiver: values[RECEIVER],
        arguments: &values[RECEIVER + 1..],
        call_site: cx.graph.origin(call),
        outer_state,
        effect: entry.effect,
        control: entry.control,
        catches: cx.graph.projection(call, Opcode::IfException).is_some(),
        prunes: cx.compilation.prunes,
    };
    let body = build_callee(cx.graph, cx.vm, &callee);
    cx.revisit(Graph::END);
    body
}

fn join_outlets(cx: &mut Reducing, returns: &[Outlet], throws: &[Outlet]) -> NodeId {
    let arm = |outlet: &Outlet| (Path { effect: outlet.effect, control: outlet.control }, outlet.value);
    throws.iter().map(arm).for_each(|(path, exception)| cx.throw_from(path, exception));
    cx.join(&returns.iter().map(arm).collect::<Vec<_>>())
}
