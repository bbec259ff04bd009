//! Where a kernel's work is, as far as that holds whatever its loops' counts turn out to be.

mod nest;
mod path;
#[cfg(test)]
mod tests;

use super::{Analysis, Crew, LoopId, LoopKind, Trips};
use crate::sass::{Class, Operation};
use index_vec::{IndexVec, index_vec};
use nest::{Nest, SMALLEST_TILE, STREAM_LOADS};
use std::collections::HashSet;

/// A loop whose count comes at run time must lead even with no more turns than this.
const MODEST_TURNS: f64 = 8.0;
/// The same for one that streams its input.
const STREAM_TURNS: f64 = 32.0;
/// The same for any other sum over global memory.
const SUM_TURNS: f64 = 16.0;
/// The same inside another loop, where it may do no more than a tile's edge.
const MODEST_INNER_TURNS: f64 = 3.0;
/// A loop with this share of the leader's instructions may take longer, as unrolling and counts differ.
const RIVAL_SHARE: f64 = 0.2;
/// The same for one that goes an element at a time beside a loop over tiles, and so may do only their ragged edge.
const EDGE_SHARE: f64 = 0.5;

/// Each takes a pass over the graph.
const MAX_PATHS: usize = 16;

/// What findings ask of each loop again and again, which takes a pass over the kernel to work out.
pub struct Forms {
    only_fills: IndexVec<LoopId, bool>,
    unrolling: IndexVec<LoopId, Option<u32>>,
}

impl Analysis {
    /// The loops that do most of the work, the likeliest first. Counts at run time decide among several, and there
    /// are none where no loop outweighs the code around it.
    pub fn leading_loops(&self) -> &[LoopId] {
        self.leading_loops.get_or_init(|| self.find_leading_loops())
    }

    fn find_leading_loops(&self) -> Vec<LoopId> {
        if self.kernel.code.profile.is_some() {
            return Vec::from_iter(self.costliest_loop());
        }
        let (kernel, nests) = self.nests();
        // The tensor cores do far more for an instruction, and other warps may do the rest meanwhile.
        let multiplies = |&id: &LoopId| nests[id].multiplies_matrices && !nests[id].has_inner_products;
        let mut candidates = Vec::from_iter(nests.indices().filter(multiplies));
        let is_brief = |id: LoopId| {
            (self.is_counted(id) || nests[id].is_drained)
                && nests[id].is_outermost
                && nests[id].weight < kernel.own_on_path
        };
        candidates.retain(|&id| !is_brief(id));
        if let Some(around) = self.loop_of_phases(&candidates, &nests) {
            return vec![around];
        }
        // What goes a row at a time beside the products can take longer than they do.
        let steps = candidates.first().map(|&id| self.loops_beside(id, &nests)).unwrap_or_default();
        let rivals_products = |nest: &Nest| candidates.iter().all(|&other| 2.0 * nest.weight >= nests[other].weight);
        let is_epilogue = |nest: &Nest| nest.writes_global && nest.turns() <= MODEST_TURNS;
        let is_step = |&id: &LoopId| {
            let nest = &nests[id];
            let has_products = nest.multiplies_matrices || nest.has_inner_products;
            nest.is_outermost
                && nest.streams()
                && nest.has_barrier
                && nest.math > 0.0
                && !has_products
                && (!self.is_counted(id) || (!is_epilogue(nest) && rivals_products(nest)))
        };
        let steps = Vec::from_iter(steps.into_iter().filter(is_step));
        let leader = heaviest(&nests, &candidates).or_else(|| {
            let leader = descend(&kernel, &nests)?;
            candidates = self.loops_beside(leader, &nests);
            Some(leader)
        });
        candidates.extend(steps);
        let Some(leader) = leader else { return Vec::new() };
        let size = |id: LoopId| nests[id].turns() * nests[id].size();
        candidates.retain(|&id| {
            let (own, leaders) = (nests[id].size(), nests[leader].size());
            let may_be_edge = nests[id].rolled.is_some() && nests[leader].rolled.is_none();
            let share = if may_be_edge { EDGE_SHARE } else { RIVAL_SHARE };
            let is_close = own >= share * leaders && size(id) >= share * size(leader);
            // What writes the results back is no edge of a sum, however far each is unrolled.
            let is_other_work = nests[id].writes_back() && nests[leader].sums();
            let is_close = is_close || (is_other_work && nests[id].own >= EDGE_SHARE * leaders);
            // A second pass over a row takes as many turns as the first, though only that is seen to stream.
            let are_passes = [id, leader].iter().all(|&it| nests[it].is_outermost && !self.is_counted(it));
            let writes_out = nests[id].writes_back() && !nests[leader].writes_global;
            let is_second_pass = are_passes && writes_out && !nests[leader].multiplies_matrices;
            let is_close = is_close || (is_second_pass && own >= RIVAL_SHARE * leaders);
            id != leader && (is_close || (own > leaders && !self.is_counted(id)))
        });
        // A loop answers for those inside it.
        let outer = HashSet::<LoopId>::from_iter(candidates.iter().copied());
        candidates.retain(|&id| !self.loops_around(self.loops[id].header).skip(1).any(|it| outer.contains(&it)));
        candidates.sort_by(|&one, &other| size(other).total_cmp(&size(one)));
        candidates.insert(0, leader);
        candidates
    }

