//! One program under a few setups: how they are chosen, and what a worker process does with them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::rc::Rc;

use anyhow::{Result, anyhow};
use fanlight::bytecode::Source;
use fanlight::check::{Program, Setup};
use fanlight::ir::{Graph, NodeId};
use fanlight::pipeline::{Order, Part, Pipeline, SecondThread};
use fanlight::reducers::{Decision, Observer};
use fanlight::runtime::Vm;
use fanlight::tiering::{Event, Tier, Watcher};
use fanlight::trace::settings::LIMITS;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::random::Random;

const MAX_HEAP_BYTES: usize = 256 << 20;

/// What a worker is asked.
#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub source: String,
    pub setups: Vec<Setup>,
    pub wants_output: bool,
    pub wants_reasons: bool,
}

/// What it answers.
#[derive(Default, Serialize, Deserialize)]
pub struct Answer {
    /// How the first setup that differs does so.
    pub problem: Option<String>,
    /// What the interpreter printed.
    pub output: Vec<String>,
    /// How often each thing happened.
    pub counts: BTreeMap<String, u64>,
}

/// Machine code, and for two seeds in three the evaluator, after some phase or the last. Each has its own stresses.
pub fn choose_setups(seed: u64) -> Vec<Setup> {
    let mut random = Random::new(!seed);
    let mut setups = vec![choose_setup(&mut random, Tier::Native)];
    if !seed.is_multiple_of(3) {
        let mut setup = choose_setup(&mut random, Tier::Graph);
        // The whole pipeline is what the page runs.
        setup.settings.stop_after.take_if(|_| seed % 3 == 2);
        setups.push(setup);
    }
    setups
}

fn choose_setup(random: &mut Random, tier: Tier) -> Setup {
    let mut setup = Setup { tier, gc_stress: random.below(5) == 0, ..Setup::default() };
    let Setup { settings, probes, .. } = &mut setup;
    settings.eager = true;
    probes.hot_after = NonZeroU16::new(random.pick(&[1, 2, 3, 4, 4, 5, 6, 7]));
    probes.deopt_every = NonZeroU16::new(random.pick(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 3, 8, 23, 70]));
    if tier == Tier::Native && random.below(4) == 0 {
        probes.second_thread = SecondThread::Always;
    }
    let disabled = random.pick(&[0, 0, 0, 0, 0, 1, 1, 2, 5]);
    settings.disable = (0..disabled).map(|_| random.pick(Part::VARIANTS).to_string()).collect();
    let order = if random.below(4) == 0 { random.pick(Order::VARIANTS) } else { Order::default() };
    settings.order = (order != Order::default()).then(|| order.to_string());
    if random.below(8) == 0 {
        let limit = &LIMITS[random.below(LIMITS.len())];
        settings.limits.insert(limit.name.to_owned(), limit.most / random.pick(&[1, 4, 100]));
    }
    if tier == Tier::Graph {
        let phases: Vec<&str> = Pipeline { order, ..Pipeline::default() }.graph_phase_names().collect();
        // The later a phase, the more can have gone wrong.
        let phase = phases[random.below(phases.len()).max(random.below(phases.len()))];
        (settings.stop_after, probes.check_types) = (Some(phase.to_owned()), true);
    }
    setup
}

/// Counts the reasons that the reducers give.
#[derive(Default)]
struct Reasons(BTreeMap<String, u64>);

impl Observer for Reasons {
    fn decided(&mut self, _: &Vm, _: &Graph, _: &[NodeId], decision: Decision) {
        *self.0.entry(format!("reason {}", decision.reason.name())).or_default() += 1;
    }

    fn phase_ended(&mut self, _: &Vm, _: &Graph, _: &[NodeId], _: &'static str) {}
}

impl Watcher for Reasons {
    fn happened(&mut self, _: &Vm, _: usize, _: Event) {}
}

impl Trial {
    /// Runs the program in this process.
    pub fn run(self) -> Result<Answer> {
        let reasons = Rc::new(RefCell::new(Reasons::default()));
        let program = Program {
            max_heap_bytes: Some(MAX_HEAP_BYTES),
            watcher: self.wants_reasons.then(|| reasons.clone() as _),
            ..Program::new(Source::new("program.js", self.source))
        };
        let run = |setup: &Setup| program.run(setup, |_| ()).map_err(|problem| anyhow!(problem));
        let mut expected = run(&Setup::interpreter())?;
        let mut answer = Answer::default();
        if let Some(failure) = expected.take_refusal() {
            answer.problem = Some(format!("the interpreter refuses it: {failure}"));
            return Ok(answer);
        }
        for setup in &self.setups {
            let outcome = run(setup)?;
            let stats = &outcome.stats;
            let mut count = |what: &str, count: u64| *answer.counts.entry(what.to_owned()).or_default() += count;
            count("optimized runs", 1);
            count("runs that entered optimized code", u64::from(stats.entries > 0));
            count("runs that discarded code", u64::from(!stats.deoptimizations.is_empty()));
            count("compilations", stats.compilations.len() as u64);
            count("compilations for a running loop", stats.compilations.iter().filter(|done| done.osr).count() as u64);
            count("discards", stats.deoptimizations.len() as u64);
            count("lazy exits", stats.lazy_exits);
            count("forced exits", stats.forced_exits);
            if self.wants_reasons {
                stats.deoptimizations.iter().for_each(|discard| count(&format!("discard {}", discard.reason), 1));
                stats.abandoned.iter().for_each(|job| count(&format!("abandoned: {}", job.reason), 1));
            }
            if let Some(difference) = outcome.difference_from(&expected) {
                answer.problem = Some(format!("it differs {difference}"));
                break;
            }
        }
        answer.counts.append(&mut reasons.take().0);
        if self.wants_output {
            answer.output = expected.lines;
        }
        Ok(answer)
    }
}
