//! Remedies in the words of a kernel's own language.

use super::Explainer;
use crate::analysis::{Launch, Occupancy, WARP};
use crate::insight::{Callee, Language, Routine};
use crate::sass::{Class, Kernel};

/// In threads. Beyond it, twice the warps would also halve the registers that each thread can have.
const MAX_BLOCK_AT_FULL_REGISTERS: u32 = 128;
const MAX_BLOCK_TO_DOUBLE: u32 = 256;
/// With no more registers than this, a thread's part of a tile is small already.
const FEW_REGISTERS: u32 = 64;

impl Explainer<'_> {
    pub(super) fn language(&self) -> Language {
        Language::of(&self.analysis.kernel)
    }

    pub(super) fn block_size(&self) -> Option<u32> {
        self.launch.block_size.or(self.analysis.kernel.info.block_size)
    }

    /// How to ask for this many registers, in blocks of `threads` if those are not the launch's.
    pub(super) fn spell_cap(&self, registers: u32, threads: Option<u32>) -> String {
        let launch = Launch { block_size: threads.or(self.launch.block_size), ..self.launch };
        spell_cap(&self.analysis.kernel, launch, registers)
    }

    /// Triton shares a tile out among a block's threads, so with more of them each holds less.
    fn more_warps(&self, largest_block: u32) -> Option<String> {
        let warps = 2 * self.block_size().filter(|&threads| threads <= largest_block)? / WARP;
        let config = match self.language() {
            Language::Triton => "",
            Language::Inductor => " in its Triton config",
            _ => return None,
        };
        Some(format!("num_warps={warps}{config}, which halves each thread's part"))
    }

    pub(super) fn more_warps_for_spills(&self) -> Option<String> {
        self.more_warps(MAX_BLOCK_AT_FULL_REGISTERS)
    }

    /// Not for a matrix product, whose smaller parts would each read more of shared memory.
    pub(super) fn more_warps_for_occupancy(&self) -> Option<String> {
        let now = Occupancy::of(&self.analysis.kernel.info, self.launch)?;
        let has_products = self.analysis.rows.iter().any(|row| row.effects.class == Class::Tensor);
        let least = if now.block_size == WARP { FEW_REGISTERS / 2 } else { FEW_REGISTERS };
        let is_crowded = now.registers > least && 2 * now.warps_per_sm <= now.max_warps_per_sm;
        self.more_warps(MAX_BLOCK_TO_DOUBLE).filter(|_| is_crowded && !has_products)
    }

    /// How to change the `setmaxnreg` at this row.
    pub(super) fn spell_budget(&self, row: usize, old: u32, new: u32) -> String {
        let is_cut = self.analysis.instruction(row).syntax().has("DEALLOC");
        let change = match (self.language(), is_cut) {
            (Language::Triton | Language::Inductor, _) => format!("{new} registers for the warp_specialize partition"),
            (Language::Cutlass, true) => format!("warpgroup_reg_dealloc<{new}>"),
            (Language::Cutlass, false) => format!("warpgroup_reg_alloc<{new}>"),
            (Language::Cuda | Language::Julia, true) => format!("setmaxnreg.dec {new}"),
            (Language::Cuda | Language::Julia, false) => format!("setmaxnreg.inc {new}"),
        };
        format!("{change} in place of {old} at {}", self.place(row))
    }

    /// `None` for the user's own functions, and where the language offers nothing.
    pub fn to_avoid(&self, callee: &Callee) -> Option<String> {
        use Language::{Cuda, Cutlass, Inductor, Julia, Triton};
        use Routine as R;
        let words = match (callee.helper?.routine, self.language()) {
            (R::Divergence, _) => return None,
            (R::FloatDivision, Cuda | Cutlass) if self.follows_flags(callee) => {
                "-prec-div=false or __fdividef() removes the call, at the cost of about 2 ulp. \
                 Or divide once, and multiply by the reciprocal"
            }
            (R::FloatDivision, Cuda | Cutlass) => "__fdividef() removes the call, at the cost of about 2 ulp",
            (R::FloatRoot, Cuda | Cutlass) if self.follows_flags(callee) => {
                "-prec-sqrt=false removes the call; use rsqrtf() where you divide by it"
            }
            (R::FloatRoot, Cuda | Cutlass) => "x * rsqrtf(x) needs no call, where x is positive",
            (R::FloatDivision, Triton) => "`/` in place of tl.div_rn, at the cost of about 2 ulp",
            (R::FloatRoot, Triton) => "tl.sqrt in place of tl.sqrt_rn, at the cost of about 2 ulp",
            (R::FloatDivision | R::FloatRoot, Julia) => "@fastmath removes the call, at the cost of about 2 ulp",
            (R::FloatDivision | R::FloatRoot, Inductor) => return None,
            (R::DoubleDivision, Cuda | Cutlass | Triton | Julia) => {
                "divide once and multiply by the reciprocal, or use single precision where that is enough. \
                 No flag makes double division approximate"
            }
            (R::DoubleDivision | R::DoubleFunction, _) => "single precision, where that is enough",
            (R::IntegerDivision, Inductor) => return None,
            (R::IntegerDivision, _) => {
                "use 32-bit operands where they fit, or a divisor that is a compile-time constant"
            }
            (R::Trigonometry, Cuda | Cutlass) => "sinpi() and cospi(), which need no such reduction",
            (R::Trigonometry, _) => return None,
            (R::Print, _) => "remove it from release builds: even unreached, it forces a stack frame",
            (R::Assert, Cuda | Cutlass) => "build with -DNDEBUG",
            (R::Assert, _) => return None,
        };
        Some(words.to_owned())
    }

    /// An intrinsic such as `__frcp_rn` rounds exactly whatever the flags say. With no source to tell by, flushing
    /// to zero suggests that fast math is already on.
    fn follows_flags(&self, callee: &Callee) -> bool {
        match callee.lines.first().and_then(self.source) {
            Some(text) if text.contains("_rn(") => false,
            _ => !callee.flushes_to_zero,
        }
    }
}

pub fn spell_cap(kernel: &Kernel, launch: Launch, registers: u32) -> String {
    let capped = Occupancy::of(&kernel.info, launch).map(|it| it.with_registers(registers));
    match (Language::of(kernel), capped) {
        (Language::Triton, _) => format!("maxnreg={registers}"),
        (Language::Inductor, _) => format!("maxnreg={registers} in its Triton config"),
        (Language::Julia, _) => format!("@cuda maxregs={registers}"),
        (Language::Cutlass, Some(it)) => {
            format!("launch bounds of {} threads and {} blocks", it.block_size, it.blocks_per_sm)
        }
        (Language::Cuda, Some(it)) => format!("__launch_bounds__({}, {})", it.block_size, it.blocks_per_sm),
        (Language::Cuda | Language::Cutlass, None) => format!("__maxnreg__({registers})"),
    }
}
