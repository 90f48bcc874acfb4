//! The bytecode that the compiler writes, the rules that it keeps, and the sources that it refuses.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use fanlight::bytecode::*;
use insta::assert_snapshot;

fn compile(text: &str) -> Result<Script, CompileError> {
    compile_program(Rc::new(Source::new("test.js", text)))
}

fn first_function(text: &str) -> Rc<FunctionCode> {
    compile(text).unwrap().top_level.functions[0].clone()
}

fn listing(text: &str) -> String {
    first_function(text).disassemble_all()
}

fn refusal(text: &str) -> String {
    let error = compile(text).unwrap_err();
    let Position { line, column } = Source::new("", text).position(error.span.start);
    format!("{line}:{column} {}", error.message)
}

/// Checks the rules in the header of `op.rs`, and that every instruction can be reached.
fn check_rules(code: &FunctionCode) {
    let loops = Loops::new(code);
    let mut reached = vec![false; code.ops.len()];
    reached[0] = true;
    for (pc, op) in code.instructions() {
        let fail = |rule: &str| format!("{rule}, at {pc} in {} of\n{code}", code.source.name);
        assert!(reached[pc.index()], "{}", fail("unreachable"));
        assert!(
            op.reads().into_iter().chain(op.dst()).all(|it| it.0 < code.register_count),
            "{}",
            fail("no such register")
        );
        let fixed = [Reg::CALLEE, Reg::CONTEXT, Reg::NEW_TARGET];
        assert!(op.dst().is_none_or(|dst| !fixed.contains(&dst)), "{}", fail("writes a fixed register"));
        let handler = code.handler_at(pc).filter(|_| op.can_throw());
        for target in code.successors(pc).chain(handler.map(|handler| handler.target)) {
            assert_eq!(target <= pc, matches!(op, Op::JumpLoop { .. }), "{}", fail("jumps the wrong way"));
            let enters_at_header = loops.around(target).all(|entered| entered.contains(pc) || entered.header == target);
            assert!(enters_at_header, "{}", fail("enters the middle of a loop"));
            reached[target.index()] = true;
        }
    }
    assert!(loops.all().windows(2).all(|pair| pair[0].header < pair[1].header), "a shared header in\n{code}");
    let mut sites: Vec<u32> = code.ops.iter().filter_map(|op| Some(op.site()?.0)).collect();
    sites.sort_unstable();
    assert!(sites.into_iter().eq(0..code.sites.len() as u32), "a shared site in\n{code}");
    code.functions.iter().for_each(|inner| check_rules(inner));
}

/// The path and the text of each script below a folder of the project.
fn scripts_below(folder: &Path) -> Vec<(String, String)> {
    let entries =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let scripts = |path: std::path::PathBuf| match path.extension() {
        Some(extension) if extension == "js" => vec![(path.display().to_string(), fs::read_to_string(&path).unwrap())],
        None if path.is_dir() => scripts_below(&path),
        _ => Vec::new(),
    };
    entries.flat_map(scripts).collect()
}

#[test]
fn every_program_of_the_project_keeps_the_rules() {
    for (name, text) in ["bench", "tests"].into_iter().flat_map(|folder| scripts_below(folder.as_ref())) {
        check_rules(&compile_program(Rc::new(Source::new(name, text))).unwrap().top_level);
    }
}

#[test]
fn the_library_keeps_the_rules_and_defines_every_name_that_it_uses() {
    fn free_names(code: &FunctionCode) -> Vec<String> {
        let own = code.ops.iter().filter(|op| matches!(op, Op::LoadGlobal { .. })).filter_map(|op| op.constant());
        let own = own.map(|name| code.constants[name.0 as usize].to_string().trim_matches(['"', '$']).to_owned());
        own.chain(code.functions.iter().flat_map(|inner| free_names(inner))).collect()
    }
    let mut session = crate::support::script("").start();
    for (name, text) in scripts_below("src/builtins".as_ref()) {
        let library = compile_script(Rc::new(Source::builtin(name, text))).unwrap().top_level;
        check_rules(&library);
        for name in free_names(&library) {
            assert!(session.vm.library_function(name.clone().leak()).is_object(), "{name}");
        }
    }
}

