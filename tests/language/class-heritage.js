// What a class evaluates in the function around it is strict, and its heritage sees only outer private names.
function attempt(run) {
  try {
    console.log(run());
  } catch (error) {
    console.log(error.name);
  }
}
const frozen = Object.freeze({ x: 1 });
const refusing = new Proxy({}, { set: () => false });

attempt(() => class extends ((undeclared = 1), Object) {});
attempt(() => class { [(frozen.x = 2)]() {} });
attempt(() => class { [frozen["x"]++]() {} });
attempt(() => class { [(refusing.x = 2)]() {} });
attempt(() => {
  frozen.x = class {};
  frozen[class {}] = 1;
  return "sloppy around it";
});

class Outer {
  #x = "outer";
  static read() {
    let plain;
    class Inner extends ((plain = (it) => it.#x), Object) {
      #x = "inner";
      static read = (it) => it.#x;
    }
    return [plain(new Outer()), Inner.read(new Inner())].join();
  }
}
attempt(Outer.read);

// A name in parentheses does not name its default.
let bare, wrapped, keyed;
[bare = () => {}, (wrapped) = () => {}] = [];
({ key: (keyed) = class {} } = {});
console.log([bare.name, wrapped.name, keyed.name]);
