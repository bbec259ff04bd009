//! Holds liveness against two methods that share nothing with it: running random programs, and
//! searching their paths one register at a time.

use crate::analysis::testing::{analyse, reg};
use crate::analysis::{Analysis, Row};
use crate::sass::{Condition, Flow, Predicate, Reg};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::collections::HashMap;

const FUNCTION_ROWS: usize = 12;

/// Branches go anywhere in their function, which makes irreducible loops; calls can recurse.
fn function(index: usize, functions: usize, guarded: bool) -> impl Strategy<Value = Vec<String>> {
    let row = (0..12_u8, 4..9_u8, 4..9_u8, 0..3_u8, 0..FUNCTION_ROWS, 0..12_u8).prop_map(
        move |(kind, a, b, p, to, guard)| {
            let target = 16 * (index * FUNCTION_ROWS + to);
            let text = match kind {
                0..=2 => format!("MOV R{a}, 0x1"),
                3 | 4 => format!("IADD3 R{a}, R{b}, 0x1, RZ"),
                5 => format!("STS [R{a}], R{b}"),
                6 => format!("ISETP.NE.AND P{p}, PT, R{a}, RZ, PT"),
                7 | 8 if guarded => format!("BRA {target:#x}"),
                9 if guarded => format!("BRA P{p}, {target:#x}"),
                7..=9 => format!("BRA.DIV {target:#x}"),
                _ if functions > 1 => format!("CALL.REL.NOINC `(f{})", 1 + to % (functions - 1)),
                _ => "NOP".to_owned(),
            };
            if guarded && guard < 6 {
                format!("@{}P{} {text}", ["", "!"][usize::from(guard % 2)], guard / 2)
            } else {
                text
            }
        },
    );
    prop::collection::vec(row, FUNCTION_ROWS - 1).prop_map(move |mut rows| {
        rows.push(if index == 0 { "EXIT" } else { "RET.REL.NODEC R20 0x0" }.to_owned());
        rows[0] = format!("f{index}: {}", rows[0]);
        rows
    })
}

fn program(functions: usize, guarded: bool) -> impl Strategy<Value = String> {
    let bodies: Vec<_> = (0..functions).map(|index| function(index, functions, guarded)).collect();
    bodies.prop_map(|bodies| bodies.concat().join("; "))
}

/// Runs one thread, and returns a row that hid a value between its write and a read.
fn hidden_value(analysis: &Analysis, coins: &[bool]) -> Option<(usize, Reg)> {
    let mut coins = coins.iter().copied().cycle();
    let mut predicates: HashMap<Reg, bool> = HashMap::new();
    let mut written_at: HashMap<Reg, usize> = HashMap::new();
    // Each step's row, and the steps at which the calls around it were made.
    let mut trace: Vec<(usize, Vec<usize>)> = Vec::new();
    let (mut at, mut stack) = (0, Vec::new());
    for step in 0..200 {
        let row: &Row = &analysis.rows[at];
        trace.push((at, stack.clone()));
        let coin = coins.next().unwrap();
        let mut holds = |predicate: Predicate| {
            *predicates.entry(predicate.reg.unwrap()).or_insert_with(|| coins.next().unwrap()) != predicate.negated
        };
        let runs = row.guard.is_none_or(&mut holds);
        let taken = match row.condition {
            Condition::Always => runs,
            Condition::Operand(predicate) => runs && holds(predicate),
            Condition::Other => runs && coin,
        };
        let reads = if runs { row.effects.reads } else { row.guard.unwrap().reg.unwrap().into() };
        for read in reads.iter() {
            for (between, calls) in &trace[written_at.get(&read).copied().unwrap_or(step)..] {
                // A callee shows what only its caller needs for one site, so that site must be the only one.
                let is_only_site = |call: &usize| {
                    let callee = analysis.calls[&trace[*call].0].callee.unwrap();
                    analysis.functions[callee].call_sites.len() == 1
                };
                let must_show = stack.starts_with(calls) || calls.iter().all(is_only_site);
                if must_show && !analysis.rows[*between].occupied.contains(read) {
                    return Some((*between, read));
                }
            }
        }
        for written in row.effects.writes.iter().filter(|_| runs) {
            written_at.insert(written, step);
            predicates.remove(&written);
        }
        at = match row.flow {
            _ if !taken => at + 1,
            Flow::Jump => row.targets[0],
            Flow::Call => {
                stack.push(step);
                row.targets[0]
            }
            Flow::Return => trace[stack.pop()?].0 + 1,
            Flow::Exit => return None,
            _ => at + 1,
        };
    }
    None
}

