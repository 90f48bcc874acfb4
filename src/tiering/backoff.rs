//! What a function's deoptimizations mean for its next compilation. Each one makes progress, so none can loop.

use crate::bytecode::Op;
use crate::ir::{DeoptReason, Graph, NodeId};
use crate::pipeline::Caution;
use crate::runtime::{CodePoint, Vm};

/// After this many discards, every check that fails is given up at once.
const IMPATIENT_DISCARDS: u32 = 12;
/// After this many, code that never ran stays in the graph.
const MAX_PRUNED_DISCARDS: u32 = 24;
/// After this many, the function is compiled without assumptions.
const MAX_DISCARDS: u32 = 40;
/// So it is too when checks that were given up fail this often all the same.
const MAX_REPEATS: u32 = 3;
/// The wait for the next compilation doubles after this many discards.
const DISCARDS_PER_DOUBLING: u32 = 4;

/// How one function's code has fared.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct History {
    discards: u32,
    repeats: u32,
}

impl History {
    pub fn caution(self) -> Caution {
        match self {
            _ if self.discards >= MAX_DISCARDS || self.repeats >= MAX_REPEATS => Caution::NeverDeoptimize,
            _ if self.discards >= MAX_PRUNED_DISCARDS => Caution::KeepAllCode,
            _ => Caution::None,
        }
    }

    /// How many times its usual budget the function spends in the interpreter before it is compiled again.
    pub fn wait(self) -> u32 {
        1 << (self.discards / DISCARDS_PER_DOUBLING).min(8)
    }

    pub fn count_discard(&mut self) {
        self.discards += 1;
    }

    /// Holds the failure of the check `node` against its instruction.
    pub fn count_failure(&mut self, vm: &mut Vm, graph: &Graph, node: NodeId, reason: DeoptReason) {
        let point = graph.code_point(graph.origin(node));
        // A check that was moved in front of a loop counts against its back edge. If the loop would not have reached
        // it, no feedback widens.
        let most = if matches!(vm.op_at(point), Op::JumpLoop { .. }) { 2 } else { u32::MAX };
        let chances = if self.discards < IMPATIENT_DISCARDS { chances(reason).min(most) } else { 1 };
        let has_made_progress = strike(vm, point, reason, chances);
        self.repeats += u32::from(!has_made_progress);
    }
}

/// How often a check may fail before its instruction makes no more such bets. Where the interpreter's feedback
/// widens after a failure, the next bet is a better one.
fn chances(reason: DeoptReason) -> u32 {
    match reason {
        DeoptReason::WrongShape => 4,
        DeoptReason::NeverRan | DeoptReason::WrongCallTarget | DeoptReason::Overflow => 2,
        _ => 1,
    }
}

/// Uses up one of the `chances` that `reason` has at `point`, and marks it with the last. False if none was left.
fn strike(vm: &mut Vm, point: CodePoint, reason: DeoptReason, chances: u32) -> bool {
    let code = &mut vm[point.code];
    // Reducers look for the reason's own number. Earlier strikes are kept under higher ones.
    let mut marks = (0..chances).rev().map(|left| left << 8 | reason as u32);
    let mark = marks.find(|&mark| !code.failed_checks.contains(point.pc, mark));
    let mark = mark.filter(|_| !code.failed_checks.contains(point.pc, reason as u32));
    mark.inspect(|&mark| code.failed_checks.insert(point.pc, mark)).is_some()
}
