//! Each limit gives a clear refusal, and nothing ends the command with a panic or a signal.

use std::fs;
use std::io::Read;
use std::path::Path;

use fanlight::limits;
use fanlight::trace::link::Link;
use fanlight::trace::quoting::is_unprintable;

use crate::support::*;

const OVER_THE_LIMIT: &str = "error: The script needs more memory than the heap's limit of 8 MiB (--max-heap)";

/// Runs `source` from a file that is named after the test.
fn run(arguments: &str, source: &str) -> Outcome {
    let name = format!("{}.js", std::thread::current().name().unwrap().replace(':', "-"));
    file(&name, source);
    fanlight(&format!("{arguments} {name}{}", if arguments.contains("--timeout") { "" } else { " --timeout 600" }), "")
}

/// One of the scripts in `tests/limits`, which check themselves.
fn passes(script: &str, options: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/limits").join(script);
    let outcome = finish(command(&format!("run --timeout 600 {options}")).arg(path), "");
    assert_eq!((outcome.status, outcome.stdout.as_str(), outcome.stderr.as_str()), (Some(0), "ok\n", ""), "{options}");
}

#[test]
fn deep_nesting_is_a_syntax_error() {
    passes("nesting.js", "");
    run("run", &"[".repeat(100_000)).says(1, "SyntaxError: This code is nested too deeply");
}

