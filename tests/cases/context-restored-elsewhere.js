// Guards a scope that is alive at one `yield` of a loop. On the way to another its register holds a number or nothing,
// which must not be read ahead of the loop, nor be taken for a reference.
var total = 0, kept;
function* reads(turns, big) {
  for (let i = 0; i < turns; i++) {
    kept = [i];
    if (i % 8 === 0) {
      let a = big, b = big, c = big, d = big, e = big, f = big, g = big;
      yield 0;
      if (a === b && c === d && e === f && g === 0) return;
    } else if (i % 8 === 2) {
      let a, b, c, d, e;
      { let x = i; yield () => x++; total = x; }
    }
  }
}
function* updates(turns, big) {
  for (let i = 0; i < turns; i++) {
    kept = [i];
    if (i % 8 === 0) {
      let a = big, b = big, c = big, d = big, e = big, f = big, g = big;
      yield 0;
      if (a === b && c === d && e === f && g === 0) return;
    } else if (i % 8 === 2) {
      let a, b, c, d, e;
      { let x = i; yield () => x++; total = ++x; }
    }
  }
}
function* writes(turns, big) {
  for (let i = 0; i < turns; i++) {
    kept = [i];
    if (i % 8 === 0) {
      let a = big, b = big, c = big, d = big, e = big, f = big, g = big;
      yield 0;
      if (a === b && c === d && e === f && g === 0) return;
    } else if (i % 8 === 2) {
      let a, b, c, d, e;
      { let x = i; yield () => x++; x = 1; }
    }
  }
}
%NeverOptimizeFunction(main);
function main() {
  for (const generator of [reads, updates, writes]) {
    let sum = 0;
    for (let round = 0; round < 100; round++) {
      for (const value of generator(40, 1999999992)) sum += total + (value && value());
    }
    console.log(sum);
  }
}
main();
