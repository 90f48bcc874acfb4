//! The phases of each order, as data.

use super::{Order, Part, Pipeline, unknown};
use crate::ir::NodeId;
use crate::reducers::branch_elimination::BranchElimination;
use crate::reducers::calls::CallReduction;
use crate::reducers::common::CommonFolding;
use crate::reducers::contexts::ContextSpecialization;
use crate::reducers::dead_code::DeadCodeElimination;
use crate::reducers::escape_analysis::{carry_fields, delay_allocations, remove_freed_allocations};
use crate::reducers::globals::GlobalSpecialization;
use crate::reducers::inline_allocation::InlineAllocation;
use crate::reducers::inlining::Inlining;
use crate::reducers::load_elimination::eliminate_loads;
use crate::reducers::loop_invariants::hoist_invariants;
use crate::reducers::loop_unrolling::unroll_loops;
use crate::reducers::machine_folding::MachineFolding;
use crate::reducers::osr::OsrFrame;
use crate::reducers::properties::NativeContextSpecialization;
use crate::reducers::range_check_hoisting::hoist_range_checks;
use crate::reducers::representation::select_representations;
use crate::reducers::safepoints::remove_safepoints;
use crate::reducers::speculation::Speculation;
use crate::reducers::switch_recovery::recover_switches;
use crate::reducers::typed_lowering::TypedLowering;
use crate::reducers::typer::{remove_range_checks, retype_graph, type_graph};
use crate::reducers::value_numbering::ValueNumbering;
use crate::reducers::variable_promotion::promote_variables;
use crate::reducers::vectorization::vectorize_loops;
use crate::reducers::{Reducer, Reducing, reduce_from, reduce_graph};

pub(super) const GRAPH_BUILDING: &str = "graph-building";
pub(super) const SIMPLIFICATION: &str = "simplification";
pub(super) const REPRESENTATION: &str = "representation";
/// The phases that change no node.
const BACK_END: [&str; 2] = ["schedule", "code"];

/// Some steps after which the graph is trimmed, well formed, and fit to be evaluated.
pub(super) struct Phase {
    pub name: &'static str,
    pub steps: &'static [Step],
}

/// One walk over the graph. What belongs to a part runs only when that is on.
pub(super) enum Step {
    /// Runs the reducers of these groups together, to a fixpoint.
    Reduce(&'static [&'static [Member]]),
    Pass(Option<Part>, fn(&mut Reducing)),
    /// Runs the first steps, and the second only if those changed something.
    Then(&'static [Step], &'static [Step]),
}

/// A reducer: the part that switches it off, and how to make it.
pub(super) struct Member(Option<Part>, fn(&Pipeline) -> Box<dyn Reducer>);

const fn plain<R: Reducer + Default + 'static>(part: Option<Part>) -> Member {
    Member(part, |_| Box::new(R::default()))
}

/// Removes what cannot be reached, and folds what is constant.
const CLEANUP: &[Member] = &[plain::<DeadCodeElimination>(None), plain::<CommonFolding>(Some(Part::CommonFolding))];

const TYPED_LOWERING: &[Member] = &[
    Member(None, |pipeline| Box::new(pipeline.added.clone())),
    Member(Some(Part::TypedLowering), |pipeline| Box::new(TypedLowering::new(pipeline.has(Part::ConversionCache)))),
];

/// Lets nothing be computed or tested twice.
const SHARING: &[Member] =
    &[plain::<ValueNumbering>(Some(Part::ValueNumbering)), plain::<BranchElimination>(Some(Part::BranchElimination))];

const ALLOCATION: &[Member] = &[plain::<InlineAllocation>(Some(Part::InlineAllocation))];

