//! The pending exception, error objects, and the failures that a host sees.

use std::fmt;

use super::{CodePoint, Intrinsic, JsResult, Location, Thrown, Vm};
use crate::heap::{Attributes, CellKind, Exceeded, Gc, JsString, Key, Object, Tracer, Value};
use crate::limits;

/// Why a script ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// It did not compile.
    Syntax,
    /// It threw, or rejected a promise, and nothing caught that.
    Uncaught,
    /// A [`Terminator`](super::Terminator) ended it.
    Terminated,
    /// It needed more memory than the limit allows.
    HeapLimit,
    /// One array, object or string outgrew what it can hold, whatever the heap's limit.
    SizeLimit,
    /// The engine caught itself in a mistake.
    Fault,
}

/// A script's early end.
#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    /// Such as `TypeError: x is not a function`.
    pub message: String,
    /// Where the script stood.
    pub location: Option<Location>,
    /// Where an error object was made: a line such as `at f (a.js:1:2)` for each frame, innermost first.
    pub stack: Vec<String>,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.location {
            Some(location) => write!(out, "{location}: {}", self.message),
            None => out.write_str(&self.message),
        }
    }
}

impl std::error::Error for Failure {}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let position = self.source.position(self.span.start);
        write!(out, "{}:{}:{}", self.source.name, position.line, position.column)
    }
}

/// What is being thrown.
#[derive(Default)]
pub(super) struct Exception {
    value: Option<Value>,
    /// Set while no handler may run.
    termination: Option<FailureKind>,
    /// The message of a fault, or of a limit that was passed.
    message: String,
    /// The value that was thrown last, and from where. It outlasts a `catch`, since `finally` throws again.
    origin: Option<(Value, Location)>,
}

impl Exception {
    pub fn trace(&self, tracer: &mut Tracer) {
        self.value.iter().chain(self.origin.iter().map(|(value, _)| value)).for_each(|&value| tracer.value(value));
    }
}

macro_rules! throwers {
    ($($method:ident => $prototype:ident,)*) => {$(
        /// Throws a new error of this class.
        #[cold]
        pub fn $method(&mut self, message: impl AsRef<str>) -> Thrown {
            self.throw_error(Intrinsic::$prototype, message.as_ref())
        }
    )*};
}

impl Vm {
    throwers! {
        error => ErrorPrototype,
        type_error => TypeErrorPrototype,
        range_error => RangeErrorPrototype,
        reference_error => ReferenceErrorPrototype,
        syntax_error => SyntaxErrorPrototype,
        uri_error => URIErrorPrototype,
    }

    fn throw_error(&mut self, prototype: Intrinsic, message: &str) -> Thrown {
        let (prototype, message) = (self.intrinsic(prototype), self.new_string(message));
        let error = self.new_error(prototype, Some(message), Value::UNDEFINED);
        self.throw(error.into())
    }

    /// An error object with a `stack`. That leaves out the frames of the constructors that `new_target` ran.
    pub fn new_error(&mut self, prototype: Gc<Object>, message: Option<Gc<JsString>>, new_target: Value) -> Gc<Object> {
        let error = self.new_object_of(CellKind::Error, Some(prototype), 4);
        self.add_stack_accessor(error);
        if let Some(message) = message {
            self.add_property(error, Key::MESSAGE, message.into(), Attributes::HIDDEN);
        }
        self.capture_stack(error, new_target);
        error
    }

    /// Makes `value` the pending exception.
    #[cold]
    pub fn throw(&mut self, value: Value) -> Thrown {
        self.throw_from(self.script_point().map(|point| self.location_of(point)), value)
    }

    /// The instruction `Throw`.
    pub fn throw_at(&mut self, point: CodePoint, value: Value) -> Thrown {
        let location = self.location_of(point);
        let is_written = !location.source.is_builtin && location.source.slice(location.span).starts_with("throw");
        match self.exception.origin.take() {
            _ if is_written => self.throw_from(Some(location), value),
            Some((thrown, origin)) if thrown == value => self.throw_from(Some(origin), value),
            _ => self.throw(value),
        }
    }

