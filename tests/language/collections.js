// Maps, sets, buffers and their views.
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
  () => [...new Set([0, -0, NaN, 0 / 0, 1, 2 / 2, 1n, BigInt(1), "ab", "a".concat("b")])].join(),
  () => { const set = new Set([0]), seen = []; for (const n of set) { set.delete(n); if (n < 40) set.add(n + 1); seen.push(n); } return seen.length; },
  () => { const map = new Map([[1, 1], [2, 2]]), keys = map.keys(); keys.next(); map.clear(); map.set(3, 3); return [...keys].join(); },
  () => { const a = new Set(Array(30).keys()); a.delete(0); const b = new Set(a); b.delete(1); a.add(99); return [a.size, b.size, b.has(29), [...b][0]].join(); },
  () => { const a = new Set([1, 2, 3]), b = new Set([3, 2, 9]); return [a.union(b), a.intersection(b), a.difference(b), a.symmetricDifference(b)].map((set) => [...set]).join(";"); },
  () => { const weak = new WeakMap(), keys = []; for (let i = 0; i < 2000; i++) { const key = {}; weak.set(key, [i]); if (i % 500 === 0) keys.push(key); } return keys.map((key) => weak.get(key)).join(); },
  () => { const reference = new WeakRef({ a: 1 }); for (let i = 0; i < 2000; i++) Array(50); return reference.deref().a; },
);

show(
  () => [new Uint8ClampedArray([-1, 0.5, 1.5, 300]), new Int8Array([200, "3", , 1.9]), new Float32Array(new Uint32Array([0xffffffff]).buffer)].join(";"),
  () => String(new Float64Array(new BigUint64Array([0xffffff8800000008n]).buffer)[0]),
  () => [...new Float64Array([NaN, 1, 0, -0, -Infinity]).sort()].map((n) => 1 / n).join(),
  () => { const t = new Float32Array([0.5, -0, NaN, 0.1, 0]); return [t.indexOf(0), t.lastIndexOf(-0), t.indexOf(NaN), t.includes(NaN), t.indexOf(0.1), t.indexOf("0.5")].join(); },
  () => { const t = new Int8Array([0, -1, 1]); return [t.indexOf(-1), t.indexOf(255), t.indexOf(1n), t.indexOf(null), new BigInt64Array([5n, -1n]).indexOf(-1n)].join(); },
  () => { const bytes = new Uint8Array([1, 2, 3, 4]); new Uint16Array(bytes.buffer).set(bytes.subarray(0, 2)); return bytes.join(); },
  () => { const view = new DataView(new ArrayBuffer(8)); view.setInt16(1, -2); return [view.getUint32(0), view.getUint16(1, true), view.getBigUint64(0)].join(); },
  () => { const buffer = new ArrayBuffer(4, { maxByteLength: 99999 }), views = [new Uint8Array(buffer).fill(7), new Uint8Array(buffer, 2, 2)]; return [3, 50000, 4].map((length) => (buffer.resize(length), `${views.map((view) => view.length)} ${views[0][3]}`)).join(";"); },
  () => { const t = new Uint8Array(2); return [t.buffer.transfer(3).byteLength, t.length, t[0]].join(); },
  () => { class Bytes extends Uint8Array {} return new Bytes(4).subarray(1).slice(1).constructor.name; },
  () => { Int16Array.prototype.constructor = Int32Array; return new Int16Array(2).slice()[Symbol.toStringTag]; },
  () => new Int32Array(new ArrayBuffer(8), 2),
  () => new Uint8Array(-1),
  () => new ArrayBuffer(2 ** 52),
  () => new Uint8Array(1).set([1, 2]),
  () => new DataView(new ArrayBuffer(1)).getInt16(0),
  () => new BigInt64Array([1]),
);
