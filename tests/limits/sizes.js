// What would be too large is refused with a RangeError, before it is made.

const doubled = (text, times) => (times ? doubled(text + text, times - 1) : text);
const ways = [
  () => "a".repeat(2 ** 29), () => "a".padStart(2 ** 29), () => "a".padEnd(2 ** 53), () => doubled("a", 30),
  () => new Array(2 ** 32), () => ([].length = 2 ** 32), () => new Array(2 ** 32 - 1).push(1),
  () => new Array(2 ** 32 - 1).join("ab"), () => Array.from({ length: 2 ** 32 }),
  () => Math.max.apply(null, { length: 2 ** 32 }), () => Math.max(...new Array(2 ** 17 + 1)),
  () => new ArrayBuffer(2 ** 31), () => new Float64Array(2 ** 28), () => new ArrayBuffer(8).transfer(2 ** 31),
  () => new Uint8Array({ length: 2 ** 32 }), () => 1n << 2n ** 30n, () => 3n ** 2n ** 30n, () => BigInt.asUintN(2 ** 31, -1n),
];

for (const way of ways) {
  try {
    way();
    print(`${way} returned`);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
}
print("ok");
