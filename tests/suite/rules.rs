//! What the tests of single rules share.

use crate::support::{Compiled, Script, script};

/// A script that defines `function f(a, b, c) { body }` and then makes `calls`, such as `f(1, 2)`.
pub fn function(body: &str, calls: &str) -> Script {
    script(&format!("function f(a, b, c) {{ {body} }} {calls}"))
}

/// Asserts that `reason` is given for the first script by the end of `phase`, and not for its twin.
#[track_caller]
pub fn rule(phase: &str, reason: &str, fires: Script, twin: Script) -> Compiled {
    let (fires, twin) = (fires.after(phase), twin.after(phase));
    assert!(fires.fired(reason), "{reason} did not fire: {:#?}\n{fires}", fires.sentences);
    assert!(!twin.fired(reason), "{reason} fired in the twin:\n{twin}");
    fires
}
