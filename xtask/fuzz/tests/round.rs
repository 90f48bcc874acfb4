//! A short seeded round, which under the `checked` profile also runs every verifier.

use std::process::Command;

fn fuzz(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_fanlight-fuzz")).args(arguments).output().unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{report}{}", String::from_utf8_lossy(&output.stderr));
    report
}

#[test]
fn generated_programs_get_hot_lose_their_code_and_print_the_same_in_every_tier() {
    let report = fuzz(&["--count", "1000", "--timeout", "120"]);
    let count = |what: &str| -> u64 {
        let line = report.lines().find_map(|line| line.strip_suffix(what)?.trim().parse().ok());
        line.unwrap_or_else(|| panic!("{what} is not in\n{report}"))
    };
    let runs = count("optimized runs");
    assert!(count("runs that entered optimized code") * 100 >= runs * 95, "{report}");
    assert!(count("runs that discarded code") * 100 >= runs * 70, "{report}");
    for what in ["lazy exits", "forced exits", "compilations for a running loop"] {
        assert!(count(what) * 10 >= runs, "{report}");
    }
}

#[test]
fn a_seed_alone_decides_its_program() {
    let (both, second) = (fuzz(&["--print", "--count", "2"]), fuzz(&["--print", "--from", "1", "--count", "1"]));
    assert!(both.ends_with(&second) && both.len() > second.len());
}
