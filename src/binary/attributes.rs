//! The one decoder of `.nv.info` and `.nv.compat` records, whether they come from a cubin or from
//! nvdisasm's listing of one. `cuobjdump -elf` prints them by name.

use super::{Damage, u16_at, u32_at};
use crate::sass::{Arch, Code, DynamicShared, KernelInfo, Parameter, Version};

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
const VRC_CTA_INIT_COUNT: u8 = 0x4a;
const NUM_BARRIERS: u8 = 0x4c;
const ANNOTATIONS: u8 = 0x55;
/// In `.nv.compat`: the code is for an `a` architecture.
pub const ACCELERATOR_TARGET: u8 = 0x09;

const HEAD_BYTES: usize = 4;
const FORMAT_WITH_LENGTH: u8 = 4;
const FIRST_TO_TAG_SPILLS: Version = Version { major: 12, minor: 6 };
/// From sm_90, a linked kernel's shared section begins with the driver's part.
const RESERVED_SHARED_BYTES: u64 = 1024;

pub struct Attribute<'a> {
    pub id: u8,
    pub value: &'a [u8],
}

impl<'a> Attribute<'a> {
    /// A record is a format byte, an id, and two bytes: the value itself, or the length of what follows.
    pub fn of(record: &'a [u8]) -> Option<Self> {
        let value = match *record.first()? {
            1 => &[],
            2 => record.get(2..3)?,
            3 => record.get(2..HEAD_BYTES)?,
            FORMAT_WITH_LENGTH => record.get(HEAD_BYTES..)?,
            _ => return None,
        };
        Some(Self { id: *record.get(1)?, value })
    }

    /// For a record of the cubin's own `.nv.info`, the index of the function that it is about.
    pub fn symbol(&self) -> Option<u32> {
        u32_at(self.value, 0).filter(|_| matches!(self.id, REGCOUNT | FRAME_SIZE | MIN_STACK_SIZE))
    }
}

pub fn records(mut section: &[u8]) -> Result<Vec<Attribute<'_>>, Damage> {
    let damaged = || Damage::new("its kernel attributes are damaged");
    let mut records = Vec::new();
    while let Some(&[format, _, low, high]) = section.first_chunk() {
        let length = if format == FORMAT_WITH_LENGTH { u16::from_le_bytes([low, high]) } else { 0 };
        let (record, rest) = section.split_at_checked(HEAD_BYTES + usize::from(length)).ok_or_else(damaged)?;
        records.push(Attribute::of(record).ok_or_else(damaged)?);
        section = rest;
    }
    Ok(records)
}

/// What the cubin's own `.nv.info` says of one function.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    registers: Option<u32>,
    frame_bytes: Option<u32>,
    stack_bytes: Option<u32>,
}

impl Usage {
    pub fn note(&mut self, record: &Attribute) {
        let field = match record.id {
            REGCOUNT => &mut self.registers,
            FRAME_SIZE => &mut self.frame_bytes,
            MIN_STACK_SIZE => &mut self.stack_bytes,
            _ => return,
        };
        // CUDA 12 writes a placeholder of zero beside the real stack size.
        *field = (*field).max(u32_at(record.value, 4));
    }

    /// What `info` already holds stands where this says nothing.
    pub fn describe(self, info: &mut KernelInfo) {
        info.registers = self.registers.or(info.registers);
        info.frame_bytes = self.frame_bytes;
        // Recursion leaves the size open, which is written as all ones.
        info.stack_bytes = self.stack_bytes.or(info.stack_bytes).filter(|&bytes| bytes != u32::MAX);
    }
}

