//! Generated programs over the edge cases of arithmetic and of the heap must print the same in every tier.
//!
//! `FANLIGHT_SEEDS=1000..9000` runs other seeds than the usual few.

use std::ops::Range;

use fanlight::pipeline::{Order, Part};
use fanlight::tiering::Tier;
use strum::VariantArray;

use crate::random::Random;
use crate::support::{optimizing_tiers, script};

/// Pools of arguments. A function that has seen one pool is optimized for it, and then meets another.
const POOLS: &[&str] = &[
    "1, 2, 3, 5, 8, 12, 100",
    "0, 1, -1, 2, -2, 7, -8, 31, 32",
    "2147483647, -2147483648, 1073741824, 65536, -65537, 46341, 0, 1, -1, 2147483646",
    "4294967295, 2147483648, 4294967296, 3, 0, 3735928559",
    "9007199254740991, -9007199254740991, 4503599627370496, 94906267, -4294967297, 1, 0, -3",
    "0.5, -0.5, 1.5, -2.5, 1e21, 5e-324, 2147483647.5, -1e-7, 3",
    "-0, 0, NaN, Infinity, -Infinity, 1, -1",
    "true, false, null, undefined, 1, 0, -1",
    "'3', '', '-0', 'x', '1e3', 2",
];
const CONSTANTS: &[&str] = &[
    "0",
    "1",
    "1",
    "2",
    "3",
    "4",
    "7",
    "8",
    "16",
    "31",
    "32",
    "33",
    "255",
    "(-1)",
    "(-2)",
    "(-8)",
    "(-0)",
    "0.5",
    "65521",
    "16807",
    "1664525",
    "2147483647",
    "(-2147483648)",
    "2147483648",
    "4294967295",
    "4294967296",
    "9007199254740991",
];
const ARITHMETIC: &[&str] = &["+", "+", "+", "-", "-", "*", "*", "/", "%", "%", "&", "|", "^", "<<", ">>", ">>>"];
const COMPARISONS: &[&str] = &["<", "<", "<=", ">", ">=", "===", "!==", "==", "!="];
const FUNCTIONS: &[&str] = &["abs", "floor", "floor", "ceil", "trunc", "round", "clz32", "sqrt", "fround", "sign"];
/// `view` and `row` are arguments, which get shorter as the program goes on.
const ARRAYS: &[&str] = &["ints", "uints", "bytes", "clamped", "doubles", "list", "view", "view", "view", "row", "row"];
const VARIABLES: &[&str] = &["a", "b", "c", "x", "y"];
/// Places in the heap. `p` and `q` are sometimes one object, and `o` is a fresh one or either of them.
const PLACES: &[&str] = &["g", "h", "shared", "p.u", "p.v", "q.u", "o.u", "o.v", "o.u", "pair[0]", "pair[1]"];

