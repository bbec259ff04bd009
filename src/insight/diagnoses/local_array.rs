//! Variables that live in local memory, though they are not spills.

use super::traffic_of;
use crate::analysis::{AccessKind, Analysis, Traffic};
use crate::insight::{Insight, Story};

pub struct LocalArray<'a> {
    /// The costliest first.
    pub stories: Vec<&'a Story>,
    pub traffic: Traffic,
    /// Whether the costliest of them is accessed in a loop.
    pub is_in_loop: bool,
    /// The first access of the costliest of them.
    pub first_row: Option<usize>,
    /// An access whose address is known only at run time.
    pub indexed_row: Option<usize>,
}

impl<'a> LocalArray<'a> {
    pub fn find(analysis: &Analysis, insight: &'a Insight) -> Option<Self> {
        let stories = Vec::from_iter(insight.stories.iter().filter(|story| story.kind == AccessKind::Array));
        let costliest = stories.first()?;
        let is_indexed = |&row: &usize| analysis.rows[row].memory.is_some_and(|access| !access.is_in_frame());
        Some(Self {
            traffic: traffic_of(&stories),
            is_in_loop: costliest.loop_depth > 0,
            first_row: costliest.rows().first().copied(),
            indexed_row: stories.iter().flat_map(|story| story.rows()).find(is_indexed),
            stories,
        })
    }
}
