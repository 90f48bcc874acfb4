//! `JSON.parse`, which keeps its own stack, so that nesting has no limit.

use std::ops::Range;

use super::plain_length;
use crate::builtins::globals::hexadecimal;
use crate::heap::{Attributes, Chars, Gc, Key, Object, Shape, StringBuilder, Value};
use crate::runtime::{Args, Descriptor, Intrinsic, JsResult, Thrown, Vm, number};

/// An object with more properties than this is taken for a hash table.
const MAX_FIELDS: usize = 128;

/// A code unit in either encoding.
trait Unit: Copy + Into<u16> {
    fn chars(units: &[Self]) -> Chars<'_>;
}

impl Unit for u8 {
    fn chars(units: &[u8]) -> Chars<'_> {
        Chars::Latin1(units)
    }
}

impl Unit for u16 {
    fn chars(units: &[u16]) -> Chars<'_> {
        Chars::Utf16(units)
    }
}

struct Parser<'parse, U> {
    vm: &'parse mut Vm,
    text: &'parse [U],
    position: usize,
    /// The finished items of the open arrays and objects. An object's are a key and a value in turn.
    items: smallvec::SmallVec<[Value; 32]>,
    /// `Object.prototype`.
    prototype: Gc<Object>,
}

impl<'parse, U: Unit> Parser<'parse, U> {
    /// The next unit, as 255 if it is beyond Latin-1.
    #[inline(always)]
    fn peek(&self) -> Option<u8> {
        self.text.get(self.position).map(|&unit| unit.into().min(0xFF) as u8)
    }

    #[inline(always)]
    fn skip_while(&mut self, is_skipped: impl Fn(u8) -> bool) {
        self.position +=
            self.text[self.position..].iter().take_while(|&&unit| is_skipped(unit.into().min(0xFF) as u8)).count();
    }

    #[inline(always)]
    fn skip_space(&mut self) {
        if self.peek() <= Some(b' ') {
            self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
        }
    }

    #[inline(always)]
    fn accept(&mut self, wanted: u8) -> bool {
        let is_there = self.peek() == Some(wanted);
        self.position += usize::from(is_there);
        is_there
    }

    #[inline(always)]
    fn accept_token(&mut self, wanted: u8) -> bool {
        self.skip_space();
        self.accept(wanted)
    }

    #[cold]
    fn fail(&mut self, what: &str) -> Thrown {
        let mut lines = self.text[..self.position].split(|&unit| unit.into() == u16::from(b'\n'));
        let (line, column) = (lines.clone().count(), lines.next_back().map_or(0, <[U]>::len) + 1);
        self.vm.syntax_error(format!("{what} JSON at position {} (line {line} column {column})", self.position))
    }

    #[cold]
    fn unexpected(&mut self) -> Thrown {
        const CONTEXT: usize = 10;
        let (text, position) = (U::chars(self.text), self.position);
        let (whole, length) = (text.to_string_lossy(), text.len());
        if position == length {
            return self.vm.syntax_error("Unexpected end of JSON input");
        }
        if ["undefined", "NaN", "Infinity", "[object Object]"].contains(&whole.as_str()) {
            return self.vm.syntax_error(format!("\"{whole}\" is not valid JSON"));
        }
        let (start, end) = if length <= 2 * CONTEXT {
            (0, length)
        } else {
            (position.saturating_sub(CONTEXT), length.min(position + CONTEXT))
        };
        let (token, excerpt) =
            (text.slice(position..position + 1).to_string_lossy(), text.slice(start..end).to_string_lossy());
        let [before, after] = [start > 0, end < length].map(|is_cut| if is_cut { "..." } else { "" });
        self.vm.syntax_error(format!("Unexpected token '{token}', {before}\"{excerpt}\"{after} is not valid JSON"))
    }

    fn document(&mut self) -> JsResult<Value> {
        // For each open container: where its items start, and whether it is an object.
        let mut open = smallvec::SmallVec::<[(usize, bool); 16]>::new();
        loop {
            self.skip_space();
            let mut value = if self.accept(b'[') {
                if !self.accept_token(b']') {
                    open.push((self.items.len(), false));
                    continue;
                }
                self.vm.new_array(&[]).into()
            } else if self.accept(b'{') {
                if !self.accept_token(b'}') {
                    open.push((self.items.len(), true));
                    self.key("Expected property name or '}' in")?;
                    continue;
                }
                self.vm.new_plain_object().into()
            } else {
                self.primitive()?
            };
            loop {
                let Some(&(start, is_object)) = open.last() else {
                    self.skip_space();
                    return if self.peek().is_none() {
                        Ok(value)
                    } else {
                        Err(self.fail("Unexpected non-whitespace character after"))
                    };
                };
                self.items.push(value);
                if self.accept_token(b',') {
                    if is_object {
                        self.key("Expected double-quoted property name in")?;
                    }
                    break;
                }
                value = self.close(start, is_object)?;
                open.pop();
            }
        }
    }

