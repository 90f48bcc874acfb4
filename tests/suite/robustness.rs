//! Damaged sources and links are refused or accepted, and never end in a panic.
//!
//! `MUTANTS` and `FIRST_SEED` in the environment choose a longer round. A failure names its seed.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::rc::Rc;
use std::{env, fs};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use fanlight::bytecode::{FunctionCode, Liveness, Loops, Source, compile_eval, compile_program};
use fanlight::trace::link::{Link, LinkError};
use miniz_oxide::deflate::compress_to_vec_zlib;

use crate::random::Random;
use crate::support::script;

/// What the scripts seldom hold.
const RARE_TOKENS: &str = "async await yield super new.target import.meta import( export static get set #x ?. ?? ... => \
    **= ||= eval arguments this with(x) label: break continue return throw delete using accessor @x 'use\\x20strict'; \
    class extends function* let const var of in default 0n 1e999 08 0x `${ ` /* */ // <!-- --> #! /(?<a>[/v \\u{61} \\ud800 \
    '\\ud800' \u{2028} \u{feff} \0 é 😀 %DebugPrint( __proto__: null -1 4294967296 \"\" {} [] () , ; = ( ) [ ] { }";

/// Words, runs of white space, and single other characters.
fn tokens(text: &str) -> Vec<&str> {
    let class = |character: char| (character.is_alphanumeric() || character == '_', character.is_whitespace());
    let mut rest = text;
    let next = || {
        let first = rest.chars().next()?;
        let is_other = |character| class(character) != class(first) || class(first) == (false, false);
        let length = rest.char_indices().skip(1).find(|&(_, next)| is_other(next)).map_or(rest.len(), |(end, _)| end);
        let token;
        (token, rest) = rest.split_at(length);
        Some(token)
    };
    std::iter::from_fn(next).collect()
}

/// The tokens from `start` up to where the brackets that they open are closed.
fn balanced<'list, 'text>(tokens: &'list [&'text str], start: usize, least: usize) -> &'list [&'text str] {
    let (mut depth, mut end) = (0, start);
    while end < tokens.len() && (depth > 0 || end < start + least) {
        depth += i32::from(matches!(tokens[end], "(" | "[" | "{")) - i32::from(matches!(tokens[end], ")" | "]" | "}"));
        if depth < 0 {
            break;
        }
        end += 1;
    }
    &tokens[start..end]
}

/// One of `corpus`, with a few changes. Most keep the brackets balanced, so that many results get past the parser.
fn mutate(random: &mut Random, corpus: &[Vec<&str>], rare: &[&str]) -> String {
    let mut mutant = corpus[random.below(corpus.len())].clone();
    for _ in 0..random.pick(&[1, 1, 1, 2, 4]) {
        let (donor, at) = (&corpus[random.below(corpus.len())], random.below(mutant.len() + 1));
        let own = balanced(&mutant, at, 1 + random.below(4)).to_vec();
        let place = random.below(donor.len());
        let (removed, inserted) = match random.below(16) {
            0 => (mutant.len() - at, Vec::new()),
            1 => (
                0,
                mutant[at..]
                    .iter()
                    .take(1 + random.below(6))
                    .copied()
                    .collect::<Vec<_>>()
                    .repeat(random.pick(&[2, 300, 6000])),
            ),
            2 | 3 => (own.len(), Vec::new()),
            4 | 5 => (0, own.repeat(random.pick(&[1, 2, 300]))),
            6..=8 => (random.pick(&[0, own.len()]), balanced(donor, place, 1 + random.below(12)).to_vec()),
            9..=12 => (random.below(2).min(own.len()), vec![" ", random.pick(rare), " "]),
            _ => {
                // A whole statement, put between two others.
                let after_semicolon = |tokens: &[&str], from| {
                    (from..tokens.len()).find(|&index| tokens[index] == ";").map_or(0, |index| index + 1)
                };
                let start = after_semicolon(donor, place);
                let statement = balanced(donor, start, after_semicolon(donor, start).saturating_sub(start));
                let at = after_semicolon(&mutant, at);
                mutant.splice(at..at, statement.iter().copied());
                continue;
            }
        };
        mutant.splice(at..at + removed, inserted);
    }
    mutant.concat()
}

