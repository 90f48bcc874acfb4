//! Regular expressions as machine code, judged by the general matcher.

use fanlight::tiering::Tier;

use crate::support::script;

/// Prints what seeded random patterns make of seeded random texts. Each pattern gets hot on the way.
///
/// No repeated group is inside another, since the general matcher does not end on some of those.
const GENERATOR: &str = r#"
let seed = SEED;
const below = limit => (seed = seed * 48271 % 2147483647) % limit;
const pick = choices => choices[below(choices.length)];
const atoms = ["a", "b", "c", "A", ".", "\\w", "\\s", "\\d", "[ab]", "[^a]", "[^]", "\\n", "\\xe9", "é", " ", "ab", "(a|.)\\1"];
const counts = ["", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,3}?", "{2,}"];
function term(depth) {
  const kind = below(depth > 0 ? 12 : 7);
  if (kind < 6) return pick(atoms) + pick(counts);
  if (kind < 7) return pick(["^", "$", "\\b", "\\B"]);
  if (kind < 11) return pick(["(", "(", "(?:"]) + choice(depth - 1) + ")" + (depth > 1 ? "" : pick(counts));
  return pick(["(?=", "(?!"]) + choice(depth - 1) + ")";
}
const several = (most, make) => Array.from({ length: below(most + 1) }, make);
const choice = depth => [0, ...several(1), ...(below(4) ? [] : [0])].map(() => several(3, () => term(depth)).join("")).join("|");
for (let round = 0; round < 400; round++) {
  const regexp = new RegExp(term(2) + term(2), "d" + pick(["", "g", "y", "i", "m", "s", "gi", "u"]));
  const results = [];
  for (let turn = 0; turn < 45; turn++) {
    const text = several(7, () => pick("aaabbcA1 \néÉ→\u2003")).join("");
    regexp.lastIndex = below(3);
    results.push(regexp.exec(text)?.indices ?? 0, regexp.lastIndex, turn > 40 && text.replace(regexp, "_"));
  }
  print(regexp, JSON.stringify(results));
}
"#;

#[test]
fn compiled_patterns_match_what_the_general_matcher_does() {
    let source = GENERATOR.replace("SEED", "1");
    let [general, compiled] = [Tier::Interpreter, Tier::Native].map(|tier| script(&source).tier(tier).run().output);
    assert_eq!(general.lines().count(), 400, "{general}");
    general.lines().zip(compiled.lines()).for_each(|(general, compiled)| assert_eq!(general, compiled));
    assert_eq!(general.len(), compiled.len());
}

#[test]
fn named_groups_and_the_last_match_survive_compilation() {
    let source = r#"
        let found;
        for (let i = 0; i < 100; i++) found = /(?<key>\w+)=(?<value>\d+)?/.exec("  size=;");
        /never/.test("a".repeat(5000));
        print(JSON.stringify([found, found.index, Object.entries(found.groups), RegExp.$1, RegExp.rightContext]))"#;
    let expected = r#"[["size=","size",null],2,[["key","size"],["value",null]],"size",";"]"#;
    assert_eq!(script(source).tier(Tier::Native).run().output.trim_end(), expected);
}

#[test]
fn a_match_that_outgrows_the_backtracking_stack_is_still_found() {
    let source = r#"print(/^(?:(a)|b)*$/.exec("ab".repeat(150000) + "a")[1])"#;
    assert_eq!(script(source).tier(Tier::Native).run().output, "a\n");
}
