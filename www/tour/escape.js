const point = (x, y) => ({ x, y });
const add = (a, b) => point(a.x + b.x, a.y + b.y);

function distance(x, y) {
  const moved = add(point(x, y), point(3, 4));
  return moved.x + moved.y;
}

for (let i = 0; i < 1000; i++) distance(i, 1);
console.log(distance(0, 0));
