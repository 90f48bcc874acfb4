function makeScaler(factor) {
  let calls = 0;
  return function scale(x) {
    calls++;
    return x * factor;
  };
}

const triple = makeScaler(3);
for (let i = 0; i < 1000; i++) triple(i);
console.log(triple(14));
