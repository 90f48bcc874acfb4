// Code that is entered in the first inner loop has a way to the last yield, which no run takes. On it, the register of the
// innermost scope holds an earlier scope that has fewer around it, so a closure's variable would lie beyond the chain.
(function () {
  const far = 5;
  (function () {
    const near = 3;
    function* numbers(turns, rounds) {
      let sum = 0;
      for (var round = 0; round < rounds; round++) {
        for (var turn = 0; turn < (round > 2 ? turns : 2); turn++) sum = (sum + turn) & 255;
        {
          let first = sum, second = sum, captured = sum;
          sum += (() => captured)();
        }
        for (;;) {
          if (rounds) {
            let a = 1;
            () => a;
            {
              let b = 2;
              () => b;
              {
                let c = 3;
                () => c;
                sum += yield sum;
                sum += (() => far + near)();
              }
            }
            break;
          }
          neverCalled();
        }
      }
    }
    for (const value of [1, 2]) {
      const iterator = numbers(9000, 6);
      console.log(Array.from({ length: 6 }, () => iterator.next(value).value).join());
    }
  })();
})();
