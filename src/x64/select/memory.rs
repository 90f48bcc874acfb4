//! Loads, stores, allocation and strings.

use std::mem::offset_of;

use regalloc2::{Operand, RegClass, VReg};

use super::super::assembler::Width::{Byte, Dword, Qword, Word};
use super::super::assembler::{Alu, Condition, Extension};
use super::super::instruction::{Address, At, Comparison, Op, Source, Test, Transfer};
use super::Selector;
use super::operands::whole;
use crate::heap::{
    CellKind, Context, Header, Kinds, Object, SINGLE_CHARACTER_STRIDE, SINGLE_CHARACTER_STRINGS, Value, ValueList,
};
use crate::ir::{FieldAccess, NodeId, Opcode, Operator, Rep, ShapeSet, Slot, Storage, Type};

/// How many additions of constants an address takes in.
const MOST_FOLDED_SUMS: usize = 3;

impl Selector<'_> {
    /// Answers whether `op` touches the heap, and has instructions of its own.
    pub(super) fn select_memory(&mut self, op: Operator) -> bool {
        match op {
            Operator::LoadField(_)
            | Operator::LoadElement(_)
            | Operator::LoadTypedElement(_)
            | Operator::StringLength => return self.load(op),
            Operator::StoreField(access) => self.store(access.written(), access.has_barrier),
            Operator::StoreElement(access) => self.store(access.written(), access.has_barrier),
            Operator::StoreTypedElement(kind) => {
                let Some(transfer) = element_transfer(kind) else { return false };
                let value = self.inputs::<4>()[3];
                let source = if matches!(transfer, Transfer::Integer(_)) {
                    self.stored_word(value)
                } else {
                    Source::Register(self.read(value))
                };
                let address = self.address_of(self.node);
                self.emit(Op::Store { transfer, address, source });
            }
            Operator::LoadDataViewElement { kind, is_little_endian } => {
                let Some(transfer) = element_transfer(kind) else { return false };
                let (address, target) = (self.address_of(self.node), self.define());
                let is_reversed = !is_little_endian && kind.element_shift() > 0;
                self.emit(if is_reversed {
                    Op::LoadReversed { transfer, target, address }
                } else {
                    Op::Load { transfer, target, address }
                });
            }
            Operator::StoreDataViewElement { kind, is_little_endian } => {
                let Some(transfer) = element_transfer(kind) else { return false };
                let (value, address) = (self.read(self.inputs::<4>()[3]), self.address_of(self.node));
                self.emit(match is_little_endian || kind.element_shift() == 0 {
                    true => Op::Store { transfer, address, source: Source::Register(value) },
                    false => Op::StoreReversed { transfer, address, value },
                });
            }
            Operator::JSLoadContext { depth, slot, .. } => {
                let (address, target) = (self.context_slot(depth, slot).1, self.define());
                self.emit(Op::Load { transfer: whole(Qword), target, address });
            }
            Operator::JSStoreContext { depth, slot } => {
                let (source, address) =
                    (Source::Register(self.read(self.inputs::<2>()[1])), self.context_slot(depth, slot).1);
                self.emit(Op::Store { transfer: whole(Qword), address, source });
                let owner = self.context_slot(depth, slot).0;
                self.emit(Op::Barrier { owner, slot: None });
            }
            Operator::Allocate(allocation) => {
                let (header, target) = (allocation.header(), self.define());
                match allocation.shape() {
                    Some(shape) => self.name_cell(Value::internal(shape), header, ".header"),
                    None => self.names.give(self.node, header, || {
                        format!("<{} of {}>.header", allocation.kind.name(), allocation.word)
                    }),
                }
                self.emit_as(Op::Allocate { target, header, bytes: allocation.bytes }, true);
            }
            Operator::StringCharCodeAt => {
                let ([string, index], target) = (self.inputs().map(|input| self.read(input)), self.define());
                self.emit(Op::CharCodeAt { target, string, index });
            }
            Operator::StringFromSingleCharCode => self.single_character(),
            Operator::TypeOf => {
                let (value, target) = (self.read(self.inputs::<1>()[0]), self.define());
                self.emit(Op::TypeOf { target, value });
            }
            Operator::PlainPrimitiveToNumber if self.graph.rep(self.node) == Rep::Tagged => {
                let [value] = self.inputs();
                if (Kinds::NUMBER | Kinds::NULLISH | Kinds::BOOLEAN).contains(self.kinds(value)) {
                    let (value, target) = (self.read(value), self.define());
                    self.emit(Op::OddballToNumber { target, value });
                    return true;
                }
                let (usual, is_number) = (self.register_of(value), self.is_of_kinds(value, Kinds::NUMBER));
                self.operate_if(is_number.negated(), Some(usual));
            }
            Operator::HasInPrototypeChain => {
                let [value, prototype] = self.inputs();
                let prototype =
                    self.constant_source(prototype, Dword).unwrap_or_else(|| Source::Register(self.read(prototype)));
                let op = Op::HasInPrototypeChain {
                    kinds: self.kinds(value),
                    value: self.read(value),
                    prototype,
                    target: self.define_early(),
                };
                self.add_exit();
                self.emit(op);
            }
            Operator::TransitionElementsKind { from, .. } => {
                let test = self.has_shape(self.inputs::<1>()[0], ShapeSet::of(from));
                self.operate_if(test, None);
            }
            Operator::MaybeGrowFastElements => {
                let [_, elements, index] = self.inputs();
                let left = Source::Register(self.read(index));
                let right = Source::Memory(self.field_address(elements, offset_of!(Header, word) as u32));
                let comparison = Comparison::Integers { width: Dword, left, right };
                let elements = self.register_of(elements);
                self.operate_if(Test { comparison, condition: Condition::AboveOrEqual }, Some(elements));
            }
            Operator::ExtendPropertiesBackingStore { index } => {
                let object = self.register_of(self.inputs::<1>()[0]);
                let list = self.load_link(object, offset_of!(Object, properties));
                let left = Source::Memory(field(self.push(Operand::reg_use(list)), offset_of!(Header, word) as u32));
                let comparison = Comparison::Integers { width: Dword, left, right: Source::Immediate(index as i32) };
                self.operate_if(Test { comparison, condition: Condition::BelowOrEqual }, Some(list));
            }
            _ => return false,
        }
        true
    }

    /// Leaves the node to the runtime if `test` holds. Otherwise its result is `usual`.
    fn operate_if(&mut self, test: Test, usual: Option<VReg>) {
        let target = usual.map(|usual| {
            let usual = self.push(Operand::reg_use(usual));
            self.define_over_operand(usual)
        });
        self.hold_inputs();
        self.emit(Op::Operate { target, only_if: Some(test) });
    }

    fn single_character(&mut self) {
        let [code] = self.inputs();
        let [scaled, string] = [(); 2].map(|()| self.temporary(RegClass::Int));
        let (register, right) = (self.register_of(code), Source::Immediate(SINGLE_CHARACTER_STRIDE as i32));
        let op = Op::Multiply {
            width: Dword,
            target: At(0),
            left: At(1),
            right,
            checking: super::super::instruction::Checking::Wrap,
        };
        self.emit_first(op, &[Operand::reg_def(scaled), Operand::reg_use(register)]);
        self.names.give(self.node, SINGLE_CHARACTER_STRINGS.into(), || "single_characters".to_owned());
        let right = Source::Immediate(SINGLE_CHARACTER_STRINGS as i32);
        let op = Op::Alu { op: Alu::Add, width: Dword, target: At(0), right, exits_on_overflow: false };
        self.emit_first(op, &[Operand::reg_reuse_def(string, 1), Operand::reg_use(scaled)]);
        let comparison = Comparison::Integers {
            width: Dword,
            left: Source::Register(self.read(code)),
            right: Source::Immediate(0xFF),
        };
        self.operate_if(Test { comparison, condition: Condition::Above }, Some(string));
    }

    /// The cell that a field of `cell` names.
    pub(super) fn load_link(&mut self, cell: VReg, offset: usize) -> VReg {
        let link = self.temporary(RegClass::Int);
        self.load_link_into(link, cell, offset);
        link
    }

    pub(super) fn load_link_into(&mut self, link: VReg, cell: VReg, offset: usize) {
        let op = Op::Load { transfer: whole(Dword), target: At(0), address: field(At(1), offset as u32) };
        self.emit_first(op, &[Operand::reg_def(link), Operand::reg_use(cell)]);
    }

    /// The addresses of a context up the chain, and of one of its slots.
    fn context_slot(&mut self, depth: u16, slot: u32) -> (Address, Address) {
        let innermost = self.register_of(self.inputs::<1>()[0]);
        let context = (0..depth).fold(innermost, |context, _| self.load_link(context, offset_of!(Context, parent)));
        let context = self.push(Operand::reg_use(context));
        (field(context, 0), field(context, FieldAccess::context_slot(slot).offset))
    }

    fn load(&mut self, op: Operator) -> bool {
        let rep = self.graph.rep(self.node);
        if let Some(transfer) = transfer_of(op) {
            let (address, target) = (self.address_of(self.node), self.define());
            self.emit(Op::Load { transfer, target, address });
        } else if rep == Rep::Address {
            let (address, offset) = (self.address_of(self.node), self.temporary(RegClass::Int));
            let target = self.push(Operand::reg_def(offset));
            self.emit(Op::Load { transfer: whole(Dword), target, address });
            let (address, target) = (field(self.push(Operand::reg_use(offset)), 0), self.define());
            self.emit(Op::Lea { width: Qword, target, address });
        } else if matches!(op, Operator::LoadTypedElement(_)) {
            return false;
        } else {
            let (source, target) = (Source::Memory(self.address_of(self.node)), self.define());
            self.emit(Op::UnboxNumber { to: rep, target, source, kinds: Kinds::NUMBER });
        }
        true
    }

    /// The load that gives `node`, if the instruction that is being put together may do it instead.
    pub(super) fn foldable_load(&self, node: NodeId, transfer: Transfer) -> Option<NodeId> {
        let load = self.facts[node.index()].same_as;
        let facts = &self.facts[load.index()];
        let is_worth_it = facts.use_count == 1 || (!facts.is_used_whole && transfer == whole(Qword));
        let is_movable = facts.epoch == self.epoch && is_worth_it && !facts.is_needed && load != self.node;
        (is_movable && transfer_of(self.graph.op(load)) == Some(transfer)).then_some(load)
    }

    fn store(&mut self, storage: Storage, has_barrier: bool) {
        let inputs = self.graph.values(self.node);
        let (owner, mut value) = (inputs[0], inputs[inputs.len() - 1]);
        if let (change, Operator::Change { from: Rep::Float64, to: Rep::Tagged }) = self.producer(value)
            && self.graph.ty(change).may_be_fraction()
        {
            value = self.graph.value(change, 0);
        }
        let rep = self.graph.rep(value);
        let (transfer, source) = match storage {
            Storage::Byte => (whole(Byte), self.stored_word(value)),
            Storage::Bare(_) => (whole(Dword), self.stored_word(value)),
            Storage::Boxed(_) if rep == Rep::Float64 => {
                let register = self.canonical_register(value);
                (Transfer::Double, Source::Register(self.push(Operand::reg_use(register))))
            }
            Storage::Boxed(stored) => {
                let register = self.boxed_register(value, stored);
                (whole(Qword), Source::Register(self.push(Operand::reg_use(register))))
            }
        };
        let address = self.address_of(self.node);
        self.emit(Op::Store { transfer, address, source });

        // Constants live as long as this code, but may be young. Only those in the fixed area never die.
        let is_immortal =
            self.constant_bits(value).is_some_and(|bits| (bits as u32 as usize) < size_of::<crate::heap::FixedArea>());
        let may_be_cell =
            if rep == Rep::Tagged { self.kinds(value).intersects(Kinds::CELL) } else { rep.may_be_cell() };
        if has_barrier && may_be_cell && !is_immortal {
            let owner = self.field_address(owner, 0);
            self.name_constant_part(inputs[0], offset_of!(Header, collector) as i32);
            self.name_constant_part(inputs[0], offset_of!(Header, size) as i32);
            let slot = self.stores_to_list().then(|| self.address_of(self.node));
            self.emit(Op::Barrier { owner, slot });
        }
    }

    /// Whether the current store goes to a list that may be large. One of properties never is.
    fn stores_to_list(&self) -> bool {
        match self.graph.op(self.node) {
            Operator::StoreField(access) => matches!(access.slot, Slot::Element(_)),
            _ => true,
        }
    }

    fn stored_word(&mut self, value: NodeId) -> Source {
        self.constant_source(value, Dword).unwrap_or_else(|| Source::Register(self.read(value)))
    }

    /// A field's or an element's place, as `cell + 8 * index + offset` with what is constant in the offset.
    pub(super) fn parts_of(&self, access: NodeId) -> (Option<NodeId>, Option<NodeId>, u32) {
        let (cell, index, offset) = match self.graph.op(access) {
            Operator::LoadField(field) | Operator::StoreField(field) => {
                (self.graph.value(access, 0), None, field.offset)
            }
            _ => (self.graph.value(access, 0), Some(self.graph.value(access, 1)), ValueList::VALUES_OFFSET),
        };
        let (cell_bits, index_bits) = (self.constant_bits(cell), index.and_then(|index| self.constant_bits(index)));
        let offset = u64::from(offset) + cell_bits.unwrap_or(0) + 8 * index_bits.unwrap_or(0);
        (cell_bits.is_none().then_some(cell), index.filter(|_| index_bits.is_none()), offset as u32)
    }

    /// The address that a load or a store touches.
    pub(super) fn address_of(&mut self, access: NodeId) -> Address {
        let cell = self.graph.value(access, 0);
        match self.graph.op(access) {
            Operator::LoadField(field) | Operator::StoreField(field) => self.field_address(cell, field.offset),
            Operator::StringLength => self.field_address(cell, offset_of!(Header, word) as u32),
            Operator::LoadTypedElement(kind) | Operator::StoreTypedElement(kind) => {
                self.address_in_view(access, kind.element_shift() as u8)
            }
            Operator::LoadDataViewElement { .. } | Operator::StoreDataViewElement { .. } => {
                self.address_in_view(access, 0)
            }
            _ => {
                let (index, displacement) =
                    self.index_and_displacement(self.graph.value(access, 1), 3, ValueList::VALUES_OFFSET);
                match (index, self.displacement_of(cell, displacement)) {
                    (_, Some(displacement)) => Address { base: None, index, shift: 3, displacement },
                    (None, None) => self.field_address(cell, displacement as u32),
                    (Some(_), None) => Address { base: Some(self.list_address(cell)), index, shift: 3, displacement },
                }
            }
        }
    }

    fn address_in_view(&mut self, access: NodeId, shift: u8) -> Address {
        let [view, data, index] = self.graph.operands(access);
        if self.constant_bits(view).is_none() {
            self.pending.keeps_alive = Some(self.register_of(view));
        }
        let (index, displacement) = self.index_and_displacement(index, shift, 0);
        match self.displacement_of(data, displacement) {
            Some(displacement) => Address { base: None, index, shift, displacement },
            None => Address { base: Some(self.read(data)), index, shift, displacement },
        }
    }

    /// An index register, and how many bytes to add to what it scales to.
    fn index_and_displacement(&mut self, index: NodeId, shift: u8, start: u32) -> (Option<At>, i32) {
        let displacement = |elements: i64| {
            Some((elements << shift) + i64::from(start))
                .filter(|bytes| (-(1 << 16)..1 << 30).contains(bytes))
                .map(|bytes| bytes as i32)
        };
        if let Some(displacement) = self.constant_bits(index).and_then(|index| displacement(index as i64)) {
            return (None, displacement);
        }
        let sums = std::iter::successors(self.as_sum(index, 0), |&(variable, step)| self.as_sum(variable, step));
        // The register is read as unsigned, which is right for anything above an index.
        let foldable = sums.take(MOST_FOLDED_SUMS).filter(|&(variable, step)| step < 0 || self.is_natural(variable));
        let (variable, displacement) = foldable
            .filter_map(|(variable, step)| Some((variable, displacement(step)?)))
            .last()
            .unwrap_or((index, start as i32));
        let same = self.facts[index.index()].same_as;
        self.facts[same.index()].index_since = Some(self.block);
        (Some(self.read(variable)), displacement)
    }

    /// `word + more` as a variable and a constant.
    ///
    /// A sum that is checked, or that the next turn of a loop starts with, has a register anyway, and is left whole.
    fn as_sum(&self, word: NodeId, more: i64) -> Option<(NodeId, i64)> {
        let sum = if self.graph.opcode(word) == Opcode::TypeGuard { self.graph.value(word, 0) } else { word };
        let sign = match self.graph.opcode(sum) {
            Opcode::Int32Add => 1,
            Opcode::Int32Sub => -1,
            _ => return None,
        };
        self.graph.users(sum).take(8).all(|user| self.graph.opcode(user) != Opcode::Phi).then_some(())?;
        let [variable, constant] = self.graph.operands(sum);
        Some((variable, more + sign * self.constant_integer(constant, Dword)?))
    }

    /// Whether `word` is not negative here, by its type or because it has already served as an index.
    fn is_natural(&self, word: NodeId) -> bool {
        let since = self.facts[self.facts[word.index()].same_as.index()].index_since;
        self.graph.ty(word).is(Type::UNSIGNED31)
            || since.is_some_and(|since| self.schedule.dominates(since, self.block))
    }

    /// What to add to the region's base to get `offset` bytes into a constant, if that fits a displacement.
    fn displacement_of(&mut self, start: NodeId, offset: i32) -> Option<i32> {
        let displacement = self.constant_bits(start)? as i64 + i64::from(offset);
        // The tag of a value, and the collector's byte of a cell, lie a little further on.
        i32::try_from(displacement + 8).ok()?;
        self.name_constant_part(start, offset);
        self.name_constant_part(start, offset + 4);
        Some(displacement as i32)
    }

    fn name_constant_part(&mut self, start: NodeId, offset: i32) {
        let (value, part) = match self.producer(start).1 {
            Operator::DataConstant { array, .. } => (array, ".data"),
            Operator::CellConstant(value) | Operator::HeapConstant(value) => (value, ""),
            _ => return,
        };
        if let Some(bits) = self.constant_bits(start).filter(|_| self.names.are_wanted()) {
            let suffix = if offset == 0 { part.to_owned() } else { format!("{part}{offset:+}") };
            self.name_cell(value, bits.wrapping_add_signed(offset.into()), &suffix);
        }
    }

    pub(super) fn field_address(&mut self, cell: NodeId, offset: u32) -> Address {
        match self.displacement_of(cell, offset as i32) {
            Some(displacement) => Address { base: None, index: None, shift: 0, displacement },
            None if self.facts[self.producer(cell).0.index()].address.is_some() => {
                Address { base: Some(self.list_address(cell)), index: None, shift: 0, displacement: offset as i32 }
            }
            None => field(self.read(cell), offset),
        }
    }

    fn list_address(&mut self, list: NodeId) -> At {
        let address = self.facts[self.producer(list).0.index()].address.unwrap_or_else(|| {
            let offset = self.register_of(list);
            self.address_in_register(offset)
        });
        self.push(Operand::reg_use(address))
    }

    /// Follows the definition of a list that is indexed with that of its address, which then keeps it alive.
    pub(super) fn define_address(&mut self, list: NodeId) {
        if self.facts[list.index()].is_indexed {
            let offset = self.register_of(list);
            let address = self.address_in_register(offset);
            self.program.registers[address.vreg()].reference = Some(Rep::INTERNAL);
            self.facts[list.index()].address = Some(address);
        }
    }

    /// The region's base plus `offset`.
    pub(super) fn address_in_register(&mut self, offset: VReg) -> VReg {
        let address = self.temporary(RegClass::Int);
        let op = Op::Lea { width: Qword, target: At(0), address: field(At(1), 0) };
        self.emit_first(op, &[Operand::reg_def(address), Operand::reg_use(offset)]);
        address
    }
}

