// Jobs of every kind share one queue, whether it is empty, running or long.
const seen = [];
queueMicrotask(function () {
  seen.push(`callback ${arguments.length}`);
  queueMicrotask(() => seen.push("nested"));
});
Promise.resolve().then(() => seen.push("then")).then(() => seen.push("chained"));
(async () => seen.push(await "awaited"))();
setTimeout(() => {
  console.log(seen.join());
  let total = 0;
  for (let index = 0; index < 3000; index++) Promise.resolve(index).then((value) => (total = (total * 31 + value) | 0));
  queueMicrotask(() => console.log(total));
});
setTimeout(() => console.log("last"), 2);
