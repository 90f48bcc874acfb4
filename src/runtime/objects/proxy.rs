//! The internal methods of proxies, with the invariants that their traps must keep.
//!
//! `get`, `set` and `has` are in the library's `proxy.js`, where the optimizer can inline them.

use rustc_hash::FxHashSet;

use super::Descriptor;
use crate::heap::{Attributes, CellKind, Function, Gc, Key, Object, Property, Value};
use crate::runtime::{Args, CodePoint, JsResult, Thrown, Vm};

/// One use of a proxy.
#[derive(Clone, Copy)]
struct Trap {
    name: &'static str,
    target: Gc<Object>,
    handler: Value,
    method: Value,
}

impl Trap {
    /// One that has answered already.
    fn sprung(name: &'static str, target: Gc<Object>) -> Trap {
        Trap { name, target, handler: Value::UNDEFINED, method: Value::UNDEFINED }
    }
}

fn is_permanent(property: &Property) -> bool {
    !property.attributes.contains(Attributes::CONFIGURABLE)
}

impl Vm {
    /// A proxy, which is callable if its target is.
    pub fn new_proxy(&mut self, target: Gc<Object>, handler: Gc<Object>) -> Gc<Object> {
        let kind = if self.is_callable(target.into()) { CellKind::CallableProxy } else { CellKind::Proxy };
        let shape = self.root_shape(kind, None, 0);
        let proxy = self.new_forwarding_function(shape, self.is_constructor(target.into()));
        self[proxy].data = Some(self.new_list_from(&[target.into(), handler.into()]).erase());
        proxy.as_object()
    }

    /// The target and the handler, unless the proxy was revoked. It runs no code.
    #[inline(always)]
    pub fn proxy_contents(&self, proxy: Gc<Object>) -> Option<(Gc<Object>, Value)> {
        let parts = self.list(self[proxy.cast::<Function>()].data?.cast());
        Some((parts[0].as_object()?, parts[1]))
    }

    /// Makes the target and the handler `null`.
    pub fn revoke_proxy(&mut self, proxy: Gc<Object>) {
        let parts = self[proxy.cast::<Function>()].data.expect("a proxy has its parts").cast();
        (0..2).for_each(|index| self.set_list_value(parts, index, Value::NULL));
    }

    /// The pinned target and handler, for `operation`.
    #[inline(always)]
    pub fn proxy_parts(&mut self, proxy: Gc<Object>, operation: &str) -> JsResult<(Gc<Object>, Value)> {
        match self.proxy_contents(proxy) {
            Some((target, handler)) => Ok((self.pin(target), self.pin_value(handler))),
            None => Err(self.revoked(operation)),
        }
    }

    #[cold]
    fn revoked(&mut self, operation: &str) -> Thrown {
        self.type_error(format!("Cannot perform '{operation}' on a proxy that has been revoked"))
    }

    /// Runs `trapped` if the handler has the trap `name`, and otherwise `forwarded` on the target.
    #[inline(always)]
    fn through_proxy<T>(
        &mut self,
        proxy: Gc<Object>,
        name: &'static str,
        forwarded: impl FnOnce(&mut Vm, Gc<Object>) -> JsResult<T>,
        trapped: impl FnOnce(&mut Vm, Trap) -> JsResult<T>,
    ) -> JsResult<T> {
        self.recurse(|vm| {
            let (target, handler) = vm.proxy_parts(proxy, name)?;
            let key = match name {
                "apply" => Key::APPLY,
                "ownKeys" => Key::OWN_KEYS,
                "getOwnPropertyDescriptor" => Key::GET_OWN_PROPERTY_DESCRIPTOR,
                "defineProperty" => Key::DEFINE_PROPERTY,
                "deleteProperty" => Key::DELETE_PROPERTY,
                _ => vm.key(name),
            };
            match vm.get_method(handler, key)? {
                Some(method) => trapped(vm, Trap { name, target, handler, method }),
                None => forwarded(vm, target),
            }
        })
    }

    /// Calls the trap with the target, then any key, then `rest`.
    #[inline(always)]
    fn spring(&mut self, trap: Trap, key: Option<Key>, rest: &[Value]) -> JsResult<Value> {
        let (mut arguments, start) = ([trap.target.into(); 4], 1 + usize::from(key.is_some()));
        key.into_iter().for_each(|key| arguments[1] = self.key_value(key));
        arguments[start..start + rest.len()].copy_from_slice(rest);
        self.call(trap.method, trap.handler, &arguments[..start + rest.len()])
    }

    #[inline(always)]
    fn ask(&mut self, trap: Trap, key: Option<Key>, rest: &[Value]) -> JsResult<bool> {
        self.spring(trap, key, rest).map(|answer| self.to_boolean(answer))
    }

