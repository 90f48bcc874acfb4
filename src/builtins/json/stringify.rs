//! `JSON.stringify`.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::builtins::string::code_point_at;
use crate::heap::{Attributes, CellKind, Chars, Gc, Key, Object, StringBuilder, Value};
use crate::runtime::{Args, JsResult, Vm};

const MAX_INDENT: usize = 10;

#[derive(Default)]
struct Writer {
    out: StringBuilder,
    replacer: Option<Value>,
    /// The only keys of objects to write.
    allowed: Option<Vec<Key>>,
    indent: Vec<u16>,
    /// The objects that are being written, outermost first.
    open: Vec<Gc<Object>>,
}

fn quote(out: &mut StringBuilder, text: Chars) {
    let is_special = |unit: u16| matches!(unit, ..0x20 | 0x22 | 0x5C | 0xD800..=0xDFFF);
    out.push(b'"'.into());
    let mut start = 0;
    loop {
        let rest = text.slice(start..text.len());
        let plain = match rest {
            Chars::Latin1(units) => units.iter().position(|&unit| is_special(unit.into())),
            Chars::Utf16(units) => units.iter().position(|&unit| is_special(unit)),
        };
        out.push_chars(rest.slice(0..plain.unwrap_or(rest.len())));
        let Some((plain, code)) = plain.and_then(|plain| Some((plain, code_point_at(rest, plain)?))) else { break };
        match code {
            8 => out.push_str("\\b"),
            9 => out.push_str("\\t"),
            10 => out.push_str("\\n"),
            12 => out.push_str("\\f"),
            13 => out.push_str("\\r"),
            0x22 => out.push_str("\\\""),
            0x5C => out.push_str("\\\\"),
            0x1_0000.. => out.push_code_point(code),
            _ => out.push_str(&format!("\\u{code:04x}")),
        }
        start += plain + 1 + usize::from(code > 0xFFFF);
    }
    out.push(b'"'.into());
}

/// The primitive of a wrapper, by the conversion that it may have overridden.
fn unwrap(vm: &mut Vm, value: Value) -> JsResult<Value> {
    match value.as_object().map(|object| (object, vm[object].kind())) {
        Some((_, CellKind::NumberObject)) => vm.to_number(value).map(Value::number),
        Some((_, CellKind::StringObject)) => vm.to_string(value).map(Value::string),
        Some((object, CellKind::BooleanObject | CellKind::BigIntObject)) => Ok(vm.wrapped_value(object)),
        _ => Ok(value),
    }
}

impl Writer {
    /// What stands for `value`, which is `holder[key]`; `None` if it is to be left out.
    #[inline]
    fn resolve(&mut self, vm: &mut Vm, holder: Value, key: Key, mut value: Value) -> JsResult<Option<Value>> {
        if value.is_object() || value.is_bigint() {
            let convert = vm.get_cached(value, Key::TO_JSON)?;
            if vm.is_callable(convert) {
                let name = vm.key_value(key);
                value = vm.call(convert, value, &[name])?;
            }
        }
        if let Some(replacer) = self.replacer {
            let name = vm.key_value(key);
            value = vm.call(replacer, holder, &[name, value])?;
        }
        let value = unwrap(vm, value)?;
        Ok((!value.is_undefined() && !value.is_symbol() && !vm.is_callable(value)).then_some(value))
    }

    fn write(&mut self, vm: &mut Vm, value: Value) -> JsResult<()> {
        match (value.as_object(), value.as_string()) {
            (Some(object), _) => return vm.recurse(|vm| vm.scope(|vm| self.write_container(vm, object))),
            (_, Some(string)) => quote(&mut self.out, vm.chars(string)),
            _ if value.is_bigint() => return Err(vm.type_error("Do not know how to serialize a BigInt")),
            _ if value.as_double().is_some_and(|number| !number.is_finite()) => self.out.push_str("null"),
            _ => vm.append_string(&mut self.out, value)?,
        }
        Ok(())
    }

    #[inline]
    fn break_line(&mut self) {
        if !self.indent.is_empty() {
            self.out.push(b'\n'.into());
            self.open.iter().for_each(|_| self.out.push_chars(Chars::Utf16(&self.indent)));
        }
    }

    /// Starts an item of the container whose items start at `start`.
    #[inline]
    fn separate(&mut self, start: usize) {
        if self.out.chars().len() > start {
            self.out.push(b','.into());
        }
        self.break_line();
    }

