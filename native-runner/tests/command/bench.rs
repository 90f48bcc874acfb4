//! `fanlight bench`. Its figures are never asserted.

use crate::support::*;

/// With no peer on the PATH but those in `path`.
fn bench(path: &str, arguments: &[&str], stdin: &str) -> Outcome {
    finish(command("bench --runs 2").args(arguments).env("PATH", path), stdin)
}

fn row<'a>(table: &'a str, name: &str) -> &'a str {
    table.lines().find(|line| line.starts_with(name)).unwrap_or_else(|| panic!("no row {name} in\n{table}"))
}

#[test]
fn each_pipeline_gets_a_row_with_its_spread() {
    file("timed.js", PROGRAM);
    let arguments = ["timed.js", "--order", "after-inlining", "--versus", "--disable inlining,typing --order fixpoint"];
    let table = bench("", &arguments, "").success();
    let figures: Vec<f64> =
        row(&table, "fanlight --order after-inlining").split_whitespace().flat_map(str::parse).collect();
    let [median, best, worst, _memory, ratio] = figures[..] else { panic!("{table}") };
    assert!(best <= median && median <= worst && ratio == 1.0, "{table}");
    assert!(!row(&table, "  with --disable inlining,typing --order fixpoint").contains("something else"));
    assert!(row(&bench("", &["-"], "print(Math.random())").success(), "fanlight").ends_with("its output varies"));
}

#[test]
fn options_reach_the_timed_process_and_faults_are_named() {
    bench("", &["-", "--timeout", "0.1"], "for (;;);").says(1, "timed out");
    bench("", &["-"], "missing").says(1, "missing is not defined");
    bench("", &["-", "--versus", "--disable inlinig"], "").says(2, "similar value exists: 'inlining'");
    bench("", &["-", "--beside", "bun"], "").says(2, "`bun` is not on the PATH");
    let outcome = bench("", &["-", "--versus", "--limit inline-depth=99"], "");
    assert!(row(&outcome.stdout, "  with").ends_with("failed"));
    assert!(outcome.says(1, "at most 16").contains("error: fanlight with --limit inline-depth=99 ended"));
}

#[cfg(unix)]
#[test]
fn a_peer_gets_files_but_a_link_or_standard_input_only_on_request() {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    let peers = temporary("peers");
    fs::create_dir_all(&peers).unwrap();
    let log = file("peers/log", "");
    let script = format!("#!/bin/sh\necho called >> '{}'\necho v99\n", log.display());
    fs::set_permissions(file("peers/node", &script), PermissionsExt::from_mode(0o755)).unwrap();
    let (path, link) = (peers.to_str().unwrap(), fanlight("link - --disable inlining", PROGRAM).success());
    file("own.js", PROGRAM);

    for input in [link.trim(), "-"] {
        let outcome = bench(path, &[input], PROGRAM);
        assert!(outcome.stderr.contains("If you trust it, add --beside node") && outcome.status == Some(0));
    }
    bench(path, &["own.js", "--alone"], "").success();
    assert_eq!(fs::read_to_string(&log).unwrap(), "");

    assert!(row(&bench(path, &["own.js"], "").success(), "node 99").ends_with("prints something else"));
    let table = bench(path, &[link.trim(), "--beside", "node"], "").success();
    assert!(table.contains("fanlight, no inlining") && table.contains("node 99"), "{table}");
}
