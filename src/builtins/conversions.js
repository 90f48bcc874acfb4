// Operators on objects. Optimized code calls these, so that `valueOf` and `toString` are called without the runtime.

function toPrimitive(value, hint) {
  if (!%IsReceiver(value)) return value;
  const convert = value[Symbol.toPrimitive];
  if (convert == null) return hint === "string" ? stringOrValueOf(value) : valueOrStringOf(value);
  if (typeof convert !== "function") requireCallable(convert);
  const result = %Call(convert, value, hint);
  if (%IsReceiver(result)) throw noPrimitive();
  return result;
}

function valueOrStringOf(object) {
  const first = object.valueOf;
  const result = typeof first === "function" ? %Call(first, object) : object;
  return %IsReceiver(result) ? primitiveFrom(object.toString, object) : result;
}

function stringOrValueOf(object) {
  const first = object.toString;
  const result = typeof first === "function" ? %Call(first, object) : object;
  return %IsReceiver(result) ? primitiveFrom(object.valueOf, object) : result;
}

// What the last method that is tried gives.
function primitiveFrom(method, object) {
  const result = typeof method === "function" ? %Call(method, object) : object;
  if (%IsReceiver(result)) throw noPrimitive();
  return result;
}

function noPrimitive() {
  return new TypeError("Cannot convert object to primitive value");
}

function dateToPrimitive(hint) {
  if (!%IsReceiver(this)) throw incompatibleReceiver("Method Date.prototype[Symbol.toPrimitive]", this);
  if (hint === "number") return valueOrStringOf(this);
  if (hint === "string" || hint === "default") return stringOrValueOf(this);
  throw new TypeError(`Invalid hint: ${typeof hint === "string" ? hint : describeValue(hint)}`);
}

function convertToString(value) {
  return %ToString(toPrimitive(value, "string"));
}

function convertToNumber(value) {
  return +toPrimitive(value, "number");
}

function convertAndAdd(left, right) {
  return toPrimitive(left, "default") + toPrimitive(right, "default");
}

function convertAndSubtract(left, right) {
  return %ToNumeric(toPrimitive(left, "number")) - toPrimitive(right, "number");
}

function convertAndMultiply(left, right) {
  return %ToNumeric(toPrimitive(left, "number")) * toPrimitive(right, "number");
}

function convertAndIsLess(left, right) {
  return toPrimitive(left, "number") < toPrimitive(right, "number");
}

function convertAndIsAtMost(left, right) {
  return toPrimitive(left, "number") <= toPrimitive(right, "number");
}

function convertAndIsGreater(left, right) {
  return toPrimitive(left, "number") > toPrimitive(right, "number");
}

function convertAndIsAtLeast(left, right) {
  return toPrimitive(left, "number") >= toPrimitive(right, "number");
}
