//! Which virtual registers are live where, and how many at once.

use fixedbitset::FixedBitSet;
use regalloc2::{OperandKind, OperandPos, VReg};

use smallvec::SmallVec;

use super::super::program::{Program, Span};

/// Values are named by the numbers of their virtual registers.
pub struct Liveness {
    /// For each block, leaving its phis aside.
    pub live_in: Vec<FixedBitSet>,
    /// For each block: the most integers, and the most doubles, that are live at once.
    pub pressure: Vec<[usize; 2]>,
    /// For each instruction: where in `values` those are that are live at it and not after it.
    deaths: Vec<Span>,
    /// The same for those that outlive it, if it is a safepoint.
    survivors: Vec<Span>,
    values: Vec<u32>,
}

/// A set of values, with its size in each class.
struct LiveSet {
    values: FixedBitSet,
    counts: [usize; 2],
}

impl LiveSet {
    /// Answers whether that changed anything.
    #[inline]
    fn set(&mut self, value: VReg, is_live: bool) -> bool {
        let changes = self.values.contains(value.vreg()) != is_live;
        if changes {
            self.values.toggle(value.vreg());
            let count = &mut self.counts[value.class() as usize];
            *count = if is_live { *count + 1 } else { *count - 1 };
        }
        changes
    }
}

impl Liveness {
    pub fn new(program: &Program) -> Self {
        let mut live = FixedBitSet::with_capacity(program.registers.len());
        let mut liveness = Liveness {
            live_in: vec![live.clone(); program.blocks.len()],
            pressure: vec![[0; 2]; program.blocks.len()],
            deaths: vec![Span::default(); program.instructions.len()],
            survivors: vec![Span::default(); program.instructions.len()],
            values: Vec::with_capacity(2 * program.registers.len()),
        };
        // One backward pass misses only what stays live round a loop, and that is all live at its header.
        for (index, block) in program.blocks.iter().enumerate().rev() {
            liveness.start_at_end(program, index, &mut live);
            for instruction in program.instructions[block.instructions.range()].iter().rev() {
                let operands = program.operands_of(instruction).iter();
                operands.for_each(|operand| live.set(operand.vreg().vreg(), operand.kind() == OperandKind::Use));
                live.extend(instruction.keeps_alive.map(|cell| cell.vreg()));
            }
            program.phi_values[block.parameters.range()].iter().for_each(|phi| live.remove(phi.vreg()));
            let loop_end = block.predecessors.iter().map(|block| block.index()).fold(index, usize::max);
            liveness.live_in[index..=loop_end].iter_mut().for_each(|inside| inside.union_with(&live));
        }
        let mut live = LiveSet { values: live, counts: [0; 2] };
        for (index, block) in program.blocks.iter().enumerate() {
            liveness.start_at_end(program, index, &mut live.values);
            live.counts = [0; 2];
            live.values.ones().for_each(|value| live.counts[program.registers[value].class as usize] += 1);
            liveness.pressure[index] = live.counts;
            block
                .instructions
                .range()
                .rev()
                .for_each(|position| liveness.step_back(program, index, position, &mut live));
        }
        liveness
    }

    fn start_at_end(&self, program: &Program, index: usize, live: &mut FixedBitSet) {
        let block = &program.blocks[index];
        live.clear();
        block.successors.iter().for_each(|successor| live.union_with(&self.live_in[successor.index()]));
        live.extend(program.phi_values[block.arguments.range()].iter().map(|value| value.vreg()));
    }

    fn step_back(&mut self, program: &Program, block: usize, position: usize, live: &mut LiveSet) {
        let instruction = &program.instructions[position];
        let operands = program.operands_of(instruction);
        let definitions =
            || operands.iter().filter(|operand| operand.kind() == OperandKind::Def).map(|operand| operand.vreg());
        let uses =
            |when| operands.iter().filter(move |operand| operand.kind() == OperandKind::Use && operand.pos() == when);
        let mut deaths = SmallVec::<[u32; 8]>::new();
        let mut meet = |live: &mut LiveSet, value: VReg| {
            if live.set(value, true) {
                deaths.push(value.vreg() as u32);
            }
        };
        definitions().for_each(|value| meet(live, value));
        if instruction.op.is_safepoint() {
            uses(OperandPos::Late).for_each(|operand| meet(live, operand.vreg()));
            let result = definitions().next().map(|result| result.vreg());
            let survivors = live.values.ones().filter(|&value| Some(value) != result);
            self.survivors[position] = Span::append(&mut self.values, survivors.map(|value| value as u32));
        }
        uses(OperandPos::Early)
            .map(|operand| operand.vreg())
            .chain(instruction.keeps_alive)
            .for_each(|value| meet(live, value));
        self.deaths[position] = Span::append(&mut self.values, deaths);
        self.pressure[block] = [0, 1].map(|class| self.pressure[block][class].max(live.counts[class]));
        definitions().for_each(|result| _ = live.set(result, false));
    }

    /// The values that nothing needs after the instruction at `position`.
    pub fn deaths(&self, position: usize) -> &[u32] {
        &self.values[self.deaths[position].range()]
    }

    /// The values that outlive the safepoint at `position`, those of its exit included.
    pub fn survivors(&self, position: usize) -> &[u32] {
        &self.values[self.survivors[position].range()]
    }
}
