//! The lines between instructions: headings, directives, labels and comments.

use super::Reader;
use crate::parse::draft::{Closing, Draft};
use crate::sass::{Arch, printable};

impl Reader {
    pub(super) fn read_comment(&mut self, comment: &str) {
        if let Some(place) = comment.strip_prefix("## File") {
            self.read_place(place);
        } else if comment.starts_with("----- nvinfo") {
            self.resources.end_record();
        } else if comment.starts_with("------") && comment.trim_matches(['-', ' ']) == "SYMBOLS" {
            self.resources.is_complete = true;
        } else if let Some(flags) = comment.trim_ascii_start().strip_prefix(".headerflags") {
            // CuAssembler keeps them only as a comment.
            self.read_header_flags(flags);
        }
    }

    pub(super) fn read_place(&mut self, place: &str) {
        self.draft.position.read_comment(place);
        let excess = self.draft.position.excess.take();
        self.note(excess);
    }

    pub(super) fn read_label(&mut self, name: &str) {
        if self.in_data_section {
            return;
        }
        let section = name.strip_prefix(".text.");
        let is_local = name.starts_with(['.', '$']) || name.starts_with("LBB");
        let function = section.or((!is_local).then_some(name));
        // With the directives filtered out, as Compiler Explorer does, only a label starts a kernel.
        if let Some(function) = function.filter(|function| printable(function) != self.draft.info.name) {
            let is_symbol = section.is_some() || function.starts_with("_Z") || function.contains('(');
            if !self.draft.has_header && (is_symbol || self.draft.is_empty() || self.draft.is_padded()) {
                self.begin(Draft::named(function));
            }
        }
        // An embedded callee with no line info must not take its neighbour's.
        if name.starts_with('$') {
            self.draft.position.forget();
        }
        if section.is_none() {
            self.draft.label(name);
        }
    }

    pub(super) fn read_directive(&mut self, line: &str) {
        let line = without_comment(line);
        let (directive, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        let rest = rest.trim_ascii_start();
        let number_after = |key: &str| rest.split_once(key)?.1.split(['"', ' ']).next()?.parse().ok();
        match directive {
            ".section" => self.open_section(rest.split_once(",\"").map_or(rest, |(name, _)| name)),
            ".target" => self.set_arch(rest.split([',', ' ']).next().and_then(|name| name.parse().ok())),
            ".headerflags" => {
                // Only cuobjdump puts them under a function's name.
                if self.draft.has_header && self.draft.is_empty() {
                    self.draft.closing = Some(Closing::Dots);
                }
                self.read_header_flags(rest);
            }
            ".size" if self.draft.has_header && self.draft.is_empty() => {
                let label = rest.split_once(",(.L").and_then(|(_, end)| end.split_once(" - "));
                self.draft.closing = label.map(|(label, _)| Closing::Label(format!(".L{label}")));
            }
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
                self.draft.closing = None;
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
                // Other assembly languages have sections too.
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
    pub(super) fn read_heading(&mut self, line: &str) -> bool {
        let function = line.strip_prefix("Function").and_then(|rest| rest.trim_ascii_start().strip_prefix(':'));
        if let Some(name) = function {
            self.begin_with_header(name, self.arch.is_some());
        } else if let Some(arch) = line.strip_prefix("code for sm_") {
            self.end_cubin_with_code();
            self.arch = arch.parse().ok();
        } else if line.starts_with("Fatbin ") && line.ends_with(" code:") || line == "Resource usage:" {
            self.end_cubin();
        } else if let Some(subject) = line.strip_prefix("Dump of assembler code ") {
            self.end_cubin();
            self.arch = None;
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
}

/// Drops `-plr`'s columns and other trailing comments.
fn without_comment(line: &str) -> &str {
    let comment = line.match_indices("//").find(|(at, _)| line[..*at].ends_with([' ', '\t']));
    comment.map_or(line, |(at, _)| line[..at].trim_ascii_end())
}

/// The name on a `name:` line. Only a demangled signature may hold spaces.
pub fn label(line: &str) -> Option<&str> {
    let name = without_comment(line).strip_suffix(':')?;
    let is_heading = ["Function", "Dump of "].iter().any(|heading| name.starts_with(heading) && name.contains(' '));
    let is_signature =
        name.contains('(') && (name.ends_with(')') || name.ends_with(") const") || name.starts_with('$'));
    let is_symbol = name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '.' | '$' | '#'));
    (!name.is_empty() && !is_heading && (is_symbol || is_signature)).then_some(name)
}
