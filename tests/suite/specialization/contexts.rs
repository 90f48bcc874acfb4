//! Context specialization, and the frame of a loop that is entered while it runs.

use insta::assert_snapshot;

use super::{prints, refusal, rule};
use crate::support::script;

const ADDER: &str = "var f = (step => () => step)(5); f()";

#[test]
fn a_captured_constant_is_folded_for_one_closure_only() {
    rule("specialized-to-closure", ADDER, script(ADDER).shared());
    refusal("unknown-context", "JSLoadContext", script(ADDER).shared());
    assert_snapshot!(rule("immutable-slot", ADDER, script(ADDER).shared()), @r"
      Return 5
    ");
}

#[test]
fn a_mutable_slot_is_reached_directly() {
    let source = "var f = (() => { let n = 0; return (unused => () => n = unused && n)(1) })(); f()";
    refusal("mutable-slot", "JSLoadContext", source);
    assert_snapshot!(rule("known-context", source, script(source).shared()), @r"
    v0 = JSLoadContext[depth 0, slot 0] <context>
    JSStoreContext[depth 0, slot 0] <context>, v0
    Return v0
    ");
}

#[test]
fn an_inlined_closure_looks_past_the_context_made_for_it() {
    let source = "var f = (outer => inner => (() => inner && outer)())(1); f(1)";
    let twin = "var f = (outer => inner => inner && outer)(1); f(1)";
    assert_snapshot!(rule("skip-fresh-context", script(source).shared(), script(twin).shared()), @r"
      v0 = Parameter[context]
      v1 = Parameter[0]
      v2 = JSCreateContext[inner] v0
      JSStoreContext[depth 0, slot 0] v2, v1
      v3 = JSCreateClosure[(anonymous)] v2
      v4 = JSLoadContext[depth 0, slot 0, immutable] v2
      v5 = JSToBoolean v4
      Branch v5 -> B1, B2
    B1:
      v6 = JSLoadContext[depth 0, slot 0, immutable] v0
      Goto B3
    B2:
      Goto B3
    B3 (from B2, B1):
      v7 = Phi v4, v6
      Return v7
    ");
}

#[test]
fn an_initialized_variable_needs_no_check() {
    let source = "var f; { f = () => x; let x = 1; x++ } f()";
    rule("expect-initialized", script(source).shared(), source);
    assert_snapshot!(rule("already-initialized", source, script(source).shared()), @r"
    v0 = JSLoadContext[depth 0, slot 0] <context>
    Return v0
    ");
}

#[test]
fn a_running_loop_knows_its_closure() {
    let source = script("var f = (step => n => { while (n) n = n > step })(5); f(9)").entered_at_loop(0);
    assert_snapshot!(rule("osr-closure", source.clone(), source.shared()), @r"
      v0 = OsrValue[r4]
      Checkpoint
      Goto B1
    B1 (loop):
      v1 = Phi v0, v4
      v2 = JSToBoolean v1
      Branch v2 -> B2, B3
    B2:
      v3 = CheckKinds[double or int32 or boolean] v1
      v4 = JSGreaterThan v3, 5
      Safepoint
      Goto B1
    B3:
      Return undefined
    ");
}

#[test]
fn a_closure_that_escapes_early_folds_nothing_yet() {
    let source = "(function () {
        const early = () => late, lexical = () => { try { return bound } catch (error) { return error.name } };
        print(warm(early), warm(lexical));
        var late = 1; const bound = 2;
        print(early(), lexical());
    })()";
    prints(source, "undefined ReferenceError\n1 2");
    refusal("slot-may-be-uninitialized", "JSLoadContext", "var f = (missing => () => missing)(); f()");
}

#[test]
fn hidden_writers_keep_a_slot_mutable() {
    let source = "function viaArguments(a) { const read = () => a; warm(read); arguments[0] = 2; return read() }
        function viaEval() { var a = 1; const read = () => a; warm(read); eval('a = 3'); return read() }
        function viaLoop() { for (var i = 4, read = () => a; i < 6; i++) { var a = i; warm(read) } return read() }
        print(viaArguments(1), viaEval(), viaLoop())";
    prints(source, "2 3 5");
}

#[test]
fn slots_that_the_source_does_not_spell_are_named_truly() {
    let says = |source: &str, sentence: &str| {
        let sentences = super::specialized(source).sentences;
        assert!(sentences.iter().any(|said| said.contains(sentence)), "{sentence}: {sentences:#?}");
    };
    let counter = "function* count() { for (let turn = 0; ; turn++) yield turn }
        var numbers = count(), f = () => numbers.next().value; for (var i = 0; i < 9; i++) f()";
    says(counter, "`turn` is kept in the context while the function is suspended");
    says(counter, "shape (coroutine state)");
    says("var f = { m() { return () => super.x } }.m(); f()", "`(home object of super)` is never assigned");
    says("var f = new class { #x = 1; m() { return () => this.#x } }().m(); f()", "`#x` is never assigned");
}
