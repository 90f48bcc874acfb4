// Loading and linking modules. A module's own top level calls the first functions here to describe it.
//
// What a module exports under a name is either the function that reads one of its variables, or a binding: the record
// of something that it imports. Linking gives each binding that function as its `$$read`.

function moduleRegistry() {
  return (moduleRegistry.$$modules ??= { __proto__: null });
}

function createModule(name) {
  const path = normalizePath(name);
  return (moduleRegistry()[`javascript ${path}`] = emptyModule(path));
}

function emptyModule(path) {
  return {
    path,
    meta: { __proto__: null },
    requests: [],
    bindings: [],
    exports: { __proto__: null },
    starRequests: [],
    readNamespace: undefined,
    isLinked: false,
    body: undefined,
    hasAwait: false,
    // The rest is for evaluation.js.
    status: "new",
    hasFailed: false,
    error: undefined,
    lowestIndex: 0,
    cycleRoot: undefined,
    asyncOrder: 0,
    pendingCount: 0,
    waitingParents: [],
    promise: undefined,
  };
}

function requestModule(module, specifier) {
  const request = { specifier, type: "javascript", module: undefined };
  append(module.requests, request);
  return request;
}

function addImportAttribute(request, key, value) {
  if (key !== "type") throw new SyntaxError(`The import attribute '${key}' is not supported`);
  if (value !== "json") throw new TypeError(`Modules of type '${value}' are not supported`);
  request.type = value;
  return request;
}

// With `name` undefined it imports the namespace.
function importBinding(module, request, name) {
  const binding = { request, name };
  append(module.bindings, binding);
  return binding;
}

function exportBinding(module, name, binding) {
  module.exports[name] = binding;
}

function exportAll(module, request) {
  append(module.starRequests, request);
}

function defineModuleBody(module, body, hasAwait) {
  module.body = body;
  module.hasAwait = hasAwait;
}

function loadRequest(referrer, request) {
  const path = resolveSpecifier(referrer, request.specifier);
  const key = `${request.type} ${path}`;
  const registry = moduleRegistry();
  if (key in registry) return registry[key];
  const text = readModule(path, referrer);
  if (request.type === "javascript") return instantiateModule(path, text);
  const value = JSON.parse(text);
  const module = emptyModule(path);
  module.exports.default = () => value;
  module.body = () => {};
  return (registry[key] = module);
}

// Loads all that `root` needs, and resolves every import among those modules.
function linkModule(root) {
  const found = root.isLinked ? [] : [root];
  const mark = {};
  root.$$mark = mark;
  for (let index = 0; index < found.length; index++) {
    const { path, requests } = found[index];
    for (let position = 0; position < requests.length; position++) {
      const module = (requests[position].module ??= loadRequest(path, requests[position]));
      if (!module.isLinked && module.$$mark !== mark) append(found, module);
      module.$$mark = mark;
    }
  }
  for (let index = found.length - 1; index >= 0; index--) {
    const { path, bindings } = found[index];
    for (let position = 0; position < bindings.length; position++) linkBinding(bindings[position], path);
  }
  for (let index = 0; index < found.length; index++) found[index].isLinked = true;
}

function linkBinding(binding, referrer) {
  const read = resolveBinding(binding, { __proto__: null });
  if (typeof read !== "function") {
    const problem = read === undefined ? "does not provide an export" : "provides conflicting exports";
    const { request, name } = binding;
    throw new SyntaxError(`The module '${request.specifier}', imported by ${referrer}, ${problem} named '${name}'`);
  }
  binding.$$read ??= read;
}

function resolveBinding({ request, name }, asked) {
  return name === undefined ? namespaceReader(request.module) : resolveExport(request.module, name, asked);
}

// The function that reads what a module exports under `name`: undefined if none does, and null if several do.
function resolveExport(module, name, asked) {
  const question = `${module.path}\0${name}`;
  if (question in asked) return undefined;
  asked[question] = true;
  const own = module.exports[name];
  if (own !== undefined) return typeof own === "function" ? own : resolveBinding(own, asked);
  let answer;
  for (let index = 0; name !== "default" && index < module.starRequests.length; index++) {
    const found = resolveExport(module.starRequests[index].module, name, asked);
    if (found === null || (found !== undefined && answer !== undefined && found !== answer)) return null;
    answer ??= found;
  }
  return answer;
}

function collectExportedNames(module, names, visited) {
  if (module.path in visited) return;
  visited[module.path] = true;
  for (const name in module.exports) names[name] = true;
  for (let index = 0; index < module.starRequests.length; index++) {
    collectExportedNames(module.starRequests[index].module, names, visited);
  }
}

function namespaceReader(module) {
  let namespace;
  return (module.readNamespace ??= () => (namespace ??= buildNamespace(module)));
}

// A namespace is a proxy. Its target has the right keys and attributes, and the values last read. The console
// shows the target, but gets the values from its `$$readers`.
function buildNamespace(module) {
  const readers = { __proto__: null };
  const target = { __proto__: null };
  const keys = [];
  collectExportedNames(module, readers, { __proto__: null });
  for (const name in readers) {
    readers[name] = resolveExport(module, name, { __proto__: null });
    if (typeof readers[name] === "function") append(keys, name);
    else delete readers[name];
  }
  sortPrimitivesAsStrings(keys);
  for (let index = 0; index < keys.length; index++) target[keys[index]] = undefined;
  target.$$readers = readers;
  append(keys, Symbol.toStringTag);
  const get = (_, key) => (key in readers ? (target[key] = readers[key]()) : target[key]);
  const describe = (_, key) => {
    if (!(key in target)) return undefined;
    const isExport = key in readers;
    return { __proto__: null, value: get(_, key), writable: isExport, enumerable: isExport, configurable: false };
  };
  const allows = (_, key, change) => {
    const current = describe(_, key);
    if (current === undefined) return false;
    for (const field in change) {
      if (hasOwnKey(change, field) && !(field in current && isSameValue(change[field], current[field]))) return false;
    }
    return true;
  };
  return createNamespace(target, {
    __proto__: null,
    get,
    getOwnPropertyDescriptor: describe,
    defineProperty: allows,
    set: () => false,
    ownKeys: () => keys,
  });
}

function isSameValue(left, right) {
  return left === right ? left !== 0 || 1 / left === 1 / right : left !== left && right !== right;
}

function importDynamically(referrer, specifier, options) {
  const promise = createPromise();
  const settle = (step) => {
    try {
      step();
    } catch (error) {
      settlePromise(promise, THROW, error);
    }
  };
  const load = (request) => {
    const module = loadRequest(referrer, request);
    linkModule(module);
    const run = (_, mode, error) => finishPromise(promise, mode, mode === THROW ? error : namespaceReader(module)());
    addReaction(evaluateModule(module), run);
  };
  settle(() => {
    const request = { specifier: `${specifier}`, type: "javascript" };
    if (options !== undefined) readImportOptions(request, options);
    enqueueJob(settle, () => load(request));
  });
  return promise;
}

function readImportOptions(request, options) {
  if (!%IsReceiver(options)) throw new TypeError("The second argument of import() must be an object");
  const attributes = options.with;
  if (attributes === undefined) return;
  if (!%IsReceiver(attributes)) throw new TypeError("The 'with' option of import() must be an object");
  const keys = enumerableNames(attributes);
  const values = [];
  for (let index = 0; index < keys.length; index++) {
    append(values, attributes[keys[index]]);
    if (typeof values[index] !== "string") throw new TypeError("An import attribute's value must be a string");
  }
  for (let index = 0; index < keys.length; index++) addImportAttribute(request, keys[index], values[index]);
}