    /// The loop around several products, if it works on a whole tile between them, as attention does.
    fn loop_of_phases(&self, products: &[LoopId], nests: &IndexVec<LoopId, Nest>) -> Option<LoopId> {
        let chief = heaviest(nests, products)?;
        let in_turn =
            products.iter().copied().take(MAX_PATHS).filter(|&id| id == chief || !self.are_alternatives(id, chief));
        let in_turn = Vec::from_iter(in_turn);
        let has_phases = |&around: &LoopId| {
            let is_inside = |id: &&LoopId| self.is_in(self.loops[**id].header, around);
            let phases = || in_turn.iter().filter(is_inside).map(|&id| &self.loops[id]);
            let (start, end) = (phases().map(|it| it.latch).min(), phases().map(|it| it.header).max());
            let is_between = |&row: &usize| self.rows[row].innermost_loop == Some(around) && self.does_work(row);
            let computes = |&row: &usize| self.rows[row].effects.class == Class::Float;
            (start.unwrap_or(0)..end.unwrap_or(0)).filter(is_between).filter(computes).count() as f64 >= SMALLEST_TILE
        };
        self.loops_around(self.loops[chief].header).skip(1).take(MAX_PATHS).find(has_phases)
    }

    /// The likeliest of those, or with none, the loop that costs most.
    pub fn main_loop(&self) -> Option<LoopId> {
        self.leading_loops().first().copied().or_else(|| self.costliest_loop())
    }

    /// The most loops of unknown count that are around one another, with this one among them.
    pub fn degree(&self, id: LoopId) -> usize {
        let is_open = |&id: &LoopId| !self.is_counted(id) && !self.fill_loops()[id];
        let tops = self.loops.iter().map(|it| it.header).filter(|&row| self.is_in(row, id));
        tops.map(|row| self.work_loops_around(row).filter(is_open).count()).max().unwrap_or(0)
    }

    /// The first loop among these rows that polls global memory.
    pub fn wait_for_other_blocks(&self, rows: impl Iterator<Item = usize>) -> Option<LoopId> {
        let is_global_load = |&row: &usize| {
            let effects = &self.rows[row].effects;
            matches!(effects.class, Class::GlobalMemory | Class::GenericMemory) && effects.operation == Operation::Load
        };
        let mut loops = rows.filter(is_global_load).filter_map(|row| self.rows[row].innermost_loop);
        loops.find(|&id| self.runs().loops[id].kind == LoopKind::Wait)
    }

    /// For each loop, whether it does no more than bring a tile into shared memory.
    pub fn fill_loops(&self) -> &IndexVec<LoopId, bool> {
        &self.forms().only_fills
    }

    /// How many of the source's turns the compiler put in one, where the loop for those left over shows it.
    pub fn unrolling(&self, id: LoopId) -> Option<u32> {
        self.forms().unrolling[id]
    }

    fn forms(&self) -> &Forms {
        self.loop_forms.get_or_init(|| {
            let (_, nests) = self.nests();
            Forms {
                only_fills: nests.iter().map(Nest::only_fills).collect(),
                unrolling: nests.iter().map(|nest| nest.unrolling).collect(),
            }
        })
    }

    /// Those that work, and are neither around this one nor inside it.
    fn loops_beside(&self, id: LoopId, nests: &IndexVec<LoopId, Nest>) -> Vec<LoopId> {
        let holds = |outer: LoopId, inner: LoopId| self.is_in(self.loops[inner].header, outer);
        let works = |other: LoopId| nests[other].own > 0.0 && !nests[other].is_side_work;
        nests.indices().filter(|&it| works(it) && !nests[it].is_leftover && !holds(it, id) && !holds(id, it)).collect()
    }

