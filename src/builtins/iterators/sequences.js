// The iterators of arrays, typed arrays, strings, maps and sets. A `kind` is "keys", "values" or "entries".

function ArrayIterator(object, kind, isTyped) {
  this.$$arrayKind = kind;
  this.$$iterated = object;
  this.$$isTyped = isTyped;
  this.$$index = 0;
}

function iterateArray(value, kind) {
  const object = %ToObject(value);
  return new ArrayIterator(object, kind, !%IsPristineArray(object) && isTypedArray(object));
}

// The iterator that an iteration by index has done without so far.
function arrayIteratorAt(array, index) {
  const iterator = new ArrayIterator(array, "values", false);
  iterator.$$index = index;
  return iterator;
}

function iterateTypedArray(array, kind) {
  validateTypedArray(array);
  return new ArrayIterator(array, kind, true);
}

function arrayKeys() {
  return iterateArray(this, "keys");
}

function arrayValues() {
  return iterateArray(this, "values");
}

function arrayEntries() {
  return iterateArray(this, "entries");
}

function typedArrayKeys() {
  return iterateTypedArray(this, "keys");
}

function typedArrayValues() {
  return iterateTypedArray(this, "values");
}

function typedArrayEntries() {
  return iterateTypedArray(this, "entries");
}

function arrayIteratorNext() {
  const kind = this?.$$arrayKind;
  if (kind === undefined) throw incompatibleReceiver("next", this);
  const object = this.$$iterated;
  const index = this.$$index;
  let value;
  let done = index < 0;
  if (!done) {
    if (this.$$isTyped) {
      // Only beyond its end does a typed array read as undefined.
      value = object[index];
      done = value === undefined && index >= validateTypedArray(object);
      this.$$index = done ? -1 : index + 1;
    } else {
      done = index >= toLength(object.length);
      // It moves on first, since a getter may throw or use the iterator.
      this.$$index = done ? -1 : index + 1;
      if (!done && kind !== "keys") value = object[index];
    }
    if (!done && kind !== "values") value = kind === "keys" ? index : [index, value];
  }
  return { value, done };
}

function StringIterator(text) {
  this.$$text = text;
  this.$$index = 0;
}

function stringIterator() {
  if (this == null) throw new TypeError("String.prototype[Symbol.iterator] called on null or undefined");
  return new StringIterator(`${this}`);
}

function stringIteratorNext() {
  const text = this?.$$text;
  if (text === undefined) throw incompatibleReceiver("next", this);
  let index = this.$$index;
  let value;
  const done = index >= text.length;
  if (!done) {
    value = text[index++];
    if (value >= "\ud800" && value <= "\udbff" && index < text.length) {
      const trail = text[index];
      if (trail >= "\udc00" && trail <= "\udfff") value += text[index++];
    }
    this.$$index = index;
  }
  return { value, done };
}

// A cursor is an array that starts with the key and the value which `advanceCursor` last moved past.

function MapIterator(map, kind) {
  this.$$mapKind = kind;
  this.$$cursor = openMapCursor(map);
}

function mapKeys() {
  return new MapIterator(this, "keys");
}

function mapValues() {
  return new MapIterator(this, "values");
}

function mapEntries() {
  return new MapIterator(this, "entries");
}

function mapIteratorNext() {
  const kind = this?.$$mapKind;
  if (kind === undefined) throw incompatibleReceiver("next", this);
  const cursor = this.$$cursor;
  const done = !advanceCursor(cursor);
  const value = done ? undefined : kind === "entries" ? [cursor[0], cursor[1]] : cursor[kind === "keys" ? 0 : 1];
  return { value, done };
}

function mapForEach(callback, receiver) {
  const cursor = openMapCursor(this);
  requireCallable(callback);
  while (advanceCursor(cursor)) %Call(callback, receiver, cursor[1], cursor[0], this);
}

function SetIterator(set, kind) {
  this.$$setKind = kind;
  this.$$cursor = openSetCursor(set);
}

function setValues() {
  return new SetIterator(this, "values");
}

function setEntries() {
  return new SetIterator(this, "entries");
}

function regExpStringIteratorNext() {
  const match = nextMatch(this);
  return { value: match ?? undefined, done: match === null };
}

function setIteratorNext() {
  const kind = this?.$$setKind;
  if (kind === undefined) throw incompatibleReceiver("next", this);
  const cursor = this.$$cursor;
  const done = !advanceCursor(cursor);
  return { value: done ? undefined : kind === "entries" ? [cursor[0], cursor[0]] : cursor[0], done };
}

function setForEach(callback, receiver) {
  const cursor = openSetCursor(this);
  requireCallable(callback);
  while (advanceCursor(cursor)) %Call(callback, receiver, cursor[0], cursor[0], this);
}

// A head start for appending all that an iterator gives. Any other than a map's or a set's is left as it was.
function drainCollection(array, iterator, next) {
  if (iterator.$$cursor !== undefined) drainCursor(array, iterator, next);
}

function mapGroupBy(items, callback) {
  if (items == null) throw new TypeError("Map.groupBy called on null or undefined");
  requireCallable(callback);
  const groups = new Map();
  let index = 0;
  for (const value of items) append(groupInMap(groups, callback(value, index++)), value);
  return groups;
}

function objectGroupBy(items, callback) {
  if (items == null) throw new TypeError("Object.groupBy called on null or undefined");
  requireCallable(callback);
  const groups = { __proto__: null };
  let index = 0;
  for (const value of items) append((groups[callback(value, index++)] ??= []), value);
  return groups;
}
