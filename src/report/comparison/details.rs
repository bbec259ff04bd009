//! The main loop, the instructions and the source lines of a kernel that changed.

use crate::analysis::Analysis;
use crate::diff::{Alignment, LineChange, MainLoops, Turn, rows_in_main_loop};
use crate::explain::unit_name;
use crate::insight::SourceLine;
use crate::listing::text::span;
use crate::listing::{Role, changes, glyphs};
use crate::load::{Entry, Sources};
use crate::report::Page;
use std::collections::{HashMap, HashSet};

const CONTEXT: usize = 2;

/// `k.cu:17  instructions 610→790  spills 0→624 B`. Empty if neither build has a loop.
pub fn main_loop(loops: &MainLoops) -> String {
    let at = |turn: &Turn| turn.line.as_ref().map(ToString::to_string);
    let alone = |turn: &Turn, word: &str| vec![at(turn), Some(format!("{word}, {} instructions", turn.instructions))];
    let parts = match &loops.turns {
        [None, None] => Vec::new(),
        [None, Some(new)] => alone(new, "new"),
        [Some(old), None] => alone(old, "gone"),
        [Some(old), Some(new)] => {
            let shift = |name: &str, unit: &str, read: fn(&Turn) -> Option<String>| {
                let (old, new) = read(old).zip(read(new)).filter(|(old, new)| old != new)?;
                Some(format!("{name} {old}{}{new}{unit}", glyphs::TO))
            };
            vec![
                at(new),
                at(old).filter(|_| loops.has_moved).map(|line| format!("(was {line})")),
                loops.have_same_figures().then(|| format!("still {} instructions", new.instructions)),
                shift("instructions", "", |turn| Some(turn.instructions.to_string())),
                shift("spills", " B", |turn| Some(turn.spill_bytes.to_string())),
                shift("shared spills", " B", |turn| Some(turn.shared_spill_bytes.to_string())),
                shift("least cycles", "", |turn| Some(turn.least_cycles?.to_string())),
                shift("bound by", "", |turn| Some(unit_name(turn.bound?).to_string())),
            ]
        }
    };
    Vec::from_iter(parts.into_iter().flatten()).join("  ")
}

/// Where a change is, in the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_outside_loop: bool,
    is_untouched: bool,
    is_no_new_spill: bool,
}

/// The changes side by side: those of the main loop first, and there and elsewhere those of `edited` lines,
/// and then new spills.
pub fn hunks(
    [old, new]: [&Analysis; 2],
    alignment: &Alignment,
    edited: &HashSet<SourceLine>,
    limit: usize,
    page: Page,
) -> String {
    let pairs = &alignment.pairs;
    let [in_old_loop, in_new_loop] = [old, new].map(rows_in_main_loop);
    let is_in_loop = |&at: &usize| {
        pairs[at].new.map_or_else(|| pairs[at].old.is_some_and(|row| in_old_loop[row]), |row| in_new_loop[row])
    };
    let around = |at: usize| at.saturating_sub(CONTEXT)..pairs.len().min(at + CONTEXT + 1);
    let line_of =
        |at: usize| pairs[at].new.map_or_else(|| SourceLine::of(old, pairs[at].old?), |row| SourceLine::of(new, row));
    // Each pair to show goes with the foremost change that it is near.
    let mut nearest: HashMap<usize, (Rank, usize)> = HashMap::new();
    for at in (0..pairs.len()).filter(|&at| pairs[at].change.is_real()) {
        let is_edited = pairs[at].new.is_some() && line_of(at).is_some_and(|line| edited.contains(&line));
        let is_no_new_spill = pairs[at].new.is_none_or(|row| new.rows[row].spill_bytes() == 0);
        let change = (Rank { is_outside_loop: !is_in_loop(&at), is_untouched: !is_edited, is_no_new_spill }, at);
        for near in around(at) {
            nearest.entry(near).and_modify(|best| *best = change.min(*best)).or_insert(change);
        }
    }
    let mut shown = Vec::from_iter(nearest.keys().copied());
    shown.sort_by_cached_key(|at| (nearest[at].0, *at));
    shown.truncate(limit);
    let mut out = String::new();
    for hunk in shown.chunk_by(|a, b| a + 1 == *b && nearest[a].0 == nearest[b].0) {
        let place = hunk.iter().find_map(|at| line_of(nearest[at].1));
        let place = place.map_or_else(String::new, |line| format!(" {line}"));
        let part = if nearest[&hunk[0]].0.is_outside_loop { "" } else { " in the main loop" };
        page.line(&mut out, &[span(format!("@@{place}{part}"), Role::Source)]);
        for &at in hunk {
            page.line(&mut out, &changes::side_by_side(old, new, pairs[at], page.width.unwrap_or_default()));
        }
    }
    let left_out = nearest.len() - shown.len();
    if left_out > 0 {
        page.line(&mut out, &[span(format!("and {left_out} more lines; --all shows them"), Role::Faint)]);
    }
    out
}

/// Those of `changes` whose text the old file lacks. None where either build's source is not at hand.
pub fn edited_lines(
    changes: &[LineChange],
    [old, new]: [&Entry; 2],
    alignment: &Alignment,
    sources: &Sources,
) -> HashSet<SourceLine> {
    let read = |file: &str, entry| sources.get(file, entry).ok().filter(|source| !source.is_newer);
    let mut files = HashMap::new();
    let mut is_edited = |line: &SourceLine| {
        let both = || read(alignment.lines.old_file(line)?, old).zip(read(&line.file, new));
        let (before, after) = files.entry(line.file.clone()).or_insert_with(both).as_ref()?;
        let text = after.line(line.line)?.trim();
        Some(before.lines.iter().all(|earlier| earlier.trim() != text))
    };
    let with_code = changes.iter().filter(|change| change.peak[1].is_some()).map(|change| &change.line);
    with_code.filter(|line| is_edited(line) == Some(true)).cloned().collect()
}
