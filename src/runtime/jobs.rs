//! Timers, and the loop that runs them and the microtasks, which the library queues.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Failure, JsResult, Vm};
use crate::heap::{Gc, Object, Tracer, Value};

/// A call that is yet to be made.
#[derive(Clone)]
struct Job {
    callee: Value,
    values: SmallVec<[Value; 3]>,
}

struct Timer {
    job: Job,
    /// The delay between the runs of a timer that repeats.
    interval: Option<u64>,
    id: u32,
}

/// When a timer is due, in milliseconds on the timers' own clock, and then its place among those due together.
type Turn = (u64, u64);

#[derive(Default)]
pub(super) struct Jobs {
    /// The library's list of microtasks, which all realms share.
    queue: Option<Gc<Object>>,
    /// While there are microtasks, the call that runs them all.
    microtasks: Option<Job>,
    /// Calls that are due after each full collection, for as long as they give `true`.
    cleanups: Vec<Job>,
    /// How many full collections there had been when those last ran.
    cleaned_after: u64,
    /// Checks to make once nothing else is left to run.
    last: VecDeque<Job>,
    timers: BTreeMap<Turn, Timer>,
    turns: FxHashMap<u32, Turn>,
    /// Moves only when a timer fires, so the order of timers never depends on how fast a script runs.
    clock: u64,
    turns_given: u64,
    last_timer_id: u32,
    /// Promises that were rejected and have no handler, each with its reason and its place in line.
    unhandled: FxHashMap<Gc<Object>, (u64, Value)>,
    /// The targets that `WeakRef`s have given out since the microtasks last ran dry.
    kept: FxHashSet<Value>,
}

impl Jobs {
    pub fn trace(&self, tracer: &mut Tracer) {
        tracer.optional(self.queue);
        let timers = self.timers.values().map(|timer| &timer.job);
        for job in self.microtasks.iter().chain(&self.cleanups).chain(&self.last).chain(timers) {
            tracer.value(job.callee);
            job.values.iter().for_each(|&value| tracer.value(value));
        }
        self.kept.iter().for_each(|&target| tracer.value(target));
        for (&promise, &(_, reason)) in &self.unhandled {
            tracer.cell(promise);
            tracer.value(reason);
        }
    }

    fn next_turn(&mut self) -> u64 {
        self.turns_given += 1;
        self.turns_given
    }

    fn schedule(&mut self, timer: Timer, delay: u64) {
        let turn = (self.clock + delay, self.next_turn());
        self.turns.insert(timer.id, turn);
        self.timers.insert(turn, timer);
    }
}

impl Vm {
    /// Once the running script is done, calls `callee` to run the microtasks. If that fails it stays due.
    pub fn schedule_microtasks(&mut self, callee: Value, values: &[Value]) {
        self.jobs.microtasks = Some(Job { callee, values: SmallVec::from_slice(values) });
    }

    /// The list of microtasks, which is `fresh` unless another realm has made one.
    pub fn share_microtask_queue(&mut self, fresh: Gc<Object>) -> Gc<Object> {
        *self.jobs.queue.get_or_insert(fresh)
    }

    pub(super) fn microtask_queue(&self) -> Option<Gc<Object>> {
        self.jobs.queue
    }

    /// Calls `callee` between timers whenever there has been a full collection, until it gives something but `true`.
    pub fn add_cleanup(&mut self, callee: Value, values: &[Value]) {
        self.jobs.cleanups.push(Job { callee, values: SmallVec::from_slice(values) });
    }

    /// Calls `callee` when no microtask or timer is left.
    pub fn enqueue_last_job(&mut self, callee: Value, values: &[Value]) {
        self.jobs.last.push_back(Job { callee, values: SmallVec::from_slice(values) });
    }

    /// Calls `callee` after `delay` milliseconds, once or again and again. Gives the timer's id, which is never 0.
    pub fn set_timer(&mut self, callee: Value, values: &[Value], delay: u32, repeats: bool) -> u32 {
        self.jobs.last_timer_id = self.jobs.last_timer_id.wrapping_add(1).max(1);
        let job = Job { callee, values: SmallVec::from_slice(values) };
        let id = self.jobs.last_timer_id;
        self.jobs.schedule(Timer { job, interval: repeats.then_some(delay.into()), id }, delay.into());
        id
    }

