//! One kernel's figures, for `list` and `report`.

use super::notes::Note;
use super::table::{Kind, Table, cell, known};
use crate::analysis::{Analysis, Certainty, Figure, Figures, Launch, Occupancy, Traffic, Unit};
use crate::explain::{occupancy_doubt, spill_doubt, spill_doubt_cause};
use crate::insight::{SourceLine, diagnoses};
use crate::listing::measured::percent;
use crate::listing::{Role, Span, text};
use crate::load::Entry;
use crate::sass::short_path;
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::Path;

#[derive(Clone, Serialize)]
pub struct Resources {
    pub name: String,
    pub demangled: String,
    #[serde(skip)]
    pub heading_name: String,
    pub id: String,
    pub arch: Option<String>,
    pub path: String,
    pub variant: Option<String>,
    pub lost_autotuning: bool,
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
            heading_name: entry.heading_name(),
            id: entry.id(),
            arch: info.arch.map(|arch| arch.to_string()),
            path: entry.path.display().to_string(),
            variant: entry.variant_label(),
            lost_autotuning: entry.lost_autotuning,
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

    /// `sgemm (sm_90)`
    pub fn title(&self) -> String {
        let details = Vec::from_iter(self.arch.as_deref().into_iter().chain(self.variant.as_deref())).join(", ");
        let name = self.heading_name.clone();
        if details.is_empty() { name } else { format!("{name} ({details})") }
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
    pub estimate: Option<Estimated>,
    pub finding_kinds: BTreeSet<diagnoses::Kind>,
    pub approximate: Vec<String>,
    pub profile: Option<Measured>,
    pub certainty: Certainties,
    #[serde(flatten)]
    pub whereabouts: Option<Whereabouts>,
    /// What text is made from, as these keep their marks.
    #[serde(skip)]
    pub figures: Figures,
}

/// `None` for a figure that is not known at all.
#[derive(Clone, Copy, Serialize)]
pub struct Certainties {
    registers: Option<Certainty>,
    peak: Option<Certainty>,
    spills: Certainty,
    stack: Option<Certainty>,
    occupancy: Option<Certainty>,
}

/// What a baseline needs besides `path`, to tell which kernel is which.
#[derive(Clone, Serialize)]
pub struct Whereabouts {
    input: Option<String>,
    copies: Vec<String>,
}

impl Whereabouts {
    pub fn of(input: Option<&Path>, copies: &[&Path]) -> Self {
        let text = |path: &Path| path.display().to_string();
        Self { input: input.map(text), copies: copies.iter().copied().map(text).collect() }
    }
}

#[derive(Clone, Copy, Serialize)]
pub struct Estimated {
    cycles: u64,
    bound: Unit,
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

#[derive(Clone, Serialize)]
pub struct Spills {
    pub store_bytes: u32,
    pub load_bytes: u32,
    pub shared_store_bytes: u32,
    pub shared_load_bytes: u32,
    pub exact: bool,
    /// Stores and loads inside a loop, local and shared together. `list` leaves it out.
    pub bytes_in_loops: Option<u32>,
    /// Local traffic that is not counted above, and could be spills.
    pub doubtful_bytes: u32,
    /// Why they are not exact.
    pub caveat: Option<String>,
    /// The part of `caveat` that kernels share.
    #[serde(skip)]
    pub cause: Option<&'static str>,
    #[serde(skip)]
    pub figure: Figure<crate::sass::Spills>,
}

impl Spills {
    pub fn of(analysis: &Analysis) -> Self {
        let totals = analysis.spills.unmarked();
        Self {
            store_bytes: totals.local.store_bytes,
            load_bytes: totals.local.load_bytes,
            shared_store_bytes: totals.shared.store_bytes,
            shared_load_bytes: totals.shared.load_bytes,
            exact: analysis.spills.is_exact(),
            bytes_in_loops: None,
            doubtful_bytes: analysis.doubtful_bytes(),
            caveat: spill_doubt(analysis),
            cause: spill_doubt_cause(analysis),
            figure: analysis.spills,
        }
    }

