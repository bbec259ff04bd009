//! Everything that a cubin says about its kernels, short of the text of their instructions.

mod calls;
mod layout;
mod reach;
mod spills;

pub use layout::Layout;

use super::attributes::{self, Annotations, Attribute, Usage};
use super::elf::{Elf, Section, Symbol};
use super::lines::{self, Lines};
use super::variables::{self, DebugData};
use super::{Damage, u32_at, u64_at};
use crate::sass::{Arch, Code, ConstantBanks, KernelInfo, LinkedCallee, Version, printable};
use calls::CallGraph;
pub use reach::Reach;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::hash::Hash;
use std::num::NonZeroU32;
use std::sync::Arc;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64, xxh3_128};

const PTX_SECTION: &str = ".nv_debug_ptx_txt";

/// What decides which releases of nvdisasm can read a cubin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub arch: Arch,
    /// The ELF ABI version: 7, or 8 from CUDA 13 and for sm_100 and later.
    pub abi: u8,
}

/// One code section.
#[derive(Clone, Debug)]
pub struct Function {
    pub info: KernelInfo,
    pub section: usize,
    /// What `nvdisasm -fun` takes.
    pub symbol: u32,
    /// A hash of all that its disassembly depends on, and of nothing in other kernels.
    pub code_key: u128,
    /// A hash of its code, resources, source lines and variable names.
    pub fingerprint: u128,
    /// A hash of its name, opcodes and first registers, which device linking leaves alone.
    pub outline: u64,
    pub reach: Reach,
}

type PtxText = Arc<[Box<str>]>;

pub struct Cubin<'a> {
    pub target: Target,
    /// Compiled with `-rdc` and not yet linked.
    pub relocatable: bool,
    toolkit: Option<Version>,
    /// A hash of constant bank 3.
    constant_variables: u64,
    elf: Elf<'a>,
    /// What belongs to each section, by its index.
    parts: Vec<Parts<'a>>,
    source_lines: Lines,
    debug_data: DebugData<'a>,
    ptx_lines: OnceCell<Lines>,
    ptx_texts: RefCell<HashMap<Arc<str>, Option<PtxText>>>,
}

#[derive(Clone, Default)]
struct Parts<'a> {
    attributes: &'a [u8],
    shared_bytes: u64,
    shared_alignment: Option<u64>,
    literals: &'a [u8],
    symbols: Vec<u32>,
}

