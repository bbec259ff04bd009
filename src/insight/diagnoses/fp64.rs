//! Floats that are widened, worked on as doubles and narrowed again, as a literal with no `f` causes.

use crate::analysis::Analysis;
use crate::sass::{Class, Operation, RegFile};

/// How far back an operand's load is looked for.
const REACH: usize = 256;

pub struct Fp64 {
    /// The arithmetic and the conversions, in order.
    pub rows: Vec<usize>,
    pub conversions: usize,
}

impl Fp64 {
    /// A kernel that loads doubles, or keeps a sum in one through a loop, means to.
    pub fn find(analysis: &Analysis) -> Option<Self> {
        let class = |row: usize| analysis.rows[row].effects.class;
        let syntax = |row: usize| analysis.instruction(row).syntax();
        let of_class =
            |wanted| (0..analysis.rows.len()).filter(move |&row| class(row) == wanted && !analysis.is_slow_path(row));
        let arithmetic = Vec::from_iter(of_class(Class::Double));
        if arithmetic.is_empty() {
            return None;
        }
        let converts = |row: usize, types: &str| syntax(row).mnemonic.starts_with(types);
        let widenings = Vec::from_iter(of_class(Class::Conversion).filter(|&row| converts(row, "F2F.F64.F32")));
        let narrowings = Vec::from_iter(of_class(Class::Conversion).filter(|&row| converts(row, "F2F.F32.F64")));
        let comparisons = arithmetic.iter().filter(|&&row| syntax(row).opcode == "DSETP");
        let depth = |&row: &usize| analysis.rows[row].loop_depth;
        let comes_back = narrowings.iter().chain(comparisons).map(depth).max() >= arithmetic.iter().map(depth).max();
        if widenings.is_empty() || !comes_back || arithmetic.iter().any(|&row| reads_a_load(analysis, row)) {
            return None;
        }
        let conversions = widenings.len() + narrowings.len();
        let mut rows = [arithmetic, widenings, narrowings].concat();
        rows.sort_unstable();
        Some(Self { rows, conversions })
    }
}

fn reads_a_load(analysis: &Analysis, at: usize) -> bool {
    analysis.rows[at].effects.reads.only(RegFile::R).iter().any(|reg| {
        let mut earlier = analysis.rows[at.saturating_sub(REACH)..at].iter().rev();
        earlier.find(|row| row.effects.writes.contains(reg)).is_some_and(|writer| {
            let is_data =
                matches!(writer.effects.class, Class::GlobalMemory | Class::GenericMemory | Class::SharedMemory);
            is_data && writer.effects.operation == Operation::Load
        })
    })
}
