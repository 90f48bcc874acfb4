// Generators. A record holds the compiled body and the point at which it stands: UNSTARTED, RUNNING, FINISHED, or a
// positive number that the body stored as it suspended, which is odd inside `yield*`.

function Generator(body) {
  this.$$generator = { $$resumePoint: UNSTARTED, $$body: body };
}

// A closure that is made for one call, as by a transpiled async function, would pay for a `prototype` that nobody sees.
// So its first generator inherits from a stand-in, until the runtime makes the closure's properties.
function EarlyGenerator(body, callee) {
  this.$$generator = { $$resumePoint: UNSTARTED, $$body: body };
  this.$$maker = callee;
}

function createGenerator(callee, body) {
  if (%IsLazyFunction(callee) && callee.$$early === undefined && isOneOfManyClosures(callee)) {
    const generator = new EarlyGenerator(body, callee);
    callee.$$early = weakReferenceTo(generator);
    return generator;
  }
  return %IsReceiver(callee.prototype) ? %Construct(Generator, callee, body) : new Generator(body);
}

function resumeGenerator(record, mode, value) {
  const point = record.$$resumePoint;
  let done = true;
  if (point > UNSTARTED || (point === UNSTARTED && mode === NEXT)) {
    record.$$resumePoint = RUNNING;
    try {
      value = %Call(record.$$body, record, mode, value, point);
    } catch (error) {
      record.$$resumePoint = FINISHED;
      throw error;
    }
    const reached = record.$$resumePoint;
    if (reached === RUNNING) record.$$resumePoint = FINISHED;
    else if (reached & 1) return value;
    else done = false;
  } else {
    value = resumeIdleGenerator(record, mode, value);
  }
  return { value, done };
}

function resumeIdleGenerator(record, mode, value) {
  if (record.$$resumePoint === RUNNING) throw new TypeError("Generator is already running");
  record.$$resumePoint = FINISHED;
  if (mode === THROW) throw value;
  return mode === RETURN ? value : undefined;
}

function generatorNext(value) {
  const record = this?.$$generator;
  if (record === undefined) throw incompatibleReceiver("next", this);
  return resumeGenerator(record, NEXT, value);
}

function generatorReturn(value) {
  const record = this?.$$generator;
  if (record === undefined) throw incompatibleReceiver("return", this);
  return resumeGenerator(record, RETURN, value);
}

function generatorThrow(error) {
  const record = this?.$$generator;
  if (record === undefined) throw incompatibleReceiver("throw", this);
  return resumeGenerator(record, THROW, error);
}
