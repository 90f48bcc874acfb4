//! The methods by which strings use a regular expression, all built on whatever its `exec` is.

use super::flags::Flags;
use super::flags_of;
use super::program::{Bounds, Plain, find, instantiate, last_match, memory, program_of};
use super::results::{captured, match_array};
use crate::builtins::receiver::{this_object, this_of_kind};
use crate::builtins::string::{Found, code_point_at, substitute};
use crate::heap::{Attributes, CellKind, Gc, JsString, Key, Object, StringBuilder, Value};
use crate::runtime::family::{native, script, tag};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm};

pub static REGEXP_STRING_ITERATOR: Family = Family::prototype(Intrinsic::RegExpStringIteratorPrototype)
    .inherits(Intrinsic::IteratorPrototype)
    .methods(&[script("next", 0, "regExpStringIteratorNext"), tag("RegExp String Iterator")])
    .helpers(&[native("nextMatch", 1, next_match)]);

/// A regular expression at work on a string.
#[derive(Clone, Copy)]
struct Search {
    regexp: Gc<Object>,
    subject: Gc<JsString>,
}

fn last_index(vm: &mut Vm, regexp: Gc<Object>) -> JsResult<u64> {
    vm.get(regexp, Key::LAST_INDEX).and_then(|index| vm.to_length(index))
}

pub(super) fn set_last_index(vm: &mut Vm, regexp: Gc<Object>, index: u64) -> JsResult<()> {
    vm.set(regexp, Key::LAST_INDEX, Value::number(index as f64))
}

impl Search {
    fn of(vm: &mut Vm, args: Args) -> JsResult<Search> {
        Ok(Search { regexp: this_object(vm, args)?, subject: vm.to_string(args.get(0))? })
    }

    /// RegExpExec.
    fn exec(self, vm: &mut Vm) -> JsResult<Option<Gc<Object>>> {
        let exec = vm.get(self.regexp, Key::EXEC)?;
        if vm.is_callable(exec) {
            let result = vm.call(exec, self.regexp.into(), &[self.subject.into()])?;
            if !result.is_object() && !result.is_null() {
                return Err(vm.type_error("The result of exec must be an object or null"));
            }
            return Ok(result.as_object());
        }
        if program_of(vm, self.regexp.into()).is_none() {
            let shown = vm.show_value(self.regexp.into());
            return Err(vm.type_error(format!("{shown} is not a RegExp, and has no exec method")));
        }
        self.built_in_exec(vm)
    }

    /// RegExpBuiltinExec.
    fn built_in_exec(self, vm: &mut Vm) -> JsResult<Option<Gc<Object>>> {
        let index = last_index(vm, self.regexp)?;
        let program = program_of(vm, self.regexp.into()).expect("the object is a RegExp");
        let flags = vm[program].flags;
        let start = u32::try_from(if flags.keeps_place() { index } else { 0 }).ok();
        let found = match start.filter(|&start| start <= vm[self.subject].length()) {
            Some(start) => find(vm, program, self.subject, start, flags.contains(Flags::STICKY))?,
            None => None,
        };
        if flags.keeps_place() {
            set_last_index(vm, self.regexp, found.as_ref().map_or(0, |range| range.end.into()))?;
        }
        let bounds = found.map(|_| Bounds::from_slice(last_match(vm, program)));
        Ok(bounds.and_then(|bounds| match_array(vm, program, self.subject, &bounds).as_object()))
    }

    fn matched(self, vm: &mut Vm, result: Gc<Object>) -> JsResult<Value> {
        vm.get_index(result, 0).and_then(|matched| vm.to_string(matched)).map(Value::string)
    }

    /// The position after the character at `index`.
    fn step(self, vm: &mut Vm, index: u64, flags: Flags) -> u64 {
        let is_pair = flags.is_unicode()
            && usize::try_from(index).is_ok_and(|index| code_point_at(vm.chars(self.subject), index) > Some(0xFFFF));
        index + 1 + u64::from(is_pair)
    }

    /// Gives the matched string, and moves `lastIndex` on if that is empty, so that a global search ends.
    fn pass(self, vm: &mut Vm, hit: Gc<Object>, flags: Flags) -> JsResult<Value> {
        let matched = self.matched(vm, hit)?;
        if !vm.to_boolean(matched) {
            let index = last_index(vm, self.regexp).map(|index| self.step(vm, index, flags))?;
            set_last_index(vm, self.regexp, index)?;
        }
        Ok(matched)
    }

