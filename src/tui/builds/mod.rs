//! Tables of builds: the history, and the steps of a sweep.

mod list;
mod sweep;

pub use crate::workbench::builds::Build;
pub use list::BuildList;
pub use sweep::Sweep;
