//! Bounds that hold whatever form a kernel comes in. Each is far above real use.

/// The list of a function's spill tags has a 16-bit length, which wraps at this many.
pub const MAX_SPILL_TAGS: usize = 8192;
pub const MAX_NAME_BYTES: usize = 1 << 16;
/// A source file's path is repeated for each instruction.
pub const MAX_PATH_BYTES: usize = 4096;
/// Frames in a chain of inlined calls, which is walked for each instruction.
pub const MAX_INLINE_DEPTH: usize = 1024;