    /// Every match of a global search, with its string.
    fn all(self, vm: &mut Vm, flags: Flags) -> JsResult<Vec<(Gc<Object>, Value)>> {
        set_last_index(vm, self.regexp, 0)?;
        let mut hits = Vec::new();
        while let Some(hit) = self.exec(vm)? {
            let matched = self.pass(vm, hit, flags)?;
            hits.push((hit, matched));
            vm.check_list_length(hits.len() as u64)?;
        }
        Ok(hits)
    }

    fn describe(self, vm: &mut Vm, result: Gc<Object>) -> JsResult<Found> {
        let count = vm.length_of_array_like(result)?;
        vm.check_list_length(count)?;
        let mut captures = smallvec::smallvec![self.matched(vm, result)?];
        let position =
            vm.get(result, Key::INDEX).and_then(|index| vm.to_integer(index))?.min(vm[self.subject].length().into())
                as usize;
        for number in 1..count {
            let capture = vm.get_index(result, number)?;
            captures.push(if capture.is_undefined() { capture } else { vm.to_string(capture)?.into() });
        }
        Ok(Found { position, captures, groups: vm.get(result, Key::GROUPS)? })
    }

    /// A search of the same subject with a new regular expression of the same species, and its flags.
    fn copy(self, vm: &mut Vm, must_stick: bool) -> JsResult<(Search, Flags)> {
        let constructor = vm.species_constructor(self.regexp, Intrinsic::RegExp)?;
        let mut letters = vm.get(self.regexp, Key::FLAGS).and_then(|letters| vm.to_string(letters))?;
        let flags = Flags::among(vm.chars(letters));
        if must_stick && !flags.contains(Flags::STICKY) {
            letters = vm.concat_strings(letters, JsString::single(b'y'))?;
        }
        let copy = vm.construct(constructor, &[self.regexp.into(), letters.into()], constructor)?;
        Ok((Search { regexp: vm.to_object(copy)?, ..self }, flags))
    }
}

pub(super) fn exec(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let Some((plain, subject)) = Plain::of(vm, args.this).zip(args.get(0).as_string()) {
        return plain.exec(vm, subject);
    }
    let search = Search { regexp: this_of_kind(vm, args, CellKind::RegExp)?, subject: vm.to_string(args.get(0))? };
    search.built_in_exec(vm).map(|result| result.map_or(Value::NULL, Value::from))
}

pub(super) fn test(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let search = Search::of(vm, args)?;
    Ok(Value::boolean(match Plain::pristine(vm, args.this) {
        Some(plain) => plain.advance(vm, search.subject)?.is_some(),
        None => search.exec(vm)?.is_some(),
    }))
}

pub(super) fn match_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let search = Search::of(vm, args)?;
    let flags = flags_of(vm, search.regexp)?;
    if !flags.contains(Flags::GLOBAL) {
        return search.exec(vm).map(|result| result.map_or(Value::NULL, Value::from));
    }
    let matches: Vec<Value> = search.all(vm, flags)?.into_iter().map(|(_, matched)| matched).collect();
    Ok(if matches.is_empty() { Value::NULL } else { vm.new_array(&matches).into() })
}

pub(super) fn replace(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let search @ Search { subject, .. } = Search::of(vm, args)?;
    let replacement = if vm.is_callable(args.get(1)) { args.get(1) } else { vm.to_string(args.get(1))?.into() };
    if let Some(result) = Plain::pristine(vm, args.this).and_then(|plain| plain.replace(vm, subject, replacement)) {
        return result;
    }
    let flags = flags_of(vm, search.regexp)?;
    let hits = match flags.contains(Flags::GLOBAL) {
        true => search.all(vm, flags)?,
        false => search.exec(vm)?.map(|hit| (hit, Value::UNDEFINED)).into_iter().collect(),
    };
    if hits.is_empty() {
        return Ok(subject.into());
    }
    let length = vm.chars(subject).len();
    let (mut out, mut copied) = (StringBuilder::with_capacity(length), 0);
    for (hit, _) in hits {
        vm.scope(|vm| {
            let found = search.describe(vm, hit)?;
            if found.position < copied {
                return substitute(vm, &mut StringBuilder::default(), subject, found, replacement);
            }
            out.push_chars(vm.flat_chars(subject).slice(copied..found.position));
            copied = found.end(vm);
            substitute(vm, &mut out, subject, found, replacement)
        })?;
    }
    out.push_chars(vm.flat_chars(subject).slice(copied.min(length)..length));
    vm.build_string(&out).map(Value::string)
}

