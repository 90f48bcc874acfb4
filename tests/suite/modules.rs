//! Modules, loaded from files that the host keeps in memory.

use std::cell::RefCell;
use std::rc::Rc;

use fanlight::bytecode::Source;
use fanlight::engine::{Engine, Host, Options};

type Files = &'static [(&'static str, &'static str)];

struct MemoryHost {
    files: Files,
    lines: Rc<RefCell<Vec<String>>>,
}

impl Host for MemoryHost {
    fn print(&mut self, line: &str) {
        self.lines.borrow_mut().push(line.into());
    }

    fn print_error(&mut self, line: &str) {
        self.print(line);
    }

    fn now(&mut self) -> f64 {
        0.0
    }

    fn read_module(&mut self, path: &str) -> Result<String, String> {
        self.files.iter().find(|file| file.0 == path).map(|file| file.1.into()).ok_or_else(|| "no such file".into())
    }
}

/// Runs the first file. Gives what it printed, and then its failure with the file and the line.
fn run(files: Files) -> String {
    let lines = Rc::new(RefCell::new(Vec::new()));
    let mut engine = Engine::new(Options::default(), MemoryHost { files, lines: lines.clone() });
    if let Err(failure) =
        engine.run_script(Rc::new(Source::new(files[0].0, files[0].1))).and_then(|()| engine.run_jobs())
    {
        let place = failure.location.map(|at| format!("{}:{}", at.source.name, at.source.position(at.span.start).line));
        lines.borrow_mut().push(format!("{} at {}", failure.message, place.unwrap_or_default()));
    }
    lines.take().join("|")
}

#[test]
fn imports_are_live_and_read_only() {
    let main = "import step, { count } from './lib/counter.js'; import * as all from './lib/../lib/counter.js';
        for (let turn = 0; turn < 2000; turn++) step(count);
        print(count, all.count, Object.keys(all), step.name, this);
        try { count = 0 } catch (error) { print(error.name) }";
    let counter = "export let count = 0; export default function () { count++ }";
    let files = vec![("app/main.js", main), ("app/lib/counter.js", counter)].leak();
    assert_eq!(run(files), "2000 2000 count,default default undefined|TypeError");
}

#[test]
fn a_cycle_sees_hoisted_functions_and_dead_zones() {
    let output = run(&[
        ("./a.mjs", "import './b.mjs'; export function early() { return 'hoisted' } export const late = 1; print('a')"),
        (
            "b.mjs",
            "import { early, late } from './a.mjs'; print(early()); try { late } catch (error) { print(error.name) }",
        ),
    ]);
    assert_eq!(output, "hoisted|ReferenceError|a");
}

#[test]
fn a_module_waits_for_those_that_await_but_their_siblings_do_not() {
    let output = run(&[
        ("main.js", "export * from './slow.js'; import './quick.js'; print('main', (await import('./slow.js')).value)"),
        ("slow.js", "print('slow starts'); export const value = await Promise.resolve(1); print('slow ends')"),
        ("quick.js", "import data from './data.json' with { type: 'json' }; print('quick', data.n)"),
        ("data.json", r#"{"n": 2}"#),
    ]);
    assert_eq!(output, "slow starts|quick 2|slow ends|main 1");
}

#[test]
fn a_failure_names_the_file_and_comes_before_anything_runs() {
    assert_eq!(
        run(&[("main.js", "print('ran'); import './bad.js'"), ("bad.js", "\nlet a; let a")]),
        "SyntaxError: Identifier `a` has already been declared at bad.js:2"
    );
    assert!(run(&[("main.js", "import { absent } from './b.js'"), ("b.js", "")]).contains("export named 'absent'"));
    assert!(run(&[("main.js", "import './b.js'")]).contains("Cannot import b.js from main.js: no such file"));
    assert!(run(&[("main.js", "import 'node:fs'")]).contains("only files whose path starts with ./ or ../"));
}

#[test]
fn an_await_that_never_settles_is_an_error_that_names_its_module() {
    let output = run(&[
        ("main.js", "import './stuck.js'; print('never')"),
        ("stuck.js", "setTimeout(() => print('timer')); await new Promise(() => {})"),
    ]);
    assert!(output.starts_with("timer|"), "{output}");
    assert!(output.contains("A top-level await in stuck.js never settled"), "{output}");
    assert_eq!(run(&[("main.mjs", "await new Promise((resolve) => setTimeout(resolve)); print('done')")]), "done");
}

#[test]
fn the_console_shows_what_a_namespace_holds_now() {
    let main = "import * as self from './main.js'; console.log(self); export let count = 1; count++; console.log(self)";
    assert_eq!(
        run(vec![("main.js", main)].leak()),
        "[Module: null prototype] { count: <uninitialized> }|[Module: null prototype] { count: 2 }"
    );
}

#[test]
fn a_host_without_files_refuses_every_import() {
    let run = crate::support::script("import('./secret.js').catch((error) => print(error.message))").run();
    assert!(run.output.contains("only a script that was run from a file can import others"), "{}", run.output);
}
