//! How the code that a `pace` or `calm` finding is about moves its data.

use crate::analysis::{Pattern, SECTOR, Spacing, Unit};
use crate::explain::addresses::conflict_words;
use crate::explain::{Explainer, series};
use crate::insight::diagnoses::{BankConflicts, UncoalescedAccess};
use crate::insight::{Inventory, Language};
use crate::sass::{Class, Operation};
use std::collections::{BTreeMap, BTreeSet};

/// With more than one instruction in this many for floating point, that may limit a kernel that is fed in bulk.
const ARITHMETIC_PART: usize = 4;
/// A pattern goes unsaid if less than one access in this many has it.
const TOLD_PART: usize = 4;
const MAX_COALESCED_LINES: u32 = 8;
const MANY_ACCESSES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fall {
    /// It uses most of each sector that it touches.
    Coalesced,
    Strided,
    /// Its lanes are near one another, but not in a row.
    Gaps,
    /// The same, but other accesses fill the gaps.
    Pieces,
    /// Coalesced only if an argument is 1.
    RunTimeStride,
    Indexed,
    Unknown,
    Other,
}

impl Explainer<'_> {
    fn rows_of(&self, code: &Inventory<'_>, classes: &[Class]) -> Vec<usize> {
        let is_access = |&row: &usize| {
            let row = &self.analysis.rows[row];
            classes.contains(&row.effects.class) && row.effects.operation.accesses_memory()
        };
        code.rows.iter().copied().filter(is_access).collect()
    }

    fn global_rows(&self, code: &Inventory<'_>) -> Vec<usize> {
        self.rows_of(code, &[Class::GlobalMemory, Class::GenericMemory])
    }

    fn fall(&self, row: usize) -> Fall {
        let Some(visit) = self.analysis.threads().visits[row] else {
            let is_bulk = self.analysis.instruction(row).syntax().opcode.starts_with('U');
            return if is_bulk { Fall::Other } else { Fall::Unknown };
        };
        let pattern = visit.pattern;
        let is_dense = 2 * pattern.bytes > pattern.sectors * SECTOR;
        match pattern.spacing {
            Spacing::Indexed => Fall::Indexed,
            _ if pattern.sectors == 1 || (is_dense && pattern.lines <= MAX_COALESCED_LINES) => Fall::Coalesced,
            _ if is_dense => Fall::Other,
            _ if pattern.may_have_fewer_lanes => Fall::Other,
            _ if !visit.is_scattered() && 2 * pattern.bytes > pattern.lanes * pattern.width => Fall::Gaps,
            _ if visit.is_certain() && UncoalescedAccess::is_in(&pattern) => Fall::Strided,
            Spacing::RunTime if pattern.sectors == pattern.lanes && !visit.is_certain() => Fall::RunTimeStride,
            _ => Fall::Other,
        }
    }

    pub(super) fn global_patterns(&self, code: &Inventory<'_>) -> Vec<String> {
        let rows = self.global_rows(code);
        let mut falls = BTreeMap::from_iter(rows.iter().map(|&row| (row, self.fall(row))));
        let region = |row: usize| self.analysis.threads().visits[row].map(|visit| visit.region());
        let mut gapped = Vec::from_iter(rows.iter().copied().filter(|row| falls[row] == Fall::Gaps));
        gapped.sort_by_key(|&row| region(row));
        let arrays = gapped.chunk_by(|&one, &next| region(one) == region(next));
        falls.extend(
            arrays
                .filter(|rows| UncoalescedAccess::use_all(self.analysis, rows))
                .flatten()
                .map(|&row| (row, Fall::Pieces)),
        );
        let with = |fall: Fall| Vec::from_iter(rows.iter().copied().filter(|row| falls[row] == fall));
        let is_spread = |&row: &usize| self.analysis.threads().pattern(row).is_some_and(|it| it.bytes > it.width);
        if rows.iter().any(is_spread)
            && with(Fall::Coalesced).len() == rows.len()
            && (!self.analysis.threads().has_rows || self.analysis.threads().row_width.is_some())
        {
            return vec!["Global accesses are coalesced.".to_owned()];
        }
        let kinds = [
            (
                Fall::Indexed,
                "Values that it loads give the addresses of",
                ", so the data decide how well those coalesce",
            ),
            (Fall::Strided, "Lanes are far apart, and so uncoalesced, in", ""),
            (
                Fall::Gaps,
                "There are gaps between the lanes of",
                ", so each uses only part of the sectors that it fetches",
            ),
            (
                Fall::Pieces,
                "Each thread takes neighbouring bytes piece by piece, in",
                ", which costs passes through the L1 cache",
            ),
            (Fall::Unknown, "Coalescing is not known for", ""),
            (Fall::RunTimeStride, "An argument sets the stride between lanes in", ", so only a stride of 1 coalesces"),
        ];
        let sentence = |(fall, before, after): (Fall, &str, &str)| {
            let own = with(fall);
            (!own.is_empty()
                && (TOLD_PART * own.len() >= rows.len() || (fall == Fall::Gaps && own.len() >= MANY_ACCESSES)))
                .then(|| format!("{before} {}{after}.", self.by_opcode(&own)))
        };
        kinds.into_iter().filter_map(sentence).collect()
    }

    pub(super) fn is_fed_in_bulk(&self) -> bool {
        let is_bulk = |row: usize| {
            let is_global = self.analysis.rows[row].effects.class == Class::GlobalMemory;
            is_global && matches!(self.analysis.instruction(row).syntax().opcode, "UBLKCP" | "UTMALDG")
        };
        (0..self.analysis.rows.len()).any(|row| self.analysis.does_work(row) && is_bulk(row))
    }

    /// Most of its accesses, and many, may cost far more than the estimate takes them to.
    pub(super) fn has_unknown_accesses(&self, code: &Inventory<'_>) -> bool {
        let rows = self.global_rows(code);
        let unknown = rows.iter().filter(|&&row| matches!(self.fall(row), Fall::Unknown | Fall::Indexed)).count();
        unknown >= MANY_ACCESSES && 2 * unknown > rows.len()
    }

    /// Bulk copies bring its data in, and no product gives it more to do than to pass them on.
    pub(super) fn streams_in_bulk(&self) -> bool {
        let rows = || (0..self.analysis.rows.len()).filter(|&row| self.analysis.does_work(row));
        let is_arithmetic = |&row: &usize| {
            matches!(self.analysis.rows[row].effects.class, Class::Float | Class::Double | Class::Half | Class::Special)
        };
        self.is_fed_in_bulk()
            && rows().all(|row| self.analysis.rows[row].effects.class != Class::Tensor)
            && ARITHMETIC_PART * rows().filter(is_arithmetic).count() < rows().count()
    }

    pub(super) fn bulk_copies(&self) -> Option<String> {
        self.streams_in_bulk().then(|| "The counts do not show the size of a bulk copy.".to_owned())
    }

    pub(super) fn repeated_loads(&self, code: &Inventory<'_>) -> Option<String> {
        let mut rows = self.global_rows(code);
        rows.retain(|&row| self.analysis.threads().visits[row].is_some_and(|visit| visit.is_repeat));
        (rows.len() >= MANY_ACCESSES).then(|| {
            format!(
                "{} only load again what the thread has just loaded, {}.",
                self.by_opcode(&rows),
                self.whereabouts(&rows)
            )
        })
    }

    /// One guard keeps a tile within bounds. Many choose among borders or inputs.
    pub(super) fn guarded_loads(&self, code: &Inventory<'_>) -> Option<String> {
        let is_load = |&row: &usize| self.analysis.rows[row].effects.operation == Operation::Load;
        let loads = Vec::from_iter(self.global_rows(code).into_iter().filter(is_load));
        let guarded = Vec::from_iter(loads.iter().copied().filter(|&row| self.analysis.rows[row].guard.is_some()));
        let guards =
            BTreeSet::from_iter(guarded.iter().filter_map(|&row| Some(self.analysis.rows[row].guard?.reg?.index())));
        let is_told = self.language() == Language::Inductor && guards.len() > 2 && 2 * guarded.len() > loads.len();
        is_told.then(|| format!("Masks guard {}, so a thread may make far fewer.", self.by_opcode(&guarded)))
    }

    pub(super) fn common_loads(&self, code: &Inventory<'_>) -> Option<String> {
        let mut rows = self.global_rows(code);
        rows.retain(|&row| self.analysis.threads().visits[row].is_some_and(|it| it.pattern.is_common && !it.is_repeat));
        rows.retain(|&row| self.analysis.rows[row].effects.operation == Operation::Load);
        let matters = rows.len() >= 2 * MANY_ACCESSES && !self.analysis.threads().ignores_threads;
        matters.then(|| format!("In {}, all of a block's threads read one address.", self.by_opcode(&rows)))
    }

    /// `A thread reads 48 B and writes 16 B.` Only where every access is of a known size.
    pub(super) fn bytes_moved(&self, code: &Inventory<'_>, is_loop: bool) -> Option<String> {
        let mut rows = self.global_rows(code);
        rows.retain(|&row| self.analysis.threads().visits[row].is_none_or(|it| !it.is_repeat && !it.pattern.is_common));
        let bytes = |is_load: bool| -> Option<u32> {
            let is_of_kind = |&&row: &&usize| (self.analysis.rows[row].effects.operation == Operation::Load) == is_load;
            rows.iter().filter(is_of_kind).map(|&row| Some(self.analysis.threads().pattern(row)?.width)).sum()
        };
        let parts = [("reads", bytes(true)?), ("writes", bytes(false)?)].into_iter().filter(|&(_, bytes)| bytes > 0);
        let most = if rows.iter().any(|&row| self.analysis.rows[row].guard.is_some()) { "up to " } else { "" };
        let parts = series(parts.map(|(verb, bytes)| format!("{verb} {most}{bytes} B")));
        let is_once = |&row: &usize| self.analysis.rows[row].loop_depth == self.analysis.rows[code.rows[0]].loop_depth;
        let is_told = rows.len() > 2 && rows.iter().all(is_once) && code.atomics == 0;
        is_told.then(|| format!("A thread {parts}{}.", if is_loop { " a turn" } else { "" }))
    }

    pub(super) fn shared_patterns(&self, code: &Inventory<'_>) -> Option<String> {
        let threads = self.analysis.threads();
        let pattern = |row: usize| threads.visits[row].filter(|it| it.is_certain()).map(|it| it.pattern);
        let mut rows = self.rows_of(code, &[Class::SharedMemory]);
        rows.retain(|&row| pattern(row).is_some_and(|it| BankConflicts::is_in(&it)));
        let patterns: Vec<Pattern> = rows.iter().filter_map(|&row| pattern(row)).collect();
        (!rows.is_empty())
            .then(|| format!("There are {} in {}.", conflict_words(patterns.into_iter()), self.by_opcode(&rows)))
    }

    /// With no product and no reduction, Triton has one use left for shared memory.
    pub(super) fn changes_of_layout(&self, code: &Inventory<'_>) -> Option<String> {
        let is_triton = matches!(self.language(), Language::Triton | Language::Inductor);
        let is_pointwise = self.analysis.kernel.info.name.starts_with("triton_poi_");
        (is_triton && is_pointwise && code.count(|it| it.unit == Unit::Shared) > 0)
            .then(|| "It uses shared memory only to change a tile's layout among threads.".to_owned())
    }
}
