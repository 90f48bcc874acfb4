//! Regular expressions as machine code: backtracking matchers over Latin-1 or UTF-16 text.

mod characters;
mod scanning;
mod terms;
mod writer;

use std::cell::RefCell;
use std::rc::Rc;

use super::Machine;
use super::memory::Placed;
use crate::heap::Chars;
use crate::limits::BACKTRACKING_BYTES;
use crate::runtime::pattern::{CompiledPattern, Pattern, Query, UNSET, Verdict};

/// The words that the backtracking stack has at first. A match that fills it starts again with more.
const FIRST_STACK_WORDS: usize = 1 << 13;

/// What a matcher is given. Positions are addresses in the text.
#[repr(C)]
struct Search {
    text: *const u8,
    /// The last position at which a match may start.
    last_start: *const u8,
    stack_limit: *const u64,
    interrupt: *const u32,
}

/// It takes the end of the text, the start of the search, its tables, and the registers that the stack follows. The
/// first registers are the bounds of the match and its captures, 0 where unset.
type Code = extern "sysv64" fn(&Search, *const u8, *const u8, *const u8, *mut u64) -> Verdict;

/// The memory that all matchers of a machine share: registers, and then the backtracking stack.
pub(super) type Workspace = Rc<RefCell<Vec<u64>>>;

struct Matcher {
    placed: Placed,
    is_wide: bool,
    tables: Vec<u8>,
    /// The most words that it uses between two tests of the stack's limit.
    slack: usize,
    workspace: Workspace,
}

impl Machine {
    /// Makes a matcher for `pattern`, in UTF-16 text or else in Latin-1.
    pub fn compile_pattern(&self, pattern: &Pattern, is_wide: bool) -> Box<dyn CompiledPattern> {
        let writer::Written { code, tables, slack } = writer::write(pattern, is_wide);
        let placed = self.memory.borrow_mut().place(&code);
        self.name_for_perf(placed.address, code.len() as u64, || "regexp".to_owned());
        let workspace = self.pattern_workspace.clone();
        if workspace.borrow().len() < FIRST_STACK_WORDS.max(2 * slack) {
            workspace.replace(vec![0; FIRST_STACK_WORDS.max(2 * slack).next_power_of_two()]);
        }
        Box::new(Matcher { placed, is_wide, tables, slack, workspace })
    }
}

impl Matcher {
    #[cold]
    fn find_with_more_room(&self, query: &Query, bounds: &mut [u32]) -> Verdict {
        let words = self.workspace.borrow().len();
        if 8 * words >= BACKTRACKING_BYTES {
            // The interpreter's entries are smaller.
            return Verdict::Declined;
        }
        self.workspace.replace(vec![0; (8 * words).min(BACKTRACKING_BYTES / 8)]);
        self.find(query, bounds)
    }
}

impl CompiledPattern for Matcher {
    fn find(&self, query: &Query, bounds: &mut [u32]) -> Verdict {
        let (bytes, shift) = match query.text {
            Chars::Latin1(units) => (units, 0),
            Chars::Utf16(units) => (bytemuck::cast_slice(units), 1),
        };
        assert_eq!(shift == 1, self.is_wide);
        let mut workspace = self.workspace.borrow_mut();
        let (whole, start) = (bytes.as_ptr_range(), bytes[query.start << shift..].as_ptr());
        let search = Search {
            text: whole.start,
            last_start: if query.is_sticky { start } else { whole.end },
            stack_limit: workspace.as_ptr().wrapping_add(workspace.len() - self.slack),
            interrupt: query.interrupt.as_ptr(),
        };
        let code: *const u8 = std::ptr::with_exposed_provenance(self.placed.address as usize);
        // SAFETY: the code has this signature, reads only its tables and the pages of the text, and keeps within the
        // workspace, which never shrinks.
        let code = unsafe { std::mem::transmute::<*const u8, Code>(code) };
        let verdict = code(&search, whole.end, start, self.tables.as_ptr(), workspace.as_mut_ptr());
        if verdict == Verdict::Match {
            let bound =
                |position: u64| position.checked_sub(whole.start.addr() as u64).map_or(UNSET, |it| it as u32 >> shift);
            for (pair, &[start, end]) in bounds.as_chunks_mut::<2>().0.iter_mut().zip(workspace.as_chunks().0) {
                // A pair is read as one word, which would have to wait for two stores.
                *pair = bytemuck::cast(u64::from(bound(start)) | u64::from(bound(end)) << 32);
            }
        } else if verdict == Verdict::StackFull {
            drop(workspace);
            return self.find_with_more_room(query, bounds);
        }
        verdict
    }
}