/// Fills in what a function's own records say. What `info` already holds stands where they say nothing.
pub fn describe(records: &[Attribute], info: &mut KernelInfo) {
    let find = |id: u8| records.iter().find(|record| record.id == id).map(|record| record.value);
    info.block_size = find(REQUIRED_THREADS).or(find(MAX_THREADS)).and_then(threads);
    info.register_cap = find(MAXREG_COUNT).and_then(|cap| u16_at(cap, 0)).map(u32::from).filter(|&cap| cap > 0);
    if let Some(&[count, ..]) = find(NUM_BARRIERS) {
        info.barriers = Some(count.into());
    }
    if let Some(&[count, ..]) = find(VRC_CTA_INIT_COUNT) {
        info.virtual_resources = Some(count.into());
    }
    // A linked cubin can hold functions from several releases.
    info.ptxas = find(CUDA_API_VERSION).and_then(|number| release(u32_at(number, 0)?)).or(info.ptxas);
    if let Some(base) = find(PARAM_CBANK).and_then(|bank| u16_at(bank, 4)) {
        info.parameters = records.iter().filter_map(|record| parameter(record, base)).collect();
        info.parameters.sort_by_key(|parameter| parameter.offset);
    }
    info.has_spill_tags = info.ptxas >= Some(FIRST_TO_TAG_SPILLS) || !Annotations::of(records).spills.is_empty();
}

fn threads(sides: &[u8]) -> Option<u32> {
    let threads = u32_at(sides, 0)?.checked_mul(u32_at(sides, 4)?)?.checked_mul(u32_at(sides, 8)?)?;
    (threads > 0).then_some(threads)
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

/// The kernel's own part of a shared memory section of this size.
pub fn static_shared_bytes(section_bytes: u64, arch: Option<Arch>, is_linked: bool) -> Option<u32> {
    let has_reserve = is_linked && arch.is_some_and(|arch| arch.sm >= 90) && section_bytes >= RESERVED_SHARED_BYTES;
    let reserve = if has_reserve { RESERVED_SHARED_BYTES } else { 0 };
    (section_bytes - reserve).try_into().ok()
}

/// Where a module declares dynamic shared memory, ptxas gives each of its kernels a shared section that ends
/// where that can start. `alignment` is `None` for a kernel with no such section.
pub fn dynamic_shared(alignment: Option<u64>, is_linked: bool) -> DynamicShared {
    const DYNAMIC_ALIGNMENT: u64 = 16;
    if is_linked && alignment < Some(DYNAMIC_ALIGNMENT) { DynamicShared::Unused } else { DynamicShared::Possible }
}

/// What ptxas notes on single instructions.
#[derive(Default)]
pub struct Annotations {
    /// The addresses of spills and refills, in order.
    pub spills: Vec<u32>,
    /// `--compiler-annotations` adds text, which nvdisasm does not list byte for byte.
    pub has_remarks: bool,
}

impl Annotations {
    pub fn of(records: &[Attribute]) -> Self {
        let mut annotations = Self::default();
        for record in records.iter().filter(|record| record.id == ANNOTATIONS) {
            annotations.read(record.value);
        }
        annotations.spills.sort_unstable();
        annotations
    }

    fn read(&mut self, value: &[u8]) {
        const SPILL: u32 = 1;
        const REMARK_ON_INSTRUCTION: u32 = 2;
        const REMARK_ON_FUNCTION: u32 = 3;
        let padded = |length: u32| (length as usize).next_multiple_of(4);
        let mut at = 0;
        while let Some((kind, word)) = u32_at(value, at).zip(u32_at(value, at + 4)) {
            self.has_remarks |= kind != SPILL;
            match (kind, u32_at(value, at + 8)) {
                (SPILL, _) => {
                    self.spills.push(word);
                    at += 8;
                }
                (REMARK_ON_INSTRUCTION, Some(length)) => at += 12 + padded(length),
                (REMARK_ON_FUNCTION, _) => at += 8 + padded(word),
                _ => break,
            }
        }
    }

    pub fn tag(&self, code: &mut Code) {
        for instruction in &mut code.instructions {
            instruction.spill_tag |= self.spills.binary_search(&instruction.address).is_ok();
        }
    }
}
