//! Ends the command with a message, not a signal, when memory or stack runs out where no error can be returned.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fmt, process};

use fanlight::limits::memory::{self, Metered};

use crate::output;

#[global_allocator]
static ALLOCATOR: Metered = Metered;

static HEAP_MEBIBYTES: AtomicU32 = AtomicU32::new((fanlight::limits::HEAP_BYTES >> 20) as u32);

pub fn note_heap_limit(mebibytes: u32) {
    HEAP_MEBIBYTES.store(mebibytes, Ordering::Relaxed);
}

/// The error of a script that needs too much memory. Showing it allocates nothing.
pub struct OverTheLimit;

impl fmt::Display for OverTheLimit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let bytes = (HEAP_MEBIBYTES.load(Ordering::Relaxed) as usize) << 20;
        write!(out, "error: {} (--max-heap)", memory::OverTheLimit(bytes))
    }
}

pub fn install() {
    memory::on_exhaustion(end);
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    stack::install();
}

/// It allocates nothing, and waits for no lock that this thread could hold.
fn end(cause: &str) -> ! {
    output::flush_unless_busy();
    // If even this cannot be written, the status still tells.
    let _ = match cause {
        memory::OVER_THE_LIMIT => writeln!(io::stderr(), "{OverTheLimit}"),
        _ => writeln!(io::stderr(), "error: {cause}"),
    };
    process::exit(1)
}

/// The parser recurses without a check, and the estimate of a source's depth that protects it can be misled.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod stack {
    use std::ffi::{c_int, c_void};
    use std::{mem, ptr};

    const HANDLER_STACK_BYTES: usize = 64 << 10;
    /// Large frames probe each page, so an overflow faults this close to the stack pointer.
    const NEARBY_BYTES: usize = 8 << 10;

    pub fn install() {
        static mut HANDLER_STACK: [u8; HANDLER_STACK_BYTES] = [0; HANDLER_STACK_BYTES];
        let stack = libc::stack_t { ss_sp: (&raw mut HANDLER_STACK).cast(), ss_flags: 0, ss_size: HANDLER_STACK_BYTES };
        // SAFETY: only the handler uses its stack, zeros are a valid action, and the handler takes `SA_SIGINFO`'s form.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = on_fault as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
            libc::sigaltstack(&stack, ptr::null_mut());
            libc::sigaction(libc::SIGSEGV, &action, ptr::null_mut());
        }
    }

    /// Any other fault is a bug, and is not hidden: it happens again on return, with no handler.
    extern "C" fn on_fault(_signal: c_int, fault: *mut libc::siginfo_t, context: *mut c_void) {
        // SAFETY: the kernel passes a fault's description, and the registers at that moment.
        let (address, registers) =
            unsafe { ((*fault).si_addr().addr(), &(*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs) };
        if address.abs_diff(registers[libc::REG_RSP as usize] as usize) <= NEARBY_BYTES {
            super::end("The script is nested too deeply for the engine's stack");
        }
    }
}
