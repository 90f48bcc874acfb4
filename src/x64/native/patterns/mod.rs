//! Regular expressions as machine code: backtracking matchers over Latin-1 text.

mod terms;
mod writer;

use std::cell::RefCell;
use std::rc::Rc;

use super::Machine;
use super::memory::Placed;
use crate::runtime::pattern::{CompiledPattern, Pattern};

/// The words of the backtracking stack. Untouched pages cost nothing.
const STACK_WORDS: usize = 1 << 20;

/// What a matcher is given. Positions are addresses in the text.
#[repr(C)]
struct Search {
    text: *const u8,
    end: *const u8,
    start: *const u8,
    /// The last position at which a match may start.
    last_start: *const u8,
    /// The bounds of the match and its captures, 0 where unset, and then the matcher's own registers.
    registers: *mut u64,
    stack_limit: *const u64,
    tables: *const u8,
}

/// What a matcher answers.
const NO_MATCH: u32 = 0;
const MATCH: u32 = 1;
const STACK_FULL: u32 = 2;

/// The memory that all matchers of a machine share: registers, and then the backtracking stack.
pub(super) type Workspace = Rc<RefCell<Vec<u64>>>;

struct Matcher {
    placed: Placed,
    tables: Vec<u8>,
    /// The most words that it uses between two tests of the stack's limit.
    slack: usize,
    workspace: Workspace,
}

impl Machine {
    /// Makes a matcher for `pattern`.
    pub fn compile_pattern(&self, pattern: &Pattern) -> Box<dyn CompiledPattern> {
        let written = writer::write(pattern);
        let placed = self.memory.borrow_mut().place(&written.code);
        self.name_for_perf(placed.address, written.code.len() as u64, || "regexp".to_owned());
        if self.pattern_workspace.borrow().is_empty() {
            self.pattern_workspace.replace(vec![0; STACK_WORDS]);
        }
        assert!(written.slack < STACK_WORDS / 2, "a pattern's size is limited");
        Box::new(Matcher {
            placed,
            tables: written.tables,
            slack: written.slack,
            workspace: self.pattern_workspace.clone(),
        })
    }
}

impl CompiledPattern for Matcher {
    fn find(&self, text: &[u8], start: usize, is_sticky: bool, bounds: &mut [u32]) -> Option<bool> {
        let mut workspace = self.workspace.borrow_mut();
        let (whole, start) = (text.as_ptr_range(), text[start..].as_ptr());
        let search = Search {
            text: whole.start,
            end: whole.end,
            start,
            last_start: if is_sticky { start } else { whole.end },
            stack_limit: workspace[STACK_WORDS - self.slack..].as_ptr(),
            registers: workspace.as_mut_ptr(),
            tables: self.tables.as_ptr(),
        };
        let code: *const u8 = std::ptr::with_exposed_provenance(self.placed.address as usize);
        // SAFETY: the code has this signature, reads only the text and its tables, and keeps within the workspace.
        let answer = unsafe { std::mem::transmute::<*const u8, extern "sysv64" fn(&Search) -> u32>(code)(&search) };
        if answer == MATCH {
            for (bound, &position) in bounds.iter_mut().zip(workspace.iter()) {
                *bound = if position == 0 { u32::MAX } else { (position - whole.start.addr() as u64) as u32 };
            }
        }
        (answer != STACK_FULL).then_some(answer == MATCH)
    }
}