    fn nests(&self) -> (Nest<'_>, IndexVec<LoopId, Nest<'_>>) {
        let mut kernel = Nest::default();
        let mut nests: IndexVec<LoopId, Nest> = index_vec![Nest::default(); self.loops.len()];
        let mut working: IndexVec<LoopId, Option<LoopId>> = index_vec![None; self.loops.len()];
        for (id, shape) in self.loops.iter_enumerated().rev() {
            let is_work = self.runs().loops[id].kind == LoopKind::Work;
            working[id] = if is_work { Some(id) } else { shape.parent.and_then(|parent| working[parent]) };
        }
        for row in (0..self.rows.len()).filter(|&row| self.does_work(row)) {
            let id = self.rows[row].innermost_loop.and_then(|id| working[id]);
            match id {
                Some(id) => nests[id].add(self, row),
                None if self.crew(row) == Crew::Many => kernel.add(self, row),
                None => {}
            }
        }
        for id in
            (0..self.rows.len()).filter(|&row| self.copies_nothing(row)).filter_map(|row| self.rows[row].innermost_loop)
        {
            nests[id].is_drained = nests[id].global_loads == 0;
        }
        for id in self.loops.indices().filter(|&id| working[id] == Some(id) && self.does_work(self.loops[id].latch)) {
            let run = &self.runs().loops[id];
            let parent = self.loops[id].parent.and_then(|parent| working[parent]);
            nests[id].is_outermost = parent.is_none();
            let turns = match run.trips {
                _ if nests[id].only_fills() || nests[id].is_drained => 1.0,
                Trips::Constant(_) => run.turns,
                _ if nests[id].streams() && parent.is_none() => run.turns.min(STREAM_TURNS),
                _ if nests[id].sums() => run.turns.min(SUM_TURNS),
                _ if parent.is_some() => run.turns.min(MODEST_INNER_TURNS),
                _ => run.turns.min(MODEST_TURNS),
            };
            let weight = turns * nests[id].turn;
            nests[id].weight = weight;
            let has_products = nests[id].multiplies_matrices || nests[id].has_inner_products;
            let around = parent.map_or(&mut kernel, |parent| &mut nests[parent]);
            around.turn += weight;
            around.has_inner_products |= has_products;
            around.inner.push(id);
            nests[id].is_leftover = run.trips == Trips::Remainder;
            nests[id].is_lone = self.crew(self.loops[id].header) != Crew::Many;
        }
        let own_on_path = |scope: Option<LoopId>| {
            let is_own = |&row: &usize| self.rows[row].innermost_loop.and_then(|id| working[id]) == scope;
            let is_shared = |&row: &usize| scope.is_some() || self.crew(row) == Crew::Many;
            self.longest_path(scope).into_iter().filter(is_own).filter(is_shared).count() as f64
        };
        kernel.own_on_path = if kernel.inner.is_empty() { kernel.own } else { own_on_path(None) };
        let mut measured = 0..MAX_PATHS;
        for (id, nest) in nests.iter_mut_enumerated().rev() {
            let is_measured = !nest.inner.is_empty() && measured.next().is_some();
            nest.own_on_path = if is_measured { own_on_path(Some(id)) } else { nest.own };
        }
        let families = Vec::from_iter(nests.iter().chain([&kernel]).map(|around| around.inner.clone()));
        families.iter().for_each(|siblings| self.find_unrolled(siblings, &mut nests));
        find_side_work(&kernel, &mut nests);
        (kernel, nests)
    }

