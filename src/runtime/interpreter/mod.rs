//! Executes bytecode, and gathers feedback as it goes.
//!
//! `fast` is the inner loop, with the common case of each instruction. All else goes through `slow` to the functions
//! that optimized code calls too.

mod cursor;
mod fast;
mod numbers;
mod slow;

use cursor::Cursor;

use super::{Flow, Vm};

/// Continues the top frame, an interpreted one, until the driver is needed.
pub(super) fn resume(vm: &mut Vm, flow: Flow) -> Flow {
    let mut cursor = Cursor::of_top_frame(vm);
    let outcome = match flow {
        Flow::Start => vm.poll(),
        Flow::Value(value) => {
            cursor.finish_with(value);
            Ok(())
        }
        Flow::Throw => Err(super::Thrown),
    };
    if let Err(thrown) = outcome {
        let handler = cursor.code().bytecode().handler_at(cursor.pc()).copied();
        let Some((handler, exception)) = handler.and_then(|handler| Some((handler, vm.catch(thrown).ok()?))) else {
            vm.pop_frame();
            return Flow::Throw;
        };
        cursor.set(handler.exception, exception);
        cursor.jump(handler.target);
    }
    cursor.save(vm);
    fast::run(vm)
}
