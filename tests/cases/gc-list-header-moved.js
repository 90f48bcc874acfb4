// Guards a frame that has read a long array's elements, whose header `unshift` then moves, before a collection.
function allocate(x) { return [x, {}]; }
%NeverOptimizeFunction(allocate);
function work(queue) {
  const first = queue[0];
  queue.unshift(first);
  for (let i = 0; i < 5; i++) allocate(i);
  return queue.shift();
}
const queue = Array.from({ length: 5000 }, () => 1.2345678912345e-200), results = new Set();
for (let i = 0; i < 700; i++) results.add(work(queue));
console.log([...results].join(), new Set(queue).size);
