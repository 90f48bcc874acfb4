//! The trace: its replay, the arrangement and drawing of every step, and the anchors that links keep.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use fanlight::bytecode::Source;
use fanlight::engine::{Engine, Host, Options, Tier};
use fanlight::ir::Opcode;
use fanlight::trace::drawing::{Drawing, SeaLayout};
use fanlight::trace::link::{Link, Settings, View};
use fanlight::trace::outline::{Moment, Outline};
use fanlight::trace::{Cursor, EventKind, Replay, Selection, StepKind, Trace, explain, text};

use crate::support::optimizing_tiers;

/// Nested loops, a switch, a `try`, and callees with branches of their own.
const TANGLE: &str = "
var limit = 3;
function clamp(x) { if (x > limit) return limit; for (var k = 0; k < 2; k++) x += k; return x }
function risky(x) { if (x == 2) throw x; return x }
function tangle(n) {
  var sum = 0;
  outer: for (var i = 0; i < n; i++) {
    for (var j = 0; j < n; j++) {
      if (j > i) continue outer;
      switch (j) { case 0: sum += clamp(i); break; case 1: sum -= 1; default: sum *= 1 }
    }
    try { sum += risky(i) } catch (e) { sum += e }
    if (sum > 1e6) return '</svg><script>&';
  }
  return sum;
}
for (var n = 0; n < 300; n++) tangle(5);
limit = 4;
function never(a) { return a ? '</svg><script>&\u{ffff}' : limit }
";

struct Silent;

impl Host for Silent {
    fn print(&mut self, _: &str) {}

    fn print_error(&mut self, _: &str) {}

    fn now(&mut self) -> f64 {
        0.0
    }
}

/// Each record goes through JSON, as it does on its way out of the Worker.
fn trace_of(source: &str, settings: &Settings, tier: Tier) -> Trace {
    let trace = Rc::new(RefCell::new(Trace::default()));
    let sink = trace.clone();
    let options = Options { tier, pipeline: settings.to_pipeline().unwrap(), ..Options::default() };
    let mut engine = Engine::traced(options, Silent, move |record| {
        sink.borrow_mut().add(serde_json::from_str(&serde_json::to_string(&record).unwrap()).unwrap());
    });
    engine.run_script(Rc::new(Source::new("test.js", source))).unwrap();
    engine.compile_cold_functions(None);
    trace.take()
}

fn trace(source: &str) -> Trace {
    trace_of(source, &Settings::default(), Tier::Graph)
}

fn in_each_order() -> [Trace; 3] {
    ["fixpoint", "before-inlining", "after-inlining"]
        .map(|order| trace_of(TANGLE, &Settings { order: Some(order.into()), ..Settings::default() }, Tier::Graph))
}

fn graph_text(trace: &Trace, function: &str, phase: &str) -> String {
    let compilation = &trace.compilations[trace.find(function, None).unwrap()];
    let step = compilation.phase_named(phase).unwrap().last_step();
    text::graph(trace, &Moment::new(&mut Replay::default(), compilation, step))
}

#[test]
fn replay_gives_the_real_graph_forwards_and_back() {
    for compilation in in_each_order().iter().flat_map(|trace| &trace.compilations) {
        let mut replay = Replay::default();
        let mut graph_at = |step| replay.after(compilation, step).iter().collect::<Vec<_>>();
        let forwards: Vec<_> = (0..compilation.steps.len()).map(&mut graph_at).collect();
        for (step, expected) in forwards.iter().enumerate().rev() {
            assert_eq!(&graph_at(step), expected);
        }
        for phase in &compilation.phases {
            assert_eq!(forwards[phase.last_step()].len(), phase.nodes, "{} {}", compilation.title(), phase.name);
        }
    }
}

#[test]
fn every_step_lists_each_node_once_and_after_its_values() {
    for compilation in in_each_order().iter().flat_map(|trace| &trace.compilations) {
        let mut replay = Replay::default();
        for (index, step) in compilation.steps.iter().enumerate() {
            let moment = Moment::new(&mut replay, compilation, index);
            let mut listed = BTreeSet::new();
            for block in Outline::new(&moment).blocks.iter() {
                for id in [block.head].into_iter().chain(block.nodes.iter().copied()) {
                    assert!(listed.insert(id), "v{} is listed twice", id.0);
                    let node = moment.after.get(id).unwrap();
                    let is_ready =
                        |input| listed.contains(input) || moment.after.get(*input).unwrap().opcode.is_constant();
                    let must_be_ready = step.kind == StepKind::EndOfPhase && node.opcode != Opcode::Phi;
                    assert!(!must_be_ready || node.values().iter().all(is_ready), "v{} after {}", id.0, step.reducer);
                }
            }
            let missing = moment
                .after
                .iter()
                .find(|(id, node)| !listed.contains(id) && node.opcode != Opcode::End && !node.opcode.is_constant());
            assert_eq!(missing, None, "step {index} of {}", compilation.title());
        }
    }
}

