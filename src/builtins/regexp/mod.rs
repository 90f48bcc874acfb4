//! `RegExp`.

mod backtracking;
mod classes;
mod direct;
mod flags;
mod matcher;
mod program;
mod protocol;
mod reading;
mod results;
mod steps;
mod unicode;

pub(super) use program::Plain;
pub use protocol::REGEXP_STRING_ITERATOR;

use super::receiver::{incompatible, this_object, this_of_kind};
use crate::heap::{CellKind, Gc, Host, JsString, Key, Object, Protector, StringBuilder, Value, Wrapper};
use crate::runtime::family::{getter, native, script_getter, setter};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm, number};
use flags::Flags;
use program::{Program, captures, compile, instantiate, memory, new_regexp, program_of};
use results::captured;

macro_rules! statics {
    ($($name:literal $part:expr,)*) => {
        &[
            getter("get input", input),
            setter("set input", set_input),
            getter("get $_", input),
            setter("set $_", set_input),
            $(getter(concat!("get ", $name), |vm, args| last_match(vm, args, $part)),)*
            native("escape", 1, escape),
            script_getter("get [Symbol.species]", "speciesGetter"),
        ]
    };
}

pub static REGEXP: Family = Family::class(
    Intrinsic::RegExp,
    Intrinsic::RegExpPrototype,
    native("RegExp", 2, construct),
)
.statics(statics!(
    "lastMatch" Part::Capture(0), "$&" Part::Capture(0), "lastParen" Part::LastCapture, "$+" Part::LastCapture,
    "leftContext" Part::Before, "$`" Part::Before, "rightContext" Part::After, "$'" Part::After,
    "$1" Part::Capture(1), "$2" Part::Capture(2), "$3" Part::Capture(3), "$4" Part::Capture(4), "$5" Part::Capture(5),
    "$6" Part::Capture(6), "$7" Part::Capture(7), "$8" Part::Capture(8), "$9" Part::Capture(9),
))
.methods(&[
    native("exec", 1, protocol::exec),
    getter("get dotAll", |vm, args| flag(vm, args, Flags::DOT_ALL)),
    getter("get flags", letters),
    getter("get global", |vm, args| flag(vm, args, Flags::GLOBAL)),
    getter("get hasIndices", |vm, args| flag(vm, args, Flags::HAS_INDICES)),
    getter("get ignoreCase", |vm, args| flag(vm, args, Flags::IGNORE_CASE)),
    getter("get multiline", |vm, args| flag(vm, args, Flags::MULTILINE)),
    getter("get source", source),
    getter("get sticky", |vm, args| flag(vm, args, Flags::STICKY)),
    getter("get unicode", |vm, args| flag(vm, args, Flags::UNICODE)),
    native("compile", 2, recompile),
    native("toString", 0, to_string),
    native("test", 1, protocol::test),
    getter("get unicodeSets", |vm, args| flag(vm, args, Flags::UNICODE_SETS)),
    native("[Symbol.match]", 1, protocol::match_string),
    native("[Symbol.matchAll]", 1, protocol::match_all),
    native("[Symbol.replace]", 2, protocol::replace),
    native("[Symbol.search]", 1, protocol::search),
    native("[Symbol.split]", 2, protocol::split),
])
.finish(protect);

fn protect(vm: &mut Vm) {
    let (constructor, prototype) = (vm.intrinsic(Intrinsic::RegExp), vm.intrinsic(Intrinsic::RegExpPrototype));
    let flags = Flags::NAMES.map(|(_, name)| vm.key(name));
    let methods =
        [Key::SYMBOL_MATCH, Key::SYMBOL_MATCH_ALL, Key::SYMBOL_REPLACE, Key::SYMBOL_SEARCH, Key::SYMBOL_SPLIT];
    for key in flags.into_iter().chain(methods).chain([Key::EXEC, Key::FLAGS, Key::CONSTRUCTOR]) {
        vm.protect(Protector::RegExp, prototype, key);
    }
    vm.protect(Protector::RegExp, constructor, Key::SYMBOL_SPECIES);
}

/// IsRegExp.
pub(super) fn is_regexp(vm: &mut Vm, value: Value) -> JsResult<bool> {
    let Some(object) = value.as_object() else { return Ok(false) };
    let matcher = vm.get(object, Key::SYMBOL_MATCH)?;
    Ok(if matcher.is_undefined() { vm[object].kind() == CellKind::RegExp } else { vm.to_boolean(matcher) })
}

