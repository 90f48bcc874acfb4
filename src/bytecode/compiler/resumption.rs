//! Makes a coroutine's body resumable: saves and restores its live registers, and dispatches to where it left off.
//!
//! On entry the body switches on the point, and restores that point's registers from its context. It then jumps to the
//! header of the outermost loop around the point, where another switch leads to the next loop, and so on inwards. So
//! every loop is still entered only at its header.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::coroutines::{POINT, VALUE};
use super::emitter::SITE;
use super::scopes::{ScopeTree, VariableId, explained_name};
use crate::bytecode::*;

/// A place where the body suspends. The instruction there only holds the place.
pub struct Suspension {
    pub pc: Pc,
    pub value: Reg,
    pub is_special: bool,
    /// The variable in each register there.
    pub owners: Vec<Option<VariableId>>,
}

/// Point 0 is the start of the body. Each suspension has two, of which it uses the even or the odd one.
fn first_point(suspension: usize) -> i32 {
    2 * (suspension as i32 + 1)
}

impl FunctionCode {
    /// Whether the instruction at `pc` chooses where a coroutine goes on.
    pub fn is_dispatch(&self, pc: Pc) -> bool {
        self.is_resumable && matches!(self.op(pc), Op::Switch { value: POINT, .. })
    }

    /// Whether `register` tells a coroutine where to go on. It is 0 on every back edge.
    pub fn is_resume_point(&self, register: Reg) -> bool {
        self.is_resumable && register == POINT
    }
}

/// Where the dispatch goes next, in terms of the code as it was.
#[derive(Clone, Copy)]
enum Stop {
    Header(Pc),
    After(Pc),
}

/// What happens at the header of a loop with suspensions inside.
#[derive(Default)]
struct LoopPlan {
    first_suspension: usize,
    stops: Vec<Stop>,
    /// The registers that the loop keeps but never assigns, which are saved once, before it.
    invariants: BTreeSet<Reg>,
}

/// What happens at a suspension.
struct Plan {
    live: Vec<Reg>,
    saved_here: Vec<Reg>,
    first_stop: Stop,
}

fn plan(code: &FunctionCode, suspensions: &[Suspension]) -> (Vec<Plan>, FxHashMap<Pc, LoopPlan>) {
    let (liveness, loops) = (Liveness::new(code), Loops::new(code));
    let mut loop_plans = FxHashMap::<Pc, LoopPlan>::default();
    let plans = suspensions.iter().enumerate().map(|(number, suspension)| {
        let mut stop = Stop::After(suspension.pc);
        for around in loops.around(suspension.pc) {
            let fresh = || LoopPlan { first_suspension: number, ..LoopPlan::default() };
            loop_plans.entry(around.header).or_insert_with(fresh).stops.push(stop);
            stop = Stop::Header(around.header);
        }
        let live: Vec<Reg> = liveness.live_out(suspension.pc).iter().filter(|&register| register > POINT).collect();
        let mut saved_here = Vec::new();
        for &register in &live {
            match loops.around(suspension.pc).take_while(|around| !around.assigned().contains(register)).last() {
                Some(outermost) => _ = loop_plans.entry(outermost.header).or_default().invariants.insert(register),
                None => saved_here.push(register),
            }
        }
        Plan { live, saved_here, first_stop: stop }
    });
    (plans.collect(), loop_plans)
}

