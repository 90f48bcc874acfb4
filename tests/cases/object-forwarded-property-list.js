// Guards an inlined reader, which must not run ahead of a loop on the list or hidden value of another sort of object.
function wide() {
  const object = {};
  object.a = object.b = object.c = object.d = object.e = object.f = object.g = object.h = 1;
  object.i = object.j = object.k = object.l = object.m = object.n = object.o = object.p = 1;
  object.far = {};
  return object;
}
function readIf(object, isWanted) { return isWanted ? object.far : [isWanted]; }
var last, kept = null;
function run(isWanted, turns) {
  kept = { near: 1 };
  const same = kept;
  for (let i = 0; i < turns; i++) last = readIf(same, isWanted);
  return 1;
}
function findIf(map, isWanted) { return isWanted ? map.get(1) : [isWanted]; }
function search(isWanted, turns) {
  kept = /a/;
  const same = kept;
  for (let i = 0; i < turns; i++) last = findIf(same, isWanted);
  return 1;
}
%NeverOptimizeFunction(main);
function main() {
  kept = 1; kept = [];
  for (let i = 0; i < 6; i++) readIf(wide(), i & 1);
  for (let i = 0; i < 1000; i++) run(false, 2);
  let sum = 0;
  for (let i = 0; i < 10; i++) sum += run(false, 500);
  for (let i = 0; i < 6; i++) findIf(new Map([[1, 2]]), i & 1);
  for (let i = 0; i < 1000; i++) sum += search(false, 2);
  console.log(sum);
}
main();
