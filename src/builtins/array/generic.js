// The methods of Array that call nothing back, step by step as they apply to any object.
// Those named `generic` have a twin in Rust, which handles dense arrays and leaves the rest to them.

function requireArrayLength(length) {
  if (length > 2 ** 32 - 1) throw new RangeError("Invalid array length");
}

// An empty array that is about to be given `length` elements.
function createListFor(length) {
  requireArrayLength(length);
  return [];
}

function createDerivedArray(object, length) {
  const species = arraySpecies(object);
  return new species(length);
}

function moveElement(object, from, to) {
  if (from in object) object[to] = object[from];
  else delete object[to];
}

// Moves `count` elements, holes included, in the order that overwrites none before it has moved.
function moveElements(object, from, to, count) {
  if (from < to && to < from + count) {
    for (let offset = count - 1; offset >= 0; offset--) moveElement(object, from + offset, to + offset);
  } else {
    for (let offset = 0; offset < count; offset++) moveElement(object, from + offset, to + offset);
  }
}

// Defines `count` elements of `source` on `target`, and leaves out the holes.
function copyElements(target, to, source, from, count) {
  for (let offset = 0; offset < count; offset++) {
    if (from + offset in source) %DefineKeyed(target, to + offset, source[from + offset]);
  }
}

// Replaces `removed` elements from `start` on with `items`, and gives the new length.
function replaceElements(object, length, start, removed, items) {
  const growth = items.length - removed;
  if (growth < 0) {
    moveElements(object, start + removed, start + items.length, length - start - removed);
    for (let index = length - 1; index >= length + growth; index--) delete object[index];
  } else if (growth > 0) {
    for (let index = length - 1; index >= start + removed; index--) moveElement(object, index, index + growth);
  }
  for (let offset = 0; offset < items.length; offset++) object[start + offset] = items[offset];
  return (object.length = length + growth);
}

function genericPush(...items) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  requireSafeLength(length + items.length);
  return replaceElements(object, length, length, 0, items);
}

function genericUnshift(...items) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  requireSafeLength(length + items.length);
  return replaceElements(object, length, 0, 0, items);
}

function removeEnd(object, isFirst) {
  const length = toLength(object.length);
  if (length === 0) {
    object.length = 0;
    return undefined;
  }
  const index = isFirst ? 0 : length - 1;
  const value = object[index];
  replaceElements(object, length, index, 1, []);
  return value;
}

function genericPop() {
  return removeEnd(%ToObject(this), false);
}

function genericShift() {
  return removeEnd(%ToObject(this), true);
}

function toEndIndex(end, length) {
  return end === undefined ? length : toRelativeIndex(end, length);
}

function genericSlice(start, end) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  start = toRelativeIndex(start, length);
  end = toEndIndex(end, length);
  const count = end > start ? end - start : 0;
  const result = createDerivedArray(object, count);
  copyElements(result, 0, object, start, count);
  result.length = count;
  return result;
}

// How many elements a splice removes, of the `available` ones from its start on.
function spliceCount(argumentCount, count, available) {
  if (argumentCount < 2) return argumentCount === 0 ? 0 : available;
  count = toInteger(count);
  return count < 0 ? 0 : count < available ? count : available;
}

function genericSplice(start, count, ...items) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  start = toRelativeIndex(start, length);
  count = spliceCount(arguments.length, count, length - start);
  requireSafeLength(length - count + items.length);
  const result = createDerivedArray(object, count);
  copyElements(result, 0, object, start, count);
  result.length = count;
  replaceElements(object, length, start, count, items);
  return result;
}

function genericConcat(...items) {
  const object = %ToObject(this);
  const result = createDerivedArray(object, 0);
  let count = 0;
  for (let index = -1; index < items.length; index++) {
    const item = index < 0 ? object : items[index];
    const spreads = %IsReceiver(item) ? item[Symbol.isConcatSpreadable] : false;
    if (spreads === undefined ? isArray(item) : spreads) {
      const length = toLength(item.length);
      requireSafeLength(count + length);
      copyElements(result, count, item, 0, length);
      count += length;
    } else {
      requireSafeLength(count + 1);
      %DefineKeyed(result, count++, item);
    }
  }
  result.length = count;
  return result;
}