    /// The error for a broken invariant. In `complaint`, `{}` stands for the key.
    #[cold]
    fn violation(&mut self, trap: Trap, key: Option<Key>, complaint: &str) -> Thrown {
        let name = key.map(|key| self.key_text(key)).unwrap_or_default();
        self.type_error(format!("'{}' on proxy: {}", trap.name, complaint.replace("{}", &name)))
    }

    /// Throws unless the target could really lack `key`, as the trap says that it does.
    fn check_absence(&mut self, trap: Trap, key: Key, present: Option<Property>, answer: &str) -> JsResult<()> {
        let why = match present {
            Some(property) if is_permanent(&property) => "which is non-configurable in the proxy target",
            Some(_) if !self.is_extensible(trap.target)? => "but the proxy target is not extensible",
            _ => return Ok(()),
        };
        Err(self.violation(trap, Some(key), &format!("trap returned {answer} for property '{{}}' {why}")))
    }

    pub(super) fn proxy_get_prototype_of(&mut self, proxy: Gc<Object>) -> JsResult<Option<Gc<Object>>> {
        self.through_proxy(proxy, "getPrototypeOf", Vm::get_prototype_of, |vm, trap| {
            let answer = vm.spring(trap, None, &[])?;
            if !answer.is_object() && !answer.is_null() {
                return Err(vm.violation(trap, None, "trap returned neither object nor null"));
            }
            if !vm.is_extensible(trap.target)? && vm.get_prototype_of(trap.target)? != answer.as_object() {
                return Err(vm.violation(
                    trap,
                    None,
                    "proxy target is non-extensible but the trap did not return its actual prototype",
                ));
            }
            Ok(answer.as_object())
        })
    }

    pub(super) fn proxy_set_prototype_of(
        &mut self,
        proxy: Gc<Object>,
        prototype: Option<Gc<Object>>,
    ) -> JsResult<bool> {
        let forwarded = |vm: &mut Vm, target| vm.set_prototype_of(target, prototype);
        self.through_proxy(proxy, "setPrototypeOf", forwarded, |vm, trap| {
            let answer = vm.ask(trap, None, &[prototype.map_or(Value::NULL, Value::object)])?;
            if answer && !vm.is_extensible(trap.target)? && vm.get_prototype_of(trap.target)? != prototype {
                return Err(vm.violation(
                    trap,
                    None,
                    "trap returned truish for setting a new prototype on the non-extensible proxy target",
                ));
            }
            Ok(answer)
        })
    }

    pub(super) fn proxy_is_extensible(&mut self, proxy: Gc<Object>) -> JsResult<bool> {
        self.through_proxy(proxy, "isExtensible", Vm::is_extensible, |vm, trap| {
            let answer = vm.ask(trap, None, &[])?;
            if answer != vm.is_extensible(trap.target)? {
                let complaint =
                    format!("trap result does not reflect extensibility of proxy target (which is '{}')", !answer);
                return Err(vm.violation(trap, None, &complaint));
            }
            Ok(answer)
        })
    }

    pub(super) fn proxy_prevent_extensions(&mut self, proxy: Gc<Object>) -> JsResult<bool> {
        self.through_proxy(proxy, "preventExtensions", Vm::prevent_extensions, |vm, trap| {
            let answer = vm.ask(trap, None, &[])?;
            if answer && vm.is_extensible(trap.target)? {
                return Err(vm.violation(trap, None, "trap returned truish but the proxy target is extensible"));
            }
            Ok(answer)
        })
    }

    pub(super) fn proxy_get_own_property(&mut self, proxy: Gc<Object>, key: Key) -> JsResult<Option<Property>> {
        let forwarded = |vm: &mut Vm, target| vm.get_own_property(target, key);
        self.through_proxy(proxy, "getOwnPropertyDescriptor", forwarded, |vm, trap| {
            let answer = vm.spring(trap, Some(key), &[])?;
            if !answer.is_object() && !answer.is_undefined() {
                return Err(vm.violation(
                    trap,
                    Some(key),
                    "trap returned neither object nor undefined for property '{}'",
                ));
            }
            let present = vm.get_own_property(trap.target, key)?;
            if answer.is_undefined() {
                return vm.check_absence(trap, key, present, "undefined").map(|()| None);
            }
            let is_extensible = vm.is_extensible(trap.target)?;
            let descriptor = vm.to_descriptor(answer)?;
            let claimed = vm.apply_descriptor(&descriptor, None);
            vm.check_claim(trap, key, &vm.descriptor_of(claimed), present, is_extensible)?;
            Ok(Some(claimed))
        })
    }

