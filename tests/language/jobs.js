// Microtasks run before timers, and timers in the order in which they are due.
const order = [];
setTimeout(() => console.log(order.join(" ")), 200);
setTimeout((a, b) => { order.push(a + b); queueMicrotask(() => order.push("between")); }, 0, "fir", "st");
setTimeout(() => order.push("second"), 0);
clearTimeout(setTimeout(() => order.push("never"), 0));
let ticks = 0;
const interval = setInterval(() => { order.push("tick"); if (++ticks === 2) clearInterval(interval); }, 20);
queueMicrotask(() => { order.push("micro"); queueMicrotask(() => order.push("nested")); });
order.push("script");
