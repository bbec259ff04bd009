//! How the code that a `pace` or `calm` finding is about moves its data.

use crate::analysis::{Bound, Pattern, Unit};
use crate::explain::addresses::conflict_words;
use crate::explain::{Explainer, series};
use crate::insight::diagnoses::BankConflicts;
use crate::insight::{Fall, Inventory, Language, Work};
use crate::sass::{Class, Operation};
use std::collections::{BTreeSet, HashSet};

/// A pattern goes unsaid if less than one access in this many has it.
const TOLD_PART: usize = 4;
const MANY_ACCESSES: usize = 4;

impl Explainer<'_> {
    pub(super) fn movement(&self, work: &Work<'_>, bound: Option<Bound>) -> Vec<String> {
        let Work { loops, code, .. } = work;
        let is_bound_by = |unit: Unit| bound.is_some_and(|it| it.units().chain(it.third).any(|it| it == unit));
        let is_about_memory = bound.is_none() || is_bound_by(Unit::Memory) || is_bound_by(Unit::Latency);
        let mut sentences = Vec::new();
        if work.may_stay_in_shared(self.analysis) {
            sentences.push("Its generic accesses may be to shared memory.".to_owned());
        } else if is_about_memory && loops.len() < 2 && work.bulk.is_none() {
            sentences.extend(self.bytes_moved(code, !loops.is_empty()));
        }
        sentences.extend(self.repeated_loads(code));
        sentences.extend(self.common_loads(code));
        sentences.extend(self.loads_of_every_block(code));
        sentences.extend(self.guarded_loads(code));
        sentences.extend(self.global_patterns(code).into_iter().filter(|_| !work.omits_fills));
        sentences.extend(self.shared_patterns(code).filter(|_| is_bound_by(Unit::Shared)));
        sentences.extend(self.changes_of_layout(code));
        sentences
    }

    fn global_patterns(&self, code: &Inventory<'_>) -> Vec<String> {
        let falls = Fall::of_code(self.analysis, code);
        let rows = Vec::from_iter(falls.iter().map(|&(row, _)| row));
        let with = |fall: Fall| Vec::from_iter(falls.iter().filter(|it| it.1 == fall).map(|it| it.0));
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
            (
                Fall::OwnRuns,
                "Each lane walks a run of its own, from a start that it loaded, in",
                ", so those are uncoalesced unless the runs are very short",
            ),
            (Fall::Strided, "Lanes are far apart, and so uncoalesced, in", ""),
            (
                Fall::HalfStrided,
                "One side of a choice between indices puts lanes far apart in",
                ", and those are then uncoalesced",
            ),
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
                .then(|| format!("{before} {}{after}.", self.by_opcode_and_array(&own)))
        };
        kinds.into_iter().filter_map(sentence).collect()
    }

    fn repeated_loads(&self, code: &Inventory<'_>) -> Option<String> {
        let mut rows = code.global_rows(self.analysis);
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
    fn guarded_loads(&self, code: &Inventory<'_>) -> Option<String> {
        let is_load = |&row: &usize| self.analysis.rows[row].effects.operation == Operation::Load;
        let loads = Vec::from_iter(code.global_rows(self.analysis).into_iter().filter(is_load));
        let guarded = Vec::from_iter(loads.iter().copied().filter(|&row| self.analysis.rows[row].guard.is_some()));
        let guards =
            BTreeSet::from_iter(guarded.iter().filter_map(|&row| Some(self.analysis.rows[row].guard?.reg?.index())));
        let is_told = self.language() == Language::Inductor
            && code.barriers == 0
            && guards.len() > 2
            && 2 * guarded.len() > loads.len();
        is_told.then(|| format!("Masks guard {}, so a thread may make far fewer.", self.by_opcode(&guarded)))
    }

    fn common_loads(&self, code: &Inventory<'_>) -> Option<String> {
        let mut rows = code.global_rows(self.analysis);
        rows.retain(|&row| self.analysis.threads().visits[row].is_some_and(|it| it.pattern.is_common && !it.is_repeat));
        rows.retain(|&row| self.analysis.rows[row].effects.operation == Operation::Load);
        let matters = rows.len() >= 2 * MANY_ACCESSES && !self.analysis.threads().ignores_threads;
        matters.then(|| format!("In {}, all of a block's threads read one address.", self.by_opcode(&rows)))
    }

    fn loads_of_every_block(&self, code: &Inventory<'_>) -> Option<String> {
        let mut rows = code.global_rows(self.analysis);
        let all = rows.len();
        rows.retain(|&row| {
            self.analysis.threads().pattern(row).is_some_and(|it| it.is_in_every_block && !it.is_common)
        });
        rows.retain(|&row| self.analysis.rows[row].effects.operation == Operation::Load);
        (rows.len() >= 2 * MANY_ACCESSES && 2 * rows.len() > all)
            .then(|| format!("Every block reads the same data again, in {}.", self.accesses_words(&rows)))
    }

    /// `A thread reads 48 B and writes 16 B.` Only where every access is of a known size.
    fn bytes_moved(&self, code: &Inventory<'_>, is_loop: bool) -> Option<String> {
        let mut rows = code.global_rows(self.analysis);
        let all = rows.len();
        rows.retain(|&row| self.analysis.threads().visits[row].is_none_or(|it| !it.is_repeat && !it.pattern.is_common));
        let own = if rows.len() < all { ", not counting repeats and what all threads share" } else { "" };
        let bytes = |is_load: bool| -> Option<u32> {
            let is_of_kind = |&&row: &&usize| (self.analysis.rows[row].effects.operation == Operation::Load) == is_load;
            rows.iter().filter(is_of_kind).map(|&row| Some(self.analysis.threads().pattern(row)?.width)).sum()
        };
        let parts = [("reads", bytes(true)?), ("writes", bytes(false)?)].into_iter().filter(|&(_, bytes)| bytes > 0);
        let most = if rows.iter().any(|&row| self.analysis.rows[row].guard.is_some()) { "up to " } else { "" };
        let parts = series(parts.map(|(verb, bytes)| format!("{verb} {most}{bytes} B")));
        let is_once = |&row: &usize| self.analysis.rows[row].loop_depth == self.analysis.rows[code.rows[0]].loop_depth;
        let is_told = rows.len() > 2 && rows.iter().all(is_once) && code.atomics == 0;
        is_told.then(|| format!("A thread {parts}{}{own}.", if is_loop { " a turn" } else { "" }))
    }

    fn shared_patterns(&self, code: &Inventory<'_>) -> Option<String> {
        let threads = self.analysis.threads();
        let pattern = |row: usize| threads.visits[row].filter(|it| it.is_certain()).map(|it| it.pattern);
        let mut rows = code.accesses(self.analysis, &[Class::SharedMemory]);
        rows.retain(|&row| pattern(row).is_some_and(|it| BankConflicts::is_in(&it)));
        let patterns: Vec<Pattern> = rows.iter().filter_map(|&row| pattern(row)).collect();
        (!rows.is_empty())
            .then(|| format!("There are {} in {}.", conflict_words(patterns.into_iter()), self.by_opcode(&rows)))
    }

    /// Apart from products and reductions, Triton has one use for shared memory.
    fn changes_of_layout(&self, code: &Inventory<'_>) -> Option<String> {
        let is_triton = matches!(self.language(), Language::Triton | Language::Inductor);
        let is_pointwise = self.analysis.kernel.info.name.starts_with("triton_poi_");
        let line = |row: usize| self.analysis.instruction(row).location;
        let moving = HashSet::<_>::from_iter(code.global_rows(self.analysis).into_iter().filter_map(line));
        let moves_a_matrix = |row: usize| matches!(self.analysis.instruction(row).syntax().opcode, "LDSM" | "STSM");
        let shared = code.accesses(self.analysis, &[Class::SharedMemory]);
        // A reduction has a line of its own, and passes its results on a word at a time.
        let reshaping = shared.iter().copied().filter(|&row| moves_a_matrix(row)).filter_map(line).collect();
        let lines = &moving | &reshaping;
        let rows = Vec::from_iter(
            shared.into_iter().filter(|&row| is_pointwise || line(row).is_some_and(|it| lines.contains(&it))),
        );
        let stages = code.count(|it| it.opcode == "LDGSTS") > 0;
        (is_triton && !stages && rows.len() >= MANY_ACCESSES && !self.analysis.multiplies_tiles()).then(|| {
            let (accesses, places) = (self.by_opcode(&rows), self.whereabouts(&rows));
            format!("Triton changes a tile's layout among threads through shared memory, in {accesses} {places}.")
        })
    }
}
