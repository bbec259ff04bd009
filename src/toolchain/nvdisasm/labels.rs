//! Label numbers that do not depend on the batch.

use crate::sass::Code;
use std::collections::HashMap;

/// nvdisasm numbers labels across its whole output. Counting from zero in each kernel makes a
/// kernel read the same whatever it was disassembled with.
pub fn renumber(code: &mut Code) {
    let number = |name: &str| name.strip_prefix(".L_x_").or(name.strip_prefix(".L_"))?.parse::<u32>().ok();
    let mut numbers: Vec<u32> = code.labels.iter().filter_map(|label| number(&label.name)).collect();
    numbers.sort_unstable();
    let names: HashMap<u32, String> =
        numbers.iter().enumerate().map(|(rank, &old)| (old, format!(".L_x_{rank}"))).collect();
    let rename = |name: &str| names.get(&number(name)?);
    for label in &mut code.labels {
        label.name = rename(&label.name).unwrap_or(&label.name).clone();
    }
    for instruction in code.instructions.iter_mut().filter(|instruction| instruction.text.contains(".L_")) {
        // A label can also stand inside an operand, as in `32@lo((kernel + .L_x_0@srel))`.
        let is_end = |letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '.' | '_');
        let pieces = instruction.text.split_inclusive(is_end).flat_map(|piece| {
            let name = piece.trim_end_matches(is_end);
            [rename(name).map_or(name, String::as_str), &piece[name.len()..]]
        });
        instruction.text = pieces.collect::<String>().into();
    }
}
