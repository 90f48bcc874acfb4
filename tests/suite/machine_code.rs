//! The x86-64 back end: what its code computes, and what it looks like.

use fanlight::pipeline::Part;
use fanlight::tiering::Tier;
use fanlight::x64;
use insta::assert_snapshot;

use crate::support::{Script, optimizing_tiers, script};

/// Runs a program of tests/machine_code, which prints each result that differs from the interpreter's.
fn agrees(program: &str, adjust: impl FnOnce(Script) -> Script) {
    let source = [include_str!("../machine_code/harness.js"), program].concat();
    let tier = if x64::host_support().is_ok() { Tier::Native } else { Tier::Graph };
    let run = adjust(script(&source).tier(tier)).run();
    assert_eq!(run.output, "");
    assert!(run.stats.abandoned.is_empty(), "{:?}", run.stats.abandoned);
    let compared = run.stats.compilations.iter().filter(|compilation| compilation.function == "anonymous").count();
    assert!(compared > 5 && run.stats.compilations.len() > 20 && run.stats.entries > 0, "{compared} were compiled");
}

macro_rules! programs {
    ($($name:ident)*) => {$(
        mod $name {
            use super::*;

            const PROGRAM: &str = include_str!(concat!("../machine_code/", stringify!($name), ".js"));

            #[test]
            fn specialized() {
                agrees(PROGRAM, |script| script);
            }

            #[test]
            fn generic() {
                let parts = [Part::Speculation, Part::GlobalSpecialization, Part::NativeContextSpecialization, Part::TypedLowering];
                agrees(PROGRAM, |script| script.without(&parts));
            }
        }
    )*};
}

programs!(builtins division numbers values memory frames spilling vectors shortcuts);

#[test]
fn a_number_in_a_dead_branch_never_passes_for_a_cell() {
    for number in [0, 8, 123_456_792] {
        let source = format!(
            "const kept = {number};
            function f() {{ let last; for (let i = 0; i < 50; i++) last = [Array.isArray(kept), i]; return last }}
            for (let i = 0; i < 40; i++) f();
            print(f());"
        );
        for tier in optimizing_tiers() {
            let run = script(&source).tier(tier).without(&[Part::CommonFolding]).eager().gc_stress().run();
            assert_eq!(run.output, "false,49\n");
        }
    }
}

#[test]
fn the_collector_finds_every_reference_in_a_frame() {
    agrees(include_str!("../machine_code/frames.js"), Script::gc_stress);
    agrees(include_str!("../machine_code/spilling.js"), Script::gc_stress);
}

/// The listing of `f`, up to the paths that are out of line.
fn hot_code(source: &str) -> String {
    let listing = script(source).listing();
    let ends_path = |line: &x64::Line| line.text == "ret" || line.text.starts_with("jmp");
    let starts_block = |line: &x64::Line| line.is_label && line.text.starts_with('B');
    let end = listing
        .lines
        .windows(2)
        .position(|pair| ends_path(&pair[0]) && !starts_block(&pair[1]) && pair[1].text != "nop");
    let lines = listing.lines.iter().take(end.map_or(usize::MAX, |end| end + 1)).filter(|line| line.text != "nop");
    x64::Listing { lines: lines.cloned().collect() }.to_string()
}

/// On Windows a function that spills always has one.
#[cfg(not(windows))]
#[test]
fn a_path_that_makes_no_call_has_no_frame() {
    let source = "function g(n) { return n } %NeverOptimizeFunction(g);
        function f(n) { return n < 2 ? n : g(n) + n } f(1); f(5)";
    assert_snapshot!(hot_code(source), @r"
    B0:
        rorx r11, rdx, 32
        cmp r11d, int32_tag
        jne L4
        mov ebx, edx
    L1:
        cmp ebx, 2
        jge B2
    B1:
        mov rax, rdx
        ret
    B2:
        push rbp
        mov rbp, rsp
        sub rsp, 16
        cmp rsp, [r15+poll_limit]
        jb L5
    L2:
        mov [rbp-8], rbx
        mov rsi, <undefined>
        mov edi, <function g>
        mov eax, 1
        call qword ptr [r15+<function g>.entry]
        rorx r11, rax, 32
        cmp r11d, int32_tag
        jne L6
        mov r12d, eax
    L3:
        mov r13, [rbp-8]
        add r12d, r13d
        jo L7
        mov rax, int32_tag
        or rax, r12
        leave
        ret
    ");
}

#[test]
fn a_loop_takes_one_jump_and_reads_a_constant_array_in_place() {
    let source = "const data = new Float64Array(64);
        function f() { let sum = 0.5; for (let i = 0; i < 60; i++) sum += data[i + 2]; return sum } f()";
    assert_snapshot!(hot_code(source), @r"
    B0:
        vmovsd xmm8, [<0.5>]
        xor esi, esi
        jmp B1
    B2:
        vaddsd xmm8, xmm8, [r15+rsi*8+<Float64Array>.data+16]
        add esi, 1
    B1:
        cmp esi, 60
        jb B2
    B3:
        vucomisd xmm8, xmm8
        jp L2
    L1:
        vmovq rax, xmm8
        ret
    ");
}

#[test]
fn a_remainder_by_a_constant_multiplies() {
    assert_snapshot!(hot_code("function f(n) { return (n & 0xffff) % 10 } f(12)"), @r"
    B0:
        rorx r11, rdx, 32
        cmp r11d, int32_tag
        jne L2
        mov ebx, edx
    L1:
        movzx edi, bx
        mov r11d, 52429
        imul r11, rdi
        shr r11, 19
        imul r11d, 10
        mov esi, edi
        sub esi, r11d
        mov rax, int32_tag
        or rax, rsi
        ret
    ");
}

#[test]
fn allocation_is_inline_and_only_a_cell_needs_the_barrier() {
    let source = "const box = { count: 0, last: {} };
        function f(n) { box.count = n & 7; box.last = { n } } f(1); f(2)";
    assert_snapshot!(hot_code(source), @r"
    B0:
        rorx r11, rdx, 32
        cmp r11d, int32_tag
        jne L4
        mov ebx, edx
    L1:
        mov rsi, rbx
        and esi, 7
        mov [r15+<object {count, last}>+16], esi
        mov edi, [r15+allocation_top]
        lea r11d, [rdi+24]
        cmp r11d, [r15+allocation_limit]
        ja L5
        mov [r15+allocation_top], r11d
    L2:
        mov r11, <shape {n}>.header
        mov [r15+rdi], r11
        mov dword ptr [r15+rdi+8], <list>
        mov dword ptr [r15+rdi+12], <list>
        mov r12, int32_tag
        or r12, rbx
        mov [r15+rdi+16], r12
        mov [r15+<object {count, last}>+24], edi
        test byte ptr [r15+<object {count, last}>+5], 1
        jne L6
    L3:
        mov rax, <undefined>
        ret
    ");
}

#[test]
fn a_listing_does_not_depend_on_where_cells_are() {
    let source = "class Point { constructor(x) { this.x = x } } var seen = [], text = 'text';
        function f(p) { seen[0] = new Point(p.x); try { return missing(text + p.x) } catch { return seen } }
        f(new Point(1)); f(new Point(2))";
    let shifted = format!("var filler = new Array(100000).fill(0).map(String); {source}");
    assert_eq!(script(source).listing().to_string(), script(&shifted).listing().to_string());
}
