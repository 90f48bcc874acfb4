// A queue that has grown old keeps the young objects that it is given between its shifts.
for (const size of [20, 300, 5000]) {
  const queue = [];
  let sum = 0;
  for (let i = 0; i < 30000; i++) {
    queue.push({ value: i, padding: [i, i, i, i, i, i, i, i] });
    if (queue.length > size) sum += queue.shift().padding[7];
  }
  console.log(sum, queue[0].value, queue.at(-1).value);
}
