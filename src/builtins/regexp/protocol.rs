//! The methods by which strings use a regular expression, all built on whatever its `exec` is.

use std::ops::Range;

use super::matcher::{Flags, Match};
use super::program::{
    Program, advance, captured, find, groups, last_index, last_match, match_array, pristine_program, program_of,
    set_last_index,
};
use super::{flags_of, instantiate};
use crate::builtins::receiver::{incompatible, this_object};
use crate::builtins::string::{Found, code_point_at, substitute};
use crate::heap::{Attributes, CellKind, Gc, Host, JsString, Key, Object, StringBuilder, Value};
use crate::runtime::family::{native, tag};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm};

pub static REGEXP_STRING_ITERATOR: Family = Family::prototype(Intrinsic::RegExpStringIteratorPrototype)
    .inherits(Intrinsic::IteratorPrototype)
    .methods(&[native("next", 0, next_match), tag("RegExp String Iterator")]);

/// A regular expression at work on a string.
#[derive(Clone, Copy)]
struct Search {
    regexp: Gc<Object>,
    subject: Gc<JsString>,
}

/// What `exec` found. The built-in one's array is made only if a script is to see it.
enum Hit {
    BuiltIn(Match),
    Custom(Gc<Object>),
}

impl Search {
    fn of(vm: &mut Vm, args: Args) -> JsResult<Search> {
        Ok(Search { regexp: this_object(vm, args)?, subject: vm.to_string(args.get(0))? })
    }

    /// RegExpExec.
    fn exec(self, vm: &mut Vm) -> JsResult<Option<Hit>> {
        if pristine_program(vm, self.regexp).is_none() {
            let exec = vm.get(self.regexp, Key::EXEC)?;
            if vm.is_callable(exec) {
                let result = vm.call(exec, self.regexp.into(), &[self.subject.into()])?;
                if !result.is_object() && !result.is_null() {
                    return Err(vm.type_error("The result of exec must be an object or null"));
                }
                return Ok(result.as_object().map(Hit::Custom));
            }
            if program_of(vm, self.regexp.into()).is_none() {
                return Err(vm.type_error(format!(
                    "{} is not a RegExp, and has no exec method",
                    vm.show_value(self.regexp.into())
                )));
            }
        }
        Ok(advance(vm, self.regexp, self.subject)?.map(|program| Hit::BuiltIn(last_match(vm, program).clone())))
    }

    fn result(self, vm: &mut Vm, hit: Option<&Hit>) -> Value {
        match hit {
            Some(Hit::BuiltIn(found)) => match_array(vm, self.regexp, self.subject, found),
            Some(Hit::Custom(result)) => (*result).into(),
            None => Value::NULL,
        }
    }

    fn matched(self, vm: &mut Vm, hit: &Hit) -> JsResult<Value> {
        match hit {
            Hit::BuiltIn(found) => Ok(captured(vm, self.subject, Some(found.range()))),
            Hit::Custom(result) => {
                vm.get_index(*result, 0).and_then(|matched| vm.to_string(matched)).map(Value::string)
            }
        }
    }

    /// The position after the character at `index`.
    fn step(self, vm: &mut Vm, index: u64, flags: Flags) -> u64 {
        let is_pair = flags.is_unicode()
            && usize::try_from(index).is_ok_and(|index| code_point_at(vm.chars(self.subject), index) > Some(0xFFFF));
        index + 1 + u64::from(is_pair)
    }

    /// Gives the matched string, and moves `lastIndex` on if that is empty, so that a global search ends.
    fn pass(self, vm: &mut Vm, hit: &Hit, flags: Flags) -> JsResult<Value> {
        let matched = self.matched(vm, hit)?;
        if !vm.to_boolean(matched) {
            let index = last_index(vm, self.regexp).map(|index| self.step(vm, index, flags))?;
            set_last_index(vm, self.regexp, index)?;
        }
        Ok(matched)
    }

    /// Tells `visit` of each match of a pristine global expression, as the [`last_match`]. It runs no JavaScript.
    fn for_each_match(
        self,
        vm: &mut Vm,
        program: Gc<Host<Program>>,
        mut visit: impl FnMut(&mut Vm, Range<usize>) -> JsResult<()>,
    ) -> JsResult<()> {
        set_last_index(vm, self.regexp, 0)?;
        let (flags, length, mut start) = (vm[program].flags, vm[self.subject].length() as usize, 0);
        while start <= length && find(vm, program, self.subject, start, flags.contains(Flags::STICKY)) {
            let range = last_match(vm, program).range();
            start = if range.is_empty() { self.step(vm, range.end as u64, flags) as usize } else { range.end };
            visit(vm, range)?;
        }
        Ok(())
    }

