// Long arrays move their shorter side, and take back the room that `shift` left. An object is the judge.
let seed = 7;
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
for (const length of [20, 2040, 2500]) {
  const list = Array.from({ length }, (_, index) => index);
  let first = 0, count = 0;
  const model = { ...list };
  const insert = (at, items) => {
    for (let index = 0; index < at; index++) model[first + index - items.length] = model[first + index];
    first -= items.length;
    items.forEach((item, index) => (model[first + at + index] = item));
    count += items.length;
  };
  const remove = (at, removed) => {
    for (let index = at - 1; index >= 0; index--) model[first + index + removed] = model[first + index];
    first += removed;
    count -= removed;
  };
  for (let turn = 0; turn < 1500; turn++) {
    const items = Array.from({ length: below(4) }, () => (turn < 50 ? turn : turn < 100 ? turn / 2 : { turn }));
    const at = below(4), removed = below(3), choice = below(4);
    if (choice === 0) list.shift(), remove(0, 1);
    else if (choice === 1) list.splice(at, removed, ...items), remove(at, removed), insert(at, items);
    else list.unshift(...items), insert(0, items);
  }
  const turns = list.reduce((sum, item) => sum + (item.turn ?? item), 0);
  console.log(list.length === length + count, list.every((item, index) => item === model[first + index]), turns);
}