    /// To local memory only, as `ptxas -v` counts them.
    pub fn local_cell(&self) -> Span<'static> {
        let local = self.figure.map(|spills| spills.local);
        let role = if local.unmarked().is_empty() { Role::Plain } else { Role::Spill };
        Span::new(local.to_string(), role)
    }

    pub fn shared_cell(&self) -> Span<'static> {
        let shared = self.figure.map(|spills| spills.shared);
        cell(&if shared.unmarked().is_empty() { String::new() } else { shared.to_string() }, Role::Spill)
    }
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
    /// The most dynamic shared memory for which the bound is reached.
    pub holds_up_to: Option<u64>,
    pub caveat: Option<String>,
}

impl Summary {
    pub fn of(entry: &Entry, analysis: &Analysis, launch: Launch) -> Self {
        let figures = Figures::of(analysis, launch);
        Self {
            figures,
            estimate: figures.estimate.map(|it| Estimated { cycles: it.cycles.round() as u64, bound: it.bound }),
            finding_kinds: diagnoses::kinds(analysis, launch),
            ..Self::for_table(entry, analysis, launch)
        }
    }

    /// Without the estimate and the findings, which only JSON shows.
    pub fn for_table(entry: &Entry, analysis: &Analysis, launch: Launch) -> Self {
        let figures = Figures::untimed(analysis, launch);
        Self {
            figures,
            estimate: None,
            resources: Resources {
                instruction_count: Some(figures.instructions),
                stack_bytes: analysis.kernel.info.stack_bytes,
                ..Resources::of(entry)
            },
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
            spills: Spills { bytes_in_loops: Some(analysis.spill_bytes_in_loops()), ..Spills::of(analysis) },
            saves: Saves { store_bytes: analysis.saves.store_bytes, load_bytes: analysis.saves.load_bytes },
            occupancy: figures.occupancy.map(Residency::of),
            finding_kinds: BTreeSet::new(),
            approximate: analysis.why_approximate(),
            certainty: Certainties {
                registers: figures.registers.map(Figure::certainty),
                peak: figures.peak.map(Figure::certainty),
                spills: figures.spills.certainty(),
                stack: figures.stack.map(Figure::certainty),
                occupancy: figures.occupancy.map(Figure::certainty),
            },
            whereabouts: None,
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

    pub fn title(&self) -> String {
        self.resources.title()
    }

    pub fn peak_cell(&self) -> Span<'static> {
        known(self.figures.peak)
    }

    pub fn spill_cell(&self) -> Span<'static> {
        self.spills.local_cell()
    }

    pub fn blocks_cell(&self) -> Span<'static> {
        known(self.figures.occupancy.map(|figure| figure.map(|occupancy| occupancy.blocks_per_sm)))
    }

    pub fn occupancy_cell(&self) -> Span<'static> {
        let marked = |figure: Figure<Occupancy>| {
            format!("{}{}", figure.certainty().mark(), text::occupancy(figure.unmarked().percent()))
        };
        known(self.figures.occupancy.map(marked))
    }

    pub fn shared_spill_cell(&self) -> Span<'static> {
        self.spills.shared_cell()
    }

    /// The percentage of executed instructions that are spills.
    fn spill_share(&self) -> Option<f64> {
        let profile = self.profile.as_ref()?;
        Some(100.0 * profile.spill_executed? as f64 / profile.executed?.max(1) as f64)
    }
}

impl Residency {
    fn of(figure: Figure<Occupancy>) -> Self {
        let occupancy = figure.unmarked();
        Self {
            block_size: occupancy.block_size,
            blocks_per_sm: occupancy.blocks_per_sm,
            warps_per_sm: occupancy.warps_per_sm,
            percent: occupancy.percent(),
            limited_by: occupancy.limited_by().iter().map(ToString::to_string).collect(),
            exact: figure.is_exact(),
            holds_up_to: occupancy.holds_up_to(),
            caveat: occupancy_doubt(occupancy),
        }
    }
}

/// `440/380`, or nothing for none, so that a column of them can be left out.
fn traffic_cell(traffic: Traffic, role: Role) -> Span<'static> {
    let text = if traffic.is_empty() { String::new() } else { traffic.to_string() };
    cell(&text, role)
}