    /// Ends the script if its timers, which live outside the heap, need more than the heap's limit.
    pub fn check_room_for_timer(&mut self) -> JsResult<()> {
        // The maps that hold them are about half full.
        let bytes = self.jobs.timers.len() * 2 * (size_of::<(Turn, Timer)>() + size_of::<(u32, Turn)>());
        if bytes <= self.max_bytes() { Ok(()) } else { Err(self.report_excess(crate::heap::Exceeded::Heap)) }
    }

    /// Cancels a timer, if there is one with this id.
    pub fn clear_timer(&mut self, id: u32) {
        if let Some(turn) = self.jobs.turns.remove(&id) {
            self.jobs.timers.remove(&turn);
        }
    }

    /// Notes a promise that was rejected with no handler. It is an error unless it gets one before the microtasks end.
    pub fn note_unhandled_rejection(&mut self, promise: Gc<Object>, reason: Value) {
        let turn = self.jobs.next_turn();
        self.jobs.unhandled.insert(promise, (turn, reason));
    }

    /// Notes that a rejected promise has got a handler.
    pub fn note_handled_rejection(&mut self, promise: Gc<Object>) {
        self.jobs.unhandled.remove(&promise);
    }

    /// Keeps `target` alive until the running script or timer, and its microtasks, are done.
    pub fn keep_during_job(&mut self, target: Value) {
        self.jobs.kept.insert(target);
    }

    /// Runs microtasks until there are none.
    pub fn run_microtasks(&mut self) -> Result<(), Failure> {
        if self.jobs.microtasks.is_none() && self.jobs.unhandled.is_empty() && self.jobs.kept.is_empty() {
            return Ok(());
        }
        self.run_for_host(Vm::drain_microtasks)
    }

    /// Runs microtasks and timers until there are none.
    pub fn run_jobs(&mut self) -> Result<(), Failure> {
        self.run_microtasks()?;
        if !self.jobs.timers.is_empty() {
            self.run_for_host(Vm::drain_timers)?;
        }
        while let Some(job) = self.jobs.last.pop_front() {
            self.run_for_host(|vm| vm.run_job(&job))?;
        }
        Ok(())
    }

    fn run_job(&mut self, job: &Job) -> JsResult<()> {
        self.scope(|vm| vm.call(job.callee, Value::UNDEFINED, &job.values))?;
        self.poll()
    }

    fn drain_microtasks(&mut self) -> JsResult<()> {
        if let Some(job) = self.jobs.microtasks.clone() {
            self.run_job(&job)?;
            self.jobs.microtasks = None;
        }
        self.jobs.kept.clear();
        let first = self.jobs.unhandled.drain().map(|(_, rejection)| rejection).min_by_key(|&(turn, _)| turn);
        first.map_or(Ok(()), |(_, reason)| Err(self.throw(reason)))
    }

    fn clean_up(&mut self) -> JsResult<()> {
        let collections = self.collector_stats().full_collections;
        if std::mem::replace(&mut self.jobs.cleaned_after, collections) == collections {
            return Ok(());
        }
        for position in (0..self.jobs.cleanups.len()).rev() {
            let job = self.jobs.cleanups[position].clone();
            if self.scope(|vm| vm.call(job.callee, Value::UNDEFINED, &job.values))? != Value::TRUE {
                self.jobs.cleanups.swap_remove(position);
            }
        }
        self.drain_microtasks()
    }

    fn drain_timers(&mut self) -> JsResult<()> {
        /// Waiting is cut into slices so that a timeout is noticed.
        const SLICE: u64 = 20;
        while !self.jobs.timers.is_empty() {
            self.clean_up()?;
            let Some((&(due, _), _)) = self.jobs.timers.first_key_value() else { break };
            if self.jobs.clock < due {
                let wait = (due - self.jobs.clock).min(SLICE);
                self.host.sleep(wait as f64);
                self.jobs.clock += wait;
                self.poll()?;
                continue;
            }
            let Some((_, timer)) = self.jobs.timers.pop_first() else { break };
            let job = timer.job.clone();
            match timer.interval {
                Some(interval) => self.jobs.schedule(timer, interval),
                None => _ = self.jobs.turns.remove(&timer.id),
            }
            self.run_job(&job)?;
            self.drain_microtasks()?;
        }
        Ok(())
    }
}