#[test]
fn nesting_just_below_the_limit_compiles() {
    let depth = limits::NESTING as usize / 4 - 10;
    for [open, close] in [["(", ")"], ["[", "]"], ["x=>", ""], ["!!!!", ""], ["1+1*1-1/", ""], ["{", "}"]] {
        let outcome = run("run", &format!("{}1{}", open.repeat(depth), close.repeat(depth)));
        assert_eq!(outcome.status, Some(0), "{open}: {}", outcome.stderr);
    }
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn nesting_that_misleads_the_estimate_is_still_refused() {
    // The estimate takes the division for a regular expression, and so what follows the next one for a string.
    let source = format!("print('before'); eval(\"x = {{}} / '/' + \" + '('.repeat({}))", 1 << 20);
    let outcome = run("run", &source);
    outcome.says(1, "nested too deeply for the engine's stack");
    assert_eq!(outcome.stdout, "before\n");
}

#[test]
fn runaway_recursion_is_a_range_error() {
    ["--tier interpreter", "--tier graph", ""].into_iter().for_each(|options| passes("recursion.js", options));
}

#[test]
fn what_is_too_large_is_a_range_error() {
    passes("sizes.js", "");
}

#[test]
fn no_builtin_crashes_on_extreme_arguments() {
    passes("builtins.js", "--max-heap 64");
}

#[cfg(unix)]
#[test]
fn an_endless_source_is_refused() {
    fanlight("run /dev/zero", "").says(2, "a script may have at most 256 MiB");
}

#[test]
fn huge_functions_are_refused_by_name() {
    let names = |count| (0..count).map(|index| format!("v{index}")).collect::<Vec<_>>().join(",");
    run("run", &format!("function f({}) {{}}", names(5_000))).says(1, "at most 4096 parameters");
    run("run", &format!("function f() {{ let {} }}", names(61_000)))
        .says(1, "too many variables: with its temporaries, it may have at most 60000");
}

#[test]
fn a_function_too_large_to_optimize_stays_interpreted_and_says_why() {
    let variables: String = (0..5_000).map(|index| format!("let v{index} = a + 1;")).collect();
    let loops = "for (var i = 0; i < 1; i++)".repeat(101);
    for (body, why) in [(variables, "the function is too large"), (loops, "loops nest 101 deep")] {
        let source = format!("function f(a) {{ {body}; return a }} for (let i = 0; i < 5; i++) f(i); print(f(7))");
        assert_eq!(run("run --eager --stats large.json", &source).stdout, "7\n");
        assert!(fs::read_to_string(temporary("large.json")).unwrap().contains(why));
        assert!(run("explain --eager", &source).stdout.contains(why));
        let explained = run("explain --function f", &source);
        assert!(explained.status == Some(0) && explained.stdout.contains(why), "{}", explained.stderr);
        run("trace --function f", &source).says(2, why);
        let caller = format!("{source}; function g() {{ return f(1) }} g()");
        let decision = run("explain --eager --function g", &caller).stdout;
        assert_eq!(run("explain --eager --function f", &source).stdout.matches(why).count(), 1);
        assert!(decision.lines().any(|line| line.contains("[callee-abandoned]") && line.contains(why)), "{decision}");
    }
}

#[test]
fn the_heap_limit_holds_however_the_memory_is_asked_for() {
    const ROPES: &str = "const text = 'a'.repeat(6e6), ropes = Array.from({ length: 9999 }, (_, i) => text + i);";
    for source in [
        "const kept = []; for (;;) kept.push({})",
        "for (let list; ; ) list = { list }",
        "const map = new Map(); for (let i = 0; ; i++) map.set(i, i)",
        "const sparse = []; for (let i = 0; ; i++) sparse[i * 2000] = i",
        "for (;;) setTimeout(print, 1e9)",
        "const kept = []; for (let big = 1n << 8000000n; ; ) kept.push(big++)",
        "const kept = [], text = `/*${'a'.repeat(1e6)}*/`; for (;;) kept.push(Function(text))",
        "const text = 'a'.repeat(1e6); for (let i = 0; ; i++) console.time(text + i)",
        "JSON.parse(`[${'[[[[]]]],'.repeat(6e5)}0]`).length; for (;;) ;",
        &format!("{ROPES} Math.max(...ropes)"),
        &format!("{ROPES} print(...ropes)"),
    ] {
        // It cannot be caught.
        run("run --max-heap 8", &format!("try {{ {source} }} catch {{}}")).says(1, OVER_THE_LIMIT);
    }
}

#[test]
fn a_full_array_names_its_own_limit() {
    let outcome = run("run", "const all = []; for (let i = 0; i <= 2 ** 27; i++) all.push(i)");
    outcome.says(1, "error: An array may have at most 134217728 dense elements");
}

#[test]
fn the_timeout_ends_a_cycle_of_long_chains_at_a_safepoint() {
    let source = "const list = []; let f = Reflect.apply.bind(null, Reflect.apply, null, list);
        for (let i = 0; i < 2e4; i++) f = f.bind();
        list.push(f, null, []);
        f()";
    run("run --timeout 1", source).says(1, "safepoint.js:");
}

#[test]
fn garbage_does_not_count_against_the_heap_limit() {
    let buffers = "new Uint8Array(6e6);".repeat(100);
    let code = "const text = `//${'a'.repeat(2e5)}`, kept = [];
        for (let i = 0; i < 1000; i++) { kept[i % 20] = Function(text); new Array(1e5) }";
    assert_eq!(run("run --max-heap 8", &format!("{buffers} {code} print('done')")).stdout, "done\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_system_with_less_memory_gives_a_message() {
    use std::os::unix::process::CommandExt;
    for (resource, source, message) in [
        (libc::RLIMIT_DATA, "const kept = []; for (;;) kept.push(new Uint8Array(1e8))", "than the system will give"),
        (libc::RLIMIT_DATA, "Array(500).fill('a'.repeat(1e6)).join()", "than the system will give"),
        (libc::RLIMIT_AS, "", "8 GiB of address space"),
    ] {
        let mut command = command(&format!("run {}", link_to(source)));
        let limit = libc::rlimit { rlim_cur: 256 << 20, rlim_max: 256 << 20 };
        let restrict = move || {
            // SAFETY: the limit is a valid one.
            if unsafe { libc::setrlimit(resource, &limit) } == 0 {
                Ok(())
            } else {
                Err(std::io::Error::last_os_error())
            }
        };
        // SAFETY: the child makes one system call, and allocates nothing.
        finish(unsafe { command.pre_exec(restrict) }, "").says(1, message);
    }
}

#[test]
fn the_timeout_ends_whatever_runs() {
    for source in [
        "for (;;) try { for (;;); } finally { continue }",
        "let x = 0; for (;;) for (let i = 0; i < 2e9; i++) for (let j = 0; j < 1e4; j++) x ^= j",
        "/^(a+)+$/.test('a'.repeat(99) + 'b')",
        "Array.prototype.indexOf.call({ length: 2 ** 53 }, 1)",
        "(7n ** 99999999n).toString()",
        "(function again() { Promise.resolve().then(again) })()",
        "setTimeout(print, 1e9)",
    ] {
        run("run --timeout 0.1", source).says(1, "timed out");
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    let hot = "function f(x) { return x + 1 } for (let i = 0; i < 1e4; i++) f(i);";
    for call in [format!("run {}", link_to("for (;;) print('line')")), format!("trace {}", link_to(&hot.repeat(30)))] {
        let mut child = start(&mut command(&call), "");
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn a_closed_or_stalled_standard_error_does_not_keep_the_script_going() {
    let flood = link_to("for (;;) console.error('a line that soon fills the pipe'.repeat(99))");
    let mut closed = start(&mut command(&format!("run --timeout 600 {flood}")), "");
    drop(closed.stderr.take());
    assert_eq!(closed.wait().unwrap().code(), Some(0));
    assert_eq!(start(&mut command(&format!("run --timeout 0.5 {flood}")), "").wait().unwrap().code(), Some(1));
}

#[test]
fn a_link_on_standard_input_is_a_link() {
    assert_eq!(fanlight("run -", link_to("print('\\x1b')") + "\n").success(), "\\u{1b}\n");
}

#[test]
fn a_link_in_a_file_or_in_brackets_is_a_link() {
    let link = link_to("print('\\x1b')");
    let saved = file("link.txt", format!("{link}\r\n"));
    for argument in [saved.display().to_string(), format!("<{link}>"), format!("({link}).")] {
        assert_eq!(fanlight(&format!("run {argument}"), "").success(), "\\u{1b}\n");
    }
}

#[test]
fn a_graph_is_not_taken_for_a_script() {
    let graph = file("turbo-f-0.json", r#"{"function":{},"phases":[]}"#);
    fanlight(&format!("explain {}", graph.display()), "").says(2, "open it in the playground");
}

#[test]
fn a_refusal_states_its_limit() {
    run("run", &"1+".repeat(30_000)).says(1, "This expression is too long: the limit is 20000");
    run("run", "new RegExp('a'.repeat(9000) + '(')").says(1, "a…/: ");
    run("run", "Array(2 ** 32 - 1).fill(0)").says(1, "at most 134217728 dense elements");
    run("run --max-heap 4096", "").says(2, "1..=2047");
    run("run --hot-after 0", "").says(2, "from 1 to 65535");
}

#[test]
fn a_broken_link_names_its_fault() {
    let link = link_to("print('a link that is long enough to be cut')");
    fanlight(&format!("run {}", &link[..link.len() - 9]), "").says(2, "cut short");
    fanlight(&format!("run {}", link.replace("#v1.", "#v9.")), "").says(2, "needs a later Fanlight");
}

#[test]
fn a_link_cannot_raise_a_limit() {
    for limit in fanlight::trace::settings::LIMITS {
        let mut link = Link::default();
        link.pipeline.limits.insert(limit.name.into(), limit.most + 1);
        fanlight(&format!("run #{}", link.to_fragment().unwrap()), "").says(2, "can be at most");
    }
    let mut link = Link::default();
    link.pipeline.limits.insert("max-heap".into(), 9_999);
    fanlight(&format!("run #{}", link.to_fragment().unwrap()), "").says(2, "no limit named");
    fanlight(&format!("run {}", link_to("%Call(print, 0)")), "").says(1, "SyntaxError");
}

#[test]
fn no_text_of_a_link_can_steer_the_terminal() {
    const STEERING: &str = "\u{1b}]0;title\u{7}\u{9b}2J\u{8}\u{202e}\u{2066}\u{200f}";
    let source = format!(
        "const object = {{ '{STEERING}'(x) {{ return x + '{STEERING}'.length + object['{STEERING}'].length }} }};
         for (let i = 0; i < 2000; i++) object['{STEERING}'](i); object['{STEERING}']('{STEERING}'); // {STEERING}
         print('{STEERING}\\r'); console.error('{STEERING}'); %DebugPrint(object);
         object['{STEERING}']({{ valueOf() {{ throw new Error('{STEERING}') }} }}) // {STEERING}"
    );
    let plain = Link { source, ..Link::default() };
    let mut links = [(); 6].map(|()| plain.clone());
    links[1].view.function = Some(STEERING.into());
    links[2].view.function = Some(format!("missing{STEERING}"));
    links[3].view.phase = Some(STEERING.into());
    links[4].pipeline.disable.push(STEERING.into());
    links[5].source = format!("let {STEERING}");
    let formats = ["text", "json", "svg", "sea-svg", "dot", "sea-dot", "turbolizer", "iongraph"];
    let mut calls = vec!["run --stats steering.json".to_owned(), "explain".to_owned(), "check".to_owned()];
    calls.extend(formats.map(|format| format!("trace --format {format}")));
    for (link, call) in links.iter().flat_map(|link| calls.iter().map(move |call| (link, call))) {
        let Outcome { stdout, stderr, .. } = fanlight(&format!("{call} #{}", link.to_fragment().unwrap()), "");
        let all = stdout + &stderr + &fs::read_to_string(temporary("steering.json")).unwrap();
        assert!(
            !all.is_empty() && !all.contains(is_unprintable),
            "{call}: {:?}",
            all.lines().find(|line| line.contains(is_unprintable))
        );
    }
    let trusted = fanlight(&format!("run --trust-link {}", link_to("print('\\x1b[1m')")), "");
    assert_eq!(trusted.stdout, "\u{1b}[1m\n");
}
