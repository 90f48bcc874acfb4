// Numbers and BigInts to and from text, and their operators at the edges.
function show(...attempts) {
  for (const attempt of attempts) {
    try {
      console.log(attempt());
    } catch (error) {
      console.log(`${error.name}: ${error.message}`);
    }
  }
}

show(
  () => ["", " 1 ", "1e3", ".5", "5.", ".", "0x1F", "-0x1", "0b2", "1_0", "+Infinity", "infinity", "1e", "\ufeff7"].map(Number).join(),
  () => ["12px", "-0x1f", "0x", "  +7.9", "123456789012345678901234567890"].map((text) => parseInt(text)).join(),
  () => ["1.5e3x", "-.5e", "Infinityx", "e5", "1e400"].map(parseFloat).join(),
  () => [1e21, 1e-7, -0, 2 ** 53, 0.1 + 0.2, -123456789012].join(),
  () => [0.5, 2.5, 1.005, -0.0001, 1e21].map((n) => `${n.toFixed()} ${n.toFixed(2)}`).join(),
  () => [25, 0.000125, 99.5, 123456, 0, -1e-7].map((n) => `${n.toPrecision(1)} ${n.toPrecision(2)} ${n.toExponential()}`).join(),
  () => [(255).toString(16), (-0.75).toString(2), (0.1).toString(3), (2 ** 64).toString(2).length].join(),
  () => [1234567.891, -0.5, 1000].map((n) => n.toLocaleString()).join(" "),
  () => [2 ** 32 + 5, -(2 ** 31) - 1, 2 ** 63 + 2 ** 11, -(2 ** 83) - 2 ** 31, 2 ** 84, NaN, -1.9].map((n) => n | 0).join(),
  () => [1 / (-4 % 2), 5.5 % 2, 2 ** 64 % 7, 1e300 % 7, 3 % 2 ** 64, 1 % 0, 1 % Infinity].join(),
  () => [1 ** NaN, (-1) ** Infinity, NaN ** 0, 1 / Math.round(-0.4), Math.round(0.49999999999999994), 1 / Math.min(0, -0)].join(),
  () => [65504, 65520, 2049, 2051, 6e-8, 2e-8, -0.1].map(Math.f16round).join(),
  () => [Math.hypot(3e200, 4e200), Math.hypot(NaN, Infinity), Math.hypot(NaN, 0), Math.hypot()].join(),
  () => Array.from({ length: 45 }, (_, n) => 10 ** (n - 22) === Number(`1e${n - 22}`)).every(Boolean),
  () => [10 ** -303, 10 ** 308, 10 ** 309, (-3) ** 33, (-2) ** -3, 1.1 ** 7, 2 ** -1074, 0.5 ** 512, 1e-200 ** 3].join(),
  () => [Math.log10(1e15), Math.log10(1000), Math.log10(0.001), Math.log2(2 ** -30), Math.cbrt(-27)].join(),
  () => (1).toFixed(101),
  () => (1).toString(1),
);

const top = 2n ** 127n;
show(
  () => [top - 1n + 1n, -top + 1n - 2n, (top - 1n) * -2n, 1n << 126n << 1n, -7n / 2n, -7n % 2n, -7n >> 1n, -1n >> 500n, 1n << -1n].join(),
  () => [(-top + 1n) & -2n, ~(top - 1n), (-1n) ** 1000000000001n, 0n ** 0n].join(),
  () => [BigInt.asIntN(8, 200n), BigInt.asUintN(64, -1n), BigInt.asIntN(70, 2n ** 69n), BigInt.asUintN(0, 5n)].join(),
  () => [1n == 1, 1n < 1.5, 2n ** 64n == 2 ** 64, 2n ** 64n + 1n > 2 ** 64, 1n == "1", 1n < "x", 0n == "", -1n > -Infinity].join(),
  () => [BigInt(" 0xff "), BigInt(1e21), BigInt(true), Number(2n ** 53n + 1n), (-255n).toString(16)].join(),
  () => 1n + 1,
  () => 1n / 0n,
  () => 1n << 2n ** 40n,
  () => BigInt(1.5),
  () => BigInt("1n"),
  () => +Symbol(),
);
