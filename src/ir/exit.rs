//! Leaving optimized code: what an exit needs, and the frames that it makes of that.
//!
//! An exit is a node with a frame state. A check or a Deoptimize leaves eagerly, to that state. A call leaves lazily,
//! to the state after its instruction. The evaluator and machine code differ only in where they keep the values.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Effects, Float, FrameStateInfo, Graph, NodeId, Opcode, Operator, Origin, Resume, Storage};
use crate::bytecode::Reg;
use crate::heap::{Cell, CodeId, Gc, Value};
use crate::runtime::{
    CodePoint, DeoptField, DeoptFrame, DeoptValue, Deoptimization, JsResult, Resumption, VirtualCell, Vm,
};

/// Is told of each exit just before its frames are rebuilt: the code, the node, and whether the exit is lazy.
pub type ExitHook = Rc<dyn Fn(&mut Vm, CodeId, NodeId, bool, &Deoptimization)>;

/// One step of the walk over an exit's states.
enum Step {
    /// The next frame outwards.
    Frame(Origin),
    /// `node` is in a register of the latest frame.
    Register(Reg, NodeId),
    /// `node` is in a field of the cell with this layout.
    Field { layout: u32, field: usize, node: NodeId },
}

impl Graph {
    /// The value of any constant node, boxed. An address is its offset, as an int32.
    pub fn boxed_constant(&self, node: NodeId) -> Option<Value> {
        Some(match self.op(node) {
            Operator::NumberConstant(Float(number)) | Operator::Float64Constant(Float(number)) => Value::number(number),
            Operator::HeapConstant(value) | Operator::CellConstant(value) => value,
            Operator::Int32Constant(word) if self.rep(node) == super::Rep::Uint32 => Value::uint32(word as u32),
            Operator::Int32Constant(word) => Value::int32(word),
            Operator::Int64Constant(integer) => Value::number(integer as f64),
            Operator::BitConstant(bit) => Value::boolean(bit),
            Operator::DataConstant { offset, .. } => Value::int32(offset as i32),
            Operator::Dead => Value::UNDEFINED,
            _ => return None,
        })
    }

    pub fn code_point(&self, origin: Origin) -> CodePoint {
        CodePoint { code: self.function(origin.function).code, pc: origin.pc }
    }

    /// Where each frame stands while `node` runs, innermost first.
    pub fn code_points(&self, node: NodeId) -> impl Iterator<Item = CodePoint> {
        self.inlining_chain(self.origin(node)).map(|origin| self.code_point(origin))
    }

    /// Visits the nodes whose values the exit at `node` needs, but for constants. A node may come more than once.
    pub fn for_each_exit_value(&self, node: NodeId, mut visit: impl FnMut(NodeId)) {
        self.walk_exit(node, |step| match step {
            Step::Register(_, node) | Step::Field { node, .. } => {
                let opcode = self.opcode(node);
                if !opcode.is_constant() && !matches!(opcode, Opcode::ObjectState | Opcode::Dead) {
                    visit(node);
                }
            }
            Step::Frame(_) => {}
        });
    }

    /// The frames for the exit at `node`. `outcome` is how its call ended, if it is one.
    ///
    /// `read` gives a node's value, boxed. It is asked in the order of [`Graph::for_each_exit_value`].
    pub fn describe_exit(
        &self,
        node: NodeId,
        outcome: Option<JsResult<Value>>,
        mut read: impl FnMut(NodeId) -> Value,
    ) -> Deoptimization {
        let (mut frames, mut cells, mut layouts) = (Vec::new(), Vec::new(), Vec::new());
        let mut cell_of = |cells: &mut Vec<VirtualCell>, layout: u32| {
            layouts.iter().position(|&known| known == layout).unwrap_or_else(|| {
                let super::Allocation { kind, word, bytes, .. } = self.object_layouts[layout as usize].allocation;
                layouts.push(layout);
                cells.push(VirtualCell { kind, word, bytes, fields: Vec::new() });
                cells.len() - 1
            })
        };
        self.walk_exit(node, |step| {
            let node = match step {
                Step::Frame(at) => {
                    return frames.push(DeoptFrame { point: self.code_point(at), registers: Vec::new() });
                }
                Step::Register(_, node) | Step::Field { node, .. } => node,
            };
            let value = match self.op(node) {
                Operator::ObjectState { layout } => DeoptValue::Cell(cell_of(&mut cells, layout)),
                _ => DeoptValue::Value(self.boxed_constant(node).unwrap_or_else(|| read(node))),
            };
            match (step, frames.last_mut()) {
                (Step::Register(register, _), Some(frame)) => frame.registers.push((register, value)),
                (Step::Field { layout, field, .. }, _) => {
                    let access = self.object_layouts[layout as usize].fields[field];
                    let cell = cell_of(&mut cells, layout);
                    cells[cell].fields.push((access.offset, stored_as(access.storage, value)));
                }
                _ => unreachable!("a frame comes before its registers"),
            }
        });
        frames.reverse();
        let resumption = match (outcome, self.exit_info(node).resume) {
            (None, _) => Resumption::Before,
            (Some(Err(_)), _) => Resumption::Throwing,
            (Some(Ok(number)), Resume::AfterToInt32) => Resumption::AfterToInt32(number),
            (Some(Ok(result)), _) => Resumption::After(DeoptValue::Value(result)),
        };
        Deoptimization { frames, resumption, cells }
    }

