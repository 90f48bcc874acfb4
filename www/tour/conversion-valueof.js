let reads = 0;
const meter = { valueOf() { return ++reads; } };

function twice(x) {
  return x * 1 + x * 1;
}

for (let i = 0; i < 1000; i++) twice(meter);
console.log(reads);