    fn close(&mut self, start: usize, is_object: bool) -> JsResult<Value> {
        self.vm.check_list_length((self.items.len() - start) as u64)?;
        let container = match is_object {
            true if self.accept(b'}') => self.object(start).into(),
            false if self.accept(b']') => self.vm.new_array(&self.items[start..]).into(),
            true => return Err(self.fail("Expected ',' or '}' after property value in")),
            false => return Err(self.fail("Expected ',' or ']' after array element in")),
        };
        self.items.truncate(start);
        Ok(container)
    }

    fn object(&mut self, start: usize) -> Gc<Object> {
        let (vm, pairs) = (&mut *self.vm, self.items[start..].as_chunks::<2>().0);
        // Documents repeat their keys and shapes. These are found by a rough hash, and checked before use.
        let slot = (pairs.len() + (pairs[0][0].payload() / 8) as usize) % vm.recent().shapes.len();
        let (recent, prototype) = (vm.recent().shapes[slot], self.prototype);
        let has_these_keys = |&shape: &Gc<Shape>| {
            (usize::from(vm[shape].field_count), vm[shape].prototype) == (pairs.len(), Some(prototype))
                && (0..).zip(pairs).all(|(position, [key, _])| vm[vm.field_at(shape, position)].key.raw() == *key)
        };
        if let Some(shape) = recent.filter(has_these_keys) {
            let object = vm.new_object(shape);
            for (position, &[_, value]) in (0..).zip(pairs) {
                let field = vm.field_at(shape, position);
                vm.initialize_field(object, field, value);
            }
            return object;
        }
        let shape = vm.plain_object_shape(if pairs.len() > MAX_FIELDS { 0 } else { pairs.len() as u32 });
        let object = vm.new_object(shape);
        if pairs.len() > MAX_FIELDS {
            vm.make_dictionary(object);
        }
        for &[key, value] in pairs {
            let key = Key::from_raw(key);
            // A known transition proves that the key is no duplicate.
            let shape = Some(vm[object].shape()).filter(|_| key.as_index().is_none());
            match shape.and_then(|shape| vm.find_transition(shape, key, Attributes::DEFAULT)) {
                Some(target) => {
                    let field = vm.last_field(target);
                    vm.add_field(object, target, field, value)
                }
                None => vm.put_property(object, key, value, Attributes::DEFAULT),
            }
        }
        vm.recent().shapes[slot] =
            vm.has_only_fields(object).then(|| vm[object].shape()).filter(|&shape| vm[shape].elements_kind.is_dense());
        object
    }

    fn key(&mut self, complaint: &str) -> JsResult<()> {
        if !self.accept_token(b'"') {
            return Err(self.fail(complaint));
        }
        let (rest, start) = (&self.text[self.position..], self.position);
        let rough_hash = rest.iter().take(4).fold(0, |hash, &unit| hash * 7 + usize::from(unit.into()));
        let slot = rough_hash % self.vm.recent().names.len();
        let mut key = self.vm.recent().names[slot];
        let name = self.vm.flat_chars(key.text());
        if rest.get(name.len()).is_some_and(|&unit| unit.into() == u16::from(b'"'))
            && U::chars(&rest[..name.len()]) == name
        {
            self.position += name.len() + 1;
        } else {
            let name = self.string(|vm, chars| vm.intern_chars(chars))?;
            key = self.vm.string_key(name);
            // Only a name without escapes is spelled as it reads.
            if key.as_string().is_some() && self.vm[name].length() as usize == self.position - start - 1 {
                self.vm.recent().names[slot] = key;
            }
        }
        self.items.push(key.raw());
        if self.accept_token(b':') { Ok(()) } else { Err(self.fail("Expected ':' after property name in")) }
    }

    fn primitive(&mut self) -> JsResult<Value> {
        let (word, value) = match self.peek() {
            Some(b'"') => {
                self.position += 1;
                return self.string(|vm, chars| vm.new_string_from(chars).into());
            }
            Some(b'-' | b'0'..=b'9') => return self.number(),
            Some(b't') => ("true", Value::TRUE),
            Some(b'f') => ("false", Value::FALSE),
            _ => ("null", Value::NULL),
        };
        if word.bytes().all(|byte| self.accept(byte)) { Ok(value) } else { Err(self.unexpected()) }
    }

    fn digits(&mut self, complaint: &str) -> JsResult<()> {
        let start = self.position;
        self.skip_while(|byte| byte.is_ascii_digit());
        if self.position > start { Ok(()) } else { Err(self.fail(complaint)) }
    }

