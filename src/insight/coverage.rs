//! Which of a kernel's sources were at hand when its values were named.

use crate::analysis::Analysis;
use crate::sass::Author;
use crate::source::Program;
use std::collections::{BTreeMap, BTreeSet};

pub struct Coverage {
    lacks_own_source: bool,
    /// Whether each file was read. By file name, as two builds may come from two checkouts.
    files: BTreeMap<String, bool>,
}

impl Coverage {
    pub fn of(analysis: &Analysis, program: &Program) -> Self {
        let code = &analysis.kernel.code;
        let locations = BTreeSet::from_iter(code.instructions.iter().filter_map(|instruction| instruction.location));
        let frames = locations.into_iter().flat_map(|location| code.lines.chain(location));
        let by_file = BTreeMap::from_iter(frames.map(|frame| (&frame.file, frame)));
        let mut coverage = Self { lacks_own_source: by_file.is_empty(), files: BTreeMap::new() };
        for (file, frame) in by_file {
            let is_read = program.can_read(file);
            coverage.lacks_own_source |= !is_read && frame.author == Author::User;
            *coverage.files.entry(frame.file_name().to_owned()).or_insert(true) &= is_read;
        }
        coverage
    }

    /// If not, a name that one build lacks may only be one that could not be looked up.
    pub fn is_comparable_with(&self, other: &Self) -> bool {
        let agrees = |(file, is_read): (&String, &bool)| other.files.get(file).is_none_or(|other| other == is_read);
        !self.lacks_own_source && !other.lacks_own_source && self.files.iter().all(agrees)
    }
}