#[test]
fn variables_are_operands_and_conditions_are_jumps() {
    let text = "function f(a, n) { let sum = 0; for (let i = 0; i < n && a[i] != null; i++) sum += a[i] * -(2 + 1); return sum }";
    assert_snapshot!(listing(text), @r"
    function f(r4, r5), 10 registers
       0  r6 = LoadInt 0
       1  r7 = LoadInt 0
       2  r8 = LessThan r7, r5
       3  JumpIfFalse r8, @13
       4  r9 = GetKeyed r4, r7
       5  r8 = Is r9, Nullish
       6  JumpIfTrue r8, @13
       7  r8 = GetKeyed r4, r7
       8  r9 = LoadInt -3
       9  r8 = Multiply r8, r9
      10  r6 = Add r6, r8
      11  r7 = Increment r7
      12  JumpLoop @2
      13  Return r6
    ");
}

#[test]
fn an_operand_is_copied_only_if_a_later_one_assigns_it() {
    assert_snapshot!(listing("function f(a, b) { return a + (b = 1) + (a + (a = 2)) }"), @r"
    function f(r4, r5), 10 registers
       0  r5 = LoadInt 1
       1  r6 = Add r4, r5
       2  r8 = Move r4
       3  r4 = LoadInt 2
       4  r7 = Add r8, r4
       5  r6 = Add r6, r7
       6  Return r6
    ");
}

#[test]
fn only_captured_variables_get_slots_and_those_written_once_are_immutable() {
    let text = "function f(p) { var once = 1, twice = 1, local = 2; twice = local; return () => p + once + twice }";
    assert_snapshot!(listing(text), @r"
    function f(r4), 8 registers
       0  r6 = CreateContext context, [p, once, twice]
       1  StoreContext r4, r6, depth 0, slot 0
       2  r7 = LoadInt 1
       3  StoreContext r7, r6, depth 0, slot 1
       4  r7 = LoadInt 1
       5  StoreContext r7, r6, depth 0, slot 2
       6  r5 = LoadInt 2
       7  StoreContext r5, r6, depth 0, slot 2
       8  r7 = CreateClosure r6, (anonymous)
       9  Return r7
    
    function (anonymous)(), 6 registers
       0  r4 = LoadContext context, depth 0, slot 0, immutable
       1  r5 = LoadContext context, depth 0, slot 1, immutable
       2  r4 = Add r4, r5
       3  r5 = LoadContext context, depth 0, slot 2
       4  r4 = Add r4, r5
       5  Return r4
    ");
}

#[test]
fn a_variable_is_not_immutable_if_it_can_be_written_again_unseen() {
    let is_immutable = |text: &str| listing(&format!("function f(p) {{ {text} }}")).contains("immutable");
    assert!(is_immutable("function g() {} return () => g"));
    assert!(
        is_immutable("return () => p + arguments[0] + arguments.length")
            && is_immutable("for (const x of p) p(() => x)")
    );
    assert!(!is_immutable("while (p) { var x = p } return () => x"));
    assert!(!is_immutable("var x; return [() => x, () => x = 1]"));
    assert!(!is_immutable("g(arguments); return () => p"));
    assert!(!is_immutable("'use strict'; var x = 1; eval(p); return () => x"));
}

#[test]
fn a_dead_zone_is_checked_only_where_it_may_be_hit() {
    let checks = |text: &str| listing(&format!("function f() {{ {text} }}")).matches("CheckInitialized").count();
    assert_eq!(checks("let x = 1; const g = () => g(x); class A { m() { return A } } return x"), 0);
    assert_eq!(checks("let x = 1; function hoisted() { return x }"), 1);
    assert_eq!(checks("const early = () => x; let x = x; return x"), 2);
}

#[test]
fn dense_cases_use_a_table() {
    assert_snapshot!(listing("function f(n) { switch (n) { case 1: case 2: return; case 4: n++; case 5: throw n } }"), @r"
    function f(r4), 6 registers
       0  Switch r4, from 1, @2, @2, @6, @4, @5
       1  Jump @6
       2  r5 = LoadLiteral undefined
       3  Return r5
       4  r4 = Increment r4
       5  Throw r4
       6  r5 = LoadLiteral undefined
       7  Return r5
    ");
    assert!(!listing("function f(n) { switch (n) { case 1: case 2: case 3: case 999: } }").contains("Switch"));
}

#[test]
fn a_generator_saves_only_what_is_live_and_what_its_loop_changes() {
    assert_snapshot!(listing("function* f() { const dead = g(), step = dead + 1; for (let i = 0; ; i += step) yield i }"), @r#"
    function f(), 10 registers
       0  r4 = CreateContext context, [saved r8, saved r9]
       1  r5 = CreateClosure r4, f
       2  r6 = LoadGlobal $$createGenerator
       3  r7 = LoadLiteral undefined
       4  r8 = Move callee
       5  r9 = Move r5
       6  r5 = Call r6, r7, r8, r9
       7  Return r5
    
    function f(r4, r5, r6), 12 registers
       0  Switch r6, from 2, @2, @2
       1  Jump @5
       2  r8 = LoadContext context, depth 0, slot 0
       3  r9 = LoadContext context, depth 0, slot 1
       4  Jump @12
       5  r9 = LoadLiteral undefined
       6  r10 = LoadGlobal "g"
       7  r7 = Call r10, r9
       8  r9 = LoadInt 1
       9  r8 = Add r7, r9
      10  r9 = LoadInt 0
      11  StoreContext r8, context, depth 0, slot 0
      12  Switch r6, from 2, @17, @17
      13  StoreContext r9, context, depth 0, slot 1
      14  r6 = LoadInt 2
      15  SetNamed this, $$resumePoint, r6
      16  Return r9
      17  r6 = LoadInt 0
      18  JumpIfFalse r4, @24
      19  r11 = LoadInt 1
      20  r11 = StrictEqual r4, r11
      21  JumpIfFalse r11, @23
      22  Throw r5
      23  Return r5
      24  r10 = Move r5
      25  r9 = Add r9, r8
      26  JumpLoop @12
    "#);
}

#[test]
fn a_constructor_knows_its_properties_and_a_call_its_callee() {
    let code = first_function("Shape.make = function (x) { this.x = this.y = x; this.x = a.b[0](x) }");
    assert_eq!((&*code.display_name, code.name.len(), code.expected_properties), ("make", 0, 2));
    let callees: Vec<_> = code.instructions().filter_map(|(pc, _)| code.operand_text(pc)).collect();
    assert_eq!(callees, ["a.b[0]"]);
}

#[test]
fn liveness_sees_back_edges_and_handlers() {
    let code = first_function("function f(caught, looped, dead) { try { for (;;) looped() } catch { return caught } }");
    let (liveness, loops) = (Liveness::new(&code), Loops::new(&code));
    let [only] = loops.all() else { panic!("{code}") };
    assert_eq!(liveness.live_in(only.back_edge).iter().collect::<Vec<_>>(), [Reg(4), Reg(5)]);
    assert!(only.assigned().iter().all(|register| register > Reg(6)));
}

#[test]
fn positions_count_lines_and_code_units_as_editors_do() {
    let source = Source::new("", "\u{feff}a\r\n😀b\rc\u{2028}d");
    let place = |letter| source.position(source.text.find(letter).unwrap() as u32);
    assert_eq!(['a', 'b', 'c', 'd'].map(place).map(|it| (it.line, it.column)), [(1, 1), (2, 3), (3, 1), (4, 1)]);
    assert_eq!([1, 2, 5].map(|line| source.line(line)), ["a", "😀b", ""]);
}

#[test]
fn a_refusal_names_its_cause_and_its_place() {
    let texts = [
        "let a;\nlet a",
        "let n: number = 1",
        "x = <p>hi</p>",
        "/(/",
        "%CreateRest([], 0)",
        "@bound class A {}",
        "{ using a = b }",
    ];
    assert_snapshot!(texts.map(refusal).join("\n"), @r"
    2:5 Identifier `a` has already been declared
    1:6 Expected a semicolon or an implicit semicolon after a statement, but found none. This looks like TypeScript, and Fanlight runs only plain JavaScript
    1:5 Unexpected JSX expression. This looks like JSX, and Fanlight runs only plain JavaScript
    1:1 Invalid regular expression: Unterminated capturing group
    1:1 %CreateRest is not one of the V8 natives that Fanlight offers
    1:1 Decorators are not part of ECMAScript 2025, which is what Fanlight runs
    1:3 `using` declarations are not part of ECMAScript 2025, which is what Fanlight runs
    ");
}

#[test]
fn deep_nesting_compiles_or_is_refused_but_never_overflows() {
    let shapes = [
        ("(", "1", ")"),
        ("[", "", "]"),
        ("{", "", "}"),
        ("a=>", "1", ""),
        ("!", "a", ""),
        ("a+", "a", ""),
        ("a=", "1", ""),
        ("a?1:", "1", ""),
        ("", "a", ".b()"),
        ("if(a)\n", ";", ""),
        ("if(a);else ", ";", ""),
        ("`${", "1", "}`"),
        ("new ", "a", ""),
        ("x={a:", "1", "}"),
        ("function f(){", "", "}"),
        ("for(;;)", ";", ""),
        ("!class extends(", "a", "){}"),
    ];
    for (open, middle, close) in shapes {
        let nested = |depth: usize| format!("{}{middle}{}", open.repeat(depth), close.repeat(depth));
        assert!(compile(&nested(1_500)).is_ok(), "{open}");
        assert!(refusal(&nested(30_000)).contains(": the limit is 20000"), "{open}");
    }
    // Each assignment in parentheses costs memory for all those around it, so they have a lower limit.
    let assignments = |depth: usize| format!("{}a{}", "x=class extends(".repeat(depth), "){}".repeat(depth));
    assert!(compile(&assignments(150)).is_ok());
    assert!(refusal(&assignments(250)).contains("nested too deeply"));
}

#[test]
fn length_alone_is_no_nesting() {
    for piece in ["a = b + c;", "a = b + c\n", "if (a) { b() }\n", "f(')', /[(]/, `(${a}`) // (\n", "a + 1, "] {
        assert!(compile(&format!("{}0", piece.repeat(21_000))).is_ok(), "{piece}");
    }
}

#[test]
fn a_key_that_is_used_twice_is_converted_once_unless_it_cannot_be_an_object() {
    let converts = |text: &str| listing(&format!("function f(a, p) {{ {text} }}")).contains("ToPrimitiveKey");
    assert!(!converts("for (let i = 0; i < p; i += p) a[i]++") && !converts("const k = p & 7; a[k] += a[p + 1]--"));
    assert!(
        converts("a[p]++") && converts("let i = 0; p(() => [i] = p); a[i]++") && converts("let i = 0; i ||= p; a[i]++")
    );
    let text = "let n = 0; const key = { toString: () => (n++, 'k') }, o = { k: 1 }; o[key]++; try { null[key]++ } catch {} print(n, o.k)";
    assert_eq!(crate::support::script(text).run().output, "1 2\n");
}
