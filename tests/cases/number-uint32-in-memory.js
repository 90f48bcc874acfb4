// Uint32s that live in fields and arrays are doubles, and so is whatever else comes to be there.
const odd = [0, -0, 1, 0.5, 1.5, 2 ** 31, 2 ** 32 - 1, 2 ** 32 - 0.5, 2 ** 32, 2 ** 32 + 3, 2 ** 53, 2 ** 70, -1, -(2 ** 31) - 5];
odd.push(3000000000.25, 5e-324, NaN, Infinity, "7", undefined, null);
const bodies = [
  "box.word = (box.word ^ (box.word << 5)) >>> 0; return box.word",
  "box.word = (box.word * 1664525 + 1013904223) >>> 0; return box.word",
  "return (list[0] ^ 1) + ' ' + ((list[1] + 7) >>> 0)",
  "const sum = box.word + list[1]; return (sum | 0) + ' ' + Object.is(box.word, -0) + sum",
  "box.word = (list[1] >>> 0) & list[1]; box.word = box.word >>> 0; return box.word",
];
for (const body of bodies) {
  const results = odd.map((value, index) => {
    const step = Function("box", "list", `${body} // ${index}`);
    const [box, list] = [{ word: 0xdeadbeef }, [0xfeedface, 0x87654321]];
    for (let turn = 0; turn < 900; turn++) step(box, list);
    box.word = list[0] = list[1] = value;
    return step(box, list);
  });
  console.log(results.join());
}
