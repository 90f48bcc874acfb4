//! What a `RegExp` hides, what a realm remembers between matches, and `exec`.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::matcher::{Flags, Match, Matcher, Subject};
use super::narrowing::Narrowed;
use crate::heap::{
    Attributes, CellKind, Chars, Field, Gc, Host, JsString, Key, Liveness, Object, Protector, Shape, Trace, Tracer,
    Value,
};
use crate::runtime::{Intrinsic, JsResult, Vm};

/// A pattern with its flags, which every `RegExp` made from the two shares.
pub(super) struct Program {
    pub source: Gc<JsString>,
    pub flags: Flags,
    matcher: Matcher,
    pub memory: Gc<Host<Memory>>,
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
    pub last_subject: Option<Gc<JsString>>,
    pub last_match: Box<Match>,
    pub input: Option<Gc<JsString>>,
    scratch: Box<Scratch>,
    /// The shape of a `RegExp` as it is made, with its field `lastIndex`.
    pub fresh: Option<(Gc<Shape>, Gc<Field>)>,
    /// The shape of what `exec` gives, with its fields `index`, `input` and `groups`.
    result: Option<(Gc<Shape>, [Gc<Field>; 3])>,
}

/// What a search writes while it reads the heap.
#[derive(Default)]
struct Scratch {
    /// Where the next match goes, so that a failure leaves the last one whole.
    next_match: Box<Match>,
    narrowed: Narrowed,
}

impl Trace for Memory {
    fn trace(&self, tracer: &mut Tracer) {
        self.programs.values().for_each(|&program| tracer.weak(program));
        [self.examined, self.input, self.last_subject].into_iter().for_each(|string| tracer.optional(string));
        self.scratch.narrowed.subjects().for_each(|subject| tracer.cell(subject));
        tracer.optional(self.fresh.map(|(shape, _)| shape));
        tracer.optional(self.result.map(|(shape, _)| shape));
    }

    fn clear_dead(&mut self, liveness: &Liveness) {
        self.programs.retain(|_, program| liveness.is_live(*program));
    }
}

