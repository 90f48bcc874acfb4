//! What surrounds a run: help, completions, suggestions, colour, and the map for perf.

use crate::support::*;

#[test]
fn help_describes_each_subcommand_and_option() {
    let help = fanlight("--help", "").success();
    assert!(help.contains("Examples:"), "{help}");
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    for (name, purpose) in listed.filter_map(|line| line.trim().split_once(' ')).filter(|(name, _)| *name != "help") {
        let own = fanlight(&format!("{name} -h"), "").success();
        assert!(own.starts_with(purpose.trim()), "{own}");
        let manual = include_str!("../../../docs/command.md");
        assert!(manual.contains(&format!("fanlight {name} ")), "docs/command.md lacks {name}");
        for option in own.lines().filter_map(|line| line.trim().strip_prefix("--")?.split(' ').next()) {
            assert!(manual.contains(&format!("--{option}")), "docs/command.md lacks --{option}");
        }
    }
}

#[test]
fn completions_know_the_options_and_their_values() {
    for shell in ["bash", "zsh", "fish"] {
        let script = fanlight(&format!("completions {shell}"), "").success();
        assert!(
            ["versus", "turbolizer", "escape-analysis", "graph-building", "inline-depth"]
                .iter()
                .all(|word| script.contains(word)),
            "{shell}"
        );
    }
    assert!(fanlight("completions powershell", "").success().contains("--perf-map"));
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    for (arguments, suggestion) in [
        ("app.js", "use `fanlight run FILE`"),
        ("bench - --versus inlining", "as in --versus '--disable inlining'"),
        ("link - --phase typng", "did you mean `typing`?"),
        ("rnu", "similar subcommand exists: 'run'"),
        ("explian -", "similar subcommand exists: 'explain'"),
        ("run - --egaer", "similar argument exists: '--eager'"),
        ("run - --disable escape-analisys", "similar value exists: 'escape-analysis'"),
        ("run - --limit inline-dept=1", "did you mean `inline-depth`?"),
        ("run - --stop-after specialisation", "did you mean `specialization`?"),
        ("trace - --function weigh --phase tpying", "did you mean `typing`?"),
        ("explain - --function wiegh", "did you mean `weigh`?"),
    ] {
        fanlight(arguments, PROGRAM).says(2, suggestion);
    }
}

#[test]
fn a_pipe_gets_colour_only_when_that_is_forced() {
    let explain = |variables: &[(&str, &str)]| {
        finish(command("explain -").envs(variables.iter().copied()), format!("{PROGRAM}missing"))
    };
    let (plain, forced) = (explain(&[]), explain(&[("CLICOLOR_FORCE", "1")]));
    assert!(!plain.stdout.contains('\x1b') && !plain.stderr.contains('\x1b'));
    assert!(forced.stdout.contains("\x1b[32m    ✓\x1b[0m") && forced.stderr.contains("\x1b[31mReferenceError"));
    assert_eq!(anstream::adapter::strip_str(&forced.stdout).to_string(), plain.stdout);
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn the_perf_map_has_a_line_for_each_compilation() {
    let source =
        format!("{PROGRAM} var o = {{ 'two\\nlines'() {{}} }}; for (const i of Array(3000)) o['two\\nlines']()");
    let child = start(&mut command("run - --perf-map --disable inlining"), source);
    let path = format!("/tmp/perf-{}.map", child.id());
    Outcome::of(child).success();
    let map = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    for line in map.lines() {
        let numbers = line.splitn(3, ' ').take(2).flat_map(|word| u64::from_str_radix(word, 16));
        assert_eq!(numbers.filter(|&number| number > 0).count(), 2, "{line}");
    }
    assert_eq!(map.lines().filter(|line| line.ends_with(" js:weigh stdin:2:1")).count(), 2, "{map}");
    assert!(map.contains(" stub:"), "{map}");
}

#[test]
fn a_link_that_will_not_work_comes_with_a_warning() {
    fanlight("link - --function wiegh", PROGRAM).says(0, "did you mean `weigh`?");
    fanlight("link -", "import { a } from './a.js'").says(0, "its imports will fail");
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_each_name_in_a_list() {
    let script = fanlight("completions bash", "").success();
    for (word, expected) in [("inlining,escape-a", "inlining,escape-analysis\n"), ("escape-a", "escape-analysis\n")] {
        let press_tab = format!(
            "COMP_WORDS=(fanlight run --disable {word}); COMP_CWORD=3
             _fanlight_lists fanlight {word} --disable; echo ${{COMPREPLY[@]}}"
        );
        assert_eq!(finish(&mut std::process::Command::new("bash"), script.clone() + &press_tab).success(), expected);
    }
}
