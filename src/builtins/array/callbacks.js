// The methods of arrays and typed arrays that call back for each element.
//
// Arrays skip their holes. In a pristine one nobody can tell whether that is asked before or after reading the
// element, so it is asked only of those that read as undefined.

// Whether the truthiness of some callback's result is `wanted`. With `wanted` undefined, that visits every element.
function anyElementGives(object, length, hasHoles, callback, receiver, wanted) {
  if (typeof callback !== "function") requireCallable(callback);
  const asksAfter = hasHoles && %IsPristineArray(object);
  const asksFirst = hasHoles && !asksAfter;
  for (let index = 0; index < length; index++) {
    if (asksFirst && !(index in object)) continue;
    const value = object[index];
    if (value === undefined && asksAfter && !(index in object)) continue;
    if (!!%Call(callback, receiver, value, index, object) === wanted) return true;
  }
  return false;
}

function findElement(object, length, step, wantsIndex, callback, receiver) {
  if (typeof callback !== "function") requireCallable(callback);
  for (let index = step > 0 ? 0 : length - 1; index >= 0 && index < length; index += step) {
    const value = object[index];
    if (%Call(callback, receiver, value, index, object)) return wantsIndex ? index : value;
  }
  return wantsIndex ? -1 : undefined;
}

function reduceElements(object, length, hasHoles, step, callback, hasTotal, total) {
  if (typeof callback !== "function") requireCallable(callback);
  let index = step > 0 ? 0 : length - 1;
  if (!hasTotal) {
    while (hasHoles && index >= 0 && index < length && !(index in object)) index += step;
    if (index < 0 || index >= length) throw new TypeError("Reduce of empty array with no initial value");
    total = object[index];
    index += step;
  }
  const asksAfter = hasHoles && %IsPristineArray(object);
  const asksFirst = hasHoles && !asksAfter;
  for (; index >= 0 && index < length; index += step) {
    if (asksFirst && !(index in object)) continue;
    const value = object[index];
    if (value === undefined && asksAfter && !(index in object)) continue;
    total = callback(total, value, index, object);
  }
  return total;
}

// Defines the elements that the callback accepts on `target`, and gives that.
function filterElements(object, length, hasHoles, callback, receiver, target) {
  const asksAfter = hasHoles && %IsPristineArray(object);
  const asksFirst = hasHoles && !asksAfter;
  for (let index = 0, count = 0; index < length; index++) {
    if (asksFirst && !(index in object)) continue;
    const value = object[index];
    if (value === undefined && asksAfter && !(index in object)) continue;
    if (%Call(callback, receiver, value, index, object)) %DefineKeyed(target, count++, value);
  }
  return target;
}

// The constructor of the arrays that are derived from `object`.
function arraySpecies(object) {
  if (!%IsPristineArray(object) && !isArray(object)) return Array;
  let species = object.constructor;
  if (species !== Array && isForeignArrayConstructor(species)) return Array;
  if (%IsReceiver(species)) species = species[Symbol.species] ?? undefined;
  return species === undefined ? Array : species;
}

function arrayForEach(callback, receiver) {
  const object = %ToObject(this);
  anyElementGives(object, toLength(object.length), true, callback, receiver, undefined);
}

function arraySome(callback, receiver) {
  const object = %ToObject(this);
  return anyElementGives(object, toLength(object.length), true, callback, receiver, true);
}

function arrayEvery(callback, receiver) {
  const object = %ToObject(this);
  return !anyElementGives(object, toLength(object.length), true, callback, receiver, false);
}

function arrayFind(callback, receiver) {
  const object = %ToObject(this);
  return findElement(object, toLength(object.length), 1, false, callback, receiver);
}

function arrayFindIndex(callback, receiver) {
  const object = %ToObject(this);
  return findElement(object, toLength(object.length), 1, true, callback, receiver);
}

function arrayFindLast(callback, receiver) {
  const object = %ToObject(this);
  return findElement(object, toLength(object.length), -1, false, callback, receiver);
}

function arrayFindLastIndex(callback, receiver) {
  const object = %ToObject(this);
  return findElement(object, toLength(object.length), -1, true, callback, receiver);
}

function arrayReduce(callback, ...initial) {
  const object = %ToObject(this);
  const hasTotal = initial.length > 0;
  return reduceElements(object, toLength(object.length), true, 1, callback, hasTotal, hasTotal && initial[0]);
}

function arrayReduceRight(callback, ...initial) {
  const object = %ToObject(this);
  const hasTotal = initial.length > 0;
  return reduceElements(object, toLength(object.length), true, -1, callback, hasTotal, hasTotal && initial[0]);
}

function arrayFilter(callback, receiver) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  if (typeof callback !== "function") requireCallable(callback);
  const species = arraySpecies(object);
  return filterElements(object, length, true, callback, receiver, species === Array ? [] : new species(0));
}

function arrayMap(callback, receiver) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  if (typeof callback !== "function") requireCallable(callback);
  const species = arraySpecies(object);
  const isPristine = %IsPristineArray(object);
  // Growing from empty keeps the result free of holes.
  const grows = isPristine && species === Array;
  const result = grows ? [] : new species(length);
  for (let index = 0; index < length; index++) {
    if (!isPristine && !(index in object)) continue;
    const value = object[index];
    if (value === undefined && isPristine && !(index in object)) continue;
    %DefineKeyed(result, index, %Call(callback, receiver, value, index, object));
  }
  if (grows && result.length < length) result.length = length;
  return result;
}

