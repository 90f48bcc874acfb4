//! What a `RegExp` hides, what a realm remembers between matches, and searching.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::flags::Flags;
use super::matcher::Matcher;
use super::reading::{GroupNames, read};
use super::results::Layout;
use crate::heap::{
    Attributes, CellKind, Field, Gc, Host, JsString, Key, Liveness, Object, Place, Protector, Shape, Trace, Tracer,
    Value, Wrapper,
};
use crate::limits::BACKTRACKING_BYTES;
use crate::runtime::pattern::{Query, UNSET, Verdict};
use crate::runtime::{Intrinsic, JsResult, Vm};

/// Where a `RegExp` of the shape that it was made with has its one field.
const LAST_INDEX: Place = Place::Inline(size_of::<Wrapper>() as u16);

/// The start and end of a match and of each capture.
pub(super) type Bounds = SmallVec<[u32; 16]>;

/// The range of each pair of bounds, unless that capture took no part.
#[inline(always)]
pub(super) fn captures(bounds: &[u32]) -> impl ExactSizeIterator<Item = Option<Range<u32>>> {
    bounds.chunks_exact(2).map(|pair| (pair[1] != UNSET).then(|| pair[0]..pair[1]))
}

/// A pattern with its flags, which every `RegExp` made from the two shares.
pub(super) struct Program {
    pub source: Gc<JsString>,
    letters: Gc<JsString>,
    pub flags: Flags,
    pub matcher: Matcher,
    pub names: GroupNames,
    pub memory: Gc<Host<Memory>>,
    /// The shape of a `RegExp` of its realm as it is made, and its field `lastIndex`.
    fresh: (Gc<Shape>, Gc<Field>),
    /// That of the object of named captures.
    pub groups: Option<Layout>,
}

impl Trace for Program {
    fn trace(&self, tracer: &mut Tracer) {
        [self.source, self.letters].into_iter().for_each(|text| tracer.cell(text));
        tracer.cell(self.memory);
        tracer.optional(self.groups.as_ref().map(|groups| groups.shape));
    }
}

type SourceAndFlags = (Gc<JsString>, Gc<JsString>);

/// By interned source and flags. Weak.
#[derive(Default)]
struct Programs(FxHashMap<SourceAndFlags, Gc<Host<Program>>>);

impl Trace for Programs {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.values().for_each(|&program| tracer.weak(program));
    }

    fn clear_dead(&mut self, liveness: &Liveness) {
        self.0.retain(|_, program| liveness.is_live(*program));
    }
}

/// One for each realm.
pub(super) struct Memory {
    programs: Gc<Host<Programs>>,
    fresh: (Gc<Shape>, Gc<Field>),
    /// The last match, which `RegExp.$1` and its kin show. It is the first `bound_count` of `bounds`.
    pub last_subject: Option<Gc<JsString>>,
    bounds: Vec<u32>,
    bound_count: usize,
    pub input: Option<Gc<JsString>>,
    /// The shape of the array that `exec` gives, and its fields.
    pub result: Option<(Gc<Shape>, [Gc<Field>; 3])>,
    /// Where an iterator over matches keeps its state.
    pub search_key: Key,
}

impl Memory {
    #[inline(always)]
    pub fn last_match(&self) -> &[u32] {
        &self.bounds[..self.bound_count]
    }
}

impl Trace for Memory {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.cell(self.programs);
        [self.input, self.last_subject].into_iter().for_each(|string| tracer.optional(string));
        tracer.cell(self.fresh.0);
        tracer.optional(self.result.map(|(shape, _)| shape));
        tracer.key(self.search_key);
    }
}

/// The current realm's memory.
#[inline]
pub(super) fn memory(vm: &mut Vm) -> Gc<Host<Memory>> {
    vm.current_realm_mut().regexp_memory.map_or_else(|| make_memory(vm), Gc::cast)
}

#[cold]
fn make_memory(vm: &mut Vm) -> Gc<Host<Memory>> {
    let prototype = vm.intrinsic(Intrinsic::RegExpPrototype);
    let model = new_regexp(vm, prototype, Value::UNDEFINED);
    let fresh = (vm[model].shape(), vm.last_field(vm[model].shape()));
    let (programs, search_key) = (vm.new_host(Programs::default()), vm.internal_key("regExpSearch"));
    let (last_subject, input, result) = (None, None, None);
    let memory = vm.new_host(Memory {
        programs,
        fresh,
        last_subject,
        bounds: Vec::new(),
        bound_count: 0,
        input,
        result,
        search_key,
    });
    vm.current_realm_mut().regexp_memory = Some(memory.erase());
    memory
}

