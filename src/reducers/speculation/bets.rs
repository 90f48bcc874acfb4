//! Chooses the checks for one operator, from what it has seen and from what its result is used for.

use super::consumers::{feeds_integer_code, is_bitwise, is_consumed_at_once, is_only_truncated, outlasts_a_check};
use super::{Reason, evident_type, may_bet};
use crate::heap::Kinds;
use crate::ir::{DeoptReason, Graph, MinusZero, NodeId, Opcode, Operator, Output, Rep, Type};
use crate::reducers::Reducing;
use crate::reducers::typer::arithmetic::identify_zeros;
use crate::reducers::typer::{checked_type, on_numbers, operator_type, passes};
use crate::runtime::{NumberClass, Seen};

const CHECK_INT32: Operator = Operator::CheckSmi(MinusZero::Deoptimize);
const CHECK_SAFE_INTEGER: Operator = Operator::CheckSafeInteger(MinusZero::Deoptimize);
const PLAIN: Seen = Seen::NUMBER.union(Seen::ODDBALL).union(Seen::STRING);
const HAS_IDENTITY: Seen = Seen::RECEIVER.union(Seen::ODDBALL).union(Seen::SYMBOL);
const NULLISH: Seen = Seen::UNDEFINED.union(Seen::NULL);

const SEEN_KINDS: [(Seen, Kinds, &str); 8] = [
    (Seen::NUMBER, Kinds::NUMBER, "numbers"),
    (Seen::BOOLEAN, Kinds::BOOLEAN, "booleans"),
    (Seen::UNDEFINED, Kinds::UNDEFINED, "undefined"),
    (Seen::NULL, Kinds::NULL, "null"),
    (Seen::STRING, Kinds::STRING, "strings"),
    (Seen::SYMBOL, Kinds::SYMBOL, "symbols"),
    (Seen::BIGINT, Kinds::BIGINT, "BigInts"),
    (Seen::RECEIVER, Kinds::OBJECT, "objects"),
];

pub(super) fn describe(seen: Seen) -> String {
    let names: Vec<&str> =
        SEEN_KINDS.iter().filter(|(sort, ..)| seen.intersects(*sort)).map(|(.., name)| *name).collect();
    if names.is_empty() { "nothing else".to_owned() } else { names.join(" or ") }
}

/// One side of an operator.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub ty: Type,
    seen: Seen,
    /// It comes from floating-point code, whatever its values happened to be.
    is_double: bool,
}

impl Operand {
    pub fn new(graph: &Graph, node: NodeId, seen: Seen) -> Operand {
        let ty = evident_type(graph, node);
        let computes_doubles =
            graph.op(node).output() == Output::Exactly(Rep::Float64) || on_numbers(graph.opcode(node)).is_some();
        let is_double = computes_doubles && ty.is(Type::NUMBER) && ty.may_be_fraction();
        // An operand that has become a constant need not be what other callers passed.
        let seen = match ty.only_value() {
            Some(value) => Seen::of(value),
            None => seen,
        };
        Operand { ty, seen, is_double: is_double || seen.contains(Seen::INT32_AS_DOUBLE) }
    }

    fn class(self) -> NumberClass {
        self.seen.number_class().unwrap_or(NumberClass::Any)
    }

    /// A check for the kinds that were seen, unless it plainly has the type `wanted` already.
    fn check_unless(self, wanted: Type) -> Option<Operator> {
        let kinds = SEEN_KINDS.iter().filter(|(sort, ..)| self.seen.intersects(*sort)).map(|(_, kinds, _)| *kinds);
        (!self.ty.is(wanted)).then(|| match kinds.collect() {
            Kinds::NUMBER => Operator::CheckNumber,
            Kinds::STRING => Operator::CheckString,
            Kinds::OBJECT => Operator::CheckReceiver,
            kinds => Operator::CheckKinds(kinds),
        })
    }