    /// The compiler puts the forms of one loop side by side, in either order.
    fn find_unrolled(&self, siblings: &[LoopId], nests: &mut IndexVec<LoopId, Nest>) {
        let mut siblings = siblings.to_vec();
        siblings.sort_by_key(|&id| self.loops[id].header);
        let is_rising = |&one: &LoopId, &next: &LoopId| nests[next].unrolls(&nests[one]);
        let is_falling = |&one: &LoopId, &next: &LoopId| nests[one].unrolls(&nests[next]);
        let rising = Vec::from_iter(siblings.chunk_by(is_rising));
        let falling = Vec::from_iter(siblings.chunk_by(is_falling));
        // `1, 16, 1, 16` can be read both ways. The reading that leaves fewer loops is the likelier.
        let (likelier, other) = if falling.len() < rising.len() { (falling, rising) } else { (rising, falling) };
        let mut families = Vec::from_iter(likelier.into_iter().filter(|forms| forms.len() > 1));
        let taken = HashSet::<LoopId>::from_iter(families.concat());
        families
            .extend(other.into_iter().filter(|forms| forms.len() > 1 && !forms.iter().any(|id| taken.contains(id))));
        for forms in families {
            let sizes = || forms.iter().map(|&id| nests[id].own);
            let (smallest, largest) = (sizes().fold(f64::MAX, f64::min), sizes().fold(0.0, f64::max));
            let operations = |nest: &Nest| nest.mix.values().sum::<u32>();
            let fewest = forms.iter().map(|&id| operations(&nests[id])).min().unwrap_or(1);
            for &id in forms {
                nests[id].unrolling = operations(&nests[id]).checked_div(fewest);
                nests[id].rolled = Some(smallest);
                nests[id].is_leftover = nests[id].own < largest;
            }
        }
    }

    fn rereads_a_scalar(&self, row: usize) -> bool {
        self.threads().visits[row].is_some_and(|visit| visit.pattern.is_common && visit.stays)
    }

    /// Triton fills the stages of a pipeline that are past a loop's end with zeros.
    fn copies_nothing(&self, row: usize) -> bool {
        let instruction = self.instruction(row);
        self.rows[row].effects.class == Class::GlobalMemory
            && instruction.text.ends_with("!PT")
            && instruction.syntax().opcode == "LDGSTS"
    }

    /// An ordinary block of a large launch can run it, and it is on no slow path.
    pub fn does_work(&self, row: usize) -> bool {
        self.working.get_or_init(|| (0..self.rows.len()).map(|row| self.is_working(row)).collect())[row]
    }

    fn is_working(&self, row: usize) -> bool {
        self.rows[row].reachable
            && !self.rows[row].never_runs()
            && !self.is_slow_path(row)
            && !self.copies_nothing(row)
            && self.rows[row].innermost_loop.is_none_or(|id| !self.runs().loops[id].is_too_long)
            && self.crew(row) != Crew::Nobody
    }
}

/// Inner loops come first. A kernel that does nothing but store has its work there.
fn find_side_work(kernel: &Nest, nests: &mut IndexVec<LoopId, Nest>) {
    for id in nests.indices() {
        let only_stores = nests[id].only_stores() && nests[id].inner.iter().all(|&inner| nests[inner].is_side_work);
        nests[id].is_side_work =
            nests[id].only_fills() || nests[id].folds_a_block() || (only_stores && nests[id].stores > 0);
    }
    if kernel.global_loads < STREAM_LOADS && nests.iter().all(|nest| nest.is_side_work || nest.own == 0.0) {
        nests.iter_mut().for_each(|nest| nest.is_side_work = nest.only_fills());
    }
    if nests.iter().any(|nest| !nest.is_side_work && !nest.is_lone && nest.own > 0.0) {
        nests.iter_mut().for_each(|nest| nest.is_side_work |= nest.is_lone);
    }
}

fn heaviest(nests: &IndexVec<LoopId, Nest>, ids: &[LoopId]) -> Option<LoopId> {
    ids.iter().copied().max_by(|&one, &other| nests[one].merit().total_cmp(&nests[other].merit()))
}

/// Inwards by the heaviest loop, for as long as loops outweigh the code around them.
fn descend(kernel: &Nest, nests: &IndexVec<LoopId, Nest>) -> Option<LoopId> {
    let step = |around: &Nest| {
        let working = Vec::from_iter(around.inner.iter().copied().filter(|&id| !nests[id].is_side_work));
        let in_loops: f64 = working.iter().map(|&id| nests[id].weight).sum();
        let whole = Vec::from_iter(working.into_iter().filter(|&id| !nests[id].is_leftover));
        let most = whole.iter().map(|&id| nests[id].weight).fold(0.0, f64::max);
        let outweighs = |inner: &Nest| {
            let is_aside = inner.inner.is_empty() && around.math > SMALLEST_TILE.max(inner.turns() * inner.math);
            in_loops > around.own_on_path && 2.0 * most > around.own_on_path && !is_aside
        };
        heaviest(nests, &whole).filter(|&id| outweighs(&nests[id]))
    };
    std::iter::successors(step(kernel), |&id| step(&nests[id])).last()
}
