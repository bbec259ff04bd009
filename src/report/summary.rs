//! One kernel's figures, for `list` and `report`.

use super::table::{Kind, Table, cell, known};
use crate::analysis::{Analysis, Launch, Occupancy};
use crate::insight::SourceLine;
use crate::listing::measured::percent;
use crate::listing::{Role, Span, text};
use crate::load::Entry;
use crate::sass::shorten;
use serde::Serialize;

/// More kernels than this with caveats are counted rather than listed.
const MAX_CAVEAT_NOTES: usize = 8;

#[derive(Clone, Serialize)]
pub struct Resources {
    pub name: String,
    pub demangled: String,
    pub arch: Option<String>,
    pub path: String,
    pub variant: Option<String>,
    pub is_entry: Option<bool>,
    pub registers: Option<u32>,
    pub instruction_count: Option<u32>,
    pub frame_bytes: Option<u32>,
    pub stack_bytes: Option<u32>,
    pub shared_bytes: Option<u32>,
    pub dynamic_shared_bytes: Option<u32>,
    pub block_size: Option<u32>,
    pub ptxas: Option<String>,
}

impl Resources {
    pub fn of(entry: &Entry) -> Self {
        let info = &entry.info;
        Self {
            name: info.name.clone(),
            demangled: entry.demangled().to_owned(),
            arch: info.arch.map(|arch| arch.to_string()),
            path: entry.path.display().to_string(),
            variant: entry.variant_label(),
            is_entry: info.is_entry,
            registers: info.registers,
            instruction_count: info.instruction_count,
            frame_bytes: info.frame_bytes,
            stack_bytes: info.stack_bytes,
            shared_bytes: info.shared_bytes,
            dynamic_shared_bytes: info.dynamic_shared_bytes,
            block_size: info.block_size,
            ptxas: info.ptxas.map(|version| version.to_string()),
        }
    }
}

#[derive(Clone, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub resources: Resources,
    pub peak: Option<Peak>,
    pub spills: Spills,
    pub saves: Saves,
    pub occupancy: Option<Residency>,
    pub approximate: Vec<String>,
    pub profile: Option<Measured>,
}

/// Totals over all launches.
#[derive(Clone, Serialize)]
pub struct Measured {
    pub launches: u32,
    pub samples: Option<u64>,
    pub executed: Option<u64>,
    pub spill_samples: Option<u64>,
    pub spill_executed: Option<u64>,
}

#[derive(Clone, Serialize)]
pub struct Peak {
    pub live: u8,
    pub address: u32,
    pub file: Option<String>,
    pub line: Option<u32>,
    #[serde(skip)]
    pub place: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Spills {
    pub store_bytes: u32,
    pub load_bytes: u32,
    pub shared_store_bytes: u32,
    pub shared_load_bytes: u32,
    pub exact: bool,
    /// Stores and loads inside a loop, local and shared together.
    pub bytes_in_loops: u32,
}

#[derive(Clone, Copy, Serialize)]
pub struct Saves {
    pub store_bytes: u32,
    pub load_bytes: u32,
}

#[derive(Clone, Serialize)]
pub struct Residency {
    pub block_size: u32,
    pub blocks_per_sm: u32,
    pub warps_per_sm: u32,
    pub percent: f64,
    pub limited_by: Vec<String>,
    /// False when these are upper bounds.
    pub exact: bool,
}

impl Summary {
    pub fn of(entry: &Entry, analysis: &Analysis, launch: Launch) -> Self {
        let totals = analysis.spills.unmarked();
        Self {
            resources: Resources { instruction_count: Some(analysis.rows.len() as u32), ..Resources::of(entry) },
            peak: analysis.peaks.first().map(|peak| {
                let location = SourceLine::of(analysis, peak.row);
                Peak {
                    live: peak.live,
                    address: analysis.instruction(peak.row).address,
                    file: location.as_ref().map(|location| location.file.to_string()),
                    line: location.as_ref().map(|location| location.line),
                    place: location.as_ref().map(ToString::to_string),
                }
            }),
            spills: Spills {
                store_bytes: totals.local.store_bytes,
                load_bytes: totals.local.load_bytes,
                shared_store_bytes: totals.shared.store_bytes,
                shared_load_bytes: totals.shared.load_bytes,
                exact: analysis.spills.is_exact(),
                bytes_in_loops: analysis.spill_bytes_in_loops(),
            },
            saves: Saves { store_bytes: analysis.saves.store_bytes, load_bytes: analysis.saves.load_bytes },
            occupancy: Occupancy::of(&analysis.kernel.info, launch).map(|occupancy| Residency {
                block_size: occupancy.block_size,
                blocks_per_sm: occupancy.blocks_per_sm,
                warps_per_sm: occupancy.warps_per_sm,
                percent: occupancy.percent(),
                limited_by: occupancy.limited_by().iter().map(ToString::to_string).collect(),
                exact: !occupancy.is_upper_bound,
            }),
            approximate: analysis.why_approximate(),
            profile: analysis.kernel.code.profile.as_ref().map(|profile| {
                let spills = profile.sum(analysis.spill_rows());
                Measured {
                    launches: profile.launches,
                    samples: profile.total.samples,
                    executed: profile.total.executed,
                    spill_samples: spills.samples,
                    spill_executed: spills.executed,
                }
            }),
        }
    }

