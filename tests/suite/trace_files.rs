//! Saved traces and V8's files: what is read from them, and that no damage gets past the reader.
//!
//! The `turbo-*.json` are what Node writes for `turbo-script.js`, less most phases and the fields that are not read.

use fanlight::trace::drawing::{Drawing, SeaLayout};
use fanlight::trace::outline::Moment;
use fanlight::trace::profile::{Heat, percent};
use fanlight::trace::saved::{SavedError, SavedRun};
use fanlight::trace::v8::TurboFile;
use fanlight::trace::{Replay, Snapshot, Trace, explain, text};
use miniz_oxide::deflate::compress_to_vec_zlib;
use serde_json::Value;

const SAVED: &str = include_str!("../files/saved-v1.json");
const SCRIPT: &str = include_str!("../files/turbo-script.js");
const NODE_20: &str = include_str!("../files/turbo-node-20.json");
const NODE_26: &str = include_str!("../files/turbo-node-26.json");

/// A version 1 file, made without the writer.
fn file_of(json: &str) -> Vec<u8> {
    [b"fanlight trace v1\n".to_vec(), compress_to_vec_zlib(json.as_bytes(), 1)].concat()
}

fn open_v8(json: &str, script: &str) -> Result<(TurboFile, Trace), String> {
    let (mut file, mut trace) = TurboFile::parse(json.as_bytes())?;
    file.place_in(&mut trace, script);
    Ok((file, trace))
}

fn graph_after(trace: &Trace, phase: &str) -> String {
    let compilation = &trace.compilations[0];
    let step = compilation.phase_named(phase).unwrap().last_step();
    text::graph(trace, &Moment::new(&mut Replay::default(), compilation, step))
}

/// Does all that the page does with a trace.
fn show(trace: &Trace) {
    explain::report(trace, None);
    for compilation in &trace.compilations {
        let mut replay = Replay::default();
        for step in (0..compilation.steps.len()).rev() {
            let moment = Moment::new(&mut replay, compilation, step);
            Drawing::blocks(trace, &moment).to_svg(&moment);
            Drawing::sea(&moment, &SeaLayout::of_moment(&moment));
        }
    }
}

/// `json` with one of its numbers changed, for every `stride`th number.
fn with_wrong_numbers(json: &str, stride: usize) -> impl Iterator<Item = String> {
    let starts = json.match_indices([':', '[', ',']).map(|(index, _)| index + 1);
    let starts = starts.filter(|&start| json[start..].starts_with(|letter: char| letter.is_ascii_digit()));
    starts.step_by(stride).zip(["0", "3", "4000000000", "1", "17"].iter().cycle()).map(|(start, wrong)| {
        format!("{}{wrong}{}", &json[..start], json[start..].trim_start_matches(|letter: char| letter.is_ascii_digit()))
    })
}

#[test]
fn version_1_is_read_and_written_as_it_was() {
    let run = SavedRun::parse(&file_of(SAVED)).unwrap();
    assert!(graph_after(&run.trace, "code").contains("CheckedInt32Mul"));
    let heat = Heat::new(&run.trace, run.profile.as_ref().unwrap());
    let (place, share) = heat.places[0];
    assert_eq!((run.trace.text(place), percent(share).as_str(), heat.samples), ("x * scale", "65%", 100));

    let written = SavedRun::parse(&run.to_bytes()).unwrap();
    assert_eq!(serde_json::to_value(written).unwrap(), serde_json::from_str::<Value>(SAVED).unwrap());
}

#[test]
fn a_broken_saved_trace_is_refused_for_its_cause() {
    let (whole, error) = (file_of(SAVED), |bytes: &[u8]| SavedRun::parse(bytes).unwrap_err());
    for length in ["fanlight trace v".len(), 20, whole.len() / 2, whole.len() - 1] {
        assert_eq!(error(&whole[..length]), SavedError::CutShort);
    }
    assert_eq!(error(b"fanlight trace v2\n"), SavedError::LaterVersion(2));
    assert_eq!(error(b"{}"), SavedError::NotATrace);
    let mut changed = whole.clone();
    *changed.last_mut().unwrap() ^= 1;
    assert!(error(&changed).to_string().contains("bytes were changed"));
    assert!(error(&file_of(&SAVED.replace("Return", "Novelty"))).to_string().contains("unknown variant `Novelty`"));
}

