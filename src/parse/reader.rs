//! Decides what each line is, and where one kernel ends and the next begins.

use super::draft::{Addresses, Draft};
use super::paste::{self, DebuggerLine};
use super::resources::Resources;
use super::statement::{self, Statement};
use super::{Diagnostic, Parsed, bare, ncu, printable};
use crate::sass::Arch;
use std::collections::{BTreeMap, HashMap};
use std::mem::take;
use std::sync::Arc;

/// Rows of one kernel name that lie further apart than this come from different modules.
const MAX_PROFILE_GAP: u64 = 1 << 20;

#[derive(Default)]
pub struct Reader {
    parsed: Parsed,
    line_number: usize,
    draft: Draft,
    arch: Option<Arch>,
    resources: Resources,
    /// The first kernel of the cubin that `resources` describes.
    first_of_cubin: usize,
    in_data_section: bool,
    /// The last instruction with an address ended in `;`, as the next one then should.
    expects_semicolon: bool,
    /// The address and name of the last function that cuda-gdb placed a line in.
    debugger_function: Option<u64>,
    excerpts: usize,
    table: ncu::Table,
    /// Nsight Compute's kernels, each with its rows by address.
    profiled: Vec<(String, BTreeMap<u64, ProfiledRow>)>,
    profiled_by_name: HashMap<String, usize>,
    /// Reused for each instruction's text.
    scratch: Vec<u8>,
}

struct ProfiledRow {
    line_number: usize,
    code: String,
    source: Option<(Arc<str>, u32)>,
}

/// What stands in front of an instruction.
#[derive(Clone, Copy)]
enum Lead {
    Offset(u64),
    Absolute(u64),
    ControlCodes,
    Nothing,
}

impl Reader {
    pub fn read(&mut self, number: usize, line: &[u8]) {
        self.line_number = number;
        let line = statement::skip_blanks(line);
        // Nearly every line is one of these two, exactly as the disassembler wrote it.
        let is_done = match statement::address_comment(line) {
            Some((address, code)) => self.try_instruction(Lead::Offset(address), code),
            None => line.is_empty() || line.starts_with(b"/* 0x") && self.try_instruction(Lead::Nothing, line),
        };
        if !is_done {
            self.read_other(&paste::clean(line));
        }
    }

    /// Reports a line whose contents are unknown.
    pub fn refuse(&mut self, line: usize, message: String) {
        let diagnostic = Diagnostic { line, message };
        if self.draft.is_sass && !self.in_data_section {
            self.draft.reject(diagnostic);
        } else {
            self.parsed.diagnostics.push(diagnostic);
        }
    }

    pub fn finish(mut self) -> Parsed {
        self.end_cubin();
        self.arch = None;
        self.read_profiled();
        self.parsed.diagnostics.sort_by_key(|diagnostic| diagnostic.line);
        self.parsed
    }

    fn read_other(&mut self, line: &str) {
        match self.table.read(line) {
            ncu::Entry::Instruction(row) => {
                let index = *self.profiled_by_name.entry(row.kernel.to_owned()).or_insert_with(|| {
                    self.profiled.push((row.kernel.to_owned(), BTreeMap::new()));
                    self.profiled.len() - 1
                });
                // A row repeats for each launch, and under each line that it was inlined into.
                self.profiled[index].1.entry(row.address).or_insert_with(|| ProfiledRow {
                    line_number: self.line_number,
                    code: row.column("Source").unwrap_or_default().to_owned(),
                    source: row.source.map(|(file, line)| (file.into(), line)),
                });
            }
            ncu::Entry::Context => {}
            ncu::Entry::Foreign => self.read_undecorated(paste::undecorate(line)),
        }
    }

    fn read_undecorated(&mut self, line: &str) {
        let after_codes = paste::strip_control_codes(line);
        let code = after_codes.unwrap_or(line);
        if let Some((address, code)) = paste::listing_address(code) {
            let code = code.trim_ascii_start();
            if code.starts_with('.') && (self.in_data_section || self.draft.is_empty()) {
                self.read_directive(code);
            } else {
                self.instruction(Lead::Offset(address), code);
            }
        } else if after_codes.is_some() {
            self.instruction(Lead::ControlCodes, code);
        } else if let Some(comment) = line.strip_prefix("//") {
            self.read_comment(comment);
        } else if let Some(line) = DebuggerLine::read(line) {
            self.read_debugger_line(&line);
        } else if let Some(label) = label(line) {
            self.read_label(label);
        } else if line.starts_with('.') {
            self.read_directive(line);
        } else if !line.is_empty() && !self.read_heading(line) && !self.try_instruction(Lead::Nothing, line.as_bytes())
        {
            self.read_prose(line);
        }
    }

