//! What changed between two builds: which kernel is which, and which instruction.

mod align;
mod lines;
mod pairing;
mod sameness;
mod shape;
mod summary;
#[cfg(test)]
mod tests;
mod verdict;

pub use align::{Alignment, Change, Pair};
pub use pairing::{Identity, pair_kernels, pair_lone_kernels};
pub use sameness::first_difference;
pub use summary::{LineChange, line_changes, opcode_changes};
pub use verdict::{Shift, shifts};