    fn write_container(&mut self, vm: &mut Vm, object: Gc<Object>) -> JsResult<()> {
        if self.open.contains(&object) {
            return Err(vm.type_error("Converting circular structure to JSON"));
        }
        let is_array = vm.is_array(object.into())?;
        self.out.push(if is_array { b'[' } else { b'{' }.into());
        self.open.push(object);
        let start = self.out.chars().len();
        if is_array { self.write_elements(vm, object, start) } else { self.write_properties(vm, object, start) }?;
        self.open.pop();
        if self.out.chars().len() > start {
            self.break_line();
        }
        self.out.push(if is_array { b']' } else { b'}' }.into());
        Ok(())
    }

    fn write_elements(&mut self, vm: &mut Vm, array: Gc<Object>, start: usize) -> JsResult<()> {
        for index in 0..vm.length_of_array_like(array)? {
            self.separate(start);
            vm.scope(|vm| {
                let key = vm.index_key(index);
                let value = vm.get(array, key)?;
                let value = self.resolve(vm, array.into(), key, value)?;
                self.write(vm, value.unwrap_or(Value::NULL))
            })?;
            vm.poll()?;
        }
        Ok(())
    }

    fn write_properties(&mut self, vm: &mut Vm, object: Gc<Object>, start: usize) -> JsResult<()> {
        if self.allowed.is_some() || !vm.has_only_fields(object) {
            for key in self.allowed.clone().map_or_else(|| vm.enumerable_own_names(object), Ok)? {
                vm.get(object, key).and_then(|value| self.write_property(vm, object, key, value, start))?;
            }
            return Ok(());
        }
        let shape = vm[object].shape();
        vm.pin(shape);
        for position in 0..vm[shape].field_count.into() {
            let field = &vm[vm.field_at(shape, position)];
            let (key, attributes) = (field.key, field.attributes);
            if attributes.contains(Attributes::ENUMERABLE) && key.as_string().is_some() {
                let is_direct = vm[object].shape() == shape && !attributes.contains(Attributes::ACCESSOR);
                let value = if is_direct { vm.load(object, field.place) } else { vm.get(object, key)? };
                vm.pin_value(value);
                self.write_property(vm, object, key, value, start)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn write_property(
        &mut self,
        vm: &mut Vm,
        object: Gc<Object>,
        key: Key,
        value: Value,
        start: usize,
    ) -> JsResult<()> {
        let Some(value) = self.resolve(vm, object.into(), key, value)? else { return Ok(()) };
        self.separate(start);
        let name = vm.key_value(key);
        self.write(vm, name)?;
        self.out.push(b':'.into());
        if !self.indent.is_empty() {
            self.out.push(b' '.into());
        }
        self.write(vm, value)
    }
}

fn allowed_keys(vm: &mut Vm, list: Gc<Object>) -> JsResult<Vec<Key>> {
    let mut keys = IndexSet::<Key, FxBuildHasher>::default();
    for index in 0..vm.length_of_array_like(list)? {
        let item = vm.get_index(list, index)?;
        let is_wrapper =
            |object: Gc<Object>| matches!(vm[object].kind(), CellKind::StringObject | CellKind::NumberObject);
        if item.is_string() || item.is_number() || item.as_object().is_some_and(is_wrapper) {
            let name = vm.to_string(item)?;
            keys.insert(vm.string_key(name));
        }
    }
    keys.iter().for_each(|key| _ = vm.pin_value(key.raw()));
    Ok(keys.into_iter().collect())
}

pub(super) fn stringify(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (value, replacer) = (args.get(0), args.get(1));
    let mut writer = Writer { out: StringBuilder::with_capacity(256), ..Writer::default() };
    let mut holder = Value::UNDEFINED;
    if vm.is_callable(replacer) {
        (writer.replacer, holder) = (Some(replacer), vm.new_record(&[(Key::EMPTY, value)]).into());
    } else if let (Some(list), true) = (replacer.as_object(), vm.is_array(replacer)?) {
        writer.allowed = Some(allowed_keys(vm, list)?);
    }
    let space = unwrap(vm, args.get(2))?;
    writer.indent = match space.as_string() {
        Some(text) => vm.chars(text).iter().take(MAX_INDENT).collect(),
        None => vec![b' '.into(); space.as_number().map_or(0, |count| MAX_INDENT.min(count as usize))],
    };
    let Some(value) = writer.resolve(vm, holder, Key::EMPTY, value)? else { return Ok(Value::UNDEFINED) };
    writer.write(vm, value)?;
    vm.build_string(&writer.out).map(Value::string)
}