    pub fn throw_from(&mut self, location: Option<Location>, value: Value) -> Thrown {
        self.exception.value = Some(value);
        if self.exception.termination.is_none() {
            self.exception.origin = location.map(|location| (value, location));
        }
        Thrown
    }

    /// Ends the script: no handler runs until the host has control again.
    #[cold]
    pub fn terminate(&mut self, why: FailureKind) -> Thrown {
        let thrown = self.throw(Value::UNDEFINED);
        self.exception.termination = Some(why);
        thrown
    }

    /// Ends the script, and names the `limit` that it has passed.
    #[cold]
    pub fn report_excess(&mut self, limit: Exceeded) -> Thrown {
        let thrown =
            self.terminate(if limit == Exceeded::Heap { FailureKind::HeapLimit } else { FailureKind::SizeLimit });
        self.exception.message = match limit {
            Exceeded::Heap => limits::memory::OverTheLimit(self.max_bytes()).to_string(),
            Exceeded::DenseElements => format!("An array may have at most {} dense elements", limits::DENSE_ELEMENTS),
            Exceeded::TableEntries => {
                format!("An object may have at most {} properties or sparse elements", limits::TABLE_ENTRIES)
            }
            Exceeded::StringLength => format!("A string may have at most {} code units", limits::STRING_LENGTH),
        };
        thrown
    }

    /// Ends the script, whose last throw says where, because the engine has made a mistake.
    pub fn report_fault(&mut self, message: String) -> Thrown {
        (self.exception.termination, self.exception.message) = (Some(FailureKind::Fault), message);
        Thrown
    }

    /// Whether the script is being ended, so that no handler may run.
    #[inline]
    pub fn is_terminating(&self) -> bool {
        self.exception.termination.is_some()
    }

    /// Takes the pending exception, which stays alive until another is thrown. It refuses a termination.
    pub fn catch(&mut self, thrown: Thrown) -> JsResult<Value> {
        if self.is_terminating() {
            return Err(thrown);
        }
        Ok(self.exception.value.unwrap_or(Value::UNDEFINED))
    }

    /// Runs `work` for the host, and describes whatever it throws.
    pub fn run_for_host<T>(&mut self, work: impl FnOnce(&mut Vm) -> JsResult<T>) -> Result<T, Failure> {
        let realm = self.realm;
        let result = self.slow_path(|vm| vm.recurse(work).map_err(|Thrown| vm.take_failure()));
        self.realm = realm;
        result
    }

    fn take_failure(&mut self) -> Failure {
        let Exception { value, termination, origin, message } = std::mem::take(&mut self.exception);
        let (value, kind) = (value.unwrap_or(Value::UNDEFINED), termination.unwrap_or(FailureKind::Uncaught));
        let made_at = value.as_object().map_or(Vec::new(), |error| self.captured_frames(error));
        let location =
            origin.map(|(_, location)| location).or_else(|| made_at.first().map(|frame| self.location_of(frame.point)));
        let stack = made_at.into_iter().map(|frame| self.describe_frame(frame)).collect();
        let message = match kind {
            FailureKind::Fault | FailureKind::HeapLimit | FailureKind::SizeLimit => message,
            FailureKind::Terminated => "The script was stopped".to_owned(),
            _ => self.describe_exception(value),
        };
        Failure { kind, message, location, stack }
    }

    fn describe_exception(&mut self, value: Value) -> String {
        match value.as_object() {
            Some(error) if self.peek(error, Key::MESSAGE).is_some() => self.error_heading(error),
            Some(object) => {
                self.pin(object);
                let shown = (self.library.show)(self, value);
                self.exception = Exception::default();
                format!("Uncaught {}", shown.unwrap_or_else(|Thrown| self.describe(value)))
            }
            None => format!("Uncaught {}", self.describe(value)),
        }
    }
}
