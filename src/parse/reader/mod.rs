//! Decides what each line is, and where one kernel ends and the next begins.

mod absolute;
mod headers;

use super::draft::{Addresses, Draft};
use super::paste::{self, DebuggerLine};
use super::resources::Resources;
use super::statement::{self, Statement};
use super::{Diagnostic, Parsed, UNNAMED, bare, bounded, ncu};
use crate::sass::limits::MAX_NAME_BYTES;
use crate::sass::{Arch, ControlCode, printable};
use std::mem::take;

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
    /// Where the function that holds the next absolute address starts, if the input says.
    function_start: Option<u64>,
    excerpts: usize,
    table: ncu::Table,
    profile: absolute::Profile,
    /// Reused for each instruction's text.
    scratch: Vec<u8>,
    /// The control code in front of the line being read.
    prefix: Option<ControlCode>,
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
        let trimmed = statement::skip_blanks(line);
        // Nearly every line is one of these two, exactly as the disassembler wrote it.
        let is_done = match statement::address_comment(trimmed) {
            Some((address, code)) => self.try_instruction(Lead::Offset(address), code),
            None => trimmed.is_empty() || trimmed.starts_with(b"/* 0x") && self.try_instruction(Lead::Nothing, trimmed),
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

    /// Reports a fault in this line that costs no instruction.
    fn note(&mut self, fault: Option<String>) {
        self.parsed.diagnostics.extend(fault.map(|message| Diagnostic { line: self.line_number, message }));
    }

    pub fn finish(mut self) -> Parsed {
        self.end_cubin();
        self.arch = None;
        self.read_profile();
        self.parsed.diagnostics.sort_by_key(|diagnostic| diagnostic.line);
        self.parsed
    }

    fn read_other(&mut self, line: &str) {
        match self.table.read(line) {
            ncu::Entry::Instruction(row) => {
                let complaint = self.profile.insert(self.line_number, &row);
                self.note(complaint);
            }
            ncu::Entry::Damaged(code) => self.parsed.diagnostics.push(unreadable(self.line_number, code)),
            ncu::Entry::Context => {}
            ncu::Entry::Excess(excess) => self.note(excess.into()),
            // An address such as `1020` passes for a line number, except among other addresses.
            ncu::Entry::Foreign
                if self.draft.addresses == Addresses::Offsets && paste::listing_address(line.trim()).is_some() =>
            {
                self.read_undecorated(line.trim())
            }
            ncu::Entry::Foreign => self.read_undecorated(paste::undecorate(line)),
        }
    }

    fn read_undecorated(&mut self, line: &str) {
        let after_codes = paste::strip_control_codes(line);
        let code = after_codes.unwrap_or(line);
        self.prefix = after_codes.and_then(|code| ControlCode::from_prefix(line[..line.len() - code.len()].trim_end()));
        if let Some((address, code)) = paste::listing_address(code) {
            let code = code.trim_ascii_start();
            if code.starts_with('.') && (self.in_data_section || self.draft.is_empty()) {
                self.read_directive(code);
            } else {
                self.draft.is_sass |= self.draft.has_header;
                self.instruction(Lead::Offset(address), code);
            }
        } else if after_codes.is_some() {
            self.instruction(Lead::ControlCodes, code);
        } else if let Some(comment) = line.strip_prefix("//") {
            self.read_comment(comment);
        } else if let Some(place) = line.strip_prefix("; Location ") {
            self.read_place(place);
        } else if let Some(line) = DebuggerLine::read(line) {
            self.read_debugger_line(&line);
        } else if let Some(label) = headers::label(line) {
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
        self.draft.reject(unreadable(self.line_number, code));
    }

    fn try_instruction(&mut self, lead: Lead, code: &[u8]) -> bool {
        let (mut scratch, prefix) = (take(&mut self.scratch), self.prefix.take());
        let is_read = match (statement::read(code, &mut scratch), str::from_utf8(&scratch)) {
            (Some(statement), Ok("")) => {
                self.draft.continue_last(&statement);
                statement.word.is_some()
            }
            (Some(mut statement), Ok(text)) => {
                statement.control = statement.control.or(prefix);
                self.place(lead, text, &statement).is_some()
            }
            _ => false,
        };
        self.scratch = scratch;
        is_read
    }

    /// Puts an instruction in the kernel that it continues, or in a new one.
    fn place(&mut self, lead: Lead, text: &str, statement: &Statement<'_>) -> Option<()> {
        let (addresses, address) = match lead {
            Lead::Offset(offset) => {
                if self.expects_semicolon && !statement.terminated {
                    return None;
                }
                (Addresses::Offsets, u32::try_from(offset).ok()?)
            }
            Lead::Absolute(address) => self.locate(address),
            Lead::Nothing if !(bare::is_instruction(text) || self.continues_bare_code(text, statement)) => return None,
            // Among addressed lines it has no place.
            Lead::Nothing if self.draft.has_header && self.draft.addresses != Addresses::Missing => return None,
            Lead::Nothing | Lead::ControlCodes => (Addresses::Missing, 0),
        };
        if addresses == Addresses::Offsets && self.draft.addresses == Addresses::Missing {
            self.draft.count_up_to(address, self.arch);
        }
        let starts_over = |last: u32| addresses != Addresses::Missing && address <= last;
        if self.draft.last().is_some_and(|last| self.draft.addresses != addresses || starts_over(last.address)) {
            self.end_kernel();
        }
        self.draft.addresses = addresses;
        self.expects_semicolon = statement.terminated;
        if let Lead::Absolute(_) = lead {
            self.draft.push(address, &paste::respell(text), statement);
        } else {
            self.draft.is_sass |= self.draft.has_header && !matches!(lead, Lead::Nothing);
            self.draft.push(address, text, statement);
        }
        Some(())
    }

    /// Amid code, less is needed to vouch for an opcode that is not in the table.
    fn continues_bare_code(&self, text: &str, statement: &Statement<'_>) -> bool {
        let is_amid_code = self.draft.is_sass && !self.draft.is_empty() && self.draft.addresses == Addresses::Missing;
        let is_marked = self.draft.has_header || text.contains(['.', '@']) || text.contains("0x");
        is_amid_code && (statement.terminated || is_marked && bare::has_operands_of_sass(text))
    }

    fn begin(&mut self, mut draft: Draft) {
        self.end_kernel();
        let (name, excess) = bounded("name", &draft.info.name, MAX_NAME_BYTES);
        let length = name.len();
        draft.info.name.truncate(length);
        self.note(excess);
        self.draft = draft;
        self.in_data_section = false;
    }

    fn end_kernel(&mut self) {
        let mut draft = take(&mut self.draft);
        self.expects_semicolon = false;
        if !draft.is_sass {
            return;
        }
        self.parsed.diagnostics.extend_from_slice(&draft.unreadable);
        if draft.closing.is_some() || draft.is_empty() && draft.has_header {
            let cause = || format!("it stops before the end of {:.200}", draft.info.name);
            self.parsed.omission.get_or_insert_with(cause);
        }
        if draft.is_empty() {
            return;
        }
        draft.info.arch = self.arch;
        let mut kernel = draft.finish();
        if kernel.info.name.is_empty() {
            self.excerpts += 1;
            kernel.info.name =
                if self.excerpts == 1 { UNNAMED.to_owned() } else { format!("{UNNAMED} {}", self.excerpts) };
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
        if let Some(name) = take(&mut self.resources).apply(&mut self.parsed.kernels[self.first_of_cubin..]) {
            self.parsed.omission.get_or_insert_with(|| format!("it describes {name:.200}, but has no code for it"));
        }
        self.first_of_cubin = self.parsed.kernels.len();
        self.in_data_section = false;
    }
}

fn unreadable(line: usize, code: &str) -> Diagnostic {
    let words: Vec<&str> = code.split_whitespace().take(40).collect();
    let quoted: String = printable(words.join(" ")).chars().take(80).collect();
    Diagnostic { line, message: format!("cannot read this as an instruction: {quoted}") }
}
