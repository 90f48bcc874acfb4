//! A pipeline as a value: which parts run, in which order, and within which limits.

use std::collections::BTreeSet;
use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};

use crate::reducers::InliningLimits;
use crate::reducers::added::AddedReducers;

/// A reducer or flag that can be switched off. Any combination gives a correct program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum Part {
    /// Folds global variables, and turns the rest into plain loads and stores.
    GlobalSpecialization,
    /// Folds captured variables of the closure being compiled.
    ContextSpecialization,
    /// Turns property and element accesses into shape checks, loads and stores.
    NativeContextSpecialization,
    /// Makes call targets constant, and replaces calls of builtins by what they do.
    CallReduction,
    /// Turns the feedback of operators into checks.
    Speculation,
    /// Puts the bodies of callees in place of calls.
    Inlining,
    /// Replaces generic operators by cheaper ones where the types allow it.
    TypedLowering,
    /// Reuses conversions during typed lowering.
    ConversionCache,
    /// Lets one node serve for all that compute the same value.
    ValueNumbering,
    /// Makes contexts and closures by bumping a pointer, without a call.
    InlineAllocation,
    /// Writes out loops with a few, constant turns.
    LoopUnrolling,
    /// Puts off allocations until something needs the object, which may be never.
    EscapeAnalysis,
    /// Removes loads and checks that repeat earlier ones.
    LoadElimination,
    /// Moves loads and checks that never vary out of their loops.
    LoopInvariantMotion,
    /// Keeps the globals, captured variables and fields that a loop updates in registers.
    VariablePromotion,
    /// Checks the indices of a counted loop for its first and last turn only.
    RangeCheckHoisting,
    /// Lets one jump stand for a chain of comparisons with constants.
    SwitchRecovery,
    /// Lets a loop that allocates nothing run without stopping for the collector.
    SafepointElimination,
    /// Folds constants, and simplifies branches and phis.
    CommonFolding,
    /// Removes branches whose condition has already been decided.
    BranchElimination,
    /// Removes the overflow and bounds checks that earlier conditions make needless.
    RangeChecks,
    /// Simplifies machine operators, and turns small branches into conditional moves.
    MachineFolding,
    /// Runs four or eight turns of a loop over numbers at once.
    Vectorization,
    /// A flag: code may rest on assumptions, and leave for the interpreter when they fail.
    Deoptimization,
    /// A flag: nodes get types.
    Typing,
}

/// When specialization runs, relative to inlining.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum Order {
    /// Specialize and inline together, until neither finds more.
    #[default]
    Fixpoint,
    /// Specialize each graph straight after it is built; then inline.
    BeforeInlining,
    /// Inline and type first, and specialize only then.
    AfterInlining,
}

/// Which compilations to machine code are finished on a second thread, while the script goes on. A traced one never is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray, strum::EnumMessage)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum SecondThread {
    /// All but the first few of a program, if there is a second core.
    #[default]
    Late,
    /// None, so that each run makes the same compilations.
    Never,
    /// All. A function that gets hot again meanwhile waits for its code.
    Always,
}

/// Ways of testing the optimizer. None of them changes what a correct program does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probes {
    /// The evaluator runs hot code, and asserts that each value lies in its type.
    pub check_types: bool,
    /// Optimized code leaves for the interpreter once in so many checks, and is now and then discarded.
    pub deopt_every: Option<NonZeroU16>,
    /// A function is hot once it has done the work of this many calls.
    pub hot_after: Option<NonZeroU16>,
    pub second_thread: SecondThread,
}

/// How functions are compiled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pipeline {
    pub disabled: BTreeSet<Part>,
    pub order: Order,
    pub inlining: InliningLimits,
    /// Optimize everything after its first call or a few turns of a loop.
    pub eager: bool,
    /// The phase after which compilations stop: see [`Pipeline::stop_after`].
    pub last_phase: Option<&'static str>,
    pub probes: Probes,
    pub added: AddedReducers,
}

impl Pipeline {
    pub fn has(&self, part: Part) -> bool {
        !self.disabled.contains(&part)
    }

    /// This pipeline with `parts` switched off.
    pub fn without(mut self, parts: &[Part]) -> Self {
        self.disabled.extend(parts);
        self
    }
}
