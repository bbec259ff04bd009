//! DWARF line programs, with NVIDIA's extension for inlined calls.

mod callers;

use super::elf::{Elf, Section};
use super::{Damage, u64_at};
use crate::sass::limits::{MAX_INLINE_DEPTH, MAX_PATH_BYTES};
use crate::sass::{Code, Location, LocationId, printable};
use gimli::{AttributeValue, DebugLine, DebugLineOffset, EndianSlice, LineInstruction, LittleEndian, Reader};
use std::collections::HashMap;
use std::sync::Arc;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
type Header<'a> = gimli::LineProgramHeader<Bytes<'a>>;

/// Its first operand numbers the row of the call within the sequence, from 1; 0 leaves inlined code.
/// The second is the offset of the inlined function's symbol in `.debug_str`.
const INLINED_CALL: gimli::DwLne = gimli::DwLne(0x90);
/// One byte can make a row. This is a row for each instruction of a 256 MiB cubin.
const MAX_ROWS: usize = 1 << 24;
const MAX_SYMBOL_BYTES: usize = 1 << 16;

#[derive(Hash)]
pub struct Row {
    address: u32,
    pub file: Option<Arc<str>>,
    /// Zero where the code has no line, as after the end of a sequence.
    pub line: u32,
    /// An earlier row of the same section.
    caller: Option<usize>,
    function: Option<Arc<str>>,
}

struct Symbols<'a> {
    strings: &'a [u8],
    read: HashMap<u64, Option<Arc<str>>>,
}

impl Symbols<'_> {
    fn at(&mut self, offset: u64) -> Option<Arc<str>> {
        let read = || {
            let symbol = std::ffi::CStr::from_bytes_until_nul(self.strings.get(offset as usize..)?).ok()?.to_bytes();
            (1..=MAX_SYMBOL_BYTES).contains(&symbol.len()).then(|| printable(symbol).into())
        };
        self.read.entry(offset).or_insert_with(read).clone()
    }
}

/// The rows of each code section.
#[derive(Default)]
pub struct Lines {
    rows: HashMap<usize, Vec<Row>>,
    count: usize,
}

impl Lines {
    /// A damaged table yields the sequences before the damage: the code is still worth showing.
    /// Only one that is past a limit is refused.
    pub fn read(elf: &Elf, name: &[u8]) -> Result<Self, Damage> {
        let mut lines = Self::default();
        let Some(section) = elf.section(name) else { return Ok(lines) };
        let bytes = relocated(elf, section);
        let strings = elf.section(b".debug_str").map_or(&[][..], |section| section.data);
        let mut symbols = Symbols { strings, read: HashMap::new() };
        let (programs, mut offset) = (DebugLine::new(&bytes, LittleEndian), 0);
        while let Ok(program) = programs.program(DebugLineOffset(offset), 8, None, None) {
            let header = program.header();
            lines.run(header, &mut symbols)?;
            offset += usize::from(header.format().initial_length_size()) + header.unit_length();
        }
        Ok(lines)
    }

    pub fn of(&self, section: usize) -> &[Row] {
        self.rows.get(&section).map_or(&[], Vec::as_slice)
    }

    /// gimli's own row iterator would drop the inline extension.
    fn run(&mut self, header: &Header, symbols: &mut Symbols) -> Result<(), Damage> {
        let mut paths = HashMap::new();
        let step = u64::from(header.minimum_instruction_length());
        let range = header.line_range().max(1);
        let mut instructions = header.instructions();
        let (mut address, mut file, mut line, mut call) = (0_u64, 1, 1_i64, 0);
        let mut function = None;
        let (mut sequence, mut depths) = (Vec::new(), Vec::<usize>::new());
        while let Ok(Some(instruction)) = instructions.next_instruction(header) {
            let special = |opcode: u8| opcode.wrapping_sub(header.opcode_base());
            let advance = match instruction {
                LineInstruction::Special(opcode) => u64::from(special(opcode) / range) * step,
                LineInstruction::ConstAddPc => u64::from(special(255) / range) * step,
                LineInstruction::AdvancePc(steps) => steps.wrapping_mul(step),
                LineInstruction::FixedAddPc(bytes) => u64::from(bytes),
                _ => 0,
            };
            address = address.wrapping_add(advance);
            match instruction {
                LineInstruction::Special(opcode) => {
                    line = line.wrapping_add(i64::from(header.line_base()) + i64::from(special(opcode) % range));
                }
                LineInstruction::AdvanceLine(lines) => line = line.wrapping_add(lines),
                LineInstruction::SetFile(index) => file = index,
                LineInstruction::SetAddress(start) => address = start,
                LineInstruction::UnknownExtended(INLINED_CALL, mut operands) => {
                    call = operands.read_uleb128().unwrap_or(0) as usize;
                    function = operands.read_uleb128().ok().and_then(|offset| symbols.at(offset));
                }
                _ => {}
            }
            match instruction {
                LineInstruction::Special(_) | LineInstruction::Copy => {
                    let caller = call.checked_sub(1).filter(|&row| row < sequence.len());
                    depths.push(caller.map_or(1, |row| depths[row] + 1));
                    if depths.last() > Some(&MAX_INLINE_DEPTH) {
                        return Err(Damage(format!(
                            "its inlined calls nest deeper than the limit of {MAX_INLINE_DEPTH}"
                        )));
                    }
                    let file = paths.entry(file).or_insert_with(|| path(header, file)).clone();
                    let function = function.clone().filter(|_| caller.is_some());
                    let line = line.try_into().unwrap_or(0);
                    sequence.push(Row { address: address as u32, file, line, caller, function });
                }
                LineInstruction::EndSequence => {
                    sequence.push(Row { address: address as u32, file: None, line: 0, caller: None, function: None });
                    let rows = self.rows.entry((address >> 32) as usize).or_default();
                    let first = rows.len();
                    rows.extend(sequence.drain(..).map(|row| Row { caller: row.caller.map(|at| first + at), ..row }));
                    depths.clear();
                    (address, file, line, call) = (0, 1, 1, 0);
                }
                _ => continue,
            }
            self.count += 1;
            if self.count > MAX_ROWS {
                return Err(Damage(format!("its line table has more rows than the limit of {MAX_ROWS}")));
            }
        }
        Ok(())
    }
}

