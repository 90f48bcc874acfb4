//! Picks one node's operator and representation, and says what it then needs of its inputs.

use crate::bytecode::Reg;
use crate::ir::{CellTag, Graph, Input, MinusZero, NodeId, Opcode, Operator, Output, Rep, Type};
use crate::reducers::typer::arithmetic::identify_zeros;
use crate::reducers::typer::is_loop_phi;

/// How much of a value matters, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Truncation {
    #[default]
    Unused,
    /// The low 32 bits.
    Word32,
    /// All but the sign of a zero.
    IdentifyZeros,
    Exact,
}

/// What one user needs of one input.
#[derive(Clone, Copy, Debug)]
pub(super) struct Need {
    pub form: Form,
    truncation: Truncation,
}

/// How a user wants an input held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Held(Input),
    /// Boxed, or as any signed number: whichever it is now.
    NumberOrTagged,
}

/// What all its users need of a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Demand {
    truncation: Truncation,
    /// Some user wants it without its box.
    is_unboxed: bool,
}

impl Demand {
    /// Takes in one more need, and says whether that changed anything.
    pub fn raise(&mut self, need: Need) -> bool {
        let unboxes = !matches!(need.form, Form::Held(Input::Exactly(Rep::Tagged) | Input::Selected));
        let raised =
            Demand { truncation: self.truncation.max(need.truncation), is_unboxed: self.is_unboxed || unboxes };
        std::mem::replace(self, raised) != raised
    }

    /// The values of `ty` as the users see them.
    fn sees(self, ty: Type) -> Type {
        if self.truncation <= Truncation::IdentifyZeros { identify_zeros(ty) } else { ty }
    }

    fn wraps(self) -> bool {
        self.truncation <= Truncation::Word32
    }
}

/// What a node is to become.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub op: Operator,
    pub rep: Rep,
    /// How the inputs are to be held for which the operator leaves that open.
    selected: Form,
    /// Whether the sign of a zero is of no account in the first input, and in the others.
    identifies_zeros: [bool; 2],
}

impl Plan {
    pub const NONE: Plan = Plan::new(Operator::Dead, Rep::Tagged);

    const fn new(op: Operator, rep: Rep) -> Plan {
        Plan { op, rep, selected: Form::Held(Input::Selected), identifies_zeros: [false; 2] }
    }

    /// `op`, with the representation that it declares.
    fn declared(op: Operator) -> Plan {
        Plan::new(op, if let Output::Exactly(rep) = op.output() { rep } else { Rep::Tagged })
    }

    fn with_inputs(self, input: Input) -> Plan {
        Plan { selected: Form::Held(input), ..self }
    }

    fn identifying(self, identifies_zeros: [bool; 2]) -> Plan {
        Plan { identifies_zeros, ..self }
    }

    pub fn need(&self, index: usize) -> Need {
        let form = match self.op.input(index) {
            Input::Selected => self.selected,
            input => Form::Held(input),
        };
        let truncation = match form {
            Form::Held(Input::Word32) => Truncation::Word32,
            Form::Held(Input::Exactly(Rep::Int64)) => Truncation::IdentifyZeros,
            _ if self.identifies_zeros[index.min(1)] => Truncation::IdentifyZeros,
            _ => Truncation::Exact,
        };
        Need { form, truncation }
    }
}

/// The narrowest integer representation that holds every value of `ty`.
fn integer_rep(ty: Type) -> Option<Rep> {
    let reps = [(Type::SIGNED32, Rep::Int32), (Type::UNSIGNED32, Rep::Uint32), (Type::SAFE_INTEGER, Rep::Int64)];
    reps.into_iter().find(|(integers, _)| ty.is(*integers)).map(|(_, rep)| rep)
}

/// How values of `ty` are held without a tag, if they are not numbers.
pub(super) fn untagged_rep(ty: Type) -> Option<Rep> {
    let reps = [
        (Type::BOOLEAN, Rep::Bit),
        (Type::RECEIVER, Rep::OBJECT),
        (Type::STRING, Rep::STRING),
        (Type::INTERNAL, Rep::INTERNAL),
    ];
    reps.into_iter().find(|(sort, _)| ty.is(*sort)).map(|(_, rep)| rep)
}

