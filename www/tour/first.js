var scale = 2;
function square(x) { return x * x; }

function energy(speeds) {
  let sum = 0;
  for (let i = 0; i < speeds.length; i++)
    sum += scale * square(speeds[i]);
  return sum;
}
for (let n = 0; n < 900; n++) energy([1, 2, 3]);
scale = 0.5;
for (let n = 0; n < 900; n++) energy([1, 2, 3]);
console.log(energy([1, 2, 3]));
