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
        let mut reaction = self.microtask_queue().and_then(|queue| self.follow(queue, &["running"]));
        for _ in 0..MOST_LINKS {
            reaction = reaction.filter(|_| points.len() < limit).and_then(|earlier| self.next_reaction(earlier));
            let Some(reaction) = reaction else { break };
            points.extend(self.suspension_point(reaction));
        }
        points
    }

    /// The one reaction to the promise that `reaction` settles.
    fn next_reaction(&mut self, reaction: Gc<Object>) -> Option<Gc<Object>> {
        let paths: [&[&str]; 3] = [&["promise"], &["capability", "promise"], &["first", "promise"]];
        let promise = paths.iter().find_map(|path| self.follow(reaction, path))?;
        let (state, pending) = (self.internal_key("promiseState"), self.key("pending"));
        self.own_property(promise, state).filter(|state| state.value == pending.raw())?;
        let key = self.internal_key("promiseResult");
        let next = self.own_property(promise, key)?.value.as_object()?;
        self.follow(next, &["next"]).is_none().then_some(next)
    }

    fn suspension_point(&mut self, record: Gc<Object>) -> Option<CodePoint> {
        let point_key = self.internal_key(crate::heap::RESUME_POINT);
        let body_key = self.internal_key("body");
        let body = self.own_property(record, body_key)?.value;
        let point = self.own_property(record, point_key)?.value.as_int32()?;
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
