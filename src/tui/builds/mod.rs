//! Tables of builds: the history, the steps of a sweep, and trials.

mod list;
mod sweep;
mod trials;

pub use crate::workbench::builds::Build;
pub use list::BuildList;
pub use sweep::Sweep;
pub use trials::{Progress, Trials};
