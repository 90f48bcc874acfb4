//! Regular expressions, interpreted and as machine code.

use fanlight::tiering::Tier;

use crate::support::script;

/// Prints what seeded random patterns make of seeded random texts. Each pattern gets hot on the way.
const GENERATOR: &str = include_str!("../patterns/generator.js");

fn in_both_tiers(source: &str) -> String {
    let [interpreted, compiled] = [Tier::Interpreter, Tier::Native].map(|tier| script(source).tier(tier).run().output);
    interpreted.lines().zip(compiled.lines()).for_each(|(interpreted, compiled)| assert_eq!(interpreted, compiled));
    assert_eq!(interpreted.len(), compiled.len());
    interpreted
}

#[test]
fn random_patterns_match_what_they_do_in_node() {
    let printed = in_both_tiers(&format!("let seed = 1, rounds = 300;\n{GENERATOR}"));
    assert_eq!(printed.lines().last(), Some("-943832057"));
}

#[test]
fn named_groups_and_the_last_match_survive_compilation() {
    let source = r#"
        let found;
        for (let i = 0; i < 100; i++) found = /(?<key>\w+)=(?<value>\d+)?/.exec("  size=;");
        /never/.test("a".repeat(5000));
        print(JSON.stringify([found, found.index, Object.entries(found.groups), RegExp.$1, RegExp.rightContext]))"#;
    let expected = r#"[["size=","size",null],2,[["key","size"],["value",null]],"size",";"]"#;
    assert_eq!(in_both_tiers(source).trim_end(), expected);
}

#[test]
fn the_backtracking_stack_grows() {
    assert_eq!(in_both_tiers(r#"print(/^(?:(a)|b)*$/.exec("ab".repeat(50000) + "a")[1])"#), "a\n");
}

#[test]
fn the_backtracking_stack_has_a_limit() {
    let source = r#"try { /(?:()()()()()()()()){99999999}/.test("") } catch (error) { print(error) }"#;
    let expected = "RangeError: The regular expression needs more than 64 MiB to backtrack\n";
    assert_eq!(script(source).run().output, expected);
}

#[test]
fn nested_repeats_that_can_be_empty_end() {
    let source = r#"print(JSON.stringify([/(?:(a*?)*b?)*c/.exec("aab"), /((a|)+?){2,}$/.exec("aa")]))"#;
    assert_eq!(in_both_tiers(source).trim_end(), r#"[null,["aa","a","a"]]"#);
}

#[test]
fn wide_patterns_match_and_deep_ones_are_refused() {
    let source = r#"
        print(new RegExp("ab|".repeat(30000) + "c").exec("c")[0].length);
        print(new RegExp("(".repeat(256) + "a" + ")?".repeat(256)).exec("a".repeat(9000)).length);
        try { new RegExp("(".repeat(257) + ")".repeat(257)) } catch (error) { print(error.message.split(": ").pop()) }"#;
    assert_eq!(in_both_tiers(source), "1\n257\nGroups are nested more than 256 deep\n");
}

#[test]
fn unicode_properties_have_their_members() {
    let source =
        r#"print(/^\p{ASCII}\P{ASCII}\p{Script=Greek}\p{Lu}$/u.test("aéλ𐐀"), "a🇫🇷1️⃣⌚".match(/\p{RGI_Emoji}/gv))"#;
    assert_eq!(in_both_tiers(source), "true 🇫🇷,1️⃣,⌚\n");
}

#[test]
fn control_and_octal_escapes_have_their_old_meanings() {
    let source = r#"print(/^[\cJ][\c0][\c_][\c]+\400[\477]{2}$/.test("\n\x10\x1f\\c 0'7"))"#;
    assert_eq!(in_both_tiers(source), "true\n");
}
