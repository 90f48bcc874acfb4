//! Frame states: what the interpreter needs in order to take over.
//!
//! A FrameState node's values are the live registers in rising order, and its own frame state input is the frame
//! that it was inlined into. A generic node carries the state *before* its instruction, which is what a check put in
//! its place needs. The state after it, for lazy deoptimization or for an inlined callee, is a subset.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Allocation, FieldAccess, Graph, Inputs, NodeId, Operator};
use crate::bytecode::{FunctionCode, Liveness, Op, Pc, Reg, Site};
use crate::heap::Gc;
use crate::runtime::{FailedChecks, SharedCode};

/// The function being compiled, or one inlining of a callee.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct FunctionId(pub u32);

impl FunctionId {
    /// The function being compiled.
    pub const ROOT: FunctionId = FunctionId(0);
}

/// The instruction that a node came from. It leads to the node's source, feedback and realm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin {
    pub function: FunctionId,
    pub pc: Pc,
}

/// A function whose body is in the graph.
#[derive(Clone, Debug)]
pub struct GraphFunction {
    pub code: Gc<SharedCode>,
    pub bytecode: Rc<FunctionCode>,
    pub liveness: Rc<Liveness>,
    pub failed_checks: FailedChecks,
    /// The call that it replaces, unless it is the root.
    pub call_site: Option<Origin>,
}

/// How a rebuilt frame goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resume {
    /// By running its instruction.
    Before,
    /// By taking a result for its instruction, or an exception from it.
    After,
    /// As `After`, but the result is a number that has yet to be wrapped to an int32.
    AfterToInt32,
}

/// The parameter of a FrameState node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameStateInfo {
    pub at: Origin,
    pub resume: Resume,
}

/// The parameter of an ObjectState node, whose values fill `fields` in order.
///
/// Within one chain of frame states, nodes with the same layout number stand for the same cell. One with no values
/// refers back to a cell that another describes, which is how cycles are written.
#[derive(Clone, Debug)]
pub struct ObjectLayout {
    pub allocation: Allocation,
    pub fields: Vec<FieldAccess>,
}

impl Graph {
    /// Whether `node` is the array of the arguments that the compiled function itself was called with.
    pub fn is_argument_list(&self, node: NodeId) -> bool {
        self.function(FunctionId::ROOT).bytecode.argument_list.map(Operator::Parameter) == Some(self.op(node))
            && self.control(node) == Graph::START
    }

    pub fn function(&self, function: FunctionId) -> &GraphFunction {
        &self.functions[function.0 as usize]
    }

    pub fn add_function(&mut self, function: GraphFunction) -> FunctionId {
        self.functions.push(function);
        FunctionId(self.functions.len() as u32 - 1)
    }

    /// The code that `node` came from, which owns its feedback.
    pub fn code_of(&self, node: NodeId) -> Gc<SharedCode> {
        self.function(self.origin(node).function).code
    }

    /// The instruction at `origin`.
    pub fn instruction(&self, origin: Origin) -> Op {
        self.function(origin.function).bytecode.ops[origin.pc.index()]
    }

    /// The feedback slot of the instruction that `node` came from.
    pub fn site_of(&self, node: NodeId) -> Option<Site> {
        self.instruction(self.origin(node)).site()
    }

    /// `origin`, then the call that its function was inlined at, and so on outwards.
    pub fn inlining_chain(&self, origin: Origin) -> impl Iterator<Item = Origin> {
        std::iter::successors(Some(origin), |inner| self.function(inner.function).call_site)
    }

    /// The registers that a frame state holds, in the order of its values.
    pub fn state_registers(&self, info: FrameStateInfo) -> impl Iterator<Item = Reg> {
        let function = self.function(info.at.function);
        let pc = info.at.pc;
        let live_out = function.liveness.live_out(pc);
        let is_before = info.resume == Resume::Before;
        let overwritten = self.instruction(info.at).dst().filter(|_| function.bytecode.handler_at(pc).is_none());
        let is_kept =
            move |&register: &Reg| is_before || (live_out.contains(register) && Some(register) != overwritten);
        function.liveness.live_in(pc).iter().filter(is_kept)
    }

    /// The parameter of the FrameState node `state`.
    pub fn state_info(&self, state: NodeId) -> FrameStateInfo {
        match self.op(state) {
            Operator::FrameState(info) => info,
            other => unreachable!("{other:?} is no frame state"),
        }
    }

    /// The state in which the frame of `state` waits for the result of its instruction.
    pub fn state_after(&mut self, state: NodeId, resume: Resume) -> NodeId {
        let before = self.state_info(state);
        if before.resume != Resume::Before {
            return state;
        }
        let after = FrameStateInfo { at: before.at, resume };
        let values: SmallVec<[NodeId; 16]> = {
            let mut kept = self.state_registers(after).peekable();
            let registers = self.state_registers(before).zip(self.values(state));
            registers.filter_map(|(register, &value)| kept.next_if_eq(&register).map(|_| value)).collect()
        };
        let outer = self.frame_state(state);
        self.add(Operator::FrameState(after), Inputs { values: &values, state: outer, ..Inputs::NONE })
    }
}