function genericFill(value, start, end) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  start = toRelativeIndex(start, length);
  end = toEndIndex(end, length);
  for (let index = start; index < end; index++) object[index] = value;
  return object;
}

function genericReverse() {
  const object = %ToObject(this);
  for (let lower = 0, upper = toLength(object.length) - 1; lower < upper; lower++, upper--) {
    const hasLower = lower in object;
    const lowerValue = hasLower && object[lower];
    const hasUpper = upper in object;
    if (hasUpper) object[lower] = object[upper];
    else if (hasLower) delete object[lower];
    if (hasLower) object[upper] = lowerValue;
    else if (hasUpper) delete object[upper];
  }
  return object;
}

function genericIndexOf(wanted, start) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  if (length === 0) return -1;
  for (let index = toRelativeIndex(start, length); index < length; index++) {
    if (index in object && object[index] === wanted) return index;
  }
  return -1;
}

function genericLastIndexOf(wanted, start) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  if (length === 0) return -1;
  start = arguments.length > 1 ? toInteger(start) : -1;
  for (let index = start < 0 ? length + start : start < length ? start : length - 1; index >= 0; index--) {
    if (index in object && object[index] === wanted) return index;
  }
  return -1;
}

function genericIncludes(wanted, start) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  if (length === 0) return false;
  for (let index = toRelativeIndex(start, length); index < length; index++) {
    const value = object[index];
    if (value === wanted || (value !== value && wanted !== wanted)) return true;
  }
  return false;
}

// An array that contains itself joins as if it were empty there, as in other engines.
function joinElements(object, length, separator, locale) {
  const outer = joinElements.$$open;
  for (let link = outer; link !== undefined; link = link.outer) if (link.object === object) return "";
  if ((length - 1) * separator.length >= 2 ** 29) throw new RangeError("Invalid string length");
  joinElements.$$open = { object, outer };
  try {
    let text = "";
    for (let index = 0; index < length; index++) {
      if (index > 0) text += separator;
      const value = object[index];
      if (value != null) text += `${locale === undefined ? value : value.toLocaleString(locale.name, locale.options)}`;
    }
    return text;
  } finally {
    joinElements.$$open = outer;
  }
}

function genericJoin(separator) {
  const object = %ToObject(this);
  return joinElements(object, toLength(object.length), separator === undefined ? "," : `${separator}`);
}

function arrayToLocaleString(name, options) {
  const object = %ToObject(this);
  return joinElements(object, toLength(object.length), ",", { name, options });
}

function arrayToString() {
  const object = %ToObject(this);
  const join = object.join;
  return %Call(typeof join === "function" ? join : objectToString, object);
}

function arrayAt(index) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  index = toInteger(index);
  if (index < 0) index += length;
  return index >= 0 && index < length ? object[index] : undefined;
}

function arrayCopyWithin(target, start, end) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  target = toRelativeIndex(target, length);
  start = toRelativeIndex(start, length);
  const count = toEndIndex(end, length) - start;
  moveElements(object, start, target, count < length - target ? count : length - target);
  return object;
}

// Appends the elements from `start` up to `end`, holes as undefined.
function appendRange(list, object, start, end) {
  for (let index = start, count = list.length; index < end; index++) %DefineKeyed(list, count++, object[index]);
  return list;
}

function arrayToReversed() {
  const object = %ToObject(this);
  const length = toLength(object.length);
  const result = createListFor(length);
  for (let index = 0; index < length; index++) %DefineKeyed(result, index, object[length - 1 - index]);
  return result;
}

function arrayToSpliced(start, count, ...items) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  start = toRelativeIndex(start, length);
  count = spliceCount(arguments.length, count, length - start);
  requireSafeLength(length - count + items.length);
  const result = appendRange(createListFor(length - count + items.length), object, 0, start);
  return appendRange(appendRange(result, items, 0, items.length), object, start + count, length);
}

function arrayWith(index, value) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  const given = toInteger(index);
  index = given < 0 ? given + length : given;
  if (index < 0 || index >= length) throw new RangeError(`Invalid index : ${given}`);
  const result = appendRange(createListFor(length), object, 0, index);
  append(result, value);
  return appendRange(result, object, index + 1, length);
}

function arrayOf(...items) {
  if (this === Array || !isConstructor(this)) return items;
  const result = new this(items.length);
  copyElements(result, 0, items, 0, items.length);
  result.length = items.length;
  return result;
}