impl<'a> Cubin<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Damage> {
        let elf = Elf::parse(bytes)?;
        let mut parts = vec![Parts::default(); elf.sections.len()];
        for section in &elf.sections {
            match parts.get_mut(section.info as usize) {
                Some(owner) if section.name.starts_with(b".nv.info.") => owner.attributes = section.data,
                Some(owner) if section.name.starts_with(b".nv.shared.") => {
                    owner.shared_bytes = section.size;
                    owner.shared_alignment = Some(section.alignment);
                }
                Some(owner) if section.name.starts_with(b".nv.constant2.") => owner.literals = section.data,
                _ => {}
            }
        }
        for (index, symbol) in elf.symbols.iter().enumerate().filter(|(_, symbol)| symbol.is_function) {
            if let Some(owner) = symbol.section.and_then(|section| parts.get_mut(section)) {
                owner.symbols.push(index as u32);
            }
        }
        let tools = elf.section(b".note.nv.tkinfo").map(|note| String::from_utf8_lossy(note.data)).unwrap_or_default();
        Ok(Self {
            target: target(bytes, &elf, &tools)?,
            relocatable: bytes[16] == 1,
            toolkit: Version::in_banner(&tools).or_else(|| attributes::release(u32_at(bytes, 20)?)),
            constant_variables: xxh3_64(elf.section(b".nv.constant3").map_or(&[], |section| section.data)),
            parts,
            source_lines: Lines::read(&elf, b".debug_line")?,
            debug_data: DebugData::read(&elf),
            ptx_lines: OnceCell::new(),
            ptx_texts: RefCell::default(),
            elf,
        })
    }

    /// The command line that ptxas recorded. Releases before CUDA 13 mostly record none, and a linked cubin has nvlink's too.
    pub fn ptxas_options(&self) -> Option<String> {
        let strings = self.elf.section(b".note.nv.tkinfo")?.data.split(|&byte| byte == 0);
        let mut strings = strings.map(String::from_utf8_lossy).skip_while(|text| !text.starts_with("ptxas"));
        strings.find(|text| text.starts_with('-') && text.contains("-arch ")).map(Into::into)
    }

    /// The file of each row in a section's line table.
    pub fn source_files(&self, section: usize) -> impl Iterator<Item = &Arc<str>> {
        self.source_lines.of(section).iter().filter_map(|row| row.file.as_ref())
    }

    /// In the order of their sections.
    pub fn functions(&self) -> Result<Vec<Function>, Damage> {
        let usages = self.usage_by_symbol()?;
        let graph = self.elf.section(b".nv.callgraph").map(|section| CallGraph::read(section.data));
        let mut functions = Vec::new();
        for (index, section) in self.elf.sections.iter().enumerate() {
            let Some(name) = section.name.strip_prefix(b".text.").filter(|_| !section.data.is_empty()) else {
                continue;
            };
            let parts = &self.parts[index];
            let named = parts.symbols.iter().find(|&&symbol| symbol == section.info & 0xff_ffff);
            let first = || parts.symbols.iter().find(|&&symbol| self.symbol(symbol).value == 0);
            let &symbol = named.or_else(first).ok_or_else(|| Damage::new("it is damaged (code with no symbol)"))?;
            let mut info = KernelInfo {
                name: printable(name),
                arch: Some(self.target.arch),
                is_entry: Some(self.symbol(symbol).is_entry),
                // Older releases keep the register and barrier counts in the section's header.
                registers: Some(section.info >> 24).filter(|&count| count > 0),
                barriers: Some((section.flags >> 20) as u32 & 0x1f),
                instruction_count: Some(self.instruction_count(section)),
                shared_bytes: attributes::static_shared_bytes(
                    parts.shared_bytes,
                    Some(self.target.arch),
                    !self.relocatable,
                ),
                dynamic_shared: attributes::dynamic_shared(parts.shared_alignment, !self.relocatable),
                ptxas: self.toolkit,
                awaits_link: self.relocatable,
                is_debug_build: self.is_debug_build(name, index),
                ..KernelInfo::default()
            };
            usages.get(&symbol).copied().unwrap_or_default().describe(&mut info);
            let (starts, inner_calls) = self.embedded_functions(index);
            // ptxas leaves a recursive function out of the stack size of the kernel that embeds it.
            info.stack_bytes = info.stack_bytes.filter(|_| !inner_calls.recurses_from(0));
            let records = attributes::records(parts.attributes)?;
            attributes::describe(&records, &mut info);

            let mut hasher = Xxh3Default::new();
            self.hash_code(index, &records, &mut hasher);
            let code_key = hasher.digest128();
            let tags = Annotations::of(&records).spills;
            info.tagged_spills = spills::tagged(&info, section.data, &tags);
            let reach = Reach {
                settles_spills: spills::are_settled(&info, section.data, &tags),
                settles_stack: reach::settles_stack(&info, &starts, &inner_calls),
                unlinked_calls: self.unlinked_calls(graph.as_ref(), &parts.symbols),
                has_line_info: !self.source_lines.of(index).is_empty(),
            };
            (&info, tags, self.constants(index), self.source_lines.of(index)).hash(&mut hasher);
            self.debug_data.names(index).hash(&mut hasher);
            let fingerprint = hasher.digest128();
            let outline = self.outline(section);
            functions.push(Function { info, section: index, symbol, code_key, fingerprint, outline, reach });
        }
        self.link_callees(&graph.unwrap_or_default(), &mut functions);
        Ok(functions)
    }

    /// Adds encodings, spill tags, source lines, PTX and variables to the disassembly of a section.
    pub fn annotate(&self, section: usize, code: &mut Code) {
        let bytes = self.elf.sections[section].data;
        Annotations::of(&self.records(section)).tag(code);
        for instruction in &mut code.instructions {
            let at = instruction.address as usize;
            let high = if self.target.arch.predates_volta() { Some(0) } else { u64_at(bytes, at + 8) };
            instruction.encoding = u64_at(bytes, at).zip(high).map(|(low, high)| [low, high]);
        }
        let mut starts: Vec<u64> =
            self.parts[section].symbols.iter().map(|&symbol| self.symbol(symbol).value).collect();
        starts.sort_unstable();
        lines::locate(self.source_lines.of(section), &starts, code);
        self.add_ptx(section, &starts, code);
        self.add_variables(section, code);
        code.constants = Some(self.constants(section));
    }

    /// `neighbours` are the sorted symbols of one section. A call among them needs no linking.
    fn unlinked_calls(&self, graph: Option<&CallGraph>, neighbours: &[u32]) -> Option<Box<[String]>> {
        if !self.relocatable {
            return Some(Box::default());
        }
        let graph = graph?;
        let callees = neighbours.iter().flat_map(|&caller| graph.called_by(caller));
        let callees = callees.filter(|callee| neighbours.binary_search(callee).is_err());
        // A call through a pointer leads to no symbol.
        callees.map(|callee| Some(printable(self.elf.symbols.get(callee as usize)?.name))).collect()
    }

    fn link_callees(&self, graph: &CallGraph, functions: &mut [Function]) {
        let by_symbol: HashMap<u32, &Function> = functions.iter().map(|function| (function.symbol, function)).collect();
        let mut described = HashMap::new();
        let mut lists = Vec::new();
        for kernel in functions.iter() {
            let reached =
                if kernel.info.is_entry == Some(true) { graph.reached_from(kernel.symbol) } else { [].into() };
            let callees = reached.iter().filter_map(|symbol| by_symbol.get(symbol));
            let describe = |callee: &&Function| {
                let new = || LinkedCallee {
                    name: callee.info.name.clone(),
                    registers: callee.info.registers,
                    frame_bytes: callee.info.frame_bytes,
                    spills: callee.info.tagged_spills,
                    is_recursive: graph.reached_from(callee.symbol).contains(&callee.symbol),
                };
                described.entry(callee.symbol).or_insert_with(new).clone()
            };
            let symbols = reached.iter().filter_map(|&symbol| self.elf.symbols.get(symbol as usize));
            let undefined = symbols.filter(|symbol| symbol.section.is_none()).map(|symbol| printable(symbol.name));
            let defined = callees.filter(|callee| callee.symbol != kernel.symbol).map(describe);
            lists.push((Vec::from_iter(defined), Vec::from_iter(undefined)));
        }
        for (function, (mut callees, undefined)) in functions.iter_mut().zip(lists) {
            callees.sort_by(|one, other| one.name.cmp(&other.name));
            if !callees.is_empty() {
                let mut hasher = Xxh3Default::new();
                (function.fingerprint, &callees, &undefined).hash(&mut hasher);
                function.fingerprint = hasher.digest128();
            }
            function.info.callees = Some(callees);
            function.info.undefined_callees = undefined;
        }
    }

    /// Where each function of a section starts, in order, and the calls among them.
    fn embedded_functions(&self, section: usize) -> (Vec<u32>, CallGraph) {
        let symbols = self.parts[section].symbols.iter().map(|&symbol| self.symbol(symbol).value as u32);
        let mut starts = Vec::from_iter(symbols);
        starts.sort_unstable();
        let calls = match starts.len() {
            ..2 => CallGraph::default(),
            _ => CallGraph::within(self.elf.sections[section].data, &starts, self.target.arch),
        };
        (starts, calls)
    }

    fn constants(&self, section: usize) -> ConstantBanks {
        ConstantBanks { literals: xxh3_64(self.parts[section].literals), variables: self.constant_variables }
    }

    fn usage_by_symbol(&self) -> Result<HashMap<u32, Usage>, Damage> {
        let section = self.elf.section(b".nv.info").map_or(&[][..], |section| section.data);
        let mut usages = HashMap::<u32, Usage>::new();
        for record in attributes::records(section)? {
            if let Some(symbol) = record.symbol() {
                usages.entry(symbol).or_default().note(&record);
            }
        }
        Ok(usages)
    }

    /// Damage to them was reported when the function was listed.
    fn records(&self, section: usize) -> Vec<Attribute<'a>> {
        attributes::records(self.parts[section].attributes).unwrap_or_default()
    }

    fn is_debug_build(&self, name: &[u8], section: usize) -> Option<bool> {
        self.debug_data.is_debug_build(name, section, !self.source_lines.of(section).is_empty())
    }

    fn add_variables(&self, section: usize, code: &mut Code) {
        let name = self.elf.sections[section].name.strip_prefix(b".text.").unwrap_or_default();
        if self.is_debug_build(name, section) == Some(true) {
            let mut info = KernelInfo::default();
            attributes::describe(&self.records(section), &mut info);
            let function = variables::Function { name, section, arch: self.target.arch, parameters: &info.parameters };
            code.variables = self.debug_data.variables(&function, code).unwrap_or_default();
        }
    }

    fn add_ptx(&self, section: usize, starts: &[u64], code: &mut Code) {
        let rows = self
            .ptx_lines
            .get_or_init(|| Lines::read(&self.elf, b".nv_debug_line_sass").unwrap_or_default())
            .of(section);
        let Some(file) = rows.first().map(|row| &row.file) else { return };
        code.ptx = self.ptx_text(file.clone().unwrap_or_else(|| PTX_SECTION.into()));
        let (row_at, length) = (lines::finder(rows, starts), code.ptx.as_ref().map_or(0, |text| text.len()));
        for instruction in &mut code.instructions {
            let row = row_at(instruction.address).map(|row| &rows[row]);
            let row = row.filter(|row| row.file == *file && row.line as usize <= length);
            instruction.ptx_line = row.and_then(|row| NonZeroU32::new(row.line));
        }
    }

    /// A linked cubin has one such section for each object, and its rows name theirs as a file.
    fn ptx_text(&self, name: Arc<str>) -> Option<PtxText> {
        let read = |name: &Arc<str>| {
            let text = self.elf.section(name.as_bytes()).filter(|_| name.starts_with(PTX_SECTION))?.data;
            Some(text.split(|&byte| byte == 0).map(|line| printable(line).into()).collect())
        };
        self.ptx_texts.borrow_mut().entry(name).or_insert_with_key(read).clone()
    }

    fn symbol(&self, index: u32) -> &Symbol<'a> {
        &self.elf.symbols[index as usize]
    }

    fn instruction_count(&self, section: &Section) -> u32 {
        let words = (section.data.len() / 8) as u32;
        // Kepler, Maxwell and Pascal put a scheduling word before each group of instructions.
        match self.target.arch.sm {
            ..30 => words,
            30..50 => words - words.div_ceil(8),
            50..70 => words - words.div_ceil(4),
            70.. => words / 2,
        }
    }

    /// Symbols count by name, because their indexes shift when another kernel changes.
    fn hash_code(&self, index: usize, records: &[Attribute], hasher: &mut Xxh3Default) {
        let section = &self.elf.sections[index];
        (self.target, self.relocatable, section.name, xxh3_128(section.data)).hash(hasher);
        for symbol in self.parts[index].symbols.iter().map(|&symbol| self.symbol(symbol)) {
            (symbol.name, symbol.value).hash(hasher);
        }
        for relocation in self.elf.relocations(section) {
            let name = relocation.symbol.map(|symbol| symbol.name);
            (relocation.offset, relocation.kind, name, relocation.addend).hash(hasher);
        }
        for record in records.iter().filter(|record| record.id == attributes::INDIRECT_BRANCH_TARGETS) {
            record.value.hash(hasher);
        }
    }

    fn outline(&self, section: &Section) -> u64 {
        let (stride, mask) = if self.target.arch.predates_volta() { (8, 0xffff) } else { (16, u32::MAX) };
        let words = section.data.chunks_exact(stride).filter_map(|instruction| u32_at(instruction, 0));
        let code = words.fold(0_u64, |hash, word| hash.rotate_left(7).wrapping_add(u64::from(word & mask)));
        let mut hasher = Xxh3Default::new();
        (self.target.arch.sm, section.name, section.size, code).hash(&mut hasher);
        hasher.digest()
    }
}

/// `tools` is the note that holds ptxas's command line, the only place where an `f` suffix shows.
fn target(bytes: &[u8], elf: &Elf, tools: &str) -> Result<Target, Damage> {
    let (abi, flags) = (bytes[8], u32_at(bytes, 48).unwrap_or(0));
    let (sm, specific_flag) = if abi < 8 { (flags & 0xff, 0x800) } else { (flags >> 8 & 0xff, 0x8) };
    if sm < 10 {
        return Err(Damage::new("it is damaged (its header names no architecture)"));
    }
    let compatibility = elf.section(b".nv.compat").and_then(|section| attributes::records(section.data).ok());
    let is_specific = |record: &Attribute| record.id == attributes::ACCELERATOR_TARGET && record.value == [1];
    let suffix = if sm >= 90 && (flags & specific_flag != 0 || compatibility.iter().flatten().any(is_specific)) {
        Some('a')
    } else {
        ['a', 'f'].into_iter().find(|suffix| tools.contains(&format!("-arch sm_{sm}{suffix}")))
    };
    Ok(Target { arch: Arch { sm: sm as u16, suffix }, abi })
}
