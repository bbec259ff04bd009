//! Before sm_70, SYNC, BRK and CONT name no target: they go where an earlier SSY, PBK or PCNT said.

use super::{Row, entries, successors};
use crate::sass::{Flow, Token};

/// One entry of the hardware's stack. Paths share their common tail.
#[derive(Clone, Copy)]
struct Frame {
    token: Token,
    target: usize,
    below: Option<usize>,
}

/// Follows every path with the stack that it would have. The compiler gives each row one stack.
pub fn resolve(rows: &mut [Row]) {
    let mut frames: Vec<Frame> = Vec::new();
    let mut seen = vec![false; rows.len()];
    let mut work: Vec<(usize, Option<usize>)> = entries(rows).into_iter().rev().map(|entry| (entry, None)).collect();
    // The cases of a jump table with no list inherit the stack of the table before them.
    let mut at_tables: Vec<(usize, Option<usize>)> = Vec::new();
    let mut unvisited = 0..rows.len();
    loop {
        let Some((row, mut top)) = work.pop().or_else(|| {
            let orphan = unvisited.find(|&row| !seen[row])?;
            Some((orphan, at_tables.iter().filter(|(table, _)| *table < orphan).max().and_then(|&(_, top)| top)))
        }) else {
            return;
        };
        if seen[row] {
            continue;
        }
        seen[row] = true;
        match (rows[row].flow, rows[row].targets.first().copied()) {
            (Flow::Push(token), Some(target)) => {
                frames.push(Frame { token, target, below: top });
                top = Some(frames.len() - 1);
            }
            (Flow::Pop(token), _) => {
                let mut stack = std::iter::successors(top.map(|at| frames[at]), |frame| Some(frames[frame.below?]));
                if let Some(frame) = stack.find(|frame| frame.token == token) {
                    rows[row].targets = Box::new([frame.target]);
                    work.push((frame.target, frame.below));
                }
                work.extend((rows[row].falls_through() && row + 1 < rows.len()).then_some((row + 1, top)));
                continue;
            }
            (Flow::IndirectJump, None) => at_tables.push((row, top)),
            _ => {}
        }
        work.extend(successors(rows, row).map(|next| (next, top)));
    }
}
