// The traps that property accesses spring. Optimized code calls these functions directly, and may inline them.

function proxyGet(proxy, key, receiver) {
  if (typeof key !== "string" && typeof key !== "symbol") key = toPropertyKey(key);
  const target = %ProxyTarget(proxy);
  if (target === null) throw revokedProxy("get");
  const handler = %ProxyHandler(proxy);
  const trap = handler.get;
  if (trap == null) return getFromTarget(target, key, receiver);
  if (typeof trap !== "function") requireCallable(trap);
  const answer = %Call(trap, handler, target, key, receiver);
  if (!%IsUnrestricted(target)) checkGetTrap(target, key, answer);
  return answer;
}

function proxySet(proxy, key, value, receiver) {
  const target = %ProxyTarget(proxy);
  if (target === null) throw revokedProxy("set");
  const handler = %ProxyHandler(proxy);
  const trap = handler.set;
  if (trap == null) return setOnTarget(target, key, value, receiver);
  if (typeof trap !== "function") requireCallable(trap);
  if (!%Call(trap, handler, target, key, value, receiver)) return false;
  if (!%IsUnrestricted(target)) checkSetTrap(target, key, value);
  return true;
}

function proxyAssign(proxy, key, value, isStrict) {
  if (typeof key !== "string" && typeof key !== "symbol") key = toPropertyKey(key);
  if (!proxySet(proxy, key, value, proxy) && isStrict) refuseAssignment(proxy, key);
}

function proxyHas(proxy, key) {
  if (typeof key !== "string" && typeof key !== "symbol") key = toPropertyKey(key);
  const target = %ProxyTarget(proxy);
  if (target === null) throw revokedProxy("has");
  const handler = %ProxyHandler(proxy);
  const trap = handler.has;
  if (trap == null) return key in target;
  if (typeof trap !== "function") requireCallable(trap);
  if (%Call(trap, handler, target, key)) return true;
  if (!%IsUnrestricted(target) || key === "length") checkHasTrap(target, key);
  return false;
}

function toPropertyKey(value) {
  const key = %ToPrimitiveKey(value);
  return typeof key === "symbol" ? key : %ToString(key);
}

function revokedProxy(trap) {
  return new TypeError(`Cannot perform '${trap}' on a proxy that has been revoked`);
}
