//! How some code reaches global memory: how its lanes fall, and what bulk copies do for it.

use crate::analysis::{Analysis, Hint, SECTOR, Spacing};
use crate::insight::Inventory;
use crate::insight::diagnoses::UncoalescedAccess;
use crate::sass::Class;

/// With more than one instruction in this many for floating point, that may limit a kernel that is fed in bulk.
const ARITHMETIC_PART: usize = 4;
const MAX_COALESCED_LINES: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fall {
    /// It uses most of each sector that it touches.
    Coalesced,
    Strided,
    /// On one side of a choice between indices.
    HalfStrided,
    /// Its lanes are near one another, but not in a row.
    Gaps,
    /// The same, but other accesses fill the gaps.
    Pieces,
    /// Coalesced only if an argument is 1.
    RunTimeStride,
    Indexed,
    /// Each lane goes through consecutive elements, from a start that it loaded.
    OwnRuns,
    Unknown,
    Other,
}

impl Fall {
    /// Each global access of the code, in order.
    pub fn of_code(analysis: &Analysis, code: &Inventory<'_>) -> Vec<(usize, Self)> {
        let falls = code.global_rows(analysis).into_iter().map(|row| (row, Self::alone(analysis, row)));
        let mut falls = Vec::from_iter(falls);
        let region = |row: usize| analysis.threads().visits[row].map(|visit| visit.region());
        let mut gapped = Vec::from_iter(falls.iter_mut().filter(|(_, fall)| *fall == Self::Gaps));
        gapped.sort_by_key(|(row, _)| region(*row));
        for array in gapped.chunk_by_mut(|one, next| region(one.0) == region(next.0)) {
            if UncoalescedAccess::use_all(analysis, &Vec::from_iter(array.iter().map(|(row, _)| *row))) {
                array.iter_mut().for_each(|(_, fall)| *fall = Self::Pieces);
            }
        }
        falls
    }

    fn alone(analysis: &Analysis, row: usize) -> Self {
        let Some(visit) = analysis.threads().visits[row] else {
            let is_bulk = analysis.instruction(row).syntax().opcode.starts_with('U');
            return match analysis.threads().hints.get(&row) {
                _ if is_bulk => Self::Other,
                Some(Hint::HalfScattered) => Self::HalfStrided,
                Some(Hint::Scattered) => Self::Strided,
                None => Self::Unknown,
            };
        };
        let pattern = visit.pattern;
        let is_dense = 2 * pattern.bytes > pattern.sectors * SECTOR;
        match pattern.spacing {
            // Groups of lanes take whole rows, wherever those are.
            Spacing::Indexed if is_dense && pattern.bytes >= SECTOR * 2 * pattern.lines => Self::Other,
            Spacing::Indexed if visit.moves_on => Self::OwnRuns,
            Spacing::Indexed => Self::Indexed,
            // Its pattern is only that of its cheapest turn.
            _ if visit.changes && pattern.waste() == 1 => Self::Other,
            _ if pattern.sectors == 1 || (is_dense && pattern.lines <= MAX_COALESCED_LINES) => Self::Coalesced,
            _ if !is_dense && visit.is_scattered() && visit.walks_a_row && pattern.lines == pattern.lanes => {
                Self::Strided
            }
            _ if is_dense || pattern.may_have_fewer_lanes => Self::Other,
            _ if !visit.is_scattered() && 2 * pattern.bytes > pattern.lanes * pattern.width => Self::Gaps,
            _ if visit.is_certain() && UncoalescedAccess::is_in(&pattern) => Self::Strided,
            // A tile's indices come from divisions by arguments, which made-up values get wrong.
            Spacing::RunTime if !visit.is_certain() && analysis.instruction(row).syntax().opcode == "LDGSTS" => {
                Self::Unknown
            }
            Spacing::RunTime if pattern.sectors == pattern.lanes && !visit.is_certain() => Self::RunTimeStride,
            _ => Self::Other,
        }
    }
}

/// What a kernel's bulk copies from global memory are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bulk {
    Feed,
    /// No product gives it more to do than to pass their data on.
    Stream,
}

impl Bulk {
    pub fn of(analysis: &Analysis) -> Option<Self> {
        let rows = || (0..analysis.rows.len()).filter(|&row| analysis.does_work(row));
        let class = |row: usize| analysis.rows[row].effects.class;
        let is_copy = |&row: &usize| {
            class(row) == Class::GlobalMemory
                && matches!(analysis.instruction(row).syntax().opcode, "UBLKCP" | "UTMALDG")
        };
        rows().find(is_copy)?;
        let is_arithmetic =
            |&row: &usize| matches!(class(row), Class::Float | Class::Double | Class::Half | Class::Special);
        let is_light = rows().all(|row| class(row) != Class::Tensor)
            && ARITHMETIC_PART * rows().filter(is_arithmetic).count() < rows().count();
        Some(if is_light { Self::Stream } else { Self::Feed })
    }
}
