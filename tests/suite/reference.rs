//! Keeps `docs/reference.md` in step with the code. `cargo xtask reference` runs this to write it.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use fanlight::Explanation;
use fanlight::ir::{DeoptReason, Effects, Layer, Opcode};
use fanlight::pipeline::Part;
use fanlight::reducers::*;
use strum::{EnumMessage, VariantArray};

use crate::sources::{project, rust_files};

/// Each set of reasons, under the name that its decisions carry in a trace.
const REASONS: &[(&str, &[Explanation])] = &[
    ("osr-frame", osr::Reason::ALL),
    ("global-specialization", globals::Reason::ALL),
    ("context-specialization", contexts::Reason::ALL),
    ("native-context-specialization", properties::Reason::ALL),
    ("property cells, in either specialization", specializing::cells::Reason::ALL),
    ("call-reduction", calls::Reason::ALL),
    ("speculation", speculation::Reason::ALL),
    ("inlining", inlining::Reason::ALL),
    ("dead-code", dead_code::Reason::ALL),
    ("common-folding", common::Reason::ALL),
    ("typed-lowering", typed_lowering::Reason::ALL),
    ("value-numbering", value_numbering::Reason::ALL),
    ("branch-elimination", branch_elimination::Reason::ALL),
    ("inline-allocation", inline_allocation::Reason::ALL),
    ("loop-unrolling", loop_unrolling::Reason::ALL),
    ("escape-analysis", escape_analysis::Reason::ALL),
    ("load-elimination", load_elimination::Reason::ALL),
    ("loop-invariant-motion", loop_invariants::Reason::ALL),
    ("variable-promotion", variable_promotion::Reason::ALL),
    ("vectorization", vectorization::Reason::ALL),
    ("safepoint-elimination", safepoints::Reason::ALL),
    ("range-checks", typer::Reason::ALL),
    ("range-check-hoisting", range_check_hoisting::Reason::ALL),
    ("representation", representation::Reason::ALL),
    ("machine-folding", machine_folding::Reason::ALL),
    ("switch-recovery", switch_recovery::Reason::ALL),
];

const INTRODUCTION: &str = "# Rules and operators

`cargo xtask reference` writes this page from the doc comments in the code.

[Switches](#switches) · [Reasons](#reasons) · [Deoptimizations](#deoptimizations) · [Operators](#operators)
";

const EFFECTS: [(Effects, &str); 8] = [
    (Effects::Pure, "a function of its inputs alone, which may go anywhere"),
    (Effects::Pinned, "pure, but it holds only at its place"),
    (Effects::Reads, "reads the heap"),
    (Effects::Allocates, "makes a cell, and changes no other"),
    (Effects::Writes, "writes the heap, but runs no JavaScript"),
    (Effects::Checks, "may deoptimize"),
    (Effects::Calls, "may do anything, and throw"),
    (Effects::Control, "part of the control flow"),
];

fn table(page: &mut String, heading: &str, columns: &str, rows: impl IntoIterator<Item = (String, String)>) {
    let rule = "|---".repeat(columns.split(" | ").count());
    write!(page, "\n{heading}\n\n| {columns} |\n{rule}|\n").unwrap();
    for (key, sentence) in rows {
        writeln!(page, "| {key} | {} |", sentence.replace('|', "\\|").replace('\n', " ")).unwrap();
    }
}

fn documented<T: VariantArray + EnumMessage + Copy + Into<&'static str>>() -> impl Iterator<Item = (String, String)> {
    T::VARIANTS.iter().map(|&variant| (format!("`{}`", variant.into()), variant.get_documentation().unwrap().into()))
}

fn reference() -> String {
    let mut page = INTRODUCTION.to_owned();
    table(&mut page, "## Switches\n\nThe names for `--disable`.", "Name | Job", documented::<Part>());
    page += "\n## Reasons\n\nEach rewrite and refusal has one. In a trace, a word in braces is replaced by a fact.\n";
    for (name, reasons) in REASONS {
        let rows = reasons.iter().map(|reason| (format!("`{}`", reason.name()), reason.sentence.to_owned()));
        table(&mut page, &format!("### {name}"), "Reason | Sentence", rows);
    }
    table(&mut page, "## Deoptimizations\n\nWhy a check failed.", "Reason | Sentence", documented::<DeoptReason>());
    let heading = "## Operators\n\nNames are TurboFan's where it has one: a *map* is a shape, and a *Smi* is an int32.";
    table(&mut page, heading, "Effects | Meaning", EFFECTS.map(|(name, text)| (format!("{name:?}"), text.into())));
    for (layer, name) in [
        (Layer::Common, "Common"),
        (Layer::Js, "JavaScript"),
        (Layer::Simplified, "Simplified"),
        (Layer::Machine, "Machine"),
    ] {
        let definitions = Opcode::ALL.iter().map(|opcode| opcode.definition()).filter(|found| found.layer == layer);
        let rows = definitions.map(|found| (format!("`{}` | {:?}", found.name, found.effects), found.sentence.into()));
        table(&mut page, &format!("### {name} operators"), "Operator | Effects | Meaning", rows);
    }
    page
}

#[test]
fn the_page_is_current() {
    let path = project().join("docs/reference.md");
    if std::env::var_os("FANLIGHT_WRITE_REFERENCE").is_some() {
        fs::write(&path, reference()).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == reference(), "run `cargo xtask reference`");
}

#[test]
fn every_set_of_reasons_is_listed() {
    let listed: Vec<&str> = REASONS.iter().flat_map(|(_, reasons)| *reasons).map(|reason| reason.identifier).collect();
    for (path, text) in rust_files(Path::new("src")) {
        let definition = text.split("reasons! {\n").nth(1).and_then(|rest| rest.split("\n}").next());
        for name in definition.unwrap_or_default().lines().map(str::trim).filter(|line| !line.starts_with("//")) {
            let is_listed = name.strip_suffix(',').is_none_or(|name| listed.contains(&name));
            assert!(is_listed, "add the reasons of {} to REASONS in {}", path.display(), file!());
        }
    }
}
