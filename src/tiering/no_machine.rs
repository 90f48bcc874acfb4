//! Stands in for the machine on a processor that cannot run x86-64. The type has no values.

use std::rc::Rc;

use crate::heap::{CodeId, Tracer};
use crate::ir::{ExitHook, Graph};
use crate::runtime::pattern::{CompiledPattern, Pattern};
use crate::runtime::{Call, CodePoint, Flow, Vm};
use crate::x64::Assembled;

pub(super) enum Machine {}

impl Machine {
    pub fn new(_: &mut Vm, _: ExitHook, _: bool) -> Rc<Machine> {
        unreachable!("the native tier is never chosen on this processor")
    }
}

macro_rules! absent {
    ($(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        impl Machine {
            $(pub fn $name(&self $(, _: $parameter)*) $(-> $result)? {
                match *self {}
            })*
        }
    };
}

absent! {
    fn call_stub() -> u64;
    fn install(&mut Vm, CodeId, Assembled, Rc<Graph>) -> u64;
    fn enter(&mut Vm, CodeId, &Call) -> Flow;
    fn enter_loop(&mut Vm, CodeId) -> Option<Flow>;
    fn invalidate(CodeId);
    fn compile_pattern(&Pattern, bool) -> Box<dyn CompiledPattern>;
    fn release(CodeId);
    fn trace_roots(&mut Tracer);
    fn for_each_running(impl FnMut(CodeId));
    fn list_frames(usize, usize, &mut Vec<CodePoint>);
}