pub(super) fn search(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let search = Search::of(vm, args)?;
    let exchange = |vm: &mut Vm, wanted: Value| {
        let present = vm.get(search.regexp, Key::LAST_INDEX)?;
        if vm.same_value(present, wanted) {
            Ok(present)
        } else {
            vm.set(search.regexp, Key::LAST_INDEX, wanted).map(|()| present)
        }
    };
    let previous = exchange(vm, Value::int32(0))?;
    let hit = search.exec(vm)?;
    exchange(vm, previous)?;
    hit.map_or(Ok(Value::int32(-1)), |result| vm.get(result, Key::INDEX))
}

pub(super) fn split(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (search @ Search { subject, .. }, flags) = Search::of(vm, args)?.copy(vm, true)?;
    let limit = if args.get(1).is_undefined() { u32::MAX } else { vm.to_uint32(args.get(1))? } as usize;
    let length = vm[subject].length();
    let (mut pieces, mut start, mut position) = (Vec::new(), 0, 0);
    if length == 0 && limit > 0 && search.exec(vm)?.is_some() {
        return Ok(vm.new_array(&[]).into());
    }
    while position < length && pieces.len() < limit {
        set_last_index(vm, search.regexp, position.into())?;
        let hit = search.exec(vm)?;
        let end = if hit.is_some() { last_index(vm, search.regexp)?.min(length.into()) as u32 } else { start };
        let Some(result) = hit.filter(|_| end != start) else {
            position = search.step(vm, position.into(), flags) as u32;
            continue;
        };
        pieces.push(captured(vm, subject, Some(start..position)));
        let room = limit - pieces.len();
        let count = if room == 0 { 0 } else { vm.length_of_array_like(result)? };
        for number in (1..count).take(room) {
            pieces.push(vm.get_index(result, number)?);
            vm.check_list_length(pieces.len() as u64)?;
        }
        vm.check_list_length(pieces.len() as u64)?;
        (start, position) = (end, end);
    }
    if pieces.len() < limit {
        pieces.push(captured(vm, subject, Some(start..length)));
    }
    Ok(vm.new_array(&pieces).into())
}

pub(super) fn match_all(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let original = Search::of(vm, args)?;
    let (search, flags) = original.copy(vm, false)?;
    last_index(vm, original.regexp).and_then(|index| set_last_index(vm, search.regexp, index))?;
    Ok(new_iterator(vm, search, flags))
}

impl Plain {
    pub fn match_all(self, vm: &mut Vm, subject: Gc<JsString>) -> Value {
        let (regexp, index) = (instantiate(vm, self.program), self.last_index(vm));
        Plain { regexp, ..self }.set_last_index(vm, index);
        new_iterator(vm, Search { regexp, subject }, self.flags)
    }
}

/// It keeps a list of the regular expression, or `undefined` once it is done, the subject and the flags.
fn new_iterator(vm: &mut Vm, search: Search, flags: Flags) -> Value {
    let state = vm.new_list_from(&[search.regexp.into(), search.subject.into(), Value::int32(flags.bits().into())]);
    let (prototype, memory) = (vm.intrinsic(Intrinsic::RegExpStringIteratorPrototype), memory(vm));
    let (iterator, key) = (vm.new_object_of(CellKind::Object, Some(prototype), 1), vm[memory].search_key);
    vm.add_property(iterator, key, Value::internal(state), Attributes::empty());
    iterator.into()
}

/// The next match of the iterator that is the argument, or `null`.
fn next_match(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let memory = memory(vm);
    let key = vm[memory].search_key;
    let state = args.get(0).as_object().and_then(|iterator| vm.own_property(iterator, key)?.value.as_internal());
    let state = state.ok_or_else(|| {
        let shown = vm.show_value(args.get(0));
        vm.type_error(format!("Method next called on incompatible receiver {shown}"))
    })?;
    let (parts, mut value) = (vm.list(state), Value::NULL);
    let flags = Flags::from_bits_retain(parts[2].payload() as u8);
    if let Some((regexp, subject)) = parts[0].as_object().zip(parts[1].as_string()) {
        let (search, is_global) = (Search { regexp: vm.pin(regexp), subject }, flags.contains(Flags::GLOBAL));
        if let Some(plain) = Plain::pristine(vm, regexp.into()).filter(|plain| is_global && plain.flags == flags) {
            value = plain.exec(vm, subject)?;
            if let [start, end, ..] = *last_match(vm, plain.program)
                && start == end
                && !value.is_null()
            {
                plain.set_last_index(vm, plain.after(vm, subject, end));
            }
        } else if let Some(result) = search.exec(vm)? {
            value = result.into();
            is_global.then(|| search.pass(vm, result, flags)).transpose()?;
        }
        if value.is_null() || !is_global {
            vm.set_list_value(state, 0, Value::UNDEFINED);
        }
    }
    Ok(value)
}
