//! What the methods in `protocol.rs` come to for a pristine expression, where no script can watch their steps.

use std::ops::Range;

use smallvec::SmallVec;

use super::backtracking::splits_pair;
use super::flags::Flags;
use super::program::{Plain, captures, find, last_match};
use super::results::{captured, groups, match_array};
use crate::builtins::string::{Piece, read_template};
use crate::heap::{Gc, JsString, StringBuilder, Value};
use crate::runtime::pattern::UNSET;
use crate::runtime::{JsResult, Vm};

impl Plain {
    #[inline(always)]
    pub(super) fn exec(self, vm: &mut Vm, subject: Gc<JsString>) -> JsResult<Value> {
        if self.advance(vm, subject)?.is_none() {
            return Ok(Value::NULL);
        }
        let bounds = &raw const *last_match(vm, self.program);
        // SAFETY: the bounds lie outside the heap, and change only when a pattern is compiled or matched.
        Ok(match_array(vm, self.program, subject, unsafe { &*bounds }))
    }

    /// The position after the character at `index`.
    #[inline]
    pub(super) fn after(self, vm: &Vm, subject: Gc<JsString>, index: u32) -> u32 {
        index + 1 + u32::from(self.flags.is_unicode() && splits_pair(vm.flat_chars(subject), index as usize + 1))
    }

    /// Tells `visit` of the first match, or of each if the expression is global, while that is the last match.
    #[inline(always)]
    fn for_each_match(
        self,
        vm: &mut Vm,
        subject: Gc<JsString>,
        mut visit: impl FnMut(&mut Vm, Range<u32>) -> JsResult<()>,
    ) -> JsResult<()> {
        let (length, is_sticky) = (vm[subject].length(), self.flags.contains(Flags::STICKY));
        let keeps_place = is_sticky && !self.is_global();
        let mut start = if keeps_place { self.last_index(vm) } else { 0 };
        if self.flags.keeps_place() {
            self.set_last_index(vm, 0);
        }
        while start <= length
            && let Some(range) = find(vm, self.program, subject, start, is_sticky)?
        {
            if keeps_place {
                self.set_last_index(vm, range.end);
            }
            start = match self.is_global() {
                false => u32::MAX,
                true if range.is_empty() => self.after(vm, subject, range.end),
                true => range.end,
            };
            visit(vm, range)?;
        }
        Ok(())
    }

    pub fn match_string(self, vm: &mut Vm, subject: Gc<JsString>) -> JsResult<Value> {
        if !self.is_global() {
            return self.exec(vm, subject);
        }
        let mut matches = SmallVec::<[Value; 16]>::new();
        self.for_each_match(vm, subject, |vm, range| {
            matches.push(captured(vm, subject, Some(range)));
            vm.check_list_length(matches.len() as u64)
        })?;
        Ok(if matches.is_empty() { Value::NULL } else { vm.new_array_of_cells(&matches).into() })
    }

    pub fn search(self, vm: &mut Vm, subject: Gc<JsString>) -> JsResult<Value> {
        let found = find(vm, self.program, subject, 0, self.flags.contains(Flags::STICKY))?;
        Ok(Value::int32(found.map_or(-1, |range| range.start as i32)))
    }

    pub fn split(self, vm: &mut Vm, subject: Gc<JsString>, limit: u32) -> JsResult<Value> {
        let (length, limit) = (vm[subject].length(), limit as usize);
        if length == 0 && limit > 0 && find(vm, self.program, subject, 0, false)?.is_some() {
            return Ok(vm.new_array(&[]).into());
        }
        let (mut pieces, mut start, mut position) = (SmallVec::<[Value; 16]>::new(), 0, 0);
        while position < length
            && pieces.len() < limit
            && let Some(range) = find(vm, self.program, subject, position, false)?.filter(|range| range.start < length)
        {
            if range.end == start {
                position = self.after(vm, subject, position);
                continue;
            }
            pieces.push(captured(vm, subject, Some(start..range.start)));
            for number in 1..last_match(vm, self.program).len() / 2 {
                let range = captures(last_match(vm, self.program)).nth(number).flatten();
                pieces.push(captured(vm, subject, range));
            }
            vm.check_list_length(pieces.len() as u64)?;
            (start, position) = (range.end, range.end);
        }
        pieces.push(captured(vm, subject, Some(start..length)));
        Ok(vm.new_array(&pieces[..pieces.len().min(limit)]).into())
    }

    /// Declines, before it does anything, a replacement that it would have to convert.
    #[inline]
    pub fn replace(self, vm: &mut Vm, subject: Gc<JsString>, replacement: Value) -> Option<JsResult<Value>> {
        match replacement.as_string() {
            Some(template) => Some(self.replace_by_template(vm, subject, template)),
            None => vm.is_callable(replacement).then(|| self.replace_by_function(vm, subject, replacement)),
        }
    }

