//! Finding the cursor's place again in a new build of its kernel.

use crate::sass::Code;
use xxhash_rust::xxh3::xxh3_64;

/// Rows compared on each side.
const REACH: isize = 8;
/// More than the neighbours' opcodes alone can score, and less than they do when their operands match too.
/// So the source line decides when the code has changed, and the code when only line numbers have.
const SAME_LINE: usize = 24;
const SAME_OPCODE: usize = 6;

/// The row of `new` that is most like `row` of `old`. Neither is empty.
pub fn corresponding_row(old: &Code, row: usize, new: &Code) -> usize {
    let hashes = |instruction: &crate::sass::Instruction| {
        (xxh3_64(instruction.syntax().opcode.as_bytes()), xxh3_64(instruction.text.as_bytes()))
    };
    let around: Vec<(isize, (u64, u64))> = (-REACH..=REACH)
        .filter_map(|offset| Some((offset, hashes(old.instructions.get(row.checked_add_signed(offset)?)?))))
        .collect();
    let candidates: Vec<(u64, u64)> = new.instructions.iter().map(hashes).collect();
    let (opcode, line) = (hashes(&old.instructions[row]).0, old.location(row));
    let expected = row * new.instructions.len() / old.instructions.len();

    let likeness = |candidate: usize| {
        let neighbours = around.iter().filter_map(|&(offset, (opcode, text))| {
            let other = candidates.get(candidate.checked_add_signed(offset)?)?;
            Some(usize::from(other.0 == opcode) + 2 * usize::from(other.1 == text))
        });
        let same_line = line.zip(new.location(candidate)).is_some_and(|(a, b)| a.line == b.line && a.file == b.file);
        neighbours.sum::<usize>()
            + SAME_LINE * usize::from(same_line)
            + SAME_OPCODE * usize::from(candidates[candidate].0 == opcode)
    };
    let best = (0..candidates.len()).max_by_key(|&row| (likeness(row), std::cmp::Reverse(row.abs_diff(expected))));
    best.unwrap_or(0)
}
