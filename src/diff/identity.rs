//! What is known about which kernel a kernel is, without its code.

use crate::sass::{Arch, Tuning, Variant, without_hashes};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub struct Identity<'a> {
    pub name: &'a str,
    pub demangled: &'a str,
    pub arch: Option<Arch>,
    pub place: Place,
    /// Without the number of a repeat, which only gives an order.
    pub variant: Option<Variant>,
    pub size: Size,
}

/// The file that holds a kernel.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// As it was named or found.
    pub path: PathBuf,
    /// With as many of the folders above it as are known.
    pub whole: PathBuf,
    pub under_input: Option<PathBuf>,
}

/// What headers say of the code. It stays the same when a kernel is only moved or renamed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Size {
    pub instructions: Option<u32>,
    pub registers: Option<u32>,
    pub frame_bytes: Option<u32>,
    pub shared_bytes: Option<u32>,
}

impl Identity<'_> {
    pub(super) fn stable_name(&self) -> String {
        without_hashes(self.demangled)
    }

    /// Without return type, template arguments and parameters.
    pub fn stem(&self) -> String {
        let name = self.stable_name().replace("(anonymous namespace)::", "");
        name.trim_start_matches("void ").split(['<', '(']).next().unwrap_or_default().to_owned()
    }

    pub(super) fn sm(&self) -> Option<u16> {
        self.arch.map(|arch| arch.sm)
    }

    pub(super) fn tuning(&self) -> Option<Tuning> {
        Some(self.variant.as_ref()?.triton()?.tuning())
    }

    /// Whether they have one name, and nothing known of their architectures and settings differs.
    pub fn is_namesake_of(&self, other: &Self) -> bool {
        self.stable_name() == other.stable_name()
            && self.sm().zip(other.sm()).is_none_or(|(ours, theirs)| ours == theirs)
            && self.tuning().zip(other.tuning()).is_none_or(|(ours, theirs)| ours == theirs)
    }
}

impl Place {
    /// `input` is the file or directory that was asked for.
    pub fn of(path: &Path, input: Option<&Path>) -> Self {
        let path = path.strip_prefix(".").unwrap_or(path);
        let under_input = input.and_then(|input| path.strip_prefix(input.strip_prefix(".").unwrap_or(input)).ok());
        Self { path: path.to_owned(), whole: path.to_owned(), under_input: under_input.map(Path::to_owned) }
    }

    /// The file's name and the folders around it, `length` in all.
    pub(super) fn tail(&self, length: usize) -> Option<PathBuf> {
        let above = self.whole.components().count().checked_sub(length)?;
        Some(self.whole.components().skip(above).collect())
    }
}
