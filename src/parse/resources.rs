//! What a listing says about its kernels outside their code: nvdisasm's `.nv.info`, shared memory
//! and toolkit sections, and `cuobjdump -res-usage`.

use crate::sass::{Kernel, KernelInfo, Parameter, Version, printable};
use std::collections::HashMap;

const FIRST_TO_TAG_SPILLS: Version = Version { major: 12, minor: 6 };
/// From sm_90 on, a linked kernel's shared section begins with the driver's kibibyte.
const RESERVED_SHARED_BYTES: u32 = 1024;

/// The `EIATTR_` codes. They are matched by number, as an older nvdisasm lacks the newer names.
mod attribute {
    pub const MAX_THREADS: u8 = 0x05;
    pub const PARAM_CBANK: u8 = 0x0a;
    pub const REQNTID: u8 = 0x10;
    pub const FRAME_SIZE: u8 = 0x11;
    pub const MIN_STACK_SIZE: u8 = 0x12;
    pub const KPARAM_INFO: u8 = 0x17;
    pub const MAXREG_COUNT: u8 = 0x1b;
    pub const REGCOUNT: u8 = 0x2f;
    pub const CUDA_API_VERSION: u8 = 0x37;
    pub const KPARAM_INFO_V2: u8 = 0x45;
    pub const NUM_BARRIERS: u8 = 0x4c;
    pub const ANNOTATIONS: u8 = 0x55;
}

/// The facts of one cubin's listing. They can come before or after the code that they describe.
#[derive(Default)]
pub struct Resources {
    by_name: HashMap<String, Facts>,
    section: Section,
    record: Record,
    ptxas: Option<Version>,
    /// The last `.string` of the toolkit note named ptxas, so the next gives its release.
    names_ptxas: bool,
    /// The function that `-res-usage` named on the line before.
    usage_of: Option<String>,
    /// `-res-usage` named a device function, so the cubin may not be linked, and it then says `STACK:0` for any size.
    has_separate_functions: bool,
    pub is_relocatable: bool,
    /// nvdisasm's closing `SYMBOLS` banner was reached, so no shared section is still to come.
    pub is_complete: bool,
    /// It has the table of registers that only `-G` writes.
    is_debug_build: bool,
}

#[derive(Default)]
struct Facts {
    info: KernelInfo,
    /// It has a `.nv.info.NAME` section.
    has_records: bool,
    /// `-res-usage` lists it.
    has_usage: bool,
    parameter_base: Option<u32>,
    spill_addresses: Vec<u32>,
    spill_labels: Vec<String>,
    has_opaque_annotations: bool,
}

#[derive(Default)]
enum Section {
    /// `.nv.info`, or the records of the function named.
    Info(Option<String>),
    Shared(String),
    Toolkit,
    #[default]
    Other,
}

/// One attribute: a format byte, its code, a 16-bit value or length, and then its payload.
#[derive(Default)]
struct Record {
    bytes: Vec<u8>,
    /// The function in an `index@(name)` word.
    function: Option<String>,
    /// The labels in `.L_x_1@srel` words, by their offset in `bytes`.
    labels: HashMap<usize, String>,
}

impl Record {
    fn word(&self, index: usize) -> Option<u32> {
        Some(u32::from_le_bytes(*self.bytes.get(4 + 4 * index..)?.first_chunk()?))
    }

    fn half(&self, offset: usize) -> Option<u32> {
        Some(u16::from_le_bytes(*self.bytes.get(offset..)?.first_chunk()?).into())
    }
}

impl Resources {
    pub fn open_section(&mut self, name: &str) {
        self.end_record();

        self.section = if name == ".nv.info" {
            Section::Info(None)
        } else if let Some(function) = name.strip_prefix(".nv.info.") {
            self.facts(function).has_records = true;
            Section::Info(Some(function.to_owned()))
        } else if let Some(function) = name.strip_prefix(".nv.shared.") {
            Section::Shared(function.to_owned())
        } else if name == ".note.nv.tkinfo" {
            Section::Toolkit
        } else {
            self.is_debug_build |= name == ".nv_debug_info_reg_sass";
            Section::Other
        };
    }

    /// Whether [`Self::read_data`] has a use for the lines of the open section.
    pub fn wants_data(&self) -> bool {
        !matches!(self.section, Section::Other)
    }

