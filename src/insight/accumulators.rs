//! Finds the running sums of a loop, though the compiler moves them between registers and spill slots.

use super::moves::{Moves, Place, produced};
use crate::analysis::Analysis;
use crate::sass::{Class, Reg, RegFile, Syntax, class};
use std::collections::{HashMap, HashSet};

/// A value that descends, by sums and scaling alone, from what was in `source` at the top of the loop.
#[derive(Clone, Copy)]
struct Descent {
    source: Place,
    summed: bool,
}

/// Counts the loop's accumulators, in registers, and marks the rows that update them.
/// `rows` is one iteration, in order.
pub fn find(analysis: &Analysis, moves: &Moves, rows: &[usize], accumulating: &mut [bool]) -> u32 {
    let filled = |&row: &usize| produced(analysis, row).iter().map(Reg::index).chain(moves.at(row).map(|(to, _)| to));
    // What the loop never writes is a constant factor, and no sum.
    let mut state: HashMap<Place, Descent> =
        rows.iter().flat_map(filled).map(|source| (source, Descent { source, summed: false })).collect();
    let mut updates: Vec<(usize, Place)> = Vec::new();
    for &row in rows {
        let mut results: Vec<(Place, Option<Descent>)> =
            moves.at(row).map(|(to, from)| (to, state.get(&from).copied())).collect();
        if results.is_empty() {
            let (operands, sums) = carrying_operands(&analysis.instruction(row).syntax());
            for (step, to) in produced(analysis, row).only(RegFile::R).iter().enumerate() {
                let known = operands
                    .iter()
                    .filter_map(|first| state.get(&(first.index() + step)).map(|found| (first.index() + step, *found)));
                let best = known.rev().max_by_key(|(from, descent)| (*from == to.index(), descent.summed));
                updates.extend(best.map(|(_, descent)| (row, descent.source)));
                results
                    .push((to.index(), best.map(|(_, descent)| Descent { summed: descent.summed || sums, ..descent })));
            }
        }
        for (place, descent) in results {
            match descent {
                Some(descent) => _ = state.insert(place, descent),
                None if analysis.rows[row].guard.is_some() => {}
                None => _ = state.remove(&place),
            }
        }
    }

    // An accumulator comes back to where it started, perhaps after passing through other places.
    let is_accumulator = |&start: &Place| {
        let (mut place, mut summed) = (start, false);
        for _ in 0..state.len() {
            let Some(descent) = state.get(&place) else { return false };
            (place, summed) = (descent.source, summed || descent.summed);
            if place == start || state.get(&place).is_some_and(|next| next.source == place) {
                break;
            }
        }
        place == start && summed
    };
    let found: HashSet<Place> = state.keys().copied().filter(is_accumulator).collect();
    updates.iter().filter(|(_, source)| found.contains(source)).for_each(|&(row, _)| accumulating[row] = true);
    found.len() as u32
}

/// The operands through which a sum can pass, likeliest first, and whether the instruction adds to it.
fn carrying_operands(syntax: &Syntax<'_>) -> (Vec<Reg>, bool) {
    let register = |operand: &str| Reg::parse(operand.trim_matches(['-', '|']).split(['.', '|']).next()?);
    let general =
        |position: usize| syntax.operands().nth(position).and_then(register).filter(|reg| reg.file() == RegFile::R);
    let (positions, sums): (&[usize], bool) = match syntax.opcode.trim_end_matches("32I").trim_end_matches("_V2") {
        "FFMA" | "DFMA" | "HFMA2" | "FFMA2" => (&[3, 1, 2], true),
        "FADD" | "DADD" | "HADD2" | "FADD2" => (&[1, 2], true),
        "FMUL" | "DMUL" | "HMUL2" | "FMUL2" => (&[1, 2], false),
        "IDP" => (&[3], true),
        opcode if opcode.ends_with("GMMA") => return (Vec::from_iter((1..6).rev().find_map(general)), true),
        opcode if opcode.ends_with("MMA") && class(opcode) == Some(Class::Tensor) => (&[3], true),
        _ => (&[], false),
    };
    (positions.iter().filter_map(|&position| general(position)).collect(), sums)
}
