//! Running, explaining, tracing and linking a script, and what a wrong call is told.

use std::fs;
use std::io::{BufRead, BufReader};

use serde_json::Value;

use crate::support::*;

fn operators(arguments: &str) -> Vec<String> {
    let json: Value =
        serde_json::from_str(&fanlight(&format!("trace --format json {arguments}"), PROGRAM).success()).unwrap();
    json["nodes"].as_array().unwrap().iter().map(|node| node["op"].as_str().unwrap().into()).collect()
}

#[test]
fn files_run_in_order_in_one_realm_and_then_their_jobs() {
    file("first.js", "let a = 1; setTimeout(() => print('timer'), 1); print('first')");
    assert_eq!(fanlight("run first.js -", "print(a + 1)").success(), "first\n2\ntimer\n");
}

#[test]
fn every_tier_and_order_prints_the_same() {
    for options in [
        "--tier native",
        "--tier graph",
        "--tier interpreter",
        "--eager --gc-stress",
        "--order after-inlining --disable inlining,typing",
        "--limit inline-size=0",
        "--stop-after typing",
    ] {
        assert_eq!(fanlight(&format!("run - {options}"), PROGRAM).success(), "42\n", "{options}");
    }
}

#[test]
fn an_error_shows_its_file_line_column_and_source() {
    let outcome = fanlight("run -", "print('before');\nfunction f(é) {\n  return é.y.z\n}\nf({})");
    assert_eq!(outcome.stdout, "before\n");
    let report = outcome.says(1, "TypeError");
    assert!(report.contains(" --> stdin:3:14\n  |\n3 |   return é.y.z\n  |              ^\n"), "{report}");
    fanlight("run -", "1;\nlet a = (1 +;").says(1, "SyntaxError: Unexpected token\n --> stdin:2:13");
    fanlight("run -", "function f() {").says(1, "stdin:1:15");
}

#[test]
fn quoted_source_is_cut_and_carries_no_control_sequence() {
    let padding = "0;".repeat(50_000);
    let source = format!("{padding}/*\x1b[2J\u{202e}*/ throw new Error('\x1b]0;title\x07'); {padding}");
    let outcome = fanlight("run -", source);
    let report = outcome.says(1, "stdin:1:100011");
    assert!(report.len() < 700 && !report.contains(['\x1b', '\x07', '\u{202e}']), "{report:?}");
    let explained = fanlight("explain -", "function f(x) { return x + '\x1b[2J' }").success();
    assert!(explained.contains("\\u{1b}[2J") && !explained.contains('\x1b'), "{explained:?}");
}

#[test]
fn files_run_as_people_save_them() {
    assert_eq!(fanlight("run -", "\u{feff}print(`é\r\n`.length)\r\n").success(), "2\n");
    assert_eq!(fanlight("run -", "#!/usr/bin/env fanlight\nprint(1)").success(), "1\n");
    assert_eq!(fanlight("run -", "\u{feff}#!/usr/bin/env fanlight\r\nprint(1)").success(), "1\n");
    assert_eq!(fanlight("run -", "").success(), "");
    fanlight("run -", "\u{feff}1;\r\n missing").says(1, "stdin:2:2");
    fanlight("run -", b"\xff\xfe1\0;\0").says(2, "UTF-16");
    fanlight("run -", b"1\0;\0").says(2, "UTF-16");
    fanlight("run -", b"1;\n'caf\xe9'").says(2, "byte 0xE9 on line 2 is not UTF-8");
}

#[test]
fn a_wrong_call_ends_with_2_and_names_the_fault() {
    for (arguments, message) in [
        ("run", "required"),
        ("run missing.js", "cannot read missing.js"),
        ("run - --disable inlinig", "inlining"),
        ("run - --timeout 0", "positive number"),
        ("run - --limit inline-depth=99", "at most 16"),
        ("run - --stop-after parsing", "graph-building"),
        ("run - --stats missing/stats.json", "cannot write"),
        ("run #v1.eNqrVg", "cut short"),
        ("run #v9.abc", "later Fanlight"),
        ("run https://example.org/script.js", "not a Fanlight link"),
        ("trace - --function way", "idle, weigh"),
        ("trace - --function weigh --compilation 9", "only 1, 2"),
        ("trace - --function weigh --phase parsing", "typed-lowering"),
        ("explain - --tier interpreter", "compiles nothing"),
    ] {
        fanlight(arguments, PROGRAM).says(2, message);
    }
}

#[test]
fn limits_end_the_script_with_1() {
    let outcome = fanlight("run - --timeout 0.2", "print('begun'); try { for (;;); } finally { print('no') }");
    assert_eq!(outcome.stdout, "begun\n");
    outcome.says(1, "timed out");
    fanlight("run - --timeout 0.1", "setTimeout(() => {}, 1e7)").says(1, "timed out");
    fanlight("run - --max-heap 8", "for (let list; ; list = { list });").says(1, "memory");
}