/// Makes use of values that no longer pass through memory.
const FOLD_AGAIN: &[Step] = &[RETYPE, FOLD];
const RETYPE: Step = Step::Pass(Some(Part::Typing), retype_graph);
const FOLD: Step = Step::Reduce(&[CLEANUP, TYPED_LOWERING, SHARING]);
const UNROLL: Step = Step::Pass(Some(Part::LoopUnrolling), unroll_loops);
const LOAD_ELIMINATION: Step = Step::Pass(Some(Part::LoadElimination), eliminate_loads);
const DELAY_ALLOCATIONS: Step = Step::Pass(Some(Part::EscapeAnalysis), delay_allocations);
const DELAY_AND_FOLD: Step = Step::Then(&[DELAY_ALLOCATIONS], FOLD_AGAIN);
const CARRY: Step = Step::Pass(Some(Part::EscapeAnalysis), carry_fields);

const MACHINE_FOLDING: &[Member] = &[plain::<MachineFolding>(Some(Part::MachineFolding))];

const SPECIALIZERS: &[Member] = &[
    plain::<OsrFrame>(Some(Part::ContextSpecialization)),
    plain::<GlobalSpecialization>(Some(Part::GlobalSpecialization)),
    plain::<NativeContextSpecialization>(Some(Part::NativeContextSpecialization)),
    plain::<ContextSpecialization>(Some(Part::ContextSpecialization)),
    plain::<CallReduction>(Some(Part::CallReduction)),
    plain::<Speculation>(Some(Part::Speculation)),
];

const INLINER: &[Member] = &[Member(Some(Part::Inlining), |pipeline| Box::new(Inlining::new(pipeline.inlining)))];

/// The same, but each callee's graph is specialized by itself before it meets its caller.
const SPECIALIZING_INLINER: &[Member] = &[Member(Some(Part::Inlining), |pipeline| {
    let mut own = pipeline.reducers(&[CLEANUP, SPECIALIZERS]);
    let specialize = move |cx: &mut Reducing, roots: &[NodeId]| reduce_from(cx, roots, &mut borrow_all(&mut own));
    Box::new(Inlining::new(pipeline.inlining).with_hook(Box::new(specialize)))
})];

const SPECIALIZE_AND_INLINE: Phase =
    Phase { name: "specialization", steps: &[Step::Reduce(&[CLEANUP, SPECIALIZERS, INLINER])] };
const SPECIALIZE: Phase = Phase { name: "specialization", steps: &[Step::Reduce(&[CLEANUP, SPECIALIZERS])] };
const INLINE: Phase = Phase { name: "inlining", steps: &[Step::Reduce(&[CLEANUP, INLINER])] };
const INLINE_SPECIALIZED: Phase = Phase { name: "inlining", steps: &[Step::Reduce(&[CLEANUP, SPECIALIZING_INLINER])] };
const TYPE: Phase = Phase { name: "typing", steps: &[Step::Pass(Some(Part::Typing), type_graph)] };

/// What follows specialization, inlining and typing in every order.
const LOWERING: &[Phase] = &[
    Phase { name: "typed-lowering", steps: &[Step::Reduce(&[CLEANUP, TYPED_LOWERING])] },
    Phase {
        name: SIMPLIFICATION,
        steps: &[
            Step::Reduce(&[CLEANUP, TYPED_LOWERING, SHARING, ALLOCATION]),
            // Twice, for a small loop within another.
            Step::Then(&[UNROLL], &[RETYPE, FOLD, Step::Then(&[UNROLL], FOLD_AGAIN)]),
            Step::Then(&[DELAY_ALLOCATIONS, LOAD_ELIMINATION], FOLD_AGAIN),
            // Up to three times, for an object within another, or a loop within another.
            Step::Then(
                &[CARRY],
                &[DELAY_AND_FOLD, Step::Then(&[CARRY], &[DELAY_AND_FOLD, Step::Then(&[CARRY], &[DELAY_AND_FOLD])])],
            ),
            Step::Then(&[Step::Pass(Some(Part::EscapeAnalysis), remove_freed_allocations)], FOLD_AGAIN),
            Step::Pass(Some(Part::LoopInvariantMotion), hoist_invariants),
            Step::Then(
                &[Step::Pass(Some(Part::VariablePromotion), promote_variables)],
                &[LOAD_ELIMINATION, RETYPE, FOLD],
            ),
            Step::Pass(Some(Part::SafepointElimination), remove_safepoints),
        ],
    },
    Phase {
        name: REPRESENTATION,
        steps: &[
            Step::Pass(Some(Part::RangeChecks), remove_range_checks),
            Step::Pass(Some(Part::RangeCheckHoisting), hoist_range_checks),
            Step::Pass(None, select_representations),
            Step::Reduce(&[CLEANUP, MACHINE_FOLDING, SHARING]),
            Step::Pass(Some(Part::SwitchRecovery), recover_switches),
            Step::Pass(Some(Part::Vectorization), vectorize_loops),
        ],
    },
];

