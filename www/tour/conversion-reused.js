function mix(x) {
  const level = x ? "12" : null;
  return level * 2 - level / 4;
}

for (let i = 0; i < 1000; i++) mix(i & 1);
console.log(mix(1));
