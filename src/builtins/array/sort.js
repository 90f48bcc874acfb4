// A stable merge sort, for arrays and typed arrays. It asks only whether a later element belongs before an earlier one.

function insertionSort(list, start, end, compare) {
  for (let next = start + 1; next < end; next++) {
    const value = list[next];
    let index = next;
    for (; index > start && +compare(value, list[index - 1]) < 0; index--) list[index] = list[index - 1];
    list[index] = value;
  }
}

// Merges two sorted runs of `list` that meet at `middle`. The first is moved out of the way, to `spare`.
function mergeRuns(list, spare, start, middle, end, compare) {
  if (!(+compare(list[middle], list[middle - 1]) < 0)) return;
  for (let index = start; index < middle; index++) spare[index] = list[index];
  let left = start;
  let right = middle;
  let out = start;
  while (left < middle && right < end) {
    const earlier = spare[left];
    const later = list[right];
    if (+compare(later, earlier) < 0) {
      list[out++] = later;
      right++;
    } else {
      list[out++] = earlier;
      left++;
    }
  }
  while (left < middle) list[out++] = spare[left++];
}

function sortRange(list, spare, start, end, compare) {
  if (end - start <= 6) return insertionSort(list, start, end, compare);
  const middle = start + ((end - start) >> 1);
  sortRange(list, spare, start, middle, compare);
  sortRange(list, spare, middle, end, compare);
  mergeRuns(list, spare, start, middle, end, compare);
}

// Sorts an array that has no holes and that no script has seen.
function sortList(list, compare) {
  sortRange(list, list.length > 6 ? copyList(list) : list, 0, list.length, compare);
  return list;
}

function compareAsStrings(left, right) {
  return `${left}` < `${right}` ? -1 : 0;
}

function requireComparator(compare) {
  if (compare !== undefined && typeof compare !== "function") {
    throw new TypeError("The comparison function must be either a function or undefined");
  }
}

// A new array of the elements in order, with the undefined ones last.
function sortedElements(object, length, skipsHoles, compare) {
  const list = [];
  const isPristine = %IsPristineArray(object);
  let count = 0;
  let undefinedCount = 0;
  for (let index = 0; index < length; index++) {
    if (skipsHoles && !isPristine && !(index in object)) continue;
    const value = object[index];
    if (value !== undefined) %DefineKeyed(list, count++, value);
    else if (!skipsHoles || !isPristine || index in object) undefinedCount++;
  }
  if (compare !== undefined) sortList(list, compare);
  else if (!sortPrimitivesAsStrings(list)) sortList(list, compareAsStrings);
  for (; undefinedCount > 0; undefinedCount--) append(list, undefined);
  return list;
}

function arraySort(compare) {
  requireComparator(compare);
  const object = %ToObject(this);
  const length = toLength(object.length);
  const list = sortedElements(object, length, true, compare);
  let index = 0;
  for (; index < list.length; index++) object[index] = list[index];
  for (; index < length; index++) delete object[index];
  return object;
}

function arrayToSorted(compare) {
  requireComparator(compare);
  const object = %ToObject(this);
  const length = toLength(object.length);
  requireArrayLength(length);
  return sortedElements(object, length, false, compare);
}

function typedArraySort(compare) {
  requireComparator(compare);
  const length = validateTypedArray(this);
  if (compare === undefined) sortTypedArray(this);
  else fillTypedArray(this, sortedElements(this, length, false, compare), length, undefined, undefined);
  return this;
}

function typedArrayToSorted(compare) {
  requireComparator(compare);
  validateTypedArray(this);
  return %Call(typedArraySort, typedArrayCopy(this), compare);
}
