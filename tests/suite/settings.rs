//! For each part and each order, a program whose graph changes when only that setting does.

use fanlight::pipeline::{Order, Part, Pipeline};
use strum::VariantArray;

use crate::support::script;

/// A program, a phase, and an operator that the graph then has more of without `part`.
fn witness(part: Part) -> (&'static str, &'static str, &'static str) {
    const LIMIT: &str = "var limit = 10; function f() { return limit } f()";
    const SUM: &str = "function f(a, n) { let s = 0; for (let i = 0; i < n; i++) s += a[i]; return s } f([1, 2, 3], 3)";
    match part {
        Part::GlobalSpecialization => (LIMIT, "specialization", "JSLoadGlobal"),
        Part::Deoptimization => (LIMIT, "specialization", "LoadField"),
        Part::ContextSpecialization => ("var f = (n => () => n)(3); f()", "specialization", "JSLoadContext"),
        Part::NativeContextSpecialization => {
            ("function f(o) { return o.x } f({ x: 1 })", "specialization", "JSLoadNamed")
        }
        Part::CallReduction => ("function f(x) { return Math.sqrt(x) } f(2.5)", "specialization", "JSCall"),
        Part::Speculation => ("function f(a, b) { return a - b } f(2, 1)", "typed-lowering", "JSSubtract"),
        Part::Inlining => ("function g(x) { return x } function f(x) { return g(x) } f(1)", "specialization", "JSCall"),
        Part::TypedLowering | Part::Typing => {
            ("function f(a) { return (a ? 1 : 2) * (a ? 3 : 4) }", "typed-lowering", "JSMultiply")
        }
        Part::ConversionCache => (
            "function f(a) { const text = typeof a; return (text * 2) - (text * 3) }",
            "typed-lowering",
            "PlainPrimitiveToNumber",
        ),
        Part::ValueNumbering => {
            ("function f(a, b) { return a * b + a * b } f(0.5, 1.5)", "representation", "Float64Mul")
        }
        Part::InlineAllocation => ("function f(n) { return () => n } f(1); f(2)", "simplification", "JSCreateClosure"),
        Part::EscapeAnalysis => ("function f(x) { return { x }.x } f(1)", "simplification", "Allocate"),
        Part::LoadElimination => ("function f(o) { return o.x + o.x } f({ x: 1 })", "simplification", "LoadField"),
        Part::SafepointElimination => {
            ("function f(s) { for (let i = 0; i < 80; i++) s ^= i; return s } f(1)", "simplification", "Safepoint")
        }
        Part::CommonFolding => ("function f(a) { const x = a ? 1 : 1; return x }", "specialization", "Branch"),
        Part::BranchElimination => {
            ("function f(a, g) { if (a) { g(); if (a) return 1; g() } return 2 }", "simplification", "Branch")
        }
        Part::RangeChecks => {
            ("function f(i) { return i < 10 ? i + 1 : 0 } f(1); f(20)", "representation", "CheckedInt32Add")
        }
        Part::MachineFolding => ("function f(a) { return (a | 0) * 8 | 0 } f(1)", "representation", "Int32Mul"),
        Part::LoopInvariantMotion => (SUM, "simplification", "LoadField"),
        Part::VariablePromotion => ("var n = 0; function f() { while (n < 9) n++ } f()", "simplification", "LoadField"),
        Part::SwitchRecovery => (
            "function f(k) { return k == 1 ? f : k == 2 ? k : k == 3 ? 'c' : k == 4 ? 'd' : k == 5 ? 'e' : k == 6 ? 'f' : null }
            for (let k = 0; k < 7; k++) f(k)",
            "representation",
            "Branch",
        ),
        Part::LoopUnrolling => ("function f(s) { for (let i = 0; i < 3; i++) s ^= i; return s } f(1)", "simplification", "Phi"),
        Part::Vectorization => ("var x = new Int32Array(40); function f() { for (let i = 0; i < 40; i++) x[i] ^= 1 } f()", "representation", "Word32Xor"),
        Part::RangeCheckHoisting => (SUM, "representation", "CheckBounds"),
    }
}

#[test]
fn each_part_changes_a_graph() {
    let mut idle = Vec::new();
    for &part in Part::VARIANTS {
        let (source, phase, operator) = witness(part);
        let [with, without] = [script(source), script(source).without(&[part])].map(|script| script.after(phase).graph);
        // What a loop pass moves is still there, but no longer in the loop.
        let count = |graph: &str| graph.rsplit("(loop)").next().unwrap().matches(&format!(" {operator}")).count();
        // A vector loop is there as well as the old one.
        let is_added = with.matches(operator).count() > without.matches(operator).count();
        let has_changed = if part == Part::Vectorization { is_added } else { count(&without) > count(&with) };
        if !has_changed {
            idle.push(format!("with {part}:\n{with}without:\n{without}"));
        }
    }
    assert!(idle.is_empty(), "{}", idle.join("\n"));
}

#[test]
fn each_order_gives_another_graph() {
    // No call target is known before specialization, and that of `g` not until `call` has been inlined too.
    let source = "var point = { get x() { return 3 } }, scale = 2;
        function read(object) { return object.x * scale }
        var make = n => () => n, constant = make(5); make(6)();
        function call(g) { return g() }
        function f() { return read(point) + call(constant) }
        f(); call(() => 1); call(Math.random);";
    let [fixpoint, before, after] = [Order::Fixpoint, Order::BeforeInlining, Order::AfterInlining]
        .map(|order| script(source).order(order).after("typed-lowering"));
    assert_eq!(fixpoint.count("JSCall"), 0, "{fixpoint}");
    assert!(before.count("JSCall") < after.count("JSCall"), "{before}\n{after}");
    assert_ne!(before.graph, fixpoint.graph);
}

#[test]
fn a_pipeline_stops_only_after_a_phase_that_it_has() {
    let mut pipeline = Pipeline::default();
    let error = pipeline.stop_after("inlining").unwrap_err();
    assert!(error.contains("`inlining`") && error.contains("graph-building, specialization, typing"), "{error}");
    pipeline.order = Order::AfterInlining;
    assert_eq!(pipeline.stop_after("inlining"), Ok(()));
    assert!(!pipeline.reaches_code());
}