/// A field of the cell whose offset is the operand `cell`.
fn field(cell: At, offset: u32) -> Address {
    Address { base: None, index: Some(cell), shift: 0, displacement: offset as i32 }
}

/// The one move that does all of a load.
fn transfer_of(load: Operator) -> Option<Transfer> {
    let storage = match load {
        Operator::LoadField(access) => access.storage,
        Operator::LoadElement(access) => Storage::Boxed(access.rep),
        Operator::LoadTypedElement(kind) => return element_transfer(kind),
        Operator::StringLength => Storage::Bare(Rep::Int32),
        _ => return None,
    };
    match storage {
        Storage::Boxed(Rep::Uint32 | Rep::Int64) | Storage::Bare(Rep::Address) => None,
        Storage::Boxed(Rep::Tagged) => Some(whole(Qword)),
        Storage::Boxed(Rep::Float64) => Some(Transfer::Double),
        Storage::Boxed(_) | Storage::Bare(_) => Some(whole(Dword)),
        Storage::Byte => Some(whole(Byte)),
    }
}

pub(super) fn element_transfer(kind: CellKind) -> Option<Transfer> {
    Some(match kind {
        CellKind::Int8Array => Transfer::Integer(Extension::Sign(Byte)),
        CellKind::Uint8Array | CellKind::Uint8ClampedArray => whole(Byte),
        CellKind::Int16Array => Transfer::Integer(Extension::Sign(Word)),
        CellKind::Uint16Array => whole(Word),
        CellKind::Int32Array | CellKind::Uint32Array => whole(Dword),
        CellKind::Float32Array => Transfer::Single,
        CellKind::Float64Array => Transfer::Double,
        _ => return None,
    })
}
