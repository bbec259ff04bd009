//! Finds the running sums of a loop, though the compiler moves them between registers and spill slots.

use super::moves::{Moves, Place, produced};
use crate::analysis::Analysis;
use crate::sass::{Operation, Reg, RegFile, Syntax};
use std::collections::{HashMap, HashSet};

/// A value mixed from more places than this is followed to only so many of them.
const MAX_SOURCES: usize = 16;

/// A value that descends, by sums and scaling alone, from what was in `sources` at the top of the loop.
#[derive(Clone, Default)]
struct Descent {
    sources: Vec<Place>,
    summed: bool,
}

/// Counts the loop's accumulators, in registers, and marks the rows that update them.
/// `rows` is one iteration, in order.
pub fn find(analysis: &Analysis, moves: &Moves, rows: &[usize], accumulating: &mut [bool]) -> u32 {
    let filled =
        |&row: &usize| produced(analysis, row).iter().map(Reg::index).chain(moves.at(row).iter().map(|word| word.to));
    // What the loop never writes is a constant factor, and no sum.
    let mut state: HashMap<Place, Descent> =
        rows.iter().flat_map(filled).map(|source| (source, Descent { sources: vec![source], summed: false })).collect();
    let mut updates: Vec<(usize, Place)> = Vec::new();
    for &row in rows {
        let mut results: Vec<(Place, Descent)> =
            moves.at(row).iter().map(|word| (word.to, state.get(&word.from).cloned().unwrap_or_default())).collect();
        if results.is_empty() {
            let (operands, sums) =
                carrying_operands(analysis.rows[row].effects.operation, &analysis.instruction(row).syntax());
            for (step, to) in produced(analysis, row).only(RegFile::R).iter().enumerate() {
                let mut descent = Descent { sources: Vec::new(), summed: sums };
                for operand in operands.iter().filter_map(|first| state.get(&(first.index() + step))) {
                    let fresh =
                        Vec::from_iter(operand.sources.iter().filter(|source| !descent.sources.contains(source)));
                    descent.sources.extend(fresh);
                    descent.summed |= operand.summed;
                }
                descent.sources.truncate(MAX_SOURCES);
                updates.extend(descent.sources.iter().map(|&source| (row, source)));
                results.push((to.index(), descent));
            }
        }
        let may_skip = analysis.rows[row].guard.is_some();
        state.extend(results.into_iter().filter(|(_, descent)| !may_skip || !descent.sources.is_empty()));
    }

    // An accumulator feeds itself, perhaps through others. Peel off what feeds nothing or is fed by nothing.
    state.retain(|_, descent| descent.summed);
    loop {
        let feeding: HashSet<Place> = state
            .values()
            .flat_map(|descent| &descent.sources)
            .copied()
            .filter(|source| state.contains_key(source))
            .collect();
        let before = state.len();
        state.retain(|place, descent| {
            feeding.contains(place) && descent.sources.iter().any(|source| feeding.contains(source))
        });
        if state.len() == before {
            break;
        }
    }
    updates.iter().filter(|(_, source)| state.contains_key(source)).for_each(|&(row, _)| accumulating[row] = true);
    state.len() as u32
}

/// The operands through which a sum can pass, likeliest first, and whether the instruction adds to it.
fn carrying_operands(operation: Operation, syntax: &Syntax<'_>) -> (Vec<Reg>, bool) {
    let register = |operand: &str| Reg::parse(operand.trim_matches(['-', '|']).split(['.', '|']).next()?);
    let general =
        |position: usize| syntax.operands().nth(position).and_then(register).filter(|reg| reg.file() == RegFile::R);
    let (positions, sums): (&[usize], bool) = match operation {
        Operation::MultiplyAdd => (&[3, 1, 2], true),
        Operation::Add => (&[1, 2], true),
        Operation::Multiply => (&[1, 2], false),
        Operation::SumOfProducts => (&[3], true),
        Operation::WarpgroupMma => return (Vec::from_iter((1..6).rev().find_map(general)), true),
        _ => (&[], false),
    };
    (positions.iter().filter_map(|&position| general(position)).collect(), sums)
}
