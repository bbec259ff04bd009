//! The builds of a kernel that have been seen, following it from one load to the next, and comparing two builds.

mod catalog;
mod comparison;
mod follow;
mod history;

pub use catalog::{Catalog, Entries, Findings};
pub use comparison::Comparison;
pub use follow::{Fate, fate};
pub use history::{Build, BuildId, History, Named};
