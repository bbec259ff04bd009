//! The main loop of each build.

use super::Alignment;
use crate::analysis::{AccessKind, Analysis, Certainty, Figure, Launch, Unit};
use crate::insight::SourceLine;

/// One turn of a kernel's main loop, with the loops inside it.
#[derive(Clone, Debug)]
pub struct Turn {
    pub line: Option<SourceLine>,
    pub instructions: usize,
    pub spill_bytes: Figure<u32>,
    pub shared_spill_bytes: u32,
    pub least_cycles: Option<u64>,
    pub bound: Option<Unit>,
}

impl Turn {
    fn of(analysis: &Analysis, launch: Launch) -> Option<Self> {
        let id = analysis.main_loop()?;
        let is_inside = rows_in_main_loop(analysis);
        let rows = || analysis.rows.iter().zip(&is_inside).filter(|&(_, &is_in)| is_in);
        let time = analysis.time().map(|time| time.of_loop(analysis, id, launch));
        let certainty = if analysis.has_exact_accesses { Certainty::Exact } else { Certainty::Inferred };
        let accesses = || rows().filter_map(|(row, _)| row.memory);
        let bytes = |kind| accesses().filter(|it| it.kind == kind).map(|it| u32::from(it.bytes)).sum();
        Some(Self {
            line: SourceLine::of_loop(analysis, id),
            instructions: rows().count(),
            spill_bytes: Figure::new(bytes(AccessKind::Spill), certainty),
            shared_spill_bytes: bytes(AccessKind::SharedSpill),
            least_cycles: time.as_ref().map(|time| time.cycles as u64),
            bound: time.map(|time| time.bound.unit),
        })
    }
}

pub struct MainLoops {
    /// Old, then new. `None` for a build with no loop.
    pub turns: [Option<Turn>; 2],
    /// The two come from different source lines, and so may be different loops.
    pub has_moved: bool,
}

impl MainLoops {
    pub fn of(builds: [&Analysis; 2], alignment: &Alignment, launch: Launch) -> Self {
        let turns = builds.map(|build| Turn::of(build, launch));
        let [old, new] = turns.each_ref().map(|turn| turn.as_ref()?.line.as_ref());
        let has_moved = old.zip(new).is_some_and(|(old, new)| {
            alignment
                .lines
                .now(old)
                .is_none_or(|now| now.line != new.line || now.location().file_name() != new.location().file_name())
        });
        Self { turns, has_moved }
    }

    pub fn have_same_figures(&self) -> bool {
        let figures =
            |turn: &Turn| (turn.instructions, turn.spill_bytes.unmarked(), turn.shared_spill_bytes, turn.least_cycles);
        self.turns[0].as_ref().map(figures) == self.turns[1].as_ref().map(figures)
    }
}

/// For each row, whether it is in the main loop.
pub fn rows_in_main_loop(analysis: &Analysis) -> Vec<bool> {
    let main = analysis.main_loop();
    (0..analysis.rows.len()).map(|row| analysis.loops_around(row).any(|id| Some(id) == main)).collect()
}