    fn replace_by_template(self, vm: &mut Vm, subject: Gc<JsString>, template: Gc<JsString>) -> JsResult<Value> {
        let (mut splicer, mut pieces) = (Splicer::new(subject), SmallVec::new());
        self.for_each_match(vm, subject, |vm, range| {
            if splicer.out.is_none() {
                vm.flatten(template);
                let program = &vm[self.program];
                let count = program.matcher.bound_count() / 2;
                read_template(vm.flat_chars(template), count, !program.names.is_empty(), &mut pieces);
            }
            let out = splicer.cut(vm, range.clone())?;
            let (text, bounds) = (vm.flat_chars(subject), last_match(vm, self.program));
            let capture = |number: usize| Some(bounds[2 * number]..bounds[2 * number + 1]).filter(|it| it.end != UNSET);
            for piece in &pieces {
                let part = match piece {
                    Piece::Text(part) => {
                        out.push_chars(vm.flat_chars(template).slice(part.clone()));
                        continue;
                    }
                    Piece::Capture(number) => capture(*number),
                    Piece::Before => Some(0..range.start),
                    Piece::After => Some(range.end..text.len() as u32),
                    Piece::Named(name) => {
                        let name = vm.flat_chars(template).slice(name.clone()).to_string_lossy();
                        vm[self.program].names.get(&name).into_iter().flatten().find_map(|&it| capture(it as usize))
                    }
                };
                part.into_iter().for_each(|part| out.push_chars(text.slice(part.start as usize..part.end as usize)));
            }
            Ok(())
        })?;
        splicer.finish(vm)
    }

    /// All matches are found before the first call.
    fn replace_by_function(self, vm: &mut Vm, subject: Gc<JsString>, function: Value) -> JsResult<Value> {
        let (mut all, program) = (SmallVec::<[[u32; 2]; 32]>::new(), self.program);
        self.for_each_match(vm, subject, |vm, _| {
            last_match(vm, program).as_chunks().0.iter().for_each(|&pair| all.push(pair));
            vm.check_list_length(all.len() as u64)
        })?;
        if all.is_empty() {
            return Ok(subject.into());
        }
        vm.pin(program);
        let (count, has_groups) = (vm[program].matcher.bound_count() / 2, !vm[program].names.is_empty());
        let (mut splicer, length) = (Splicer::new(subject), count + 2 + usize::from(has_groups));
        let (mut few, mut many) = ([Value::from(subject); 8], None);
        let values = few.get_mut(..length).unwrap_or_else(|| many.insert(vec![subject.into(); length]));
        for pairs in all.chunks_exact(count) {
            let out = splicer.cut(vm, pairs[0][0]..pairs[0][1])?;
            vm.scope(|vm| {
                for (value, &[start, end]) in values.iter_mut().zip(pairs) {
                    *value = if end == UNSET { Value::UNDEFINED } else { vm.substring(subject, start, end).into() };
                }
                values[count] = Value::int32(pairs[0][0] as i32);
                if has_groups {
                    values[count + 2] = groups(vm, program, values);
                }
                vm.call(function, Value::UNDEFINED, values).and_then(|result| vm.append_string(out, result))
            })?;
        }
        splicer.finish(vm)
    }
}

/// Copies a flat string, but for the parts that are cut out.
struct Splicer {
    subject: Gc<JsString>,
    /// There is none until the first cut.
    out: Option<Box<StringBuilder>>,
    /// How much of the subject comes before `out`. A long part is shared rather than copied.
    shared: u32,
    copied: u32,
}

impl Splicer {
    const MIN_SHARED: u32 = 256;

    #[inline(always)]
    fn new(subject: Gc<JsString>) -> Splicer {
        Splicer { subject, out: None, shared: 0, copied: 0 }
    }

    /// Passes over `range`, and gives the text to which its replacement is to be added.
    #[inline(always)]
    fn cut(&mut self, vm: &mut Vm, range: Range<u32>) -> JsResult<&mut StringBuilder> {
        if self.out.is_none() && range.start >= Splicer::MIN_SHARED.max(vm[self.subject].length() / 2) {
            (self.shared, self.copied) = (range.start, range.start);
        }
        let out = self.out.get_or_insert_with(|| vm.borrow_builder());
        out.push_chars(vm.flat_chars(self.subject).slice(self.copied.min(range.start) as usize..range.start as usize));
        self.copied = range.end;
        if out.is_too_long() { Err(vm.invalid_string_length()) } else { Ok(out) }
    }

    #[inline(always)]
    fn finish(&mut self, vm: &mut Vm) -> JsResult<Value> {
        let Some(mut out) = self.out.take() else { return Ok(self.subject.into()) };
        let length = vm[self.subject].length();
        let shares_end = length - self.copied >= Splicer::MIN_SHARED.max(length / 2);
        if !shares_end {
            out.push_chars(vm.flat_chars(self.subject).slice(self.copied as usize..length as usize));
        }
        let middle = vm.build_borrowed(out)?;
        if shares_end {
            let end = vm.substring(self.subject, self.copied, length);
            let start = vm.substring(self.subject, 0, self.shared);
            vm.concat_strings(start, middle).and_then(|most| vm.concat_strings(most, end))
        } else if self.shared > 0 {
            let start = vm.substring(self.subject, 0, self.shared);
            vm.concat_strings(start, middle)
        } else {
            Ok(middle)
        }
        .map(Value::string)
    }
}