    /// Reads a directive such as `.word 0x50`.
    pub fn read_data(&mut self, directive: &str, values: &str) {
        match (&self.section, directive) {
            (Section::Toolkit, ".string") => {
                self.ptxas = if self.names_ptxas { release(values) } else { self.ptxas };
                self.names_ptxas = values == "\"ptxas\"";
            }
            (Section::Shared(function), ".zero") => {
                let function = function.clone();
                let total = &mut self.facts(&function).info.shared_bytes;
                *total = values.parse().ok().map(|bytes| total.unwrap_or(0).saturating_add(bytes));
            }
            (Section::Info(_), ".byte") => self.push_values(values, 1),
            (Section::Info(_), ".short") => self.push_values(values, 2),
            (Section::Info(_), ".word") => self.push_values(values, 4),
            (Section::Info(_), ".dword") => self.push_values(values, 8),
            // Only padding inside a record matters, and that is short.
            (Section::Info(_), ".zero") => self.push_values("0x0", values.parse().unwrap_or(0).min(8)),
            _ => {}
        }
    }

    fn push_values(&mut self, values: &str, width: usize) {
        let record = &mut self.record;
        if let Some(function) = values.strip_prefix("index@(").and_then(|name| name.strip_suffix(')')) {
            record.function = Some(function.to_owned());
        } else if let Some(label) = values.strip_suffix("@srel") {
            record.labels.insert(record.bytes.len(), label.to_owned());
        }
        // An expression is one value, though a demangled name in it may hold commas.
        for value in values.splitn(if values.starts_with("0x") { usize::MAX } else { 1 }, ',') {
            let number = value.trim().strip_prefix("0x").and_then(|hex| u64::from_str_radix(hex, 16).ok());
            record.bytes.extend_from_slice(&number.unwrap_or(0).to_le_bytes()[..width]);
        }
    }

    /// nvdisasm puts a `//----- nvinfo` comment between records.
    pub fn end_record(&mut self) {
        let record = std::mem::take(&mut self.record);
        let (Section::Info(owner), Some(&code)) = (&self.section, record.bytes.get(1)) else { return };
        let is_by_symbol = matches!(code, attribute::REGCOUNT | attribute::FRAME_SIZE | attribute::MIN_STACK_SIZE);
        if let Some(function) = if is_by_symbol { record.function.clone() } else { owner.clone() } {
            self.facts(&function).read(code, &record);
        }
    }

    /// Reads ` Function NAME:` and the `REG:80 STACK:104 SHARED:9216 …` line after it.
    pub fn read_usage(&mut self, line: &str) -> bool {
        if let Some(function) = line.strip_prefix("Function ").and_then(|name| name.strip_suffix(':')) {
            self.usage_of = Some(function.to_owned());
            return true;
        }
        let Some(function) = self.usage_of.take().filter(|_| line.starts_with("REG:")) else { return false };
        let field = |key: &str| line.split(' ').find_map(|field| field.strip_prefix(key)?.parse().ok());
        // A device function is given zero for everything.
        if field("REG:") == Some(0) {
            self.has_separate_functions = true;
        } else {
            let Facts { info, has_usage, .. } = self.facts(&function);
            *has_usage = true;
            (info.registers, info.stack_bytes, info.shared_bytes) = (field("REG:"), field("STACK:"), field("SHARED:"));
        }
        true
    }

    fn facts(&mut self, function: &str) -> &mut Facts {
        self.by_name.entry(printable(function)).or_default()
    }

    /// Completes the kernels that were read from this cubin's listing. Returns a function that it
    /// describes and has no code for, unless nvdisasm ran to its end and so was asked to leave that out.
    pub fn apply(mut self, kernels: &mut [Kernel]) -> Option<String> {
        self.end_record();
        let shows_tags = kernels.iter().any(|kernel| kernel.info.has_spill_tags);
        // `-plr` leaves the shared sections out.
        let mut instructions = kernels.iter().flat_map(|kernel| &kernel.code.instructions);
        let shows_shared = self.is_complete && instructions.all(|instruction| instruction.nvdisasm_live.is_none());
        for kernel in kernels {
            let mut facts = self.by_name.remove(&kernel.info.name).unwrap_or_default();
            // c++filt leaves section names alone, but demangles symbols: the first label, and `index@(name)`.
            if let Some(symbol) = kernel.code.labels.first().and_then(|label| self.by_name.remove(&label.name)) {
                let KernelInfo { registers, frame_bytes, stack_bytes, .. } = symbol.info;
                facts.info = KernelInfo { registers, frame_bytes, stack_bytes, ..facts.info };
            }
            let own = std::mem::take(&mut kernel.info);
            let ptxas = facts.info.ptxas.or(self.ptxas);
            let records_tell = facts.has_records && !facts.has_opaque_annotations && ptxas >= Some(FIRST_TO_TAG_SPILLS);
            if records_tell {
                facts.tag_spills(kernel);
            }
            let has_reserve = own.arch.is_some_and(|arch| arch.sm >= 90) && !self.is_relocatable;
            let shared_bytes = match facts.info.shared_bytes {
                Some(bytes) if has_reserve => Some(bytes.checked_sub(RESERVED_SHARED_BYTES).unwrap_or(bytes)),
                None if facts.has_records && shows_shared => Some(0),
                bytes => bytes,
            };
            kernel.info = KernelInfo {
                awaits_link: self.is_relocatable,
                name: own.name,
                arch: own.arch,
                is_entry: own.is_entry,
                instruction_count: own.instruction_count,
                registers: facts.info.registers.or(own.registers),
                barriers: facts.info.barriers.or(own.barriers).or(facts.has_records.then_some(0)),
                has_spill_tags: shows_tags || records_tell,
                parameters: facts.parameters(),
                // Recursion leaves the size unknown, which is written as all ones.
                stack_bytes: facts
                    .info
                    .stack_bytes
                    .filter(|&bytes| bytes != u32::MAX && (bytes > 0 || !self.has_separate_functions)),
                shared_bytes,
                ptxas,
                is_debug_build: self.is_debug_build.then_some(true),
                ..facts.info
            };
        }
        let described = self.by_name.into_iter().filter(|(_, facts)| facts.has_records || facts.has_usage);
        described.map(|(name, _)| name).min().filter(|_| !self.is_complete)
    }
}

