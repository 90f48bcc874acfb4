//! Spells out checks, and the operators with special cases, as plain terms and bails.

use super::flatten::Flattener;
use super::terms::{Source, Step, TermId, Variation};
use super::{Attempt, Reason, Refusal};
use crate::bytecode::ValueTest;
use crate::ir::Operator::*;
use crate::ir::{MinusZero, NodeId, Operator, Output, Rep, Slot};

/// With a longer stride, an index could wrap around between the first turn and the last.
pub(super) const MAX_STRIDE: u32 = 1 << 16;

impl Flattener<'_, '_> {
    /// Bails where the check `node` would deoptimize, and gives its value.
    pub fn check(&mut self, node: NodeId, inputs: &[TermId]) -> Attempt<Option<TermId>> {
        let op = self.cx.graph.op(node);
        let (fails, value) = match (op, inputs) {
            (DeoptimizeIf(_), &[condition]) => (condition, None),
            (DeoptimizeUnless(_), &[condition]) => (self.not(condition), None),
            (CheckMaps(shapes), &[object]) => {
                let has_shape = self.read_fixed(node, CompareMaps(shapes), object)?;
                (self.not(has_shape), None)
            }
            (CheckReceiver, &[value]) => {
                let is_object = self.terms.pure(ObjectIs(ValueTest::Receiver), &[value]);
                (self.not(is_object), Some(self.terms.pure(Change { from: Rep::Tagged, to: Rep::OBJECT }, &[value])))
            }
            // Its load has been made one of doubles.
            (CheckNumber | CheckKinds(_), &[value]) if self.terms[value].rep == Rep::Float64 => return Ok(Some(value)),
            (CheckBounds, &[index, length]) => {
                self.bail_unless_within(index, length);
                return Ok(Some(self.terms.pure(NumberToInt32, &[index])));
            }
            (CheckedInt32Add, &[left, right]) => return Ok(Some(self.without_overflow(Int32Add, left, right))),
            (CheckedInt32Sub, &[left, right]) => return Ok(Some(self.without_overflow(Int32Sub, left, right))),
            (CheckedInt32Mul(minus_zero), &[left, right]) => {
                return Ok(Some(self.exact_product(left, right, minus_zero)));
            }
            _ => return Err(Refusal(Reason::ScalarOperator, node)),
        };
        self.bail_if(fails, false);
        Ok(value)
    }

    /// Reads from an object that every turn would read.
    pub fn read_fixed(&mut self, node: NodeId, op: Operator, object: TermId) -> Attempt<TermId> {
        let is_element = matches!(op, LoadField(access) if matches!(access.slot, Slot::Element(_)));
        match op.output() {
            Output::Exactly(rep)
                if self.predicate.is_none() && !is_element && self.terms[object].variation < Variation::Serial =>
            {
                let read = self.terms.add(Source::Read(op), &[object], rep, node);
                self.steps.push(Step::Read(read));
                Ok(read)
            }
            _ => Err(Refusal(Reason::ScalarOperator, node)),
        }
    }

    /// Even on a turn that does not get here, since the access is made all the same.
    pub fn bail_unless_within(&mut self, index: TermId, length: TermId) {
        let moves_steadily = self.terms.as_sum(index).is_some_and(|sum| sum.stride.unsigned_abs() <= MAX_STRIDE);
        let at_ends = moves_steadily && self.terms[length].variation <= Variation::Uniform;
        let condition = self.terms.pure(Uint32LessThanOrEqual, &[length, index]);
        self.steps.push(Step::Bail { condition, at_ends });
    }

    pub fn bail_if_nan(&mut self, number: TermId) {
        let is_ordered = self.terms.pure(Float64Equal, &[number, number]);
        let condition = self.not(is_ordered);
        self.steps.push(Step::Bail { condition, at_ends: false });
    }

    fn is_steady(&self, term: TermId) -> bool {
        match self.terms[term].source {
            Source::Pure(NumberToInt32) => self.is_steady(self.terms[term].inputs[0]),
            _ => self.terms[term].is_steady || self.terms[term].variation <= Variation::Uniform,
        }
    }

    /// Bails if `fails`, and notes that `result` otherwise `is_steady`.
    fn bail_on_overflow(&mut self, fails: TermId, result: TermId, is_steady: bool) {
        self.bail_if(fails, is_steady);
        // No read rests on it, and it may need the later reads of earlier turns.
        if self.terms[fails].variation == Variation::Serial && self.nesting == 0 {
            self.last_steps.extend(self.steps.pop());
        }
        self.terms.get_mut(result).is_steady |= is_steady && self.predicate.is_none();
    }

