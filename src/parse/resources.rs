//! What a listing says about its kernels outside their code: nvdisasm's `.nv.info`, shared memory
//! and toolkit sections, and `cuobjdump -res-usage`.

use crate::binary::attributes::{self, Annotations, Attribute, Usage};
use crate::sass::{Code, Kernel, KernelInfo, Version, printable};
use std::collections::HashMap;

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
    usage: Usage,
    /// Those of its `.nv.info.NAME` section, if it has one.
    records: Option<Vec<Record>>,
    shared_section_bytes: Option<u64>,
    listed_usage: Option<ListedUsage>,
}

/// A line of `-res-usage`.
struct ListedUsage {
    registers: Option<u32>,
    stack_bytes: Option<u32>,
    shared_section_bytes: Option<u32>,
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
    /// Puts in the addresses that its labels stand for.
    fn resolve(&mut self, addresses: &HashMap<&str, u32>) {
        for (&offset, label) in &self.labels {
            // No instruction is at the highest address.
            let address = addresses.get(label.as_str()).copied().unwrap_or(u32::MAX);
            if let Some(word) = self.bytes.get_mut(offset..offset + 4) {
                word.copy_from_slice(&address.to_le_bytes());
            }
        }
    }
}

impl Resources {
    pub fn open_section(&mut self, name: &str) {
        self.end_record();

        self.section = if name == ".nv.info" {
            Section::Info(None)
        } else if let Some(function) = name.strip_prefix(".nv.info.") {
            self.facts(function).records.get_or_insert_default();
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
                self.ptxas = if self.names_ptxas { Version::in_banner(values) } else { self.ptxas };
                self.names_ptxas = values == "\"ptxas\"";
            }
            (Section::Shared(function), ".zero") => {
                let function = function.clone();
                let total = &mut self.facts(&function).shared_section_bytes;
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
        let (Section::Info(owner), Some(attribute)) = (&self.section, Attribute::of(&record.bytes)) else { return };
        if attribute.symbol().is_some() {
            if let Some(function) = &record.function {
                self.facts(function).usage.note(&attribute);
            }
        } else if let Some(function) = owner.clone() {
            self.facts(&function).records.get_or_insert_default().push(record);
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
            self.facts(&function).listed_usage = Some(ListedUsage {
                registers: field("REG:"),
                stack_bytes: field("STACK:"),
                shared_section_bytes: field("SHARED:"),
            });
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
            self.describe(kernel, shows_shared);
            kernel.info.has_spill_tags |= shows_tags;
        }
        let is_described = |facts: &Facts| facts.records.is_some() || facts.listed_usage.is_some();
        let described = self.by_name.into_iter().filter(|(_, facts)| is_described(facts));
        described.map(|(name, _)| name).min().filter(|_| !self.is_complete)
    }

    fn describe(&mut self, Kernel { info, code }: &mut Kernel, shows_shared: bool) {
        let mut facts = self.by_name.remove(&info.name).unwrap_or_default();
        // c++filt leaves section names alone, but demangles symbols: the first label, and `index@(name)`.
        if let Some(symbol) = code.labels.first().and_then(|label| self.by_name.remove(&label.name)) {
            facts.usage = symbol.usage;
            facts.listed_usage = facts.listed_usage.or(symbol.listed_usage);
        }
        info.awaits_link = self.is_relocatable;
        info.is_debug_build = self.is_debug_build.then_some(true);
        info.ptxas = self.ptxas;

        let mut shared_section_bytes = facts.shared_section_bytes;
        if let Some(listed) = facts.listed_usage {
            info.registers = listed.registers.or(info.registers);
            info.stack_bytes = listed.stack_bytes;
            shared_section_bytes = listed.shared_section_bytes.map(u64::from);
        }
        facts.usage.describe(info);
        if self.has_separate_functions && info.stack_bytes == Some(0) {
            info.stack_bytes = None;
        }
        if let Some(records) = &mut facts.records {
            read_records(records, info, code);
            shared_section_bytes = shared_section_bytes.or(shows_shared.then_some(0));
        }
        info.shared_bytes =
            shared_section_bytes.and_then(|bytes| attributes::static_shared_bytes(bytes, info.arch, !info.awaits_link));
    }
}

fn read_records(records: &mut [Record], info: &mut KernelInfo, code: &mut Code) {
    let addresses = code.labels.iter().map(|label| (&*label.name, label.address)).collect();
    for record in records.iter_mut() {
        record.resolve(&addresses);
    }
    let records: Vec<Attribute> = records.iter().filter_map(|record| Attribute::of(&record.bytes)).collect();
    attributes::describe(&records, info);
    info.barriers.get_or_insert(0);
    let annotations = Annotations::of(&records);
    if annotations.has_remarks {
        info.has_spill_tags = false;
    } else {
        annotations.tag(code);
    }
}