impl Facts {
    fn read(&mut self, code: u8, record: &Record) -> Option<()> {
        let info = &mut self.info;

        match code {
            attribute::REGCOUNT => info.registers = record.word(1),
            // CUDA 12 writes a placeholder of zero beside the real size.
            attribute::FRAME_SIZE => info.frame_bytes = info.frame_bytes.max(record.word(1)),
            attribute::MIN_STACK_SIZE => info.stack_bytes = info.stack_bytes.max(record.word(1)),
            attribute::MAXREG_COUNT => info.register_cap = record.half(2).filter(|&cap| cap > 0),
            attribute::NUM_BARRIERS => info.barriers = Some((*record.bytes.get(2)?).into()),
            attribute::MAX_THREADS | attribute::REQNTID if code == attribute::REQNTID || info.block_size.is_none() => {
                info.block_size = record.word(0)?.checked_mul(record.word(1)?)?.checked_mul(record.word(2)?);
            }
            attribute::CUDA_API_VERSION => {
                let version = u16::try_from(record.word(0)?).ok()?;
                info.ptxas = Some(Version { major: version / 10, minor: version % 10 });
            }
            attribute::PARAM_CBANK => self.parameter_base = record.half(8),
            attribute::KPARAM_INFO => {
                info.parameters.push(Parameter { offset: record.half(10)?, bytes: record.word(2)? >> 18 });
            }
            attribute::KPARAM_INFO_V2 => {
                info.parameters.push(Parameter { offset: record.half(10)?, bytes: record.half(12)? });
            }
            attribute::ANNOTATIONS => self.read_annotations(record),
            _ => {}
        }
        Some(())
    }

    /// Pairs of a kind and an address. Kind 1 is a spill; other kinds have other lengths.
    fn read_annotations(&mut self, record: &Record) {
        for pair in 0..record.bytes.len() / 8 {
            match (record.word(2 * pair), record.word(2 * pair + 1), record.labels.get(&(8 + 8 * pair))) {
                (Some(1), _, Some(label)) => self.spill_labels.push(label.clone()),
                (Some(1), Some(address), None) => self.spill_addresses.push(address),
                _ => return self.has_opaque_annotations = true,
            }
        }
    }

    fn tag_spills(&self, kernel: &mut Kernel) {
        let code = &mut kernel.code;
        let labels: HashMap<&str, u32> = code.labels.iter().map(|label| (&*label.name, label.address)).collect();
        let labelled = self.spill_labels.iter().filter_map(|label| labels.get(label.as_str()));
        for address in self.spill_addresses.iter().chain(labelled) {
            if let Ok(index) = code.instructions.binary_search_by_key(address, |instruction| instruction.address) {
                code.instructions[index].spill_tag = true;
            }
        }
    }

    fn parameters(&self) -> Vec<Parameter> {
        let place =
            |parameter: &Parameter| Some(Parameter { offset: self.parameter_base? + parameter.offset, ..*parameter });
        let mut parameters: Vec<Parameter> = self.info.parameters.iter().filter_map(place).collect();
        parameters.sort_by_key(|parameter| parameter.offset);
        parameters
    }
}

/// The version in `Cuda compilation tools, release 13.4, V13.4.92`.
fn release(text: &str) -> Option<Version> {
    let (major, minor) = text.split_once("release ")?.1.split(',').next()?.split_once('.')?;
    Some(Version { major: major.parse().ok()?, minor: minor.parse().ok()? })
}
