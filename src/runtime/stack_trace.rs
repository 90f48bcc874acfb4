//! Lists the running functions, and keeps such a list in an error's `stack`, which is formatted only when read.

use std::fmt::Write;

use super::{Args, CodePoint, Intrinsic, JsResult, Vm};
use crate::bytecode::FunctionKind;
use crate::heap::{Attributes, Gc, Host, Key, Object, Trace, Tracer, Value};

const DEFAULT_FRAME_LIMIT: usize = 10;
/// How many frames of builtins, and of an error's own constructors, are looked past.
const SKIPPED_FRAME_LIMIT: usize = 12;

/// What an error knew when it was made.
struct CapturedStack {
    name: Value,
    message: Value,
    frames: Vec<CodePoint>,
}

impl Trace for CapturedStack {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.values(&[self.name, self.message]);
        self.frames.iter().for_each(|point| tracer.cell(point.code));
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
        let mut frames = self.call_stack(limit + SKIPPED_FRAME_LIMIT);
        let boundary = self.as_callable(boundary).map(|function| self.code_of(function));
        if let Some(position) = frames.iter().position(|point| Some(point.code) == boundary) {
            frames.drain(..=position);
        }
        frames.retain(|&point| self.is_in_script(point));
        frames.truncate(limit);
        let [name, message] = [Key::NAME, Key::MESSAGE].map(|key| self.peek(error, key).unwrap_or(Value::UNDEFINED));
        let (captured, key) = (self.new_host(CapturedStack { name, message, frames }), self.stack_key());
        self.put_property(error, key, Value::internal(captured), Attributes::WRITABLE);
    }

    fn stack_trace_limit(&mut self) -> usize {
        let (error, key) = (self.intrinsic(Intrinsic::Error), self.key("stackTraceLimit"));
        self.peek(error, key).and_then(Value::as_number).map_or(DEFAULT_FRAME_LIMIT, |limit| limit.min(200.0) as usize)
    }

    /// The frames that an error was made in, unless its `stack` was replaced.
    pub fn captured_frames(&mut self, error: Gc<Object>) -> Vec<CodePoint> {
        let key = self.stack_key();
        let captured =
            self.own_property(error, key).and_then(|stored| stored.value.as_internal::<Host<CapturedStack>>());
        captured.map_or(Vec::new(), |captured| self[captured].frames.clone())
    }

    /// One line of a stack trace.
    pub fn describe_frame(&self, point: CodePoint) -> String {
        let (bytecode, location) = (self[point.code].bytecode(), self.location_of(point));
        match bytecode.kind {
            FunctionKind::TopLevel => format!("at {location}"),
            FunctionKind::BaseClassConstructor | FunctionKind::DerivedClassConstructor => {
                format!("at new {} ({location})", bytecode.display_name)
            }
            _ => format!("at {} ({location})", bytecode.display_name),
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
        let mut text = self.heading(self[captured].name, self[captured].message);
        for &point in &self[captured].frames {
            _ = write!(text, "\n    {}", self.describe_frame(point));
        }
        self.new_string(&text).into()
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
