//! A small listing of our own for each form.

mod damage;
mod disassemblers;
mod elsewhere;

use super::{Parsed, looks_like_sass, parse};
use crate::sass::Kernel;

const SGEMM_SPILLS: &str = include_str!("../../../samples/sgemm_spills.sass");

fn read(text: &str) -> Parsed {
    parse(text.as_bytes()).unwrap()
}

/// The only kernel of a listing in which every line can be read.
#[track_caller]
fn kernel(text: &str) -> Kernel {
    let mut parsed = read(text);
    assert_eq!((parsed.kernels.len(), &parsed.diagnostics[..]), (1, &[][..]), "{text}");
    parsed.kernels.remove(0)
}

fn texts(kernel: &Kernel) -> Vec<&str> {
    kernel.code.instructions.iter().map(|instruction| &*instruction.text).collect()
}

fn addresses(kernel: &Kernel) -> Vec<u32> {
    kernel.code.instructions.iter().map(|instruction| instruction.address).collect()
}

/// Each instruction that has targets, by its address.
fn targets(kernel: &Kernel) -> Vec<(u32, Vec<u32>)> {
    let branches = kernel.code.instructions.iter().filter(|instruction| !instruction.targets.is_empty());
    branches.map(|instruction| (instruction.address, instruction.targets.to_vec())).collect()
}

#[track_caller]
fn assert_whole(kernel: &Kernel) {
    assert_eq!(kernel.code.caveats, []);
}

fn caveats(kernel: &Kernel) -> Vec<String> {
    kernel.code.caveats.iter().map(ToString::to_string).collect()
}
