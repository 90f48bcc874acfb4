//! The ways of running a program, and the search among them for the cause of a difference.

use std::fmt;
use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::pipeline::{Part, Pipeline, Probes, SecondThread};
use crate::tiering::Tier;
use crate::trace::link::Settings;

/// One way of running a program. It displays as the options of `fanlight run`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub tier: Tier,
    pub settings: Settings,
    pub probes: Probes,
    pub gc_stress: bool,
}

/// What a difference comes down to.
#[derive(Clone, Debug)]
pub struct Blame {
    /// The plainest setup found that still differs.
    pub setup: Setup,
    /// The first phase after which the evaluated graph differs, or `code` if only machine code does.
    pub phase: &'static str,
    /// The parts without any one of which the difference goes away.
    pub parts: Vec<Part>,
}

impl Setup {
    /// The reference that all others are compared with.
    pub fn interpreter() -> Setup {
        Setup { tier: Tier::Interpreter, ..Setup::default() }
    }

    pub(super) fn pipeline(&self) -> Result<Pipeline, String> {
        Ok(Pipeline { probes: self.probes, ..self.settings.to_pipeline()? })
    }

    /// The phases whose graphs the evaluator can run, as far as this setup goes.
    fn phases(&self) -> Vec<&'static str> {
        self.pipeline().map(|pipeline| pipeline.graph_phase_names().collect()).unwrap_or_default()
    }

    fn evaluated_after(&self, phase: &str) -> Setup {
        let settings = Settings { stop_after: Some(phase.to_owned()), ..self.settings.clone() };
        Setup { tier: Tier::Graph, settings, ..self.clone() }
    }

    /// What `fanlight check` tries: this setup, the evaluator after each phase, and this setup under each stress.
    pub fn variations(&self) -> Vec<Setup> {
        let hot_after = self.probes.hot_after.or(NonZeroU16::new(3).filter(|_| !self.settings.eager));
        let early = Setup { probes: Probes { hot_after, ..self.probes }, ..self.clone() };
        let checked = Setup { probes: Probes { check_types: true, ..early.probes }, ..early.clone() };
        let mut all = vec![self.clone()];
        all.extend(self.phases().into_iter().map(|phase| checked.evaluated_after(phase)));
        let leaving = Probes { deopt_every: NonZeroU16::new(97), ..early.probes };
        let beside = Probes { second_thread: SecondThread::Always, ..early.probes };
        let probed = [early.probes, leaving, beside].map(|probes| Setup { probes, ..early.clone() });
        for setup in probed.into_iter().chain([Setup { gc_stress: true, ..early }]) {
            if !all.contains(&setup) {
                all.push(setup);
            }
        }
        all
    }

    /// Narrows down why this setup differs, by asking `differs` about others.
    pub fn blame(&self, mut differs: impl FnMut(&Setup) -> bool) -> Blame {
        let plainer: [fn(&mut Setup); 7] = [
            |setup| setup.probes.second_thread = SecondThread::default(),
            |setup| setup.gc_stress = false,
            |setup| setup.probes.deopt_every = None,
            |setup| setup.settings.disable.clear(),
            |setup| setup.settings.order = None,
            |setup| setup.settings.limits.clear(),
            |setup| (setup.probes.hot_after, setup.settings.eager) = (None, false),
        ];
        let mut setup = self.clone();
        for change in plainer {
            let mut candidate = setup.clone();
            change(&mut candidate);
            if candidate != setup && differs(&candidate) {
                setup = candidate;
            }
        }
        let checked = Setup { probes: Probes { check_types: true, ..setup.probes }, ..setup.clone() };
        let phase = setup.phases().into_iter().find(|phase| differs(&checked.evaluated_after(phase)));
        let setup = phase.map_or(setup, |phase| checked.evaluated_after(phase));
        let is_needed = |part: &Part| {
            let mut candidate = setup.clone();
            candidate.settings.disable.push(part.to_string());
            !differs(&candidate)
        };
        let parts = Part::VARIANTS.iter().copied().filter(is_needed).collect();
        Blame { setup, phase: phase.unwrap_or("code"), parts }
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Setup { tier, settings, probes, gc_stress } = self;
        let mut options = vec![format!("--tier {tier}")];
        options.extend(settings.stop_after.iter().map(|phase| format!("--stop-after {phase}")));
        options.extend(settings.eager.then(|| "--eager".to_owned()));
        options.extend((!settings.disable.is_empty()).then(|| format!("--disable {}", settings.disable.join(","))));
        options.extend(settings.order.iter().map(|order| format!("--order {order}")));
        options.extend(settings.limits.iter().map(|(name, value)| format!("--limit {name}={value}")));
        options.extend(probes.hot_after.map(|calls| format!("--hot-after {calls}")));
        options.extend(probes.deopt_every.map(|checks| format!("--deopt-every {checks}")));
        let second_thread = Some(probes.second_thread).filter(|&when| when != SecondThread::default());
        options.extend(second_thread.map(|when| format!("--second-thread {when}")));
        options.extend(probes.check_types.then(|| "--check-types".to_owned()));
        options.extend(gc_stress.then(|| "--gc-stress".to_owned()));
        out.write_str(&options.join(" "))
    }
}

impl fmt::Display for Blame {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "first wrong phase: {}", self.phase)?;
        if !self.parts.is_empty() {
            let parts: Vec<&str> = self.parts.iter().map(Into::into).collect();
            writeln!(out, "right without any one of: {}", parts.join(", "))?;
        }
        write!(out, "shows with: {}", self.setup)
    }
}
