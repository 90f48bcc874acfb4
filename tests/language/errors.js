// Error objects, and what the engine's own errors say.
function say(action) {
  try { action(); } catch (error) { console.log(`${error}`); }
}
const holder = { inner: {} };
say(() => holder.inner.missing(1));
say(() => new holder.inner());
say(() => holder.absent.key);
say(() => holder.absent["key"]);
say(() => { holder.absent.key = 1; });
say(() => undeclared);
say(() => { "use strict"; undeclared = 1; });
say(() => later);
say(() => { holder = 1; });
let later;

class Refusal extends RangeError {}
const refusal = new Refusal("no", { cause: 1 });
console.log(refusal instanceof Error, refusal.cause, Object.keys(refusal), Object.getOwnPropertyNames(refusal));
console.log(Error().stack.split("\n")[0], TypeError("bad").stack.split("\n")[0], Object.getPrototypeOf(URIError) === Error);
refusal.stack = "mine";
console.log(refusal.stack, new AggregateError(new Set([1, 2]), "both").errors, Error.isError(Error.prototype));
console.log(Error.prototype.toString.call({ name: "", message: "bare" }), Error.prototype.toString.call({}));

const names = (error) => error.stack.split("\n").slice(1, 3).map((line) => line.trim().split(" ")[1]);
function inner() { return new Refusal(); }
function outer() { return inner(); }
function capture(target) { Error.captureStackTrace(target, capture); return target; }
function first() { return capture({}); }
function second() { return first(); }
console.log(names(outer()), names(second()));

const renamed = Object.assign(new Error("early"), { name: "Late", message: "late" });
console.log(renamed.stack.split("\n")[0], Object.assign(renamed, { message: "later" }).stack.split("\n")[0]);