    /// What a pristine expression's `replace` gives, for a replacement that has no `$`.
    fn replace_plainly(self, vm: &mut Vm, program: Gc<Host<Program>>, replacement: Gc<JsString>) -> JsResult<Value> {
        let (mut out, mut copied) = (StringBuilder::default(), None);
        let length = vm[self.subject].length() as usize;
        let mut replace = |vm: &mut Vm, range: Range<usize>| {
            if copied.is_none() {
                out = StringBuilder::with_capacity(length + vm[replacement].length() as usize);
            }
            out.push_chars(vm.flat_chars(self.subject).slice(copied.replace(range.end).unwrap_or(0)..range.start));
            out.push_chars(vm.flat_chars(replacement));
            Ok(())
        };
        if vm[program].flags.contains(Flags::GLOBAL) {
            self.for_each_match(vm, program, replace)?;
        } else if let Some(program) = advance(vm, self.regexp, self.subject)? {
            replace(vm, last_match(vm, program).range())?;
        }
        let Some(copied) = copied else { return Ok(self.subject.into()) };
        out.push_chars(vm.flat_chars(self.subject).slice(copied..length));
        vm.build_string(&out).map(Value::string)
    }

    /// Every match of a global search, with its string.
    fn all(self, vm: &mut Vm, flags: Flags) -> JsResult<Vec<(Hit, Value)>> {
        set_last_index(vm, self.regexp, 0)?;
        let mut hits = Vec::new();
        while let Some(hit) = self.exec(vm)? {
            let matched = self.pass(vm, &hit, flags)?;
            hits.push((hit, matched));
            vm.check_list_length(hits.len() as u64)?;
        }
        Ok(hits)
    }

