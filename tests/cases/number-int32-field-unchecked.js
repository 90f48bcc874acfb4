// A field of int32s and null gets no check for a value whose type is int32. Later steps must not lose that type.
const record = { value: 1 };
const other = { value: 1 };
record.value = null;
const end = { next: null };
const source = { count: 40 };
({ held: 0 }).held = {};

function read(from) {
  return (from.value | 0) + 1;
}
function unrolledChoice(word) {
  for (let i = 0; i < 2; i++) {
    const unsigned = (word ^ (1 - i)) >>> 0;
    record.value = unsigned < 100 ? unsigned : 7;
  }
}
function unrolledEntry(word) {
  let unsigned = word >>> 0;
  if (unsigned < 100) {
    for (let i = 0; i < 2; i++) {
      (i ? other : record).value = unsigned;
      unsigned = 7;
    }
  }
}
function sharedChoice(word, list) {
  while (list) list = list.next;
  const unsigned = word >>> 0;
  const box = { held: 0.5 };
  let small;
  if (unsigned < 100) box.held = small = unsigned;
  else box.held = small = 7;
  record.value = small;
  return box.held;
}
function typedBeforeSpecializing(word) {
  const count = word & 1 ? 1 : +source.count;
  record.value = count;
  return Math.sqrt(count);
}
function rebuiltByExit(word, rare) {
  const fresh = { rounded: Math.ceil((word & 63) / 3) };
  if (rare) return rare.next ?? fresh;
}
function readRounded(from) {
  return (from.rounded | 0) + 1;
}
%NeverOptimizeFunction(main);
function main() {
  for (let i = 0; i < 1000; i++) read(((record.value = i & 1 ? null : i), record));
  for (const write of [unrolledChoice, unrolledEntry, sharedChoice, typedBeforeSpecializing]) {
    for (let i = 0; i < 1000; i++) write(i & 1 ? -i : i & 63, end);
    write(40, end);
    console.log(write.name, read(record));
  }

  const sample = { rounded: 1 };
  for (let i = 0; i < 1000; i++) readRounded(((sample.rounded = i & 1 ? null : i), sample));
  for (let i = 0; i < 1000; i++) rebuiltByExit(i);
  console.log(readRounded(rebuiltByExit(40, end)));
}
main();
