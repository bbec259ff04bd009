//! A terminal explorer for NVIDIA SASS. The command line is the supported interface, so the
//! library exports only its entry point.

mod analysis;
mod binary;
mod check;
mod cli;
mod describe;
mod diff;
mod explain;
#[cfg(test)]
mod generated;
#[cfg(any(fuzzing, test))]
pub mod fuzz;
mod insight;
mod listing;
mod load;
mod parse;
mod report;
mod sass;
mod tui;

pub use cli::run;
