// Promises. A reaction is a job that waits in a promise. Once that is settled the job gets its mode and its value: NEXT if
// it was fulfilled, and THROW if it was rejected.

function constructPromise(executor) {
  if (new.target === undefined) throw new TypeError("Promise constructor cannot be invoked without 'new'");
  // Later it is "fulfilled" or "rejected", or "unhandled" while a rejected one has never had a reaction.
  this.$$promiseState = "pending";
  // The result, or until there is one the latest reaction, which links to the earlier ones.
  this.$$promiseResult = undefined;
  if (executor === createPromise) return;
  if (typeof executor !== "function") {
    throw new TypeError(`Promise resolver ${describeValue(executor)} is not a function`);
  }
  runResolver(this, executor, undefined);
}

function createPromise() {
  return new Promise(createPromise);
}

function createRejectedPromise(reason) {
  const promise = createPromise();
  settlePromise(promise, THROW, reason);
  return promise;
}

function isPromise(value) {
  return %IsReceiver(value) && value.$$promiseState !== undefined;
}

// Calls `resolver` with a pair of functions that settle the promise at most once.
function runResolver(promise, resolver, receiver) {
  let isResolved = false;
  const settle = (mode, value) => {
    if (isResolved) return;
    isResolved = true;
    finishPromise(promise, mode, value);
  };
  try {
    %Call(resolver, receiver, (value) => settle(NEXT, value), (reason) => settle(THROW, reason));
  } catch (error) {
    settle(THROW, error);
  }
}

function settlePromise(promise, mode, value) {
  let reaction = promise.$$promiseResult;
  promise.$$promiseState = mode === NEXT ? "fulfilled" : reaction === undefined ? "unhandled" : "rejected";
  promise.$$promiseResult = value;
  if (mode === THROW && reaction === undefined) noteUnhandledRejection(promise, value);
  let first;
  while (reaction !== undefined) {
    const earlier = reaction.later;
    reaction.later = first;
    first = reaction;
    reaction = earlier;
  }
  while (first !== undefined) {
    const job = first;
    first = job.later;
    if (mode === THROW) job.$$handler = job.$$value;
    job.mode = mode;
    job.$$value = value;
    job.later = undefined;
    appendJob(job);
  }
}

// Rejects the promise, or resolves it: fulfills it, unless the value is a thenable for it to follow.
function finishPromise(promise, mode, value) {
  if (mode === THROW || !%IsReceiver(value)) return settlePromise(promise, mode, value);
  if (value === promise) {
    return settlePromise(promise, THROW, new TypeError("Chaining cycle detected for promise #<Promise>"));
  }
  let then;
  try {
    then = value.then;
  } catch (error) {
    return settlePromise(promise, THROW, error);
  }
  if (typeof then !== "function") settlePromise(promise, NEXT, value);
  else if (then === originalThen && isPromise(value)) enqueueJob(followPromise, promise, NEXT, value);
  else enqueueJob(followThenable, promise, NEXT, value, then);
}

function followThenable(promise, mode, thenable, then) {
  runResolver(promise, then, thenable);
}

// Among plain promises nothing can see the functions that `then` would be given, or the promise that it would make.
function followPromise(promise, mode, leader) {
  let species;
  try {
    species = speciesConstructor(leader, Promise);
  } catch (error) {
    return settlePromise(promise, THROW, error);
  }
  if (species !== Promise) return runResolver(promise, thenWith(leader, species), undefined);
  addReaction(leader, finishPromise, promise);
}

// The job's handler will be one of the last two arguments. Until that is known, its value holds the other.
function addReaction(promise, run, subject, onFulfilled, onRejected) {
  const state = promise.$$promiseState;
  const result = promise.$$promiseResult;
  if (state === "pending") {
    const job = createJob(run, subject, NEXT, onRejected, onFulfilled);
    job.later = result;
    promise.$$promiseResult = job;
    return;
  }
  if (state === "unhandled") {
    promise.$$promiseState = "rejected";
    noteHandledRejection(promise);
  }
  const isFulfilled = state === "fulfilled";
  enqueueJob(run, subject, isFulfilled ? NEXT : THROW, result, isFulfilled ? onFulfilled : onRejected);
}

// A promise made by any constructor, with the functions that settle it.
function createCapability(constructor) {
  if (!isConstructor(constructor)) throw new TypeError(`${describeValue(constructor)} is not a constructor`);
  const capability = { promise: undefined, resolve: undefined, reject: undefined };
  capability.promise = new constructor((resolve, reject) => {
    if (capability.resolve !== undefined || capability.reject !== undefined) {
      throw new TypeError("Promise executor has already been invoked with non-undefined arguments");
    }
    capability.resolve = resolve;
    capability.reject = reject;
  });
  if (typeof capability.resolve !== "function" || typeof capability.reject !== "function") {
    throw new TypeError("Promise resolve or reject function is not callable");
  }
  return capability;
}

// The same, but a plain promise that nobody else can settle does without the functions.
function createPrivateCapability(constructor) {
  if (constructor !== Promise) return createCapability(constructor);
  return { promise: createPromise(), resolve: undefined, reject: undefined };
}

function finishCapability(capability, mode, value) {
  if (capability.resolve === undefined) finishPromise(capability.promise, mode, value);
  else %Call(mode === NEXT ? capability.resolve : capability.reject, undefined, value);
  return capability.promise;
}

