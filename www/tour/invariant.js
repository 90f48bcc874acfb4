function mix(settings, turns) {
  let hash = 1;
  for (let i = 0; i < turns; i++)
    hash = (hash * 31 + settings.seed) & 0xffff;
  return hash;
}

const settings = { seed: 7 };
for (let i = 0; i < 1000; i++) mix(settings, 3);
console.log(mix(settings, 3));
