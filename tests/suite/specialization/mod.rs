//! The reducers of the specialization phase: each rule with a twin in which it must not fire, and each trap.

mod calls;
mod contexts;
mod elements;
mod globals;
mod inlining;
mod library;
mod properties;

use crate::support::{Compiled, Script, optimizing_tiers, script};

fn specialized(source: impl Into<Script>) -> Compiled {
    source.into().after("specialization")
}

impl From<&str> for Script {
    fn from(source: &str) -> Script {
        script(source)
    }
}

/// `source` after specialization, having made sure that `reason` fires for it, and not for `twin`.
#[track_caller]
fn rule(reason: &str, source: impl Into<Script>, twin: impl Into<Script>) -> Compiled {
    crate::rules::rule("specialization", reason, source.into(), twin.into())
}

/// Makes sure that `source` is refused for `reason`, and so keeps its generic `operator`.
#[track_caller]
fn refusal(reason: &str, operator: &str, source: impl Into<Script>) {
    let compiled = specialized(source);
    assert!(
        compiled.refused(reason) && compiled.count(operator) > 0,
        "no {reason}: {:#?}\n{compiled}",
        compiled.sentences
    );
}

/// Makes sure that `source` prints `expected` in each optimizing tier, and gives why its code was discarded.
///
/// The script's `warm(f, ...arguments)` calls `f` until it is optimized.
#[track_caller]
fn prints(source: &str, expected: &str) -> Vec<String> {
    const WARM: &str = "function warm(f, a, b, c) { for (let i = 0; i < 3; i++) f(a, b, c); \
        %OptimizeFunctionOnNextCall(f); return f(a, b, c) } %NeverOptimizeFunction(warm);";
    let mut discards = Vec::new();
    for tier in optimizing_tiers() {
        let run = script(&format!("{WARM}{source}")).tier(tier).run();
        assert_eq!(run.output.trim_end(), expected, "in the tier {tier}");
        assert!(!run.stats.compilations.is_empty() && run.stats.abandoned.is_empty());
        discards = run.deoptimizations();
    }
    discards
}
