//! `fanlight check`: runs the scripts in every tier, and compares each run with the interpreter's.

use std::rc::Rc;

use fanlight::check::{Program, Setup};
use fanlight::engine::{FailureKind, Tier};
use fanlight::runtime::IMPORTS_REFUSED;
use fanlight::trace::quoting::{count_of, printable};

use crate::exit::Problem;
use crate::input::{self, Input};
use crate::options::Options;
use crate::watchdog::Watchdog;
use crate::{execute, output};

pub fn run(input: Input, options: &Options) -> Result<(), Problem> {
    let tier = options.tier;
    if tier == Tier::Interpreter {
        return Err(Problem::usage("--tier interpreter compiles nothing, so there would be nothing to compare"));
    }
    if options.stats.is_some() || options.perf_map {
        return Err(Problem::usage("--stats and --perf-map describe one run, and check makes many"));
    }
    input.contain()?;
    let base = Setup { tier, settings: input.link.pipeline, probes: options.probes(), gc_stress: options.gc_stress };
    base.settings.to_pipeline().map_err(Problem::usage)?;
    let program = Program {
        sources: input.sources.into_iter().map(Rc::new).collect(),
        read_module: if input.is_from_files { input::read_import } else { |_| Err(IMPORTS_REFUSED.into()) },
        max_heap_bytes: options.max_heap_bytes(),
        watcher: None,
    };
    let run =
        |setup: &Setup| program.run(setup, |vm| options.timeout.map(|limit| Watchdog::start(limit, vm.terminator())));
    // Each setup is named before it runs, so that a crash or a hang shows which one it was.
    let announce_and_run = |setup: &Setup| {
        output::write(&format!("{setup}: "));
        run(setup).map_err(Problem::usage)
    };

    let mut expected = announce_and_run(&Setup::interpreter())?;
    if let Some(failure) = expected.take_refusal() {
        output::write("did not finish\n");
        return Err(match failure.kind {
            FailureKind::Terminated => Problem::inconclusive(
                "the interpreter timed out, so nothing could be compared; shorten the script, or raise --timeout",
            ),
            _ => execute::problem_of(failure, options),
        });
    }
    let ending = expected.ending.as_ref().map_or(String::new(), |failure| format!(", then {failure}"));
    output::write(&printable(&format!("{}{ending}\n", count_of(expected.lines.len(), "line"))));
    let (mut compilations, mut skipped) = (0, 0);
    for setup in base.variations() {
        let mut outcome = announce_and_run(&setup)?;
        if let Some(excuse) = outcome.excuse(&expected) {
            skipped += 1;
            output::write(&printable(&format!("not compared, because the script {excuse}\n")));
        } else if let Some(difference) = outcome.difference_from(&expected) {
            output::write(&printable(&format!("differs {difference}\n")));
            let differs = |other: &Setup| {
                run(other)
                    .is_ok_and(|mut run| run.excuse(&expected).is_none() && run.difference_from(&expected).is_some())
            };
            output::write(&format!("{}\n", setup.blame(differs)));
            return Err(Problem::limit(
                "the tiers differ, which is a fault in Fanlight unless the script watches what is collected",
            ));
        } else {
            compilations += outcome.stats.compilations.len();
            output::write(&format!("same, with {}\n", count_of(outcome.stats.compilations.len(), "compilation")));
        }
    }
    if skipped > 0 {
        return Err(Problem::inconclusive(format!(
            "no fault was found, but {} could not be compared",
            count_of(skipped, "run")
        )));
    }
    output::write(if compilations == 0 {
        "Nothing got hot, so nothing was optimized.\n"
    } else {
        "All tiers agree.\n"
    });
    Ok(())
}