pub(super) fn plan(graph: &Graph, node: NodeId, demand: Demand) -> Plan {
    use Operator::*;
    let op = graph.op(node);
    let input = |index| graph.ty(graph.value(node, index));
    let ignores_sign = demand.truncation <= Truncation::IdentifyZeros;
    let declared = Plan::declared(op);
    match op {
        NumberAdd => additive(graph, node, demand, [Int32Add, Int64Add, Float64Add]),
        NumberSubtract => additive(graph, node, demand, [Int32Sub, Int64Sub, Float64Sub]),
        NumberMultiply => additive(graph, node, demand, [Int32Mul, Int64Mul, Float64Mul]),
        NumberDivide => match word_operands(graph, node) {
            Some(rep) if demand.wraps() => Plan::declared(if rep == Rep::Int32 { Int32Div } else { Uint32Div }),
            _ => Plan::declared(Float64Div).identifying([ignores_sign, false]),
        },
        NumberModulus => remainder(graph, node, demand),
        NumberEqual => comparison(graph, node, [Word32Equal, Word32Equal, Word64Equal, Float64Equal]),
        NumberLessThan => comparison(graph, node, [Int32LessThan, Uint32LessThan, Int64LessThan, Float64LessThan]),
        NumberLessThanOrEqual => comparison(
            graph,
            node,
            [Int32LessThanOrEqual, Uint32LessThanOrEqual, Int64LessThanOrEqual, Float64LessThanOrEqual],
        ),
        NumberFloor | NumberTrunc
            if (op == NumberTrunc || input(0).min() >= 0.0)
                && (demand.wraps() || demand.sees(graph.ty(node)).is(Type::SIGNED32)) =>
        {
            Plan::declared(NumberToInt32)
        }
        NumberFloor | NumberCeil | NumberTrunc | NumberRound | NumberMin | NumberMax => {
            declared.identifying([ignores_sign; 2])
        }
        NumberAbs => declared.identifying([true; 2]),
        NumberToUint8Clamped | Switch if identify_zeros(input(0)).is(Type::SIGNED32) => {
            declared.with_inputs(Input::Exactly(Rep::Int32)).identifying([true; 2])
        }
        NumberToUint8Clamped => declared.with_inputs(Input::Exactly(Rep::Float64)),
        Switch => declared.with_inputs(Input::Exactly(Rep::Tagged)),
        CheckSmi(minus_zero) | CheckSafeInteger(minus_zero) => {
            Plan { selected: Form::NumberOrTagged, ..declared }.identifying([minus_zero == MinusZero::Identify; 2])
        }
        CheckNumber if demand.is_unboxed => Plan::new(op, if demand.wraps() { Rep::Int32 } else { Rep::Float64 }),
        CheckKinds(kinds) if demand.is_unboxed => Plan::new(op, Rep::of_kinds(kinds)),
        ReferenceEqual => {
            let rep = untagged_rep(input(0).union(input(1))).unwrap_or(Rep::Tagged);
            declared.with_inputs(Input::Exactly(rep))
        }
        Phi | Select => {
            let rep = choice_rep(graph, node, demand);
            Plan::new(op, rep).with_inputs(Input::of(rep)).identifying([ignores_sign && op == Phi, ignores_sign])
        }
        TypeGuard(_) => guard(graph, node, demand),
        Parameter(Reg::CALLEE) => Plan::new(op, Rep::OBJECT),
        Parameter(Reg::CONTEXT) => Plan::new(op, Rep::INTERNAL),
        CellConstant(value) => Plan::new(op, Rep::Cell(CellTag::of(value).unwrap_or(CellTag::Internal))),
        _ if declared.rep == Rep::Uint32 && graph.ty(node).is(Type::SIGNED32) && op.opcode().is_pure() => {
            Plan::new(op, Rep::Int32)
        }
        _ => declared,
    }
}

/// The types of both operands, with 0 for -0.
fn operand_types(graph: &Graph, node: NodeId) -> Type {
    let [left, right] = graph.operands(node);
    identify_zeros(graph.ty(left).union(graph.ty(right)))
}

/// The signedness with which words hold both operands. Unsigned division is the quicker.
fn word_operands(graph: &Graph, node: NodeId) -> Option<Rep> {
    let operands = operand_types(graph, node);
    if operands.is(Type::UNSIGNED32) { Some(Rep::Uint32) } else { operands.is(Type::SIGNED32).then_some(Rep::Int32) }
}

