//! What changed between two builds: which kernel is which, and which instruction.

mod align;
mod findings;
mod identity;
mod lines;
mod main_loop;
mod owners;
mod pairing;
mod sameness;
mod shape;
mod standing;
mod summary;
#[cfg(test)]
mod tests;
mod verdict;

pub use align::{Alignment, Change, Pair};
pub use findings::FindingChanges;
pub use identity::{Identity, Place, Size};
pub use main_loop::{MainLoops, Turn, rows_in_main_loop};
pub use owners::{OwnerChange, OwnerChanges, owner_changes};
pub use pairing::{Basis, pair_kernels};
pub use sameness::first_difference;
pub use standing::Standing;
pub use summary::{LineChange, Studied, access_changes, line_changes, opcode_changes};
pub use verdict::{Quantity, Shift, Verdict, constants_differ};