#[test]
fn loops_and_inlined_callees_are_nested_with_constants_in_place() {
    let trace = trace_of(
        "function square(x) { return x * x }
         function sum(n) { var s = 0; for (var i = 0; i < n; i++) s += square(i) + 1; return s }
         for (var n = 0; n < 500; n++) sum(2);",
        &Settings { disable: vec!["speculation".into()], ..Settings::default() },
        Tier::Graph,
    );
    insta::assert_snapshot!(graph_text(&trace, "sum", "specialization"), @r"
    B0  start
      v4 = Parameter [0]
      Checkpoint
    ┌ loop on line 2
    │ B1  from B0, B2
    │   v10 = Phi 0, v26
    │   v11 = Phi 0, v28
    │   v13 = JSLessThan v11, v4
    │   v14 = JSToBoolean v13
    │   Branch v14
    │ B2  if v14 is true
    │ ┌ square, inlined on line 2
    │ │   v36 = JSMultiply v11, v11
    │   v24 = JSAdd v36, 1
    │   v26 = JSAdd v10, v24
    │   v28 = JSIncrement v11
    │   Safepoint
    B3  if v14 is false
      Return v10
    ");
}

#[test]
fn no_two_nodes_overlap_and_the_sea_stands_still_within_a_phase() {
    let trace = trace(TANGLE);
    let compilation = &trace.compilations[trace.find("tangle", None).unwrap()];
    let mut replay = Replay::default();
    for phase in &compilation.phases {
        let layout = SeaLayout::of_phase(compilation, phase);
        for step in phase.steps.clone().step_by(7) {
            let moment = Moment::new(&mut replay, compilation, step);
            let sea: Vec<_> = Drawing::sea(&moment, &layout).nodes().collect();
            assert_eq!(sea.len(), moment.nodes().count(), "one layout serves step {step}");
            assert!(sea.windows(2).all(|pair| !pair[0].1.meets(pair[1].1)));
            let lines: Vec<_> = Drawing::blocks(&trace, &moment).nodes().map(|(_, rect)| rect).collect();
            assert!(lines.windows(2).all(|pair| pair[0].y + pair[0].height <= pair[1].y));
        }
    }
}

#[test]
fn a_users_text_stays_text_in_svg() {
    let trace = trace(TANGLE);
    let moment = Moment::new(&mut Replay::default(), &trace.compilations[trace.find("never", None).unwrap()], 0);
    for drawing in [Drawing::blocks(&trace, &moment), Drawing::sea(&moment, &SeaLayout::of_moment(&moment))] {
        let svg = drawing.to_svg(&moment);
        assert!(
            svg.contains("&lt;/svg&gt;&lt;script&gt;&amp;") && !svg.contains(['\u{ffff}']) && !svg.contains("<script")
        );
    }
}

#[test]
fn every_step_and_node_is_found_again_from_its_anchor() {
    let trace = trace(TANGLE);
    for (index, compilation) in trace.compilations.iter().enumerate() {
        for step in 0..compilation.steps.len() {
            let (cursor, mut view) = (Cursor { compilation: index, step }, View::default());
            cursor.describe(&trace, &mut view);
            assert_eq!(Cursor::find(&trace, &view), Some((cursor, None)));
        }
        let graph = Replay::default().after(compilation, compilation.steps.len() - 1);
        for selection in graph.iter().map(|(id, node)| Selection::of_node(compilation, id, node)) {
            assert_eq!(Selection::from_anchor(&selection.to_anchor(&graph).unwrap(), &graph), selection);
        }
    }
}

#[test]
fn pinned_links_show_their_steps() {
    for (link, function, reason, source) in PINNED {
        let link = Link::parse(link).unwrap();
        let trace = trace_of(&link.source, &link.pipeline, Tier::Graph);
        let (cursor, missing) = Cursor::find(&trace, &link.view).unwrap();
        let compilation = &trace.compilations[cursor.compilation];
        let step = &compilation.steps[cursor.step];
        let found = (compilation.title(), &step.reason[..], trace.text(compilation.step_place(step).unwrap()));
        assert_eq!((missing, found), (None, (function.to_string(), reason, source)));

        let without = Settings { disable: vec![step.reducer.clone()], ..link.pipeline };
        let (_, missing) = Cursor::find(&trace_of(&link.source, &without, Tier::Graph), &link.view).unwrap();
        assert!(missing.is_some(), "{reason} needs {}", step.reducer);
    }
}

/// Version 1 links, each with the compilation, reason and source of the step that it must show for good.
const PINNED: [(&str, &str, &str, &str); 2] = [
    (
        "v1.eNpVjssOgyAQRX-FzEorTVRWFf2SpgtCIJ2IQACtqeHfqzFN2s1dnDOPu0F0c5AKOlhEIOPQcj1bmdBZoou13IJKc7BkvYxZu1AYlQgONcf-Vu9ZVaUusOTjwPi_ZvWPBwoLqhd0G3yv7w_1jqWbPBpxkoaCf4p4lIleSRQG36eiEJPyx75I0N1ZQ1n7oGDFdAxLZ2MSNl2lMgZyzh_iYETy",
        "f #1",
        "constant-cell",
        "k",
    ),
    (
        "v1.eNo9jk0OwiAQha_SzApSmtRGE616EuMC2ylOQqEBqk0a7i4sZDOLN9_72cHb1Q0IPUyrGQJZUym28d1hWJ2ptljkiRVVsQOvFet4nKxjGkNF9_ZKt0ubbl3zhIKAhRbUZFL2DtaN6FLJC5MDGzLpQUZBFPAh_GbkX5SnZPdb-jyroAJ8wCWTMkD_OJ7FqXsKMHIuGI6Nn6XWEGP8AVjSSFI",
        "f #1",
        "inlined-small",
        "g(2)",
    ),
];

#[test]
fn the_evaluator_and_machine_code_leave_the_same_trace() {
    let [native, graph] = [Tier::Native, Tier::Graph].map(|tier| trace_of(TANGLE, &Settings::default(), tier));
    assert_eq!(native.timeline, graph.timeline);
    assert!(native.compilations == graph.compilations);
}

#[test]
fn the_timeline_blames_the_store() {
    let trace = trace(TANGLE);
    let event = trace.timeline.iter().rfind(|event| event.kind == EventKind::Invalidated).unwrap();
    assert_eq!(trace.sources[0].line(trace.line(event.place.unwrap())), "limit = 4;");
    assert!(event.sentence.contains("`limit` went from constant"), "{}", event.sentence);
}

#[test]
fn a_function_that_never_got_hot_is_compiled_on_its_closure() {
    let trace =
        trace("const f = (k => function inner() { return k })(7); function outer() { return function unborn() {} }");
    assert!(graph_text(&trace, "inner", "specialization").contains("Return 7"));
    assert!(trace.find("unborn", None).is_some());
    assert!(explain::report(&trace, Some("inner")).contains("never hot"));
}

#[test]
fn a_trace_stops_growing() {
    let eager = Settings { eager: true, ..Settings::default() };
    let functions: String =
        (0..1_100).map(|index| format!("function f{index}() {{}} f{index}(); f{index}();")).collect();
    let trace = trace_of(&functions, &eager, Tier::Graph);
    assert_eq!((trace.compilations.len(), trace.timeline.last().unwrap().kind), (1_000, EventKind::Truncated));
}

/// What the inliner says of the call in `f`, once `callee` has been compiled by itself.
fn verdict_on_compiled(callee: &str) -> String {
    let calls = "for (let i = 0; i < 1500; i++) callee(i); for (let i = 0; i < 1500; i++) f(i)";
    let trace = trace(&format!("{callee} function f(x) {{ return callee(x) }} {calls}"));
    let steps = &trace.compilations[trace.find("f", None).unwrap()].steps;
    steps.iter().find(|step| step.reducer == "inlining").unwrap().reason.clone()
}

#[test]
fn a_callee_that_runs_long_is_called() {
    let body = "x ^= 1;".repeat(15);
    let callee = |turns| format!("function callee(x) {{ for (let i = 0; i < {turns}; i++) {{ {body} }} return x }}");
    assert_eq!([100, 2].map(|turns| verdict_on_compiled(&callee(turns))), ["long-running", "inlined-frequent"]);
}

#[test]
fn a_callee_that_inlined_much_is_called() {
    let body = "x ^= 1;".repeat(80);
    let callee = |calls| format!("function part(x) {{ {body} return x }} function callee(x) {{ return {calls} }}");
    let verdicts = ["part(part(part(x)))", "part(x)"].map(|calls| verdict_on_compiled(&callee(calls)));
    assert_eq!(verdicts, ["compiled-large", "inlined-small"]);
}

#[test]
fn a_huge_compilation_loses_its_steps_and_then_its_place_in_the_trace() {
    // Nodes and sentences quote the name, so few of them make a large trace.
    let name = "n".repeat(50_000);
    let reading = |times| {
        let uses = format!("x.{name} = {name};").repeat(times);
        trace(&format!("var {name} = 1; function f(x) {{ {uses} }} f({{}})"))
    };
    let cut = reading(90);
    let compilation = &cut.compilations[cut.find("f", None).unwrap()];
    assert!(compilation.steps.last().unwrap().sentence.contains("too large for all its steps"));
    assert!(graph_text(&cut, "f", "code").contains("Return"));

    let dropped = reading(400);
    assert_eq!(dropped.find("f", None), None);
    assert!(explain::report(&dropped, None).contains("The compilation of `f` is too large to show"));
}

#[test]
fn whatever_stays_generic_says_why() {
    let trace = trace(
        "function make() { let k = 1; const read = () => k;\n k = 5; return read }
        var read = make(), hot = (s, o) => [s.toUpperCase(), JSON.stringify(o), s in o, delete o.z, /a/, read(), Math.abs(k)];
        for (var k = 0; k < 900; k++) [1].map(x => hot('a', {}))",
    );
    let report = explain::report(&trace, Some("hot"));
    for wanted in [
        "✗ `JSON.stringify` is built in and written in Rust",
        "✗ No rule turns this `DeleteProperty` into operators",
        "✗ `k` can change, as it is assigned on line 2",
        "✗ Not folded, as it was reassigned on line 4",
        "`JSON` has only ever held this one object",
    ] {
        assert!(report.contains(wanted), "{wanted}:\n{report}");
    }
    assert!(!report.contains("`Math.abs` is built in"), "{report}");
    for compilation in &trace.compilations {
        for finding in explain::findings(compilation).iter().filter(|finding| finding.is_held_back) {
            assert!(finding.remark.is_some() || finding.steps.iter().any(|&step| compilation.steps[step].holds_back()));
        }
    }
    assert!(explain::report(&trace, None).contains("== (function at 4:47) #1"));
}

#[test]
fn explanations_speak_of_the_script_and_not_of_the_engine() {
    let trace = trace(
        "class Counter { #count = 1; #read() { return this.#count } static #two() { return 2 }
           total() { return this.#read() + Counter.#two() } }
         function* range(n) { for (let i = 0; i < n; i++) yield i }
         function f() { let sum = new Counter().total(); for (const i of range(3)) sum += i; return sum }
         for (let i = 0; i < 2000; i++) f()",
    );
    let report = explain::report(&trace, Some("f")) + &explain::report(&trace, Some("range"));
    for word in ["(brand", "(field init", "(internal", "`body`", "resumePoint", "createGenerator", "`#read` is at"] {
        assert!(!report.contains(word), "{word} is in {report}");
    }
    assert!(report.contains("[private-methods]") && report.contains("`#read` has only"), "{report}");
}

#[test]
fn what_happens_to_a_builtin_is_told_on_the_line_that_called_it() {
    for tier in optimizing_tiers() {
        let source = "const list = Array.from({ length: 9000 }, (_, i) => i);\n
            for (let turn = 0; turn < 9; turn++) list.filter(x => x > turn)";
        let trace = trace_of(source, &Settings::default(), tier);
        let is_in_builtin = |index: usize| trace.compilations[index].function().contains("filter");
        let events: Vec<_> =
            trace.timeline.iter().filter(|event| event.compilation.is_some_and(is_in_builtin)).collect();
        assert!(events.iter().any(|event| event.kind == EventKind::Deoptimized));
        assert!(events.iter().all(|event| event.place.map(|place| trace.line(place)) == Some(3)), "{events:?}");
    }
}
