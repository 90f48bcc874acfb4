//! What a `RegExp` hides, what a realm remembers between matches, and `exec`.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::matcher::{Flags, Match, Matcher, Subject};
use crate::heap::{
    Attributes, CellKind, Chars, Gc, Host, JsString, Key, Liveness, Object, Protector, Trace, Tracer, Value,
};
use crate::runtime::{Intrinsic, JsResult, Vm};

/// A pattern with its flags, which every `RegExp` made from the two shares.
pub(super) struct Program {
    pub source: Gc<JsString>,
    pub flags: Flags,
    matcher: Matcher,
    memory: Gc<Host<Memory>>,
}

impl Trace for Program {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.cell(self.source);
        tracer.cell(self.memory);
    }
}

/// One for each realm.
#[derive(Default)]
pub(super) struct Memory {
    /// By interned source. Weak.
    programs: FxHashMap<(Gc<JsString>, Flags), Gc<Host<Program>>>,
    /// The last Latin-1 subject, so that a loop over its matches examines it once.
    examined: Option<Gc<JsString>>,
    is_ascii: bool,
    /// That subject in UTF-16, or nothing if that was not needed.
    widened: Vec<u16>,
    /// For `RegExp.$1` and its kin.
    pub last_match: Option<(Gc<JsString>, Match)>,
    pub input: Option<Gc<JsString>>,
}

impl Trace for Memory {
    fn trace(&self, tracer: &mut Tracer) {
        self.programs.values().for_each(|&program| tracer.weak(program));
        let matched = self.last_match.as_ref().map(|(subject, _)| *subject);
        [self.examined, self.input, matched].into_iter().for_each(|string| tracer.optional(string));
    }

    fn clear_dead(&mut self, liveness: &Liveness) {
        self.programs.retain(|_, program| liveness.is_live(*program));
    }
}

/// The current realm's memory.
pub(super) fn memory(vm: &mut Vm) -> Gc<Host<Memory>> {
    let (holder, key) = (vm.intrinsic(Intrinsic::RegExp), vm.internal_key("memory"));
    vm.own_property(holder, key).and_then(|property| property.value.as_internal()).unwrap_or_else(|| {
        let memory = vm.new_host(Memory::default());
        vm.add_property(holder, key, Value::internal(memory), Attributes::empty());
        memory
    })
}

/// The program for a pattern and its flags, or a `SyntaxError`.
pub(super) fn compile(vm: &mut Vm, source: Gc<JsString>, letters: Gc<JsString>) -> JsResult<Gc<Host<Program>>> {
    /// Bounds the collector's work on the programs that a script makes and drops.
    const MAX_REMEMBERED: usize = 2048;
    let Some(flags) = Flags::parse(vm.chars(letters)) else {
        return Err(
            vm.syntax_error(format!("Invalid flags supplied to RegExp constructor '{}'", vm.string_text(letters)))
        );
    };
    let (source, memory) = (vm.intern_string(source), memory(vm));
    if let Some(&program) = vm[memory].programs.get(&(source, flags)) {
        return Ok(vm.pin(program));
    }
    let matcher = Matcher::new(vm.chars(source), flags).map_err(|fault| {
        vm.syntax_error(format!("Invalid regular expression: /{}/{}: {fault}", vm.string_text(source), flags.letters()))
    })?;
    let program = vm.new_host(Program { source, flags, matcher, memory });
    let programs = &mut vm[memory].programs;
    if programs.len() == MAX_REMEMBERED {
        programs.clear();
    }
    programs.insert((source, flags), program);
    Ok(program)
}

/// The program of a `RegExp`.
pub(super) fn program_of(vm: &Vm, value: Value) -> Option<Gc<Host<Program>>> {
    vm.wrapped_value(vm.object_of_kind(value, CellKind::RegExp)?).as_internal()
}

/// The program of a `RegExp` that has only the built-in properties, so that reading them can be skipped.
pub(super) fn pristine_program(vm: &mut Vm, regexp: Gc<Object>) -> Option<Gc<Host<Program>>> {
    let prototype = vm.intrinsic(Intrinsic::RegExpPrototype);
    let shape = vm.shape_of(regexp);
    let is_pristine = shape.field_count == 1 && shape.prototype == Some(prototype) && vm.is_intact(Protector::RegExp);
    program_of(vm, regexp.into()).filter(|_| is_pristine)
}

