//! `console` and `print`.

mod inspect;
mod layout;
mod table;

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::heap::{Attributes, Gc, Host, Key, Trace, Tracer, Value};
use crate::runtime::family::{native, tag};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm, number};
use inspect::inspect;

const DEFAULT_DEPTH: usize = 2;

pub static CONSOLE: Family = Family::namespace(Intrinsic::Console)
    .statics(&[
        native("log", 0, log),
        native("info", 0, log),
        native("debug", 0, log),
        native("error", 0, log_error),
        native("warn", 0, log_error),
        native("dir", 0, dir),
        native("table", 0, table),
        native("trace", 0, trace),
        native("assert", 0, assert),
        native("count", 0, count),
        native("countReset", 0, count_reset),
        native("group", 0, group),
        native("groupCollapsed", 0, group),
        native("groupEnd", 0, group_end),
        native("time", 0, time),
        native("timeLog", 0, |vm, call| report_time(vm, call, false)),
        native("timeEnd", 0, |vm, call| report_time(vm, call, true)),
        // As in Node, where the output is no terminal.
        native("clear", 0, |_, _| Ok(Value::UNDEFINED)),
        tag("console"),
    ])
    .globals(&[native("print", 1, print)]);

/// What a realm's console remembers between calls.
#[derive(Default)]
struct State {
    indentation: usize,
    counts: FxHashMap<String, u64>,
    start_times: FxHashMap<String, f64>,
}

impl Trace for State {
    fn trace(&self, _: &mut Tracer) {}
}

fn state(vm: &mut Vm) -> &mut State {
    let (console, key) = (vm.intrinsic(Intrinsic::Console), vm.internal_key("state"));
    let existing = vm.own_property(console, key).and_then(|stored| stored.value.as_internal());
    let state: Gc<Host<State>> = existing.unwrap_or_else(|| {
        let state = vm.new_host(State::default());
        vm.add_property(console, key, Value::internal(state), Attributes::empty());
        state
    });
    &mut vm[state]
}

fn emit(vm: &mut Vm, mut text: String, is_error: bool) -> JsResult<Value> {
    let margin = " ".repeat(state(vm).indentation);
    if !margin.is_empty() {
        text = format!("{margin}{}", text.replace('\n', &format!("\n{margin}")));
    }
    if is_error {
        vm.host.print_error(&text)
    } else {
        vm.host.print(&text)
    };
    Ok(Value::UNDEFINED)
}

fn text_of(vm: &mut Vm, value: Value) -> JsResult<String> {
    let string = vm.to_string(value)?;
    Ok(vm.string_text(string))
}

/// The values as `console.log` shows them. A first string may hold directives such as `%d`.
fn format(vm: &mut Vm, values: &[Value]) -> JsResult<String> {
    let mut rest = values.iter().copied();
    let mut parts = Vec::new();
    if let [first, _, ..] = values
        && let Some(template) = first.as_string()
    {
        rest.next();
        parts.push(fill_template(vm, &vm.string_text(template), &mut rest)?);
    }
    for value in rest {
        parts.push(if value.is_string() { text_of(vm, value)? } else { inspect(vm, value, DEFAULT_DEPTH)? });
    }
    Ok(parts.join(" "))
}

fn fill_template(vm: &mut Vm, template: &str, values: &mut impl Iterator<Item = Value>) -> JsResult<String> {
    let (mut text, mut characters) = (String::new(), template.chars().peekable());
    while let Some(character) = characters.next() {
        let directive = characters.next_if(|next| character == '%' && "%sdifjoOc".contains(*next));
        match (directive, directive.filter(|&directive| directive != '%').and_then(|_| values.next())) {
            (Some(directive), Some(value)) => text += &apply_directive(vm, directive, value)?,
            (None | Some('%'), _) => text.push(character),
            (Some(directive), None) => text.extend([character, directive]),
        }
    }
    Ok(text)
}

/// Whether a script has given the value a `toString`.
fn has_own_text(vm: &Vm, value: Value) -> bool {
    let method = value.as_object().and_then(|object| vm.peek(object, Key::TO_STRING));
    method.is_some_and(|method| vm.is_callable(method) && vm.builtin_of(method).is_none())
}

fn apply_directive(vm: &mut Vm, directive: char, value: Value) -> JsResult<String> {
    let shown = match directive {
        'c' => return Ok(String::new()),
        's' if value.is_string() || vm.is_callable(value) || has_own_text(vm, value) => return text_of(vm, value),
        's' => return inspect(vm, value, 0),
        'j' => {
            let (json, stringify) = (vm.intrinsic(Intrinsic::JSON), vm.key("stringify"));
            let text = vm.invoke(json.into(), stringify, &[value])?;
            return text_of(vm, text);
        }
        'd' | 'i' | 'f' if value.is_symbol() => Value::NAN,
        'd' | 'i' if value.is_bigint() => value,
        'd' => vm.to_number(value)?.into(),
        'i' | 'f' => {
            let text = text_of(vm, value)?;
            let parsed = number::parse_decimal_prefix(text.trim().as_bytes()).map_or(f64::NAN, |(parsed, _)| parsed);
            (if directive == 'i' { parsed.trunc() } else { parsed }).into()
        }
        _ => value,
    };
    inspect(vm, shown, if directive == 'o' { 4 } else { DEFAULT_DEPTH })
}