/// Every code section starts at address zero, so this puts each address's section in its high word.
fn relocated(elf: &Elf, section: &Section) -> Vec<u8> {
    let mut bytes = section.data.to_vec();
    for relocation in elf.relocations(section) {
        let at = relocation.offset as usize;
        let Some((symbol, stored)) = relocation.symbol.zip(u64_at(section.data, at)) else { continue };
        let Some(code) = symbol.section.filter(|_| bytes[..at].ends_with(&[0, 9, gimli::DW_LNE_set_address.0])) else {
            continue;
        };
        let offset = symbol.value.wrapping_add(relocation.addend.unwrap_or(stored)) as u32;
        bytes[at..at + 8].copy_from_slice(&((code as u64) << 32 | u64::from(offset)).to_le_bytes());
    }
    bytes
}

fn path(header: &Header, index: u64) -> Option<Arc<str>> {
    let text = |value: AttributeValue<Bytes>| match value {
        AttributeValue::String(bytes) => Some(printable(&bytes[..bytes.len().min(MAX_PATH_BYTES)])),
        _ => None,
    };
    let file = header.file(index)?;
    let name = text(file.path_name())?;
    let is_absolute = name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
    let path = match file.directory(header).and_then(text).filter(|directory| !directory.is_empty() && !is_absolute) {
        Some(directory) => format!("{}/{name}", directory.trim_end_matches('/')),
        None => name,
    };
    Some(super::unescape_path(&path).into())
}

/// Finds the row in force at an address. `starts` are those of the section's functions, in order.
pub fn finder(rows: &[Row], starts: &[u64]) -> impl Fn(u32) -> Option<usize> {
    // At one address the last row wins, but a sequence's end gives way to the next one's start.
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by_key(|&row| (rows[row].address, rows[row].line != 0));
    let function = |address: u32| starts.partition_point(|&start| start <= u64::from(address));
    move |address| {
        let row = order[order.partition_point(|&row| rows[row].address <= address).checked_sub(1)?];
        // The compiler's own helpers have no rows, and must not take the last line of their neighbour.
        (function(rows[row].address) == function(address)).then_some(row)
    }
}

/// Gives each instruction its source line and the calls that it was inlined into.
pub fn locate(rows: &[Row], starts: &[u64], code: &mut Code) {
    let mut ids: Vec<Option<LocationId>> = Vec::with_capacity(rows.len());
    for (row, caller) in rows.iter().zip(callers::callers(rows)) {
        let inlined_at = caller.and_then(|caller| ids[caller]);
        let file = row.file.clone().filter(|_| row.line != 0);
        let location =
            file.map(|file| Location { function: row.function.clone(), ..Location::new(file, row.line, inlined_at) });
        ids.push(location.map(|location| code.lines.intern(location)));
    }
    code.statements = rows.iter().zip(&ids).filter_map(|(row, &id)| Some((row.address, id?))).collect();
    code.statements.sort_by_key(|&(address, _)| address);
    let row_at = finder(rows, starts);
    for instruction in &mut code.instructions {
        instruction.location = row_at(instruction.address).and_then(|row| ids[row]);
    }
}

#[cfg(test)]
mod tests;
