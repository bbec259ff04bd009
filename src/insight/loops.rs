//! What each loop holds and does: the figures that show whether register tiling works.

use super::accumulators;
use super::moves::Moves;
use crate::analysis::{Analysis, LoopId};
use crate::sass::{Class, Measure, Operation, Reg, RegFile, RegSet};
use index_vec::{IndexVec, index_vec};
use std::collections::BTreeMap;

/// Loops nested deeper than this are not profiled, which keeps the work in line with the kernel's size.
const MAX_NESTING: usize = 16;

/// Every figure includes the loops inside this one.
#[derive(Debug, Default)]
pub struct LoopProfile {
    pub instructions: u32,
    pub peak_row: usize,
    /// Live at the top, and rewritten on the way round.
    pub carried: RegSet,
    /// Live at the top, and never read or written inside.
    pub idle: RegSet,
    /// Running sums, in registers or spill slots.
    pub accumulators: u32,
    pub spill_store_bytes: u32,
    pub spill_load_bytes: u32,
    pub mix: BTreeMap<Class, u32>,
    pub shared_loads: u32,
    pub global_loads: u32,
    /// The register sources of its arithmetic, and how many are marked `.reuse`.
    pub operands: u32,
    pub reused_operands: u32,
    pub measured: Option<Measure>,
}

impl LoopProfile {
    pub fn math(&self) -> u32 {
        self.mix.iter().filter(|(class, _)| is_math(**class)).map(|(_, count)| count).sum()
    }
}

fn is_math(class: Class) -> bool {
    matches!(class, Class::Float | Class::Double | Class::Half | Class::Tensor | Class::Special)
}

/// Also returns, for each row, whether it updates an accumulator.
pub fn profile(analysis: &Analysis, moves: &Moves) -> (IndexVec<LoopId, LoopProfile>, Vec<bool>) {
    let mut members: IndexVec<LoopId, Vec<usize>> = index_vec![Vec::new(); analysis.loops.len()];
    for row in 0..analysis.rows.len() {
        analysis.loops_around(row).take(MAX_NESTING).for_each(|id| members[id].push(row));
    }
    let mut accumulating = vec![false; analysis.rows.len()];
    let profiles = analysis.loops.iter().zip(members).map(|(shape, mut rows)| {
        let before_header = rows.partition_point(|&row| row < shape.header);
        rows.rotate_left(before_header);
        let accumulators = accumulators::find(analysis, moves, &rows, &mut accumulating);
        LoopProfile { accumulators, ..measure(analysis, shape.header, &rows) }
    });
    (profiles.collect(), accumulating)
}

fn measure(analysis: &Analysis, header: usize, rows: &[usize]) -> LoopProfile {
    let mut profile = LoopProfile { instructions: rows.len() as u32, peak_row: header, ..LoopProfile::default() };
    let (mut read, mut written) = (RegSet::EMPTY, RegSet::EMPTY);
    for &at in rows {
        let (row, syntax) = (&analysis.rows[at], analysis.instruction(at).syntax());
        read |= analysis.reads(at);
        written |= super::moves::produced(analysis, at);
        if row.live > analysis.rows[profile.peak_row].live {
            profile.peak_row = at;
        }
        let class = row.effects.class;
        *profile.mix.entry(class).or_default() += 1;
        match (row.memory.filter(|access| access.is_spill()), row.effects.operation, class) {
            // ptxas pads asynchronous copies with `@!PT LDS`.
            _ if row.never_runs() => {}
            (Some(access), ..) if access.is_store => profile.spill_store_bytes += u32::from(access.bytes),
            (Some(access), ..) => profile.spill_load_bytes += u32::from(access.bytes),
            (None, Operation::Load, Class::SharedMemory) => profile.shared_loads += 1,
            (None, Operation::Load, Class::GlobalMemory | Class::GenericMemory | Class::Texture) => {
                profile.global_loads += 1
            }
            _ => {}
        }
        if is_math(class) {
            let is_register =
                |operand: &&str| matches!(operand.trim_start_matches(['-', '|']).as_bytes(), [b'R', b'0'..=b'9', ..]);
            for operand in syntax.operands().skip(1).filter(is_register) {
                profile.operands += 1;
                profile.reused_operands += u32::from(operand.contains(".reuse"));
            }
        }
    }
    profile.measured = analysis.kernel.code.profile.as_ref().map(|measured| measured.sum(rows.iter().copied()));
    let at_top = analysis.rows[header].live_in.only(RegFile::R) - Reg::STACK_POINTER.into();
    profile.carried = at_top & written;
    profile.idle = at_top - written - read;
    profile
}
