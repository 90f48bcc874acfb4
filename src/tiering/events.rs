//! What becomes of optimized code, as a trace sees it and as counts that are always kept.

use serde::Serialize;

use crate::heap::Cause;
use crate::ir::{DeoptReason, Graph, Schedule};
use crate::pipeline::{Abandoned, Job};
use crate::reducers::{Dependency, Observer};
use crate::runtime::{CodePoint, Deoptimization, Location, Vm};
use crate::x64::Listing;

/// Something that happened to one compilation or its code.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// The decisions and phases that the observer hears of next belong to this job.
    Started(&'a Job),
    /// There is no listing if the pipeline stopped before it selected representations.
    Compiled {
        graph: &'a Graph,
        schedule: &'a Schedule,
        dependencies: &'a [Dependency],
        listing: Option<&'a Listing>,
        code_bytes: usize,
    },
    /// The machine code is ready to run, here.
    Placed {
        address: u64,
        bytes: usize,
    },
    Abandoned(&'a Abandoned),
    /// The code took over from the interpreter, at the header of a running loop.
    EnteredLoop(CodePoint),
    /// The code was discarded. Without a cause, the script asked for that.
    Invalidated {
        cause: Option<&'a Cause>,
        culprit: Option<&'a Location>,
    },
    /// A frame left for the interpreter: eagerly for a reason, or else lazily, as its call returned.
    Deoptimized {
        reason: Option<DeoptReason>,
        frames: &'a Deoptimization,
    },
}

/// Follows every compilation, and the life of its code.
pub trait Watcher: Observer {
    /// Compilations count from 0.
    fn happened(&mut self, vm: &Vm, compilation: usize, event: Event);

    /// Once this is false, compilations run unobserved.
    fn wants_more(&self) -> bool {
        true
    }
}

/// What the optimizer has done so far.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Stats {
    pub compilations: Vec<CompilationStats>,
    /// One for each time that code was discarded.
    pub deoptimizations: Vec<DeoptimizationStats>,
    pub abandoned: Vec<AbandonedStats>,
    /// How often optimized code was entered, other than directly from machine code.
    pub entries: u64,
    /// How many frames left for the interpreter because their code was discarded during a call.
    pub lazy_exits: u64,
    /// How many left because `--deopt-every` asked for it.
    pub forced_exits: u64,
    /// How many entries the lists leave out, because they were full.
    pub unlisted: u64,
}

impl Stats {
    /// Adds to one of the lists, unless that is full.
    pub(super) fn add<T>(&mut self, list: fn(&mut Stats) -> &mut Vec<T>, entry: T) {
        if list(self).len() < crate::limits::LISTED_STATS { list(self).push(entry) } else { self.unlisted += 1 }
    }
}

/// One compilation whose code was installed.
#[derive(Clone, Debug, Serialize)]
pub struct CompilationStats {
    pub function: String,
    pub micros: u64,
    pub code_bytes: usize,
    /// How many nodes were scheduled.
    pub nodes: usize,
    pub osr: bool,
}

/// One discarding of code.
#[derive(Clone, Debug, Serialize)]
pub struct DeoptimizationStats {
    pub function: String,
    /// The name of the check that failed, or of the change that broke an assumption.
    pub reason: &'static str,
    /// An assumption broke, rather than a check failing.
    pub lazy: bool,
    /// Of the check or the change. It is 0 if that is in no script.
    pub line: u32,
}

/// One compilation that gave no code.
#[derive(Clone, Debug, Serialize)]
pub struct AbandonedStats {
    pub function: String,
    pub reason: String,
}
