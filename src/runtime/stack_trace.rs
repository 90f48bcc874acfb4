//! Lists the running functions, and keeps such a list in an error's `stack`, which is formatted only when read.

use std::fmt::Write;

use super::{Args, CodePoint, Intrinsic, JsResult, Vm};
use crate::bytecode::{FunctionKind, Op};
use crate::heap::{Attributes, Gc, Host, JsString, Key, Object, Trace, Tracer, Value};

const DEFAULT_FRAME_LIMIT: usize = 10;
/// How many frames of builtins, and of an error's own constructors, are looked past.
const SKIPPED_FRAME_LIMIT: usize = 12;

/// One line of a stack trace.
#[derive(Clone, Copy)]
pub struct StackFrame {
    pub point: CodePoint,
    /// What its line says before the function's name.
    prefix: &'static str,
}

/// What an error knew when it was made.
struct CapturedStack {
    /// As in V8, it has the name and the message that the error has when it is first read.
    text: Option<Gc<JsString>>,
    frames: Vec<StackFrame>,
}

impl Trace for CapturedStack {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.optional(self.text);
        self.frames.iter().for_each(|frame| tracer.cell(frame.point.code));
    }
}

impl Vm {
    /// Where up to `limit` running functions stand, innermost first, builtins and inlined functions included.
    pub fn call_stack(&self, limit: usize) -> Vec<CodePoint> {
        let mut points = Vec::new();
        for frame in self.stack.frames().iter().rev() {
            match frame.position() {
                _ if points.len() >= limit => break,
                Some((code, pc)) => points.push(CodePoint { code: code.cell(), pc }),
                None => self.optimizer().list_frames(self, frame.kind, limit, &mut points),
            }
        }
        points.truncate(limit);
        points
    }

    fn is_in_script(&self, point: CodePoint) -> bool {
        !self[point.code].bytecode().source.is_builtin
    }

    /// Where the innermost function that is no builtin stands.
    pub fn script_point(&self) -> Option<CodePoint> {
        self.call_stack(SKIPPED_FRAME_LIMIT).into_iter().find(|&point| self.is_in_script(point))
    }

    /// Gives `error` the accessor `stack`, if it lacks that.
    pub fn add_stack_accessor(&mut self, error: Gc<Object>) {
        let (scope, key) = (self.intrinsic(Intrinsic::BuiltinScope), self.stack_key());
        let pair = self.own_property(scope, key).map(|property| property.value).unwrap_or_else(|| {
            let getter = self.new_native_closure("stack", 0, read_stack, &[]);
            let setter = self.new_native_closure("stack", 1, write_stack, &[]);
            let pair = self.new_accessor_pair(getter, setter);
            self.add_property(scope, key, pair, Attributes::ACCESSOR);
            pair
        });
        self.put_property(error, Key::STACK, pair, Attributes::ACCESSOR | Attributes::CONFIGURABLE);
    }

    fn stack_key(&mut self) -> Key {
        self.internal_key("stack")
    }

    /// Records the running functions in `error`, leaving out `boundary` and all that it called.
    pub fn capture_stack(&mut self, error: Gc<Object>, boundary: Value) {
        let limit = self.stack_trace_limit();
        let points = self.call_stack(limit + SKIPPED_FRAME_LIMIT);
        let boundary = self.as_callable(boundary).map(|function| self.code_of(function));
        let first = points.iter().position(|point| Some(point.code) == boundary).map_or(0, |position| position + 1);
        let shown = (first..points.len()).filter(|&position| self.is_in_script(points[position])).take(limit);
        let frame = |position| StackFrame {
            point: points[position],
            prefix: if self.is_constructing(points[position], points.get(position + 1)) { "new " } else { "" },
        };
        let mut frames: Vec<StackFrame> = shown.map(frame).collect();
        let awaiters = self.awaiters(limit - frames.len()).into_iter().filter(|&point| self.is_in_script(point));
        frames.extend(awaiters.map(|point| StackFrame { point, prefix: "async " }));
        let (captured, key) = (self.new_host(CapturedStack { text: None, frames }), self.stack_key());
        self.put_property(error, key, Value::internal(captured), Attributes::WRITABLE);
    }