    fn read_prose(&mut self, line: &str) {
        if bare::resembles_instruction(line) {
            self.reject(line);
        } else if !self.draft.has_header {
            // A word and a colon above prose or a fence was no kernel's name, and a fence ends a snippet.
            let ends_snippet = paste::is_fence(line) && self.draft.addresses == Addresses::Missing;
            if ends_snippet || self.draft.is_empty() {
                self.end_kernel();
            }
        }
    }

    /// Adds an instruction, or reports why not.
    fn instruction(&mut self, lead: Lead, code: &str) {
        if !self.try_instruction(lead, code.as_bytes()) {
            self.reject(code);
        }
    }

    fn reject(&mut self, code: &str) {
        let words: Vec<&str> = code.split_whitespace().take(40).collect();
        let quoted: String = printable(&words.join(" ")).chars().take(80).collect();
        let message = format!("cannot read this as an instruction: {quoted}");
        self.draft.reject(Diagnostic { line: self.line_number, message });
    }

    fn try_instruction(&mut self, lead: Lead, code: &[u8]) -> bool {
        let mut scratch = take(&mut self.scratch);
        let is_read = match (statement::read(code, &mut scratch), str::from_utf8(&scratch)) {
            (Some(statement), Ok("")) => {
                self.draft.continue_last(&statement);
                statement.word.is_some()
            }
            (Some(statement), Ok(text)) => self.place(lead, text, &statement).is_some(),
            _ => false,
        };
        self.scratch = scratch;
        is_read
    }

    /// Puts an instruction in the kernel that it continues, or in a new one.
    fn place(&mut self, lead: Lead, text: &str, statement: &Statement<'_>) -> Option<()> {
        let (addresses, address) = match lead {
            Lead::Offset(offset) => {
                if std::mem::replace(&mut self.expects_semicolon, statement.terminated) && !statement.terminated {
                    return None;
                }
                (Addresses::Offsets, u32::try_from(offset).ok()?)
            }
            Lead::Absolute(address) => self.locate(address),
            Lead::Nothing if !bare::is_instruction(text) => return None,
            // Among addressed lines it has no place.
            Lead::Nothing if self.draft.has_header && self.draft.addresses != Addresses::Missing => return None,
            Lead::Nothing | Lead::ControlCodes => (Addresses::Missing, 0),
        };
        let starts_over = |last: u32| addresses != Addresses::Missing && address <= last;
        if self.draft.last().is_some_and(|last| self.draft.addresses != addresses || starts_over(last.address)) {
            self.end_kernel();
        }
        self.draft.addresses = addresses;
        if let Lead::Absolute(_) = lead {
            self.draft.push(address, &paste::respell(text), statement);
        } else {
            self.draft.is_sass |=
                statement.word.is_some() || matches!(lead, Lead::ControlCodes) && self.draft.has_header;
            self.draft.push(address, text, statement);
        }
        Some(())
    }

    /// An absolute address as an offset into the open kernel, or else into the function that starts nearest before it.
    fn locate(&self, address: u64) -> (Addresses, u32) {
        let open = match self.draft.addresses {
            Addresses::Absolute { base } => Some(base),
            _ => None,
        };
        // Without a symbol, a small address is already an offset.
        let bases = [open, self.debugger_function, Some(0)].into_iter().flatten();
        let mut offsets = bases.filter_map(|base| Some((base, u32::try_from(address.checked_sub(base)?).ok()?)));
        let (base, offset) = offsets.next().unwrap_or((address, 0));
        (Addresses::Absolute { base }, offset)
    }