/// A `RegExp` with any prototype, which hides `program`.
pub(super) fn new_regexp(vm: &mut Vm, prototype: Gc<Object>, program: Value) -> Gc<Object> {
    let regexp = vm.new_wrapper(CellKind::RegExp, Some(prototype), program);
    vm.add_property(regexp, Key::LAST_INDEX, Value::int32(0), Attributes::WRITABLE);
    regexp
}

/// A plain `RegExp` of the realm of `program`.
#[inline]
pub(super) fn instantiate(vm: &mut Vm, program: Gc<Host<Program>>) -> Gc<Object> {
    let (shape, last_index) = vm[program].fresh;
    let regexp = vm.new_object(shape);
    vm[regexp.cast::<Wrapper>()].value = Value::internal(program);
    vm.initialize_field(regexp, last_index, Value::int32(0));
    regexp
}

/// The program for a pattern and its flags, or a `SyntaxError`.
#[inline]
pub(super) fn compile(vm: &mut Vm, source: Gc<JsString>, letters: Gc<JsString>) -> JsResult<Gc<Host<Program>>> {
    let memory = memory(vm);
    match vm[vm[memory].programs].0.get(&(source, letters)) {
        Some(&program) => Ok(vm.pin(program)),
        None => compile_slowly(vm, memory, source, letters),
    }
}

#[inline(never)]
fn compile_slowly(
    vm: &mut Vm,
    memory: Gc<Host<Memory>>,
    source: Gc<JsString>,
    letters: Gc<JsString>,
) -> JsResult<Gc<Host<Program>>> {
    /// Bounds the collector's work on the programs that a script makes and drops.
    const MAX_REMEMBERED: usize = 2048;
    /// About what a term takes outside the heap.
    const BYTES_PER_TERM: usize = 200;
    let (source, letters, programs) = (vm.intern_string(source), vm.intern_string(letters), vm[memory].programs);
    if let Some(&program) = vm[programs].0.get(&(source, letters)) {
        return Ok(vm.pin(program));
    }
    let flags = Flags::parse(vm.chars(letters)).ok_or_else(|| {
        vm.syntax_error(format!("Invalid flags supplied to RegExp constructor '{}'", vm.string_text(letters)))
    })?;
    let (pattern, names) = read(vm.chars(source), flags).map_err(|fault| {
        /// A longer pattern would push the fault out of sight.
        const QUOTED_BYTES: usize = 500;
        let mut text = vm.string_text(source);
        if text.len() > QUOTED_BYTES {
            text.replace_range(text.floor_char_boundary(QUOTED_BYTES).., "…");
        }
        vm.syntax_error(format!("Invalid regular expression: /{text}/{}: {fault}", flags.letters()))
    })?;
    vm.charge_outside(pattern.size * BYTES_PER_TERM);
    let (matcher, fresh) = (Matcher::new(pattern), vm[memory].fresh);
    let bounds = &mut vm[memory].bounds;
    bounds.resize(bounds.len().max(matcher.bound_count()), UNSET);
    let program = vm.new_host(Program { source, letters, flags, matcher, names, memory, fresh, groups: None });
    let programs = &mut vm[programs].0;
    if programs.len() == MAX_REMEMBERED {
        programs.clear();
    }
    programs.insert((source, letters), program);
    Ok(program)
}

/// The program of a `RegExp`.
#[inline(always)]
pub(super) fn program_of(vm: &Vm, value: Value) -> Option<Gc<Host<Program>>> {
    let regexp = vm.object_of_kind(value, CellKind::RegExp)?;
    Some(Gc::at(vm.wrapped_value(regexp).payload()))
}

