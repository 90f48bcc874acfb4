// Opening and closing iterators, for the library and for compiled code.

function requireIteratorResult(result) {
  if (!%IsReceiver(result)) throw new TypeError(`Iterator result ${describeValue(result)} is not an object`);
  return result;
}

function openIterator(iterable, method) {
  const iterator = %Call(method, iterable);
  if (!%IsReceiver(iterator)) throw new TypeError("Result of the Symbol.iterator method is not an object");
  return iterator;
}

function closeIterator(iterator) {
  const method = iterator.return;
  if (method == null) return;
  requireCallable(method);
  requireIteratorResult(%Call(method, iterator));
}

// For when an exception is on its way already, which is the one to report.
function closeIteratorQuietly(iterator) {
  try {
    closeIterator(iterator);
  } catch {}
}
