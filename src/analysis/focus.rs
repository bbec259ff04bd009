//! Where a kernel's work is, as far as that holds whatever its loops' counts turn out to be.

use super::{Analysis, LoopId, LoopKind, Trips};
use crate::sass::{Class, Operation, Pipe};
use index_vec::{IndexVec, index_vec};
use std::collections::HashSet;

/// A loop whose count comes at run time must lead even with no more turns than this.
const MODEST_TURNS: f64 = 8.0;
/// The same for one that streams its input, and the loads that show a sum to do so.
const STREAM_TURNS: f64 = 32.0;
const STREAM_LOADS: u32 = 4;
/// The same inside another loop, where it may do no more than a tile's edge.
const MODEST_INNER_TURNS: f64 = 3.0;
/// A loop with this share of the leader's instructions may take longer, as unrolling and counts differ.
const RIVAL_SHARE: f64 = 0.2;

/// Code with this much arithmetic is not led by a loop that has less.
const SMALLEST_TILE: f64 = 32.0;

/// A work loop, or the kernel.
#[derive(Clone, Default)]
struct Nest {
    /// The instructions of one turn, with those of its inner loops.
    turn: f64,
    /// Those of all its turns.
    weight: f64,
    inner: Vec<LoopId>,
    /// The instructions of one turn, without those of its inner loops.
    own: f64,
    multiplies_matrices: bool,
    has_inner_products: bool,
    /// Its own arithmetic, apart from that of integers.
    math: f64,
    global_loads: u32,
    writes_global: bool,
    has_barrier: bool,
    stores_shared: bool,
    reads_shared: bool,
}

impl Nest {
    fn turns(&self) -> f64 {
        self.weight / self.turn
    }

    /// It prepares for other code, so it is never where the work is.
    fn only_fills(&self) -> bool {
        let does_more = self.reads_shared || self.has_barrier || self.writes_global;
        self.global_loads > 0 && self.stores_shared && !does_more && self.inner.is_empty()
    }

    /// It takes its input in tile by tile, or sums much of it up, so it is likely to run long.
    fn streams(&self) -> bool {
        self.global_loads > 0 && (self.has_barrier || (self.global_loads >= STREAM_LOADS && !self.writes_global))
    }

    fn add(&mut self, analysis: &Analysis, row: usize) {
        let effects = &analysis.rows[row].effects;
        let opcode = || analysis.instruction(row).syntax().opcode;
        self.turn += 1.0;
        self.own += 1.0;
        match (effects.class, effects.operation) {
            (Class::Tensor, _) => self.multiplies_matrices |= opcode().ends_with("MMA"),
            (Class::Float | Class::Double | Class::Half, _) if effects.pipe != Pipe::Alu => self.math += 1.0,
            (_, Operation::SumOfProducts) => self.math += 1.0,
            (Class::SharedMemory, Operation::Store) => self.stores_shared = true,
            (Class::GlobalMemory | Class::GenericMemory, Operation::Load) => {
                self.global_loads += 1;
                self.stores_shared |= opcode() == "LDGSTS";
            }
            (Class::SharedMemory, _) => self.reads_shared = true,
            (Class::GlobalMemory | Class::GenericMemory, _) => self.writes_global = true,
            (Class::Sync, _) => self.has_barrier |= opcode() == "BAR",
            _ => {}
        }
    }
}

impl Analysis {
    /// The loops that do most of the work, the likeliest first. Counts at run time decide among several, and there
    /// are none where no loop outweighs the code around it.
    pub fn leading_loops(&self) -> Vec<LoopId> {
        if self.kernel.code.profile.is_some() {
            return Vec::from_iter(self.main_loop());
        }
        let (kernel, nests) = self.nests();
        // The tensor cores do far more for an instruction, and other warps may do the rest meanwhile.
        let multiplies = |&id: &LoopId| nests[id].multiplies_matrices && !nests[id].has_inner_products;
        let mut candidates = Vec::from_iter(nests.indices().filter(multiplies));
        let leader = heaviest(&nests, &candidates).or_else(|| {
            let leader = descend(&kernel, &nests)?;
            candidates = self.loops_beside(leader, &nests);
            Some(leader)
        });
        let Some(leader) = leader else { return Vec::new() };
        let size = |id: LoopId| nests[id].turns() * nests[id].own;
        candidates.retain(|&id| {
            let (own, leaders) = (nests[id].own, nests[leader].own);
            let is_counted = matches!(self.runs.loops[id].trips, Trips::Constant(_));
            let is_close = own >= RIVAL_SHARE * leaders && size(id) >= RIVAL_SHARE * size(leader);
            id != leader && (is_close || (own > leaders && !is_counted))
        });
        // A loop answers for those inside it.
        let outer = HashSet::<LoopId>::from_iter(candidates.iter().copied());
        candidates.retain(|&id| !self.loops_around(self.loops[id].header).skip(1).any(|it| outer.contains(&it)));
        candidates.sort_by(|&one, &other| size(other).total_cmp(&size(one)));
        candidates.insert(0, leader);
        candidates
    }

    /// For each loop, whether it does no more than bring a tile into shared memory.
    pub fn fill_loops(&self) -> IndexVec<LoopId, bool> {
        self.nests().1.iter().map(Nest::only_fills).collect()
    }

