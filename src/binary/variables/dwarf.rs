//! The PTX registers that hold each source variable, from `.debug_info` and `.debug_loc`.

use crate::binary::elf::{Elf, Section};
use crate::binary::{u16_at, u32_at, u64_at};
use crate::sass::printable;
use gimli::{AttributeValue, DebugAbbrev, DebugInfo, EndianSlice, LittleEndian, Reader};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'a> = gimli::DebuggingInformationEntry<Bytes<'a>>;
type Unit<'a> = gimli::UnitHeader<Bytes<'a>>;

const RELOCATION_32: u32 = 1;
const RELOCATION_64: u32 = 2;

pub struct Variable {
    pub name: Arc<str>,
    pub depth: u32,
    pub scope: Range<u32>,
    pub homes: Vec<Home>,
    /// Where a kernel parameter that is never assigned lies in constant bank 0.
    pub constant_offset: Option<u64>,
    /// The entry that has its name: its own, or the one in the function that was inlined.
    origin: usize,
}

/// A PTX register that holds a variable. A bound is `None` where ptxas dropped its label.
pub struct Home {
    /// The register's name, packed by [`super::packed`].
    pub ptx: u64,
    pub start: Option<u32>,
    pub end: Option<u32>,
}

#[derive(Clone)]
struct Scope {
    section: usize,
    addresses: Range<u32>,
}

struct Walk<'a> {
    elf: &'a Elf<'a>,
    lists: Vec<u8>,
    /// Entries may share lists and abbreviations, so the work is bounded by the sections' size.
    steps_left: usize,
    names: HashMap<usize, Arc<str>>,
    variables: HashMap<usize, Vec<Variable>>,
    described: HashSet<usize>,
}

#[derive(Default)]
pub struct Functions {
    /// By code section, for those whose description fits their code.
    pub variables: HashMap<usize, Vec<Variable>>,
    /// The code sections that have any description.
    pub described: HashSet<usize>,
}

/// `None` for damaged data.
pub fn read(elf: &Elf) -> Option<Functions> {
    let info = relocated(elf, elf.section(b".debug_info")?)?;
    let lists = elf.section(b".debug_loc").map_or(Some(Vec::new()), |section| relocated(elf, section))?;
    let (mut headers, mut units) = (DebugInfo::new(&info, LittleEndian).units(), Vec::new());
    while let Some(unit) = headers.next().ok()? {
        units.push(unit);
    }

    // Each table is parsed once, and ends where the next begins.
    let (mut rest, mut tables) = (elf.section(b".debug_abbrev")?.data, BTreeMap::new());
    for offset in units.iter().map(|unit| unit.debug_abbrev_offset().0).collect::<BTreeSet<_>>().into_iter().rev() {
        let table = DebugAbbrev::new(rest.split_off(offset..)?, LittleEndian);
        tables.insert(offset, table.abbreviations(gimli::DebugAbbrevOffset(0)).ok()?);
    }

    let steps_left = 4 * (info.len() + lists.len());
    let mut walk =
        Walk { elf, lists, steps_left, names: HashMap::new(), variables: HashMap::new(), described: HashSet::new() };
    for unit in &units {
        walk.unit(unit, &tables[&unit.debug_abbrev_offset().0])?;
    }
    for variables in walk.variables.values_mut() {
        variables.retain(|variable| walk.names.contains_key(&variable.origin));
        for variable in variables {
            variable.name = walk.names[&variable.origin].clone();
        }
    }
    Some(Functions { variables: walk.variables, described: walk.described })
}

