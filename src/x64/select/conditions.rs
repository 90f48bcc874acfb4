//! Comparisons, and the branches, checks and conditional moves that absorb them.

use std::mem::offset_of;

use regalloc2::Operand;

use super::super::assembler::Condition::{self, *};
use super::super::assembler::Width::{self, Dword, Qword};
use super::super::instruction::{Comparison, Op, Source, Test};
use super::Selector;
use super::operands::whole;
use crate::bytecode::ValueTest;
use crate::heap::{Chars, Header, JsString, Kinds, Shape, Value};
use crate::ir::{LeadingField, NodeId, Operator, Rep, ShapeSet, Type};

impl Selector<'_> {
    /// Answers whether `op` is a comparison, or uses one.
    pub(super) fn select_condition(&mut self, op: Operator) -> bool {
        match op {
            Operator::DeoptimizeIf(_) | Operator::DeoptimizeUnless(_) => {
                let test = self.test_of(self.inputs::<1>()[0]);
                self.exit_if(if matches!(op, Operator::DeoptimizeIf(_)) { test } else { test.negated() });
            }
            Operator::CheckMaps(shapes) => {
                let test = self.has_shape(self.inputs::<1>()[0], shapes);
                self.exit_if(test.negated());
            }
            Operator::CheckField(leading) => {
                let test = self.has_field(self.inputs::<1>()[0], leading);
                self.exit_if(test.negated());
            }
            Operator::CheckBounds => {
                let test = self.compare(self.inputs(), Dword, AboveOrEqual);
                self.exit_if(test);
            }
            Operator::Select => {
                let [condition, if_true, if_false] = self.inputs();
                let test = self.test_of(condition);
                let [value, start] = [if_true, if_false].map(|arm| {
                    let register = self.register_like(arm, self.node);
                    self.push(Operand::reg_use(register))
                });
                let target = self.define_over_operand(start);
                self.emit(Op::Select { target, test, value });
            }
            _ => {
                let Some(test) = self.test_for(self.node) else { return false };
                let target = self.define();
                self.emit(Op::Set { target, test });
            }
        }
        true
    }

    /// Exits unless the current node's input is of one of the kinds.
    pub(super) fn require_kinds(&mut self, kinds: Kinds) {
        let [value] = self.inputs();
        if !kinds.contains(self.kinds(value)) {
            let test = self.is_of_kinds(value, kinds);
            self.exit_if(test.negated());
        }
    }

    /// The test of whether `condition` holds.
    pub(super) fn test_of(&mut self, condition: NodeId) -> Test {
        let (node, op) = self.producer(condition);
        let is_worth_repeating = !matches!(
            op,
            Operator::StringEqual
                | Operator::StringLessThan
                | Operator::StringLessThanOrEqual
                | Operator::StrictEqual
                | Operator::JSToBoolean
        );
        let may_move = !matches!(op, Operator::CompareMaps(_)) || self.facts[node.index()].epoch == self.epoch;
        let is_in_same_loop = |block| self.schedule[block].loop_header == self.schedule[self.block].loop_header;
        let is_near =
            self.covers(node) || (is_worth_repeating && self.schedule.block_of(node).is_some_and(is_in_same_loop));
        let fused = if is_near && may_move { self.test_for(node) } else { None };
        fused.unwrap_or_else(|| self.is_not_zero(condition))
    }

    fn is_not_zero(&mut self, word: NodeId) -> Test {
        let left = self.read(word);
        Test { comparison: Comparison::Bits { left, right: Source::Register(left) }, condition: NotEqual }
    }

    /// The test that computes `node`, if it is a comparison.
    fn test_for(&mut self, node: NodeId) -> Option<Test> {
        use Operator::*;
        let graph = self.graph;
        let (first, both) = (|| graph.value(node, 0), || graph.operands::<2>(node));
        Some(match graph.op(node) {
            BooleanNot => self.test_of(first()).negated(),
            Word32Equal => self.compare(both(), Dword, Equal),
            Int32LessThan => self.compare(both(), Dword, Less),
            Int32LessThanOrEqual => self.compare(both(), Dword, LessOrEqual),
            Uint32LessThan => self.compare(both(), Dword, Below),
            Uint32LessThanOrEqual => self.compare(both(), Dword, BelowOrEqual),
            Word64Equal => self.compare(both(), Qword, Equal),
            Int64LessThan => self.compare(both(), Qword, Less),
            Int64LessThanOrEqual => self.compare(both(), Qword, LessOrEqual),
            ReferenceEqual => {
                self.compare(both(), if graph.rep(first()) == Rep::Tagged { Qword } else { Dword }, Equal)
            }
            // With the sides swapped, NaN makes these false.
            Float64LessThan | NumberLessThan => self.compare_floats(both(), Above),
            Float64LessThanOrEqual | NumberLessThanOrEqual => self.compare_floats(both(), AboveOrEqual),
            Float64Equal | NumberEqual => self.compare_floats(both(), Equal),
            CompareMaps(shapes) => self.has_shape(first(), shapes),
            ObjectIs(test) => self.passes(first(), test),
            JSToBoolean => {
                let kinds = self.kinds(first());
                Test { comparison: Comparison::Falsy { value: self.read(first()), kinds }, condition: NotEqual }
            }
            StringEqual => self.equals_short_text(both(), false).unwrap_or_else(|| {
                let [left, right] = both().map(|side| self.read(side));
                Test { comparison: Comparison::Strings { left, right }, condition: Equal }
            }),
            op @ (StringLessThan | StringLessThanOrEqual) => {
                let [left, right] = both().map(|side| self.read(side));
                let condition = if op == StringLessThan { Less } else { LessOrEqual };
                Test { comparison: Comparison::StringOrder { left, right }, condition }
            }
            op @ (VectorAny | VectorAll) => self.test_lanes(first(), op == VectorAll),
            StrictEqual => self.strictly_equal(both()),
            _ => return None,
        })
    }

    pub(super) fn compare(&mut self, [left, right]: [NodeId; 2], width: Width, condition: Condition) -> Test {
        let is_swapped = self.constant_bits(left).is_some() && self.constant_bits(right).is_none();
        let (left, right, condition) =
            if is_swapped { (right, left, condition.swapped()) } else { (left, right, condition) };
        let constant = self.constant_bits(right);
        if constant == Some(0)
            && condition == Equal
            && let (and, Operator::Word32And) = self.producer(left)
            && self.covers(and)
        {
            let [left, right] = self.graph.operands(and);
            return Test {
                comparison: Comparison::Bits { left: self.read(left), right: self.integer_source(right, Dword) },
                condition,
            };
        }
        if let Some(value) = constant.map(Value::from_bits).filter(|_| self.graph.rep(right) == Rep::Tagged)
            && [Value::UNDEFINED, Value::NULL, Value::HOLE].contains(&value)
            && self.foldable_load(left, whole(Qword)).is_some()
        {
            return self.is_of_kinds(left, value.kind());
        }
        let right = self.integer_source(right, width);
        let (left, width) = match right {
            Source::Immediate(0..=127)
                if self.foldable_load(left, whole(Width::Byte)).is_some() && !is_signed(condition) =>
            {
                (self.read_or_load(left, whole(Width::Byte)), Width::Byte)
            }
            Source::Immediate(_) => (self.read_or_load(left, whole(width)), width),
            _ => (Source::Register(self.read(left)), width),
        };
        Test { comparison: Comparison::Integers { width, left, right }, condition }
    }

    fn compare_floats(&mut self, [left, right]: [NodeId; 2], condition: Condition) -> Test {
        let is_ordered = self.graph.ty(left).union(self.graph.ty(right)).is(Type::ORDERED_NUMBER);
        let keeps_order = condition == Equal || (is_ordered && self.constant_bits(right).is_some());
        let (left, right, condition) =
            if keeps_order { (left, right, condition.swapped()) } else { (right, left, condition) };
        let (left, right) = (self.read(left), self.float_source(right));
        let minds_nan = condition == Equal && !is_ordered;
        Test {
            comparison: if minds_nan {
                Comparison::FloatsEqual { left, right }
            } else {
                Comparison::Floats { left, right }
            },
            condition,
        }
    }

    pub(super) fn strictly_equal(&mut self, [left, right]: [NodeId; 2]) -> Test {
        let has_look_alikes = |side| self.kinds(side).intersects(Kinds::NUMBER | Kinds::STRING | Kinds::BIGINT);
        if !has_look_alikes(left) || !has_look_alikes(right) {
            return self.compare([left, right], Qword, Equal);
        }
        let doubts = |side| (self.kinds(side) & (Kinds::NUMBER | Kinds::STRING | Kinds::BIGINT)).bits().count_ones();
        let [left, right] = if doubts(right) < doubts(left) { [right, left] } else { [left, right] };
        self.equals_short_text([left, right], true).unwrap_or_else(|| Test {
            comparison: Comparison::Values { left: self.read(left), right: self.read(right), kinds: self.kinds(left) },
            condition: Equal,
        })
    }

    /// The comparison with a constant string, if one side is that and its characters fit a word.
    fn equals_short_text(&mut self, [left, right]: [NodeId; 2], is_boxed: bool) -> Option<Test> {
        let short_text = |side| {
            let string = match self.graph.op(self.producer(side).0) {
                Operator::CellConstant(value) => value.as_string(),
                _ => self.graph.boxed_constant(self.producer(side).0)?.as_string(),
            };
            let string = string.filter(|&string| self.vm[string].has(JsString::INTERNED))?;
            let (Chars::Latin1(units), mut text) = (self.vm.flat_chars(string), [0; 8]) else { return None };
            text.get_mut(..units.len())?.copy_from_slice(units);
            Some((string, units.len() as u8, text))
        };
        let (other, (string, length, text)) =
            short_text(right).map(|text| (left, text)).or_else(|| Some((right, short_text(left)?)))?;
        self.name_cell(string.into(), string.offset().into(), "");
        let comparison =
            Comparison::Text { value: self.read(other), is_boxed, constant: string.offset(), length, text };
        Some(Test { comparison, condition: Equal })
    }

    pub(super) fn has_shape(&mut self, object: NodeId, shapes: ShapeSet) -> Test {
        shapes.iter().for_each(|shape| self.name_cell(Value::internal(shape), shape.offset().into(), ""));
        let word = self.field_address(object, offset_of!(Header, word) as u32);
        Test { comparison: Comparison::Shapes { word, shapes }, condition: Equal }
    }

    fn has_field(&mut self, object: NodeId, LeadingField { field, position }: LeadingField) -> Test {
        self.name_cell(Value::internal(field), field.offset().into(), "");
        let word = self.field_address(object, offset_of!(Header, word) as u32);
        let offset = (offset_of!(Shape, leading_fields) + usize::from(position) * size_of_val(&field)) as u32;
        Test { comparison: Comparison::InShape { word, offset, expected: field.offset() }, condition: Equal }
    }

    fn passes(&mut self, value: NodeId, test: ValueTest) -> Test {
        let kinds = match test {
            ValueTest::Undefined => Kinds::UNDEFINED,
            ValueTest::Null => Kinds::NULL,
            ValueTest::Nullish => Kinds::NULLISH,
            ValueTest::Hole => Kinds::HOLE,
            ValueTest::Boolean => Kinds::BOOLEAN,
            ValueTest::Number => Kinds::NUMBER,
            ValueTest::String => Kinds::STRING,
            ValueTest::Symbol => Kinds::SYMBOL,
            ValueTest::BigInt => Kinds::BIGINT,
            ValueTest::Receiver => Kinds::OBJECT,
            ValueTest::Object => {
                return Test { comparison: Comparison::TypeOfObject { value: self.read(value) }, condition: Below };
            }
            ValueTest::Callable => {
                return Test { comparison: Comparison::Callable { value: self.read(value) }, condition: AboveOrEqual };
            }
        };
        self.is_of_kinds(value, kinds)
    }

    /// One comparison of the tag, where the kinds that the value can have allow it.
    pub(super) fn is_of_kinds(&mut self, node: NodeId, kinds: Kinds) -> Test {
        let (wanted, others) = ((self.kinds(node) & kinds).bits(), (self.kinds(node) - kinds).bits());
        let value = self.read_or_load(node, whole(Qword));
        let oddball =
            [Value::UNDEFINED, Value::NULL, Value::HOLE].into_iter().find(|oddball| oddball.kind().bits() == wanted);
        if let (Some(oddball), Source::Register(_)) = (oddball, value) {
            self.name_cell(oddball, oddball.bits(), "");
            return Test {
                comparison: Comparison::Integers { width: Qword, left: value, right: Source::Constant(oddball.bits()) },
                condition: Equal,
            };
        }
        let tag_of = |bit: u32| Value::TAG_INT32 - 1 + bit;
        let has_one_tag = |bits: u16| bits.is_power_of_two() && bits != Kinds::DOUBLE.bits();
        let (tag, condition) = match (wanted.checked_ilog2(), others.checked_ilog2()) {
            _ if has_one_tag(wanted) => (tag_of(wanted.ilog2()), Equal),
            _ if has_one_tag(others) => (tag_of(others.ilog2()), NotEqual),
            (Some(highest), Some(_)) if highest < others.trailing_zeros() => (tag_of(highest + 1), Below),
            (Some(_), Some(highest)) if highest < wanted.trailing_zeros() => (tag_of(highest + 1), AboveOrEqual),
            _ => return Test { comparison: Comparison::Kinds { value, kinds }, condition: Equal },
        };
        Test { comparison: Comparison::Tag { value, tag }, condition }
    }
}

fn is_signed(condition: Condition) -> bool {
    matches!(condition, Less | LessOrEqual | Greater | GreaterOrEqual)
}
