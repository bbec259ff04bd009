//! The records of `.nv.info` and `.nv.compat`. `cuobjdump -elf` prints them by name.

use super::{Damage, u16_at, u32_at};
use crate::sass::{KernelInfo, Parameter, Version};
use std::collections::HashMap;

const MAX_THREADS: u8 = 0x05;
const PARAM_CBANK: u8 = 0x0a;
const REQUIRED_THREADS: u8 = 0x10;
const FRAME_SIZE: u8 = 0x11;
const MIN_STACK_SIZE: u8 = 0x12;
const KPARAM_INFO: u8 = 0x17;
const MAXREG_COUNT: u8 = 0x1b;
const REGCOUNT: u8 = 0x2f;
pub const INDIRECT_BRANCH_TARGETS: u8 = 0x34;
const CUDA_API_VERSION: u8 = 0x37;
const KPARAM_INFO_V2: u8 = 0x45;
const NUM_BARRIERS: u8 = 0x4c;
const ANNOTATIONS: u8 = 0x55;
/// In `.nv.compat`: the code is for an `a` architecture.
pub const ACCELERATOR_TARGET: u8 = 0x09;

pub struct Attribute<'a> {
    pub id: u8,
    pub value: &'a [u8],
}

/// A record is a format byte, an id, and two bytes: the value itself, or in format 4 its length.
pub fn records(mut bytes: &[u8]) -> Result<Vec<Attribute<'_>>, Damage> {
    let mut records = Vec::new();
    while let Some((head, rest)) = bytes.split_first_chunk::<4>() {
        let split = match head[0] {
            1 => Some((&head[..0], rest)),
            2 => Some((&head[2..3], rest)),
            3 => Some((&head[2..], rest)),
            4 => rest.split_at_checked(usize::from(u16::from_le_bytes([head[2], head[3]]))),
            _ => None,
        };
        let (value, rest) = split.ok_or_else(|| Damage::new("its kernel attributes are damaged"))?;
        records.push(Attribute { id: head[1], value });
        bytes = rest;
    }
    Ok(records)
}

/// What the cubin's own `.nv.info` says of one function.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub registers: Option<u32>,
    pub frame_bytes: Option<u32>,
    /// `u32::MAX` where recursion leaves it open.
    pub stack_bytes: Option<u32>,
}

pub fn usage_by_symbol(records: &[Attribute]) -> HashMap<u32, Usage> {
    let mut usages = HashMap::<u32, Usage>::new();
    for record in records {
        let Some((symbol, value)) = u32_at(record.value, 0).zip(u32_at(record.value, 4)) else { continue };
        let usage = usages.entry(symbol).or_default();
        let field = match record.id {
            REGCOUNT => &mut usage.registers,
            FRAME_SIZE => &mut usage.frame_bytes,
            MIN_STACK_SIZE => &mut usage.stack_bytes,
            _ => continue,
        };
        // CUDA 12 writes a placeholder of zero beside the real stack size.
        *field = (*field).max(Some(value));
    }
    usages
}

/// Fills in what a function's own attributes say.
pub fn describe(records: &[Attribute], info: &mut KernelInfo) {
    let find = |id: u8| records.iter().find(|record| record.id == id).map(|record| record.value);
    info.block_size = find(REQUIRED_THREADS).or(find(MAX_THREADS)).and_then(|sides| {
        let threads = [0, 4, 8].iter().try_fold(1_u32, |threads, &at| threads.checked_mul(u32_at(sides, at)?));
        threads.filter(|&threads| threads > 0)
    });
    info.register_cap = find(MAXREG_COUNT).and_then(|cap| u16_at(cap, 0)).map(u32::from).filter(|&cap| cap > 0);
    info.barriers = find(NUM_BARRIERS).and_then(|count| Some(u32::from(*count.first()?))).or(info.barriers);
    // A linked cubin can hold functions from several releases.
    info.ptxas = find(CUDA_API_VERSION).and_then(|number| release(u32_at(number, 0)?)).or(info.ptxas);
    if let Some(base) = find(PARAM_CBANK).and_then(|bank| u16_at(bank, 4)) {
        info.parameters = records.iter().filter_map(|record| parameter(record, base)).collect();
        info.parameters.sort_by_key(|parameter| parameter.offset);
    }
    info.has_spill_tags = info.ptxas >= Some(Version { major: 12, minor: 6 }) || !spill_offsets(records).is_empty();
}

/// 124 stands for CUDA 12.4.
pub fn release(number: u32) -> Option<Version> {
    (40..1000).contains(&number).then_some(Version { major: (number / 10) as u16, minor: (number % 10) as u16 })
}

fn parameter(record: &Attribute, base: u16) -> Option<Parameter> {
    let bytes = match record.id {
        KPARAM_INFO => u32_at(record.value, 8)? >> 18,
        KPARAM_INFO_V2 => u32::from(u16_at(record.value, 8)?),
        _ => return None,
    };
    Some(Parameter { offset: u32::from(base) + u32::from(u16_at(record.value, 6)?), bytes })
}

/// The addresses of the instructions that ptxas marked as spills or refills, in order.
pub fn spill_offsets(records: &[Attribute]) -> Vec<u32> {
    let mut offsets = Vec::new();
    for record in records.iter().filter(|record| record.id == ANNOTATIONS) {
        let mut at = 0;
        while let Some((kind, word)) = u32_at(record.value, at).zip(u32_at(record.value, at + 4)) {
            let padded = |length: u32| (length as usize).next_multiple_of(4);
            at += match (kind, u32_at(record.value, at + 8)) {
                (1, _) => {
                    offsets.push(word);
                    8
                }
                // `--compiler-annotations` adds remarks on an instruction and on the function.
                (2, Some(length)) => 12 + padded(length),
                (3, _) => 8 + padded(word),
                _ => break,
            };
        }
    }
    offsets.sort_unstable();
    offsets
}
