// Conversions and checks that all builtin source shares.

function toInteger(value) {
  if (typeof value === "number" && (value | 0) === value) return value | 0;
  const number = +value;
  if (number !== number) return 0;
  return number === Infinity || number === -Infinity ? number : number - (number % 1);
}

function toLength(value) {
  if (typeof value === "number" && (value | 0) === value && value >= 0) return value | 0;
  const integer = toInteger(value);
  return integer <= 0 ? 0 : integer < 2 ** 53 ? integer : 2 ** 53 - 1;
}

// An index that counts from the end if it is negative, clamped to the length.
function toRelativeIndex(value, length) {
  const index = toInteger(value);
  if (index < 0) return index + length > 0 ? index + length : 0;
  return index < length ? index : length;
}

function requireCallable(value) {
  if (typeof value !== "function") throw new TypeError(`${describeValue(value)} is not a function`);
}

function requireSafeLength(length) {
  if (length > 2 ** 53 - 1) throw new TypeError("The array would be longer than 2^53 - 1 elements");
}

function incompatibleReceiver(method, receiver) {
  return new TypeError(`${method} called on incompatible receiver ${describeValue(receiver)}`);
}

// The method under `key`, or undefined if there is none.
function getMethod(value, key) {
  const method = value[key];
  if (method == null) return undefined;
  requireCallable(method);
  return method;
}

// Appends to an array that no script has seen, whatever its prototypes hold.
function append(list, value) {
  %DefineKeyed(list, list.length, value);
}

function speciesGetter() {
  return this;
}

function speciesConstructor(object, fallback) {
  const constructor = object.constructor;
  if (constructor === undefined) return fallback;
  if (!%IsReceiver(constructor)) throw new TypeError("The constructor property is not an object");
  const species = constructor[Symbol.species];
  if (species == null) return fallback;
  if (species !== fallback && !isConstructor(species)) throw new TypeError("Symbol.species is not a constructor");
  return species;
}