struct Generator {
    /// Whether the program also has objects, closures, calls with effects and exceptions.
    uses_heap: bool,
    random: Random,
    /// The counters of the loops around the current statement.
    counters: Vec<String>,
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        self.random.pick(choices)
    }

    fn variable(&mut self) -> &'static str {
        let is_place = self.uses_heap && self.random.below(2) == 0;
        self.pick(if is_place { PLACES } else { VARIABLES })
    }

    fn leaf(&mut self) -> String {
        match self.random.below(10) {
            0..3 if !self.counters.is_empty() => self.counters[self.random.below(self.counters.len())].clone(),
            3..6 => self.pick(CONSTANTS).to_owned(),
            _ => self.variable().to_owned(),
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        match self.random.below(if depth == 0 { 6 } else { 10 }) {
            0 => self.expression(depth),
            1..6 => format!("({} {} {})", self.expression(inner), self.pick(COMPARISONS), self.expression(inner)),
            6 => format!("!{}", self.condition(inner)),
            7 => format!("both({}, {})", self.condition(inner), self.condition(inner)),
            _ => format!("({} {} {})", self.condition(inner), self.pick(&["&&", "||"]), self.condition(inner)),
        }
    }

    fn element(&mut self, depth: usize) -> String {
        let counter = self.counters.last().cloned();
        let index = match self.random.below(if counter.is_some() { 10 } else { 4 }) {
            4.. => self
                .pick(&["#", "#", "#", "# + 1", "# - 1", "# * 2", "7 - #", "# + a", "view.length - 1 - #"])
                .replace('#', &counter.unwrap_or_default()),
            0 => self.leaf(),
            1 => format!("{} {} 1", self.leaf(), self.pick(&["+", "-"])),
            _ => format!("{} & 7", self.expression(depth)),
        };
        format!("{}[{index}]", self.pick(ARRAYS))
    }

    fn expression(&mut self, depth: usize) -> String {
        let Some(inner) = depth.checked_sub(1) else { return self.leaf() };
        match self.random.below(24) {
            0..2 => self.leaf(),
            2..13 => format!("({} {} {})", self.expression(inner), self.pick(ARITHMETIC), self.expression(inner)),
            13..16 => {
                format!(
                    "({} {})",
                    self.expression(inner),
                    self.pick(&["| 0", ">>> 0", "& 255", "* 1", "% 8", ">> 1", "<< 24 >> 24", "<< 8 >>> 8"])
                )
            }
            16 => format!("({}{})", self.pick(&["-", "~", "+"]), self.expression(inner)),
            17..19 => format!("Math.{}({})", self.pick(FUNCTIONS), self.expression(inner)),
            19 => format!(
                "Math.{}({}, {})",
                self.pick(&["min", "max", "imul"]),
                self.expression(inner),
                self.expression(inner)
            ),
            20 => format!("({} ? {} : {})", self.condition(inner), self.expression(inner), self.expression(inner)),
            21 => format!("(+{})", self.condition(inner)),
            22 => {
                let (word, count) = (self.variable(), self.leaf());
                format!("({word} << {count} {} {word} >>> 32 - {count})", self.pick(&["|", "^"]))
            }
            _ => self.element(inner),
        }
    }

    fn repetition(&mut self, depth: usize) -> String {
        let counter = format!("i{}", self.counters.len());
        let limit = match self.random.below(4) {
            0 => format!("{}.length", self.pick(ARRAYS)),
            1 => format!("({} & 7)", self.leaf()),
            _ => self.pick(&["3", "7", "8", "9"]).to_owned(),
        };
        let header = match self.random.below(7) {
            0 => format!("{limit} - 1; {counter} >= 0; {counter}--"),
            1 => format!("0; {counter} + 2 <= {limit}; {counter} += 2"),
            2 => format!("2147483645; {counter} <= 2147483647; {counter}++"),
            3 => format!("-1; {counter} <= {limit}; {counter} = {counter} + 1 | 0"),
            _ => format!("0; {counter} < {limit}; {counter}++"),
        };
        self.counters.push(counter.clone());
        let body = self.block(depth);
        self.counters.pop();
        format!("for (let {counter} = {header}) {body}")
    }

    fn heap_statement(&mut self, depth: usize) -> String {
        let (first, second, condition) = (self.expression(1), self.expression(1), self.condition(1));
        match self.random.below(if depth == 0 { 12 } else { 16 }) {
            0 => format!("o = {{ u: {first}, v: {second} }};"),
            1 => format!("o = new Point({first}, {second});"),
            2 => format!("o = {condition} ? {} : {{ v: {first}, u: o.v }};", self.pick(&["p", "q", "o"])),
            3 => format!("pair = [{first}, {second}];"),
            4 => format!("[{}, {}] = [{first}, {second}];", self.variable(), self.variable()),
            5 => format!("if ({condition}) kept = {};", self.pick(&["o", "pair", "bump", "[row.pop()]"])),
            6 => format!("{} = bump({first}) + {second};", self.variable()),
            7 => format!("{} = {first} {} meddler;", self.variable(), self.pick(ARITHMETIC)),
            8 => format!("list.push({first}); {} = list.{}();", self.variable(), self.pick(&["pop", "shift"])),
            9 => format!("pair.forEach(item => {{ {} += item; }});", self.variable()),
            10 => format!("{} = `${{{first}}}`.length + ('' + {second}).charCodeAt(0);", self.variable()),
            11 if !self.counters.is_empty() => format!("if ({condition}) {};", self.pick(&["break", "continue"])),
            11 => format!("{} = Math.max(...pair);", self.variable()),
            12 | 13 => {
                let (tried, caught, last) = (self.block(depth - 1), self.variable(), self.block(0));
                format!(
                    "try {{ {tried} refuse({condition}, {first}); }} catch (thrown) {{ {caught} = thrown; }} finally {last}"
                )
            }
            14 => format!("for (const item of pair) {{ x = item; {} }}", self.block(depth - 1)),
            _ => {
                let arms: String = (0..5)
                    .map(|case| format!("case {case}: {} {}", self.statement(0), self.pick(&["", "break;"])))
                    .collect();
                format!("switch ({first}) {{ {arms} }}")
            }
        }
    }

    fn statement(&mut self, depth: usize) -> String {
        if self.uses_heap && self.random.below(5) < 2 {
            return self.heap_statement(depth);
        }
        match self.random.below(if depth == 0 { 7 } else { 14 }) {
            0..2 => format!("{} = {};", self.variable(), self.expression(3)),
            2 => format!("{} ^= {} + 1;", self.variable(), self.element(0)),
            3..5 => format!("{} {}= {};", self.variable(), self.pick(&ARITHMETIC[3..]), self.expression(2)),
            5 => format!("{}{};", self.variable(), self.pick(&["++", "--"])),
            6 => {
                format!("{} = {};", self.element(1).replace("list", "ints").replace("row", "view"), self.expression(2))
            }
            7..9 => format!("if ({}) {} else {}", self.condition(2), self.block(depth - 1), self.block(depth - 1)),
            _ => self.repetition(depth - 1),
        }
    }

    fn block(&mut self, depth: usize) -> String {
        let statements: Vec<String> =
            (0..=self.random.below(2 + usize::from(self.uses_heap))).map(|_| self.statement(depth)).collect();
        format!("{{ {} }}", statements.join(" "))
    }

    fn program(&mut self) -> String {
        let (first, second, body, result) = (self.expression(1), self.expression(2), self.block(2), self.expression(2));
        let pools: Vec<String> = (0..3).map(|round| format!("[{}]", self.pick(&POOLS[..3 + 3 * round]))).collect();
        format!(
            "const ints = new Int32Array(8), uints = new Uint32Array(8), bytes = new Int8Array(8);
            const clamped = new Uint8ClampedArray(8), doubles = new Float64Array(8), list = [3, -1, 4, 1, -5, 9, 2, 6];
            ints[1] = -2147483648; uints[2] = 4294967295; doubles[3] = 0.25;
            function both(left, right) {{ return left && right ? true : false }}
            function refuse(condition, value) {{ if (condition) throw value }}
            function Point(u, v) {{ this.u = u; this.v = v }}
            var g = 1, kept = 0, meddlings = 0, calls = 0; let h = 2;
            const one = {{ u: 1, v: 2 }}, other = new Point(3, 4);
            const meddler = {{ valueOf() {{ if (++meddlings % 9 == 0) {{ g = one.u = 0.5; h++ }} return 3 }} }};
            function f(a, b, c, p, q, view, row) {{
                let x = 1, y = 0, shared = 5, o = {{ u: a, v: 7 }}, pair = [b, 1];
                const bump = by => shared -= by;
                x = {first}; y = {second};
                {body}
                return [{result}, x, y, a, shared, o.u, pair[1]];
            }}
            for (const pool of [{pools}]) {{
                for (let turn = 0; turn < 14; turn++) {{
                    const pick = index => pool[index % pool.length];
                    const row = [5, 3, 8, 1, 9, 2, 7, 4, 6, 0, 1, 2, 3, 4, 5, 6, 7, 8].slice(Math.max(0, ++calls - 24));
                    const view = new Int16Array(row);
                    const out = f(pick(turn), pick(turn * 5 + (turn >> 2)), pick(turn * turn + 3), one, turn % 3 ? one : other, view, row);
                    print(out[4], out[5], out[6], g, h, one.u, one.v, other.u, kept.u, kept[0], view[turn & 3]);
                    print(out[0], out[1], out[2], out[3], 1 / out[0], 1 / out[1], 1 / out[2], ints[turn & 7], doubles[turn & 7]);
                }}
            }}",
            pools = pools.join(", ")
        )
    }
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("FANLIGHT_SEEDS") else { return 0..40 };
    let (first, end) = range.split_once("..").expect("FANLIGHT_SEEDS is a range such as 10..20");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn generated_programs_print_the_same_in_every_tier() {
    for seed in seeds() {
        let mut generator = Generator { uses_heap: seed % 2 == 1, random: Random::new(seed), counters: Vec::new() };
        let source = generator.program();
        let expected = script(&source).tier(Tier::Interpreter).run().output;
        assert!(!expected.contains("uncaught"), "seed {seed}: {expected}\n{source}");
        // Every third program also runs with a part switched off, in some order.
        let (part, order) = (generator.random.pick(Part::VARIANTS), generator.random.pick(Order::VARIANTS));
        let variant = (seed % 3 == 0).then(|| script(&source).without(&[part]).order(order));
        for settings in [script(&source)].into_iter().chain(variant) {
            for tier in optimizing_tiers() {
                let context = || format!("seed {seed} in {tier}, with {:?}:\n{source}", settings.pipeline);
                let settings = settings.clone().tier(tier).eager();
                let run = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| settings.run()));
                let run = run.unwrap_or_else(|_| panic!("{}", context()));
                let difference =
                    run.output.lines().zip(expected.lines()).enumerate().find(|(_, (got, wanted))| got != wanted);
                assert!(run.output == expected, "line, got and wanted are {difference:?} for {}", context());
                assert!(run.stats.abandoned.is_empty() && !run.stats.compilations.is_empty(), "{}", context());
            }
        }
    }
}