    /// Throws unless the target's property `present` agrees with what a trap claims about it.
    fn check_claim(
        &mut self,
        trap: Trap,
        key: Key,
        claim: &Descriptor,
        present: Option<Property>,
        is_extensible: bool,
    ) -> JsResult<()> {
        let permanent = present.filter(is_permanent);
        let complaint = if !self.is_compatible(claim, present, is_extensible) {
            "trap result for property '{}' is incompatible with the existing property in the proxy target"
        } else if claim.configurable == Some(false) && permanent.is_none() {
            "trap reported non-configurability for property '{}' which is either non-existent or configurable in the proxy target"
        } else if claim.writable == Some(false)
            && permanent.is_some_and(|property| property.attributes.contains(Attributes::WRITABLE))
        {
            "trap reported property '{}' as non-writable, but it is non-configurable and writable in the proxy target"
        } else {
            return Ok(());
        };
        Err(self.violation(trap, Some(key), complaint))
    }

    pub(super) fn proxy_define(&mut self, proxy: Gc<Object>, key: Key, change: &Descriptor) -> JsResult<bool> {
        let forwarded = |vm: &mut Vm, target| vm.define_own_property(target, key, change);
        self.through_proxy(proxy, "defineProperty", forwarded, |vm, trap| {
            let descriptor = vm.descriptor_object(change);
            if !vm.ask(trap, Some(key), &[descriptor])? {
                return Ok(false);
            }
            let (present, is_extensible) = (vm.get_own_property(trap.target, key)?, vm.is_extensible(trap.target)?);
            vm.check_claim(trap, key, change, present, is_extensible).map(|()| true)
        })
    }

    /// Calls one of the functions in `proxy.js`.
    fn call_proxy_helper<const COUNT: usize>(&mut self, name: &'static str, values: [Value; COUNT]) -> JsResult<Value> {
        let helper = self.library_function(name);
        self.call(helper, Value::UNDEFINED, &values)
    }

    pub(super) fn proxy_has(&mut self, proxy: Gc<Object>, key: Key) -> JsResult<bool> {
        let key = self.key_value(key);
        Ok(self.call_proxy_helper("proxyHas", [proxy.into(), key])? == Value::TRUE)
    }

    /// Throws unless the trap `has` may deny that `target` has `key`.
    pub fn check_has_trap(&mut self, target: Gc<Object>, key: Key) -> JsResult<()> {
        let present = self.get_own_property(target, key)?;
        self.check_absence(Trap::sprung("has", target), key, present, "falsish")
    }

    pub(super) fn proxy_delete(&mut self, proxy: Gc<Object>, key: Key) -> JsResult<bool> {
        let forwarded = |vm: &mut Vm, target| vm.delete(target, key);
        self.through_proxy(proxy, "deleteProperty", forwarded, |vm, trap| {
            if !vm.ask(trap, Some(key), &[])? {
                return Ok(false);
            }
            let present = vm.get_own_property(trap.target, key)?;
            vm.check_absence(trap, key, present, "truish").map(|()| true)
        })
    }

    /// Everything about the target's property for `key`, if that can never change.
    fn fixed_property(&mut self, target: Gc<Object>, key: Key) -> JsResult<Option<Descriptor>> {
        let present = self.get_own_property(target, key)?;
        let fixed = present.filter(|property| !property.attributes.intersects(Attributes::HIDDEN));
        Ok(fixed.map(|property| self.descriptor_of(property)))
    }

    pub(super) fn proxy_get(&mut self, proxy: Gc<Object>, key: Key, receiver: Value) -> JsResult<Value> {
        let key = self.key_value(key);
        self.call_proxy_helper("proxyGet", [proxy.into(), key, receiver])
    }

    /// Throws unless the trap `get` may give `answer` for `key` of `target`.
    pub fn check_get_trap(&mut self, target: Gc<Object>, key: Key, answer: Value) -> JsResult<()> {
        let Some(fixed) = self.fixed_property(target, key)? else { return Ok(()) };
        let actual = fixed.value.or(fixed.getter.filter(|getter| getter.is_undefined()));
        if actual.is_some_and(|actual| !self.same_value(actual, answer)) {
            let complaint = "property '{}' is read-only and non-configurable on the proxy target but the proxy did not return its actual value";
            return Err(self.violation(Trap::sprung("get", target), Some(key), complaint));
        }
        Ok(())
    }

    pub(super) fn proxy_set(&mut self, proxy: Gc<Object>, key: Key, value: Value, receiver: Value) -> JsResult<bool> {
        let key = self.key_value(key);
        Ok(self.call_proxy_helper("proxySet", [proxy.into(), key, value, receiver])? == Value::TRUE)
    }

