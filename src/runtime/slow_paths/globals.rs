//! Reads and assigns global names.

use std::mem::offset_of;

use super::Outcome;
use crate::bytecode::Op;
use crate::heap::{Attributes, Context, Gc, Key, Property, PropertyCell, Value};
use crate::runtime::{CodePoint, GlobalLexical, GlobalSlot, Intrinsic, JsResult, SharedCode, Thrown, Vm};

/// Names that snippets from other hosts use.
const FOREIGN_GLOBALS: &[&str] = &[
    "require",
    "process",
    "module",
    "exports",
    "global",
    "__dirname",
    "Buffer",
    "setImmediate",
    "document",
    "window",
    "self",
    "navigator",
    "alert",
    "localStorage",
    "requestAnimationFrame",
    "fetch",
    "URL",
    "URLSearchParams",
    "TextEncoder",
    "TextDecoder",
    "structuredClone",
    "atob",
    "btoa",
    "crypto",
];

/// What a global name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalBinding {
    Lexical(GlobalLexical),
    /// An own cell of the global object, or for a builtin of its private scope. It may be absent or an accessor.
    Cell(Gc<PropertyCell>),
}

/// Standard globals that are not built.
const LEFT_OUT_GLOBALS: [&str; 5] = ["Intl", "Temporal", "Atomics", "SharedArrayBuffer", "WebAssembly"];

impl Vm {
    /// What `name` stands for in `code`. It may install a builtin, but runs no code.
    pub fn resolve_global(&mut self, code: Gc<SharedCode>, name: Key) -> GlobalBinding {
        self.in_realm(self[code].realm, |vm| {
            // Compiled scripts reach the library's helpers by internal names.
            let helper = name.as_symbol().and_then(|symbol| vm[symbol].description).map(|text| vm.string_text(text));
            let name = helper.as_ref().map_or(name, |helper| vm.key(helper.trim_start_matches("$$")));
            let holder = if vm[code].bytecode().source.is_builtin || helper.is_some() {
                vm.materialize_builtin_name(name);
                vm.intrinsic(Intrinsic::BuiltinScope)
            } else if let Some(lexical) = vm.realm(vm.realm).lexical(name) {
                return GlobalBinding::Lexical(lexical);
            } else {
                vm.global_object()
            };
            vm.materialize_property(holder, name);
            GlobalBinding::Cell(vm.ensure_cell(holder, name))
        })
    }

    /// With strong feedback, the line of the last assignment that made less known about the global `name`.
    pub fn line_of_reassignment(&self, name: Key) -> Option<u32> {
        self.reassignments.get(&self.key_text(name)).copied()
    }

    #[cold]
    fn note_reassignment(&mut self, point: CodePoint) {
        if self.options.strong_feedback {
            let (name, location) = (self.key_text(self.name_at(point)), self.location_of(point));
            self.reassignments.insert(name, location.source.position(location.span.start).line);
        }
    }

    /// Resolves the name of the instruction at `point`, and caches the answer if it is a plain value.
    fn resolve_and_cache(&mut self, point: CodePoint) -> (Key, GlobalBinding) {
        let (name, site) = (self.name_at(point), self.site_at(point));
        let binding = self.resolve_global(point.code, name);
        let (holder, offset, field) = match binding {
            GlobalBinding::Lexical(GlobalLexical { context, slot, field }) => {
                (Some(context.erase()), Context::SLOTS_OFFSET + 8 * slot, Some(field))
            }
            GlobalBinding::Cell(cell) => {
                let is_data = !self[cell].is_absent() && !self[cell].attributes.contains(Attributes::ACCESSOR);
                (is_data.then_some(cell.erase()), offset_of!(PropertyCell, value) as u32, None)
            }
        };
        let value_offset = holder.map_or(0, |holder| holder.offset() + offset);
        *self[point.code].slot_mut(site) = GlobalSlot { value_offset, holder, field, has_run: 1 };
        (name, binding)
    }

    #[inline(always)]
    pub(in crate::runtime) fn load_global_cached(&self, slot: &GlobalSlot) -> Option<Value> {
        (slot.value_offset != 0).then(|| self.value_at(slot.value_offset, 0)).filter(|value| !value.is_hole())
    }

    /// Does a store that the slot covers, if it breaks no assumption.
    #[inline(always)]
    pub(in crate::runtime) fn store_global_cached(&mut self, slot: &GlobalSlot, value: Value) -> Option<()> {
        let holder = slot.holder?;
        let Some(field) = slot.field else { return self.store_cell_quietly(holder.cast(), value) };
        // A binding that was overwritten is no `const`, and has left its dead zone.
        let index = (slot.value_offset - holder.offset() - Context::SLOTS_OFFSET) / 8;
        (self[field].is_overwritten && self.field_admits(field, value))
            .then(|| self.set_context_slot(holder.cast(), index, value))
    }

