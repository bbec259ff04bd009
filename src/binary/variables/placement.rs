//! Where ptxas put each PTX register, from `.nv_debug_info_reg_sass`.

use crate::binary::elf::Elf;
use crate::binary::u32_at;
use crate::sass::{Reg, RegFile};
use std::collections::HashMap;

/// A PTX register, or one word of it, in a SASS register.
#[derive(PartialEq)]
pub struct Placement<'a> {
    pub ptx: &'a [u8],
    pub reg: Reg,
    /// The instruction that writes it, or the first of a block.
    pub first: u32,
    /// Inclusive. This instruction may itself overwrite it.
    pub last: u32,
}

/// By function name. `None` for a damaged section.
pub fn read<'a>(elf: &Elf<'a>) -> Option<HashMap<&'a [u8], Vec<Placement<'a>>>> {
    let mut functions = HashMap::<_, Vec<_>>::new();
    let mut bytes = elf.section(super::PLACEMENT_SECTION)?.data;
    while !bytes.is_empty() {
        let (function, mut placements) = (string(&mut bytes)?, Vec::new());
        for _ in 0..word(&mut bytes)? {
            let (_word_index, ptx) = (word(&mut bytes)?, string(&mut bytes)?);
            let (place, first, last) = (word(&mut bytes)?, word(&mut bytes)?, word(&mut bytes)?);
            placements.extend(register(place).map(|reg| Placement { ptx, reg, first, last }));
        }
        // The linker keeps one copy of a template, and nothing says whose table describes it.
        if functions.get(function).is_some_and(|earlier| *earlier != placements) {
            placements.clear();
        }
        functions.insert(function, placements);
    }
    Some(functions)
}

/// The high byte is a class. Those left out are places in local memory.
fn register(place: u32) -> Option<Reg> {
    let number = place & 0xff_ffff;
    match place >> 24 {
        2 => Reg::new(RegFile::P, number),
        // 16-bit halves are numbered apart.
        4 => Reg::new(RegFile::R, number / 2),
        5 => Reg::new(RegFile::R, number),
        9 => Reg::new(RegFile::UP, number),
        10 => Reg::new(RegFile::UR, number / 2),
        11 => Reg::new(RegFile::UR, number),
        _ => None,
    }
}

fn word(bytes: &mut &[u8]) -> Option<u32> {
    u32_at(bytes.split_off(..4)?, 0)
}

fn string<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = memchr::memchr(0, bytes)?;
    bytes.split_off(..=length)?.get(..length)
}
