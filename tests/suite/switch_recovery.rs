//! A `switch` over named constants.

use crate::support::{optimizing_tiers, script};

fn dispatcher(cases: u32) -> String {
    let names: String = (0..cases).map(|case| format!("const K{case} = {};", 2 * case)).collect();
    let arms: String = (0..cases).map(|case| format!("case K{case}: return 'k{case}';")).collect();
    format!(
        "{names} function f(k) {{ switch (k) {{ {arms} case K0: return 'again' }} return 'none' }} for (let k = -1; k < 20; k++) f(k);"
    )
}

#[test]
fn a_long_chain_of_tests_becomes_a_switch_and_a_short_one_does_not() {
    let [long, short] = [8, 3].map(|cases| script(&dispatcher(cases)).after("representation"));
    assert!(long.fired("chain-of-tests") && !short.fired("chain-of-tests"));
    assert_eq!((long.count("Switch"), short.count("Switch")), (1, 0));
}

#[test]
fn each_value_still_reaches_its_first_case() {
    let source =
        dispatcher(8) + "%OptimizeFunctionOnNextCall(f); print([-1, 0, 1, 2, 14, 16, '2'].map(k => f(k)).join())";
    for tier in optimizing_tiers() {
        assert_eq!(script(&source).tier(tier).run().output, "none,k0,none,k1,k7,none,none\n");
    }
}
