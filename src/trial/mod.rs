//! Changes that might mend a kernel's findings, and whether one did. It compiles nothing itself.

mod candidates;
mod judge;
mod patch;
mod scene;
#[cfg(test)]
mod tests;

pub use candidates::propose;
pub use judge::{Measured, Outcome};
pub use patch::Rewrite;
pub use scene::Scene;

use crate::source::Edit;
use std::path::PathBuf;

/// Launch bounds outrank a cap unless ptxas is told this.
const OVERRIDING: &str = "--override-directive-values";

/// One thing to try.
#[derive(Clone, Debug, Default)]
pub struct Proposal {
    pub title: String,
    pub recipe: Recipe,
    pub caveats: Vec<Caveat>,
    /// Two that share one are not tried together.
    pub concerns: Vec<Concern>,
    /// No finding points to it, so the estimate must gain more.
    pub is_speculative: bool,
}

/// What a proposal does to the compile.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub edits: Vec<(PathBuf, Edit)>,
    pub nvcc_arguments: Vec<String>,
    pub ptxas_arguments: Vec<String>,
    /// For every kernel in a PTX file.
    pub register_cap: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Concern {
    RegisterLimit,
    Allocation,
    Unrolling,
    Inlining,
    Precision,
    Parameters,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caveat {
    Rounding,
    /// The compiler may fuse other multiplications and additions than before.
    Fusing,
    /// These pointers must not overlap others that are written through.
    NoAliasing(Vec<String>),
    /// No block may have more threads.
    BlockSize(u32),
}

impl Proposal {
    fn new(title: impl Into<String>, concern: Concern, recipe: Recipe) -> Self {
        Self { title: title.into(), recipe, concerns: vec![concern], ..Self::default() }
    }

    fn with(mut self, caveat: Caveat) -> Self {
        self.caveats.push(caveat);
        self
    }

    pub fn changes_results(&self) -> bool {
        self.caveats.iter().any(|caveat| !matches!(caveat, Caveat::BlockSize(_)))
    }

    /// As many as do not clash, the earlier winning. `None` unless that is several.
    pub fn together<'a>(proposals: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let mut fitting: Vec<&Self> = Vec::new();
        for proposal in proposals {
            if !fitting.iter().any(|earlier| earlier.clashes_with(proposal)) {
                fitting.push(proposal);
            }
        }
        let (&first, rest) = fitting.split_first().filter(|(_, rest)| !rest.is_empty())?;
        let first = Self { is_speculative: false, ..first.clone() };
        Some(rest.iter().fold(first, |all, next| all.and(next)))
    }

    fn clashes_with(&self, other: &Self) -> bool {
        let overlaps = |(file, edit): &(PathBuf, Edit)| {
            let touches = |other: &Edit| edit.range.start <= other.range.end && other.range.start <= edit.range.end;
            other.recipe.edits.iter().any(|(other_file, other)| file == other_file && touches(other))
        };
        self.concerns.iter().any(|it| other.concerns.contains(it)) || self.recipe.edits.iter().any(overlaps)
    }

    fn and(mut self, other: &Self) -> Self {
        self.title = format!("{} + {}", self.title, other.title);
        self.concerns.extend(&other.concerns);
        self.caveats.extend(other.caveats.clone());
        self.recipe.edits.extend(other.recipe.edits.clone());
        self.recipe.nvcc_arguments.extend(other.recipe.nvcc_arguments.clone());
        self.recipe.ptxas_arguments.extend(other.recipe.ptxas_arguments.clone());
        self.recipe.register_cap = self.recipe.register_cap.or(other.recipe.register_cap);
        self
    }
}

impl Recipe {
    fn of_nvcc(arguments: &[&str]) -> Self {
        Self { nvcc_arguments: arguments.iter().map(|&argument| argument.to_owned()).collect(), ..Self::default() }
    }

    fn of_edits(file: &str, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self { edits: edits.into_iter().map(|edit| (file.into(), edit)).collect(), ..Self::default() }
    }

    pub fn needs_front_end(&self) -> bool {
        !self.edits.is_empty() || !self.nvcc_arguments.is_empty()
    }

    /// To add after the user's own, for nvcc or else for ptxas.
    pub fn arguments(&self, is_for_nvcc: bool) -> Vec<String> {
        let mut arguments = self.nvcc_arguments.clone();
        arguments.extend(self.register_cap.map(|cap| format!("-maxrregcount={cap}")));
        let overriding = self.register_cap.map(|_| OVERRIDING);
        let for_ptxas = self.ptxas_arguments.iter().map(String::as_str).chain(overriding);
        arguments.extend(for_ptxas.map(|argument| format!("{}{argument}", if is_for_nvcc { "-Xptxas=" } else { "" })));
        arguments
    }
}
