// Evaluating linked modules, depth first. The modules of a cycle finish together, under the first of them: their root.
//
// A module's status goes from "new" through "evaluating" to "evaluated", by way of "waiting" if it or something that it
// needs awaits. Those have an `asyncOrder`, by which the ones that become ready together take their turns.

function runModule(module) {
  linkModule(module);
  const promise = evaluateModule(module);
  if (module.status === "waiting") enqueueLastJob(requireEvaluated, module);
  if (!module.hasFailed) return;
  noteHandledRejection(promise);
  throw module.error;
}

function requireEvaluated(module) {
  if (module.status === "evaluated") return;
  // Name the module that awaits, not those that wait for it.
  while (module.pendingCount > 0) {
    const { requests, asyncOrder } = module;
    for (let index = 0; index < requests.length; index++) {
      const needed = requests[index].module;
      if (needed.asyncOrder > 0 && needed.asyncOrder < module.asyncOrder) module = needed;
    }
    if (module.asyncOrder === asyncOrder) break;
  }
  throw new Error(`A top-level await in ${module.path} never settled, and nothing is left to run`);
}

// Gives the promise of the module's outcome.
function evaluateModule(module) {
  module = module.cycleRoot ?? module;
  if (module.promise !== undefined) return module.promise;
  module.promise = createPromise();
  const stack = [];
  try {
    evaluateDepthFirst(module, stack, 0);
    if (module.status === "evaluated") settlePromise(module.promise, NEXT, undefined);
  } catch (error) {
    for (let index = 0; index < stack.length; index++) markFailed(stack[index], error);
    settlePromise(module.promise, THROW, error);
  }
  return module.promise;
}

function markFailed(module, error) {
  module.status = "evaluated";
  module.hasFailed = true;
  module.error = error;
}

// Gives the next free index.
function evaluateDepthFirst(module, stack, ownIndex) {
  if (module.hasFailed) throw module.error;
  if (module.status !== "new") return ownIndex;
  const depth = stack.length;
  let index = ownIndex + 1;
  module.status = "evaluating";
  module.lowestIndex = ownIndex;
  append(stack, module);
  for (let position = 0; position < module.requests.length; position++) {
    let needed = module.requests[position].module;
    index = evaluateDepthFirst(needed, stack, index);
    if (needed.status !== "evaluating") needed = needed.cycleRoot;
    else if (needed.lowestIndex < module.lowestIndex) module.lowestIndex = needed.lowestIndex;
    if (needed.hasFailed) throw needed.error;
    if (needed.asyncOrder > 0) {
      module.pendingCount++;
      append(needed.waitingParents, module);
    }
  }
  if (module.pendingCount > 0 || module.hasAwait) {
    module.asyncOrder = runModule.$$lastOrder = (runModule.$$lastOrder ?? 0) + 1;
  }
  if (module.pendingCount === 0) executeModule(module);
  if (module.lowestIndex === ownIndex) {
    for (let position = depth; position < stack.length; position++) {
      stack[position].status = stack[position].asyncOrder > 0 ? "waiting" : "evaluated";
      stack[position].cycleRoot = module;
    }
    stack.length = depth;
  }
  return index;
}

function executeModule(module) {
  if (!module.hasAwait) return %Call(module.body, undefined, NEXT, undefined, UNSTARTED);
  const run = (_, mode, error) => (mode === THROW ? rejectModule(module, error) : resumeWaitingModules(module));
  addReaction(startAsyncFunction(module.body), run);
}

function fulfillModule(module) {
  module.asyncOrder = 0;
  module.status = "evaluated";
  if (module.promise !== undefined) settlePromise(module.promise, NEXT, undefined);
}

function rejectModule(module, error) {
  if (module.status === "evaluated") return;
  markFailed(module, error);
  if (module.promise !== undefined) settlePromise(module.promise, THROW, error);
  for (let index = 0; index < module.waitingParents.length; index++) rejectModule(module.waitingParents[index], error);
}

// Adds the modules that were waiting only for `module`, directly or through others that do not await.
function collectReadyModules(module, ready) {
  for (let index = 0; index < module.waitingParents.length; index++) {
    const parent = module.waitingParents[index];
    if (parent.hasFailed || parent.cycleRoot.hasFailed || --parent.pendingCount > 0) continue;
    append(ready, parent);
    if (!parent.hasAwait) collectReadyModules(parent, ready);
  }
  return ready;
}

function resumeWaitingModules(module) {
  if (module.status === "evaluated") return;
  fulfillModule(module);
  const ready = sortList(collectReadyModules(module, []), (left, right) => left.asyncOrder - right.asyncOrder);
  for (let index = 0; index < ready.length; index++) {
    const next = ready[index];
    if (next.status === "evaluated") continue;
    try {
      executeModule(next);
      if (!next.hasAwait) fulfillModule(next);
    } catch (error) {
      rejectModule(next, error);
    }
  }
}
