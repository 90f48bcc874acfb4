function area(shape) {
  return shape.width * shape.height;
}

const wide = { width: 4, height: 1 };
const tall = { height: 4, width: 1 };
for (let i = 0; i < 1000; i++) area(wide);
for (let i = 0; i < 2000; i++)
  area(i & 1 ? wide : tall);
console.log(area(tall));