    fn is_constructing(&self, point: CodePoint, caller: Option<&CodePoint>) -> bool {
        let constructs =
            |caller: &CodePoint| matches!(self[caller.code].bytecode().op(caller.pc), Op::Construct { .. });
        match self[point.code].bytecode().kind {
            FunctionKind::BaseClassConstructor | FunctionKind::DerivedClassConstructor => true,
            kind => kind == FunctionKind::Normal && caller.is_some_and(constructs),
        }
    }

    fn stack_trace_limit(&mut self) -> usize {
        let (error, key) = (self.intrinsic(Intrinsic::Error), self.key("stackTraceLimit"));
        self.peek(error, key).and_then(Value::as_number).map_or(DEFAULT_FRAME_LIMIT, |limit| limit.min(200.0) as usize)
    }

    /// The frames that an error was made in, unless its `stack` was replaced.
    pub fn captured_frames(&mut self, error: Gc<Object>) -> Vec<StackFrame> {
        let key = self.stack_key();
        let captured =
            self.own_property(error, key).and_then(|stored| stored.value.as_internal::<Host<CapturedStack>>());
        captured.map_or(Vec::new(), |captured| self[captured].frames.clone())
    }

    /// One line of a stack trace.
    pub fn describe_frame(&self, StackFrame { point, prefix }: StackFrame) -> String {
        let (bytecode, location) = (self[point.code].bytecode(), self.location_of(point));
        match (&*bytecode.display_name, &bytecode.owner_name) {
            ("(top level)" | "(imports and exports)" | "(eval)" | "(anonymous)", _) => format!("at {prefix}{location}"),
            (name, Some(owner)) if prefix != "new " => format!("at {prefix}{owner}.{name} ({location})"),
            (name, _) => format!("at {prefix}{name} ({location})"),
        }
    }

    /// An error's name and message, found without running code.
    pub fn error_heading(&self, error: Gc<Object>) -> String {
        let [name, message] = [Key::NAME, Key::MESSAGE].map(|key| self.peek(error, key).unwrap_or(Value::UNDEFINED));
        match name.is_undefined().then(|| self.constructor_name(error)).flatten() {
            Some(class) => join_heading(class, self.text_or(message, "")),
            None => self.heading(name, message),
        }
    }

    fn heading(&self, name: Value, message: Value) -> String {
        join_heading(self.text_or(name, "Error"), self.text_or(message, ""))
    }

    fn text_or(&self, value: Value, otherwise: &str) -> String {
        value.as_string().map_or_else(|| otherwise.to_owned(), |text| self.string_text(text))
    }

    /// What the accessor `stack` gives for `error`.
    pub fn stack_of(&mut self, error: Gc<Object>) -> Value {
        let key = self.stack_key();
        let stored = self.peek(error, key).unwrap_or(Value::UNDEFINED);
        let Some(captured) = stored.as_internal::<Host<CapturedStack>>() else { return stored };
        if let Some(text) = self[captured].text {
            return text.into();
        }
        let [name, message] = [Key::NAME, Key::MESSAGE].map(|key| self.peek(error, key).unwrap_or(Value::UNDEFINED));
        let mut text = self.heading(name, message);
        for &frame in &self[captured].frames {
            _ = write!(text, "\n    {}", self.describe_frame(frame));
        }
        let text = self.new_string(&text);
        self[captured].text = Some(text);
        text.into()
    }
}

fn join_heading(name: String, message: String) -> String {
    if name.is_empty() || message.is_empty() { name + &message } else { format!("{name}: {message}") }
}

fn read_stack(vm: &mut Vm, call: Args) -> JsResult<Value> {
    Ok(call.this.as_object().map_or(Value::UNDEFINED, |error| vm.stack_of(error)))
}

fn write_stack(vm: &mut Vm, call: Args) -> JsResult<Value> {
    if let Some(error) = call.this.as_object() {
        let key = vm.stack_key();
        vm.put_property(error, key, call.get(0), Attributes::WRITABLE);
    }
    Ok(Value::UNDEFINED)
}