fn compile_values(vm: &mut Vm, source: Value, letters: Value) -> JsResult<Gc<Host<Program>>> {
    let mut text = |value: Value| if value.is_undefined() { Ok(Key::EMPTY.text()) } else { vm.to_string(value) };
    let (source, letters) = (text(source)?, text(letters)?);
    compile(vm, source, letters)
}

/// RegExpCreate.
pub(super) fn create_regexp(vm: &mut Vm, source: Value, letters: Value) -> JsResult<Value> {
    compile_values(vm, source, letters).map(|program| instantiate(vm, program).into())
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    match (args.get(0).as_string(), args.get(1).as_string()) {
        (Some(source), Some(letters)) if !args.is_construct() || args.new_target == args.callee => {
            compile(vm, source, letters).map(|program| instantiate(vm, program).into())
        }
        _ => construct_from_values(vm, args),
    }
}

#[inline(never)]
fn construct_from_values(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (pattern, mut source, mut letters) = (args.get(0), args.get(0), args.get(1));
    let is_like_regexp = is_regexp(vm, pattern)?;
    if !args.is_construct()
        && is_like_regexp
        && letters.is_undefined()
        && vm.get_value(pattern, Key::CONSTRUCTOR)? == args.callee
    {
        return Ok(pattern);
    }
    if let Some(program) = program_of(vm, pattern) {
        let Program { source: original, flags, .. } = vm[program].data;
        source = vm.pin(original).into();
        if letters.is_undefined() {
            letters = vm.new_string(&flags.letters()).into();
        }
    } else if is_like_regexp {
        source = vm.get_value(pattern, Key::SOURCE)?;
        if letters.is_undefined() {
            letters = vm.get_value(pattern, Key::FLAGS)?;
        }
    }
    let prototype = vm.prototype_from_constructor(args.new_target, Intrinsic::RegExpPrototype)?;
    let program = compile_values(vm, source, letters)?;
    let is_plain = prototype == vm.intrinsic(Intrinsic::RegExpPrototype);
    Ok(if is_plain { instantiate(vm, program) } else { new_regexp(vm, prototype, Value::internal(program)) }.into())
}

fn recompile(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let regexp = this_of_kind(vm, args, CellKind::RegExp)?;
    vm[regexp.cast::<Wrapper>()].value = match program_of(vm, args.get(0)) {
        Some(program) if args.get(1).is_undefined() => Value::internal(program),
        Some(_) => return Err(vm.type_error("Cannot supply flags when constructing one RegExp from another")),
        None => Value::internal(compile_values(vm, args.get(0), args.get(1))?),
    };
    protocol::set_last_index(vm, regexp, 0).map(|()| args.this)
}

/// The receiver's program, or `None` if the receiver is `RegExp.prototype`.
fn this_program(vm: &mut Vm, args: Args) -> JsResult<Option<Gc<Host<Program>>>> {
    match program_of(vm, args.this) {
        None if args.this != vm.intrinsic(Intrinsic::RegExpPrototype).into() => Err(incompatible(vm, args)),
        program => Ok(program),
    }
}

fn flag(vm: &mut Vm, args: Args, flag: Flags) -> JsResult<Value> {
    Ok(this_program(vm, args)?.map_or(Value::UNDEFINED, |program| vm[program].flags.contains(flag).into()))
}

fn letters(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (regexp, mut letters) = (this_object(vm, args)?, String::new());
    if let Some(plain) = Plain::pristine(vm, args.this) {
        letters = plain.flags.letters();
    } else {
        for (letter, name) in Flags::NAMES {
            let value = vm.get_by_name(regexp, name)?;
            letters.extend(vm.to_boolean(value).then_some(letter));
        }
    }
    Ok(vm.new_string(&letters).into())
}

/// The flags that the property `flags` names.
fn flags_of(vm: &mut Vm, regexp: Gc<Object>) -> JsResult<Flags> {
    let letters = vm.get(regexp, Key::FLAGS).and_then(|letters| vm.to_string(letters))?;
    Ok(Flags::among(vm.chars(letters)))
}

