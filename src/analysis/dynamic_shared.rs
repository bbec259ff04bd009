//! Whether a kernel uses shared memory beyond its static size. No cubin records how much a launch gives it.

use super::Row;
use super::memory::immediate;
use crate::sass::{Class, DynamicShared, Instruction, Kernel, Operation, Reg, Syntax};

/// From sm_90, shared addresses count the driver's part.
const RESERVED_BYTES: i64 = 1024;
/// More than any multiprocessor has, so a larger constant is no offset.
const MAX_OFFSET: i64 = 1 << 19;

/// Settles what the headers left open.
pub fn usage(kernel: &Kernel, rows: &[Row]) -> DynamicShared {
    let info = &kernel.info;
    let (DynamicShared::Possible, Some(static_bytes)) = (info.dynamic_shared, info.shared_bytes) else {
        return info.dynamic_shared;
    };
    let running = || rows.iter().zip(&kernel.code.instructions).filter(|(row, _)| row.reachable && !row.never_runs());
    let is_used = if static_bytes == 0 {
        running().any(|(row, instruction)| touches_shared(kernel, row, instruction))
    } else {
        let reserved = if info.arch.is_some_and(|arch| arch.sm >= 90) { RESERVED_BYTES } else { 0 };
        highest_shared_offset(running()) >= Some(reserved + i64::from(static_bytes))
    };
    if is_used { DynamicShared::Used } else { DynamicShared::Unused }
}

fn touches_shared(kernel: &Kernel, row: &Row, instruction: &Instruction) -> bool {
    // A generic pointer to it starts from the window's base.
    instruction.reads_shared_window(kernel.info.arch) || addresses_shared(row, &instruction.syntax())
}

fn addresses_shared(row: &Row, syntax: &Syntax<'_>) -> bool {
    let is_copy_to_shared = matches!(syntax.opcode, "LDGSTS" | "UTMALDG" | "UTMASTG" | "UBLKCP" | "SYNCS");
    row.effects.class == Class::SharedMemory || is_copy_to_shared
}

/// Dynamic shared memory starts where the static part ends, and that offset is a constant in every address
/// of it. This follows, in the order of the rows, the constant part of each register's value.
fn highest_shared_offset<'a>(rows: impl Iterator<Item = (&'a Row, &'a Instruction)>) -> Option<i64> {
    let mut constants = [0_i64; Reg::COUNT];
    let mut highest = None;
    for (row, instruction) in rows {
        let syntax = instruction.syntax();
        let part = |operand: &str| match immediate(operand) {
            Some(number) => i64::from(number),
            None => operand.split('.').next().and_then(Reg::parse).map_or(0, |reg| constants[reg.index()]),
        };
        if addresses_shared(row, &syntax) {
            let address = syntax.operands().find_map(|operand| operand.strip_prefix('[')?.strip_suffix(']'));
            let offset = address.map(|terms| terms.split('+').map(part).sum::<i64>());
            highest = highest.max(offset.filter(|&offset| offset < MAX_OFFSET));
        }
        let sources: Vec<&str> = syntax.operands().skip(1).filter(|operand| !operand.contains('P')).collect();
        let constant = match (row.effects.operation, syntax.opcode, &sources[..]) {
            (Operation::Copy, _, [source, ..]) | (Operation::IntegerMultiplyAdd, _, [_, _, source]) => part(source),
            (_, "LEA" | "ULEA", [_, base, _]) => part(base),
            (_, "IADD" | "IADD3" | "UIADD3" | "VIADD", terms) => terms.iter().map(|term| part(term)).sum(),
            _ => 0,
        };
        for reg in row.effects.writes.iter() {
            constants[reg.index()] = if constant.abs() < MAX_OFFSET { constant } else { 0 };
        }
    }
    highest
}