    fn describe(self, vm: &mut Vm, hit: &Hit) -> JsResult<Found> {
        let result = match hit {
            Hit::Custom(result) => *result,
            Hit::BuiltIn(found) => {
                let make = |vm: &mut Vm, range| captured(vm, self.subject, range);
                let captures = found.captures().map(|range| make(vm, range)).collect();
                return Ok(Found { position: found.range().start, captures, groups: groups(vm, found, make) });
            }
        };
        let count = vm.length_of_array_like(result)?;
        vm.check_list_length(count)?;
        let mut captures = smallvec::smallvec![self.matched(vm, hit)?];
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
        if let Some(program) = pristine_program(vm, self.regexp).filter(|_| !must_stick) {
            let prototype = vm.intrinsic(Intrinsic::RegExpPrototype);
            return Ok((
                Search { regexp: instantiate(vm, prototype, Value::internal(program)), ..self },
                vm[program].flags,
            ));
        }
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

pub(super) fn test(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let search = Search::of(vm, args)?;
    Ok(Value::boolean(match pristine_program(vm, search.regexp) {
        Some(_) => advance(vm, search.regexp, search.subject)?.is_some(),
        None => search.exec(vm)?.is_some(),
    }))
}

pub(super) fn match_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let search = Search::of(vm, args)?;
    let flags = flags_of(vm, search.regexp)?;
    if !flags.contains(Flags::GLOBAL) {
        return search.exec(vm).map(|hit| search.result(vm, hit.as_ref()));
    }
    let mut matches = Vec::new();
    match pristine_program(vm, search.regexp) {
        Some(program) => search.for_each_match(vm, program, |vm, range| {
            matches.push(captured(vm, search.subject, Some(range)));
            vm.check_list_length(matches.len() as u64)
        })?,
        None => matches.extend(search.all(vm, flags)?.into_iter().map(|(_, matched)| matched)),
    }
    Ok(if matches.is_empty() { Value::NULL } else { vm.new_array(&matches).into() })
}

pub(super) fn replace(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let search @ Search { subject, .. } = Search::of(vm, args)?;
    let replacement = if vm.is_callable(args.get(1)) { args.get(1) } else { vm.to_string(args.get(1))?.into() };
    if let Some((program, plain)) = pristine_program(vm, search.regexp).zip(replacement.as_string())
        && vm.chars(plain).iter().all(|unit| unit != u16::from(b'$'))
    {
        return search.replace_plainly(vm, program, plain);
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
            let found = search.describe(vm, &hit)?;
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
    match hit {
        Some(Hit::BuiltIn(found)) => Ok(found.range().start.into()),
        Some(Hit::Custom(result)) => vm.get(result, Key::INDEX),
        None => Ok(Value::int32(-1)),
    }
}

pub(super) fn split(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let mut search @ Search { subject, .. } = Search::of(vm, args)?;
    // A pristine expression can search ahead, where any other is tried at each position in turn.
    let program = pristine_program(vm, search.regexp).map(|program| vm.pin(program));
    let flags;
    (search, flags) = match program {
        Some(program) => (search, vm[program].flags),
        None => search.copy(vm, true)?,
    };
    let limit = if args.get(1).is_undefined() { u32::MAX } else { vm.to_uint32(args.get(1))? } as usize;
    let length = vm[subject].length() as usize;
    let (mut pieces, mut start, mut position) = (Vec::new(), 0, 0);
    if length == 0 && limit > 0 {
        let is_matched = match program {
            Some(program) => find(vm, program, subject, 0, false),
            None => search.exec(vm)?.is_some(),
        };
        return Ok(vm.new_array(&[subject.into()][usize::from(is_matched)..]).into());
    }
    while position < length && pieces.len() < limit {
        let separator = match program
            .map(|program| find(vm, program, subject, position, false).then(|| last_match(vm, program).clone()))
        {
            Some(Some(found)) if found.range().start < length => Some((found.range(), Hit::BuiltIn(found))),
            Some(_) => break,
            None => {
                set_last_index(vm, search.regexp, position as u64)?;
                let hit = search.exec(vm)?;
                hit.map(|hit| Ok((position..last_index(vm, search.regexp)?.min(length as u64) as usize, hit)))
                    .transpose()?
            }
        };
        let Some((range, hit)) = separator.filter(|(range, _)| range.end != start) else {
            position = search.step(vm, position as u64, flags) as usize;
            continue;
        };
        pieces.push(captured(vm, subject, Some(start..range.start)));
        let room = limit - pieces.len();
        match hit {
            Hit::BuiltIn(found) => {
                pieces.extend(found.captures().skip(1).take(room).map(|range| captured(vm, subject, range)))
            }
            Hit::Custom(_) if room == 0 => {}
            Hit::Custom(result) => {
                for number in (1..vm.length_of_array_like(result)?).take(room) {
                    pieces.push(vm.get_index(result, number)?);
                    vm.check_list_length(pieces.len() as u64)?;
                }
            }
        }
        vm.check_list_length(pieces.len() as u64)?;
        (start, position) = (range.end, range.end);
    }
    if pieces.len() < limit {
        pieces.push(captured(vm, subject, Some(start..length)));
    }
    Ok(vm.new_array(&pieces).into())
}

/// The iterator keeps a list of the regular expression, or `undefined` once it is done, the subject and the flags.
pub(super) fn match_all(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let original = Search::of(vm, args)?;
    let (search, flags) = original.copy(vm, false)?;
    last_index(vm, original.regexp).and_then(|index| set_last_index(vm, search.regexp, index))?;
    let state = vm.new_list_from(&[search.regexp.into(), search.subject.into(), Value::int32(flags.bits().into())]);
    let (prototype, key) = (vm.intrinsic(Intrinsic::RegExpStringIteratorPrototype), vm.internal_key("regExpSearch"));
    let iterator = vm.new_object_of(CellKind::Object, Some(prototype), 1);
    vm.add_property(iterator, key, Value::internal(state), Attributes::empty());
    Ok(iterator.into())
}

fn next_match(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let key = vm.internal_key("regExpSearch");
    let state = args.this.as_object().and_then(|iterator| vm.own_property(iterator, key)?.value.as_internal());
    let state = state.ok_or_else(|| incompatible(vm, args))?;
    let (parts, mut value) = (vm.list(state), Value::UNDEFINED);
    let flags = Flags::from_bits_retain(parts[2].payload() as u8);
    if let Some((regexp, subject)) = parts[0].as_object().zip(parts[1].as_string()) {
        let search = Search { regexp: vm.pin(regexp), subject };
        let hit = search.exec(vm)?;
        match hit.as_ref().filter(|_| flags.contains(Flags::GLOBAL)) {
            Some(hit) => _ = search.pass(vm, hit, flags)?,
            None => vm.set_list_value(state, 0, Value::UNDEFINED),
        }
        if hit.is_some() {
            value = search.result(vm, hit.as_ref());
        }
    }
    Ok(vm.new_record(&[(Key::VALUE, value), (Key::DONE, value.is_undefined().into())]).into())
}
