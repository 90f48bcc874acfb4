// A default value in an array pattern gives every object a `return`, which the pattern's iterator inherits.
const install = () => (Object.prototype.return = () => (console.log("closed"), {}), 1);
const [first = install()] = [undefined, 2];
console.log(first);