    fn is_negative(&mut self, word: TermId) -> TermId {
        let zero = self.word(0);
        self.terms.pure(Int32LessThan, &[word, zero])
    }

    /// A sum has overflowed if its sign is that of neither operand.
    fn without_overflow(&mut self, op: Operator, left: TermId, right: TermId) -> TermId {
        let result = self.terms.pure(op, &[left, right]);
        let pairs = [[left, result], if op == Int32Add { [right, result] } else { [left, right] }];
        let differences = pairs.map(|pair| self.terms.pure(Word32Xor, &pair));
        let both = self.terms.pure(Word32And, &differences);
        let fails = self.is_negative(both);
        self.bail_on_overflow(fails, result, self.is_steady(left) && self.is_steady(right));
        result
    }

    fn exact_product(&mut self, left: TermId, right: TermId, minus_zero: MinusZero) -> TermId {
        let product = self.terms.pure(Int32Mul, &[left, right]);
        let [wide_left, wide_right, wrapped] = [left, right, product].map(|word| {
            let signed = self.terms.pure(NumberToInt32, &[word]);
            self.terms.pure(Change { from: Rep::Int32, to: Rep::Float64 }, &[signed])
        });
        let exact = self.terms.pure(Float64Mul, &[wide_left, wide_right]);
        let fits = self.terms.pure(Float64Equal, &[exact, wrapped]);
        let has_fixed_factor = self.terms[left].variation.min(self.terms[right].variation) <= Variation::Uniform;
        let fails = self.not(fits);
        self.bail_on_overflow(fails, product, has_fixed_factor && self.is_steady(left) && self.is_steady(right));
        if minus_zero == MinusZero::Deoptimize {
            let (zero, signs) = (self.word(0), self.terms.pure(Word32Or, &[left, right]));
            let (is_zero, has_sign) = (self.terms.pure(Word32Equal, &[product, zero]), self.is_negative(signs));
            let is_minus_zero = self.and(is_zero, has_sign);
            self.bail_if(is_minus_zero, false);
        }
        product
    }

    /// The pure `op` in terms whose vector instructions have no special cases, unless its own have none.
    pub fn spell_out(&mut self, op: Operator, inputs: &[TermId]) -> Option<TermId> {
        let first = inputs[0];
        Some(match op {
            TypeGuard(_) => first,
            BooleanNot => self.not(first),
            BooleanToNumber | Change { from: Rep::Bit, to: Rep::Int32 } => {
                let [one, zero] = [1, 0].map(|word| self.word(word));
                self.terms.pure(Select, &[first, one, zero])
            }
            Word32Shl | Word32Sar | Word32Shr
                if self.terms.constant(inputs[1]).is_none_or(|count| count & !31 != 0) =>
            {
                let mask = self.word(31);
                let count = self.terms.pure(Word32And, &[inputs[1], mask]);
                self.terms.pure(op, &[first, count])
            }
            NumberMin | NumberMax => {
                let sum = self.terms.pure(Float64Add, inputs);
                self.bail_if_nan(sum);
                return None;
            }
            TruncateToWord32 { from: Rep::Float64 } => {
                let (size, limit) = (self.terms.pure(NumberAbs, &[first]), self.double(-f64::from(i32::MIN)));
                let fits = self.terms.pure(Float64LessThan, &[size, limit]);
                let condition = self.not(fits);
                self.steps.push(Step::Bail { condition, at_ends: false });
                let whole = self.terms.pure(NumberTrunc, &[first]);
                self.terms.pure(Change { from: Rep::Float64, to: Rep::Int32 }, &[whole])
            }
            NumberToUint8Clamped => {
                let is_double = self.terms[first].rep == Rep::Float64;
                let less = if is_double { Float64LessThan } else { Int32LessThan };
                let [least, most] =
                    [0, 255].map(|limit| if is_double { self.double(limit.into()) } else { self.word(limit) });
                let is_positive = self.terms.pure(less, &[least, first]);
                let raised = self.terms.pure(Select, &[is_positive, first, least]);
                let is_small = self.terms.pure(less, &[raised, most]);
                let clamped = self.terms.pure(Select, &[is_small, raised, most]);
                if is_double { self.terms.pure(op, &[clamped]) } else { clamped }
            }
            _ => return None,
        })
    }
}