    /// Those that work, and are neither around this one nor inside it.
    fn loops_beside(&self, id: LoopId, nests: &IndexVec<LoopId, Nest>) -> Vec<LoopId> {
        let holds = |outer: LoopId, inner: LoopId| self.loops_around(self.loops[inner].header).any(|it| it == outer);
        let works = |other: LoopId| nests[other].own > 0.0 && !nests[other].only_fills();
        let is_remainder = |other: LoopId| self.runs.loops[other].trips == Trips::Remainder;
        nests.indices().filter(|&it| works(it) && !is_remainder(it) && !holds(it, id) && !holds(id, it)).collect()
    }

    fn nests(&self) -> (Nest, IndexVec<LoopId, Nest>) {
        let mut kernel = Nest::default();
        let mut nests: IndexVec<LoopId, Nest> = index_vec![Nest::default(); self.loops.len()];
        let mut working: IndexVec<LoopId, Option<LoopId>> = index_vec![None; self.loops.len()];
        for (id, shape) in self.loops.iter_enumerated().rev() {
            let is_work = self.runs.loops[id].kind == LoopKind::Work;
            working[id] = if is_work { Some(id) } else { shape.parent.and_then(|parent| working[parent]) };
        }
        for row in (0..self.rows.len()).filter(|&row| self.does_work(row)) {
            let id = self.rows[row].innermost_loop.and_then(|id| working[id]);
            id.map_or(&mut kernel, |id| &mut nests[id]).add(self, row);
        }
        for id in self.loops.indices().filter(|&id| working[id] == Some(id)) {
            let run = &self.runs.loops[id];
            let parent = self.loops[id].parent.and_then(|parent| working[parent]);
            let turns = match run.trips {
                _ if nests[id].only_fills() => 1.0,
                Trips::Constant(_) => run.turns,
                _ if nests[id].streams() && parent.is_none() => run.turns.min(STREAM_TURNS),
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
        }
        (kernel, nests)
    }

    /// It can run, and is on no slow path.
    pub fn does_work(&self, row: usize) -> bool {
        self.rows[row].reachable && !self.rows[row].never_runs() && !self.is_slow_path(row)
    }
}

fn heaviest(nests: &IndexVec<LoopId, Nest>, ids: &[LoopId]) -> Option<LoopId> {
    ids.iter().copied().max_by(|&one, &other| nests[one].weight.total_cmp(&nests[other].weight))
}

/// Inwards by the heaviest loop, for as long as loops outweigh the code around them.
fn descend(kernel: &Nest, nests: &IndexVec<LoopId, Nest>) -> Option<LoopId> {
    let step = |around: &Nest| {
        let working = Vec::from_iter(around.inner.iter().copied().filter(|&id| !nests[id].only_fills()));
        let in_loops: f64 = working.iter().map(|&id| nests[id].weight).sum();
        let outweighs = |inner: &Nest| {
            let is_aside = inner.inner.is_empty() && around.math > SMALLEST_TILE.max(inner.turns() * inner.math);
            in_loops > around.own && 2.0 * inner.weight > around.own && !is_aside
        };
        heaviest(nests, &working).filter(|&id| outweighs(&nests[id]))
    };
    std::iter::successors(step(kernel), |&id| step(&nests[id])).last()
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::analyse;

    fn looping(label: &str, body: &str, times: usize) -> String {
        format!("{label}: {}@P0 BRA `({label});", format!("{body}; ").repeat(times))
    }

    /// The header of its loop, and whether that clearly leads.
    fn focus(parts: &[String]) -> Option<(usize, bool)> {
        let analysis = analyse(&format!("{} EXIT", parts.join(" ")));
        let leading = analysis.leading_loops();
        leading.first().map(|&id| (analysis.loops[id].header, leading.len() == 1))
    }

    const MATH: &str = "FFMA R4, R5, R6, R4";

    #[test]
    fn an_unrolled_fill_never_leads() {
        let fill = looping("fill", "LDG.E R8, desc[UR4][R2.64]; FADD R8, -R8, RZ; STS [R9], R8", 50);
        assert_eq!(focus(&[looping("math", MATH, 8), fill.clone()]), Some((0, true)));
        assert_eq!(focus(&[fill]), None);
    }

    #[test]
    fn loops_of_like_size_leave_it_in_doubt() {
        assert_eq!(focus(&[looping("one", MATH, 20), looping("other", MATH, 18)]), Some((0, false)));
        assert_eq!(focus(&[looping("one", MATH, 20), looping("other", MATH, 2)]), Some((0, true)));
    }

    #[test]
    fn a_loop_over_tiles_leads_a_long_epilogue() {
        let tile =
            format!("LDG.E R8, desc[UR4][R2.64]; BAR.SYNC 0x0; {}", ["IDP.4A.S8.S8 R4, R5, R6, R4"; 8].join("; "));
        assert_eq!(focus(&[looping("k", &tile, 1), format!("{MATH}; ").repeat(200)]), Some((0, true)));
    }

    #[test]
    fn a_peeled_product_does_not_make_the_tile_loop_lead() {
        let product = "HGMMA.64x128x16.F32 R24, gdesc[UR4], R24";
        let tile = format!("{product}; {} {}", looping("k", product, 1), [MATH; 100].join("; "));
        assert_eq!(focus(&[looping("tile", &tile, 1)]), Some((1, true)));
    }

    #[test]
    fn a_small_loop_leads_a_long_kernel_only_with_matrix_products() {
        let rest = format!("{MATH}; ").repeat(100);
        assert_eq!(focus(&[looping("search", MATH, 4), rest.clone()]), None);
        assert_eq!(focus(&[looping("k", "HMMA.16816.F32 R4, R8, R12, R4", 4), rest]), Some((0, true)));
    }
}