impl Order {
    fn phases(self) -> impl Iterator<Item = &'static Phase> {
        let first: &[Phase] = match self {
            Order::Fixpoint => &[SPECIALIZE_AND_INLINE, TYPE],
            Order::BeforeInlining => &[SPECIALIZE, INLINE_SPECIALIZED, TYPE],
            Order::AfterInlining => &[INLINE, TYPE, SPECIALIZE],
        };
        first.iter().chain(LOWERING)
    }

    /// How many phases it takes until specialization and inlining are over.
    pub(super) fn specializing_phases(self) -> usize {
        let positions =
            self.phases().zip(1..).filter(|(phase, _)| [SPECIALIZE.name, INLINE.name].contains(&phase.name));
        positions.last().map_or(0, |(_, position)| position)
    }
}

impl Step {
    pub fn run(&self, cx: &mut Reducing, pipeline: &Pipeline) {
        match *self {
            Step::Reduce(groups) => reduce_graph(cx, &mut borrow_all(&mut pipeline.reducers(groups))),
            Step::Pass(part, pass) if pipeline.allows(part) => {
                cx.reducer = part.map_or("", Into::into);
                cx.graph.trim();
                pass(cx);
                cx.vm.give_back();
            }
            Step::Pass(..) => {}
            Step::Then(first, second) => {
                let edits = cx.edit_count();
                first.iter().for_each(|step| step.run(cx, pipeline));
                if cx.edit_count() != edits {
                    second.iter().for_each(|step| step.run(cx, pipeline));
                }
            }
        }
    }
}

fn borrow_all(reducers: &mut [Box<dyn Reducer>]) -> Vec<&mut dyn Reducer> {
    reducers.iter_mut().map(|reducer| &mut **reducer as &mut dyn Reducer).collect()
}

impl Pipeline {
    fn allows(&self, part: Option<Part>) -> bool {
        part.is_none_or(|part| self.has(part))
    }

    fn reducers(&self, groups: &[&[Member]]) -> Vec<Box<dyn Reducer>> {
        let members = groups.iter().copied().flatten().filter(|Member(part, _)| self.allows(*part));
        members.map(|Member(_, make)| make(self)).collect()
    }

    /// The phases that run after graph building.
    pub(super) fn phases(&self) -> impl Iterator<Item = &'static Phase> {
        let last = self.phase_names().position(|name| Some(name) == self.last_phase);
        self.order.phases().take(last.unwrap_or(usize::MAX))
    }

    /// The names of all phases of this pipeline's order.
    pub fn phase_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        [GRAPH_BUILDING].into_iter().chain(self.order.phases().map(|phase| phase.name)).chain(BACK_END)
    }

    /// The names of the phases that run and leave a graph for the evaluator.
    pub fn graph_phase_names(&self) -> impl Iterator<Item = &'static str> {
        [GRAPH_BUILDING].into_iter().chain(self.phases().map(|phase| phase.name))
    }

    /// Ends each compilation after the phase `name`, so that the evaluator runs the graph as it then stands.
    pub fn stop_after(&mut self, name: &str) -> Result<(), String> {
        let found = self.phase_names().find(|&phase| phase == name);
        self.last_phase = Some(found.ok_or_else(|| unknown("phase", name, self.phase_names()))?);
        Ok(())
    }

    /// Whether its graphs get representations, which machine code needs.
    pub fn reaches_code(&self) -> bool {
        self.phases().any(|phase| phase.name == REPRESENTATION)
    }
}
