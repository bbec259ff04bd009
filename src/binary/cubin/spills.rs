//! Spill bytes from a function's tags and encodings, with no disassembly.

use crate::binary::u64_at;
use crate::sass::limits::MAX_SPILL_TAGS;
use crate::sass::{Arch, INSTRUCTION_BYTES, KernelInfo, Spills, Traffic};
use std::collections::HashSet;
use std::ops::Range;

#[derive(Clone, Copy)]
struct Access {
    is_shared: bool,
    traffic: Traffic,
    /// `None` unless it is to local memory, from the stack pointer.
    frame_offset: Option<i32>,
}

impl Access {
    fn frame_words(self) -> Range<i32> {
        let count = self.traffic.bytes().div_ceil(4).cast_signed();
        self.frame_offset.map_or(0..0, |offset| offset.div_euclid(4)..offset.div_euclid(4) + count)
    }
}

/// `tags` are addresses in `code`. `None` where only disassembly can tell.
pub fn tagged(info: &KernelInfo, code: &[u8], tags: &[u32]) -> Option<Spills> {
    if !info.has_spill_tags {
        return (info.frame_bytes == Some(0)).then_some(Spills::default());
    }
    if info.arch?.predates_volta() {
        return tags.is_empty().then_some(Spills::default());
    }
    let mut spills = Spills::default();
    for &address in tags {
        let access = decode(code.get(address as usize..)?)?;
        let total = if access.is_shared { &mut spills.shared } else { &mut spills.local };
        *total = *total + access.traffic;
    }
    let could_be_spill = |access: &Access| !access.is_shared || !spills.shared.is_empty();
    let is_long = code.len() / INSTRUCTION_BYTES >= MAX_SPILL_TAGS + tags.len();
    let accesses = || code.chunks_exact(INSTRUCTION_BYTES).filter_map(decode).filter(could_be_spill).count();
    let may_have_wrapped = is_long && accesses() >= MAX_SPILL_TAGS + tags.len();
    (!may_have_wrapped).then_some(spills)
}

/// Whether analysis would take `info.tagged_spills` as they are. It infers spills where the code contradicts the tags.
pub fn are_settled(info: &KernelInfo, code: &[u8], tags: &[u32]) -> bool {
    let Some(spills) = info.tagged_spills else { return false };
    let accesses = || {
        let instructions = (0_u32..).step_by(INSTRUCTION_BYTES).zip(code.chunks_exact(INSTRUCTION_BYTES));
        instructions.filter_map(|(address, instruction)| Some((address, decode(instruction)?)))
    };
    if !info.has_spill_tags {
        return match info.arch.is_none_or(Arch::predates_volta) {
            true => info.stack_bytes == Some(0),
            false => accesses().all(|(_, access)| access.is_shared),
        };
    }
    if spills.local.is_empty() {
        return true;
    }
    let words = |is_tagged: bool| {
        let wanted = accesses().filter(move |(address, _)| tags.binary_search(address).is_ok() == is_tagged);
        wanted.flat_map(|(_, access)| access.frame_words())
    };
    let slots: HashSet<i32> = words(true).collect();
    let has_no_stack = info.frame_bytes == Some(0) && info.stack_bytes == Some(0);
    !has_no_stack && !words(false).any(|word| slots.contains(&word))
}

/// The opcodes and the fields are those that Mesa's compiler for these GPUs writes, from sm_70.
fn decode(instruction: &[u8]) -> Option<Access> {
    const LDL: u64 = 0x183;
    const LDS: u64 = 0x184;
    const STL: u64 = 0x187;
    const STS: u64 = 0x188;
    const STACK_POINTER: u64 = 1;
    let low = u64_at(instruction, 0)?;
    let opcode = low & 0x1ff;
    if ![LDL, LDS, STL, STS].contains(&opcode) {
        return None;
    }
    let bytes = *[1, 1, 2, 2, 4, 8, 16].get((u64_at(instruction, 8)? >> 9 & 7) as usize)?;
    let is_shared = matches!(opcode, LDS | STS);
    Some(Access {
        is_shared,
        frame_offset: (!is_shared && low >> 24 & 0xff == STACK_POINTER).then_some((low.cast_signed() >> 40) as i32),
        traffic: Traffic::of_access(bytes, matches!(opcode, STL | STS)),
    })
}
