//! Compiled code, and how a function owns it.

use std::cell::Cell;
use std::rc::Rc;

use super::backoff::History;
use crate::evaluator::Program;
use crate::heap::{self, CodeId, Function, Gc, Host, Trace, Tracer};
use crate::ir::Graph;
use crate::pipeline::Job;
use crate::runtime::{SharedCode, Vm};

/// The result of one compilation.
pub(super) struct Compiled {
    pub id: CodeId,
    pub job: Job,
    /// It describes the code's exits and inlined frames.
    pub graph: Rc<Graph>,
    pub form: Form,
    /// All that the code embeds or depends on.
    pub cells: Box<[Gc<heap::Cell>]>,
    pub is_discarded: Cell<bool>,
    /// The last collection during which it had a frame.
    pub last_running: Cell<u64>,
}

/// How code is executed.
pub(super) enum Form {
    Evaluated(Rc<Program>),
    /// Machine code at this address.
    Native(u64),
}

impl Compiled {
    pub fn trace(&self, tracer: &mut Tracer) {
        self.cells.iter().for_each(|&cell| tracer.cell(cell));
    }

    pub fn address(&self) -> Option<u64> {
        match self.form {
            Form::Evaluated(_) => None,
            Form::Native(address) => Some(address),
        }
    }
}

/// What the optimizer keeps for one function. It hangs from the function's first entry, and so dies with it.
#[derive(Default)]
pub(super) struct Record {
    /// The code that may be entered.
    pub codes: Vec<Rc<Compiled>>,
    /// The first closure, if it was seen while it was the only one. A rebuilt frame may have forgotten it.
    pub only_closure: Option<Gc<Function>>,
    /// How often it has been found hot since it was last compiled.
    pub budgets_used: usize,
    pub history: History,
}

impl Trace for Record {
    fn trace(&self, tracer: &mut Tracer) {
        self.codes.iter().for_each(|compiled| compiled.trace(tracer));
        tracer.optional(self.only_closure);
    }
}

impl Record {
    /// The record of `code`, which has had a closure.
    pub fn of(vm: &mut Vm, code: Gc<SharedCode>) -> Gc<Host<Record>> {
        let entry = vm[code].entries()[0].expect("a function that has run has an entry");
        if let Some(record) = vm[entry].attachment {
            return record.cast();
        }
        let record = vm.new_host(Record::default());
        vm[entry].attachment = Some(record.erase());
        record
    }

    /// The code that does `job`, or does it for any closure.
    pub fn find(&self, job: &Job) -> Option<Rc<Compiled>> {
        let serves =
            |done: &Job| done.osr_header == job.osr_header && (done.closure.is_none() || done.closure == job.closure);
        self.codes.iter().find(|compiled| serves(&compiled.job)).cloned()
    }
}
