//! Source lines, and the calls that they were inlined into.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocationId(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: Arc<str>,
    pub line: u32,
    /// The call that this line was inlined into.
    pub inlined_at: Option<LocationId>,
    /// The symbol of the inlined function that it is in. Only a cubin has it.
    pub function: Option<Arc<str>>,
    pub author: Author,
}

/// Whose code a line is. The earlier, the more a reader wants to see it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Author {
    #[default]
    User,
    Library,
    /// A library's wrapper of a few instructions.
    Primitive,
}

impl Location {
    pub fn new(file: Arc<str>, line: u32, inlined_at: Option<LocationId>) -> Self {
        Self { file, line, inlined_at, function: None, author: Author::User }
    }

    /// The path's last part, whichever system wrote it.
    pub fn file_name(&self) -> &str {
        self.file.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

/// Writes `sgemm.cu:12`.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}:{}", super::short_path(self.file_name()), self.line))
    }
}

/// The distinct source locations of one kernel.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LineTable {
    locations: Vec<Location>,
    ids: HashMap<Location, LocationId>,
}

impl LineTable {
    /// A location's caller is interned first, so inline chains cannot loop.
    pub fn intern(&mut self, location: Location) -> LocationId {
        *self.ids.entry(location).or_insert_with_key(|location| {
            self.locations.push(location.clone());
            LocationId(self.locations.len() as u32 - 1)
        })
    }

    pub fn get(&self, id: LocationId) -> &Location {
        &self.locations[id.0 as usize]
    }

    /// A location and the calls that it was inlined into, innermost first.
    pub fn chain(&self, id: LocationId) -> impl Iterator<Item = &Location> {
        self.frames(id).map(|id| self.get(id))
    }

    pub fn frames(&self, id: LocationId) -> impl Iterator<Item = LocationId> {
        std::iter::successors(Some(id), |&inner| self.get(inner).inlined_at)
    }

    /// For a finished table: it interns no more.
    pub fn set_authors(&mut self, author: impl Fn(&str) -> Author) {
        let mut by_file: HashMap<Arc<str>, Author> = HashMap::new();
        for location in &mut self.locations {
            location.author = *by_file.entry(location.file.clone()).or_insert_with(|| author(&location.file));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.locations.is_empty()
    }
}