// Gives the index in `target` after the last element that it defined.
function flattenInto(target, count, source, length, depth, callback, receiver) {
  const isPristine = %IsPristineArray(source);
  for (let index = 0; index < length; index++) {
    if (!isPristine && !(index in source)) continue;
    let value = source[index];
    if (value === undefined && isPristine && !(index in source)) continue;
    if (callback !== undefined) value = %Call(callback, receiver, value, index, source);
    if (depth > 0 && %IsReceiver(value) && (%IsPristineArray(value) || isArray(value))) {
      count = flattenInto(target, count, value, toLength(value.length), depth - 1, undefined, undefined);
    } else {
      %DefineKeyed(target, count++, value);
    }
  }
  return count;
}

function arrayFlat(depth) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  depth = depth === undefined ? 1 : toInteger(depth);
  const result = createDerivedArray(object, 0);
  flattenInto(result, 0, object, length, depth, undefined, undefined);
  return result;
}

function arrayFlatMap(callback, receiver) {
  const object = %ToObject(this);
  const length = toLength(object.length);
  requireCallable(callback);
  const result = createDerivedArray(object, 0);
  flattenInto(result, 0, object, length, 1, callback, receiver);
  return result;
}

function arrayFrom(items, callback, receiver) {
  if (callback !== undefined) requireCallable(callback);
  if (items == null) throw new TypeError(`${items} is not iterable`);
  const isPlain = this === Array || !isConstructor(this);
  if (isPlain && callback === undefined && %IsPristineArray(items)) return [...items];
  const method = getMethod(items, Symbol.iterator);
  let result;
  let count = 0;
  if (method !== undefined) {
    result = isPlain ? [] : new this();
    const iterator = openIterator(items, method);
    const next = iterator.next;
    if (isPlain && callback === undefined) {
      drainCollection(result, iterator, next);
      count = result.length;
    }
    for (const value of %Iterating(iterator, next)) {
      %DefineKeyed(result, count, callback === undefined ? value : %Call(callback, receiver, value, count));
      count++;
    }
  } else {
    const object = %ToObject(items);
    const length = toLength(object.length);
    result = isPlain ? createListFor(length) : new this(length);
    for (; count < length; count++) {
      const value = object[count];
      %DefineKeyed(result, count, callback === undefined ? value : %Call(callback, receiver, value, count));
    }
  }
  if (!isPlain) result.length = count;
  return result;
}

function typedArrayForEach(callback, receiver) {
  anyElementGives(this, validateTypedArray(this), false, callback, receiver, undefined);
}

function typedArraySome(callback, receiver) {
  return anyElementGives(this, validateTypedArray(this), false, callback, receiver, true);
}

function typedArrayEvery(callback, receiver) {
  return !anyElementGives(this, validateTypedArray(this), false, callback, receiver, false);
}

function typedArrayFind(callback, receiver) {
  return findElement(this, validateTypedArray(this), 1, false, callback, receiver);
}

function typedArrayFindIndex(callback, receiver) {
  return findElement(this, validateTypedArray(this), 1, true, callback, receiver);
}

function typedArrayFindLast(callback, receiver) {
  return findElement(this, validateTypedArray(this), -1, false, callback, receiver);
}

function typedArrayFindLastIndex(callback, receiver) {
  return findElement(this, validateTypedArray(this), -1, true, callback, receiver);
}

function typedArrayReduce(callback, ...initial) {
  const hasTotal = initial.length > 0;
  return reduceElements(this, validateTypedArray(this), false, 1, callback, hasTotal, hasTotal && initial[0]);
}

function typedArrayReduceRight(callback, ...initial) {
  const hasTotal = initial.length > 0;
  return reduceElements(this, validateTypedArray(this), false, -1, callback, hasTotal, hasTotal && initial[0]);
}

// Stores each element of `source`, or what the callback makes of it, in a typed array, and gives that.
function fillTypedArray(target, source, length, callback, receiver) {
  for (let index = 0; index < length; index++) {
    target[index] = callback === undefined ? source[index] : %Call(callback, receiver, source[index], index);
  }
  return target;
}

function typedArrayFilter(callback, receiver) {
  const length = validateTypedArray(this);
  requireCallable(callback);
  const kept = filterElements(this, length, false, callback, receiver, []);
  return fillTypedArray(typedArraySpeciesCreate(this, kept.length), kept, kept.length, undefined, undefined);
}

function typedArrayMap(callback, receiver) {
  const length = validateTypedArray(this);
  requireCallable(callback);
  const result = typedArraySpeciesCreate(this, length);
  for (let index = 0; index < length; index++) result[index] = %Call(callback, receiver, this[index], index, this);
  return result;
}

function typedArrayFrom(items, callback, receiver) {
  if (!isConstructor(this)) throw new TypeError(`${describeValue(this)} is not a constructor`);
  if (callback !== undefined) requireCallable(callback);
  let source;
  if (%IsPristineArray(items)) {
    source = [...items];
  } else {
    const method = getMethod(items, Symbol.iterator);
    source = method === undefined ? %ToObject(items) : %Call(iteratorToArray, openIterator(items, method));
  }
  const length = toLength(source.length);
  return fillTypedArray(typedArrayCreate(this, length), source, length, callback, receiver);
}
