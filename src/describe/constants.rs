//! What a constant operand such as `c[0x0][0x218]` holds.

use super::{glossary, number};
use crate::sass::{Class, Instruction, KernelInfo, class, demangle, parameter_types, shorten, source_bytes};
use std::ops::Range;

const MAX_TYPE: usize = 60;

/// `constant` is the `c[…][…]` in the operand at `position`.
pub fn meaning(constant: &str, position: usize, instruction: &Instruction, info: &KernelInfo) -> Option<String> {
    let (bank, place) = constant.strip_prefix("c[")?.strip_suffix(']')?.split_once(']')?;
    match number(bank)? {
        0 => {}
        3 => return Some("in the bank of __constant__ variables".to_owned()),
        _ => return None,
    }
    let place = place.trim_start().strip_prefix('[')?;
    let (index, offset) = match place.rsplit_once('+') {
        Some((index, offset)) => (index, number(offset)?),
        None => number(place).map_or((place, 0), |offset| ("RZ", offset)),
    };
    if !matches!(index, "RZ" | "URZ") {
        let (start, name) = parameters(info, offset..offset.saturating_add(1)).next()?;
        return Some(format!("{index} bytes past byte {} of {name}", offset - start.start));
    }
    let read = offset..offset.checked_add(source_bytes(instruction, info.arch, position)?)?;
    let slots = info.arch.into_iter().flat_map(glossary::slots);
    let slots = slots.filter(|&(start, bytes, _)| overlap(&(start..start + bytes), &read));
    let parts = parameters(info, read.clone()).map(|(bytes, name)| {
        let first = read.start.max(bytes.start) - bytes.start;
        let last = read.end.min(bytes.end) - bytes.start - 1;
        match first == last {
            true => format!("{name}, byte {first}"),
            false if is_narrow_conversion(instruction) => format!("{name}, from byte {first}"),
            false => format!("{name}, bytes {first}-{last}"),
        }
    });
    let found = slots.map(|(.., meaning)| meaning.to_owned()).chain(parts);
    let found: Vec<String> = found.take(if is_narrow_conversion(instruction) { 1 } else { usize::MAX }).collect();
    if found.is_empty() {
        let is_unrecorded = info.parameters.is_empty() && offset >= first_parameter(info)?;
        return is_unrecorded.then(|| "where the parameters lie. The cubin says which one it is".to_owned());
    }
    Some(found.join("; then "))
}

fn overlap(one: &Range<u32>, other: &Range<u32>) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}

/// It may use less than the word that its operand names.
fn is_narrow_conversion(instruction: &Instruction) -> bool {
    let syntax = instruction.syntax();
    class(syntax.opcode) == Some(Class::Conversion)
        && syntax.modifiers().any(|modifier| modifier.ends_with('8') || modifier.ends_with("16"))
}

/// The place and name of each parameter that `read` touches.
fn parameters(info: &KernelInfo, read: Range<u32>) -> impl Iterator<Item = (Range<u32>, String)> {
    let count = info.parameters.len();
    let places =
        info.parameters.iter().map(|parameter| parameter.offset..parameter.offset.saturating_add(parameter.bytes));
    places.enumerate().filter(move |(_, place)| overlap(place, &read)).map(move |(at, place)| {
        let name = demangle(&info.name);
        let types = parameter_types(&name).filter(|types| types.len() == count);
        let kind = types.map(|types| format!(" ({})", shorten(types[at], MAX_TYPE))).unwrap_or_default();
        (place, format!("parameter {} of {count}{kind}", at + 1))
    })
}

/// The lowest offset that a parameter can have.
fn first_parameter(info: &KernelInfo) -> Option<u32> {
    match info.arch?.sm {
        50..=62 => Some(0x140),
        70..=89 => Some(0x160),
        90 => Some(0x210),
        100..=121 => Some(0x380),
        _ => None,
    }
}