    fn read_debugger_line(&mut self, line: &DebuggerLine<'_>) {
        if line.offset.is_none() && !bare::resembles_instruction(line.code.trim()) && !self.draft.is_sass {
            return;
        }
        // An embedded callee's offsets start again, though it is part of its kernel.
        let is_other_kernel = !line.function.is_empty() && !line.function.starts_with('$');
        if is_other_kernel && printable(line.function) != self.draft.info.name {
            self.begin(Draft::named(line.function));
        }
        self.debugger_function = line.offset.and_then(|offset| line.address.checked_sub(offset));
        // `disassemble /r` puts the encoding's bytes before the text.
        let code = line.code.trim();
        let is_bytes = |bytes: &str| bytes.split(' ').all(|byte| byte.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let code =
            code.split_once('\t').filter(|(bytes, _)| bytes.len() >= 16 && is_bytes(bytes)).map_or(code, |cut| cut.1);
        self.instruction(Lead::Absolute(line.address), code);
    }

    fn read_profiled(&mut self) {
        for (name, rows) in take(&mut self.profiled) {
            let mut previous = None;
            for (address, row) in rows {
                if previous.replace(address).is_none_or(|previous| address - previous > MAX_PROFILE_GAP) {
                    self.begin(Draft::named(&name));
                    self.debugger_function = Some(address);
                }
                match &row.source {
                    Some((file, line)) => self.draft.position.move_to(file, *line),
                    None => self.draft.position.forget(),
                }
                self.line_number = row.line_number;
                self.instruction(Lead::Absolute(address), &row.code);
            }
        }
        self.end_kernel();
    }

    fn read_comment(&mut self, comment: &str) {
        if let Some(place) = comment.strip_prefix("## File") {
            self.draft.position.read_comment(place);
        } else if comment.starts_with("----- nvinfo") {
            self.resources.end_record();
        } else if comment.starts_with("------") && comment.trim_matches(['-', ' ']) == "SYMBOLS" {
            self.resources.is_complete = true;
        }
    }

    fn read_label(&mut self, name: &str) {
        if self.in_data_section {
            return;
        }
        let section = name.strip_prefix(".text.");
        let is_local = name.starts_with(['.', '$']) || name.starts_with("LBB");
        let function = section.or((!is_local).then_some(name));
        // With the directives filtered out, as Compiler Explorer does, only a label starts a kernel.
        if let Some(function) = function.filter(|function| printable(function) != self.draft.info.name) {
            let is_symbol = section.is_some() || function.starts_with("_Z") || function.contains('(');
            let is_padded =
                self.draft.last().is_none_or(|last| matches!(&*last.text, "NOP") || last.text.starts_with("BRA "));
            if !self.draft.has_header && (is_symbol || is_padded) {
                self.begin(Draft::named(function));
            }
        }
        if section.is_none() {
            self.draft.label(name);
        }
    }

    fn read_directive(&mut self, line: &str) {
        let line = without_comment(line);
        let (directive, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        let rest = rest.trim_ascii_start();
        let number_after = |key: &str| rest.split_once(key)?.1.split(['"', ' ']).next()?.parse().ok();
        match directive {
            ".section" => self.open_section(rest.split_once(",\"").map_or(rest, |(name, _)| name)),
            ".target" => self.set_arch(rest.split([',', ' ']).next().and_then(|name| name.parse().ok())),
            ".headerflags" => self.read_header_flags(rest),
            ".elftype" | ".__elf_type" => {
                self.end_cubin_with_code();
                self.resources.is_relocatable = rest.contains("ET_REL");
            }
            ".sectioninfo" | ".sectionflags" => {
                let info = &mut self.draft.info;
                info.registers = number_after("SHI_REGISTERS=").or(info.registers);
                info.barriers = number_after("SHF_BARRIERS=").or(info.barriers);
            }
            // Embedded callees are declared further down.
            ".type" if self.draft.has_header && self.draft.is_empty() => {
                self.draft.info.is_entry.get_or_insert(false);
            }
            ".other" if self.draft.is_empty() && rest.contains("STO_CUDA_ENTRY") => {
                self.draft.info.is_entry = Some(true)
            }
            // cuobjdump closes a function with ten dots. Three are someone's ellipsis.
            _ if line.len() >= 10 && line.bytes().all(|byte| byte == b'.') && self.draft.is_at_an_end() => {
                self.end_kernel()
            }
            _ if self.resources.wants_data() => self.resources.read_data(directive, rest),
            _ => {}
        }
    }

    fn open_section(&mut self, name: &str) {
        self.resources.open_section(name);
        match name.strip_prefix(".text.") {
            Some(function) => self.begin_with_header(function, self.arch.is_some()),
            None => {
                self.end_kernel();
                // CuAssembler quotes the name, and other languages' sections are not nvdisasm's.
                self.in_data_section = self.arch.is_some() || name.starts_with(".nv");
            }
        }
    }

    fn read_header_flags(&mut self, flags: &str) {
        let mut flags = flags.split(['"', ' ']);
        let Some(mut arch) = flags.clone().find_map(|flag| flag.strip_prefix("EF_CUDA_SM")?.parse::<Arch>().ok())
        else {
            return;
        };
        let is_specific = flags.any(|flag| flag == "EF_CUDA_ACCELERATORS");
        arch.suffix = self.arch.filter(|known| known.sm == arch.sm).and_then(|known| known.suffix);
        arch.suffix = arch.suffix.or(is_specific.then_some('a'));
        self.set_arch(Some(arch));
    }

    fn set_arch(&mut self, arch: Option<Arch>) {
        if !self.draft.is_empty() {
            self.end_kernel();
        }
        self.arch = arch;
    }

    /// Reads the headings of cuobjdump, Triton and cuda-gdb. Returns whether the line is one.
    fn read_heading(&mut self, line: &str) -> bool {
        let function = line.strip_prefix("Function").and_then(|rest| rest.trim_ascii_start().strip_prefix(':'));
        if let Some(name) = function {
            self.begin_with_header(name, self.arch.is_some());
        } else if let Some(arch) = line.strip_prefix("code for sm_") {
            self.end_cubin_with_code();
            self.arch = arch.parse().ok();
        } else if line.starts_with("Fatbin ") && line.ends_with(" code:") || line == "Resource usage:" {
            self.end_cubin();
        } else if let Some(subject) = line.strip_prefix("Dump of assembler code ") {
            let name = subject.strip_prefix("for function ").unwrap_or_default();
            self.begin_with_header(name.strip_suffix(':').unwrap_or(name), false);
        } else if line == "End of assembler dump." {
            self.end_kernel();
        } else {
            return self.resources.read_usage(line);
        }
        true
    }

    fn begin_with_header(&mut self, name: &str, is_sass: bool) {
        self.begin(Draft::named(name));
        (self.draft.has_header, self.draft.is_sass) = (true, is_sass);
    }

    fn begin(&mut self, draft: Draft) {
        self.end_kernel();
        self.draft = draft;
        self.in_data_section = false;
    }

    fn end_kernel(&mut self) {
        let mut draft = take(&mut self.draft);
        if !draft.is_sass {
            return;
        }
        self.parsed.diagnostics.extend_from_slice(&draft.unreadable);
        if draft.is_empty() {
            return;
        }
        draft.info.arch = self.arch;
        let mut kernel = draft.finish();
        if kernel.info.name.is_empty() {
            self.excerpts += 1;
            kernel.info.name =
                if self.excerpts == 1 { "excerpt".to_owned() } else { format!("excerpt {}", self.excerpts) };
        }
        self.parsed.kernels.push(kernel);
    }

    /// Ends the open cubin, unless all that was read of it is the resource usage in front of its code.
    fn end_cubin_with_code(&mut self) {
        self.end_kernel();
        if self.parsed.kernels.len() > self.first_of_cubin {
            self.end_cubin();
        }
    }

    fn end_cubin(&mut self) {
        self.end_kernel();
        take(&mut self.resources).apply(&mut self.parsed.kernels[self.first_of_cubin..]);
        self.first_of_cubin = self.parsed.kernels.len();
        self.in_data_section = false;
    }
}

/// Drops `-plr`'s columns and other trailing comments.
fn without_comment(line: &str) -> &str {
    let comment = line.match_indices("//").find(|(at, _)| line[..*at].ends_with([' ', '\t']));
    comment.map_or(line, |(at, _)| line[..at].trim_ascii_end())
}

/// The name on a `name:` line. Only a demangled signature may hold spaces.
fn label(line: &str) -> Option<&str> {
    let name = without_comment(line).strip_suffix(':')?;
    let is_heading = ["Function", "Dump of "].iter().any(|heading| name.starts_with(heading) && name.contains(' '));
    let is_signature =
        name.contains('(') && (name.ends_with(')') || name.ends_with(") const") || name.starts_with('$'));
    let is_symbol = name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '.' | '$' | '#'));
    (!name.is_empty() && !is_heading && (is_symbol || is_signature)).then_some(name)
}