pub fn name_columns<'a>(table: &mut Table, kernels: impl Iterator<Item = &'a Resources> + Clone) {
    table.column("kernel", Kind::Name, kernels.clone().map(|kernel| cell(&kernel.demangled, Role::Plain)));
    table.column("arch", Kind::Text, kernels.map(|kernel| known(kernel.arch.as_ref())));
}

/// Gives each row's id, and which file and variant it is, unless there is only one.
pub fn origin_column<'a>(table: &mut Table, kernels: impl Iterator<Item = &'a Resources> + Clone) {
    table.column("id", Kind::Text, kernels.clone().map(|kernel| cell(&kernel.id, Role::Faint)));
    let uses = kernels.clone().map(|kernel| cell(if kernel.lost_autotuning { "lost" } else { "" }, Role::Warning));
    table.column("autotuning", Kind::Text, uses);
    let first = kernels.clone().next().map(|kernel| &kernel.path);
    let several_files = kernels.clone().any(|kernel| Some(&kernel.path) != first);
    let file_name = |kernel: &'a Resources| kernel.path.rsplit(['/', '\\']).next();
    let mut first_paths = std::collections::HashMap::new();
    let mut names_clash = false;
    for kernel in kernels.clone() {
        let first_path = first_paths.entry((file_name(kernel), &kernel.variant)).or_insert(&kernel.path);
        names_clash |= *first_path != &kernel.path;
    }
    let origins = kernels.map(|kernel| {
        // Triton names each file after its kernel.
        let is_telling = |file: &&str| kernel.variant.is_none() || file.strip_suffix(".cubin") != Some(&kernel.name);
        let name = file_name(kernel).filter(|_| several_files).filter(is_telling);
        let file = if names_clash { Some(&*kernel.path) } else { name };
        let variant = kernel.variant.as_deref().filter(|variant| file.is_none_or(|file| !file.contains(variant)));
        cell(&short_path(&Vec::from_iter(file.into_iter().chain(variant)).join(" ")), Role::Source)
    });
    table.column("from", Kind::Text, origins);
}

pub fn summary_table(kernels: &[Summary]) -> Table {
    let mut table = Table::default();
    let resources = kernels.iter().map(|kernel| &kernel.resources);
    name_columns(&mut table, resources.clone());
    let mut column =
        |title, kind, value: fn(&Summary) -> Span<'static>| table.column(title, kind, kernels.iter().map(value));
    column("regs", Kind::Number, |kernel| known(kernel.figures.registers));
    column("peak", Kind::Number, Summary::peak_cell);
    column("at", Kind::Text, |kernel| {
        let place = |peak: &Peak| peak.place.clone().unwrap_or_else(|| format!("{:#x}", peak.address));
        cell(&kernel.peak.as_ref().map(place).unwrap_or_default(), Role::Source)
    });
    column("spills B", Kind::Number, Summary::spill_cell);
    column("to shared", Kind::Number, Summary::shared_spill_cell);
    column("saves B", Kind::Number, |kernel| {
        let Saves { store_bytes, load_bytes } = kernel.saves;
        traffic_cell(Traffic { store_bytes, load_bytes }, Role::Local)
    });
    column("stack B", Kind::Number, |kernel| known(kernel.figures.stack));
    column("samples", Kind::Number, |kernel| {
        let samples = kernel.profile.as_ref().and_then(|profile| profile.samples);
        cell(&samples.map(|samples| samples.to_string()).unwrap_or_default(), Role::Plain)
    });
    column("spill instrs", Kind::Number, |kernel| {
        cell(&kernel.spill_share().map(percent).unwrap_or_default(), Role::Spill)
    });
    column("blocks/SM", Kind::Number, Summary::blocks_cell);
    column("occ", Kind::Number, Summary::occupancy_cell);
    origin_column(&mut table, resources);
    table.notes = notes(kernels);
    table.notes.extend(Note::on_stacks(&Vec::from_iter(kernels)).iter().map(ToString::to_string));
    table
}

/// Explains each mark that the table uses.
pub fn notes(kernels: &[Summary]) -> Vec<String> {
    Note::all(&Vec::from_iter(kernels)).iter().map(ToString::to_string).collect()
}
