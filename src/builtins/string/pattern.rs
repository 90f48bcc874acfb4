//! The methods of strings that take a pattern: a string, or an object with methods of its own.

use std::ops::Range;

use smallvec::SmallVec;

use super::search::{find_byte, index_of};
use crate::builtins::receiver::{name_of, require_receiver};
use crate::builtins::regexp::{Plain, create_regexp, is_regexp};
use crate::heap::{Array, Chars, ElementsKind, Gc, Heap, JsString, Key, Object, StringBuilder, Value};
use crate::runtime::{Args, JsResult, Vm};

/// One match, as a replacement sees it.
pub(in crate::builtins) struct Found {
    pub position: usize,
    /// The matched string, then each capture as a string or `undefined`.
    pub captures: SmallVec<[Value; 8]>,
    /// The named captures, or `undefined`.
    pub groups: Value,
}

/// A part of a replacement. Its ranges are in the replacement's own text.
pub(in crate::builtins) enum Piece {
    Text(Range<usize>),
    /// 0 is the whole match.
    Capture(usize),
    Before,
    After,
    Named(Range<usize>),
}

/// Finds the `$` forms in `text`, for a match of `capture_count` strings, its own included.
#[inline]
pub(in crate::builtins) fn read_template(
    text: Chars,
    capture_count: usize,
    has_groups: bool,
    pieces: &mut SmallVec<[Piece; 6]>,
) {
    let (mut index, mut text_start) = (0, 0);
    while let Some(dollar) = index_of(text, Chars::Latin1(b"$"), index) {
        let byte_at = |offset: usize| text.get(dollar + offset).and_then(|unit| u8::try_from(unit).ok());
        let digit_at = |offset| byte_at(offset).filter(u8::is_ascii_digit).map(|digit| usize::from(digit - b'0'));
        let is_capture = |&(number, _): &(usize, usize)| (1..capture_count).contains(&number);
        let long = digit_at(1).zip(digit_at(2)).map(|(tens, ones)| (10 * tens + ones, 3)).filter(is_capture);
        let numbered = long.or_else(|| digit_at(1).map(|number| (number, 2)).filter(is_capture));
        let (piece, used) = match (byte_at(1), numbered) {
            (Some(b'$'), _) => (Piece::Text(dollar..dollar + 1), 2),
            (Some(b'&'), _) => (Piece::Capture(0), 2),
            (Some(b'`'), _) => (Piece::Before, 2),
            (Some(b'\''), _) => (Piece::After, 2),
            (_, Some((number, used))) => (Piece::Capture(number), used),
            (Some(b'<'), _) if has_groups && let Some(end) = index_of(text, Chars::Latin1(b">"), dollar) => {
                (Piece::Named(dollar + 2..end), end + 1 - dollar)
            }
            _ => {
                index = dollar + 1;
                continue;
            }
        };
        if text_start < dollar {
            pieces.push(Piece::Text(text_start..dollar));
        }
        pieces.push(piece);
        (index, text_start) = (dollar + used, dollar + used);
    }
    if text_start < text.len() {
        pieces.push(Piece::Text(text_start..text.len()));
    }
}

/// Appends what replaces `found`: the result of calling `replacement`, or that string with its `$` forms expanded.
pub(in crate::builtins) fn substitute(
    vm: &mut Vm,
    out: &mut StringBuilder,
    subject: Gc<JsString>,
    mut found: Found,
    replacement: Value,
) -> JsResult<()> {
    let Some(template) = replacement.as_string() else {
        found.captures.extend([Value::from(found.position), subject.into()]);
        found.captures.extend(Some(found.groups).filter(|groups| !groups.is_undefined()));
        let result = vm.call(replacement, Value::UNDEFINED, &found.captures)?;
        return vm.append_string(out, result);
    };
    let groups = (!found.groups.is_undefined()).then(|| vm.to_object(found.groups)).transpose()?;
    let (end, mut pieces) = (vm[subject].length(), SmallVec::new());
    read_template(vm.chars(template), found.captures.len(), groups.is_some(), &mut pieces);
    for piece in pieces {
        let value = match piece {
            Piece::Text(range) => {
                out.push_chars(vm.flat_chars(template).slice(range));
                continue;
            }
            Piece::Capture(number) => found.captures[number],
            Piece::Before => vm.substring(subject, 0, found.position as u32).into(),
            Piece::After => {
                let after = found.end(vm).min(end as usize) as u32;
                vm.substring(subject, after, end).into()
            }
            Piece::Named(range) => {
                let name = vm.substring(template, range.start as u32, range.end as u32);
                let key = vm.string_key(name);
                vm.get(groups.expect("only then are names read"), key)?
            }
        };
        if !value.is_undefined() {
            vm.append_string(out, value)?;
        }
    }
    Ok(())
}

