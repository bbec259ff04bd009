//! Ways of working that waste time, and that a small change to the source mends.

use super::Work;
use crate::analysis::{Analysis, Unit, Visit, WARP};
use crate::sass::{Class, Operation};

const WORD: usize = 4;
const MANY_WAITS: usize = 8;
const MANY_SHUFFLES: usize = 10;
const SHUFFLE_PART: usize = 12;
/// With more, most reductions stay within a warp.
const SHUFFLES_A_BARRIER: usize = 10;

impl Work<'_> {
    /// Its loads wait one after another, as each follows a store that may be to the same place.
    pub fn stores_between_loads(&self, analysis: &Analysis) -> bool {
        let accesses = self.code.global_rows(analysis);
        let last_load = accesses.iter().rposition(|&row| analysis.rows[row].effects.operation == Operation::Load);
        let before = &accesses[..last_load.unwrap_or(0)];
        let stores = before.iter().filter(|&&row| analysis.instruction(row).syntax().opcode == "STG").count();
        self.loops.is_empty() && self.serial_waits.is_some_and(|waits| stores + 2 >= waits && waits >= MANY_WAITS)
    }

    /// The stores that each turn of its loop makes to the same place, beside loads that may be of that.
    pub fn stores_in_place(&self, analysis: &Analysis) -> Vec<usize> {
        let stays = |&row: &usize| {
            analysis.instruction(row).syntax().opcode == "STG"
                && !analysis.instruction(row).syntax().has("STRONG")
                && analysis.rows[row].guard.is_none()
                && analysis.threads().visits[row].is_some_and(|it| it.stays && it.pattern.lanes > 1)
        };
        let is_plain = self.loops.len() == 1 && self.code.barriers == 0 && self.code.loaded_bytes > 0;
        self.code.global_rows(analysis).into_iter().filter(|_| is_plain).filter(stays).collect()
    }

    /// Each thread's life is one wait, for a word or less.
    pub fn loads_next_to_nothing(&self, analysis: &Analysis) -> bool {
        let stores = self.code.count(|it| it.unit == Unit::Memory && it.operation == Operation::Store);
        let is_plain = self.code.barriers == 0 && self.code.atomics == 0 && self.inner_loops(analysis).is_empty();
        self.loops.is_empty() && is_plain && stores == 1 && (1..=WORD).contains(&self.code.loaded_bytes)
    }

    /// In straight code, one division only splits an index.
    pub const fn divides_much(&self) -> bool {
        let divisions = self.code.divisions;
        (divisions > 1 || !self.loops.is_empty()) && self.code.is_much_of_it(divisions)
    }

    /// Its loop starts copies to shared memory, and waits for all of them before its next product.
    pub fn awaits_own_copies(&self, analysis: &Analysis) -> bool {
        let rows = &self.code.rows;
        let opcode = |row: usize| analysis.instruction(row).syntax().opcode;
        let Some(last) = rows.iter().rposition(|&row| opcode(row) == "LDGSTS").filter(|_| self.loops.len() == 1) else {
            return false;
        };
        let is_product = |row: usize| analysis.rows[row].effects.class == Class::Tensor;
        let is_full_wait = |&row: &usize| {
            opcode(row) == "DEPBAR" && analysis.instruction(row).waits().iter().all(|wait| wait.leaves == 0)
        };
        let round = rows[last..].iter().chain(&rows[..last]).copied();
        let mut before_work = round.take_while(|&row| !is_product(row)).take(rows.len() / 2);
        rows.iter().any(|&row| is_product(row)) && before_work.any(|row| is_full_wait(&row))
    }

    /// The shuffles of its reductions and scans across a block, if they outnumber the bytes that a thread loads.
    pub fn reducing_shuffles(&self, analysis: &Analysis) -> Option<usize> {
        let code = &self.code;
        let reduces = |&&row: &&usize| {
            let syntax = analysis.instruction(row).syntax();
            syntax.opcode == "SHFL" && !syntax.has("IDX")
        };
        let shuffles = code.rows.iter().filter(reduces).count();
        let is_much = shuffles >= MANY_SHUFFLES.max(code.loaded_bytes) && SHUFFLE_PART * shuffles >= code.rows.len();
        let spans_warps =
            SHUFFLES_A_BARRIER * code.barriers >= shuffles && analysis.kernel.info.block_size != Some(WARP);
        let only_reduces = code.loaded_bytes > 0 && code.matrix_products() == 0;
        let is_partial_result =
            |&row: &usize| analysis.rows[row].guard.is_some() && analysis.instruction(row).syntax().opcode == "STS";
        (is_much && spans_warps && only_reduces && code.rows.iter().any(is_partial_result)).then_some(shuffles)
    }

    /// Its middle warp loads just what its first does, and stores nothing.
    pub fn repeats_across_warps(&self, analysis: &Analysis) -> bool {
        let visit = |row: usize| Some((analysis.rows[row].effects.operation, analysis.threads().visits[row]?));
        let visits = self.code.global_rows(analysis).into_iter().map(visit).collect::<Option<Vec<_>>>();
        let mut own = visits.unwrap_or_default();
        own.retain(|(_, it)| !it.pattern.is_common);
        let repeats = |(operation, it): &(Operation, Visit)| match operation {
            Operation::Load => it.is_mirrored,
            _ => it.pattern.presence <= 50,
        };
        let loads = own.iter().filter(|(operation, _)| *operation == Operation::Load).count();
        (1..own.len()).contains(&loads) && own.iter().all(repeats) && !analysis.multiplies_tiles()
    }
}
