//! The order of the pass, and control flow: merges, loops, branches, handlers and exits.

use smallvec::SmallVec;

use super::{Body, Builder, Outlet};
use crate::bytecode::{Op, Pc, Reg};
use crate::ir::{EdgeKind, Graph, Hint, Inputs, NodeId, Operator};

/// One jump, waiting at its target.
#[derive(Clone, Copy)]
struct Arrival {
    effect: NodeId,
    control: NodeId,
    /// Where the registers that are live at the target start in [`Arrivals::values`].
    values: usize,
    earlier: Option<u32>,
}

/// The jumps to instructions that the pass has yet to reach.
pub(super) struct Arrivals {
    /// For each instruction, the last jump to it.
    latest: Vec<Option<u32>>,
    jumps: Vec<Arrival>,
    values: Vec<NodeId>,
}

impl Arrivals {
    pub(super) fn new(instruction_count: usize) -> Self {
        Self { latest: vec![None; instruction_count], jumps: Vec::new(), values: Vec::new() }
    }
}

/// A loop whose back edge the pass has yet to reach.
pub(super) struct OpenLoop {
    header: Pc,
    control: NodeId,
    effect: NodeId,
    phis: Vec<(Reg, NodeId)>,
}

impl Builder<'_> {
    /// Builds all that can be reached from `start`.
    pub(super) fn run(mut self, start: Pc) -> Body {
        let mut next = start;
        while let Some(&op) = self.bytecode.ops.get(next.index()) {
            self.move_to(next);
            next = next.next();
            self.merge_arrivals();
            if self.is_reachable() {
                self.open_loop();
            }
            match op {
                Op::JumpLoop { header } => match self.open_loops.pop_if(|open| open.header == header) {
                    Some(open) => self.close_loop(open),
                    // The pass began inside this loop. What it has built is the rest of one turn, peeled off, and
                    // the whole loop follows, so that it is entered only at its header.
                    None if self.is_reachable() => {
                        self.jump(header);
                        next = header;
                    }
                    None => {}
                },
                _ if self.is_reachable() => self.build_instruction(op),
                _ => {}
            }
        }
        self.remove_straight_loops();
        self.body
    }

    fn is_reachable(&self) -> bool {
        self.control != Graph::DEAD
    }

    /// Sends the current path to `target`.
    pub(super) fn jump(&mut self, target: Pc) {
        let Arrivals { latest, jumps, values } = &mut self.arrivals;
        let earlier = latest[target.index()].replace(jumps.len() as u32);
        jumps.push(Arrival { effect: self.effect, control: self.control, values: values.len(), earlier });
        values.extend(self.liveness.live_in(target).iter().map(|register| self.registers[register.index()]));
        self.control = Graph::DEAD;
    }

    fn merge_arrivals(&mut self) {
        if self.arrivals.latest[self.pc.index()].is_none() {
            return;
        }
        if self.is_reachable() {
            self.jump(self.pc);
        }
        let Arrivals { latest, jumps, values } = &mut self.arrivals;
        let positions = std::iter::successors(latest[self.pc.index()].take(), |&later| jumps[later as usize].earlier);
        let mut arrivals: SmallVec<[Arrival; 4]> = positions.map(|position| jumps[position as usize]).collect();
        arrivals.reverse();
        let column = |pick: &dyn Fn(&Arrival) -> NodeId| arrivals.iter().map(pick).collect::<SmallVec<[_; 4]>>();

        (self.effect, self.control) = (arrivals[0].effect, arrivals[0].control);
        if arrivals.len() > 1 {
            self.control = self.graph.add(Operator::Merge, Inputs::controls(&column(&|arrival| arrival.control)));
            let effects = column(&|arrival| arrival.effect);
            let inputs = Inputs { effects: &effects, controls: &[self.control], ..Inputs::NONE };
            self.effect = self.graph.add(Operator::EffectPhi, inputs);
        }
        for (position, register) in self.liveness.live_in(self.pc).iter().enumerate() {
            let value_of = |arrival: &Arrival| values[arrival.values + position];
            let mut value = value_of(&arrivals[0]);
            if arrivals[1..].iter().any(|arrival| value_of(arrival) != value) {
                let inputs = Inputs { values: &column(&value_of), controls: &[self.control], ..Inputs::NONE };
                value = self.graph.add(Operator::Phi, inputs);
            }
            self.registers[register.index()] = value;
        }
    }

    /// Starts the loop whose header is the current instruction, if there is one.
    fn open_loop(&mut self) {
        if self.loops.with_header(self.pc).is_none() {
            return;
        }
        self.emit(Operator::Checkpoint, &[]);
        let control = self.graph.add(Operator::Loop, Inputs::controls(&[self.control, Graph::DEAD]));
        let at_header = Inputs { controls: &[control], ..Inputs::NONE };
        let effect = self.graph.add(Operator::EffectPhi, Inputs { effects: &[self.effect, Graph::DEAD], ..at_header });
        let live = self.liveness.live_in(self.pc);
        let assigned = self.loops.with_header(self.pc).into_iter().flat_map(|found| found.assigned().iter());
        let mut phis = Vec::new();
        for register in assigned.filter(|&register| live.contains(register)) {
            let value = &mut self.registers[register.index()];
            *value = self.graph.add(Operator::Phi, Inputs { values: &[*value, Graph::DEAD], ..at_header });
            phis.push((register, *value));
        }
        (self.effect, self.control) = (effect, control);
        self.open_loops.push(OpenLoop { header: self.pc, control, effect, phis });
    }

    fn close_loop(&mut self, open: OpenLoop) {
        if !self.is_reachable() {
            return self.straight_loops.push(open);
        }
        self.emit(Operator::Safepoint, &[]);
        self.graph.set_input(open.control, 1, self.control);
        self.graph.set_input(open.effect, 1, self.effect);
        for (register, phi) in open.phis {
            self.graph.set_input_of_kind(phi, EdgeKind::Value, 1, self.registers[register.index()]);
        }
        (self.effect, self.control) = (open.effect, open.control);
        self.exit(Operator::Terminate, &[], None);
    }

    /// Puts each entry's nodes in place of the header's, for the loops that never turn.
    fn remove_straight_loops(&mut self) {
        for straight in std::mem::take(&mut self.straight_loops) {
            for node in straight.phis.iter().map(|&(_, phi)| phi).chain([straight.effect, straight.control]) {
                let entry = self.graph.inputs(node)[0];
                self.graph.replace_uses(node, entry);
                self.graph.kill(node);
                let outlets = self.body.returns.iter_mut().chain(&mut self.body.throws);
                let ends = outlets.flat_map(|Outlet { effect, control, value }| [effect, control, value]);
                ends.filter(|end| **end == node).for_each(|end| *end = entry);
            }
        }
    }

    /// Jumps to `target` if the truth of `condition` is `jumps_if`, and otherwise falls through.
    pub(super) fn branch(&mut self, condition: NodeId, jumps_if: bool, target: Pc) {
        let branch = self.split(Operator::Branch(Hint::None), condition);
        let sides =
            if jumps_if { [Operator::IfFalse, Operator::IfTrue] } else { [Operator::IfTrue, Operator::IfFalse] };
        let [stays, leaves] = sides.map(|side| self.graph.add(side, Inputs::controls(&[branch])));
        self.control = leaves;
        self.jump(target);
        self.control = stays;
    }

    pub(super) fn switch(&mut self, value: NodeId, table: u32) {
        let (switch, bytecode) = (self.split(Operator::Switch, value), self.bytecode.clone());
        let table = &bytecode.jump_tables[table as usize];
        for (case, &target) in (table.first..=i32::MAX).zip(&table.targets) {
            if target != self.pc.next() {
                self.control = self.graph.add(Operator::IfValue(case), Inputs::controls(&[switch]));
                self.jump(target);
            }
        }
        self.control = self.graph.add(Operator::IfDefault, Inputs::controls(&[switch]));
    }

    fn split(&mut self, op: Operator, value: NodeId) -> NodeId {
        self.graph.add(op, Inputs { values: &[value], controls: &[self.control], ..Inputs::NONE })
    }

    /// Gives `call`, the latest node, its exception edge if something catches what it throws.
    pub(super) fn catch_from(&mut self, call: NodeId) {
        if self.catches || self.bytecode.handler_at(self.pc).is_some() {
            let success = self.graph.add(Operator::IfSuccess, Inputs::controls(&[call]));
            let inputs = Inputs { effects: &[call], controls: &[call], ..Inputs::NONE };
            let exception = self.graph.add(Operator::IfException, inputs);
            (self.effect, self.control) = (exception, exception);
            self.throw(exception);
            (self.effect, self.control) = (call, success);
        }
    }

    /// Ends the current path by throwing `exception`. The registers stay as they are.
    pub(super) fn throw(&mut self, exception: NodeId) {
        match self.bytecode.handler_at(self.pc).copied() {
            Some(handler) => {
                let hidden = std::mem::replace(&mut self.registers[handler.exception.index()], exception);
                self.jump(handler.target);
                self.registers[handler.exception.index()] = hidden;
            }
            None if self.catches => {
                let outlet = self.outlet(exception);
                self.body.throws.push(outlet);
            }
            None => self.exit(Operator::Throw, &[exception], None),
        }
    }

    pub(super) fn give_back(&mut self, result: NodeId) {
        if self.outer_state.is_none() {
            return self.exit(Operator::Return, &[result], None);
        }
        let outlet = self.outlet(result);
        self.body.returns.push(outlet);
    }

    fn outlet(&mut self, value: NodeId) -> Outlet {
        Outlet { effect: self.effect, control: std::mem::replace(&mut self.control, Graph::DEAD), value }
    }

    /// Ends the current path in an input of End.
    pub(super) fn exit(&mut self, op: Operator, values: &[NodeId], state: Option<NodeId>) {
        let exit = self.graph.add(op, Inputs { values, state, effects: &[self.effect], controls: &[self.control] });
        self.graph.add_exit(exit);
        self.control = Graph::DEAD;
    }
}