    /// The state that the innermost frame of the exit at `node` goes on from.
    fn exit_info(&self, node: NodeId) -> FrameStateInfo {
        let info = self.state_info(self.frame_state(node).expect("an exit has a frame state"));
        let is_call = self.opcode(node).effects() == Effects::Calls;
        if is_call && info.resume == Resume::Before { FrameStateInfo { resume: Resume::After, ..info } } else { info }
    }

    fn walk_exit(&self, exit: NodeId, mut visit: impl FnMut(Step)) {
        // Each cell is described once, by the first of its object states that has values.
        let mut objects = SmallVec::<[NodeId; 8]>::new();
        let meet = |objects: &mut SmallVec<[NodeId; 8]>, node: NodeId| {
            if self.opcode(node) == Opcode::ObjectState
                && !self.values(node).is_empty()
                && objects.iter().all(|&known| self.op(known) != self.op(node))
            {
                objects.push(node);
            }
        };
        let mut wanted = Some(self.exit_info(exit));
        for state in std::iter::successors(self.frame_state(exit), |&state| self.frame_state(state)) {
            let info = self.state_info(state);
            let mut kept =
                wanted.take().filter(|&wanted| wanted != info).map(|after| self.state_registers(after).peekable());
            visit(Step::Frame(info.at));
            for (register, &node) in self.state_registers(info).zip(self.values(state)) {
                // An object state in a register that is dropped may still be the only description of its cell.
                if kept.as_mut().is_none_or(|kept| kept.next_if_eq(&register).is_some()) {
                    visit(Step::Register(register, node));
                }
                meet(&mut objects, node);
            }
        }
        let mut next = 0;
        while let Some(&object) = objects.get(next) {
            next += 1;
            let Operator::ObjectState { layout } = self.op(object) else { continue };
            for (field, &node) in self.values(object).iter().enumerate() {
                visit(Step::Field { layout, field, node });
                meet(&mut objects, node);
            }
        }
    }

    /// Visits the cells that the graph's functions and operators name, which must live as long as its code.
    pub fn for_each_cell(&self, nodes: impl Iterator<Item = NodeId>, mut visit: impl FnMut(Gc<Cell>)) {
        let mut visit = |cell: Option<Gc<Cell>>| cell.into_iter().for_each(&mut visit);
        self.functions.iter().for_each(|function| visit(Some(function.code.erase())));
        self.object_layouts.iter().for_each(|layout| visit(layout.allocation.shape().map(Gc::erase)));
        for node in nodes {
            match self.op(node) {
                Operator::HeapConstant(value)
                | Operator::CellConstant(value)
                | Operator::DataConstant { array: value, .. } => visit(value.as_cell()),
                Operator::JSLoadGlobal { name, .. }
                | Operator::JSStoreGlobal { name }
                | Operator::JSCheckInitialized { name }
                | Operator::JSLoadNamed { name }
                | Operator::JSLoadNamedFromSuper { name }
                | Operator::JSStoreNamed { name }
                | Operator::JSDefineNamedOwnProperty { name } => visit(name.raw().as_cell()),
                Operator::JSCreateClosure(code)
                | Operator::JSCall(super::Target::Code(code))
                | Operator::JSConstruct(super::Target::Code(code)) => visit(Some(code.erase())),
                Operator::CheckMaps(shapes) | Operator::CompareMaps(shapes) => {
                    shapes.iter().for_each(|shape| visit(Some(shape.erase())))
                }
                Operator::CheckField(leading) => visit(Some(leading.field.erase())),
                Operator::TransitionElementsKind { from, to } => {
                    [from, to].map(Gc::erase).map(Some).into_iter().for_each(&mut visit)
                }
                Operator::Allocate(allocation) => visit(allocation.shape().map(Gc::erase)),
                Operator::LoadField(access) | Operator::StoreField(access) => match access.slot {
                    super::Slot::Property(key) => visit(key.raw().as_cell()),
                    super::Slot::CellValue(cell) => visit(Some(cell.erase())),
                    _ => {}
                },
                _ => {}
            }
        }
    }
}

/// What a field that is stored as `storage` holds, when it is given `value`.
fn stored_as(storage: Storage, value: DeoptValue) -> DeoptField {
    let value = match value {
        // An int32 may have been held as a double, and its field may take no doubles.
        DeoptValue::Value(value) => DeoptValue::Value(super::held_as(storage.rep(), value.normalized())),
        cell => cell,
    };
    match storage {
        Storage::Boxed(_) => DeoptField::Value(value),
        Storage::Bare(_) | Storage::Byte => DeoptField::Payload(value),
    }
}