    /// `sgemm (sm_90)`
    pub fn title(&self) -> String {
        let own = &self.resources;
        let details = Vec::from_iter(own.arch.as_deref().into_iter().chain(own.variant.as_deref())).join(", ");
        let name = shorten(&own.demangled, 100);
        if details.is_empty() { name } else { format!("{name} ({details})") }
    }

    pub fn peak_cell(&self) -> Span<'static> {
        let mark = if self.approximate.is_empty() { "" } else { "~" };
        known(self.peak.as_ref().map(|peak| format!("{mark}{}", peak.live)))
    }

    pub fn spill_cell(&self) -> Span<'static> {
        let mark = if self.spills.exact { "" } else { "~" };
        match bytes(self.spills.store_bytes, self.spills.load_bytes).as_str() {
            "" => Span::new(format!("{mark}0"), Role::Plain),
            both => Span::new(format!("{mark}{both}"), Role::Spill),
        }
    }

    pub fn blocks_cell(&self) -> Span<'static> {
        let bound = |occupancy: &Residency| if occupancy.exact { "" } else { "<=" };
        known(self.occupancy.as_ref().map(|occupancy| format!("{}{}", bound(occupancy), occupancy.blocks_per_sm)))
    }
}

/// `440/380`, or nothing for none.
fn bytes(stores: u32, loads: u32) -> String {
    if stores == 0 && loads == 0 { String::new() } else { format!("{stores}/{loads}") }
}

fn name_columns<'a>(table: &mut Table, kernels: impl Iterator<Item = &'a Resources> + Clone) {
    table.column("kernel", Kind::Name, kernels.clone().map(|kernel| cell(&kernel.demangled, Role::Plain)));
    table.column("arch", Kind::Text, kernels.clone().map(|kernel| known(kernel.arch.as_ref())));
    table.column("regs", Kind::Number, kernels.map(|kernel| known(kernel.registers)));
}

/// Says which file and variant each row is, unless there is only one.
fn origin_column<'a>(table: &mut Table, kernels: impl Iterator<Item = &'a Resources> + Clone) {
    let first = kernels.clone().next().map(|kernel| &kernel.path);
    let several_files = kernels.clone().any(|kernel| Some(&kernel.path) != first);
    let file_name = |kernel: &'a Resources| kernel.path.rsplit(['/', '\\']).next();
    let mut paths = std::collections::HashMap::new();
    let names_clash = kernels
        .clone()
        .any(|kernel| *paths.entry((file_name(kernel), &kernel.variant)).or_insert(&kernel.path) != &kernel.path);
    let origins = kernels.map(|kernel| {
        let file = if names_clash { Some(&*kernel.path) } else { file_name(kernel).filter(|_| several_files) };
        let variant = kernel.variant.as_deref().filter(|variant| file.is_none_or(|file| !file.contains(variant)));
        cell(&Vec::from_iter(file.into_iter().chain(variant)).join(" "), Role::Source)
    });
    table.column("from", Kind::Text, origins);
}

pub fn resource_table(kernels: &[Resources]) -> Table {
    let mut table = Table::default();
    name_columns(&mut table, kernels.iter());
    let mut number = |title, value: fn(&Resources) -> Option<u32>| {
        table.column(title, Kind::Number, kernels.iter().map(|kernel| known(value(kernel))));
    };
    number("stack B", |kernel| kernel.stack_bytes);
    number("shared B", |kernel| Some(kernel.shared_bytes?.saturating_add(kernel.dynamic_shared_bytes.unwrap_or(0))));
    number("block", |kernel| kernel.block_size);
    number("instrs", |kernel| kernel.instruction_count);
    origin_column(&mut table, kernels.iter());
    table
}