/// An operator whose low 32 bits depend only on those of its operands, as long as the result is exact.
fn additive(graph: &Graph, node: NodeId, demand: Demand, [word, long, double]: [Operator; 3]) -> Plan {
    let result = integer_rep(demand.sees(graph.ty(node))).filter(|_| operand_types(graph, node).is(Type::SAFE_INTEGER));
    match result {
        Some(_) if demand.wraps() => Plan::declared(word),
        Some(Rep::Int64) => Plan::declared(long),
        Some(rep) => Plan::new(word, rep),
        None if demand.truncation <= Truncation::IdentifyZeros => Plan::declared(double).identifying([true; 2]),
        None => {
            // Added to anything but -0, the two zeros give the same.
            let [left, right] =
                graph.operands(node).map(|side| double == Operator::Float64Add && !graph.ty(side).may_be_minus_zero());
            Plan::declared(double).identifying([right && !left, left && !right])
        }
    }
}

fn remainder(graph: &Graph, node: NodeId, demand: Demand) -> Plan {
    let result = demand.sees(graph.ty(node));
    // The NaN of a division by 0 wraps to 0, which is what the integer operators give.
    if !operand_types(graph, node).is(Type::SAFE_INTEGER) || !(demand.wraps() || result.is(Type::SAFE_INTEGER)) {
        return Plan::declared(Operator::Float64Mod)
            .identifying([demand.truncation <= Truncation::IdentifyZeros, true]);
    }
    match word_operands(graph, node) {
        Some(Rep::Int32) => Plan::declared(Operator::Int32Mod),
        Some(_) => Plan::new(Operator::Uint32Mod, if result.is(Type::SIGNED32) { Rep::Int32 } else { Rep::Uint32 }),
        None => Plan::declared(Operator::Int64Mod),
    }
}

fn comparison(graph: &Graph, node: NodeId, [signed, unsigned, long, double]: [Operator; 4]) -> Plan {
    let op = match integer_rep(operand_types(graph, node)) {
        Some(Rep::Int32) => signed,
        Some(Rep::Uint32) => unsigned,
        Some(_) => long,
        None => double,
    };
    Plan::declared(op).identifying([true; 2])
}

/// How a number of type `ty` is best held for `demand`.
fn number_rep(ty: Type, demand: Demand) -> Rep {
    if demand.wraps() { Rep::Int32 } else { integer_rep(demand.sees(ty)).unwrap_or(Rep::Float64) }
}

fn choice_rep(graph: &Graph, node: NodeId, demand: Demand) -> Rep {
    let ty = graph.ty(node);
    let is_wanted = demand.is_unboxed || is_loop_phi(graph, node);
    if ty.is(Type::NUMBER) {
        // Boxing on each path keeps an int32 one. But a boxed int32 type promises that none is boxed as a double.
        return if is_wanted || ty.is(Type::SIGNED32) { number_rep(ty, demand) } else { Rep::Tagged };
    }
    match untagged_rep(ty) {
        _ if is_address(graph, node) => Rep::Address,
        Some(rep) if is_wanted || rep == Rep::Bit || rep == Rep::INTERNAL => rep,
        _ => Rep::Tagged,
    }
}

/// Whether the phi or select `node` chooses among addresses, which cannot be boxed.
fn is_address(graph: &Graph, mut node: NodeId) -> bool {
    if !graph.ty(node).maybe(Type::INTERNAL) {
        return false;
    }
    loop {
        node = match graph.opcode(node) {
            Opcode::Phi => graph.value(node, 0),
            Opcode::Select => graph.value(node, 1),
            _ => return graph.op(node).output() == Output::Exactly(Rep::Address),
        }
    }
}

/// A number may be converted ahead of its guard, where the worst outcome is a wrong number that nothing uses. So
/// its guard is no longer needed. Anything else stays boxed until it is past the guard.
fn guard(graph: &Graph, node: NodeId, demand: Demand) -> Plan {
    let (op, ty) = (graph.op(node), graph.ty(node));
    if ty.is(Type::NUMBER) {
        return match number_rep(ty, demand) {
            Rep::Int32 => Plan::declared(Operator::NumberToInt32),
            Rep::Uint32 => Plan::declared(Operator::NumberToUint32),
            rep => Plan::new(op, rep).with_inputs(Input::Exactly(rep)),
        };
    }
    let rep = match graph.op(graph.value(node, 0)).output() {
        Output::Exactly(rep @ Rep::Cell(_)) if untagged_rep(ty) == Some(rep) => rep,
        _ => Rep::Tagged,
    };
    Plan::new(op, rep).with_inputs(Input::Exactly(rep))
}
