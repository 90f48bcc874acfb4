// Generated functions with many variables, which stay live through branches, loops, calls and handlers.
let seed = 1, junk;
const below = limit => (seed = (seed * 48271) % 2147483647) % limit;
const oneOf = (...choices) => choices[below(choices.length)];
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function opaque(value) { junk = [value, {}]; return value; }
function maybeThrow(value) { if ((value & 15) === 3) throw { name: value }; }
for (const f of [opaque, maybeThrow]) %NeverOptimizeFunction(f);

function generate(count) {
  const variable = sort => sort + below(count);
  const integer = depth => depth === 0 ? oneOf(variable("i"), "a", below(99)) : oneOf(
    () => `(${integer(depth - 1)} ${oneOf("+", "-", "^", "%")} ${integer(depth - 1)} | 0)`,
    () => `(${condition()} ? ${integer(depth - 1)} : ${integer(depth - 1)})`,
    () => `${variable("o")}.n`,
    () => `${variable("l")}[${integer(depth - 1)} & 1].n`,
  )();
  const condition = () => `(${integer(0)} & ${oneOf(1, 3, 63)})`;
  const value = {
    i: () => integer(2),
    d: () => `${variable("d")} * 0.5 - ${variable("d")} * 0.25 + ${integer(1)}`,
    o: () => oneOf(variable("o"), `{ n: ${integer(1)} }`),
    l: () => oneOf(variable("l"), `[${variable("o")}, ${variable("o")}]`),
  };
  const simple = sort => oneOf(
    () => `${variable(sort)} = ${value[sort]()};`,
    () => `${variable(sort)} = ${value[sort]()};`,
    () => `${variable(sort)} = opaque(${value[sort]()});`,
    () => `${variable("l")}[${integer(0)} & 1] = ${value.o()};`,
    () => `if ${condition()} maybeThrow(${integer(0)});`,
  )();
  const statement = depth => depth === 0 || below(2) ? simple(oneOf("i", "i", "d", "o", "l")) : oneOf(
    () => `if ${condition()} ${block(depth - 1)} else ${block(depth - 1)}`,
    () => `for (let turn = 0; turn < (b & 3); turn++) { ${block(depth - 1)} if ${condition()} break; ${simple("i")} }`,
    () => `try ${block(depth - 1)} catch { ${simple("o")} }`,
  )();
  const block = depth => `{ ${times(1 + below(4), () => statement(depth)).join(" ")} }`;
  const declare = n => `let i${n} = a + ${n} | 0, d${n} = b + ${n}.5, o${n} = { n: b + ${n} }, l${n} = [o${n}, { n: a }];`;
  const total = times(count, n => `i${n} + d${n} + o${n}.n + l${n}[1].n`).join(" + ");
  return `${times(count, declare).join(" ")} ${block(3)} ${block(3)} return ${total}`;
}

for (let round = 0; round < 24; round++) compare(generate(oneOf(1, 4, 9, 18)), [1, 2, 7], [1, 2, 7, 64]);