/// The pattern as it would stand between the slashes of a literal.
fn escaped_source(vm: &Vm, program: Option<Gc<Host<Program>>>) -> StringBuilder {
    let units = program.map(|program| vm.string_units(vm[program].source)).unwrap_or_default();
    let (mut out, mut is_escaped, mut is_in_class) = (StringBuilder::default(), false, false);
    out.push_str(if units.is_empty() { "(?:)" } else { "" });
    for unit in units {
        let character = char::from_u32(unit.into()).unwrap_or_default();
        let spelling = match character {
            '\n' => "\\n",
            '\r' => "\\r",
            '\u{2028}' => "\\u2028",
            '\u{2029}' => "\\u2029",
            '/' if !is_in_class => "\\/",
            _ => "",
        };
        if spelling.is_empty() {
            out.push(unit)
        } else {
            out.push_str(&spelling[usize::from(is_escaped)..])
        }
        if !is_escaped && matches!(character, '[' | ']') {
            is_in_class = character == '[';
        }
        is_escaped = !is_escaped && character == '\\';
    }
    out
}

fn source(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let source = this_program(vm, args).map(|program| escaped_source(vm, program))?;
    vm.build_string(&source).map(Value::string)
}

fn to_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (regexp, mut out) = (this_object(vm, args)?, StringBuilder::default());
    for key in [Key::SOURCE, Key::FLAGS] {
        out.push_str("/");
        vm.get(regexp, key).and_then(|part| vm.append_string(&mut out, part))?;
    }
    vm.build_string(&out).map(Value::string)
}

fn escape(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let text = args.get(0).as_string().ok_or_else(|| vm.type_error("RegExp.escape requires a string"))?;
    let mut out = StringBuilder::default();
    for (position, decoded) in char::decode_utf16(vm.chars(text).iter()).enumerate() {
        let is_spelled_in_digits = |character: char| {
            (position == 0 && character.is_ascii_alphanumeric())
                || ",-=<>#&!%:;@~'`\"".contains(character)
                || u16::try_from(character).is_ok_and(number::is_space)
        };
        out.push_str(&match decoded {
            Ok(character) if "^$\\.*+?()[]{}|/".contains(character) => format!("\\{character}"),
            Ok(control @ '\t'..='\r') => format!("\\{}", char::from(b"tnvfr"[control as usize - 9])),
            Ok(character) if !is_spelled_in_digits(character) => character.to_string(),
            Ok(character @ ..='\u{FF}') => format!("\\x{:02x}", u32::from(character)),
            Ok(character) => format!("\\u{:04x}", u32::from(character)),
            Err(lone) => format!("\\u{:04x}", lone.unpaired_surrogate()),
        });
    }
    vm.build_string(&out).map(Value::string)
}

/// What a static property of `RegExp` shows of the last match.
#[derive(Clone, Copy)]
enum Part {
    Capture(usize),
    LastCapture,
    Before,
    After,
}

fn this_memory(vm: &mut Vm, args: Args) -> JsResult<Gc<Host<program::Memory>>> {
    if args.this == vm.intrinsic(Intrinsic::RegExp).into() { Ok(memory(vm)) } else { Err(incompatible(vm, args)) }
}

fn last_match(vm: &mut Vm, args: Args, part: Part) -> JsResult<Value> {
    let memory = this_memory(vm, args)?;
    let locate = |subject: Gc<JsString>| {
        let bounds = vm[memory].last_match();
        let range = match part {
            Part::Capture(number) => captures(bounds).nth(number)??,
            Part::LastCapture => captures(bounds).skip(1).last()??,
            Part::Before => 0..bounds[0],
            Part::After => bounds[1]..vm[subject].length(),
        };
        Some((subject, range))
    };
    let located = vm[memory].last_subject.and_then(locate);
    Ok(located.map_or(Key::EMPTY.raw(), |(subject, range)| captured(vm, subject, Some(range))))
}

fn input(vm: &mut Vm, args: Args) -> JsResult<Value> {
    this_memory(vm, args).map(|memory| vm[memory].input.map_or(Key::EMPTY.raw(), Value::string))
}

fn set_input(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (memory, input) = (this_memory(vm, args)?, vm.to_string(args.get(0))?);
    vm[memory].input = Some(input);
    Ok(Value::UNDEFINED)
}