fn print(vm: &mut Vm, call: Args) -> JsResult<Value> {
    let parts: Vec<String> = call.values.iter().map(|&value| text_of(vm, value)).collect::<JsResult<_>>()?;
    vm.host.print(&parts.join(" "));
    Ok(Value::UNDEFINED)
}

fn log(vm: &mut Vm, call: Args) -> JsResult<Value> {
    let text = format(vm, call.values)?;
    emit(vm, text, false)
}

fn log_error(vm: &mut Vm, call: Args) -> JsResult<Value> {
    let text = format(vm, call.values)?;
    emit(vm, text, true)
}

fn dir(vm: &mut Vm, call: Args) -> JsResult<Value> {
    let depth = match call.get(1).as_object().map(|options| vm.get_by_name(options, "depth")).transpose()? {
        Some(Value::NULL) => usize::MAX,
        depth => depth.and_then(Value::as_number).map_or(DEFAULT_DEPTH, |depth| depth as usize),
    };
    let text = inspect(vm, call.get(0), depth)?;
    emit(vm, text, false)
}

fn table(vm: &mut Vm, call: Args) -> JsResult<Value> {
    let Some(data) = call.get(0).as_object().filter(|_| !vm.is_callable(call.get(0))) else {
        return format(vm, &[call.get(0)]).and_then(|text| emit(vm, text, false));
    };
    let wanted = call.get(1).as_object().map(|names| {
        let keys = vm.enumerable_own_names(names)?;
        keys.into_iter().map(|key| vm.get(names, key).and_then(|name| text_of(vm, name))).collect()
    });
    let text = table::draw_table(vm, data, wanted.transpose()?)?;
    emit(vm, text, false)
}

/// One value as `console.dir` shows it.
pub fn show(vm: &mut Vm, value: Value) -> JsResult<String> {
    inspect(vm, value, DEFAULT_DEPTH)
}

/// `heading`, and after a colon the values if there are any.
fn headed(vm: &mut Vm, heading: &str, values: &[Value]) -> JsResult<String> {
    Ok(if values.is_empty() { heading.to_owned() } else { format!("{heading}: {}", format(vm, values)?) })
}

fn trace(vm: &mut Vm, call: Args) -> JsResult<Value> {
    let (mut text, holder) = (headed(vm, "Trace", call.values)?, vm.new_plain_object());
    vm.capture_stack(holder, Value::UNDEFINED);
    for frame in vm.captured_frames(holder) {
        _ = write!(text, "\n    {}", vm.describe_frame(frame));
    }
    emit(vm, text, true)
}

fn assert(vm: &mut Vm, call: Args) -> JsResult<Value> {
    if vm.to_boolean(call.get(0)) {
        return Ok(Value::UNDEFINED);
    }
    let text = headed(vm, "Assertion failed", call.from(1))?;
    emit(vm, text, true)
}

fn label(vm: &mut Vm, call: Args) -> JsResult<String> {
    if call.get(0).is_undefined() { Ok("default".to_owned()) } else { text_of(vm, call.get(0)) }
}

fn count(vm: &mut Vm, call: Args) -> JsResult<Value> {
    let label = label(vm, call)?;
    let count = *state(vm).counts.entry(label.clone()).and_modify(|count| *count += 1).or_insert(1);
    emit(vm, format!("{label}: {count}"), false)
}

fn count_reset(vm: &mut Vm, call: Args) -> JsResult<Value> {
    let label = label(vm, call)?;
    state(vm).counts.remove(&label);
    Ok(Value::UNDEFINED)
}

fn group(vm: &mut Vm, call: Args) -> JsResult<Value> {
    if !call.is_empty() {
        log(vm, call)?;
    }
    state(vm).indentation += 2;
    Ok(Value::UNDEFINED)
}

fn group_end(vm: &mut Vm, _: Args) -> JsResult<Value> {
    let state = state(vm);
    state.indentation = state.indentation.saturating_sub(2);
    Ok(Value::UNDEFINED)
}

fn time(vm: &mut Vm, call: Args) -> JsResult<Value> {
    let (label, now) = (label(vm, call)?, vm.host.now());
    state(vm).start_times.entry(label).or_insert(now);
    Ok(Value::UNDEFINED)
}

fn report_time(vm: &mut Vm, call: Args, is_end: bool) -> JsResult<Value> {
    let (label, now) = (label(vm, call)?, vm.host.now());
    let times = &mut state(vm).start_times;
    let Some(start) = (if is_end { times.remove(&label) } else { times.get(&label).copied() }) else {
        return emit(vm, format!("Warning: no timer is labelled '{label}'"), true);
    };
    let mut text = match now - start {
        elapsed @ 1000.0.. => format!("{label}: {:.3}s", elapsed / 1000.0),
        elapsed => format!("{label}: {}ms", (elapsed * 1000.0).round() / 1000.0),
    };
    if !is_end && call.len() > 1 {
        text = format!("{text} {}", format(vm, call.from(1))?);
    }
    emit(vm, text, false)
}