/// Matches without looking at `lastIndex`.
pub(super) fn find(
    vm: &mut Vm,
    program: Gc<Host<Program>>,
    subject: Gc<JsString>,
    start: usize,
    is_sticky: bool,
) -> Option<Match> {
    let (memory, takes_ascii) = (vm[program].memory, vm[program].matcher.takes_ascii());
    vm.flatten(subject);
    if let Chars::Latin1(bytes) = vm.flat_chars(subject) {
        let is_known = vm[memory].examined == Some(subject);
        let is_ascii = if is_known { vm[memory].is_ascii } else { bytes.is_ascii() };
        let needs_widening = !(is_ascii && takes_ascii) && (!is_known || vm[memory].widened.is_empty());
        if needs_widening || !is_known {
            let widened = if needs_widening { Chars::Latin1(bytes).to_vec() } else { Vec::new() };
            let memory = &mut vm[memory].data;
            (memory.examined, memory.is_ascii, memory.widened) = (Some(subject), is_ascii, widened);
        }
    }
    let text = match vm.flat_chars(subject) {
        Chars::Utf16(units) => Subject::Utf16(units),
        // SAFETY: these bytes were found to be ASCII, and strings never change.
        Chars::Latin1(bytes) if vm[memory].is_ascii && takes_ascii => {
            Subject::Ascii(unsafe { str::from_utf8_unchecked(bytes) })
        }
        Chars::Latin1(_) => Subject::Utf16(&vm[memory].widened),
    };
    let found = vm[program].matcher.find(text, start, is_sticky)?;
    let memory = &mut vm[memory].data;
    (memory.last_match, memory.input) = (Some((subject, found.clone())), Some(subject));
    Some(found)
}

pub(super) fn last_index(vm: &mut Vm, regexp: Gc<Object>) -> JsResult<u64> {
    vm.get(regexp, Key::LAST_INDEX).and_then(|index| vm.to_length(index))
}

pub(super) fn set_last_index(vm: &mut Vm, regexp: Gc<Object>, index: u64) -> JsResult<()> {
    vm.set(regexp, Key::LAST_INDEX, (index as f64).into())
}

/// What the built-in `exec` does to a `RegExp`, short of making its result.
pub(super) fn advance(vm: &mut Vm, regexp: Gc<Object>, subject: Gc<JsString>) -> JsResult<Option<Match>> {
    let index = last_index(vm, regexp)?;
    let program = program_of(vm, regexp.into()).expect("the object is a RegExp");
    let flags = vm[program].flags;
    let keeps_place = flags.intersects(Flags::GLOBAL | Flags::STICKY);
    let start = Some(if keeps_place { index } else { 0 }).filter(|&start| start <= vm[subject].length().into());
    let found = start.and_then(|start| find(vm, program, subject, start as usize, flags.contains(Flags::STICKY)));
    if keeps_place {
        set_last_index(vm, regexp, found.as_ref().map_or(0, |found| found.range().end as u64))?;
    }
    Ok(found)
}

/// The part of `subject` that a capture took, or `undefined`.
pub(super) fn captured(vm: &mut Vm, subject: Gc<JsString>, range: Option<Range<usize>>) -> Value {
    range.map_or(Value::UNDEFINED, |range| vm.substring(subject, range.start as u32, range.end as u32).into())
}

/// The object of the named captures, each as `make` gives it, or `undefined` if the pattern names none.
pub(super) fn groups(vm: &mut Vm, found: &Match, make: impl Fn(&mut Vm, Option<Range<usize>>) -> Value) -> Value {
    let count = found.named_captures().count();
    if count == 0 {
        return Value::UNDEFINED;
    }
    let object = vm.new_object_of(CellKind::Object, None, count as u32);
    for (name, range) in found.named_captures() {
        let (key, value) = (vm.key(name), make(vm, range));
        vm.add_property(object, key, value, Attributes::DEFAULT);
    }
    object.into()
}

fn capture_array(
    vm: &mut Vm,
    found: &Match,
    before_groups: &[(Key, Value)],
    make: impl Fn(&mut Vm, Option<Range<usize>>) -> Value,
) -> Gc<Object> {
    let values: smallvec::SmallVec<[Value; 8]> = found.captures().map(|range| make(vm, range)).collect();
    let (array, groups) = (vm.new_array(&values).as_object(), groups(vm, found, make));
    for &(key, value) in before_groups.iter().chain(&[(Key::GROUPS, groups)]) {
        vm.add_property(array, key, value, Attributes::DEFAULT);
    }
    array
}

/// The array that `exec` gives.
pub(super) fn match_array(vm: &mut Vm, regexp: Gc<Object>, subject: Gc<JsString>, found: &Match) -> Value {
    let properties = [(Key::INDEX, found.range().start.into()), (Key::INPUT, subject.into())];
    let array = capture_array(vm, found, &properties, |vm, range| captured(vm, subject, range));
    if program_of(vm, regexp.into()).is_some_and(|program| vm[program].flags.contains(Flags::HAS_INDICES)) {
        let pair = |vm: &mut Vm, range: Option<Range<usize>>| {
            range.map_or(Value::UNDEFINED, |range| vm.new_array(&[range.start.into(), range.end.into()]).into())
        };
        let indices = capture_array(vm, found, &[], pair);
        vm.add_property(array, Key::INDICES, indices.into(), Attributes::DEFAULT);
    }
    array.into()
}
