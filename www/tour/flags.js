var limit = 100; // assigned once
var count = 0;   // always an integer

function tick() {
  count = count + 1;
  return count < limit;
}

for (let i = 0; i < 1000; i++) tick();
console.log(count);
