//! Where a kernel's work is, as far as that holds whatever its loops' counts turn out to be.

use super::{Analysis, LoopId, LoopKind, Trips};
use crate::sass::{Class, Operation};
use index_vec::{IndexVec, index_vec};

/// A loop whose count comes at run time must lead even with no more turns than this.
const MODEST_TURNS: f64 = 8.0;
/// The share of the code around it that a loop must have to lead.
const CLEAR_SHARE: f64 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    /// No loop outweighs the code around it.
    Whole,
    Main(LoopId),
    /// Counts at run time decide among several, and this is the likeliest.
    Contender(LoopId),
}

impl Focus {
    pub const fn loop_id(self) -> Option<LoopId> {
        match self {
            Self::Whole => None,
            Self::Main(id) | Self::Contender(id) => Some(id),
        }
    }
}

/// A work loop, or the kernel.
#[derive(Clone, Default)]
struct Nest {
    /// The instructions of one turn, with those of its inner loops.
    turn: f64,
    /// Those of all its turns.
    weight: f64,
    inner: Vec<LoopId>,
    multiplies_matrices: bool,
    stores_shared: bool,
    /// It reads shared memory, meets at a barrier, or has results of its own.
    does_more: bool,
}

impl Nest {
    /// It prepares for other code, so it is never where the work is.
    fn only_fills(&self) -> bool {
        self.stores_shared && !self.does_more && self.inner.is_empty()
    }

    fn add(&mut self, analysis: &Analysis, row: usize) {
        let effects = &analysis.rows[row].effects;
        let opcode = || analysis.instruction(row).syntax().opcode;
        self.turn += 1.0;
        match (effects.class, effects.operation) {
            (Class::Tensor, _) => self.multiplies_matrices |= opcode().ends_with("MMA"),
            (Class::SharedMemory, Operation::Store) => self.stores_shared = true,
            (Class::GlobalMemory | Class::GenericMemory, Operation::Load) => {}
            (Class::SharedMemory | Class::GlobalMemory | Class::GenericMemory, _) => self.does_more = true,
            (Class::Sync, _) => self.does_more |= opcode() == "BAR",
            _ => {}
        }
    }
}

impl Analysis {
    pub fn focus(&self) -> Focus {
        if self.kernel.code.profile.is_some() {
            return self.main_loop().map_or(Focus::Whole, Focus::Main);
        }
        let (kernel, nests) = self.nests();
        let weight = |id: &LoopId| nests[*id].weight;
        let heaviest = |ids: &[LoopId]| ids.iter().copied().max_by(|one, other| weight(one).total_cmp(&weight(other)));
        let focus_on = |id, is_clear| if is_clear { Focus::Main(id) } else { Focus::Contender(id) };

        // The tensor cores do far more for an instruction, and other warps may do the rest meanwhile.
        let products = Vec::from_iter(nests.indices().filter(|&id| nests[id].multiplies_matrices));
        if let Some(id) = heaviest(&products) {
            return focus_on(id, weight(&id) > CLEAR_SHARE * products.iter().map(weight).sum::<f64>());
        }
        let (mut focus, mut around, mut is_clear) = (Focus::Whole, &kernel, true);
        loop {
            let working = Vec::from_iter(around.inner.iter().copied().filter(|&id| !nests[id].only_fills()));
            let fills = around.inner.iter().filter(|&&id| nests[id].only_fills()).map(weight).sum::<f64>();
            let (all, in_loops) = (around.turn - fills, working.iter().map(weight).sum::<f64>());
            let Some(id) = heaviest(&working).filter(|_| 2.0 * in_loops > all) else { return focus };
            is_clear &= weight(&id) > CLEAR_SHARE * in_loops;
            (focus, around) = (focus_on(id, is_clear), &nests[id]);
        }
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
            let turns = match run.trips {
                _ if nests[id].only_fills() => 1.0,
                Trips::Constant(_) => run.turns,
                _ => run.turns.min(MODEST_TURNS),
            };
            let weight = turns * nests[id].turn;
            nests[id].weight = weight;
            let parent = self.loops[id].parent.and_then(|parent| working[parent]);
            let around = parent.map_or(&mut kernel, |parent| &mut nests[parent]);
            around.turn += weight;
            around.inner.push(id);
        }
        (kernel, nests)
    }

    /// It can run, and is on no slow path.
    pub fn does_work(&self, row: usize) -> bool {
        self.rows[row].reachable && !self.rows[row].never_runs() && !self.is_slow_path(row)
    }
}

#[cfg(test)]
mod tests {
    use super::Focus;
    use crate::analysis::testing::analyse;

    fn looping(label: &str, body: &str, times: usize) -> String {
        format!("{label}: {}@P0 BRA `({label});", format!("{body}; ").repeat(times))
    }

    /// The header of its loop, and whether that clearly leads.
    fn focus(parts: &[String]) -> Option<(usize, bool)> {
        let analysis = analyse(&format!("{} EXIT", parts.join(" ")));
        let focus = analysis.focus();
        focus.loop_id().map(|id| (analysis.loops[id].header, matches!(focus, Focus::Main(_))))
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
        assert_eq!(focus(&[looping("one", MATH, 20), looping("other", MATH, 4)]), Some((0, true)));
    }

    #[test]
    fn a_small_loop_leads_a_long_kernel_only_with_matrix_products() {
        let rest = format!("{MATH}; ").repeat(100);
        assert_eq!(focus(&[looping("search", MATH, 4), rest.clone()]), None);
        assert_eq!(focus(&[looping("k", "HMMA.16816.F32 R4, R8, R12, R4", 4), rest]), Some((0, true)));
    }
}
