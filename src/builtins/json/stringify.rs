//! `JSON.stringify`.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{plain_length, special_bytes};
use crate::builtins::string::code_point_at;
use crate::heap::{Attributes, CellKind, Chars, Gc, Key, Kinds, Object, StringBuilder, Value};
use crate::runtime::{Args, JsResult, Vm, number};

const MAX_INDENT: usize = 10;

struct Writer {
    out: Box<StringBuilder>,
    replacer: Option<Value>,
    /// The only keys of objects to write.
    allowed: Option<Vec<Key>>,
    indent: StringBuilder,
    /// The objects that are being written, outermost first.
    open: SmallVec<[Gc<Object>; 16]>,
    /// That of the value that is being written.
    latest_key: Option<Key>,
}

#[inline(always)]
fn quote(out: &mut StringBuilder, text: Chars) {
    if let Chars::Latin1(bytes) = text
        && out.push_quoted_if(bytes, |word| special_bytes(word) == 0)
    {
        return;
    }
    out.push(b'"'.into());
    if plain_length(text, true) == text.len() {
        out.push_chars(text)
    } else {
        escape(out, text)
    }
    out.push(b'"'.into());
}

#[inline(never)]
fn escape(out: &mut StringBuilder, text: Chars) {
    let mut start = 0;
    loop {
        let rest = text.slice(start..text.len());
        let plain = plain_length(rest, true);
        out.push_chars(rest.slice(0..plain));
        let Some(code) = code_point_at(rest, plain) else { break };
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
    #[inline(always)]
    fn resolve(&mut self, vm: &mut Vm, holder: Value, key: Key, value: Value) -> JsResult<Option<Value>> {
        self.latest_key = Some(key);
        let is_plain = match value.as_object() {
            Some(object) => {
                matches!(vm[object].kind(), CellKind::Object | CellKind::Array)
                    && vm.has_cached(object, Key::TO_JSON) == Some(false)
            }
            None => (Kinds::NUMBER | Kinds::STRING | Kinds::BOOLEAN | Kinds::NULL).intersects(value.kind()),
        };
        if is_plain && self.replacer.is_none() { Ok(Some(value)) } else { self.convert(vm, holder, key, value) }
    }

    #[inline(never)]
    fn convert(&mut self, vm: &mut Vm, holder: Value, key: Key, mut value: Value) -> JsResult<Option<Value>> {
        vm.pin_value(value);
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

    #[inline(always)]
    fn write(&mut self, vm: &mut Vm, value: Value) -> JsResult<()> {
        match (value.as_object(), value.as_string()) {
            (Some(object), _) => return vm.recurse(|vm| vm.scope(|vm| self.write_container(vm, object))),
            (_, Some(string)) => quote(&mut self.out, vm.chars(string)),
            _ if let Some(integer) = value.as_int32() => self.write_integer(integer),
            _ if let Some(flag) = value.as_boolean() => {
                self.out.push_chars(Chars::Latin1(if flag { b"true" } else { b"false" }))
            }
            _ if value.is_bigint() => return Err(vm.type_error("Do not know how to serialize a BigInt")),
            _ if value.as_double().is_some_and(|number| !number.is_finite()) => self.out.push_str("null"),
            _ => vm.append_string(&mut self.out, value)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn write_integer(&mut self, integer: i32) {
        number::with_digits(integer.into(), 10, |text| self.out.push_chars(Chars::Latin1(text)));
    }

    #[inline]
    fn break_line(&mut self) {
        if !self.indent.chars().is_empty() {
            self.out.push(b'\n'.into());
            self.open.iter().for_each(|_| self.out.push_chars(self.indent.chars()));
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

    #[inline(never)]
    fn write_container(&mut self, vm: &mut Vm, object: Gc<Object>) -> JsResult<()> {
        vm.pin(object);
        if self.open.contains(&object) {
            let class = vm.constructor_name(object).unwrap_or_else(|| "Object".into());
            let key = self.latest_key.map_or(String::new(), |key| match key.as_index() {
                Some(index) => format!("index {index}"),
                None => format!("property '{}'", vm.key_text(key)),
            });
            let detail = format!("--> starting at object with constructor '{class}'\n    --- {key} closes the circle");
            return Err(vm.type_error(format!("Converting circular structure to JSON\n    {detail}")));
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
            let present = vm.dense_elements(array).and_then(|values| values.get(index as usize).copied());
            match present.and_then(Value::as_int32).filter(|_| self.replacer.is_none()) {
                Some(integer) => self.write_integer(integer),
                None => vm.scope(|vm| {
                    let (key, value) = (vm.index_key(index), vm.get_index(array, index)?);
                    let value = self.resolve(vm, array.into(), key, value)?;
                    self.write(vm, value.unwrap_or(Value::NULL))
                })?,
            }
            if self.out.is_too_long() {
                return Err(vm.invalid_string_length());
            }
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
                let value = if is_direct { vm.load(object, field.place) } else { vm.get_cached(object.into(), key)? };
                self.write_property(vm, object, key, value, start)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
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
        match key.as_string() {
            Some(name) => quote(&mut self.out, vm.flat_chars(name)),
            None => quote(&mut self.out, Chars::Latin1(vm.key_text(key).as_bytes())),
        }
        self.out.push(b':'.into());
        if !self.indent.chars().is_empty() {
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
    let (indent, open) = Default::default();
    let mut writer = Writer { out: vm.borrow_builder(), replacer: None, allowed: None, indent, open, latest_key: None };
    let mut holder = Value::UNDEFINED;
    if vm.is_callable(replacer) {
        (writer.replacer, holder) = (Some(replacer), vm.new_record(&[(Key::EMPTY, value)]).into());
    } else if let (Some(list), true) = (replacer.as_object(), vm.is_array(replacer)?) {
        writer.allowed = Some(allowed_keys(vm, list)?);
    }
    let space = unwrap(vm, args.get(2))?;
    let indent = match space.as_string() {
        Some(text) => vm.chars(text),
        None => {
            Chars::Latin1(&[b' '; MAX_INDENT][..space.as_number().map_or(0, |count| MAX_INDENT.min(count as usize))])
        }
    };
    writer.indent.push_chars(indent.slice(0..indent.len().min(MAX_INDENT)));
    let Some(value) = writer.resolve(vm, holder, Key::EMPTY, value)? else { return Ok(Value::UNDEFINED) };
    writer.write(vm, value)?;
    vm.build_borrowed(writer.out).map(Value::string)
}
