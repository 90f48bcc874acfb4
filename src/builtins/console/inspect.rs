//! Shows any value the way that Node's `console.log` does. It calls no getter but that of a tag.

use std::fmt::Write;

use super::layout::{LINE_WIDTH, Listing};
use crate::builtins::iterators::CollectionIterator;
use crate::bytecode::FunctionKind;
use crate::heap::{
    Array, ArrayBuffer, Attributes, CellKind, Function, Gc, Key, Object, Property, Table, TypedArray, Value,
};
use crate::runtime::{JsResult, Vm};

const MAX_ITEMS: usize = 100;
const MAX_BYTES: usize = 50;
const MAX_CHARACTERS: usize = 10_000;
/// An object that holds this many levels of others is never put on one line.
const MAX_LEVELS_ON_A_LINE: usize = 3;

/// The value as text, with objects shown down to `depth` levels inside it.
pub fn inspect(vm: &mut Vm, value: Value, depth: usize) -> JsResult<String> {
    Inspector { max_depth: depth, path: Vec::new(), cyclic: Vec::new(), latest_depth: 0 }.value(vm, value)
}

struct Inspector {
    max_depth: usize,
    /// The objects that are being shown, outermost first.
    path: Vec<Gc<Object>>,
    /// The objects that were found inside themselves.
    cyclic: Vec<Gc<Object>>,
    /// How deep the object that was opened last is.
    latest_depth: usize,
}