/// Rewrites `code`. The registers get slots at the end of `save_area`, the layout of the context that it closes over.
pub fn make_resumable(
    code: &mut FunctionCode,
    suspensions: &[Suspension],
    tree: &ScopeTree,
    save_area: &mut ScopeLayout,
    point_name: ConstantIndex,
) {
    if suspensions.is_empty() {
        return;
    }
    let (plans, loop_plans) = plan(code, suspensions);
    let mut slots = FxHashMap::default();
    for &register in plans.iter().flat_map(|plan| &plan.live) {
        slots.entry(register).or_insert_with(|| {
            save_area.names.push(format!("saved {register}").into());
            save_area.names.len() as u32 - 1
        });
    }
    let mut labels = FxHashMap::default();
    let mut access = |code: &mut FunctionCode, register: Reg, at: &Suspension, is_save: bool, span: Span| {
        let owner = at.owners.get(register.index()).copied().flatten();
        let label = *labels.entry(owner).or_insert_with(|| {
            let text = owner.map_or("(intermediate value)", |id| explained_name(tree[id].name)).into();
            code.slot_names.push(SlotName { text, is_saved_register: true, last_write: None });
            code.slot_names.len() as u32 - 1
        });
        let (context, depth, slot) = (Reg::CONTEXT, 0, slots[&register]);
        let op = match is_save {
            true => Op::StoreContext { src: register, context, depth, slot, label },
            false => Op::LoadContext { dst: register, context, depth, slot, immutable: false, label },
        };
        code.push(op, span);
    };

    let (old_ops, old_spans) = (std::mem::take(&mut code.ops), std::mem::take(&mut code.spans));
    let old_tables = code.jump_tables.len();
    // The dispatch's tables and jumps get their targets once everything has its place.
    let mut tables: Vec<(i32, &[Stop])> = Vec::new();
    let mut jumps: Vec<(usize, Stop)> = Vec::new();
    let next_pc = |code: &FunctionCode| Pc(code.ops.len() as u32);

    code.push(Op::Switch { value: POINT, table: old_tables as u32 }, code.span);
    code.push(Op::Jump { target: Pc(0) }, code.span);
    let mut entries = Vec::new();
    for (plan, suspension) in plans.iter().zip(suspensions) {
        let span = old_spans[suspension.pc.index()];
        entries.extend([next_pc(code); 2]);
        plan.live.iter().for_each(|&register| access(code, register, suspension, false, span));
        jumps.push((code.ops.len(), plan.first_stop));
        code.push(Op::Jump { target: Pc(0) }, span);
    }
    let body_start = code.ops.len();

    // For each old instruction: where forward jumps to it now go, and where the dispatch and its back edge go.
    let (mut starts, mut stops) = (Vec::new(), Vec::new());
    let mut upcoming = suspensions.iter().zip(&plans).enumerate().peekable();
    let mut resumed = FxHashMap::default();
    for (index, (op, span)) in old_ops.into_iter().zip(old_spans).enumerate() {
        let pc = Pc(index as u32);
        starts.push(next_pc(code));
        let loop_plan = loop_plans.get(&pc);
        if let Some(plan) = loop_plan {
            let first = &suspensions[plan.first_suspension];
            plan.invariants.iter().for_each(|&register| access(code, register, first, true, span));
        }
        stops.push(next_pc(code));
        if let Some(plan) = loop_plan {
            tables.push((first_point(plan.first_suspension), &plan.stops));
            code.push(Op::Switch { value: POINT, table: (old_tables + tables.len()) as u32 }, span);
        }
        let Some((number, (suspension, plan))) = upcoming.next_if(|(_, (suspension, _))| suspension.pc == pc) else {
            code.push(op, span);
            continue;
        };
        plan.saved_here.iter().for_each(|&register| access(code, register, suspension, true, span));
        code.push(Op::LoadInt { dst: POINT, value: first_point(number) + i32::from(suspension.is_special) }, span);
        code.push(Op::SetNamed { object: Reg::THIS, name: point_name, value: POINT, site: SITE }, span);
        code.push(Op::Return { value: suspension.value }, span);
        resumed.insert(pc, next_pc(code));
        // From here on, every loop's switch must fall through.
        code.push(Op::LoadInt { dst: POINT, value: 0 }, span);
        debug_assert_eq!(op.dst(), Some(VALUE));
    }
    starts.push(next_pc(code));

    for op in &mut code.ops[body_start..] {
        let places = if matches!(op, Op::JumpLoop { .. }) { &stops } else { &starts };
        op.jump_target_mut().into_iter().for_each(|target| *target = places[target.index()]);
    }
    code.handlers.iter_mut().for_each(|handler| handler.start = stops[handler.start.index()]);
    let handler_places = code.handlers.iter_mut().flat_map(|handler| [&mut handler.end, &mut handler.target]);
    for place in code.jump_tables.iter_mut().flat_map(|table| &mut table.targets).chain(handler_places) {
        *place = starts[place.index()];
    }
    let place_of = |stop: &Stop| match stop {
        Stop::Header(pc) => stops[pc.index()],
        Stop::After(pc) => resumed[pc],
    };
    code.ops[1] = Op::Jump { target: starts[0] };
    for (index, stop) in jumps {
        code.ops[index] = Op::Jump { target: place_of(&stop) };
    }
    code.jump_tables.push(JumpTable { first: first_point(0), targets: entries });
    code.jump_tables.extend(tables.into_iter().map(|(first, stops)| JumpTable {
        first,
        targets: stops.iter().flat_map(|stop| [place_of(stop); 2]).collect(),
    }));
}
