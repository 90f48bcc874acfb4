//! Names values and expressions for messages. Nothing here runs code.

use super::{Thrown, Vm, number};
use crate::heap::{Attributes, CellKind, Function, Gc, Key, Object, ShapeFlags, Value};

/// Longer text is cut short in a message.
const MAX_QUOTED: usize = 80;

fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

impl Vm {
    /// The data property `key` of `object` or its prototypes, as far as that is stored.
    pub fn peek(&self, object: Gc<Object>, key: Key) -> Option<Value> {
        let found = std::iter::successors(Some(object), |&holder| self.prototype_of(holder))
            .find_map(|holder| self.own_property(holder, key))?;
        (!found.attributes.intersects(Attributes::ACCESSOR | Attributes::LAZY)).then_some(found.value)
    }

    /// A function's `name`, or nothing if that is no plain string.
    pub fn function_name(&self, function: Gc<Function>) -> String {
        let text = |name: Value| name.as_string().map_or(String::new(), |name| self.string_text(name));
        if let Some(name) = self.own_property(function.as_object(), Key::NAME) {
            return text(name.value);
        }
        // It has yet to make its name, or has lost it.
        let is_lazy = self.shape_of(function.as_object()).flags.contains(ShapeFlags::LAZY_FUNCTION);
        let target = self.binding_of(function.into()).and_then(|binding| self.as_callable(binding.target));
        match (target, self.computed_name(function)) {
            _ if !is_lazy => String::new(),
            (Some(target), _) => format!("bound {}", self.written_name(target)),
            (None, Some(key)) => match key.as_symbol().and_then(|symbol| self[symbol].description) {
                Some(description) => format!("[{}]", self.string_text(description)),
                None => text(key),
            },
            (None, None) => self.written_name(function),
        }
    }

    /// The name that a function's code has.
    fn written_name(&self, function: Gc<Function>) -> String {
        let code = &self[self.code_of(function)];
        match code.builtin {
            Some(builtin) => builtin.name.to_owned(),
            None => code.try_bytecode().map_or(String::new(), |bytecode| String::from_utf16_lossy(&bytecode.name)),
        }
    }

    /// The name of the object's `constructor`.
    pub fn constructor_name(&self, object: Gc<Object>) -> Option<String> {
        Some(self.function_name(self.as_callable(self.peek(object, Key::CONSTRUCTOR)?)?))
            .filter(|name| !name.is_empty())
    }

    /// A value that the optimizer takes for a constant, as a sentence names it.
    pub fn describe_constant(&self, value: Value) -> String {
        match value.as_object().filter(|_| self.as_callable(value).is_none()) {
            Some(object) => format!(
                "this one {}",
                self.constructor_name(object).filter(|name| name != "Object").as_deref().unwrap_or("object")
            ),
            None => self.describe(value),
        }
    }

    /// A value in a few words.
    pub fn describe(&self, value: Value) -> String {
        if let Some(number) = value.as_number() {
            number::to_string(number)
        } else if let Some(text) = value.as_string() {
            format!("\"{}\"", shortened(&self.string_text(text)))
        } else if let Some(symbol) = value.as_symbol() {
            format!(
                "Symbol({})",
                self[symbol].description.map_or(String::new(), |text| shortened(&self.string_text(text)))
            )
        } else if let Some(bigint) = value.as_bigint() {
            self.small_bigint(bigint).map_or_else(|| "a BigInt".to_owned(), |number| format!("{number}n"))
        } else if let Some(function) = self.as_callable(value) {
            format!("function {}", shortened(&self.function_name(function))).trim_end().to_owned()
        } else if let Some(object) = value.as_object() {
            match self[object].kind() {
                CellKind::Error => self.error_heading(object),
                _ => format!("#<{}>", self.constructor_name(object).as_deref().unwrap_or("Object")),
            }
        } else {
            format!("{value:?}")
        }
    }

    /// Throws because `value`, which the script spells as `origin` unless that is empty, is `null` or `undefined`.
    #[cold]
    pub(super) fn not_destructurable(&mut self, origin: &str, value: Value, property: Option<Key>) -> Thrown {
        let value = self.describe(value);
        let property = property.map(|key| format!("property '{}' of ", self.key_text(key))).unwrap_or_default();
        let origin = if origin.is_empty() { &value } else { origin };
        self.type_error(format!("Cannot destructure {property}'{origin}' as it is {value}."))
    }

    /// Throws because the running instruction's `callee` is not a `wanted`, naming it as the script does.
    #[cold]
    pub(super) fn misused_callee(&mut self, callee: Value, wanted: &str) -> Thrown {
        let point = self.call_stack(1).pop();
        if let Some(point) = point {
            self.realm = self[point.code].realm;
        }
        let written = point.and_then(|point| {
            let bytecode = self[point.code].bytecode();
            let text = bytecode.operand_text(point.pc).filter(|_| !bytecode.source.is_builtin)?;
            Some(shortened(&text.lines().map(str::trim).collect::<String>()))
        });
        self.type_error(format!("{} is not a {wanted}", written.unwrap_or_else(|| self.describe(callee))))
    }
}
