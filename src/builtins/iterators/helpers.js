// `Iterator` and the methods of its prototype. A lazy helper wraps a generator that does its work.

function returnThis() {
  return this;
}

function iteratorConstructorGetter() {
  return Iterator;
}

function iteratorTagGetter() {
  return "Iterator";
}

function iteratorConstructorSetter(value) {
  setIgnoringPrototype(this, "constructor", value);
}

function iteratorTagSetter(value) {
  setIgnoringPrototype(this, Symbol.toStringTag, value);
}

function setIgnoringPrototype(object, key, value) {
  if (!%IsReceiver(object) || object === IteratorPrototype) throw incompatibleReceiver("The setter", object);
  if (hasOwnKey(object, key)) object[key] = value;
  else %DefineKeyed(object, key, value);
}

// The iterator of an iterable, or else the value itself.
function openFlattenable(value) {
  const method = getMethod(value, Symbol.iterator);
  const iterator = method === undefined ? value : %Call(method, value);
  if (!%IsReceiver(iterator)) throw new TypeError(`${describeValue(iterator)} is not an iterator`);
  return iterator;
}

function WrapForValidIterator(iterator, next) {
  this.$$wrapped = iterator;
  this.$$next = next;
}

function iteratorFrom(value) {
  if (!%IsReceiver(value) && typeof value !== "string") throw new TypeError("Iterator.from called on non-object");
  const iterator = openFlattenable(value);
  const next = iterator.next;
  return inheritsFromIterator(iterator) ? iterator : new WrapForValidIterator(iterator, next);
}

function wrappedIterator(wrapper, method) {
  const iterator = wrapper?.$$wrapped;
  if (iterator === undefined) throw incompatibleReceiver(method, wrapper);
  return iterator;
}

function wrapperNext() {
  const iterator = wrappedIterator(this, "next");
  return %Call(this.$$next, iterator);
}

function wrapperReturn() {
  const iterator = wrappedIterator(this, "return");
  const method = getMethod(iterator, "return");
  return method === undefined ? { value: undefined, done: true } : %Call(method, iterator);
}

function IteratorHelper(source, steps, argument) {
  this.$$steps = steps(source, source.next, argument).$$generator;
  this.$$source = source;
}

function helperNext() {
  const record = this?.$$steps;
  if (record === undefined) throw incompatibleReceiver("next", this);
  return resumeGenerator(record, NEXT, undefined);
}

function helperReturn() {
  const record = this?.$$steps;
  if (record === undefined) throw incompatibleReceiver("return", this);
  if (record.$$resumePoint === UNSTARTED) {
    record.$$resumePoint = FINISHED;
    closeIterator(this.$$source);
  }
  return resumeGenerator(record, RETURN, undefined);
}

function requireIterator(iterator) {
  if (!%IsReceiver(iterator)) throw new TypeError(`${describeValue(iterator)} is not an iterator`);
}

// The check of a helper's argument, which closes the iterator if it fails.
function checkedArgument(iterator, check, argument) {
  requireIterator(iterator);
  try {
    return check(argument) ?? argument;
  } catch (error) {
    closeIteratorQuietly(iterator);
    throw error;
  }
}

function toLimit(value) {
  const number = +value;
  if (number !== number || toInteger(number) < 0) throw new RangeError(`${number} must be positive`);
  return toInteger(number);
}

function* mappedValues(source, next, callback) {
  let index = 0;
  for (const value of %Iterating(source, next)) yield callback(value, index++);
}

function* filteredValues(source, next, callback) {
  let index = 0;
  for (const value of %Iterating(source, next)) if (callback(value, index++)) yield value;
}

function* takenValues(source, next, remaining) {
  if (remaining === 0) return closeIterator(source);
  for (const value of %Iterating(source, next)) {
    yield value;
    if (--remaining === 0) return;
  }
}

function* remainingValues(source, next, dropped) {
  for (; dropped > 0; dropped--) if (requireIteratorResult(%Call(next, source)).done) return;
  for (const value of %Iterating(source, next)) yield value;
}

function* flattenedValues(source, next, callback) {
  let index = 0;
  for (const value of %Iterating(source, next)) {
    const mapped = callback(value, index++);
    requireIterator(mapped);
    const inner = openFlattenable(mapped);
    for (const item of %Iterating(inner, inner.next)) yield item;
  }
}

function iteratorMap(callback) {
  return new IteratorHelper(this, mappedValues, checkedArgument(this, requireCallable, callback));
}

function iteratorFilter(callback) {
  return new IteratorHelper(this, filteredValues, checkedArgument(this, requireCallable, callback));
}

function iteratorTake(limit) {
  return new IteratorHelper(this, takenValues, checkedArgument(this, toLimit, limit));
}

function iteratorDrop(limit) {
  return new IteratorHelper(this, remainingValues, checkedArgument(this, toLimit, limit));
}

function iteratorFlatMap(callback) {
  return new IteratorHelper(this, flattenedValues, checkedArgument(this, requireCallable, callback));
}

function iteratorReduce(callback, ...initial) {
  checkedArgument(this, requireCallable, callback);
  const next = this.next;
  let total;
  let index = 0;
  if (initial.length > 0) {
    total = initial[0];
  } else {
    const first = requireIteratorResult(%Call(next, this));
    if (first.done) throw new TypeError("Reduce of a done iterator with no initial value");
    total = first.value;
    index = 1;
  }
  for (const value of %Iterating(this, next)) total = callback(total, value, index++);
  return total;
}

function iteratorToArray() {
  requireIterator(this);
  const list = [];
  let count = 0;
  for (const value of %Iterating(this, this.next)) %DefineKeyed(list, count++, value);
  return list;
}

// The first value for which the truthiness of the callback's result is `wanted`, in an array, or else undefined.
function firstValueGiving(iterator, callback, wanted) {
  checkedArgument(iterator, requireCallable, callback);
  let index = 0;
  for (const value of %Iterating(iterator, iterator.next)) if (!!callback(value, index++) === wanted) return [value];
}

function iteratorForEach(callback) {
  firstValueGiving(this, callback, undefined);
}

function iteratorSome(callback) {
  return firstValueGiving(this, callback, true) !== undefined;
}

function iteratorEvery(callback) {
  return firstValueGiving(this, callback, false) === undefined;
}

function iteratorFind(callback) {
  return firstValueGiving(this, callback, true)?.[0];
}
