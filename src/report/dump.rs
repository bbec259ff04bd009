//! The annotated listing, as text and as JSON.

use super::Page;
use super::notes::Note;
use super::summary::Summary;
use super::table::{cell, known};
use crate::analysis::{AccessKind, Analysis, Pattern, Spacing, Visit};
use crate::explain::names_note;
use crate::insight::Insight;
use crate::listing::{ColumnChoices, Emphasis, Fill, Filter, Listing, LongLines, Role, Span};
use crate::sass::{Class, Flow, Reg, RegSet};
use serde::{Serialize, Serializer};

#[derive(Serialize)]
pub struct Dump<'a> {
    #[serde(flatten)]
    summary: Summary,
    instructions: Vec<Instruction<'a>>,
}

#[derive(Serialize)]
struct Instruction<'a> {
    address: u32,
    text: &'a str,
    reads: Registers,
    writes: Registers,
    occupied: Registers,
    live: u8,
    memory: Option<&'static str>,
    access: Option<Access>,
    targets: Vec<u32>,
    loop_depth: u8,
    callee_adds: Option<u8>,
    nvdisasm_live: Option<u8>,
    control: Option<Control>,
    file: Option<&'a str>,
    line: Option<u32>,
    samples: Option<u64>,
    executed: Option<u64>,
    stall: Option<&'a str>,
}

#[derive(Serialize)]
struct Access {
    passes: u32,
    least_passes: u32,
    sectors: Option<u32>,
}

impl Access {
    /// Only where the code alone settles it.
    fn of(analysis: &Analysis, row: usize) -> Option<Self> {
        let visit = analysis.threads().visits[row].filter(Visit::is_certain)?;
        let Pattern { passes, least_passes, sectors, spacing: Spacing::Fixed(_), .. } = visit.pattern else {
            return None;
        };
        let is_global = analysis.rows[row].effects.class != Class::SharedMemory;
        Some(Self { passes, least_passes, sectors: is_global.then_some(sectors) })
    }
}

#[derive(Serialize)]
struct Control {
    stall: u8,
    r#yield: bool,
    read_scoreboard: Option<u8>,
    write_scoreboard: Option<u8>,
    wait_scoreboards: Vec<u8>,
    reuse: Option<Vec<u8>>,
}

/// Serialised as a list of names.
#[derive(Clone, Copy)]
pub struct Registers(pub RegSet);

impl Serialize for Registers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(Reg::name))
    }
}

impl<'a> Dump<'a> {
    pub fn of(summary: Summary, analysis: &'a Analysis, filter: &Filter) -> Self {
        Self {
            summary,
            instructions: filter.rows(analysis).into_iter().map(|row| Instruction::of(analysis, row)).collect(),
        }
    }
}

impl<'a> Instruction<'a> {
    fn of(analysis: &'a Analysis, at: usize) -> Self {
        let row = &analysis.rows[at];
        let instruction = analysis.instruction(at);
        let location = analysis.kernel.code.location(at);
        let measured = analysis.kernel.code.profile.as_deref().and_then(|profile| Some((profile, profile.at(at)?)));
        let targets = if row.flow == Flow::Return { Vec::new() } else { analysis.targets(at) };
        Self {
            address: instruction.address,
            text: &instruction.text,
            reads: Registers(row.effects.reads),
            writes: Registers(row.effects.writes),
            occupied: Registers(row.occupied),
            live: row.live,
            memory: row.memory.map(|access| match access.kind {
                AccessKind::Spill | AccessKind::SharedSpill => "spill",
                AccessKind::Save => "save",
                AccessKind::Argument | AccessKind::Array | AccessKind::Unsure => "local",
            }),
            access: Access::of(analysis, at),
            targets: targets.into_iter().map(|target| analysis.instruction(target).address).collect(),
            loop_depth: row.loop_depth,
            callee_adds: analysis.callee_adds(at),
            nvdisasm_live: instruction.nvdisasm_live,
            control: instruction.control().map(|code| Control {
                stall: code.stall,
                r#yield: code.yields,
                read_scoreboard: code.read,
                write_scoreboard: code.write,
                wait_scoreboards: code.waits().collect(),
                reuse: code.reuse().map(Iterator::collect),
            }),
            file: location.map(|location| &*location.file),
            line: location.map(|location| location.line),
            samples: measured.and_then(|(_, measure)| measure.samples),
            executed: measured.and_then(|(_, measure)| measure.executed),
            stall: measured.and_then(|(profile, measure)| Some(profile.stalls(measure).first()?.0)),
        }
    }
}

/// A kernel's name, and its figures on the line below.
pub fn heading(out: &mut String, summary: &Summary, page: Page) {
    let resources = &summary.resources;
    page.line(
        out,
        &[cell(&resources.heading_name, Role::Strong), cell(&format!("  id {}", resources.id), Role::Faint)],
    );
    let label = |text: &'static str| Span::new(text, Role::Faint);
    let mut facts = Vec::from_iter(resources.arch.iter().map(|arch| cell(&format!("{arch}  "), Role::Plain)));
    facts.extend([label("regs "), known(resources.registers), label("  peak "), summary.peak_cell()]);
    facts.extend(summary.peak.iter().map(|peak| cell(&format!(" at {:#x}", peak.address), Role::Faint)));
    facts.extend([label("  spills "), summary.spill_cell(), label(" B  blocks/SM "), summary.blocks_cell()]);
    facts.push(cell(
        &format!("  {} {}", crate::sass::short_path(&resources.path), resources.variant.as_deref().unwrap_or_default()),
        Role::Source,
    ));
    page.line(out, &facts);
    if resources.lost_autotuning {
        page.line(out, &[cell("Inductor timed this variant, and chose another to run.", Role::Warning)]);
    }
}

pub fn listing_text(
    summary: &Summary,
    listing: &Listing,
    insight: Option<&Insight>,
    filter: &Filter,
    choices: ColumnChoices,
    page: Page,
) -> String {
    let mut out = String::new();
    heading(&mut out, summary, page);
    for note in Note::all(&[summary]).into_iter().filter(|note| note.doubts_the_listing()) {
        page.line(&mut out, &[cell(&note.to_string(), Role::Faint)]);
    }
    if let Some(reason) = listing.analysis.kernel.why_no_control_codes().filter(|_| choices.control) {
        page.line(&mut out, &[cell(&format!("{reason}."), Role::Warning)]);
    }
    if let Some(insight) = insight {
        let mut legend = listing.owners.legend(&listing.analysis, insight, None);
        legend.extend((!legend.is_empty()).then(|| vec![Fill::Rest.swatch(), cell(" rest", Role::Faint)]));
        legend.extend(names_note(&listing.analysis, insight).map(|note| vec![cell(&note, Role::Faint)]));
        if !legend.is_empty() {
            page.line(&mut out, &legend.join(&Span::blank(2)));
        }
    }
    let lines = listing.lines(filter);
    if lines.is_empty() {
        page.line(&mut out, &[Span::new("No instruction passes the filter.", Role::Faint)]);
        return out;
    }
    let mut columns = match page.width.filter(|_| choices.lanes_from.is_none()) {
        Some(width) => listing.fit(choices, width, LongLines::Wrap),
        None => listing.columns(choices),
    };
    if filter.is_active() {
        columns.arrows = 0;
    }
    let emphasis = Emphasis { search: filter.grep.as_ref(), ..Emphasis::default() };
    page.line(&mut out, &listing.header(&columns, &emphasis));
    for line in lines {
        page.line(&mut out, &listing.render(line, &columns, &emphasis));
    }
    out
}
