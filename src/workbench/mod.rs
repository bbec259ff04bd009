//! All that the front ends do that needs no terminal: loading and reloading, the builds seen, and sweeps.

pub mod builds;

pub use crate::load::{Found, Loader as Workbench, Request, Stage};
