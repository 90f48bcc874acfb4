//! Configures an engine.

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

use web_time::Instant;

use super::{Engine, Error, Reducer, Trace, reducer};
use crate::engine::{self, Host};
use crate::limits::memory;
use crate::reducers::added::AddedReducers;
use crate::trace::link::Settings;
use crate::{Order, Part, Tier};

/// The settings of an [`Engine`] that is yet to be made. [`Engine::builder`] starts one.
#[derive(Default)]
#[must_use]
pub struct Builder {
    options: engine::Options,
    settings: Settings,
    added: AddedReducers,
    is_traced: bool,
    print: Option<Print>,
}

type Print = Box<dyn FnMut(&str)>;

impl Builder {
    /// Says who executes hot code. Where the processor cannot run the machine code, the interpreter does.
    pub fn tier(mut self, tier: Tier) -> Self {
        self.options.tier = tier;
        self
    }

    /// Switches off a reducer or flag. Any combination gives a correct program.
    pub fn disable(mut self, part: Part) -> Self {
        self.settings.disable.push(part.to_string());
        self
    }

    /// Says when specialization runs, relative to inlining.
    pub fn order(mut self, order: Order) -> Self {
        self.settings.order = Some(order.to_string());
        self
    }

    /// Optimizes everything after its first call or a few turns of a loop.
    pub fn eager(mut self) -> Self {
        self.settings.eager = true;
        self
    }

    /// Sets a limit of the inliner, by the name that the command's `--limit` has for it, such as `inline-size`.
    pub fn limit(mut self, name: &str, value: u32) -> Self {
        self.settings.limits.insert(name.into(), value);
        self
    }

    /// Cuts the pipeline after a phase, such as `typed-lowering`, and has the graph evaluated as it then stands.
    pub fn stop_after(mut self, phase: &str) -> Self {
        self.settings.stop_after = Some(phase.into());
        self
    }

    /// Adds a reducer to the pipeline. Those added earlier are asked first.
    pub fn reducer(mut self, reducer: impl Reducer) -> Self {
        self.added.0.push(reducer::rule(reducer));
        self
    }

    /// Ends a script when its live objects need more bytes than this.
    pub fn max_heap_bytes(mut self, bytes: usize) -> Self {
        self.options.max_heap_bytes = Some(bytes);
        self
    }

    /// Records every decision of the optimizer, for [`Engine::trace`]. It also seeds `Math.random`.
    pub fn traced(mut self) -> Self {
        self.is_traced = true;
        self
    }

    /// Gives each line of `print` and `console` to `print`, in place of standard output and standard error.
    pub fn on_print(mut self, print: impl FnMut(&str) + 'static) -> Self {
        self.print = Some(Box::new(print));
        self
    }

    /// Makes the engine.
    ///
    /// # Errors
    /// If a limit or a phase has no such name, a limit is too high, or the system refuses the heap.
    pub fn build(self) -> Result<Engine, Error> {
        let mut options = self.options;
        options.pipeline = self.settings.to_pipeline().map_err(Error::new)?;
        options.pipeline.added = self.added;
        let host = Embedder { print: self.print, start: Instant::now() };
        let trace = Rc::new(RefCell::new(Trace::new(self.settings)));
        let sink = Rc::clone(&trace);
        let inner = memory::catch_exhaustion(|| match self.is_traced {
            true => engine::Engine::traced(options, host, move |record| sink.borrow_mut().log.add(record)),
            false => engine::Engine::new(options, host),
        });
        Ok(Engine { inner: Ok(inner.map_err(Error::new)?), trace })
    }
}

/// The world as an embedded script sees it: a console and a clock, and no files.
struct Embedder {
    print: Option<Print>,
    start: Instant,
}

impl Embedder {
    fn write(&mut self, line: &str, mut stream: impl Write) {
        match &mut self.print {
            Some(print) => print(line),
            // As with any console, a closed stream is no fault of the script's.
            None => drop(writeln!(stream, "{line}")),
        }
    }
}

impl Host for Embedder {
    fn print(&mut self, line: &str) {
        self.write(line, io::stdout());
    }

    fn print_error(&mut self, line: &str) {
        self.write(line, io::stderr());
    }

    fn now(&mut self) -> f64 {
        self.start.elapsed().as_secs_f64() * 1e3
    }
}
