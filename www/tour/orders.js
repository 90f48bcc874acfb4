var rate = 3;
function fee(x) { return x * rate; }
function price(x) { return x + fee(x); }

function total(x) {
  return price(x) + price(1);
}

for (let i = 0; i < 1000; i++) total(i);
console.log(total(10));
