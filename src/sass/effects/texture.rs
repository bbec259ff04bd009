//! Texture and surface operands. A fetch packs its arguments into two runs of registers and its
//! channels into one or two, so no operand's width can be told without the others.

use super::operand::{Kind, number, registers};
use super::width::Form;
use super::{Effects, access_bytes};
use crate::sass::Syntax;

/// `None` for an unknown geometry.
pub fn effects(form: &Form<'_>) -> Option<Effects> {
    let syntax = &form.syntax;
    let is_scalar = matches!(syntax.opcode, "TEXS" | "TLDS" | "TLD4S");
    let mut effects = Effects::default();

    let per_register = 1 + u32::from(syntax.has("F16"));
    let results = channels(syntax).div_ceil(per_register);
    // Where there are two results, the second operand takes the first two channels.
    let low = results.min(2 / per_register);
    let split = [results - low, low];
    let results = if is_scalar || !form.predates_volta() { &split[..] } else { &[results] };
    let mut results = results.iter();
    let mut sources = sources(form, is_scalar)?.into_iter();

    for operand in syntax.operands() {
        match Kind::of(operand) {
            Kind::Predicate => registers(operand, 1, &mut effects.writes),
            Kind::Register if operand.starts_with('U') => registers(operand, handle(form), &mut effects.reads),
            Kind::Register => match results.next() {
                Some(width) => registers(operand, *width, &mut effects.writes),
                None => registers(operand, sources.next()?.max(1), &mut effects.reads),
            },
            Kind::Other => {}
        }
    }
    Some(effects)
}

/// A handle in uniform registers names a texture and a sampler, but sm_120 loads without the sampler.
fn handle(form: &Form<'_>) -> u32 {
    if form.syntax.opcode == "TLD" && form.arch.is_some_and(|arch| arch.sm >= 120) { 1 } else { 2 }
}

/// The last operand is a mask or a list such as `RGB`, or is left out for all four.
fn channels(syntax: &Syntax<'_>) -> u32 {
    let last = syntax.operands().last().unwrap_or_default();
    let mask = number(last).filter(|mask| (1..=0xf).contains(mask) && syntax.opcode != "TLD4S");
    mask.map(u32::count_ones).or_else(|| named_channels(last)).unwrap_or(4)
}

fn named_channels(names: &str) -> Option<u32> {
    ((1..=4).contains(&names.len()) && names.bytes().all(|name| b"RGBA".contains(&name))).then_some(names.len() as u32)
}

/// The widths of the two source operands.
fn sources(form: &Form<'_>, is_scalar: bool) -> Option<[u32; 2]> {
    let syntax = &form.syntax;
    let count = |names: &[&str]| syntax.modifiers().filter(|modifier| names.contains(modifier)).count() as u32;
    // A gather always names its channel, and blue is spelled like bindless.
    let is_blue = syntax.opcode.starts_with("TLD4") && count(&["R", "G", "A"]) == 0;
    let handle = count(&["B"]).saturating_sub(is_blue.into());
    let geometry = match syntax.opcode {
        "TXQ" => return Some([1 + handle, 0]),
        "TLD4S" => "2D",
        _ => syntax.operands().find(|operand| coordinates(operand).is_some())?,
    };
    let (position, layer) = (coordinates(geometry)?, u32::from(geometry.contains("ARRAY")));
    // An offset for TXD, and a level clamp, share the layer's register when there is one.
    let beside_layer = |modifiers: &[&str]| count(modifiers).min(1 - layer);
    let [first, second] = match syntax.opcode {
        "TXD" => [handle + position + beside_layer(&["AOFFI", "LC"]), 2 * (position - layer)],
        _ => {
            let options = count(&["LL", "LB", "LLA", "LBA", "AOFFI", "DC", "MS"]) + 2 * count(&["PTP"]);
            [position + beside_layer(&["LC"]), handle + options]
        }
    };
    let total = first + second;
    Some(if syntax.opcode == "TLDS" && layer == 1 {
        [1, total - 1]
    } else if is_scalar || syntax.has("SCR") {
        [total.div_ceil(2), total / 2]
    } else if form.arch.is_some_and(|arch| arch.sm < 50) {
        [total.min(4), total.saturating_sub(4)]
    } else {
        [first, second]
    })
}

/// How many coordinates a geometry has, an array's layer included.
pub fn coordinates(geometry: &str) -> Option<u32> {
    match geometry {
        "1D" | "1D_BUFFER" => Some(1),
        "2D" | "ARRAY_1D" | "1D_ARRAY" => Some(2),
        "3D" | "CUBE" | "ARRAY_2D" | "2D_ARRAY" => Some(3),
        "ARRAY_CUBE" => Some(4),
        _ => None,
    }
}

/// A formatted access (`.P`) has a register per channel, and a raw one a size. A compare-and-swap
/// takes both its values in one operand.
pub fn texel(syntax: &Syntax<'_>) -> u32 {
    if syntax.has("P") {
        return syntax.modifiers().find_map(named_channels).unwrap_or(4);
    }
    u32::from(access_bytes(syntax)).div_ceil(4) << u32::from(syntax.has("CAS"))
}
