// The order of promise jobs, async functions and async generators.
const log = [];
let ticks = Promise.resolve();
for (let tick = 0; tick < 16; tick++) ticks = ticks.then(() => log.push(`\n${tick}:`));
const note = (label, promise) => promise.then((value) => log.push(`${label}=${JSON.stringify(value)}`), (error) => log.push(`${label}!${error.name ?? error}`));

note("plain", (async () => await 1)());
note("returned", (async () => Promise.resolve(2))());
note("thenable", (async () => await { then: (resolve) => resolve(3) })());
note("parameters", (async ({ a }) => a)());
note("caught", (async () => { for (const n of [1, 2]) try { await Promise.reject(n); } catch (error) { if (error > 1) return error; } })());
note("finally", Promise.reject("no").finally(() => 1));
note("all", Promise.all([1, Promise.resolve(2)]));
note("allSettled", Promise.allSettled([1, Promise.reject(2)]));
note("any", Promise.any([Promise.reject(1)]));
note("race", Promise.race([new Promise(() => {}), 4]));
const cycle = Promise.resolve().then(() => cycle);
note("cycle", cycle);

async function* source() { try { yield 1; yield* [Promise.resolve(2)]; } finally { await 0; log.push("cleaned"); } }
const generator = source();
for (const step of ["next", "next", "return", "next", "throw"]) note(step, generator[step](step));
note("for await", (async () => { for await (const n of source()) return n; })());
setTimeout(() => console.log(log.join(" ")));
