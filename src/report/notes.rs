//! The footnotes that explain each mark in a table of kernels.

use super::Summary;
use crate::analysis::Certainty;
use crate::sass::shorten;
use std::collections::HashMap;
use std::fmt;

/// More reasons than this for one figure are counted rather than listed.
const MAX_REASONS: usize = 8;

pub enum Note<'a> {
    SpillBytes,
    UnknownRegisters,
    UnknownBlockSize,
    UnknownStack,
    CannotLaunch,
    /// One reason, and the kernels that it holds for.
    Doubt(Subject, Reason, Vec<&'a Summary>),
    MoreDoubts(Subject, usize),
}

/// A figure that may not be exact.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Registers,
    Spills,
    Stack,
    Occupancy,
    Peak,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Reason {
    mark: &'static str,
    words: String,
}

impl Subject {
    const fn name(self) -> &'static str {
        match self {
            Self::Registers => "regs",
            Self::Spills => "spills",
            Self::Stack => "stack",
            Self::Occupancy => "occupancy",
            Self::Peak => "peak",
        }
    }

    fn reason(self, kernel: &Summary) -> Option<Reason> {
        let figures = kernel.figures;
        let (certainty, words) = match self {
            Self::Registers => {
                let certainty = figures.registers.filter(|registers| !registers.is_exact())?.certainty();
                (certainty, "Linking its callees may raise them.".to_owned())
            }
            Self::Spills => (figures.spills.certainty(), kernel.spills.caveat.clone()?),
            Self::Stack => {
                let certainty = figures.stack.filter(|stack| !stack.is_exact())?.certainty();
                (certainty, "Its callees' frames are not known before linking, nor with recursion.".to_owned())
            }
            Self::Occupancy => (figures.occupancy?.certainty(), kernel.occupancy.as_ref()?.caveat.clone()?),
            Self::Peak if kernel.approximate.is_empty() => return None,
            Self::Peak => (Certainty::Inferred, format!("{}.", kernel.approximate.join("; "))),
        };
        Some(Reason { mark: certainty.mark(), words })
    }

    fn notes<'a>(self, kernels: &[&'a Summary]) -> Vec<Note<'a>> {
        let mut groups: Vec<(Reason, Vec<&Summary>)> = Vec::new();
        let mut positions = HashMap::new();
        for (reason, kernel) in kernels.iter().filter_map(|&kernel| Some((self.reason(kernel)?, kernel))) {
            let position = *positions.entry(reason.clone()).or_insert(groups.len());
            if position == groups.len() {
                groups.push((reason, Vec::new()));
            }
            groups[position].1.push(kernel);
        }
        let unlisted: usize = groups.iter().skip(MAX_REASONS).map(|(_, kernels)| kernels.len()).sum();
        let listed = groups.into_iter().take(MAX_REASONS).map(|(reason, kernels)| Note::Doubt(self, reason, kernels));
        listed.chain((unlisted > 0).then_some(Note::MoreDoubts(self, unlisted))).collect()
    }
}

impl<'a> Note<'a> {
    pub fn all(kernels: &[&'a Summary]) -> Vec<Self> {
        let mut notes = vec![Self::SpillBytes, Self::UnknownRegisters, Self::UnknownBlockSize, Self::CannotLaunch];
        notes.retain(|note| kernels.iter().any(|kernel| note.applies_to(kernel)));
        for subject in [Subject::Registers, Subject::Spills, Subject::Occupancy, Subject::Peak] {
            notes.extend(subject.notes(kernels));
        }
        notes
    }

    /// For output that shows the stack.
    pub fn on_stacks(kernels: &[&'a Summary]) -> Vec<Self> {
        let unknown = kernels.iter().any(|kernel| Self::UnknownStack.applies_to(kernel));
        Subject::Stack.notes(kernels).into_iter().chain(unknown.then_some(Self::UnknownStack)).collect()
    }

    fn applies_to(&self, kernel: &Summary) -> bool {
        let Summary { figures, resources, .. } = kernel;
        match self {
            Self::SpillBytes => !figures.spills.unmarked().local.is_empty(),
            Self::UnknownRegisters => resources.registers.is_none(),
            Self::UnknownBlockSize => {
                figures.occupancy.is_none()
                    && resources.registers.is_some()
                    && resources.block_size.is_none()
                    && resources.is_entry != Some(false)
            }
            // Otherwise the note on registers gives the same remedy.
            Self::UnknownStack => figures.stack.is_none() && resources.registers.is_some(),
            Self::CannotLaunch => figures.occupancy.is_some_and(|occupancy| occupancy.unmarked().blocks_per_sm == 0),
            Self::Doubt(subject, ..) | Self::MoreDoubts(subject, _) => subject.reason(kernel).is_some(),
        }
    }

    /// Whether it says that something in the listing itself may be off.
    pub const fn doubts_the_listing(&self) -> bool {
        matches!(self, Self::Doubt(Subject::Spills | Subject::Peak, ..))
    }
}

impl fmt::Display for Note<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SpillBytes => f.write_str("Spill bytes are stores/loads, as ptxas -v counts them."),
            Self::UnknownRegisters => f.write_str(
                "? this listing does not give the register count. Open the cubin, object or executable instead.",
            ),
            Self::UnknownBlockSize => f.write_str("? occupancy needs the block size: pass --block-size N."),
            Self::UnknownStack => f.write_str("? this input does not give the stack size. Open the cubin instead."),
            Self::CannotLaunch => f.write_str(
                "0 blocks/SM: one block needs more registers or shared memory than an SM has, so it cannot launch.",
            ),
            Self::Doubt(subject, Reason { mark, words }, kernels) => {
                let first = &kernels[0].resources.demangled;
                write!(f, "{mark} {} of {}", subject.name(), shorten(first, 40))?;
                match kernels.iter().filter(|kernel| kernel.resources.demangled != *first).count() {
                    0 => {}
                    others => write!(f, " and {others} more")?,
                }
                write!(f, "{}: {words}", if *subject == Subject::Peak { " is approximate" } else { "" })
            }
            Self::MoreDoubts(subject, count) => {
                write!(f, "The {} of {count} more is not exact; --format json gives every reason.", subject.name())
            }
        }
    }
}

pub const ESTIMATE: &str = "Time is a relative estimate from the code, blind to cache misses and to data, \
    and checked only on an H100 and an H200.";