/// Whether a row that `is_goal` can be reached from `start` by `next`, going through no row that `blocks`.
fn reaches(
    start: Vec<usize>,
    next: impl Fn(usize) -> Vec<usize>,
    is_goal: impl Fn(usize) -> bool,
    blocks: impl Fn(usize) -> bool,
) -> bool {
    let (mut work, mut seen) = (start, std::collections::HashSet::new());
    while let Some(row) = work.pop() {
        if is_goal(row) {
            return true;
        }
        if seen.insert(row) && !blocks(row) {
            work.extend(next(row));
        }
    }
    false
}

/// Liveness by its plain definition, where no guarded write ends a range.
fn plainly_live(analysis: &Analysis, row: usize, reg: Reg) -> bool {
    let writes = |row: usize| analysis.rows[row].effects.writes.contains(reg);
    let reads = |row: usize| analysis.rows[row].effects.reads.contains(reg);
    let before = |row: usize| analysis.predecessors(row).collect::<Vec<_>>();
    reaches(
        vec![row],
        |row| analysis.successors(row).collect(),
        reads,
        |row| writes(row) && analysis.rows[row].guard.is_none(),
    ) && reaches(before(row), before, writes, |_| false)
}

fn rows_and_registers(analysis: &Analysis) -> impl Iterator<Item = (usize, Reg)> {
    let rows = (0..analysis.rows.len()).filter(|&row| analysis.rows[row].reachable);
    rows.flat_map(|row| ["R4", "R5", "R6", "R7", "R8", "P0", "P1"].map(|name| (row, reg(name))))
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_run_reads_a_value_that_was_shown_dead(
        source in (1..4_usize).prop_flat_map(|functions| program(functions, true)),
        runs in prop::collection::vec(prop::collection::vec(any::<bool>(), 31), 6),
    ) {
        let analysis = analyse(&source);
        for coins in runs {
            prop_assert_eq!(hidden_value(&analysis, &coins), None);
        }
    }

    #[test]
    fn without_guards_it_is_exactly_the_plain_definition(source in program(1, false)) {
        let analysis = analyse(&source);
        for (row, reg) in rows_and_registers(&analysis) {
            prop_assert_eq!(analysis.rows[row].live_in.contains(reg), plainly_live(&analysis, row, reg), "{} at {}", reg, row);
        }
    }

    #[test]
    fn guards_only_ever_tighten_it(source in program(1, true)) {
        let analysis = analyse(&source);
        for (row, reg) in rows_and_registers(&analysis) {
            prop_assert!(!analysis.rows[row].live_in.contains(reg) || plainly_live(&analysis, row, reg), "{} at {}", reg, row);
        }
    }

    #[test]
    fn a_row_is_in_a_loop_only_if_it_can_reach_itself(source in program(1, true)) {
        let analysis = analyse(&source);
        let next = |row: usize| analysis.successors(row).collect::<Vec<_>>();
        for (at, row) in analysis.rows.iter().enumerate() {
            if let Some(id) = row.innermost_loop {
                let header = analysis.loops[id].header;
                prop_assert!(reaches(next(at), next, |row| row == at, |_| false));
                prop_assert!(at == header || !reaches(vec![0], next, |row| row == at, |row| row == header));
            }
        }
    }
}
