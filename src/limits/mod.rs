//! The limits that a script or a link can reach. `docs/limits.md` says what happens at each.

pub mod memory;

const MIB: usize = 1 << 20;
/// A browser gives a Worker a small stack that cannot grow, and wasm little address space.
const IS_PAGE: bool = cfg!(target_arch = "wasm32");

/// The bytes of one script. Positions in it are 32 bits wide.
pub const SOURCE_BYTES: usize = 256 * MIB;
/// The bytes of JSON in a link, once it is inflated.
pub const LINK_BYTES: usize = 4 * MIB;
/// How deeply a source nests, where an operator counts one and a bracket four.
pub const NESTING: u32 = if IS_PAGE { 1_000 } else { 20_000 };
/// The scopes around a direct `eval`, which other calls of `eval` can add to without end.
pub const EVAL_SCOPES: usize = 1_000;
/// The parameters of a function. Each needs a register.
pub const PARAMETERS: usize = 4096;
/// The registers of a function. It leaves room to count past the last one without overflowing.
pub const REGISTERS: u16 = 60_000;

/// The bytes that may stay alive in a heap, by default and at most. It is half of the heap's region.
pub const HEAP_BYTES: usize = if IS_PAGE { 256 * MIB } else { 2047 * MIB };
/// The code units of a string, as in V8.
pub const STRING_LENGTH: u32 = (1 << 29) - 24;
/// The elements of a dense array.
pub const DENSE_ELEMENTS: u32 = 1 << 27;
/// The values that a builtin gathers in one list, such as the pieces of `split`.
pub const LIST_LENGTH: u64 = 1 << 26;
/// The entries of a `Map` or `Set`, and the properties or sparse elements of an object.
pub const TABLE_ENTRIES: u32 = 1 << 24;
/// The bytes of an `ArrayBuffer`, whose length fits an int32.
pub const BUFFER_BYTES: u32 = i32::MAX as u32;
/// The bits of a BigInt, as in V8.
pub const BIGINT_BITS: u64 = 1 << 30;

/// How deeply the groups and classes of a regular expression nest. Each pass over it recurses.
pub const PATTERN_NESTING: usize = 256;
/// Its terms, and the ranges in all its sets of characters.
pub const PATTERN_TERMS: usize = 1 << 19;
pub const PATTERN_RANGES: usize = 1 << 21;
/// What one match may use to remember its alternatives.
pub const BACKTRACKING_BYTES: usize = 64 * MIB;

/// The arguments of a call.
pub const ARGUMENTS: usize = 1 << 17;
/// The frames of the interpreter and the evaluator.
pub const FRAMES: usize = 12_000;
/// The machine stack that generated code and builtins may use. Unoptimized Rust has far larger frames.
pub const STACK_BYTES: usize = if cfg!(debug_assertions) { 32 * MIB } else { 4 * MIB };
/// How deeply builtins call back into scripts, or recurse over their data, where the stack cannot be measured.
pub const REENTRIES: u32 = if IS_PAGE { 120 } else { u32::MAX };
/// The proxies, and the uses of `call` and `apply`, that one call or lookup passes through.
pub const CHAIN_LENGTH: u32 = 100_000;

/// The instructions of a function that is optimized.
pub const OPTIMIZED_INSTRUCTIONS: usize = 400_000;
/// Its instructions times its registers. Its frame states can take that much room.
pub const OPTIMIZED_STATE_SIZE: usize = 20_000_000;
/// How deeply its loops nest. Several phases visit a node once for each loop around it.
pub const OPTIMIZED_LOOP_DEPTH: u32 = 100;
/// The nodes, killed ones included, that one compilation makes.
pub const GRAPH_NODES: usize = 400_000;
/// The frame of generated code. A larger one might not fit into what is kept free below the stack's limit.
pub const MACHINE_FRAME_BYTES: usize = 256 << 10;

/// The compilations, events and bytes in a trace. Once it is full, the script runs on unwatched.
pub const TRACE_COMPILATIONS: usize = 1_000;
pub const TRACE_EVENTS: usize = 5_000;
pub const TRACE_BYTES: usize = 160 * MIB;
/// The bytes of one compilation beyond which only the ends of its phases are kept.
pub const TRACE_STEP_BYTES: usize = 24 * MIB;
/// Those beyond which it is left out.
pub const TRACE_COMPILATION_BYTES: usize = 48 * MIB;
/// The bytes of JSON in a saved trace, once it is inflated. A full trace takes less.
pub const SAVED_TRACE_BYTES: usize = 400 * MIB;

/// The entries in each list of the statistics.
pub const LISTED_STATS: usize = 20_000;

/// What a heap may hold between two collections, garbage included, if `live_bytes` may stay alive.
pub const fn heap_ceiling(live_bytes: usize) -> usize {
    live_bytes.saturating_mul(3).saturating_add(64 * MIB)
}

/// What an engine may hold outside its heap: text and numbers that are being built, timers, bytecode and graphs.
pub const fn working_bytes(live_bytes: usize) -> usize {
    live_bytes + 128 * MIB
}

/// What it may hold besides, for each byte of the scripts that its host gives it.
pub const WORKING_BYTES_PER_SOURCE_BYTE: usize = 64;
/// What it may hold besides, while it optimizes a function or if it keeps a trace.
pub const OPTIMIZER_BYTES: usize = 1024 * MIB;
