//! Each script in `tests/language` prints what the `.out` file beside it holds.

use std::fs;
use std::path::Path;

use fanlight::tiering::Tier;

use crate::support::{Script, optimizing_tiers, script};

/// Runs every script under `configure`, and names each that differs with its first wrong line.
fn check_all(configure: impl Fn(Script) -> Script) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/language");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "js")).collect();
    paths.sort();
    assert!(!paths.is_empty());
    let differences = paths.iter().filter_map(|path| {
        let expected = fs::read_to_string(path.with_extension("out")).unwrap() + "(the end)";
        let printed = configure(script(&fs::read_to_string(path).unwrap())).run().output + "(the end)";
        let (expected, printed) =
            expected.lines().zip(printed.lines()).find(|(expected, printed)| expected != printed)?;
        Some(format!("{}\n  expected: {expected}\n   printed: {printed}\n", path.display()))
    });
    let report: String = differences.collect();
    assert!(report.is_empty(), "{report}");
}

#[test]
fn in_the_interpreter() {
    check_all(|script| script.tier(Tier::Interpreter));
}

#[test]
fn under_collector_stress() {
    check_all(|script| script.tier(Tier::Interpreter).gc_stress());
}

#[test]
fn optimized_eagerly() {
    optimizing_tiers().for_each(|tier| check_all(|script| script.tier(tier).eager()));
}
