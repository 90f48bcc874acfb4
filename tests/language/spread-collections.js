const map = new Map([[1, "a"], [2.5, "b"], ["gone", 0], [null, {}]]);
map.delete("gone");
const set = new Set([3, 1.5, "x"]);
const show = (...values) => console.log(JSON.stringify(values));
show([0, , ...map, ...set], [...map.keys()], Array.from(map.values()), [...set.entries()], ...set);

// An iterator goes on from where it was, and then stays finished.
const started = set.values();
started.next();
show([...started]);
set.add(4);
show([...started], started.next().done);

// Its own `next` is the one that counts.
const changed = set.values();
let left = 2;
changed.next = () => ({ value: left, done: left-- === 0 });
show([...changed]);
changed.next = map.keys().next;
try {
  show([...changed]);
} catch (error) {
  show(error.name);
}

const queue = Array.from({ length: 60 }, (_, index) => index);
for (let turn = 0; turn < 500; turn++) queue.push(...queue.splice(0, turn % 7));
show(queue.join());
