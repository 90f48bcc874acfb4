//! Polymorphic inlining: a call of one of several known functions becomes one call for each.

use smallvec::SmallVec;

use super::Reason;
use crate::ir::{Hint, NodeId, Opcode, Operator, ShapeSet, Target};
use crate::reducers::{Reducing, Rewrite};

/// `JSCall(Phi(f, g), ..)` → `target === f ? JSCall(f, ..) : JSCall(g, ..)`.
pub(super) fn split_call(cx: &mut Reducing, call: NodeId) -> Option<Rewrite> {
    let callee = cx.graph.value(call, 0);
    if cx.graph.opcode(call) != Opcode::JSCall {
        return None;
    }
    let choices = match cx.graph.opcode(callee) {
        Opcode::Phi => cx.graph.values(callee),
        Opcode::Select => &cx.graph.values(callee)[1..],
        _ => return None,
    };
    let mut targets = SmallVec::<[NodeId; ShapeSet::CAPACITY]>::new();
    for &choice in choices {
        cx.graph.constant_value(choice).filter(|&value| cx.vm.is_callable(value))?;
        if !targets.contains(&choice) {
            targets.push(choice);
        }
        if targets.spilled() {
            return None;
        }
    }

    let mut values = cx.graph.values(call).to_vec();
    let mut arms = SmallVec::<[_; ShapeSet::CAPACITY]>::new();
    for &target in &targets {
        let otherwise = (Some(&target) != targets.last()).then(|| {
            let is_target = cx.emit(Operator::ReferenceEqual, &[callee, target]);
            cx.branch(is_target, Hint::None)
        });
        values[0] = target;
        let result = cx.emit(Operator::JSCall(Target::Unknown), &values);
        arms.push((cx.path(), result));
        if let Some(otherwise) = otherwise {
            cx.resume(otherwise);
        }
    }
    cx.fact("count", |_| targets.len());
    Some(Rewrite::to(cx.join(&arms)).because(Reason::SplitCall))
}
