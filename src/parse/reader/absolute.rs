//! Listings whose addresses are in the GPU's memory: cuda-gdb's and Nsight Compute's.

use super::{Lead, Reader};
use crate::parse::draft::{Addresses, Draft};
use crate::parse::measures::Measures;
use crate::parse::paste::DebuggerLine;
use crate::parse::{bare, ncu};
use crate::sass::printable;
use std::collections::{BTreeMap, HashMap};
use std::mem::take;
use std::rc::Rc;

/// Rows of one kernel name that lie further apart than this come from different modules.
const MAX_PROFILE_GAP: u64 = 1 << 20;
/// Each module gets a copy of the kernel's name.
const MAX_MODULES: usize = 1024;

/// Nsight Compute's rows, held until they can be put in order of address.
#[derive(Default)]
pub struct Profile {
    kernels: Vec<(Rc<str>, BTreeMap<u64, ProfiledRow>, Measures)>,
    by_name: HashMap<Rc<str>, usize>,
    /// The last row's kernel and its index, which spares hashing a long name for each row.
    latest: Option<(Rc<str>, usize)>,
}

struct ProfiledRow {
    line_number: usize,
    code: String,
    source: Option<(Rc<str>, u32)>,
}

impl Profile {
    /// Returns what is wrong with its measurements.
    pub fn insert(&mut self, line_number: usize, row: &ncu::Row<'_>) -> Option<String> {
        self.latest.take_if(|(name, _)| !Rc::ptr_eq(name, row.kernel));
        let &mut (_, index) = self.latest.get_or_insert_with(|| {
            let index = self.by_name.entry(row.kernel.clone()).or_insert_with(|| {
                self.kernels.push((row.kernel.clone(), BTreeMap::new(), Measures::default()));
                self.kernels.len() - 1
            });
            (row.kernel.clone(), *index)
        });
        // A row repeats for each launch, and under the line that it was inlined into, which
        // comes later in a file than the function that it calls.
        self.kernels[index].1.entry(row.address).or_insert_with(|| ProfiledRow {
            line_number,
            code: row.code().to_owned(),
            source: row.source.map(|(file, line)| (file.clone(), line)),
        });
        self.kernels[index].2.insert(row)
    }
}

impl Reader {
    /// An absolute address as an offset into the open kernel, or else into the function that starts nearest before it.
    pub(super) fn locate(&self, address: u64) -> (Addresses, u32) {
        let open = match self.draft.addresses {
            Addresses::Absolute { base } => Some(base),
            _ => None,
        };
        // Without a symbol, a small address is already an offset.
        let bases = [open, self.function_start, Some(0)].into_iter().flatten();
        let mut offsets = bases.filter_map(|base| Some((base, u32::try_from(address.checked_sub(base)?).ok()?)));
        let (base, offset) = offsets.next().unwrap_or((address, 0));
        (Addresses::Absolute { base }, offset)
    }

    pub(super) fn read_debugger_line(&mut self, line: &DebuggerLine<'_>) {
        let code = line.code.trim();
        if line.offset.is_none() && !bare::starts_like_instruction(code) {
            return;
        }
        // An embedded callee's offsets start again, though it is part of its kernel.
        let is_other_kernel = !line.function.is_empty() && !line.function.starts_with('$');
        if is_other_kernel && printable(line.function) != self.draft.info.name {
            self.begin(Draft::named(line.function));
        }
        self.function_start = line.offset.and_then(|offset| line.address.checked_sub(offset));
        // `disassemble /r` puts the encoding's bytes before the text.
        let is_bytes = |bytes: &str| bytes.split(' ').all(|byte| byte.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let code =
            code.split_once('\t').filter(|(bytes, _)| bytes.len() >= 16 && is_bytes(bytes)).map_or(code, |cut| cut.1);
        self.instruction(Lead::Absolute(line.address), code);
    }

    pub(super) fn read_profile(&mut self) {
        for (name, rows, measures) in take(&mut self.profile).kernels {
            let rows = Vec::from_iter(rows);
            for (module, rows) in rows.chunk_by(|(a, _), (b, _)| b - a <= MAX_PROFILE_GAP).enumerate() {
                if module == MAX_MODULES {
                    self.refuse(
                        rows[0].1.line_number,
                        format!("stopped at the limit of {MAX_MODULES} copies of a kernel"),
                    );
                    break;
                }
                self.begin(Draft::named(&name));
                let (start, before) = (rows[0].0, self.parsed.kernels.len());
                self.function_start = Some(start);
                for (address, row) in rows {
                    match &row.source {
                        Some((file, line)) => self.draft.position.move_to(file, *line),
                        None => self.draft.position.forget(),
                    }
                    self.line_number = row.line_number;
                    self.instruction(Lead::Absolute(*address), &row.code);
                }
                self.end_kernel();
                if let [kernel] = &mut self.parsed.kernels[before..] {
                    let addresses = kernel
                        .code
                        .instructions
                        .iter()
                        .map(|instruction| start.saturating_add(instruction.address.into()));
                    kernel.code.profile = measures.profile(&Vec::from_iter(addresses)).map(Into::into);
                }
            }
        }
    }
}