// `derived` is a plain promise, or else a capability.
function runHandler(derived, mode, value, handler) {
  if (typeof handler === "function") {
    try {
      value = handler(value);
      mode = NEXT;
    } catch (error) {
      value = error;
      mode = THROW;
    }
  }
  if (derived.$$promiseState === undefined) finishCapability(derived, mode, value);
  else finishPromise(derived, mode, value);
}

function addHandlers(promise, constructor, onFulfilled, onRejected) {
  const derived = constructor === Promise ? createPromise() : createCapability(constructor);
  addReaction(promise, runHandler, derived, onFulfilled, onRejected);
  return constructor === Promise ? derived : derived.promise;
}

function promiseThen(onFulfilled, onRejected) {
  if (!isPromise(this)) throw incompatibleReceiver("Promise.prototype.then", this);
  return addHandlers(this, speciesConstructor(this, Promise), onFulfilled, onRejected);
}

function promiseCatch(onRejected) {
  return this.then(undefined, onRejected);
}

function promiseFinally(onFinally) {
  if (!%IsReceiver(this)) throw incompatibleReceiver("Promise.prototype.finally", this);
  const constructor = speciesConstructor(this, Promise);
  if (typeof onFinally !== "function") return this.then(onFinally, onFinally);
  return this.then(
    (value) => toPromise(constructor, onFinally()).then(() => value),
    (reason) =>
      toPromise(constructor, onFinally()).then(() => {
        throw reason;
      }),
  );
}

function toPromise(constructor, value) {
  if (isPromise(value) && value.constructor === constructor) return value;
  return finishCapability(createPrivateCapability(constructor), NEXT, value);
}

function promiseResolve(value) {
  if (!%IsReceiver(this)) throw incompatibleReceiver("Promise.resolve", this);
  return toPromise(this, value);
}

function promiseReject(reason) {
  return finishCapability(createPrivateCapability(this), THROW, reason);
}

function promiseWithResolvers() {
  return createCapability(this);
}

function promiseTry(callback, ...values) {
  const capability = createPrivateCapability(this);
  let result;
  try {
    result = %CallWithList(callback, undefined, values);
  } catch (error) {
    return finishCapability(capability, THROW, error);
  }
  return finishCapability(capability, NEXT, result);
}

// Subscribes to each promise of `iterable`. An outcome that has a function to `describe` it is collected, and any
// other settles the result at once. When all are collected, `conclude` gets the list and the capability.
function combinePromises(constructor, iterable, describeFulfilled, describeRejected, conclude) {
  const capability = createCapability(constructor);
  const outcomes = [];
  let remaining = 1;
  const countDown = () => (--remaining === 0 && conclude !== undefined ? conclude(outcomes, capability) : undefined);
  const collect = (index, describe, value) => {
    outcomes[index] = describe(value);
    return countDown();
  };
  const subscribe = (promise, then, index) => {
    let isCalled = false;
    const collector = (describe) => (value) => {
      if (isCalled) return;
      isCalled = true;
      return collect(index, describe, value);
    };
    const onFulfilled = describeFulfilled === undefined ? capability.resolve : collector(describeFulfilled);
    const onRejected = describeRejected === undefined ? capability.reject : collector(describeRejected);
    %Call(then, promise, onFulfilled, onRejected);
  };
  const run = (_, mode, value, index) => {
    const describe = mode === NEXT ? describeFulfilled : describeRejected;
    if (describe === undefined) finishCapability(capability, mode, value);
    else collect(index, describe, value);
  };
  try {
    const resolve = constructor.resolve;
    requireCallable(resolve);
    for (const item of iterable) {
      const index = outcomes.length;
      append(outcomes, undefined);
      const promise = %Call(resolve, constructor, item);
      remaining++;
      const then = promise.then;
      if (then !== originalThen || constructor !== Promise || !isPromise(promise)) {
        requireCallable(then);
        subscribe(promise, then, index);
        continue;
      }
      // Among plain promises nothing can see the handlers, or the promise that `then` would make.
      const species = speciesConstructor(promise, Promise);
      if (species === Promise) addReaction(promise, run, capability, index, index);
      else subscribe(promise, thenWith(promise, species), index);
    }
    // If nothing is left to wait for, the error of `any` takes the path of all others.
    if (remaining === 1 && conclude === rejectWithAll) throw createAggregateError(outcomes);
    countDown();
  } catch (error) {
    finishCapability(capability, THROW, error);
  }
  return capability.promise;
}

function thenWith(promise, species) {
  return (onFulfilled, onRejected) => addHandlers(promise, species, onFulfilled, onRejected);
}

function identity(value) {
  return value;
}

function resolveWithAll(outcomes, capability) {
  return %Call(capability.resolve, undefined, copyList(outcomes));
}

function rejectWithAll(outcomes, capability) {
  return %Call(capability.reject, undefined, createAggregateError(outcomes));
}

// Unlike the constructor, this does not iterate over the errors where a script could see it.
function createAggregateError(errors) {
  const nothing = { [Symbol.iterator]: () => ({ next: () => ({ done: true }) }) };
  const error = new AggregateError(nothing, "All promises were rejected");
  error.errors = copyList(errors);
  return error;
}

function promiseAll(iterable) {
  return combinePromises(this, iterable, identity, undefined, resolveWithAll);
}

function promiseAllSettled(iterable) {
  const fulfilled = (value) => ({ status: "fulfilled", value });
  return combinePromises(this, iterable, fulfilled, (reason) => ({ status: "rejected", reason }), resolveWithAll);
}

function promiseAny(iterable) {
  return combinePromises(this, iterable, undefined, identity, rejectWithAll);
}

function promiseRace(iterable) {
  return combinePromises(this, iterable, undefined, undefined, undefined);
}