#[test]
fn a_wrong_number_in_a_file_is_refused_or_harmless() {
    let saved: Vec<_> = with_wrong_numbers(SAVED, 3).map(|json| SavedRun::parse(&file_of(&json))).collect();
    assert!(saved.iter().any(Result::is_err) && saved.iter().any(Result::is_ok));
    for run in saved.iter().flatten() {
        show(&run.trace);
        run.profile.iter().for_each(|profile| _ = Heat::new(&run.trace, profile));
    }
    for json in [NODE_20, NODE_26].iter().flat_map(|json| with_wrong_numbers(json, 23)) {
        open_v8(&json, SCRIPT).iter().for_each(|(_, trace)| show(trace));
    }
}

#[test]
fn v8s_sea_of_nodes_has_its_own_names_loops_inlinings_and_positions() {
    for json in [NODE_20, NODE_26] {
        let (file, trace) = open_v8(json, SCRIPT).unwrap();
        assert_eq!(file.shortfall, None);
        let graph = graph_after(&trace, "TypedLowering");
        for wanted in ["loop on line 4", "twice, inlined on line 4", "= SpeculativeNumberMultiply"] {
            assert!(graph.contains(wanted), "{wanted}:\n{graph}");
        }
        let compilation = &trace.compilations[0];
        let multiplication = compilation.listing.iter().find(|line| line.text.starts_with("imul")).unwrap();
        let site = Snapshot::last(compilation).get(multiplication.node.unwrap()).unwrap().site;
        let places = compilation.inlining_chain(site).map(|site| trace.text(compilation.own_place(site).unwrap()));
        assert_eq!(places.collect::<Vec<_>>(), ["*", "twice"]);
        assert!(compilation.listing.iter().any(|line| line.comment == "deoptimize: overflow"));
    }
}

#[test]
fn v8s_blocks_keep_their_numbers() {
    let (_, trace) = open_v8(NODE_26, SCRIPT).unwrap();
    let graph = graph_after(&trace, "TurboshaftSpecialRPOScheduling");
    let branch = graph.lines().find_map(|line| line.trim().strip_prefix("Branch [")).unwrap();
    let [if_true, if_false, rest] = branch.split(", ").collect::<Vec<_>>()[..] else { panic!("{branch}") };
    let tested = rest.rsplit(' ').next().unwrap();
    assert!(graph.contains(&format!("{if_true}  if {tested} is true")), "{graph}");
    assert!(graph.contains(&format!("{if_false}  if {tested} is false")), "{graph}");
    assert!(graph_after(&open_v8(NODE_20, SCRIPT).unwrap().1, "schedule").contains("B1  if "));
}

#[test]
fn a_file_that_is_cut_off_opens_as_far_as_it_goes() {
    let mut counts = Vec::new();
    for length in (0..NODE_26.len() - 2).step_by(499).map(|length| NODE_26.floor_char_boundary(length)) {
        match open_v8(&NODE_26[..length], SCRIPT) {
            Ok((file, trace)) => {
                assert_eq!(file.shortfall.as_deref(), Some("it is cut off"));
                counts.push(trace.compilations[0].phases.len());
                show(&trace);
            }
            Err(message) => assert!(counts.is_empty() && message == "it is cut off, before any graph", "{message}"),
        }
    }
    counts.dedup();
    assert_eq!(counts, [1, 2]);
}

#[test]
fn without_its_script_a_file_gives_the_functions_that_it_quotes() {
    let (file, trace) = open_v8(NODE_20, "// something else").unwrap();
    assert!(!file.is_in("// something else") && trace.compilations[0].bodies[0].place.is_none());
    assert!(file.script().starts_with("function total(n) {") && file.script().ends_with("twice(x) { return x * x }\n"));
}

#[test]
fn a_table_with_a_bare_quote_costs_only_itself() {
    let (file, trace) = open_v8(&NODE_26.replacen("%this]\"}", "\"this\"]\"}", 1), SCRIPT).unwrap();
    assert!(file.shortfall.unwrap().starts_with("some of it is damaged"));
    assert!(graph_after(&trace, "TypedLowering").contains("twice, inlined"));
    assert!(!trace.compilations[0].listing.is_empty());
}

#[test]
fn a_file_opens_with_its_keys_sorted_and_a_byte_order_mark() {
    let sorted = format!("\u{feff}{:#}", serde_json::from_str::<Value>(NODE_26).unwrap());
    assert!(TurboFile::is_meant_by(sorted.as_bytes()) && !TurboFile::is_meant_by(br#"{"name": "package"}"#));
    let [original, changed] = [NODE_26, &sorted].map(|json| open_v8(json, SCRIPT).unwrap().1.compilations);
    assert!(original == changed);
}
