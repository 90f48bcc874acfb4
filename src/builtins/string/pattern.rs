//! The methods of strings that take a pattern: a string, or an object with methods of its own.

use smallvec::SmallVec;

use super::search::index_of;
use crate::builtins::receiver::{name_of, require_receiver};
use crate::builtins::regexp::{create_regexp, is_regexp};
use crate::heap::{Chars, Gc, JsString, Key, StringBuilder, Value};
use crate::runtime::{Args, JsResult, Vm};

/// One match, as a replacement sees it.
pub(in crate::builtins) struct Found {
    pub position: usize,
    /// The matched string, then each capture as a string or `undefined`.
    pub captures: SmallVec<[Value; 8]>,
    /// The named captures, or `undefined`.
    pub groups: Value,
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
    let (length, mut index) = (vm.chars(template).len(), 0);
    while let Some(dollar) = index_of(vm.flat_chars(template), Chars::Latin1(b"$"), index) {
        let text = vm.flat_chars(template);
        out.push_chars(text.slice(index..dollar));
        let byte_at = |offset: usize| text.get(dollar + offset).and_then(|unit| u8::try_from(unit).ok());
        let digit_at =
            |offset| byte_at(offset).and_then(|byte| char::from(byte).to_digit(10)).map(|digit| digit as usize);
        let is_capture = |&(number, _): &(usize, usize)| (1..found.captures.len()).contains(&number);
        let long = digit_at(1).zip(digit_at(2)).map(|(tens, ones)| (10 * tens + ones, 3)).filter(is_capture);
        let numbered = long.or_else(|| digit_at(1).map(|number| (number, 2)).filter(is_capture));
        let name_end = groups
            .filter(|_| byte_at(1) == Some(b'<'))
            .and_then(|groups| Some((groups, index_of(text, Chars::Latin1(b">"), dollar)?)));
        let end = vm[subject].length();
        let after = found.end(vm).min(end as usize) as u32;
        let (piece, used) = match (byte_at(1), numbered, name_end) {
            (Some(b'$'), ..) => (JsString::single(b'$').into(), 2),
            (Some(b'&'), ..) => (found.captures[0], 2),
            (Some(b'`'), ..) => (vm.substring(subject, 0, found.position as u32).into(), 2),
            (Some(b'\''), ..) => (vm.substring(subject, after, end).into(), 2),
            (_, Some((number, used)), _) => (found.captures[number], used),
            (_, _, Some((groups, name_end))) => {
                let name = vm.substring(template, dollar as u32 + 2, name_end as u32);
                let key = vm.string_key(name);
                (vm.get(groups, key)?, name_end + 1 - dollar)
            }
            _ => (JsString::single(b'$').into(), 1),
        };
        if !piece.is_undefined() {
            vm.append_string(out, piece)?;
        }
        index = dollar + used;
    }
    out.push_chars(vm.flat_chars(template).slice(index..length));
    Ok(())
}

impl Found {
    /// The position after the match.
    pub fn end(&self, vm: &Vm) -> usize {
        self.position + self.captures[0].as_string().map_or(0, |matched| vm[matched].length() as usize)
    }
}

/// The method of the first argument that takes over, if it has one.
fn delegate(vm: &mut Vm, args: Args, symbol: Key, must_be_global: bool) -> JsResult<Option<Value>> {
    require_receiver(vm, args)?;
    let Some(pattern) = args.get(0).as_object() else { return Ok(None) };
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
    if let Some(method) = delegate(vm, args, symbol, is_global)? {
        return vm.tail_call(method, args.get(0), &[args.this]);
    }
    let subject = vm.to_string(args.this)?;
    let regexp =
        create_regexp(vm, args.get(0), if is_global { JsString::single(b'g').into() } else { Value::UNDEFINED })?;
    vm.invoke(regexp, symbol, &[subject.into()])
}

pub(super) fn replace(vm: &mut Vm, args: Args, replaces_all: bool) -> JsResult<Value> {
    if let Some(method) = delegate(vm, args, Key::SYMBOL_REPLACE, replaces_all)? {
        return vm.tail_call(method, args.get(0), &[args.this, args.get(1)]);
    }
    let (subject, needle) = (vm.to_string(args.this)?, vm.to_string(args.get(0))?);
    let replacement = if vm.is_callable(args.get(1)) { args.get(1) } else { vm.to_string(args.get(1))?.into() };
    let (length, needle_length) = (vm.chars(subject).len(), vm.chars(needle).len());
    let (mut out, mut copied, mut start) = (StringBuilder::default(), 0, 0);
    while let Some(position) = index_of(vm.flat_chars(subject), vm.flat_chars(needle), start) {
        out.push_chars(vm.flat_chars(subject).slice(copied..position));
        let found = Found { position, captures: smallvec::smallvec![needle.into()], groups: Value::UNDEFINED };
        vm.scope(|vm| substitute(vm, &mut out, subject, found, replacement))?;
        copied = position + needle_length;
        start = if replaces_all { copied.max(position + 1) } else { length + 1 };
    }
    if start == 0 {
        return Ok(subject.into());
    }
    out.push_chars(vm.flat_chars(subject).slice(copied..length));
    vm.build_string(&out).map(Value::string)
}

pub(super) fn split(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let Some(method) = delegate(vm, args, Key::SYMBOL_SPLIT, false)? {
        return vm.tail_call(method, args.get(0), &[args.this, args.get(1)]);
    }
    let subject = vm.to_string(args.this)?;
    let limit = if args.get(1).is_undefined() { u32::MAX } else { vm.to_uint32(args.get(1))? } as usize;
    let separator = vm.to_string(args.get(0))?;
    let (length, separator_length) = (vm.chars(subject).len(), vm.chars(separator).len());
    let (mut pieces, mut start) = (SmallVec::<[Value; 16]>::new(), 0);
    while pieces.len() < limit && start <= length {
        let end = match separator_length {
            0 if start == length => break,
            0 => start + 1,
            _ if args.get(0).is_undefined() => length,
            _ => index_of(vm.flat_chars(subject), vm.flat_chars(separator), start).unwrap_or(length),
        };
        pieces.push(vm.substring(subject, start as u32, end as u32).into());
        vm.check_list_length(pieces.len() as u64)?;
        start = end + separator_length;
    }
    Ok(vm.new_array(&pieces).into())
}
