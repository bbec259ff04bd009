//! Variables that live in local memory, though they are not spills.

use crate::analysis::{AccessKind, Analysis};

pub struct LocalArray {
    pub rows: Vec<usize>,
}

impl LocalArray {
    pub fn find(analysis: &Analysis) -> Vec<Self> {
        let is_array = |&row: &usize| analysis.rows[row].memory.is_some_and(|access| access.kind == AccessKind::Array);
        let rows = Vec::from_iter((0..analysis.rows.len()).filter(is_array).filter(|&row| !analysis.is_slow_path(row)));
        Vec::from_iter((!rows.is_empty()).then_some(Self { rows }))
    }
}