pub fn summary_table(kernels: &[Summary]) -> Table {
    let mut table = Table::default();
    let resources = kernels.iter().map(|kernel| &kernel.resources);
    name_columns(&mut table, resources.clone());
    let mut column =
        |title, kind, value: fn(&Summary) -> Span<'static>| table.column(title, kind, kernels.iter().map(value));
    column("peak", Kind::Number, Summary::peak_cell);
    column("at", Kind::Text, |kernel| {
        let place = |peak: &Peak| peak.place.clone().unwrap_or_else(|| format!("{:#x}", peak.address));
        cell(&kernel.peak.as_ref().map(place).unwrap_or_default(), Role::Source)
    });
    column("spills B", Kind::Number, Summary::spill_cell);
    column("to shared", Kind::Number, |kernel| {
        cell(&bytes(kernel.spills.shared_store_bytes, kernel.spills.shared_load_bytes), Role::Spill)
    });
    column("saves B", Kind::Number, |kernel| {
        cell(&bytes(kernel.saves.store_bytes, kernel.saves.load_bytes), Role::Local)
    });
    column("samples", Kind::Number, |kernel| {
        cell(
            &kernel.profile.as_ref().and_then(|own| own.samples).map(|samples| samples.to_string()).unwrap_or_default(),
            Role::Plain,
        )
    });
    column("spill instrs", Kind::Number, |kernel| {
        let share = kernel
            .profile
            .as_ref()
            .and_then(|own| Some(100.0 * own.spill_executed? as f64 / own.executed?.max(1) as f64));
        cell(&share.map(percent).unwrap_or_default(), Role::Spill)
    });
    column("blocks/SM", Kind::Number, Summary::blocks_cell);
    column("occ", Kind::Number, |kernel| known(kernel.occupancy.as_ref().map(|own| text::occupancy(own.percent))));
    origin_column(&mut table, resources);
    table.notes = notes(kernels);
    table
}

/// Explains each mark that the table uses.
pub fn notes(kernels: &[Summary]) -> Vec<String> {
    let any = |test: fn(&Summary) -> bool| kernels.iter().any(test);
    let general = [
        (
            any(|kernel| kernel.spills.store_bytes + kernel.spills.load_bytes > 0),
            "Spill bytes are stores/loads, as ptxas -v counts them.",
        ),
        (
            any(|kernel| !kernel.spills.exact),
            "~ spills are inferred, as this input has no spill tags. A cubin from CUDA 12.6 or later has them.",
        ),
        (
            any(|kernel| kernel.resources.registers.is_none()),
            "? this listing does not give the register count. Open the cubin, object or executable instead.",
        ),
        (
            any(|kernel| {
                let own = &kernel.resources;
                kernel.occupancy.is_none()
                    && own.registers.is_some()
                    && own.block_size.is_none()
                    && own.is_entry != Some(false)
            }),
            "? occupancy needs the block size: pass --block-size N.",
        ),
        (
            any(|kernel| kernel.occupancy.as_ref().is_some_and(|occupancy| occupancy.blocks_per_sm == 0)),
            "0 blocks/SM: one block needs more registers or shared memory than an SM has, so it cannot launch.",
        ),
        (
            any(|kernel| kernel.occupancy.as_ref().is_some_and(|occupancy| !occupancy.exact)),
            "<= occupancy may be lower: the input is not linked yet, or does not give the shared memory size.",
        ),
    ];
    let mut notes: Vec<String> =
        general.iter().filter(|(applies, _)| *applies).map(|(_, note)| (*note).to_owned()).collect();
    let doubtful: Vec<&Summary> = kernels.iter().filter(|kernel| !kernel.approximate.is_empty()).collect();
    for kernel in doubtful.iter().take(MAX_CAVEAT_NOTES) {
        let name = shorten(&kernel.resources.demangled, 40);
        notes.push(format!("~ peak of {name} is approximate: {}.", kernel.approximate.join("; ")));
    }
    if doubtful.len() > MAX_CAVEAT_NOTES {
        notes.push(format!(
            "~ {} more peaks are approximate; --format json gives every reason.",
            doubtful.len() - MAX_CAVEAT_NOTES
        ));
    }
    notes
}
