//! The `fanlight` command, as a user meets it.

mod bench;
mod check;
mod exports;
mod saving;
mod serve;
mod shell;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

/// `weigh` gets hot, loses its code to the store on line 4, and gets hot again. `idle` is never called.
const PROGRAM: &str = "var scale = 2;
function weigh(x) { return x * scale }
for (var i = 0; i < 700; i++) weigh(i);
scale = 3;
for (var i = 0; i < 3000; i++) weigh(i);
function idle(a) { return a + scale }
console.log(weigh(14));
";

struct Outcome {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Outcome {
    #[track_caller]
    fn success(self) -> String {
        assert_eq!((self.status, self.stderr.as_str()), (Some(0), ""));
        self.stdout
    }

    #[track_caller]
    fn failure(self, status: i32, message: &str) -> String {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        assert!(self.stderr.contains(message), "{}", self.stderr);
        self.stderr
    }
}

fn folder() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR"))
}

fn start(arguments: &[&str], stdin: impl AsRef<[u8]>) -> Child {
    start_with(&[], arguments, stdin)
}

fn start_with(variables: &[(&str, &str)], arguments: &[&str], stdin: impl AsRef<[u8]>) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fanlight"));
    let mut arguments = arguments.to_vec();
    // Where the processor cannot run the code, the evaluator stands in, so that there are compilations and no notice.
    if fanlight::x64::host_support().is_err() && arguments.first() == Some(&"run") {
        arguments.splice(1..1, ["--tier", "graph"]);
        arguments.iter_mut().filter(|word| **word == "native").for_each(|word| *word = "graph");
    }
    command.args(arguments).current_dir(folder()).env_remove("FANLIGHT_PLAYGROUND");
    command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR").envs(variables.iter().copied());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A wrong call ends before it reads.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
    child
}

fn finish(child: Child) -> Outcome {
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { status: output.status.code(), stdout, stderr }
}

/// `arguments` is split at spaces.
fn fanlight(arguments: &str, stdin: impl AsRef<[u8]>) -> Outcome {
    finish(start(&arguments.split_whitespace().collect::<Vec<_>>(), stdin))
}

fn file(name: &str, text: &str) -> PathBuf {
    let path = folder().join(name);
    fs::write(&path, text).unwrap();
    path
}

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
    let report = outcome.failure(1, "TypeError");
    assert!(report.contains(" --> stdin:3:14\n  |\n3 |   return é.y.z\n  |              ^\n"), "{report}");
    fanlight("run -", "1;\nlet a = (1 +;").failure(1, "SyntaxError: Unexpected token\n --> stdin:2:13");
    fanlight("run -", "function f() {").failure(1, "stdin:1:15");
}

#[test]
fn quoted_source_is_cut_and_carries_no_control_sequence() {
    let padding = "0;".repeat(50_000);
    let source = format!("{padding}/*\x1b[2J\u{202e}*/ throw new Error('\x1b]0;title\x07'); {padding}");
    let report = fanlight("run -", source).failure(1, "stdin:1:100011");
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
    fanlight("run -", "\u{feff}1;\r\n missing").failure(1, "stdin:2:2");
    fanlight("run -", b"\xff\xfe1\0;\0").failure(2, "UTF-16");
    fanlight("run -", b"1\0;\0").failure(2, "UTF-16");
    fanlight("run -", b"1;\n'caf\xe9'").failure(2, "byte 0xE9 on line 2 is not UTF-8");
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
        ("trace - --function weigh --compilation 9", "is number 2"),
        ("trace - --function weigh --phase parsing", "typed-lowering"),
        ("explain - --tier interpreter", "compiles nothing"),
    ] {
        fanlight(arguments, PROGRAM).failure(2, message);
    }
}

#[test]
fn limits_end_the_script_with_1() {
    let outcome = fanlight("run - --timeout 0.2", "print('begun'); try { for (;;); } finally { print('no') }");
    assert_eq!(outcome.stdout, "begun\n");
    outcome.failure(1, "timed out");
    fanlight("run - --timeout 0.1", "setTimeout(() => {}, 1e7)").failure(1, "timed out");
    fanlight("run - --max-heap 8", "for (let list; ; list = { list });").failure(1, "memory");
}

#[test]
fn output_streams_while_the_script_runs() {
    let mut child = start(&["run", "-", "--timeout", "60"], "for (let i = 1; i <= 200; i++) print(i); for (;;);");
    let last = BufReader::new(child.stdout.take().unwrap()).lines().nth(199).unwrap().unwrap();
    assert_eq!((last.as_str(), child.try_wait().unwrap()), ("200", None));
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_closed_pipe_is_quiet() {
    let mut child = start(&["run", "-", "--timeout", "60"], "for (;;) print('y')");
    drop(child.stdout.take());
    assert_eq!(finish(child).success(), "");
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
    outcome.failure(1, "ReferenceError");
}

#[test]
fn dates_are_in_the_zone_of_the_system() {
    let source = r#"for (const day of ["2024-03-10T02:30", "2024-11-03T01:30", "2024-07-01", "Jul 1 2024 9:00 GMT+2"]) print(new Date(day).toISOString());
const date = new Date(2024, 2, 9, 12);
date.setDate(10);
print(date, date.getTimezoneOffset(), date.getUTCHours(), date.toLocaleString());
print(new Date(8.64e15).getHours(), new Date(275760, 8, 12, 20, 1).getTime(), new Date(2024, 0).toTimeString());"#;
    let path = folder().join("zone.js");
    fs::write(&path, source).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_fanlight"));
    // A rule that is spelled out needs no files.
    let output = command.arg("run").arg(path).env("TZ", "EST5EDT,M3.2.0,M11.1.0").output().unwrap();
    let expected = "2024-03-10T07:30:00.000Z
2024-11-03T05:30:00.000Z
2024-07-01T00:00:00.000Z
2024-07-01T07:00:00.000Z
Sun Mar 10 2024 12:00:00 GMT-0400 (Eastern Daylight Time) 240 16 3/10/2024, 12:00:00 PM
20 NaN 00:00:00 GMT-0500 (Eastern Standard Time)
";
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
}
