//! `trace --output`, reports on what it saves, and the size of `--format html`.

use std::fs;

use fanlight::trace::saved::SavedRun;

use crate::support::*;

fn saved(name: &str) -> SavedRun {
    SavedRun::parse(&fs::read(temporary(name)).unwrap()).unwrap()
}

#[test]
fn a_saved_run_has_every_compilation_and_the_script_still_prints() {
    let outcome = fanlight("trace - --output whole.trace --disable inlining --function idle", PROGRAM);
    assert_eq!(outcome.stdout, "42\n");
    outcome.says(0, "Open whole.trace in the playground.");
    let run = saved("whole.trace");
    assert!(run.trace.find("weigh", Some(2)).is_some() && run.trace.find("idle", None).is_some());
    assert_eq!((run.pipeline.summary().as_str(), run.view.function.as_deref()), ("no inlining", Some("idle")));
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn the_samples_fall_on_the_loop_that_spins_even_in_a_contained_link() {
    let source = "function spin(n) { var h = 1; for (var i = 0; i < n; i++) h = (h * 31 + i) % 1000003; return h }
        for (var turn = 0; turn < 400; turn++) spin(100000)";
    let link = fanlight("link -", source).success();
    fanlight(&format!("trace {link} --output spin.trace"), "").says(0, " samples.");
    let run = saved("spin.trace");
    let heat = fanlight::trace::profile::Heat::new(&run.trace, run.profile.as_ref().unwrap());
    assert_eq!(run.trace.line(heat.places[0].0), 1);
    let listed: f32 = heat.code.iter().flat_map(|code| code.lines.values()).sum();
    assert!((listed + heat.compiling + heat.runtime - 1.0).abs() < 0.001, "each sample is at an instruction's start");
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_sample_at_any_instruction_counts_for_a_node_and_a_line() {
    use fanlight::trace::profile::{Heat, Hits, Profile};
    let source = "function sum(n) { let s = 0; for (let i = 0; i < n; i++)
        s += (i + 1) + i * 2.5;
        return s }
        for (let turn = 0; turn < 300; turn++) [300, 200].map(sum)";
    fanlight("trace - --output everywhere.trace", source).says(0, "Saved");
    let trace = saved("everywhere.trace").trace;
    let heat_of = |code| Heat::new(&trace, &Profile { code, ..Profile::default() });
    for (compilation, compiled) in trace.compilations.iter().enumerate() {
        let hit = |offset| Hits { compilation, offset, samples: 1 };
        let heat = heat_of(compiled.listing.iter().filter_map(|line| line.offset).map(hit).collect());
        let on_nodes: f32 = heat.code[compilation].nodes.values().sum();
        let on_lines: f32 = heat.places.iter().map(|(_, share)| share).sum();
        assert!(on_nodes > 0.999 && on_lines > 0.999, "{}: {on_nodes}, {on_lines}", compiled.title());
        for pair in compiled.listing.windows(2).filter(|pair| pair[0].text.starts_with("vmulsd")) {
            let heat = heat_of(pair[1].offset.map(hit).into_iter().collect());
            assert_eq!(trace.text(heat.places[0].0), "i * 2.5");
        }
    }
}

#[test]
fn no_file_is_made_without_a_result() {
    const ENDLESS: &str = "3n ** 600000000n";
    for (call, source, status) in [
        ("trace --output none.out", "let x = ;", 1),
        ("trace --output none.out --stats none.stats --timeout 0.1", ENDLESS, 1),
        ("trace --output none.out --format dot --function nope", PROGRAM, 2),
        ("trace --output none.out --stats missing/none.stats", PROGRAM, 2),
    ] {
        for (input, text) in [("-".to_owned(), source), (link_to(source), "")] {
            fanlight(&format!("{call} {input}"), text).says(status, "rror");
            assert!(!temporary("none.out").exists() && !temporary("none.stats").exists(), "{call} {input}");
        }
    }
}

#[test]
fn a_contained_link_gets_its_new_files() {
    let paths = ["fresh.trace", "fresh.stats"].map(temporary);
    paths.iter().for_each(|path| _ = fs::remove_file(path));
    fanlight(&format!("trace {} --output fresh.trace --stats fresh.stats", link_to(PROGRAM)), "").says(0, "Saved");
    assert!(saved("fresh.trace").trace.find("weigh", None).is_some());
    assert!(fs::read_to_string(&paths[1]).unwrap().contains("weigh"));
}

#[test]
fn a_run_that_fails_or_has_no_machine_code_is_saved_too() {
    fanlight("trace - --output failed.trace --tier graph", format!("{PROGRAM} null.x")).says(1, "no samples");
    let run = saved("failed.trace");
    assert!(run.profile.is_none() && run.error.unwrap().starts_with("TypeError"));
}

#[test]
fn a_wrong_output_is_refused_before_the_run() {
    fanlight("trace - --output missing/run.trace", PROGRAM).says(2, "cannot write missing/run.trace");
    fanlight("trace - --output run.html", PROGRAM).says(2, "add --format html");
    fanlight("trace - --output -", PROGRAM).says(2, "needs the name of a file");
    let script = file("precious.js", PROGRAM);
    fanlight("trace precious.js --output ./precious.js", "").says(2, "would overwrite the input");
    assert_eq!(fs::read_to_string(script).unwrap(), PROGRAM);
}

#[test]
fn the_html_page_grows_with_the_steps_and_not_with_their_square() {
    let size = |statements| {
        let source = format!("var k = 3; function f(x) {{ {} return x }}", "x = x * k + 1;\n".repeat(statements));
        fanlight("trace - --format html", source).success().len()
    };
    assert!(size(40) < 5 * size(10));
}

#[test]
fn no_output_replaces_a_script_or_what_it_imports() {
    let main = "import { a } from './kept-lib.js'; import b from './kept.json' with { type: 'json' }; print(a + b)";
    let files = [("kept-main.js", main), ("kept-lib.js", "export const a = 1"), ("kept.json", "2")];
    let paths = files.map(|(name, text)| file(name, text));
    for (name, _) in files {
        for call in ["run --stats", "trace --format json --output"] {
            fanlight(&format!("{call} {name} kept-main.js"), "").says(2, "would overwrite the input");
        }
    }
    assert_eq!(paths.map(|path| fs::read_to_string(path).unwrap()), files.map(|(_, text)| text));
}

#[test]
fn an_old_file_is_kept_until_there_is_a_result_and_then_wholly_replaced() {
    let old = "old ".repeat(100_000);
    let path = file("old.trace", &old);
    fanlight("trace - --output old.trace", "let (").says(1, "SyntaxError");
    assert!(fs::read_to_string(&path).unwrap() == old);
    let link = fanlight("link -", PROGRAM).success();
    fanlight(&format!("trace {link} --format graphviz --output old.trace"), "").success();
    assert!(fs::read_to_string(&path).unwrap() == fanlight("trace - --format dot --output -", PROGRAM).success());
    fanlight("trace - --output old.trace", PROGRAM).says(0, "Saved");
    assert!(saved("old.trace").trace.find("weigh", None).is_some());
}

#[test]
fn a_hot_function_in_an_imported_file_has_its_source() {
    file("saved-work.js", "\nexport function work(x) { return x * 3 }");
    file("saved-main.js", "import { work } from './saved-work.js'; for (let i = 0; i < 5000; i++) work(i)");
    fanlight("trace saved-main.js --output imports.trace", "").says(0, "Saved");
    let trace = saved("imports.trace").trace;
    let place = trace.compilations[trace.find("work", None).unwrap()].bodies[0].place.unwrap();
    assert!(trace.sources[place.source].name.ends_with("saved-work.js") && trace.line(place) == 2);
}

#[test]
fn a_saved_run_gives_the_same_reports_as_its_script() {
    fanlight("trace - --output again.trace", PROGRAM).says(0, "Saved");
    let formats = ["text", "json", "svg", "sea-svg", "html", "dot", "sea-dot", "turbolizer", "iongraph"];
    for call in formats.map(|format| format!("trace --format {format}")).into_iter().chain(["explain".into()]) {
        let [fresh, saved] = ["-", "again.trace"].map(|input| fanlight(&format!("{call} {input}"), PROGRAM).success());
        assert!(fresh == saved, "{call}");
    }
    fanlight("run again.trace", "").says(2, "it is a saved run");
    fanlight("explain again.trace --disable inlining", "").says(2, "options do not apply");
    fanlight("trace again.trace --output other.trace", "").says(2, "needs a --format");
    fanlight("trace again.trace --format json --output again.trace", "").says(2, "would overwrite the input");
    fanlight("explain -", &fs::read(temporary("again.trace")).unwrap()[..200]).says(2, "cut short");
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_saves_the_run_so_far() {
    use std::io::{BufRead, BufReader};
    for (index, rest) in ["for (let s = 0; ; ) s = weigh(s) & 7", "setTimeout(print, 1e9)"].iter().enumerate() {
        let link = link_to(&format!("{PROGRAM}{rest}"));
        let mut child = start(&mut command(&format!("trace {link} --output halted-{index}.trace")), "");
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        // SAFETY: the process is this test's own child, and has not been waited for.
        unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
        Outcome::of(child).says(130, "Saved");
        let explained = fanlight(&format!("explain halted-{index}.trace"), "");
        explained.says(0, "the saved run ended early:\nerror: interrupted");
        assert!(explained.stdout.contains("== weigh #2"), "{}", explained.stdout);
    }
}