#[test]
fn output_streams_while_the_script_runs() {
    let mut child = start(&mut command("run - --timeout 60"), "for (let i = 1; i <= 200; i++) print(i); for (;;);");
    let last = BufReader::new(child.stdout.take().unwrap()).lines().nth(199).unwrap().unwrap();
    assert_eq!((last.as_str(), child.try_wait().unwrap()), ("200", None));
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn stats_list_compilations_and_deoptimizations() {
    let path = file("stats.json", "");
    fanlight("run - --stats stats.json", PROGRAM).success();
    let stats: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let of_weigh =
        |list: &str| stats[list].as_array().unwrap().iter().find(|entry| entry["function"] == "weigh").unwrap();
    assert!(of_weigh("compilations")["micros"].is_u64() && of_weigh("compilations")["code_bytes"].is_u64());
    assert_eq!(of_weigh("deoptimizations")["reason"], "cell-changed");
    assert_eq!(stats["abandoned"], Value::Array(Vec::new()));
}

#[test]
fn a_link_carries_source_pipeline_and_view() {
    let link = fanlight("link - --disable global-specialization --function weigh --phase typing", PROGRAM).success();
    assert!(link.starts_with("http://127.0.0.1:8642/#v1."), "{link}");
    assert_eq!(fanlight(&format!("run {link}"), "").success(), "42\n");
    assert!(operators(&link).contains(&"JSLoadGlobal".into()));
    let moved = fanlight(&format!("link {link} --base https://example.org/play/"), "").success();
    assert_eq!(moved, link.replace("http://127.0.0.1:8642/", "https://example.org/play/"));
}

#[test]
fn trace_shows_one_phase_of_one_compilation() {
    let has = |arguments: &str, operator: &str| operators(&format!("- {arguments}")).contains(&operator.into());
    assert!(has("--function weigh --phase graph-building", "JSLoadGlobal"));
    assert!(!has("--function weigh --phase specialization", "JSLoadGlobal"));
    assert!(has("--function weigh --phase specialization", "LoadField"));
    assert!(!has("--function weigh --phase specialization --compilation 1", "LoadField"));
    assert!(has("--function idle --phase code", "JSAdd"));
    let text = fanlight("trace - --function weigh", PROGRAM).success();
    assert!(text.contains("== weigh #2, typed-lowering") && text.contains("  ret"), "{text}");
    assert!(fanlight("trace - --format svg", PROGRAM).success().starts_with("<svg xmlns="));
}

#[test]
fn explain_names_the_store_that_cost_the_code() {
    let report = fanlight("explain - --function weigh", PROGRAM).success();
    for expected in
        ["Fanlight's decisions", "stdin:2: function weigh", "stdin:4: scale = 3;", "`scale` went from constant"]
    {
        assert!(report.contains(expected), "{expected} is not in {report}");
    }
    assert_eq!(report, fanlight("explain - --function weigh --tier graph", PROGRAM).success());
}

#[test]
fn a_script_that_fails_is_still_explained() {
    let outcome = fanlight("explain -", format!("{PROGRAM}missing"));
    assert!(outcome.stdout.contains("weigh #1"));
    outcome.says(1, "ReferenceError");
}

#[test]
fn dates_are_in_the_zone_of_the_system() {
    let source = r#"for (const day of ["2024-03-10T02:30", "2024-11-03T01:30", "2024-07-01", "Jul 1 2024 9:00 GMT+2"]) print(new Date(day).toISOString());
const date = new Date(2024, 2, 9, 12);
date.setDate(10);
print(date, date.getTimezoneOffset(), date.getUTCHours(), date.toLocaleString());
print(new Date(8.64e15).getHours(), new Date(275760, 8, 12, 20, 1).getTime(), new Date(2024, 0).toTimeString());"#;
    // A rule that is spelled out needs no files.
    let outcome = finish(command("run -").env("TZ", "EST5EDT,M3.2.0,M11.1.0"), source);
    let expected = "2024-03-10T07:30:00.000Z
2024-11-03T05:30:00.000Z
2024-07-01T00:00:00.000Z
2024-07-01T07:00:00.000Z
Sun Mar 10 2024 12:00:00 GMT-0400 (Eastern Daylight Time) 240 16 3/10/2024, 12:00:00 PM
20 NaN 00:00:00 GMT-0500 (Eastern Standard Time)
";
    assert_eq!(outcome.success(), expected);
}

#[test]
fn functions_of_one_name_are_told_apart_by_class_or_line() {
    let source = "class A { run(x) { return x * 2 } }
        class B { run(x) { return x - 1 } }
        const literal = { run(x) { return x / 3 } };";
    let has = |name: &str, text: &str| {
        let report = fanlight(&format!("trace - --function {name} --phase graph-building"), source).success();
        assert!(report.contains(text), "{name}: {report}");
    };
    has("A.run", "== A.run #1");
    has("A.run", "JSMultiply");
    has("B.run", "JSSubtract");
    has("run:3", "JSDivide");
    fanlight("trace - --function run", source).says(0, "this is run:3; --function also takes A.run, B.run");
    fanlight("explain - --function C.run", source).says(2, "run:3, A.run, B.run");
    fanlight("link - --function B.run", source).success();
    let crowded = "function filler() {}".repeat(50) + source;
    fanlight("explain - --function B.run", crowded).success();
}

#[test]
fn an_import_is_explained_like_a_variable() {
    file("explained-work.js", "export function work(x) { return x * 3 } export let level = 1; level++");
    file(
        "explained-main.js",
        "import { work, level } from './explained-work.js'; const f = i => work(i) + level;
         for (let i = 0; i < 2000; i++) f(i)",
    );
    let report = fanlight("explain explained-main.js --function f", "").success();
    assert!(report.contains("it holds function work") && report.contains("`level` can change"), "{report}");
    assert!(!report.contains("`(") && !report.contains("`read`"), "{report}");
}
