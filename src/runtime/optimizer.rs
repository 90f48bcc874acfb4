//! The runtime's view of whatever optimizes and executes hot code.

use super::pattern::{CompiledPattern, Pattern};
use super::{Call, CodePoint, Flow, Location, SharedCode, Vm};
use crate::bytecode::Pc;
use crate::heap::{Cause, CodeId, Function, Gc, Heap, Liveness, Tracer};

/// Compiles hot code, and executes it as a graph or as machine code.
///
/// Its methods are re-entrant: while one runs JavaScript, any other may be called.
pub trait Optimizer {
    /// The address that generated code calls for a function that has no machine code. The stub there hands the
    /// call to [`Vm::call_from_generated_code`].
    fn call_stub(&self) -> u64;

    /// `function` is being called and has used up its budget. Code that is installed now serves this very call.
    fn function_is_hot(&self, vm: &mut Vm, function: Gc<Function>);

    /// The top frame, an interpreted one, stands at the `header` of a hot loop. To take it over, read
    /// [`Vm::top_registers`], call [`Vm::replace_frame`], and go on as [`Optimizer::enter`] does. `None` declines.
    fn loop_is_hot(&self, vm: &mut Vm, header: Pc) -> Option<Flow>;

    /// Begins a call of a function whose entry holds `code`.
    ///
    /// The evaluator pushes a frame and answers [`Flow::Start`]. Machine code runs at once, above a
    /// [`FrameKind::Native`](super::FrameKind::Native) marker that is popped afterwards. Either may answer with what
    /// [`Vm::rebuild_frames`] gave. Nothing roots `call`, so copy it before the first safepoint.
    fn enter(&self, vm: &mut Vm, code: CodeId, call: &Call) -> Flow;

    /// Continues the top frame, an evaluated one. The answer is for whichever frame is then on top:
    /// - to return or throw, pop the frame and answer [`Flow::Value`] or [`Flow::Throw`];
    /// - to call, answer what [`Vm::begin_call`] gave, or carry on at once if that is not [`Flow::Start`];
    /// - to deoptimize, pop the frame and answer what [`Vm::rebuild_frames`] gave.
    ///
    /// No handler may run while [`Vm::catch`] refuses.
    fn resume(&self, vm: &mut Vm, activation: usize, flow: Flow) -> Flow;

    /// Something that `code` depends on has broken. It must not be entered again, and its frames must deoptimize
    /// when they are next resumed. `culprit` is where the script stood when it happened.
    fn invalidate(&self, vm: &mut Vm, code: CodeId, cause: Cause, culprit: Option<Location>);

    /// A script asked, with `%DeoptimizeFunction` or `%DeoptimizeNow`, that all optimized forms of `code` be discarded.
    fn discard(&self, vm: &mut Vm, code: Gc<SharedCode>);

    /// Compiles a regular expression that has become hot, if this tier makes machine code.
    fn compile_pattern(&self, pattern: &Pattern, is_wide: bool) -> Option<Box<dyn CompiledPattern>>;

    /// Called at a safepoint after [`Lender::ask_for_attention`](super::Lender::ask_for_attention).
    fn attend(&self, vm: &mut Vm);

    /// `vm` is about to go. Ends any thread that could still ask for it.
    fn shut_down(&self, vm: &mut Vm);

    /// Marks what optimized frames and unfinished compilations hold.
    fn trace_roots(&self, heap: &Heap, tracer: &mut Tracer);

    /// Called after the marking of each collection, to drop the code of entries that died.
    fn sweep(&self, liveness: &Liveness);

    /// Appends the JavaScript frames of an evaluated or native activation, inlined ones included, innermost first.
    /// It may stop once `frames` holds `limit`.
    fn list_frames(&self, vm: &Vm, activation: super::FrameKind, limit: usize, frames: &mut Vec<CodePoint>);
}