    /// The narrowest check for an integer that may still be made.
    fn integer_check(self, cx: &Reducing, node: NodeId) -> Option<Operator> {
        if identify_zeros(self.ty).is(Type::SAFE_INTEGER) {
            return None;
        }
        let checks = [(NumberClass::Int32, CHECK_INT32), (NumberClass::SafeInteger, CHECK_SAFE_INTEGER)];
        let fits = |&(class, check): &(NumberClass, Operator)| {
            self.class() <= class && !self.seen.contains(Seen::MINUS_ZERO) && may_bet(cx, node, check)
        };
        checks.into_iter().find(fits).map(|(_, check)| check).or_else(|| self.check_unless(Type::NUMBER))
    }
}

/// The checks for one operator.
pub(super) struct Bets {
    pub operands: [Option<Operator>; 2],
    pub result: Option<Operator>,
    pub reason: Reason,
}

fn each(operands: &[Operand], reason: Reason, check: impl Fn(Operand) -> Option<Operator>) -> Bets {
    Bets { operands: [0, 1].map(|index| check(*operands.get(index)?)), result: None, reason }
}

/// The checks for `node`, or `None` if its operands were too mixed.
pub(super) fn choose(cx: &Reducing, node: NodeId, operands: &[Operand], result: Seen) -> Option<Bets> {
    use Opcode::*;
    let opcode = cx.graph.opcode(node);
    let all_saw = |allowed: Seen| operands.iter().all(|operand| operand.seen.is_only(allowed));
    let one_saw = |allowed: Seen| operands.iter().any(|operand| operand.seen.is_only(allowed));
    let one_is = |ty: Type| operands.iter().any(|operand| operand.ty.is(ty));
    let kinds = |reason, wanted: Type| Some(each(operands, reason, |operand| operand.check_unless(wanted)));
    let is_comparison = opcode.as_binary().is_some() && on_numbers(opcode).is_none();
    match opcode {
        JSStrictEqual | JSStrictNotEqual if one_is(Type::IDENTITY) => kinds(Reason::SawIdentities, Type::ANY),
        JSEqual | JSNotEqual if one_is(Type::NULLISH) => kinds(Reason::SawIdentities, Type::ANY),
        _ if all_saw(Seen::NUMBER) => Some(on_seen_numbers(cx, node, operands, result)),
        _ if all_saw(Seen::STRING) && (is_comparison || matches!(opcode, JSAdd | JSToString | JSToPrimitiveKey)) => {
            kinds(Reason::SawStrings, Type::STRING)
        }
        JSAdd if one_saw(Seen::STRING) => {
            let is_uniform =
                |operand: &Operand| operand.seen.is_only(Seen::STRING) || operand.seen.is_only(Seen::NUMBER);
            let wanted = |operand: Operand| if operand.seen == Seen::STRING { Type::STRING } else { Type::NUMBER };
            let bets = || each(operands, Reason::SawStrings, |operand| operand.check_unless(wanted(operand)));
            operands.iter().all(is_uniform).then(bets)
        }
        JSStrictEqual | JSStrictNotEqual if !one_saw(HAS_IDENTITY) && one_saw(Seen::INT32) => {
            let check = |operand: Operand| operand.integer_check(cx, node).filter(|_| operand.seen == Seen::INT32);
            Some(each(operands, Reason::SawIntegers, check))
        }
        JSStrictEqual | JSStrictNotEqual => {
            // One side with an identity is enough.
            let side = operands.iter().position(|operand| operand.seen.is_only(HAS_IDENTITY))?;
            let checks = [0, 1].map(|index| operands[index].check_unless(Type::IDENTITY).filter(|_| index == side));
            Some(Bets { operands: checks, result: None, reason: Reason::SawIdentities })
        }
        JSEqual | JSNotEqual if all_saw(Seen::RECEIVER | NULLISH) => {
            kinds(Reason::SawIdentities, Type::RECEIVER.union(Type::NULLISH))
        }
        JSEqual | JSNotEqual if all_saw(Seen::NUMBER | Seen::BOOLEAN) => {
            kinds(Reason::SawPlainPrimitives, Type::NUMBER.union(Type::BOOLEAN))
        }
        JSEqual | JSNotEqual if one_saw(Seen::NUMBER) && all_saw(Seen::NUMBER | NULLISH) => {
            kinds(Reason::SawPlainPrimitives, Type::NUMBER)
        }
        JSEqual | JSNotEqual if one_saw(Seen::STRING) && all_saw(Seen::STRING | NULLISH) => {
            kinds(Reason::SawStrings, Type::STRING)
        }
        JSEqual | JSNotEqual | JSToString | JSToPrimitiveKey => None,
        _ if all_saw(PLAIN - Seen::STRING) => {
            kinds(Reason::SawPlainPrimitives, Type::PLAIN_PRIMITIVE.without(Type::STRING))
        }
        _ if all_saw(PLAIN) && opcode != JSAdd && !is_comparison => {
            kinds(Reason::SawPlainPrimitives, Type::PLAIN_PRIMITIVE)
        }
        _ => None,
    }
}

