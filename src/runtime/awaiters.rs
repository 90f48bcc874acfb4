//! Finds the async functions that wait for the running microtask, by reading the records of `builtins/coroutines`.

use super::{CodePoint, Vm};
use crate::bytecode::{Op, Pc};
use crate::heap::{Gc, Object, Value};

impl Vm {
    /// Where up to `limit` of them stand, nearest first. The list ends at a promise that has several reactions.
    pub(super) fn awaiters(&mut self, limit: usize) -> Vec<CodePoint> {
        /// Bounds the walk along a chain of `then`, which has no frames and may be a circle.
        const MOST_LINKS: usize = 256;
        let mut points = Vec::new();
        let mut subject = self.microtask_queue().and_then(|queue| self.slot(queue, "subject")?.as_object());
        for _ in 0..MOST_LINKS {
            subject = subject.filter(|_| points.len() < limit).and_then(|earlier| self.next_subject(earlier));
            let Some(subject) = subject else { break };
            points.extend(self.suspension_point(subject));
        }
        points
    }

    /// The subject of the one reaction to the promise that a job about `subject` settles.
    fn next_subject(&mut self, subject: Gc<Object>) -> Option<Gc<Object>> {
        let paths: [&[&str]; 2] = [&["promise"], &["first", "promise"]];
        let is_promise = self.slot(subject, "promiseState").is_some();
        let promise = if is_promise { subject } else { paths.iter().find_map(|path| self.follow(subject, path))? };
        let pending = self.key("pending").raw();
        self.slot(promise, "promiseState").filter(|&state| state == pending)?;
        let job = self.slot(promise, "promiseResult")?.as_object()?;
        if self.follow(job, &["later"]).is_some() { None } else { self.slot(job, "subject")?.as_object() }
    }

    fn slot(&mut self, record: Gc<Object>, name: &'static str) -> Option<Value> {
        let key = self.internal_key(name);
        Some(self.own_property(record, key)?.value)
    }

    fn suspension_point(&mut self, record: Gc<Object>) -> Option<CodePoint> {
        let (body, point) = (self.slot(record, "body")?, self.slot(record, crate::heap::RESUME_POINT)?.as_int32()?);
        let code = self.code_of(self.as_callable(body)?);
        let bytecode = self[code].bytecode();
        let Op::Switch { table, .. } = bytecode.op(Pc(0)) else { return None };
        let table = &bytecode.jump_tables[table as usize];
        Some(CodePoint { code, pc: *table.targets.get((point - table.first) as usize)? })
    }

    fn member(&mut self, record: Gc<Object>, name: &str) -> Option<Value> {
        let key = self.key(name);
        Some(self.own_property(record, key)?.value)
    }

    fn follow(&mut self, record: Gc<Object>, path: &[&str]) -> Option<Gc<Object>> {
        path.iter().try_fold(record, |record, name| self.member(record, name)?.as_object())
    }
}