/// The current realm's memory.
pub(super) fn memory(vm: &mut Vm) -> Gc<Host<Memory>> {
    vm.current_realm_mut().regexp_memory.map(Gc::cast).unwrap_or_else(|| {
        let memory = vm.new_host(Memory::default());
        vm.current_realm_mut().regexp_memory = Some(memory.erase());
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

/// Matches without looking at `lastIndex`, and tells whether it found anything. That is then the [`last_match`].
#[inline]
pub(super) fn find(
    vm: &mut Vm,
    program: Gc<Host<Program>>,
    subject: Gc<JsString>,
    start: usize,
    is_sticky: bool,
) -> bool {
    let memory = vm[program].memory;
    vm.flatten(subject);
    let scratch = &raw mut *vm[memory].data.scratch;
    // SAFETY: it has a box of its own, which nothing else looks at meanwhile.
    let Scratch { next_match, narrowed } = unsafe { &mut *scratch };
    let matcher = &vm[program].matcher;
    let text = match vm.flat_chars(subject) {
        Chars::Latin1(text) => Some(text),
        Chars::Utf16(units) => narrowed.of(vm, subject, units, matcher.accepts_narrowed),
    };
    let quick_answer =
        text.and_then(|text| matcher.find_quickly(vm.any_optimizer()?, text, start, is_sticky, next_match));
    let is_found = quick_answer.unwrap_or_else(|| {
        let found = find_generally(vm, program, subject, start, is_sticky);
        found.map(|found| *vm[memory].data.scratch.next_match = found).is_some()
    });
    if is_found {
        let memory = &mut vm[memory].data;
        std::mem::swap(&mut memory.last_match, &mut memory.scratch.next_match);
        (memory.last_subject, memory.input) = (Some(subject), Some(subject));
    }
    is_found
}

/// What the latest successful search in the realm of `program` found.
#[inline]
pub(super) fn last_match(vm: &Vm, program: Gc<Host<Program>>) -> &Match {
    &vm[vm[program].memory].last_match
}

fn find_generally(
    vm: &mut Vm,
    program: Gc<Host<Program>>,
    subject: Gc<JsString>,
    start: usize,
    is_sticky: bool,
) -> Option<Match> {
    let (memory, takes_ascii) = (vm[program].memory, vm[program].matcher.takes_ascii());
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
        Chars::Latin1(bytes) if vm[memory].is_ascii && takes_ascii => {
            // SAFETY: these bytes were found to be ASCII, and strings never change.
            Subject::Ascii(unsafe { str::from_utf8_unchecked(bytes) })
        }
        Chars::Latin1(_) => Subject::Utf16(&vm[memory].widened),
    };
    vm[program].matcher.find(text, start, is_sticky)
}

/// The field `lastIndex`, if `regexp` is a `RegExp` that still has the shape that it was made with.
#[inline]
fn last_index_field(vm: &Vm, regexp: Gc<Object>) -> Option<Gc<Field>> {
    let (shape, field) = vm[vm[program_of(vm, regexp.into())?].memory].fresh?;
    (vm[regexp].shape() == shape).then_some(field)
}

#[inline]
pub(super) fn last_index(vm: &mut Vm, regexp: Gc<Object>) -> JsResult<u64> {
    match last_index_field(vm, regexp).and_then(|field| vm.load(regexp, vm[field].place).as_int32()) {
        Some(index) => Ok(index.max(0) as u64),
        None => vm.get(regexp, Key::LAST_INDEX).and_then(|index| vm.to_length(index)),
    }
}

#[inline]
pub(super) fn set_last_index(vm: &mut Vm, regexp: Gc<Object>, index: u64) -> JsResult<()> {
    let index = i32::try_from(index).map_or_else(|_| Value::number(index as f64), Value::int32);
    let Some(field) = last_index_field(vm, regexp) else { return vm.set(regexp, Key::LAST_INDEX, index) };
    vm.store_field(regexp, field, index);
    Ok(())
}

/// What the built-in `exec` does to a `RegExp`, short of making its result. On a match, it gives the program.
pub(super) fn advance(vm: &mut Vm, regexp: Gc<Object>, subject: Gc<JsString>) -> JsResult<Option<Gc<Host<Program>>>> {
    let index = last_index(vm, regexp)?;
    let program = program_of(vm, regexp.into()).expect("the object is a RegExp");
    let flags = vm[program].flags;
    let keeps_place = flags.intersects(Flags::GLOBAL | Flags::STICKY);
    let start = if keeps_place { index } else { 0 };
    let is_found = start <= vm[subject].length().into()
        && find(vm, program, subject, start as usize, flags.contains(Flags::STICKY));
    if keeps_place {
        set_last_index(vm, regexp, if is_found { last_match(vm, program).range().end as u64 } else { 0 })?;
    }
    Ok(is_found.then_some(program))
}

/// The part of `subject` that a capture took, or `undefined`.
pub(super) fn captured(vm: &mut Vm, subject: Gc<JsString>, range: Option<Range<usize>>) -> Value {
    range.map_or(Value::UNDEFINED, |range| vm.substring(subject, range.start as u32, range.end as u32).into())
}

/// The object of the named captures, each as `make` gives it, or `undefined` if the pattern names none.
pub(super) fn groups(vm: &mut Vm, found: &Match, make: impl Fn(&mut Vm, Option<Range<usize>>) -> Value) -> Value {
    if !found.has_names() {
        return Value::UNDEFINED;
    }
    let named = found.named_captures();
    let object = vm.new_object_of(CellKind::Object, None, named.len() as u32);
    for (name, range) in named {
        let (key, value) = (vm.key(name), make(vm, range));
        vm.add_property(object, key, value, Attributes::DEFAULT);
    }
    object.into()
}

/// The array that `exec` gives.
pub(super) fn match_array(vm: &mut Vm, regexp: Gc<Object>, subject: Gc<JsString>, found: &Match) -> Value {
    const KEYS: [Key; 3] = [Key::INDEX, Key::INPUT, Key::GROUPS];
    let text = |vm: &mut Vm, range| captured(vm, subject, range);
    let mut captures = SmallVec::<[Value; 12]>::new();
    found.captures().for_each(|range| captures.push(text(vm, range)));
    let properties = [Value::int32(found.range().start as i32), subject.into(), groups(vm, found, text)];
    let memory = memory(vm);
    let (shape, fields) = vm[memory].result.unwrap_or_else(|| {
        let model = vm.new_array(&captures).as_object();
        let fields = std::array::from_fn(|index| {
            vm.add_property(model, KEYS[index], properties[index], Attributes::DEFAULT);
            vm.last_field(vm[model].shape())
        });
        let shape = vm[model].shape();
        *vm[memory].result.insert((shape, fields))
    });
    let array = vm.new_array_with_shape(shape, &captures, None).as_object();
    (0..KEYS.len()).for_each(|index| vm.initialize_field(array, fields[index], properties[index]));
    if program_of(vm, regexp.into()).is_some_and(|program| vm[program].flags.contains(Flags::HAS_INDICES)) {
        let indices = indices_array(vm, found);
        vm.add_property(array, Key::INDICES, indices.into(), Attributes::DEFAULT);
    }
    array.into()
}

fn indices_array(vm: &mut Vm, found: &Match) -> Gc<Object> {
    let pair = |vm: &mut Vm, range: Option<Range<usize>>| {
        range.map_or(Value::UNDEFINED, |range| vm.new_array(&[range.start.into(), range.end.into()]).into())
    };
    let pairs: Vec<Value> = found.captures().map(|range| pair(vm, range)).collect();
    let (array, groups) = (vm.new_array(&pairs).as_object(), groups(vm, found, pair));
    vm.add_property(array, Key::GROUPS, groups, Attributes::DEFAULT);
    array
}
