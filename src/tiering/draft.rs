//! A compilation between its two halves, and the second of them, which either thread can run.

use std::time::Duration;

use web_time::Instant;

use crate::heap::CodeId;
use crate::ir::Schedule;
use crate::pipeline::{Abandoned, Job, Pipeline, Specialized};
use crate::reducers::Observer;
use crate::runtime::Loan;
use crate::x64::{self, Assembled};

/// A compilation whose graph is specialized.
pub(super) struct Draft {
    pub id: CodeId,
    pub job: Job,
    pub specialized: Specialized,
    /// What machine code it is to get, if any.
    pub options: Option<x64::Options>,
    /// How long it has been worked on.
    pub time: Duration,
}

/// How a draft has turned out.
pub(super) type Ending = Result<(Schedule, Option<Assembled>), Abandoned>;

impl Draft {
    /// Runs the remaining phases and the back end.
    pub fn finish(&mut self, pipeline: &Pipeline, vm: &mut dyn Loan, observer: Option<&mut dyn Observer>) -> Ending {
        let (started, waited_before) = (Instant::now(), vm.waited());
        let schedule = pipeline.lower(vm, &mut self.specialized, observer)?;
        let assembled = self.options.map(|options| x64::compile(vm, &self.specialized.graph, &schedule, options));
        self.time += started.elapsed().saturating_sub(vm.waited() - waited_before);
        Ok((schedule, assembled.transpose().map_err(|unsupported| Abandoned::Unsupported(unsupported.to_string()))?))
    }
}
