//! The memory descriptor of sm_80 to sm_89. Later code prints it, as `desc[UR4][R2.64]`; here the
//! text usually reads `[R2.64]`, and only the encoding names the pair of uniform registers.

use super::width::Form;
use super::{Doubt, Effects};
use crate::sass::{Reg, RegFile};

/// Six bits name the pair, and the last value is URZ.
const URZ: u64 = 0x3f;
/// In LDGSTS's high word. Without it, the field is an offset into shared memory.
const COPY_HAS_DESCRIPTOR: u64 = 1 << 12;

pub fn add_hidden(form: &Form<'_>, address: &str, effects: &mut Effects) {
    // One field holds either a descriptor or a uniform offset, and an offset is always printed.
    let may_hide = form.arch.is_none_or(|arch| (80..90).contains(&arch.sm));
    if !may_hide || !address.contains(".64") || address.contains("UR") {
        return;
    }
    let Some([low, high]) = form.encoding else {
        effects.doubt = Some(Doubt::HiddenDescriptor);
        return;
    };
    let field = match form.syntax.opcode {
        "LDG" | "LD" => low >> 32,
        "LDGSTS" if high & COPY_HAS_DESCRIPTOR == 0 => URZ,
        _ => high,
    };
    if let Some(first) = Reg::new(RegFile::UR, (field & URZ) as u32).filter(|_| field & URZ != URZ) {
        effects.reads.insert_run(first, 2);
    }
}
