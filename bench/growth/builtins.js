// Times each family of builtins at a usual size and at ten times that, for `cargo xtask bench --growth`.
// Each line is a name, the two times in milliseconds, and a checksum on which all engines must agree.

const range = (count, make = (index) => index) => Array.from({ length: count }, (_, index) => make(index));
const scatter = (index) => (index * 7919) % 100003;
const word = (index) => "w" + scatter(index).toString(36);
const sentence = (count) => range(count, word).join(" ");
const record = (index) => ({ id: index, name: word(index), tags: ["a", "b"], score: scatter(index) / 8 });
const dictionary = (count) => Object.fromEntries(range(count, (index) => ["k" + index, index]));

// A name, the usual size, what to prepare outside the timing, and the job.
const jobs = [
  ["push and pop", 200000, (count) => count, (count) => {
    const stack = [];
    let sum = 0;
    for (let index = 0; index < count; index++) stack.push(index);
    while (stack.length > 0) sum += stack.pop();
    return sum;
  }],
  ["shift", 5000, range, (queue) => {
    let sum = 0;
    while (queue.length > 0) sum += queue.shift();
    return sum;
  }],
  ["unshift", 5000, (count) => count, (count) => {
    const list = [];
    for (let index = 0; index < count; index++) list.unshift(index);
    return list[1];
  }],
  ["splice near the front", 5000, range, (list) => {
    for (let index = list.length; index > 0; index--) list.splice(1, 0, index);
    while (list.length > 3) list.splice(list.length & 1, 1);
    return list.join();
  }],
  ["slice, concat and spread", 20000, (count) => range(count, (index) => range(index % 12)), (lists) => {
    let sum = 0;
    for (const list of lists) sum += [...list.slice(1), 0].concat(list).length + Math.max(0, ...list);
    return sum;
  }],
  ["map, filter and reduce", 100000, range, (list) =>
    list.map((item) => item * 3).filter((item) => item & 1).reduce((sum, item) => sum + item, 0)],
  ["flat and Array.from", 20000, (count) => range(count, (index) => [index, [index]]), (list) =>
    Array.from(list.flat(2), (item) => item + 1).flatMap((item) => [item, item]).length],
  ["sort numbers", 20000, (count) => range(count, scatter), (list) => list.sort((a, b) => a - b)[100]],
  ["sort strings", 10000, (count) => range(count, word), (list) => list.sort()[100]],
  ["sort by localeCompare", 3000, (count) => range(count, word), (list) => list.sort((a, b) => a.localeCompare(b))[100]],
  ["string +=", 100000, (count) => count, (count) => {
    let text = "";
    for (let index = 0; index < count; index++) text += index & 1 ? "ab" : index;
    return text.charCodeAt(count);
  }],
  ["string += and read", 3000, (count) => count, (count) => {
    let text = "", sum = 0;
    for (let index = 0; index < count; index++) sum += (text += "abc").charCodeAt(index);
    return sum;
  }],
  ["string slice", 20000, sentence, (text) => {
    let count = 0;
    for (let end; (end = text.indexOf(" ")) >= 0; text = text.slice(end + 1)) count += text.substring(0, end).length;
    return count;
  }],
  ["split and join", 50000, sentence, (text) => text.split(" ").join(", ").split(",").length],
  ["case, trim and pad", 20000, (count) => range(count, word), (words) =>
    words.reduce((sum, item) => sum + item.toUpperCase().padStart(9).trim().toLowerCase().length, 0)],
  ["numbers to and from text", 10000, (count) => range(count, (index) => scatter(index) / 7), (list) =>
    list.reduce((sum, item) => sum + parseFloat(String(item)) + Number(item.toFixed(2)) + parseInt(`${item | 0}`), 0)],
  ["replace", 20000, sentence, (text) =>
    text.replaceAll(" w", " ").replace(/(\d)([a-z])/g, "$2$1").replace(/\b[a-f]/g, (first) => first + first).length],
  ["match and matchAll", 20000, sentence, (text) => text.match(/\w+/g).length + [...text.matchAll(/w(\d)(\w)/g)].length],
  ["regular expressions on UTF-16", 20000, (count) => sentence(count).replaceAll("a", "ж"), (text) =>
    text.split(/[\s→]+/u).filter((item) => /^\p{L}+$/u.test(item)).length],
  ["Map with deletions", 30000, (count) => count, (count) => {
    const cache = new Map();
    for (let index = 0; index < count; index++) {
      cache.set(scatter(index), index);
      if (cache.size > 500) cache.delete(cache.keys().next().value);
    }
    return cache.size;
  }],
  ["Map emptied from the front", 5000, (count) => new Map(range(count, (index) => [index, index])), (map) => {
    let sum = 0;
    for (let key; map.size > 0; map.delete(key)) sum += key = map.keys().next().value;
    return sum;
  }],
  ["Set of strings", 30000, (count) => range(count, word), (words) => {
    const set = new Set(words);
    for (const item of words) if (set.has(item + "0")) set.delete(item);
    return set.size;
  }],
  ["WeakMap", 20000, (count) => range(count, (index) => ({ index })), (keys) => {
    const map = new WeakMap();
    for (const key of keys) map.set(key, key.index);
    return keys.reduce((sum, key) => sum + map.get(key), 0);
  }],
  ["JSON.stringify", 10000, (count) => range(count, record), (records) => JSON.stringify(records).length],
  ["JSON.parse", 10000, (count) => JSON.stringify(range(count, record)), (text) => JSON.parse(text).length],
  ["keys, entries and for-in", 10000, (count) => range(count, record), (records) => {
    let sum = 0;
    for (const item of records) {
      sum += Object.keys(item).length + Object.entries(item).length + Object.values(item).length;
      for (const key in item) sum += key.length;
    }
    return sum;
  }],
  ["assign and object spread", 10000, (count) => range(count, record), (records) =>
    records.reduce((sum, item) => {
      const { tags, ...rest } = Object.assign({}, { ...item, extra: 1 });
      return sum + rest.id;
    }, 0)],
  ["object as a dictionary", 10000, dictionary, (object) => {
    let sum = 0;
    for (const key in object) {
      sum += object[key];
      delete object[key];
    }
    return sum;
  }],
  ["Proxy and Reflect", 20000, (count) => count, (count) => {
    const proxy = new Proxy({ total: 0 }, { get: (...all) => Reflect.get(...all), set: (target, key, value) => Reflect.set(target, key, value) });
    for (let index = 0; index < count; index++) proxy.total += index;
    return proxy.total;
  }],
  ["BigInt", 20000, BigInt, (count) => {
    let state = 1n;
    for (let index = 0n; index < count; index++) state = (state * 6364136223846793005n + index) & 0xffffffffffffffffn;
    return state;
  }],
  ["typed arrays", 50000, (count) => Float64Array.from(range(count, scatter)), (list) => {
    const copy = list.slice().sort().reverse();
    copy.set(list.subarray(0, 100), 5);
    return copy.map((item) => item * 2).fill(1, 0, 9).indexOf(4);
  }],
  ["Date", 5000, (count) => count, (count) => {
    let sum = 0;
    for (let index = 0; index < count; index++) {
      const date = new Date(Date.UTC(2020, 0, index));
      sum += Date.parse(date.toISOString()) / 864e5 + date.getUTCMonth() + date.getUTCFullYear();
    }
    return sum;
  }],
  ["errors", 3000, (count) => count, (count) => {
    let sum = 0;
    for (let index = 0; index < count; index++) {
      try {
        throw new RangeError("number " + index);
      } catch (error) {
        sum += error.message.length;
      }
    }
    return sum;
  }],
  ["generators", 100000, (count) => count, (count) => {
    function* upTo(end) { for (let index = 0; index < end; index++) yield index; }
    function* twice(end) { yield* upTo(end); yield* upTo(end); }
    let sum = 0;
    for (const item of twice(count)) sum += item;
    return sum;
  }],
  ["promises", 10000, range, async (list) => {
    const results = await Promise.all(list.map((item) => Promise.resolve(item).then((value) => value + 1)));
    let sum = 0;
    for (const item of results) sum += await (async () => item)();
    return sum;
  }],
];

// The best of some runs, so that neither size pays for compiling.
async function time(prepare, size, job) {
  let best = Infinity, result;
  for (let run = 0; run < 5; run++) {
    const input = prepare(size), start = performance.now();
    result = await job(input);
    best = Math.min(best, performance.now() - start);
  }
  return [best, result];
}

(async () => {
  for (const [name, size, prepare, job] of jobs) {
    const [large, checksum] = await time(prepare, 10 * size, job);
    const [usual] = await time(prepare, size, job);
    console.log([name, usual.toFixed(3), large.toFixed(3), checksum].join("\t"));
  }
})();