/// Matches without looking at `lastIndex`, and gives the range of any match. That is then the [`last_match`].
#[inline(always)]
pub(super) fn find(
    vm: &mut Vm,
    program: Gc<Host<Program>>,
    subject: Gc<JsString>,
    start: u32,
    is_sticky: bool,
) -> JsResult<Option<Range<u32>>> {
    vm.flatten(subject);
    if vm[program].matcher.fails_at_once(vm.flat_chars(subject), start as usize, is_sticky) {
        return Ok(None);
    }
    let (memory, count) = (vm[program].memory, vm[program].matcher.bound_count());
    let bounds = &raw mut vm[memory].data.bounds[..count];
    // SAFETY: the bounds lie outside the heap, and nothing else looks at them during a search.
    let bounds = unsafe { &mut *bounds };
    let query =
        Query { text: vm.flat_chars(subject), start: start as usize, is_sticky, interrupt: vm.interrupt_flag() };
    match vm[program].matcher.find(vm, query, bounds) {
        Verdict::NoMatch => Ok(None),
        Verdict::Match => {
            let range = bounds[0]..bounds[1];
            let memory = &mut vm[memory].data;
            (memory.last_subject, memory.input, memory.bound_count) = (Some(subject), Some(subject), count);
            Ok(Some(range))
        }
        verdict => after_stop(vm, verdict, program, subject, start, is_sticky),
    }
}

#[cold]
#[inline(never)]
fn after_stop(
    vm: &mut Vm,
    verdict: Verdict,
    program: Gc<Host<Program>>,
    subject: Gc<JsString>,
    start: u32,
    is_sticky: bool,
) -> JsResult<Option<Range<u32>>> {
    if verdict == Verdict::StackFull {
        let limit = BACKTRACKING_BYTES >> 20;
        return Err(vm.range_error(format!("The regular expression needs more than {limit} MiB to backtrack")));
    }
    vm.poll()?;
    find(vm, program, subject, start, is_sticky)
}

/// The bounds that the latest successful search in the realm of `program` found.
#[inline(always)]
pub(super) fn last_match(vm: &Vm, program: Gc<Host<Program>>) -> &[u32] {
    vm[vm[program].memory].last_match()
}

/// A `RegExp` that has the shape that it was made with, and a small integer for `lastIndex`.
#[derive(Clone, Copy)]
pub(in crate::builtins) struct Plain {
    pub(super) regexp: Gc<Object>,
    pub(super) program: Gc<Host<Program>>,
    pub(super) flags: Flags,
}

impl Plain {
    #[inline(always)]
    pub(super) fn of(vm: &Vm, value: Value) -> Option<Plain> {
        let (regexp, program) = (value.as_object()?, program_of(vm, value)?);
        let Program { fresh: (shape, _), flags, .. } = vm[program].data;
        (vm[regexp].shape() == shape && vm.load(regexp, LAST_INDEX).is_int32()).then_some(Plain {
            regexp,
            program,
            flags,
        })
    }

    /// One whose methods and flags are all the built-in ones, so that reading them can be skipped.
    #[inline(always)]
    pub fn pristine(vm: &Vm, value: Value) -> Option<Plain> {
        Plain::of(vm, value).filter(|_| vm.is_intact(Protector::RegExp))
    }

    #[inline(always)]
    pub fn is_global(self) -> bool {
        self.flags.contains(Flags::GLOBAL)
    }

    #[inline(always)]
    pub(super) fn last_index(self, vm: &Vm) -> u32 {
        (vm.load(self.regexp, LAST_INDEX).payload() as i32).max(0) as u32
    }

    #[inline(always)]
    pub(super) fn set_last_index(self, vm: &mut Vm, index: u32) {
        let (field, index) = (vm[self.program].fresh.1, Value::int32(index as i32));
        if vm.load(self.regexp, LAST_INDEX) != index {
            vm.replace_int32(self.regexp, field, LAST_INDEX, index);
        }
    }

    /// What the built-in `exec` does, short of making its result.
    #[inline(always)]
    pub(super) fn advance(self, vm: &mut Vm, subject: Gc<JsString>) -> JsResult<Option<Range<u32>>> {
        let keeps_place = self.flags.keeps_place();
        let start = if keeps_place { self.last_index(vm) } else { 0 };
        let found = match start <= vm[subject].length() {
            true => find(vm, self.program, subject, start, self.flags.contains(Flags::STICKY))?,
            false => None,
        };
        if keeps_place {
            self.set_last_index(vm, found.as_ref().map_or(0, |range| range.end));
        }
        Ok(found)
    }
}
