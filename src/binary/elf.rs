//! The sections, symbols and relocations of a cubin, as plain values.

use super::{Damage, u16_at, u64_at};
use crate::sass::limits::MAX_NAME_BYTES;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader, Sym};

const MACHINE_CUDA: u16 = 190;

pub fn is_cubin(head: &[u8]) -> bool {
    head.starts_with(b"\x7fELF") && u16_at(head, 18) == Some(MACHINE_CUDA)
}

pub struct Elf<'a> {
    pub sections: Vec<Section<'a>>,
    pub symbols: Vec<Symbol<'a>>,
}

pub struct Section<'a> {
    pub name: &'a [u8],
    pub flags: u64,
    pub alignment: u64,
    pub info: u32,
    /// Differs from the length of `data` for memory that the file does not hold.
    pub size: u64,
    pub data: &'a [u8],
    /// The sections that relocate this one, each with the size of its records.
    relocations: Vec<(&'a [u8], usize)>,
}

pub struct Symbol<'a> {
    pub name: &'a [u8],
    pub section: Option<usize>,
    pub value: u64,
    pub is_function: bool,
    pub is_entry: bool,
}

pub struct Relocation<'a> {
    pub offset: u64,
    pub kind: u32,
    pub symbol: Option<&'a Symbol<'a>>,
    /// `None` where the relocated bytes hold it.
    pub addend: Option<u64>,
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Damage> {
        if !is_cubin(bytes) {
            return Err(Damage::new("it is not a CUDA ELF file"));
        }
        if bytes[4] == 1 {
            return Err(Damage::new("it holds 32-bit device code, which sasscope cannot read"));
        }
        let header = FileHeader64::<LE>::parse(bytes)?;
        // The program headers come last, so they show whether the writer has finished.
        header.program_headers(LE, bytes)?;
        let table = header.sections(LE, bytes)?;
        if table.is_empty() {
            return Err(Damage::new("it is cut short or damaged (no sections)"));
        }
        let mut names = Names { bytes_left: bytes.len() * 4 };
        let mut sections = Vec::with_capacity(table.len());
        for header in table.iter() {
            // NVIDIA's own section types for shared, local and global memory have a size but no bytes.
            let name = names.admit(table.section_name(LE, header)?)?;
            let is_memory = [&b".nv.shared"[..], b".nv.local", b".nv.global", b".nv.merc"];
            let is_memory = is_memory.iter().any(|prefix| name.starts_with(prefix));
            sections.push(Section {
                name,
                flags: header.sh_flags(LE).0,
                alignment: header.sh_addralign(LE),
                info: header.sh_info(LE),
                size: header.sh_size(LE),
                data: if is_memory { &[] } else { header.data(LE, bytes)? },
                relocations: Vec::new(),
            });
        }
        // Sections that overlap could make a small file cost any amount of work.
        if sections.iter().map(|section| section.data.len()).sum::<usize>() / 4 > bytes.len() {
            return Err(Damage::new("it is damaged (its sections overlap)"));
        }
        for (index, header) in table.iter().enumerate() {
            let record_bytes = match header.sh_type(LE) {
                elf::SHT_REL => 16,
                elf::SHT_RELA => 24,
                _ => continue,
            };
            let records = sections[index].data;
            if let Some(target) = sections.get_mut(header.sh_info(LE) as usize) {
                target.relocations.push((records, record_bytes));
            }
        }
        let table = table.symbols(LE, bytes, elf::SHT_SYMTAB)?;
        let symbols = table.enumerate().map(|(index, symbol)| {
            let is_function = symbol.st_type() == elf::STT_FUNC;
            Ok(Symbol {
                name: names.admit(table.symbol_name(LE, symbol)?)?,
                section: table.symbol_section(LE, symbol, index)?.map(|section| section.0),
                value: symbol.st_value(LE),
                is_function,
                is_entry: is_function && symbol.st_other().0 & 0x10 != 0,
            })
        });
        Ok(Self { sections, symbols: symbols.collect::<Result<_, Damage>>()? })
    }

    pub fn section(&self, name: &[u8]) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.name == name)
    }

    pub fn relocations<'s>(&'s self, section: &'s Section<'a>) -> impl Iterator<Item = Relocation<'s>> {
        let records = section.relocations.iter().flat_map(|&(records, size)| records.chunks_exact(size));
        records.filter_map(|record| {
            let info = u64_at(record, 8)?;
            let symbol = self.symbols.get((info >> 32) as usize);
            Some(Relocation { offset: u64_at(record, 0)?, kind: info as u32, symbol, addend: u64_at(record, 16) })
        })
    }
}

/// Names may share their bytes, which could make a small file cost any amount of work.
struct Names {
    bytes_left: usize,
}

impl Names {
    fn admit<'a>(&mut self, name: &'a [u8]) -> Result<&'a [u8], Damage> {
        if name.len() > MAX_NAME_BYTES {
            return Err(Damage(format!("it has a name longer than the limit of {} KiB", MAX_NAME_BYTES >> 10)));
        }
        let left = self.bytes_left.checked_sub(name.len());
        self.bytes_left = left.ok_or_else(|| Damage::new("it is damaged (its names overlap)"))?;
        Ok(name)
    }
}