impl Found {
    /// The position after the match.
    pub fn end(&self, vm: &Vm) -> usize {
        self.position + self.captures[0].as_string().map_or(0, |matched| vm[matched].length() as usize)
    }
}

/// The first argument and the receiver, if they are a pristine regular expression and a string.
#[inline(always)]
fn plain_operands(vm: &Vm, args: Args) -> Option<(Plain, Gc<JsString>)> {
    Plain::pristine(vm, args.get(0)).zip(args.this.as_string())
}

/// The method of the first argument that takes over, if it has one.
#[inline(always)]
fn delegate(vm: &mut Vm, args: Args, symbol: Key, must_be_global: bool) -> JsResult<Option<Value>> {
    require_receiver(vm, args)?;
    args.get(0).as_object().map_or(Ok(None), |pattern| method_of(vm, args, pattern, symbol, must_be_global))
}

fn method_of(
    vm: &mut Vm,
    args: Args,
    pattern: Gc<Object>,
    symbol: Key,
    must_be_global: bool,
) -> JsResult<Option<Value>> {
    if must_be_global && is_regexp(vm, pattern.into())? {
        let flags = vm.get(pattern, Key::FLAGS)?;
        vm.to_object(flags)?;
        let flags = vm.to_string(flags)?;
        if !vm.chars(flags).iter().any(|flag| flag == u16::from(b'g')) {
            return Err(vm.type_error(format!("{} called with a non-global RegExp argument", name_of(vm, args))));
        }
    }
    vm.get_method(pattern.into(), symbol)
}

/// `match`, `matchAll` and `search`.
pub(super) fn through_regexp(vm: &mut Vm, args: Args, symbol: Key) -> JsResult<Value> {
    let is_global = symbol == Key::SYMBOL_MATCH_ALL;
    match plain_operands(vm, args) {
        Some((regexp, subject)) if symbol == Key::SYMBOL_MATCH => return regexp.match_string(vm, subject),
        Some((regexp, subject)) if symbol == Key::SYMBOL_SEARCH => return regexp.search(vm, subject),
        Some((regexp, subject)) if regexp.is_global() => return Ok(regexp.match_all(vm, subject)),
        _ => {}
    }
    if let Some(method) = delegate(vm, args, symbol, is_global)? {
        return vm.tail_call(method, args.get(0), &[args.this]);
    }
    let subject = vm.to_string(args.this)?;
    let regexp =
        create_regexp(vm, args.get(0), if is_global { JsString::single(b'g').into() } else { Value::UNDEFINED })?;
    vm.invoke(regexp, symbol, &[subject.into()])
}

