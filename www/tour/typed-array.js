const samples = new Int32Array(256).fill(3);

function sum(start) {
  let total = 0;
  for (let i = 0; i < 8; i++)
    total = (total + samples[(start + i) & 255]) | 0;
  return total;
}

for (let n = 0; n < 1000; n++) sum(n);
console.log(sum(0));
