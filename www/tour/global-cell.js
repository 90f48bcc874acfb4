var scale = 2;

function weigh(x) {
  return x * scale;
}

var total = 0;
for (var round = 0; round < 3; round++) {
  for (var i = 0; i < 1000; i++) total += weigh(i);
  scale = round == 0 ? 3 : "4";
}
console.log(total);
