function triangle(n) {
  let sum = 0;
  for (let i = 1; i <= n; i++) sum += i * 40000;
  return sum;
}

console.log(triangle(200), triangle(5000));
