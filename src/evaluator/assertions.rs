//! The checking mode: asserts that each value lies in the type that the typer gave it.
//!
//! A pure node may be computed before the test that its type rests on, so it is asserted where a node that does not
//! float uses it. Every other node is asserted as it gets its value.

use super::program::Step;
use super::{Activation, Stop};
use crate::ir::{self, Effects, NodeId, Opcode, Type};
use crate::runtime::Vm;

/// How far a use vouches for the pure nodes behind it.
const DEPTH: u32 = 4;

impl Activation {
    /// Asserts the types of what `step` is about to use.
    #[inline(never)]
    pub(super) fn assert_inputs(&self, vm: &mut Vm, step: &Step) -> Result<(), Stop> {
        let (graph, schedule) = (&*self.program.graph, &self.program.schedule);
        match step.op.opcode() {
            Opcode::Merge => {
                let (target, index) = (schedule.successors(step.block)[0], schedule.predecessor_index(step.block));
                schedule.phis(target).iter().try_for_each(|&phi| {
                    let arriving = graph.value(phi, index);
                    self.assert_use(vm, arriving, DEPTH)?;
                    self.assert_type(vm, arriving, phi)
                })
            }
            opcode if opcode.effects() == Effects::Pure => Ok(()),
            _ => graph.values(step.node).iter().try_for_each(|&input| self.assert_use(vm, input, DEPTH)),
        }
    }

    /// Asserts the type of what `step` has just given.
    #[inline(never)]
    pub(super) fn assert_result(&self, vm: &mut Vm, step: &Step) -> Result<(), Stop> {
        let opcode = step.op.opcode();
        let is_settled = opcode.has_value() && !matches!(opcode.effects(), Effects::Pure | Effects::Calls);
        if is_settled { self.assert_type(vm, step.node, step.node) } else { Ok(()) }
    }

    fn assert_use(&self, vm: &mut Vm, node: NodeId, depth: u32) -> Result<(), Stop> {
        let graph = &*self.program.graph;
        let opcode = graph.opcode(node);
        if opcode.effects() == Effects::Pure && depth > 0 {
            // The choice that a Select does not take may be anything.
            let used = if opcode == Opcode::Select { &graph.values(node)[..1] } else { graph.values(node) };
            used.iter().try_for_each(|&input| self.assert_use(vm, input, depth - 1))?;
        }
        self.assert_type(vm, node, node)
    }

    /// Ends the script unless the value of `holder` lies in the type of `node`.
    fn assert_type(&self, vm: &mut Vm, holder: NodeId, node: NodeId) -> Result<(), Stop> {
        let graph = &*self.program.graph;
        let (rep, ty) = (graph.rep(node), graph.ty(node));
        let value = ir::held_as(rep, self.value_of(holder));
        // An address is held as an int32, and a field that names no cell is loaded with its tag all the same.
        let is_address = ty == Type::INTERNAL && value.as_number().is_some();
        if is_address || (value.is_cell() && value.payload() == 0) {
            return Ok(());
        }
        let actual = Type::of_value(vm, value);
        let holds = match (value.as_object(), ty.stable_shape()) {
            (Some(object), Some(shape)) => actual.maybe(ty) && (vm[object].shape() == shape || vm.has_invalidations()),
            _ => actual.is(ty),
        };
        if holds {
            return Ok(());
        }
        let shown = if ty.is(Type::INTERNAL) || value.is_hole() { actual.to_string() } else { vm.describe(value) };
        let message = format!("The typer was wrong: `{}` is {shown}, not {ty}", ir::print_node(vm, graph, node));
        _ = vm.throw_at(graph.code_point(graph.origin(node)), value);
        Err(Stop::Finish(Err(vm.report_fault(message))))
    }
}
