// Async functions and async generators. The record of each is the subject of the job by which it awaits.

function awaitValue(resume, record, value) {
  // Nothing can tell a primitive from a promise that is fulfilled with it.
  if (!%IsReceiver(value)) return enqueueJob(resume, record, NEXT, value);
  let promise;
  try {
    promise = toPromise(Promise, value);
  } catch (error) {
    return %Call(resume, undefined, record, THROW, error);
  }
  addReaction(promise, resume, record);
}

function startAsyncFunction(body) {
  const promise = createPromise();
  resumeAsyncFunction({ $$resumePoint: UNSTARTED, $$body: body, promise }, NEXT, undefined);
  return promise;
}

function resumeAsyncFunction(record, mode, value) {
  const point = record.$$resumePoint;
  record.$$resumePoint = RUNNING;
  try {
    value = %Call(record.$$body, record, mode, value, point);
  } catch (error) {
    return settlePromise(record.promise, THROW, error);
  }
  if (record.$$resumePoint === RUNNING) finishPromise(record.promise, NEXT, value);
  else awaitValue(resumeAsyncFunction, record, value);
}

// Its requests wait in a queue, from `first` to `last`.
function AsyncGenerator(body) {
  this.$$asyncGenerator = {
    $$resumePoint: UNSTARTED,
    $$body: body,
    first: undefined,
    last: undefined,
    isBusy: false,
  };
}

function createAsyncGenerator(callee, body) {
  return %IsReceiver(callee.prototype) ? %Construct(AsyncGenerator, callee, body) : new AsyncGenerator(body);
}

function requestStep(generator, method, mode, value) {
  const record = generator?.$$asyncGenerator;
  if (record === undefined) return createRejectedPromise(incompatibleReceiver(method, generator));
  const request = { mode, value, promise: createPromise(), later: undefined };
  if (record.first === undefined) record.first = request;
  else record.last.later = request;
  record.last = request;
  if (!record.isBusy) serveRequests(record);
  return request.promise;
}

// Serves requests until there are none, or until one has to await something.
function serveRequests(record) {
  record.isBusy = true;
  while (record.first !== undefined) {
    const { mode, value } = record.first;
    if (record.$$resumePoint === UNSTARTED && mode !== NEXT) record.$$resumePoint = FINISHED;
    if (record.$$resumePoint !== FINISHED) {
      if (!runAsyncGenerator(record, mode, value)) return;
    } else if (mode === RETURN) {
      return awaitValue(resumeAsyncGenerator, record, value);
    } else {
      answerRequest(record, mode, mode === THROW ? value : undefined);
    }
  }
  record.isBusy = false;
}

function answerRequest(record, mode, value) {
  const { promise, later } = record.first;
  record.first = later;
  finishPromise(promise, mode, mode === THROW ? value : { value, done: record.$$resumePoint === FINISHED });
}

// Runs the body, and gives whether that answered the first request. At an odd point it awaits instead.
function runAsyncGenerator(record, mode, value) {
  const point = record.$$resumePoint;
  record.$$resumePoint = RUNNING;
  try {
    value = %Call(record.$$body, record, mode, value, point);
    mode = NEXT;
  } catch (error) {
    value = error;
    mode = THROW;
  }
  if (record.$$resumePoint === RUNNING) {
    record.$$resumePoint = FINISHED;
  } else if (record.$$resumePoint & 1) {
    awaitValue(resumeAsyncGenerator, record, value);
    return false;
  }
  answerRequest(record, mode, value);
  return true;
}

function resumeAsyncGenerator(record, mode, value) {
  if (record.$$resumePoint === FINISHED) answerRequest(record, mode, value);
  else if (!runAsyncGenerator(record, mode, value)) return;
  serveRequests(record);
}

function asyncGeneratorNext(value) {
  return requestStep(this, "next", NEXT, value);
}

function asyncGeneratorReturn(value) {
  return requestStep(this, "return", RETURN, value);
}

function asyncGeneratorThrow(error) {
  return requestStep(this, "throw", THROW, error);
}

// `description` is how the source spells the iterable.
function getAsyncIterator(iterable, description) {
  const method = iterable?.[Symbol.asyncIterator];
  const syncMethod = method == null ? iterable?.[Symbol.iterator] : undefined;
  if (typeof (method ?? syncMethod) !== "function") throw new TypeError(`${description} is not async iterable`);
  const iterator = openIterator(iterable, method ?? syncMethod);
  return method == null ? adaptSyncIterator(iterator, iterator.next) : iterator;
}

// An async iterator over a synchronous one. No script ever sees it.
function adaptSyncIterator(iterator, next) {
  const step = (produce, closesOnRejection) => {
    try {
      const result = requireIteratorResult(produce());
      return unwrapStep(iterator, !!result.done, result.value, closesOnRejection);
    } catch (error) {
      return createRejectedPromise(error);
    }
  };
  return {
    next: (...values) => step(() => %CallWithList(next, iterator, values), true),
    return(...values) {
      let method;
      try {
        method = getMethod(iterator, "return");
      } catch (error) {
        return createRejectedPromise(error);
      }
      if (method !== undefined) return step(() => %CallWithList(method, iterator, values), false);
      return toPromise(Promise, { value: values.length > 0 ? values[0] : undefined, done: true });
    },
    throw: (error) =>
      step(() => {
        const method = getMethod(iterator, "throw");
        if (method !== undefined) return %Call(method, iterator, error);
        closeIterator(iterator);
        throw new TypeError("The iterator does not provide a 'throw' method");
      }, true),
  };
}

// A promise of the iterator result, once its value has settled.
function unwrapStep(iterator, done, value, closesOnRejection) {
  const fail = (error) => {
    if (closesOnRejection && !done) closeIteratorQuietly(iterator);
    throw error;
  };
  let promise;
  try {
    promise = toPromise(Promise, value);
  } catch (error) {
    fail(error);
  }
  return addHandlers(promise, Promise, (value) => ({ value, done }), fail);
}
