const levels = new Float64Array(32).fill(1);

function amplify(gain, count) {
  for (let i = 0; i < count; i++) levels[i] *= gain;
}

for (let i = 0; i < 1000; i++) amplify(1.001, 30);
console.log(levels[0].toFixed(2));
