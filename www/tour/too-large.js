function hash(x) {
  x = (x ^ (x >>> 15)) * 17 | 0;
  x = (x ^ (x >>> 13)) * 19 | 0;
  x = (x ^ (x >>> 11)) * 23 | 0;
  return (x ^ (x >>> 16)) | 0;
}

function bucket(key) {
  return hash(key) & 63;
}

for (let i = 0; i < 1000; i++) bucket(i);
console.log(bucket(2026));