pub(super) fn replace(vm: &mut Vm, args: Args, replaces_all: bool) -> JsResult<Value> {
    if let Some((regexp, subject)) = plain_operands(vm, args).filter(|(regexp, _)| !replaces_all || regexp.is_global())
        && let Some(result) = regexp.replace(vm, subject, args.get(1))
    {
        return result;
    }
    if let Some(method) = delegate(vm, args, Key::SYMBOL_REPLACE, replaces_all)? {
        return vm.tail_call(method, args.get(0), &[args.this, args.get(1)]);
    }
    let (subject, needle) = (vm.to_string(args.this)?, vm.to_string(args.get(0))?);
    let replacement = if vm.is_callable(args.get(1)) { args.get(1) } else { vm.to_string(args.get(1))?.into() };
    let (length, needle_length) = (vm.chars(subject).len(), vm.chars(needle).len());
    let Some(mut start) = index_of(vm.flat_chars(subject), vm.flat_chars(needle), 0) else { return Ok(subject.into()) };
    let (mut out, mut copied) = (vm.borrow_builder(), 0);
    let plain = replacement.as_string().filter(|&text| index_of(vm.chars(text), Chars::Latin1(b"$"), 0).is_none());
    while let Some(position) = index_of(vm.flat_chars(subject), vm.flat_chars(needle), start) {
        out.push_chars(vm.flat_chars(subject).slice(copied..position));
        if let Some(plain) = plain {
            out.push_chars(vm.flat_chars(plain));
        } else {
            let found = Found { position, captures: smallvec::smallvec![needle.into()], groups: Value::UNDEFINED };
            vm.scope(|vm| substitute(vm, &mut out, subject, found, replacement))?;
        }
        copied = position + needle_length;
        start = if replaces_all { copied.max(position + 1) } else { length + 1 };
    }
    out.push_chars(vm.flat_chars(subject).slice(copied..length));
    vm.build_borrowed(out).map(Value::string)
}

pub(super) fn split(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let Some((regexp, subject)) = plain_operands(vm, args).filter(|_| !args.get(1).is_object()) {
        let limit = if args.get(1).is_undefined() { u32::MAX } else { vm.to_uint32(args.get(1))? };
        return regexp.split(vm, subject, limit);
    }
    if let Some(method) = delegate(vm, args, Key::SYMBOL_SPLIT, false)? {
        return vm.tail_call(method, args.get(0), &[args.this, args.get(1)]);
    }
    let subject = vm.to_string(args.this)?;
    let limit = if args.get(1).is_undefined() { u32::MAX } else { vm.to_uint32(args.get(1))? } as usize;
    let separator = vm.to_string(args.get(0))?;
    let (length, separator_length) = (vm.chars(subject).len(), vm.chars(separator).len());
    if separator_length == 0 {
        let (shape, count) = (vm.plain_array_shape(ElementsKind::PackedAny), length.min(limit) as u32);
        vm.check_list_length(count.into())?;
        let character = |heap: &mut Heap, index| heap.unit_string(heap.flat_chars(subject).at(index as usize)).into();
        return Ok(vm.new_array_by(shape, count, character).into());
    }
    // Paths and formats are split over and over. Their pieces then keep what they have learned as keys.
    let is_whole = limit == u32::MAX as usize && args.get(0).is_string();
    let known = vm.recent().derived_from(subject, Some(separator)).filter(|_| is_whole).copied();
    if let Some(pieces) = known.and_then(|known| vm.downcast(known)) {
        return Ok(copy_pieces(vm, pieces));
    }
    let (mut pieces, mut start) = (SmallVec::<[Value; 16]>::new(), 0);
    let byte = match vm.flat_chars(separator) {
        Chars::Latin1(&[byte]) => Some(byte),
        _ => None,
    };
    for count in 0..limit {
        let end = match (vm.flat_chars(subject), byte) {
            _ if start > length => break,
            (Chars::Latin1(text), Some(byte)) => find_byte(&text[start..], byte).map_or(length, |found| start + found),
            _ if args.get(0).is_undefined() => length,
            (text, _) => index_of(text, vm.flat_chars(separator), start).unwrap_or(length),
        };
        pieces.push(vm.substring(subject, start as u32, end as u32).into());
        if count % 1024 == 1023 {
            vm.check_list_length(count as u64 + 1024)?;
        }
        start = end + separator_length;
    }
    let pieces = vm.new_array_of_cells(&pieces);
    if known.is_none() {
        return Ok(pieces.into());
    }
    vm.recent().derived_from(subject, Some(separator)).into_iter().for_each(|kept| *kept = pieces.into());
    Ok(copy_pieces(vm, pieces))
}

fn copy_pieces(vm: &mut Vm, pieces: Gc<Array>) -> Value {
    let (shape, count) = (vm.plain_array_shape(ElementsKind::PackedAny), vm[pieces].length);
    vm.new_array_slice(shape, pieces, 0..count).into()
}
