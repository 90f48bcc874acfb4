//! Property keys, and the names and symbols that every heap has at the same offsets.

use super::fixed::{IMMORTAL_END, WELL_KNOWN_STRINGS, WELL_KNOWN_SYMBOLS};
use super::{Gc, JsString, Symbol, Value};

/// An array index, an interned string that is no array index, or a symbol. Equal keys have equal bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Key(Value);

impl Key {
    pub const MAX_INDEX: u32 = u32::MAX - 1;

    #[inline(always)]
    pub const fn index(index: u32) -> Key {
        debug_assert!(index <= Key::MAX_INDEX);
        Key(Value::from_parts(Value::TAG_INT32, index))
    }

    /// The key of a string that is interned and no array index. [`super::Heap::string_key`] takes any string.
    #[inline(always)]
    pub const fn name(interned: Gc<JsString>) -> Key {
        Key(Value::string(interned))
    }

    #[inline(always)]
    pub const fn symbol(symbol: Gc<Symbol>) -> Key {
        Key(Value::symbol(symbol))
    }

    /// The inverse of [`Key::raw`].
    #[inline(always)]
    pub const fn from_raw(raw: Value) -> Key {
        Key(raw)
    }

    /// The string or symbol. An index is an int32 with the same bits, which is negative from 2^31 up.
    #[inline(always)]
    pub const fn raw(self) -> Value {
        self.0
    }

    #[inline(always)]
    pub fn as_index(self) -> Option<u32> {
        self.0.is_int32().then_some(self.0.payload())
    }

    #[inline(always)]
    pub fn as_string(self) -> Option<Gc<JsString>> {
        self.0.as_string()
    }

    #[inline(always)]
    pub fn as_symbol(self) -> Option<Gc<Symbol>> {
        self.0.as_symbol()
    }

    /// The string of a well-known name, such as `Key::LENGTH.text()`.
    #[inline(always)]
    pub const fn text(self) -> Gc<JsString> {
        debug_assert!(self.0.is_string());
        Gc::at(self.0.payload())
    }
}

/// The offset of the well-known name at `position`, each being an inline Latin-1 string.
const fn name_offset(position: usize) -> u32 {
    let (mut offset, mut earlier) = (WELL_KNOWN_STRINGS, 0);
    while earlier < position {
        assert!(NAMES[earlier].len() != 1, "single characters have their own table");
        offset += JsString::CHARACTERS_OFFSET + (NAMES[earlier].len() as u32).next_multiple_of(8);
        earlier += 1;
    }
    offset
}

// The descriptions of the symbols follow the names.
const _: () = assert!(name_offset(NAMES.len()) + 64 * SYMBOLS.len() as u32 <= IMMORTAL_END);

macro_rules! well_known {
    ($table:ident, $make:expr; $($name:ident = $text:literal,)+) => {
        pub(super) const $table: &[&str] = &[$($text),+];
        impl Key {
            $(#[doc = concat!("`", $text, "`")] pub const $name: Key = $make(position_of($table, $text));)+
        }
    };
}

const fn position_of(table: &[&str], text: &str) -> usize {
    let mut position = 0;
    loop {
        let (candidate, text) = (table[position].as_bytes(), text.as_bytes());
        let mut same = 0;
        while candidate.len() == text.len() && same < text.len() && candidate[same] == text[same] {
            same += 1;
        }
        if candidate.len() == text.len() && same == text.len() {
            return position;
        }
        position += 1;
    }
}

const fn name_key(position: usize) -> Key {
    Key::name(Gc::at(name_offset(position)))
}

const fn symbol_key(position: usize) -> Key {
    Key::symbol(Gc::at(WELL_KNOWN_SYMBOLS + (position * size_of::<Symbol>()) as u32))
}

well_known! { NAMES, name_key;
    EMPTY = "", LENGTH = "length", PROTOTYPE = "prototype", CONSTRUCTOR = "constructor", NAME = "name",
    MESSAGE = "message", STACK = "stack", CAUSE = "cause", ERRORS = "errors", VALUE = "value", DONE = "done",
    NEXT = "next", RETURN = "return", THROW = "throw", THEN = "then", GET = "get", SET = "set", HAS = "has",
    ADD = "add", SIZE = "size", KEYS = "keys", VALUES = "values", ENTRIES = "entries", WRITABLE = "writable",
    ENUMERABLE = "enumerable", CONFIGURABLE = "configurable", TO_STRING = "toString", VALUE_OF = "valueOf",
    TO_JSON = "toJSON", JOIN = "join", CALLEE = "callee", CALLER = "caller", ARGUMENTS = "arguments",
    PROTO = "__proto__", RAW = "raw", INDEX = "index", INPUT = "input", GROUPS = "groups", INDICES = "indices",
    LAST_INDEX = "lastIndex", EXEC = "exec", FLAGS = "flags", SOURCE = "source", APPLY = "apply", CALL = "call",
    CONSTRUCT = "construct", DEFAULT = "default", GLOBAL_THIS = "globalThis", EVAL = "eval",
    UNDEFINED = "undefined", NULL = "null", TRUE = "true", FALSE = "false", NAN = "NaN", INFINITY = "Infinity",
    OBJECT = "object", FUNCTION = "function", NUMBER = "number", STRING = "string", BOOLEAN = "boolean",
    SYMBOL = "symbol", BIGINT = "bigint", BOUND = "bound ", OWN_KEYS = "ownKeys",
    GET_OWN_PROPERTY_DESCRIPTOR = "getOwnPropertyDescriptor", DEFINE_PROPERTY = "defineProperty",
    DELETE_PROPERTY = "deleteProperty",
    NULL_TAG = "[object Null]", UNDEFINED_TAG = "[object Undefined]", ARRAY_TAG = "[object Array]",
    ARGUMENTS_TAG = "[object Arguments]", ERROR_TAG = "[object Error]", BOOLEAN_TAG = "[object Boolean]",
    NUMBER_TAG = "[object Number]", STRING_TAG = "[object String]", DATE_TAG = "[object Date]",
    REGEXP_TAG = "[object RegExp]", FUNCTION_TAG = "[object Function]", OBJECT_TAG = "[object Object]",
}

well_known! { SYMBOLS, symbol_key;
    SYMBOL_ITERATOR = "Symbol.iterator", SYMBOL_ASYNC_ITERATOR = "Symbol.asyncIterator",
    SYMBOL_HAS_INSTANCE = "Symbol.hasInstance", SYMBOL_IS_CONCAT_SPREADABLE = "Symbol.isConcatSpreadable",
    SYMBOL_MATCH = "Symbol.match", SYMBOL_MATCH_ALL = "Symbol.matchAll", SYMBOL_REPLACE = "Symbol.replace",
    SYMBOL_SEARCH = "Symbol.search", SYMBOL_SPECIES = "Symbol.species", SYMBOL_SPLIT = "Symbol.split",
    SYMBOL_TO_PRIMITIVE = "Symbol.toPrimitive", SYMBOL_TO_STRING_TAG = "Symbol.toStringTag",
    SYMBOL_UNSCOPABLES = "Symbol.unscopables",
}

impl Key {
    /// The well-known symbols, each with its name as a property of `Symbol`.
    pub fn well_known_symbols() -> impl Iterator<Item = (&'static str, Key)> {
        SYMBOLS.iter().enumerate().map(|(position, text)| (&text["Symbol.".len()..], symbol_key(position)))
    }
}
