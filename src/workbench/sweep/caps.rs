//! Which register caps are worth compiling at.

use crate::analysis::{Launch, Multiprocessor, Occupancy};
use crate::problem::Problem;
use crate::sass::KernelInfo;
use std::path::Path;

/// The most registers that a thread can have.
pub const UNCAPPED: u32 = 255;

/// The caps at which occupancy changes, up to the first that leaves the kernel all that it wants.
pub fn caps(path: &Path, uncapped: &KernelInfo, launch: Launch) -> Result<Vec<u32>, Problem> {
    let unknown =
        || Problem::new(path, "the occupancy limits of its architecture are unknown", "Choose another --arch.");
    let multiprocessor = uncapped.arch.and_then(Multiprocessor::of).ok_or_else(unknown)?;
    let mut caps: Vec<u32> = match Occupancy::of(uncapped, launch) {
        Some(occupancy) => occupancy.steps().iter().map(|step| step.registers).collect(),
        None => multiprocessor.register_steps().map(|(registers, _)| registers).collect(),
    };
    if caps.is_empty() {
        let cause = format!("no block of {:.200} fits on a multiprocessor at any cap", uncapped.name);
        return Err(Problem::new(path, cause, "Lower --dynamic-shared or --block-size."));
    }
    caps.truncate(caps.partition_point(|&cap| cap < uncapped.registers.unwrap_or(UNCAPPED)) + 1);
    Ok(caps)
}
