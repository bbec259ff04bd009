//! Spill bytes from a function's tags and encodings, with no disassembly.

use crate::binary::u64_at;
use crate::sass::limits::MAX_SPILL_TAGS;
use crate::sass::{KernelInfo, Spills, Traffic};

const INSTRUCTION_BYTES: usize = 16;

#[derive(Clone, Copy)]
struct Access {
    is_shared: bool,
    traffic: Traffic,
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

/// The opcodes and the size field are those that Mesa's compiler for these GPUs writes, from sm_70.
fn decode(instruction: &[u8]) -> Option<Access> {
    const LDL: u64 = 0x183;
    const LDS: u64 = 0x184;
    const STL: u64 = 0x187;
    const STS: u64 = 0x188;
    let opcode = u64_at(instruction, 0)? & 0x1ff;
    if ![LDL, LDS, STL, STS].contains(&opcode) {
        return None;
    }
    let bytes = *[1, 1, 2, 2, 4, 8, 16].get((u64_at(instruction, 8)? >> 9 & 7) as usize)?;
    Some(Access {
        is_shared: matches!(opcode, LDS | STS),
        traffic: Traffic::of_access(bytes, matches!(opcode, STL | STS)),
    })
}
