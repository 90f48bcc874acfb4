// An array is iterated by index, but a `return` that its iterators get meanwhile must still be called.
const arrayIterators = Object.getPrototypeOf([].values());
function install() {
  arrayIterators.return = function () {
    console.log("closed before", this.next().value);
    return {};
  };
}

for (const item of [1, 2, 3]) {
  install();
  break;
}