    /// `LoadGlobal`.
    pub fn load_global(&mut self, point: CodePoint) -> JsResult<Outcome> {
        let Op::LoadGlobal { inside_typeof, site, .. } = self.op_at(point) else { unreachable!("no global load") };
        if let Some(value) = self.load_global_cached(self[point.code].slot(site)) {
            return Ok(Outcome::Value(value));
        }
        self.at(point, |vm| {
            let (name, global) = (vm.name_at(point), vm.global_object());
            let load_inherited = |vm: &mut Vm| match vm.has_property(global, name)? {
                true => vm.load_generically(global.into(), name, global.into()),
                false if inside_typeof => Ok(Outcome::Value(Value::UNDEFINED)),
                false => Err(vm.not_defined(name)),
            };
            if vm.is_one_missing_global_too_many(point.code, name) {
                vm[point.code].slot_mut::<GlobalSlot>(site).has_run = 1;
                return load_inherited(vm);
            }
            let cell = match vm.resolve_and_cache(point).1 {
                GlobalBinding::Lexical(lexical) => return vm.read_lexical(point, lexical).map(Outcome::Value),
                GlobalBinding::Cell(cell) => &vm[cell],
            };
            match Property::new(cell.value, cell.attributes).accessors().map(|pair| vm[pair].getter) {
                Some(Value::UNDEFINED) => Ok(Outcome::Value(Value::UNDEFINED)),
                Some(function) => Ok(Outcome::Call { function, receiver: global.into(), argument: None }),
                None if !cell.is_absent() => Ok(Outcome::Value(cell.value)),
                None => load_inherited(vm),
            }
        })
    }

    /// An absent cell lasts for good, and `eval` can ask for ever more names.
    fn is_one_missing_global_too_many(&mut self, code: Gc<SharedCode>, name: Key) -> bool {
        let global = self.global_object();
        self.is_too_crowded_for(global, name)
            && name.as_string().is_some()
            && !self[code].bytecode().source.is_builtin
            && self.realm(self.realm).lexical(name).is_none()
    }

    /// `StoreGlobal`.
    pub fn store_global(&mut self, point: CodePoint, value: Value) -> JsResult<Outcome> {
        let slot: GlobalSlot = *self[point.code].slot(self.site_at(point));
        if self.store_global_cached(&slot, value).is_some() {
            return Ok(Outcome::DONE);
        }
        self.at(point, |vm| {
            let (name, cell) = match slot
                .holder
                .filter(|&holder| slot.field.is_none() && vm[holder.cast::<PropertyCell>()].is_writable())
            {
                Some(cell) => (vm.name_at(point), cell.cast()),
                None => match vm.resolve_and_cache(point) {
                    (_, GlobalBinding::Lexical(lexical)) => return vm.assign_lexical(point, lexical, value),
                    (name, GlobalBinding::Cell(cell)) => (name, cell),
                },
            };
            let (global, is_strict, is_absent) = (vm.global_object(), vm.is_strict_at(point), vm[cell].is_absent());
            let setter = Property::new(vm[cell].value, vm[cell].attributes).accessors().map(|pair| vm[pair].setter);
            if let Some(function) = setter.filter(|setter| !setter.is_undefined()) {
                return Ok(Outcome::Call { function, receiver: global.into(), argument: Some(value) });
            }
            vm.pin_value(value);
            if !is_absent && vm[cell].is_writable() {
                let known = (vm[cell].state, vm[cell].kinds);
                vm.store_cell(cell, value);
                if known != (vm[cell].state, vm[cell].kinds) {
                    vm.note_reassignment(point);
                }
            } else if is_absent && is_strict && !vm.has_property(global, name)? {
                return Err(vm.not_defined(name));
            } else {
                vm.set_value(global.into(), name, value, is_strict)?;
            }
            Ok(Outcome::DONE)
        })
    }

    fn read_lexical(&mut self, point: CodePoint, lexical: GlobalLexical) -> JsResult<Value> {
        let value = self.context_slot(lexical.context, lexical.slot);
        if value.is_hole() { Err(self.throw_uninitialized(point)) } else { Ok(value) }
    }

    fn assign_lexical(&mut self, point: CodePoint, lexical: GlobalLexical, value: Value) -> JsResult<Outcome> {
        self.read_lexical(point, lexical)?;
        if !self[lexical.field].attributes.contains(Attributes::WRITABLE) {
            return Err(self.type_error("Assignment to constant variable."));
        }
        let known = (self[lexical.field].is_overwritten, self[lexical.field].kinds);
        self.note_overwrite(lexical.field, value);
        if known != (self[lexical.field].is_overwritten, self[lexical.field].kinds) {
            self.note_reassignment(point);
        }
        self.set_context_slot(lexical.context, lexical.slot, value);
        Ok(Outcome::DONE)
    }

    #[cold]
    pub(in crate::runtime) fn not_defined(&mut self, name: Key) -> Thrown {
        let name = self.key_text(name);
        let hint = match FOREIGN_GLOBALS.contains(&name.as_str()) {
            true => {
                " (this host offers console, print, performance.now, queueMicrotask and timers, and no files, network or page)"
            }
            false if LEFT_OUT_GLOBALS.contains(&name.as_str()) => " (Fanlight leaves it out)",
            false => "",
        };
        self.reference_error(format!("{name} is not defined{hint}"))
    }
}