fn quote(text: &[u16]) -> String {
    let mark = ['\'', '"', '`'].into_iter().find(|&mark| !text.contains(&(mark as u16))).unwrap_or('\'');
    let mut quoted = String::from(mark);
    for decoded in char::decode_utf16(text.iter().copied()) {
        let Ok(character) = decoded.map_err(|lone| write!(quoted, "\\u{:04x}", lone.unpaired_surrogate())) else {
            continue;
        };
        match "\n\t\r\u{8}\u{c}\\".find(character) {
            Some(position) => quoted.extend(['\\', b"ntrbf\\"[position].into()]),
            None if character == mark => quoted.extend(['\\', mark]),
            None if character.is_control() => _ = write!(quoted, "\\x{:02X}", u32::from(character)),
            None => quoted.push(character),
        }
    }
    quoted.push(mark);
    quoted
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Notes how many of `total` items were left out, if any were.
fn note_more(entries: &mut Vec<String>, total: usize, shown: usize) {
    entries.extend((total > shown).then(|| format!("... {}", counted(total - shown, "more item"))));
}

fn has_brackets(kind: CellKind) -> bool {
    kind == CellKind::Array || kind.is_typed_array()
}

pub fn table_of(vm: &Vm, collection: Gc<Object>) -> Option<Gc<Table>> {
    matches!(vm[collection].kind(), CellKind::Map | CellKind::Set)
        .then(|| vm.wrapped_value(collection).as_internal())?
}

fn length_of(vm: &Vm, object: Gc<Object>) -> Option<u32> {
    match vm[object].kind() {
        CellKind::Array => Some(vm[object.cast::<Array>()].length),
        kind if kind.is_typed_array() => Some(vm[object.cast::<TypedArray>()].length),
        _ => table_of(vm, object).map(|table| vm[table].len()),
    }
}

/// The name of the nearest class that the object is an instance of.
fn class_name(vm: &Vm, object: Gc<Object>) -> Option<String> {
    vm.prototype_of(object).map(|prototype| vm.constructor_name(prototype).unwrap_or_else(|| "Object".to_owned()))
}

fn function_summary(vm: &Vm, function: Gc<Function>) -> String {
    let kind = vm[vm.code_of(function)].try_bytecode().map(|bytecode| bytecode.kind);
    let name = vm.function_name(function);
    if matches!(kind, Some(FunctionKind::BaseClassConstructor | FunctionKind::DerivedClassConstructor)) {
        let parent = vm.prototype_of(function.as_object()).and_then(|parent| vm.as_callable(parent.into()));
        let parent = parent.map(|parent| vm.function_name(parent)).filter(|parent| !parent.is_empty());
        let name = if name.is_empty() { "(anonymous)" } else { &name };
        return format!("[class {name}{}]", parent.map_or(String::new(), |parent| format!(" extends {parent}")));
    }
    let class = class_name(vm, function.as_object()).unwrap_or_else(|| "Function".to_owned());
    if name.is_empty() { format!("[{class} (anonymous)]") } else { format!("[{class}: {name}]") }
}

impl Inspector {
    fn indentation(&self) -> usize {
        2 * self.path.len()
    }

    fn value(&mut self, vm: &mut Vm, value: Value) -> JsResult<String> {
        if let Some(object) = value.as_object() {
            return vm.scope(|vm| vm.recurse(|vm| self.object(vm, object)));
        }
        Ok(if let Some(string) = value.as_string() {
            let (length, shown) = (vm[string].length() as usize, (vm[string].length() as usize).min(MAX_CHARACTERS));
            let text = vm.chars(string).slice(0..shown).to_vec();
            let is_long = text.len() > 16 && text.len() + self.indentation() + 4 > LINE_WIDTH;
            let lines: Vec<String> = if is_long {
                text.split_inclusive(|&unit| unit == u16::from(b'\n')).map(quote).collect()
            } else {
                vec![quote(&text)]
            };
            let rest = (length > shown).then(|| format!("... {}", counted(length - shown, "more character")));
            lines.join(&format!(" +\n{}", " ".repeat(self.indentation() + 2))) + &rest.unwrap_or_default()
        } else if let Some(bigint) = value.as_bigint() {
            format!("{}n", vm.bigint(bigint))
        } else if value == Value::double(-0.0) {
            "-0".to_owned()
        } else {
            vm.describe(value)
        })
    }

    fn object(&mut self, vm: &mut Vm, mut object: Gc<Object>) -> JsResult<String> {
        vm.pin(object);
        vm.poll()?;
        while vm[object].kind().is_proxy() {
            let Some((target, _)) = vm.proxy_contents(object) else { return Ok("<Revoked Proxy>".to_owned()) };
            object = vm.pin(target);
        }
        if self.path.contains(&object) {
            self.cyclic.extend((!self.cyclic.contains(&object)).then_some(object));
            return Ok(format!("[Circular *{}]", self.cycle_number(object).unwrap_or_default()));
        }

        let kind = vm[object].kind();
        let summary = self.summary(vm, object)?;
        let keys = shown_keys(vm, object);
        let (open, closing) = if has_brackets(kind) { ('[', ']') } else { ('{', '}') };
        let heading = summary.clone().map_or_else(|| heading(vm, object), Ok)?;
        let opening = format!("{heading} {open}").trim_start().to_owned();
        let depth = self.path.len();
        let has_contents = !keys.is_empty() || length_of(vm, object).is_some_and(|length| length > 0);
        if depth > self.max_depth && has_contents {
            return Ok(format!("[{}]", class_name(vm, object).unwrap_or_else(|| "Object: null prototype".to_owned())));
        }

        self.path.push(object);
        let previous_depth = std::mem::replace(&mut self.latest_depth, depth);
        let mut entries = self.items(vm, object)?;
        let is_cut_short = entries.last().is_some_and(|last| last.starts_with("... "));
        for &key in &keys {
            entries.extend(self.property(vm, object, key)?);
        }
        self.path.pop();
        if entries.is_empty() {
            self.latest_depth = previous_depth;
            return Ok(summary.unwrap_or_else(|| format!("{opening}{closing}")));
        }

        let reference = self.cycle_number(object).map_or(String::new(), |number| format!("<ref *{number}> "));
        let count = entries.len() - usize::from(is_cut_short);
        let mut listing = Listing { opening: reference + &opening, closing, entries, indentation: self.indentation() };
        let is_number = |value: Value| value.is_number() || value.is_bigint();
        let holds_numbers = (0..listing.entries.len() as u32).all(|index| {
            vm.peek_own_property(object, Key::index(index)).is_some_and(|element| is_number(element.value))
        });
        let has_columns = has_brackets(kind) && listing.make_columns(count, holds_numbers);
        let is_shallow = self.latest_depth < depth + MAX_LEVELS_ON_A_LINE;
        Ok((is_shallow && !has_columns)
            .then(|| listing.on_one_line())
            .flatten()
            .unwrap_or_else(|| listing.on_many_lines()))
    }

    fn cycle_number(&self, object: Gc<Object>) -> Option<usize> {
        self.cyclic.iter().position(|&known| known == object).map(|position| position + 1)
    }

    /// What stands for an object that needs no braces unless it has properties.
    fn summary(&mut self, vm: &mut Vm, object: Gc<Object>) -> JsResult<Option<String>> {
        use CellKind::{BigIntObject, BooleanObject, NumberObject, StringObject, SymbolObject};
        let result_of = |vm: &mut Vm, method: &str| {
            let key = vm.key(method);
            vm.invoke(object.into(), key, &[]).and_then(|text| super::text_of(vm, text))
        };
        Ok(Some(match vm[object].kind() {
            kind if kind.is_callable() => function_summary(vm, object.cast()),
            kind @ (BooleanObject | NumberObject | StringObject | SymbolObject | BigIntObject) => {
                let primitive = vm.wrapped_value(object);
                format!("[{}: {}]", kind.name().trim_end_matches("Object"), self.value(vm, primitive)?)
            }
            CellKind::Date if vm.wrapped_value(object).as_number().is_some_and(f64::is_nan) => {
                "Invalid Date".to_owned()
            }
            CellKind::Date => result_of(vm, "toISOString")?,
            CellKind::RegExp => result_of(vm, "toString")?,
            CellKind::Error => {
                let stack = vm.stack_of(object).as_string().map(|stack| vm.string_text(stack));
                let text = stack.unwrap_or_else(|| vm.error_heading(object));
                let name = text.split([':', '\n']).next().unwrap_or_default();
                let text = match class_name(vm, object).filter(|class| name.ends_with("Error") && !name.contains(class))
                {
                    Some(class) if class.contains(name) => text.replacen(name, &class, 1),
                    Some(class) => text.replacen(name, &format!("{class} [{name}]"), 1),
                    None => text,
                };
                let text = if text.contains("\n    at ") { text } else { format!("[{text}]") };
                text.replace('\n', &format!("\n{}", " ".repeat(self.indentation())))
            }
            _ => return Ok(None),
        }))
    }

    /// The entries that come before the named properties.
    fn items(&mut self, vm: &mut Vm, object: Gc<Object>) -> JsResult<Vec<String>> {
        let mut entries = Vec::new();
        match vm[object].kind() {
            kind if has_brackets(kind) => return self.elements(vm, object),
            CellKind::WeakMap | CellKind::WeakSet => entries.push("<items unknown>".to_owned()),
            CellKind::ArrayBuffer => {
                let bytes = vm.buffer_bytes(object.cast::<ArrayBuffer>());
                let mut digits: Vec<String> = bytes.iter().take(MAX_BYTES).map(|byte| format!("{byte:02x}")).collect();
                digits.extend(
                    (bytes.len() > MAX_BYTES).then(|| format!("... {}", counted(bytes.len() - MAX_BYTES, "more byte"))),
                );
                entries.push(format!("[Uint8Contents]: <{}>", digits.join(" ")));
                entries.push(format!("[byteLength]: {}", bytes.len()));
            }
            CellKind::DataView => {
                let view = &vm[object.cast::<TypedArray>()];
                let buffer = view.buffer.into();
                entries.push(format!("[byteLength]: {}", view.length));
                entries.push(format!("[byteOffset]: {}", view.byte_offset));
                entries.push(format!("[buffer]: {}", self.value(vm, buffer)?));
            }
            _ => entries.extend(self.promise_state(vm, object)?),
        }
        if let Some(iterator) = CollectionIterator::of(vm, object) {
            let rest = vm.new_array(&[]);
            iterator.append_rest(vm, rest);
            entries = self.elements(vm, rest.as_object())?;
        }
        if let Some(table) = table_of(vm, object) {
            let pairs: Vec<Value> =
                vm.table_entries(table).take(MAX_ITEMS).flat_map(|(_, key, value)| [key, value]).collect();
            vm.new_list_from(&pairs);
            for pair in pairs.chunks(2) {
                let key = self.value(vm, pair[0])?;
                entries.push(if vm[object].kind() == CellKind::Set {
                    key
                } else {
                    format!("{key} => {}", self.value(vm, pair[1])?)
                });
            }
            note_more(&mut entries, vm[table].len() as usize, MAX_ITEMS);
        }
        Ok(entries)
    }

    fn promise_state(&mut self, vm: &mut Vm, object: Gc<Object>) -> JsResult<Option<String>> {
        let [state, result] = ["promiseState", "promiseResult"].map(|name| {
            let key = vm.internal_key(name);
            vm.own_property(object, key).map_or(Value::UNDEFINED, |stored| stored.value)
        });
        Ok(match state.as_string().map(|state| vm.string_text(state)).as_deref() {
            None => None,
            Some("pending") => Some("<pending>".to_owned()),
            Some("fulfilled") => Some(self.value(vm, result)?),
            Some(_) => Some(format!("<rejected> {}", self.value(vm, result)?)),
        })
    }

    fn elements(&mut self, vm: &mut Vm, object: Gc<Object>) -> JsResult<Vec<String>> {
        let is_typed = vm[object].kind().is_typed_array();
        let indices = if is_typed { Vec::new() } else { vm.element_indices(object) };
        let length = length_of(vm, object).unwrap_or_default();
        let (mut entries, mut next) = (Vec::new(), 0);
        while next < length && entries.len() < MAX_ITEMS {
            if let Some(element) = vm.peek_own_property(object, Key::index(next)) {
                entries.push(self.stored(vm, element)?);
                next += 1;
            } else {
                let end = indices.get(indices.partition_point(|&index| index <= next)).copied().unwrap_or(length);
                entries.push(format!("<{}>", counted((end - next) as usize, "empty item")));
                next = end;
            }
        }
        note_more(&mut entries, length as usize, next as usize);
        Ok(entries)
    }

    fn stored(&mut self, vm: &mut Vm, property: Property) -> JsResult<String> {
        let Some(pair) = property.accessors() else { return self.value(vm, property.value) };
        let shown = match (vm[pair].getter.is_undefined(), vm[pair].setter.is_undefined()) {
            (false, false) => "[Getter/Setter]",
            (false, true) => "[Getter]",
            (true, false) => "[Setter]",
            (true, true) => "undefined",
        };
        Ok(shown.to_owned())
    }

    fn property(&mut self, vm: &mut Vm, object: Gc<Object>, key: Key) -> JsResult<Option<String>> {
        let Some(property) = vm.peek_own_property(object, key) else { return Ok(None) };
        let text = vm.key_text(key);
        let is_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
        let is_plain = text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_word);
        let name = match key.as_symbol() {
            Some(_) => vm.describe(key.raw()),
            None if !property.attributes.contains(Attributes::ENUMERABLE) => format!("[{text}]"),
            None if is_plain => text,
            None => quote(&key.as_string().map_or_else(|| text.encode_utf16().collect(), |name| vm.string_units(name))),
        };
        let shown = match export_readers(vm, object).and_then(|readers| vm.own_property(readers, key)) {
            None => self.stored(vm, property)?,
            Some(reader) => match vm.call(reader.value, Value::UNDEFINED, &[]) {
                Ok(value) => self.value(vm, value)?,
                Err(thrown) => vm.catch(thrown).map(|_| "<uninitialized>".to_owned())?,
            },
        };
        Ok(Some(format!("{name}: {shown}")))
    }
}

