//! Which of a kernel's sources were at hand when its values were named.

use crate::analysis::Analysis;
use crate::sass::{Author, Location};
use crate::source::{Program, Unread};
use std::collections::{BTreeMap, BTreeSet};

pub struct Coverage {
    /// The user, unless the kernel is all a library's.
    pub leading_author: Author,
    /// A line of the file whose lack costs the most names. Wrappers are left out, as they declare few variables.
    pub unread_source: Option<(Location, Unread)>,
    lacks_own_source: bool,
    /// Whether each file was read. By file name, as two builds may come from two checkouts.
    files: BTreeMap<String, bool>,
}

impl Coverage {
    pub fn of(analysis: &Analysis, program: &Program) -> Self {
        let code = &analysis.kernel.code;
        let locations = BTreeSet::from_iter(code.instructions.iter().filter_map(|instruction| instruction.location));
        let frames = locations.into_iter().flat_map(|location| code.lines.chain(location));
        let by_file = BTreeMap::from_iter(frames.map(|frame| ((frame.author, &frame.file), frame)));
        let mut coverage = Self {
            leading_author: by_file.keys().next().map_or(Author::User, |&(author, _)| author),
            unread_source: None,
            lacks_own_source: by_file.is_empty(),
            files: BTreeMap::new(),
        };
        for ((author, file), frame) in by_file {
            let why_unread = program.why_unread(file);
            if coverage.unread_source.is_none() && author <= coverage.leading_author.max(Author::Library) {
                coverage.unread_source = why_unread.map(|why| (frame.clone(), why));
            }
            let is_read = why_unread.is_none();
            coverage.lacks_own_source |= !is_read && author == Author::User;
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
