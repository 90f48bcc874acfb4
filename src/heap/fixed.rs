//! The fixed area at the start of the region. A page of it costs nothing until it is touched.

use super::Value;

/// How many arguments a call can have.
pub const ARGUMENT_BUFFER_LENGTH: usize = crate::limits::ARGUMENTS;

/// What generated code finds at constant offsets from the base. It all starts as zero.
#[repr(C)]
pub struct FixedArea {
    /// Reads as the header of no cell.
    pub null: u64,
    /// Inline allocation takes `top..top + size` if that ends at or before `limit`. The memory is zeroed.
    pub allocation_top: u32,
    pub allocation_limit: u32,
    /// Written by the back end, which folds the poll into its stack check.
    pub poll_limit: u64,
    /// Not 0 when the next safepoint has work to do. The heap owns [`FixedArea::COLLECTION_WANTED`], and leaves the
    /// other bits alone.
    pub interrupt: u32,
    pub padding: u32,
    /// The lowest address that the machine stack may reach.
    pub stack_limit: u64,
    /// The state of [`super::Heap::next_random`].
    pub random_state: u64,
    /// The address of a byte for each [`FixedArea::CARD_BYTES`] of the region. In a large list, one that is not 0 says
    /// that the barrier has nothing left to do there.
    pub card_table: u64,
    /// Laid out by the runtime.
    pub runtime_words: [u64; 25],
    /// Laid out by the back end: the record of the last exit from generated code, and its scratch space.
    pub exit_frame: [u64; 224],
    /// The addresses that generated code calls.
    pub runtime_entries: [u64; 768],
    /// Cells that are the same in every heap, and never die.
    pub(super) immortal_cells: [u64; 3 * 1024],
    /// Laid out by the runtime. The collector does not look here.
    pub megamorphic_caches: [u64; 1 << 16],
    /// The collector does not look here.
    pub argument_buffer: [Value; ARGUMENT_BUFFER_LENGTH],
}

impl FixedArea {
    /// In `interrupt`: the allocator has used up its budget.
    pub const COLLECTION_WANTED: u32 = 1;
    /// In `interrupt`: the script is to be ended.
    pub const TERMINATION_WANTED: u32 = 2;
    /// In `interrupt`: the optimizer's second thread wants the heap, or has finished some code.
    pub const OPTIMIZER_WAITS: u32 = 4;
    pub const CARD_BYTES: u32 = super::space::LINE;
}

pub(super) const EMPTY_LIST: u32 = std::mem::offset_of!(FixedArea, immortal_cells) as u32;
pub(super) const PROTECTORS: u32 = EMPTY_LIST + 16;
pub(super) const WELL_KNOWN_SYMBOLS: u32 = PROTECTORS + 16 * 16;
/// The interned string of the Latin-1 character `c` is at this offset plus `c * SINGLE_CHARACTER_STRIDE`.
pub const SINGLE_CHARACTER_STRINGS: u32 = WELL_KNOWN_SYMBOLS + 16 * 31;
pub const SINGLE_CHARACTER_STRIDE: u32 = 32;
pub(super) const WELL_KNOWN_STRINGS: u32 = SINGLE_CHARACTER_STRINGS + 256 * SINGLE_CHARACTER_STRIDE;
pub(super) const IMMORTAL_END: u32 = std::mem::offset_of!(FixedArea, megamorphic_caches) as u32;
