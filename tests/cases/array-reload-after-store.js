// Guards a second load of one element, after a store to another array that turns out to be the same.
function shift(from, to, copy) { for (let i = 0; i < 32; i++) { to[i] = from[i] + 1; copy[i] = from[i]; } }
function shiftPlain(from, to, copy) { for (let i = 0; i < 32; i++) { to[i] = from[i] + 1; copy[i] = from[i]; } }
const plain = () => Array.from({ length: 32 }, (_, i) => i + 0.5);
for (const [run, make] of [[shift, () => new Float64Array(plain())], [shiftPlain, plain]]) {
  const [from, to, copy] = [make(), make(), make()];
  for (let i = 0; i < 600; i++) run(from, to, copy);
  run(from, from, copy);
  console.log(copy.join());
}