    /// Throws unless the trap `set` may accept `value` for `key` of `target`.
    pub fn check_set_trap(&mut self, target: Gc<Object>, key: Key, value: Value) -> JsResult<()> {
        let Some(fixed) = self.fixed_property(target, key)? else { return Ok(()) };
        if fixed.setter == Some(Value::UNDEFINED) || fixed.value.is_some_and(|actual| !self.same_value(actual, value)) {
            let complaint =
                "trap returned truish for property '{}' which is read-only and non-configurable in the proxy target";
            return Err(self.violation(Trap::sprung("set", target), Some(key), complaint));
        }
        Ok(())
    }

    /// The object that gets what is defined on `object`: its target, if it is a proxy that plainly has no trap for that.
    pub(super) fn behind_passive_proxy(&self, object: Gc<Object>) -> Gc<Object> {
        let parts = self[object].kind().is_proxy().then(|| self.proxy_contents(object)).flatten();
        let is_passive = |&(_, handler): &(Gc<Object>, Value)| {
            let lacks = |key| self.peek_data(Gc::at(handler.payload()), key) == Some(Value::UNDEFINED);
            lacks(Key::GET_OWN_PROPERTY_DESCRIPTOR) && lacks(Key::DEFINE_PROPERTY)
        };
        parts.filter(is_passive).map(|(target, _)| target).filter(|&it| !self[it].kind().is_proxy()).unwrap_or(object)
    }

    /// Notes that the instruction at `point` has asked a proxy for `key`, if it has.
    #[inline(always)]
    pub(in crate::runtime) fn note_proxy(&mut self, point: CodePoint, object: Value, key: Value) {
        if object.as_object().is_some_and(|object| self.is_trapped(object, Key::from_raw(key)))
            && let Err(position) = self[point.code].proxy_sites.binary_search(&point.pc)
        {
            self[point.code].proxy_sites.insert(position, point.pc);
        }
    }

    /// Whether the instruction at `point` has read, assigned or asked for a property of a proxy.
    pub fn has_met_proxy(&self, point: CodePoint) -> bool {
        self[point.code].proxy_sites.binary_search(&point.pc).is_ok()
    }

    pub(super) fn proxy_own_keys(&mut self, proxy: Gc<Object>) -> JsResult<Vec<Key>> {
        self.through_proxy(proxy, "ownKeys", Vm::own_keys, |vm, trap| {
            let answer = vm.spring(trap, None, &[])?;
            let (mut keys, mut unmatched) = (Vec::new(), FxHashSet::default());
            for name in vm.list_from_array_like(answer)? {
                if !name.is_string() && !name.is_symbol() {
                    return Err(vm.type_error(format!("{} is not a valid property name", vm.describe(name))));
                }
                keys.push(vm.primitive_to_key(name));
            }
            if let Some(&repeated) = keys.iter().find(|&&key| !unmatched.insert(key)) {
                return Err(vm.violation(trap, Some(repeated), "trap returned duplicate entries '{}'"));
            }
            let is_extensible = vm.is_extensible(trap.target)?;
            let mut omitted = None;
            for key in vm.own_keys(trap.target)? {
                let is_required =
                    vm.get_own_property(trap.target, key)?.as_ref().is_some_and(is_permanent) || !is_extensible;
                if !unmatched.remove(&key) && is_required {
                    omitted.get_or_insert(key);
                }
            }
            match omitted {
                Some(_) => Err(vm.violation(trap, omitted, "trap result did not include '{}'")),
                None if is_extensible || unmatched.is_empty() => Ok(keys),
                None => Err(vm.violation(trap, None, "trap returned extra keys but proxy target is non-extensible")),
            }
        })
    }

    /// `[[Call]]` and `[[Construct]]` of the proxy that is the callee.
    pub fn call_proxy(&mut self, call: Args) -> JsResult<Value> {
        let proxy = call.callee.as_object().expect("the callee is a proxy");
        if !call.is_construct() {
            let forwarded = |vm: &mut Vm, target: Gc<Object>| vm.call(target.into(), call.this, call.values);
            return self.through_proxy(proxy, "apply", forwarded, |vm, trap| {
                let list = vm.new_array(call.values);
                vm.spring(trap, None, &[call.this, list.into()])
            });
        }
        let forwarded = |vm: &mut Vm, target: Gc<Object>| vm.construct(target.into(), call.values, call.new_target);
        self.through_proxy(proxy, "construct", forwarded, |vm, trap| {
            let list = vm.new_array(call.values);
            let result = vm.spring(trap, None, &[list.into(), call.new_target])?;
            if result.is_object() {
                Ok(result)
            } else {
                Err(vm.type_error("proxy [[Construct]] must return an object"))
            }
        })
    }
}
