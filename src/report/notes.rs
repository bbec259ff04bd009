//! The footnotes that explain each mark in a table of kernels.

use super::Summary;
use crate::analysis::Certainty;
use crate::sass::shorten;
use std::fmt;

/// More kernels than this with caveats are counted rather than listed.
const MAX_APPROXIMATE_PEAKS: usize = 8;

#[derive(Clone, Copy)]
pub enum Note<'a> {
    SpillBytes,
    InferredSpills,
    UnknownRegisters,
    UnknownBlockSize,
    CannotLaunch,
    OccupancyBound,
    ApproximatePeak(&'a Summary),
    MoreApproximatePeaks(usize),
}

impl<'a> Note<'a> {
    pub fn all(kernels: &'a [Summary]) -> Vec<Self> {
        let general = [
            Self::SpillBytes,
            Self::InferredSpills,
            Self::UnknownRegisters,
            Self::UnknownBlockSize,
            Self::CannotLaunch,
            Self::OccupancyBound,
        ];
        let mut notes = Vec::from_iter(general);
        notes.retain(|note| kernels.iter().any(|kernel| note.applies_to(kernel)));
        let approximate = Vec::from_iter(kernels.iter().filter(|kernel| !kernel.approximate.is_empty()));
        notes.extend(approximate.iter().take(MAX_APPROXIMATE_PEAKS).map(|kernel| Self::ApproximatePeak(kernel)));
        if approximate.len() > MAX_APPROXIMATE_PEAKS {
            notes.push(Self::MoreApproximatePeaks(approximate.len() - MAX_APPROXIMATE_PEAKS));
        }
        notes
    }

    fn applies_to(self, kernel: &Summary) -> bool {
        let Summary { figures, resources, .. } = kernel;
        match self {
            Self::SpillBytes => !figures.spills.unmarked().local.is_empty(),
            Self::InferredSpills => !figures.spills.is_exact(),
            Self::UnknownRegisters => resources.registers.is_none(),
            Self::UnknownBlockSize => {
                figures.occupancy.is_none()
                    && resources.registers.is_some()
                    && resources.block_size.is_none()
                    && resources.is_entry != Some(false)
            }
            Self::CannotLaunch => figures.occupancy.is_some_and(|occupancy| occupancy.unmarked().blocks_per_sm == 0),
            Self::OccupancyBound => figures.occupancy.is_some_and(|occupancy| !occupancy.is_exact()),
            Self::ApproximatePeak(_) | Self::MoreApproximatePeaks(_) => !kernel.approximate.is_empty(),
        }
    }

    /// Whether it says that something in the listing itself may be off.
    pub const fn doubts_the_listing(self) -> bool {
        matches!(self, Self::InferredSpills | Self::ApproximatePeak(_) | Self::MoreApproximatePeaks(_))
    }
}

impl fmt::Display for Note<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inferred = Certainty::Inferred.mark();
        let at_most = Certainty::AtMost.mark();
        match self {
            Self::SpillBytes => f.write_str("Spill bytes are stores/loads, as ptxas -v counts them."),
            Self::InferredSpills => write!(
                f,
                "{inferred} spills are inferred, as this input has no spill tags. A cubin from CUDA 12.6 or later has them."
            ),
            Self::UnknownRegisters => f.write_str(
                "? this listing does not give the register count. Open the cubin, object or executable instead.",
            ),
            Self::UnknownBlockSize => f.write_str("? occupancy needs the block size: pass --block-size N."),
            Self::CannotLaunch => f.write_str(
                "0 blocks/SM: one block needs more registers or shared memory than an SM has, so it cannot launch.",
            ),
            Self::OccupancyBound => write!(
                f,
                "{at_most} occupancy may be lower: the input is not linked yet, or does not give the shared memory size."
            ),
            Self::ApproximatePeak(kernel) => {
                let name = shorten(&kernel.resources.demangled, 40);
                write!(f, "{inferred} peak of {name} is approximate: {}.", kernel.approximate.join("; "))
            }
            Self::MoreApproximatePeaks(count) => {
                write!(f, "{inferred} {count} more peaks are approximate; --format json gives every reason.")
            }
        }
    }
}