/// The functions that read a module's exports, by name, if `object` is the target of its namespace.
fn export_readers(vm: &mut Vm, object: Gc<Object>) -> Option<Gc<Object>> {
    let key = vm.internal_key("readers");
    vm.own_property(object, key)?.value.as_object()
}

/// What comes before the opening brace, such as `Map(2)`. Nothing, for a plain object or array.
fn heading(vm: &mut Vm, object: Gc<Object>) -> JsResult<String> {
    let kind = vm[object].kind();
    if let Some(iterator) = CollectionIterator::of(vm, object) {
        let contents = if iterator.gives_pairs() { "Entries" } else { "Iterator" };
        return Ok(format!("[{} {contents}]", iterator.collection.name()));
    }
    let size = length_of(vm, object).map_or(String::new(), |length| format!("({length})"));
    let class = class_name(vm, object);
    let tag = vm.get(object, Key::SYMBOL_TO_STRING_TAG)?.as_string().map(|tag| vm.string_text(tag));
    let tag = tag.filter(|tag| Some(tag) != class.as_ref()).map_or(String::new(), |tag| format!(" [{tag}]"));
    Ok(match class.as_deref() {
        _ if matches!(kind, CellKind::Arguments | CellKind::MappedArguments) => "[Arguments]".to_owned(),
        None if export_readers(vm, object).is_some() => "[Module: null prototype]".to_owned(),
        Some(class @ ("Object" | "Array")) if tag.is_empty() && (class == "Array") == (kind == CellKind::Array) => {
            String::new()
        }
        Some(class) => format!("{class}{size}{tag}"),
        None => format!("[{}{size}: null prototype]{tag}", kind.name()),
    })
}

/// The keys that are listed by name: the enumerable ones, and an error's `cause` and `errors`.
fn shown_keys(vm: &mut Vm, object: Gc<Object>) -> Vec<Key> {
    let kind = vm[object].kind();
    let mut keys = Vec::new();
    if !has_brackets(kind) {
        keys.extend(vm.element_indices(object).into_iter().map(Key::index));
    }
    let mut named: Vec<Key> = vm.named_properties(object).into_iter().map(|(key, _)| key).collect();
    named.sort_by_key(|key| key.as_symbol().is_some());
    keys.extend(named);
    let is_enumerable =
        |vm: &Vm, key| vm.own_property(object, key).map(|found| found.attributes.contains(Attributes::ENUMERABLE));
    keys.retain(|&key| !vm.is_private(key) && is_enumerable(vm, key) == Some(true));
    if kind == CellKind::Error {
        // The heading has shown these.
        keys.retain(|key| ![Key::NAME, Key::MESSAGE, Key::STACK].contains(key));
        keys.extend([Key::CAUSE, Key::ERRORS].into_iter().filter(|&key| is_enumerable(vm, key) == Some(false)));
    }
    keys.iter().for_each(|key| _ = vm.pin_value(key.raw()));
    keys
}
