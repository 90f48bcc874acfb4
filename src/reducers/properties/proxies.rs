//! Accesses to proxies, which become calls of the library's functions for their traps.

use super::Reason;
use crate::bytecode::ValueTest;
use crate::heap::{CellKind, Value};
use crate::ir::{Hint, NodeId, Opcode, Operator, Type};
use crate::reducers::{Reducing, Rewrite};

/// An access that has met a proxy → a test for one, and a call that can be inlined with its trap.
pub(super) fn call_trap(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let (op, point) = (cx.graph.op(node), cx.point_of(node));
    if !cx.vm.has_met_proxy(point) {
        return None;
    }
    let inputs = cx.graph.values(node).to_vec();
    let is_strict = cx.constant(cx.vm[point.code].bytecode().is_strict_at(point.pc).into());
    let (helper, arguments) = match op {
        Operator::JSLoadNamed { name } => ("proxyGet", vec![inputs[0], cx.constant(name.raw()), inputs[0]]),
        Operator::JSLoadProperty => ("proxyGet", vec![inputs[0], inputs[1], inputs[0]]),
        Operator::JSStoreNamed { name } => {
            ("proxyAssign", vec![inputs[0], cx.constant(name.raw()), inputs[1], is_strict])
        }
        Operator::JSStoreProperty => ("proxyAssign", vec![inputs[0], inputs[1], inputs[2], is_strict]),
        Operator::JSHasProperty => ("proxyHas", vec![inputs[1], inputs[0]]),
        _ => return None,
    };
    let subject = arguments[0];
    let known = cx.shapes_at(subject, cx.graph.effect(node));
    if known.is_some_and(|known| known.shapes.iter().all(|shape| !cx.vm[shape].kind.is_proxy())) {
        return None;
    }
    let undefined = cx.constant(Value::UNDEFINED);
    let is_object = cx.test_value(subject, ValueTest::Receiver);
    let primitive = cx.branch(is_object, Hint::None);
    let object = cx.emit(Operator::TypeGuard(Type::RECEIVER), &[subject]);
    let is_proxy = cx.has_class(object, CellKind::Proxy);
    let other = cx.branch(is_proxy, Hint::None);
    let mut answer = cx.call_library(helper, &arguments);
    if op.opcode() == Opcode::JSHasProperty {
        answer = cx.emit(Operator::TypeGuard(Type::BOOLEAN), &[answer]);
    }
    let trapped = cx.path();
    cx.join(&[(primitive, undefined), (other, undefined)]);
    let generic = cx.emit(op, &inputs);
    let [answer, generic] = if op.opcode().has_value() { [answer, generic] } else { [undefined; 2] };
    let arms = [(trapped, answer), (cx.path(), generic)];
    Some(Rewrite::to(cx.join(&arms)).because(Reason::ProxyTrap))
}
