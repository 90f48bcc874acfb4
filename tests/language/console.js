// console.log shows values as Node does.
class Point { x = 1; y = [2]; }
class Pixel extends Point {}
console.log("text", 1, -0, 2n, null, undefined, Symbol("tag"), ["it's", "a\nb", -0], {}, []);
console.log(new Point(), Pixel, function named() {}, () => {}, async function wait() {}, Object.create(null));
console.log({ a: { b: { c: { d: 1 }, e: [1], f: {} } } }, { "not-a-word": 1, 2: 2, [Symbol("key")]: 3 });
console.log({ get a() { return 1; }, set b(value) {}, get c() { return 1; }, set c(value) {} });
console.log([1, , , 4], Object.assign([1], { extra: true }), new Uint8Array(2), (function () { return arguments; })(1));
console.log(new Map([[1, { one: 1 }]]), new Set(["a"]), new Map(), new WeakSet(), Object(1), Object("ab"), /a/g);
console.log(Promise.resolve(1), new Promise(() => {}), new Date(0), new ArrayBuffer(2), Math);
const ring = { name: "ring" };
ring.next = { back: ring };
console.log(ring);
console.log(Array.from({ length: 120 }, (_, index) => index * index));
console.log("abcdefghijklmnopqrstuvwxyz".split("").map((letter, index) => letter.repeat(1 + (index % 3))));
console.log({ first: "a rather long string value", second: "another rather long string value", third: [1, 2, 3] });
console.log("%s is %d%% of %i, %o%c and %s", "half", 50, 2.5, "x", "color: red");
console.group("group");
console.count();
console.count();
console.log("two\nlines");
console.groupEnd();
print("print", [1, 2], {});