    fn number(&mut self) -> JsResult<Value> {
        let start = self.position;
        let is_negative = self.accept(b'-');
        if !self.accept(b'0') {
            self.digits("No number after minus sign in")?;
        } else if self.peek().is_some_and(|byte| byte.is_ascii_digit()) {
            return Err(self.fail("Unexpected number in"));
        }
        let is_small_integer = self.position - start <= 9 && !matches!(self.peek(), Some(b'.' | b'e' | b'E'));
        if is_small_integer && !is_negative {
            let digits = self.text[start..self.position].iter().map(|&unit| i32::from(unit.into()) - i32::from(b'0'));
            return Ok(Value::int32(digits.fold(0, |number, digit| number * 10 + digit)));
        }
        if self.accept(b'.') {
            self.digits("Unterminated fractional number in")?;
        }
        if self.accept(b'e') || self.accept(b'E') {
            _ = self.accept(b'+') || self.accept(b'-');
            self.digits("Exponent part is missing a number in")?;
        }
        let text = U::chars(&self.text[start..self.position]);
        let parse = || match text {
            Chars::Latin1(bytes) => str::from_utf8(bytes).ok()?.parse().ok(),
            Chars::Utf16(_) => None,
        };
        Ok(number::parse_short(text).or_else(parse).unwrap_or_else(|| number::parse(text)).into())
    }

    /// The rest of a string whose quote is passed.
    #[inline]
    fn string<T>(&mut self, make: impl FnOnce(&mut Vm, Chars) -> T) -> JsResult<T> {
        let run = U::chars(&self.text[self.plain_run()]);
        if self.accept(b'"') {
            Ok(make(self.vm, run))
        } else {
            let text = self.escaped_string(run)?;
            let made = make(self.vm, text.chars());
            self.vm.give_back_builder(text);
            Ok(made)
        }
    }

    #[inline(always)]
    fn plain_run(&mut self) -> Range<usize> {
        let start = self.position;
        self.position += plain_length(U::chars(&self.text[start..]), false);
        start..self.position
    }

    #[inline(never)]
    fn escaped_string(&mut self, mut run: Chars<'parse>) -> JsResult<Box<StringBuilder>> {
        let mut unescaped = self.vm.borrow_builder();
        loop {
            unescaped.push_chars(run);
            match self.peek() {
                _ if self.accept(b'"') => return Ok(unescaped),
                Some(b'\\') => unescaped.push(self.escape()?),
                Some(_) => return Err(self.fail("Bad control character in string literal in")),
                None => return Err(self.fail("Unterminated string in")),
            }
            run = U::chars(&self.text[self.plain_run()]);
        }
    }

    fn escape(&mut self) -> JsResult<u16> {
        self.position += 1;
        let (unit, length) = match self.peek() {
            Some(byte @ (b'"' | b'\\' | b'/')) => (byte.into(), 1),
            Some(b'b') => (8, 1),
            Some(b't') => (9, 1),
            Some(b'n') => (10, 1),
            Some(b'f') => (12, 1),
            Some(b'r') => (13, 1),
            Some(b'u') => (
                hexadecimal(U::chars(self.text), self.position + 1, 4)
                    .ok_or_else(|| self.fail("Bad Unicode escape in"))?,
                5,
            ),
            Some(_) => return Err(self.fail("Bad escaped character in")),
            None => return Err(self.unexpected()),
        };
        self.position += length;
        Ok(unit)
    }
}

fn parse_units<U: Unit>(text: &[U], vm: &mut Vm) -> JsResult<Value> {
    let value = vm.scope(|vm| {
        let prototype = vm.intrinsic(Intrinsic::ObjectPrototype);
        Parser { vm, text, position: 0, items: smallvec::SmallVec::new(), prototype }.document()
    })?;
    Ok(vm.pin_value(value))
}

pub(super) fn parse(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let text = vm.to_string(args.get(0))?;
    // SAFETY: cells do not move, a flat string's characters never change, and nothing is collected while parsing.
    let value = match unsafe { std::mem::transmute::<Chars<'_>, Chars<'static>>(vm.chars(text)) } {
        Chars::Latin1(units) => parse_units(units, vm)?,
        Chars::Utf16(units) => parse_units(units, vm)?,
    };
    if !vm.is_callable(args.get(1)) {
        return Ok(value);
    }
    let holder = vm.new_record(&[(Key::EMPTY, value)]);
    revive(vm, holder, Key::EMPTY, args.get(1))
}

fn revive(vm: &mut Vm, holder: Gc<Object>, key: Key, reviver: Value) -> JsResult<Value> {
    let value = vm.get(holder, key)?;
    if let Some(object) = value.as_object() {
        let visit = |vm: &mut Vm, key: Key| match vm.recurse(|vm| revive(vm, object, key, reviver))? {
            Value::UNDEFINED => vm.delete(object, key).map(drop),
            revived => vm.define_own_property(object, key, &Descriptor::plain(revived)).map(drop),
        };
        if vm.is_array(value)? {
            for index in 0..vm.length_of_array_like(object)? {
                let key = vm.index_key(index);
                vm.scope(|vm| visit(vm, key))?;
            }
        } else {
            vm.enumerable_own_names(object)?.into_iter().try_for_each(|key| vm.scope(|vm| visit(vm, key)))?;
        }
    }
    let name = vm.key_value(key);
    vm.call(reviver, holder.into(), &[name, value])
}
