//! A terminal explorer for NVIDIA SASS. The command line is the supported interface, so the
//! library exports only its entry point.

mod analysis;
mod binary;
mod check;
mod cli;
mod describe;
mod diff;
mod explain;
#[cfg(any(fuzzing, test))]
pub mod fuzz;
#[cfg(test)]
mod generated;
mod insight;
mod listing;
mod load;
mod parse;
mod problem;
mod report;
mod sass;
mod source;
mod toolchain;
mod trial;
mod tui;
mod watch;
mod workbench;

pub use cli::run;
