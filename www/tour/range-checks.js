function hashOf(bytes, from, to) {
  let hash = 0;
  for (let i = from; i < to; i++)
    hash = (Math.imul(hash, 31) + bytes[i]) | 0;
  return hash;
}

const bytes = new Uint8Array(64).fill(1);
for (let i = 0; i < 1000; i++) hashOf(bytes, 2, 6);
console.log(hashOf(bytes, 2, 6));