impl Walk<'_> {
    fn unit(&mut self, unit: &Unit, abbreviations: &gimli::Abbreviations) -> Option<()> {
        let base = unit.debug_info_offset()?.0;
        let mut entries = unit.entries(abbreviations);
        // One for each ancestor of the entry: `None` outside code.
        let mut scopes: Vec<Option<Scope>> = Vec::new();
        while let Some(entry) = entries.next_dfs().ok()? {
            self.steps_left = self.steps_left.checked_sub(entry.attrs().len())?;
            scopes.truncate(entry.depth().try_into().ok()?);
            let outer = scopes.last().cloned().flatten();
            let inner = match entry.tag() {
                gimli::DW_TAG_subprogram => self.function(entry),
                gimli::DW_TAG_lexical_block | gimli::DW_TAG_inlined_subroutine => {
                    outer.map(|outer| bounds(entry).filter(|inner| inner.section == outer.section).unwrap_or(outer))
                }
                gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter => {
                    if let Some(AttributeValue::String(name)) = entry.attr_value(gimli::DW_AT_name) {
                        self.names.insert(base + entry.offset().0, printable(name.slice()).into());
                    }
                    if let Some(scope) = outer {
                        let variable = self.variable(entry, base, &scope, scopes.len() as u32)?;
                        self.variables.entry(scope.section).or_default().push(variable);
                    }
                    None
                }
                _ => outer,
            };
            scopes.push(inner);
        }
        Some(())
    }

    /// Every object that instantiated a template describes it, but the linker keeps one's code.
    fn function(&mut self, entry: &Entry) -> Option<Scope> {
        let scope = bounds(entry)?;
        self.described.insert(scope.section);
        let is_whole = scope.addresses == (0..self.elf.sections.get(scope.section)?.size as u32);
        if !is_whole || self.variables.contains_key(&scope.section) {
            return None;
        }
        self.variables.insert(scope.section, Vec::new());
        Some(scope)
    }

    fn variable(&mut self, entry: &Entry, base: usize, scope: &Scope, depth: u32) -> Option<Variable> {
        let origin = match entry.attr_value(gimli::DW_AT_abstract_origin) {
            Some(AttributeValue::UnitRef(offset)) => base.checked_add(offset.0)?,
            Some(AttributeValue::DebugInfoRef(offset)) => offset.0,
            _ => base + entry.offset().0,
        };
        let (mut homes, mut constant_offset) = (Vec::new(), None);
        match entry.attr_value(gimli::DW_AT_location) {
            Some(AttributeValue::Exprloc(expression)) => match expression.0.slice() {
                [operation, address @ ..] if *operation == gimli::DW_OP_addr.0 => {
                    constant_offset = u64_at(address, 0).filter(|_| entry.tag() == gimli::DW_TAG_formal_parameter);
                }
                expression => {
                    let (start, end) = (Some(scope.addresses.start), Some(scope.addresses.end));
                    homes.extend(registers(expression).into_iter().map(|ptx| Home { ptx, start, end }));
                }
            },
            Some(AttributeValue::LocationListsRef(offset)) => homes = self.list(offset.0, scope.section)?,
            _ => {}
        }
        Some(Variable { name: Arc::default(), depth, scope: scope.addresses.clone(), homes, constant_offset, origin })
    }

    /// gimli's own iterator would skip the entries that have lost a bound.
    fn list(&mut self, offset: usize, section: usize) -> Option<Vec<Home>> {
        let (mut bytes, mut homes) = (self.lists.get(offset..)?, Vec::new());
        loop {
            let limits = [u64_at(bytes, 0)?, u64_at(bytes, 8)?];
            if limits == [0, 0] {
                return Some(homes);
            }
            let length = 18 + usize::from(u16_at(bytes, 16)?);
            self.steps_left = self.steps_left.checked_sub(length)?;
            let [start, end] = limits.map(|limit| ((limit >> 32) as usize == section).then_some(limit as u32));
            homes.extend(registers(&bytes.split_off(..length)?[18..]).into_iter().map(|ptx| Home { ptx, start, end }));
        }
    }
}

fn bounds(entry: &Entry) -> Option<Scope> {
    let address = |name| match entry.attr_value(name)? {
        AttributeValue::Addr(address) => Some(address),
        _ => None,
    };
    let (low, high) = (address(gimli::DW_AT_low_pc)?, address(gimli::DW_AT_high_pc)?);
    let section = (low >> 32) as usize;
    (section != 0 && high >> 32 == low >> 32).then_some(Scope { section, addresses: low as u32..high as u32 })
}

/// The registers of an expression that only names registers, whole or in pieces.
fn registers(expression: &[u8]) -> Vec<u64> {
    let (mut reader, mut found) = (Bytes::new(expression, LittleEndian), Vec::new());
    // gimli's own parser holds a register in 16 bits.
    while let Ok(operation) = reader.read_u8() {
        match (gimli::DwOp(operation), reader.read_uleb128()) {
            (gimli::DW_OP_regx, Ok(name)) => found.push(name),
            (gimli::DW_OP_piece, Ok(_)) => {}
            _ => return Vec::new(),
        }
    }
    found
}

/// Every code section starts at address zero, so this puts each address's section in its high word.
fn relocated(elf: &Elf, section: &Section) -> Option<Vec<u8>> {
    let mut bytes = section.data.to_vec();
    for relocation in elf.relocations(section) {
        let (at, symbol) = (relocation.offset as usize, relocation.symbol?);
        let stored = u64::from(u32_at(section.data, at)?);
        let offset = symbol.value.wrapping_add(relocation.addend.unwrap_or(stored)) as u32;
        let code = symbol.section.filter(|_| symbol.is_function).unwrap_or(0) as u32;
        match relocation.kind {
            RELOCATION_32 => bytes[at..at + 4].copy_from_slice(&offset.to_le_bytes()),
            RELOCATION_64 => {
                bytes.get_mut(at..at + 8)?.copy_from_slice([offset, code].map(u32::to_le_bytes).as_flattened());
            }
            _ => {}
        }
    }
    Some(bytes)
}