fn on_seen_numbers(cx: &Reducing, node: NodeId, operands: &[Operand], result: Seen) -> Bets {
    let (graph, opcode) = (&*cx.graph, cx.graph.opcode(node));
    let widest = operands.iter().map(|operand| operand.class()).max().unwrap_or(NumberClass::Any);
    let are_int32s = widest == NumberClass::Int32 && !operands.iter().any(|operand| operand.is_double);
    if is_bitwise(opcode) || on_numbers(opcode).is_none() || opcode == Opcode::JSExponentiate {
        // These do as well with any number, so one that is plainly a number needs no check.
        let is_integer = |operand: &Operand| operand.seen == Seen::INT32 || operand.ty.is(Type::SAFE_INTEGER);
        let wants_integers = is_bitwise(opcode) || operands.iter().all(is_integer);
        let check = |operand: Operand| match operand.check_unless(Type::NUMBER) {
            Some(_) if operand.seen == Seen::INT32 && wants_integers => operand.integer_check(cx, node),
            check => check,
        };
        return each(operands, if are_int32s { Reason::SawIntegers } else { Reason::SawNumbers }, check);
    }
    // Integers that are large, or that only happen to be whole, stay doubles unless integer code wants them.
    let is_wanted = || opcode == Opcode::JSModulus || feeds_integer_code(graph, node);
    if !are_int32s && (widest == NumberClass::Any || result.contains(Seen::ANY_NUMBER) || !is_wanted()) {
        return each(operands, Reason::SawNumbers, |operand| operand.check_unless(Type::NUMBER));
    }
    let mut bets = each(operands, Reason::SawIntegers, |operand| operand.integer_check(cx, node));
    let checked = |index: usize| {
        let ty = operands.get(index).map_or(Type::ANY, |operand| operand.ty);
        ty.intersect(bets.operands[index].and_then(checked_type).unwrap_or(Type::ANY))
    };
    let evident = operator_type(graph.op(node), checked(0), checked(1));
    // Unchecked, the result could still be wanted exactly by a frame state, and must then be an integer.
    let is_integer = evident.is(Type::SAFE_INTEGER);
    let is_whole = identify_zeros(evident).is(Type::SAFE_INTEGER);
    let wraps_exactly = is_whole || matches!(opcode, Opcode::JSDivide | Opcode::JSModulus);
    // A test for overflow is cheaper than a second, wider sum.
    let is_worth_checking = || result.number_class() == Some(NumberClass::Int32) && outlasts_a_check(graph, node);
    if result.contains(Seen::MINUS_ZERO)
        || (is_integer && is_only_truncated(graph, node) && !is_worth_checking())
        || (wraps_exactly && is_consumed_at_once(graph, node, is_whole))
    {
        return bets;
    }
    let may = |reason| cx.may_speculate(node, reason);
    let check = match result.number_class() {
        Some(NumberClass::Int32) if may(DeoptReason::NotInt32) && may(DeoptReason::Overflow) => Some(CHECK_INT32),
        Some(NumberClass::Any) | None => None,
        Some(_) => (may(DeoptReason::NotSafeInteger) && is_wanted()).then_some(CHECK_SAFE_INTEGER),
    };
    bets.result = check.filter(|&check| !passes(check, evident));
    bets
}
