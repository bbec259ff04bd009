//! The instruction that made the value in each register, looking through copies and spills.
//!
//! Where several could have, a computation is preferred to a constant, and then the instruction that is
//! nested in more loops. So an accumulator comes from its FFMA, and not from the zero before the loop.

use super::moves::{Move, Moves, Place, produced};
use super::shared_array::SharedArray;
use crate::analysis::{Analysis, record};
use std::collections::BTreeMap;

/// A long block keeps its state this often, so that no question replays more rows.
const CHECKPOINT: usize = 256;

/// Ordered from least to most telling. Zero is no origin.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin(u32);

const ROW_BITS: u32 = 26;

impl Origin {
    fn of(analysis: &Analysis, at: usize) -> Self {
        let row = &analysis.rows[at];
        let computes = row.is_call() || row.effects.reads.len() > u32::from(row.guard.is_some());
        let rank = u32::from(computes) << 5 | u32::from(row.loop_depth.min(31));
        if at + 1 < 1 << ROW_BITS { Self(rank << ROW_BITS | (at as u32 + 1)) } else { Self::default() }
    }

    pub fn row(self) -> Option<usize> {
        (self.0 as usize % (1 << ROW_BITS)).checked_sub(1)
    }
}

/// The origin in every place.
type State = SharedArray<Origin>;

pub struct Origins {
    /// Just before the row.
    before: BTreeMap<usize, State>,
}

impl Origins {
    pub fn of(analysis: &Analysis, moves: &Moves) -> Self {
        let graph = &analysis.graph;
        let mut at_end = graph.per_block(None::<State>);
        let mut before = BTreeMap::new();
        graph.solve_forward(|id| {
            let block = &graph.blocks[id];
            // A callee is drawn for one call site, and sees what was there before the call's results.
            let site =
                block.callers.iter().map(|&from| graph.blocks[from].last()).find(|site| analysis.calls[site].is_drawn);
            let from_site = site.map(|site| replay(analysis, moves, &before, site));
            let incoming = block.predecessors.iter().filter_map(|&from| at_end[from].clone()).chain(from_site);
            let mut state = incoming.reduce(|a, b| a.larger(&b)).unwrap_or_else(|| State::new(moves.places));
            for (steps, row) in block.rows.clone().enumerate() {
                if steps % CHECKPOINT == 0 {
                    before.insert(row, state.clone());
                }
                step(analysis, moves, row, &mut state);
            }
            record(&mut at_end[id], Some(state))
        });
        Self { before }
    }

    /// By place, just before `row` runs.
    pub fn before(&self, analysis: &Analysis, moves: &Moves, row: usize) -> State {
        replay(analysis, moves, &self.before, row)
    }
}

fn replay(analysis: &Analysis, moves: &Moves, known: &BTreeMap<usize, State>, row: usize) -> State {
    let Some((&start, state)) = known.range(..=row).next_back().filter(|(start, _)| row - **start <= CHECKPOINT) else {
        return State::new(moves.places);
    };
    let mut state = state.clone();
    (start..row).for_each(|row| step(analysis, moves, row, &mut state));
    state
}

pub fn step(analysis: &Analysis, moves: &Moves, at: usize, state: &mut State) {
    let row = &analysis.rows[at];
    let here = Origin::of(analysis, at);
    let may_skip = row.guard.is_some() || row.effects.partial;
    let set = |state: &mut State, place: Place, origin: Origin| {
        state[place] = if may_skip { origin.max(state[place]) } else { origin };
    };
    let copies = moves.at(at);
    if copies.is_empty() {
        produced(analysis, at).iter().for_each(|reg| set(state, reg.index(), here));
    }
    for &Move { to, from, .. } in copies {
        // A copy of something with no origin is its own, but yields to any real one that arrives later.
        let fallback = Origin(here.0 % (1 << ROW_BITS));
        set(state, to, if state[from].row().is_some() { state[from] } else { fallback });
    }
}