/// Tries each seed, and gives the share of them for which the input was accepted.
fn share_accepted(default_count: u64, make: impl Fn(&mut Random) -> String, accepts: impl Fn(&str) -> bool) -> f64 {
    let setting = |name, default| env::var(name).map_or(default, |text| text.parse().expect("it is a number"));
    let (first, count) = (setting("FIRST_SEED", 0), setting("MUTANTS", default_count));
    let accepted = (first..first + count).filter(|&seed| {
        let input = make(&mut Random::new(seed));
        catch_unwind(AssertUnwindSafe(|| accepts(&input))).unwrap_or_else(|_| {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mutant-{seed}"));
            fs::write(&path, &input).unwrap();
            panic!("seed {seed} panicked, and its input is in {}", path.display())
        })
    });
    let accepted = accepted.count();
    println!("{accepted} of {count} were accepted");
    accepted as f64 / count as f64
}

fn analyze(top_level: &Rc<FunctionCode>) {
    let mut pending = vec![top_level];
    while let Some(code) = pending.pop() {
        drop((Liveness::new(code), Loops::new(code)));
        pending.extend(&code.functions);
    }
}

#[test]
fn damaged_sources_never_panic() {
    let folders =
        ["tests/language", "tests/cases", "www/tour"].map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join(name));
    let mut paths: Vec<_> =
        folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "js"));
    paths.sort();
    let texts: Vec<String> = paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let corpus: Vec<_> = texts.iter().map(|text| tokens(text)).collect();
    let rare: Vec<_> = RARE_TOKENS.split(' ').collect();

    let compiles = |text: &str| {
        let source = Rc::new(Source::new(if text.len().is_multiple_of(4) { "mutant.mjs" } else { "mutant.js" }, text));
        let compiled =
            if text.len() % 4 == 1 { compile_eval(source.clone(), None) } else { compile_program(source.clone()) };
        match &compiled {
            Ok(script) => analyze(&script.top_level),
            Err(error) => assert!(source.position(error.span.start).line > 0 && !error.message.is_empty()),
        }
        compiled.is_ok()
    };
    let share = share_accepted(2_000, |random| mutate(random, &corpus, &rare), compiles);
    assert!((0.1..0.9).contains(&share), "the mutants should reach both the parser's errors and the compiler: {share}");
}

#[test]
fn eval_is_excused_only_the_errors_that_depend_on_its_caller() {
    for code in ["super", "super + 1", "new super()", "new.other"] {
        let source = format!(
            "class A extends Object {{ constructor() {{ try {{ eval('{code}') }} catch (e) {{ print(e.name) }} super() }} }} new A"
        );
        assert_eq!(script(&source).run().output, "SyntaxError\n", "{code}");
    }
}

fn fragment_of(json: &str) -> String {
    format!("v1.{}", URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(json.as_bytes(), 1)))
}

#[test]
fn damaged_links_never_panic() {
    const JSON: &str = r#"{"source":"print('é')","pipeline":{"disable":["inlining"],"order":"after-inlining","eager":true,
        "limits":{"inline-depth":3},"stop_after":"typing"},"comparison":{"source":"1","pipeline":{"eager":true}},
        "view":{"function":"f","compilation":2,"step":{"at":[1,5],"name":"x","skip":1},"tabs":["code"]}}"#;
    let (json, rare) = ([tokens(JSON)], ["null", "-1", "4294967296", "1e999", "\"\\ud800\"", "[", "{\"a\":", "\"\""]);
    let make = |random: &mut Random| {
        if random.below(2) == 0 {
            return fragment_of(&mutate(random, &json, &rare));
        }
        let mut characters: Vec<char> = fragment_of(JSON).chars().collect();
        let at = random.below(characters.len());
        match random.below(3) {
            0 => characters.truncate(at),
            1 => characters[at] = random.pick(&['A', 'z', '9', '_', '-', '=', '#', '.', '%', ' ', 'é', '😀']),
            _ => drop(characters.remove(at)),
        }
        characters.into_iter().collect()
    };
    let is_read = |text: &str| {
        let Ok(link) = Link::parse(text) else { return false };
        assert_eq!(Link::parse(&link.to_fragment().unwrap()).as_ref(), Ok(&link));
        link.pipeline.to_pipeline().is_ok()
    };
    let share = share_accepted(5_000, make, is_read);
    assert!((0.01..0.9).contains(&share), "the mutants should be of both kinds: {share}");
}

#[test]
fn deeply_nested_json_in_a_link_is_damage() {
    let deep = fragment_of(&format!(r#"{{"source":"","unknown":{}}}"#, "[".repeat(1 << 20)));
    assert_eq!(Link::parse(&deep), Err(LinkError::Damaged));
}
