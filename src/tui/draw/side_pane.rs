//! What there is to know about the cursor's row, as a stack of sections.

use super::canvas::{Canvas, indent};
use crate::analysis::AccessKind;
use crate::listing::{Role, Span, glyphs, highlight};
use crate::sass::{Reg, RegFile, RegSet};
use crate::tui::app::App;
use crate::tui::kernel_view::KernelView;
use crate::tui::menu::describe_peak;
use crate::tui::text::{self, Spans, span};

const MAX_PEAKS: usize = 12;
const MAX_INLINE_DEPTH: usize = 8;
/// For the names in front of values.
const NAME_WIDTH: usize = 8;

struct Section<'a> {
    title: String,
    lines: Vec<Spans<'a>>,
    /// The lines that it takes even when it has fewer, so that the sections below keep still.
    reserved: usize,
}

pub fn draw(app: &App, view: &KernelView, canvas: &mut Canvas<'_, '_>) {
    let Some(area) = app.layout.side_pane else { return };
    let width = usize::from(area.width.saturating_sub(3));
    let mut rows = area.rows();
    for (number, mut section) in
        [live(view, width), instruction(view, width), source(view, width), peaks(view, width)].into_iter().enumerate()
    {
        let Some(row) = rows.next() else { return };
        let corner = if number == 0 { glyphs::TOP_LEFT } else { glyphs::TEE_RIGHT };
        let title = span(format!(" {} ", section.title), Role::Strong);
        let rule = glyphs::HORIZONTAL.repeat(usize::from(area.width).saturating_sub(title.width() + 1));
        canvas.line(row, &[span(corner, Role::Faint), title, span(rule, Role::Faint)]);
        section.lines.resize(section.lines.len().max(section.reserved), Vec::new());
        for (line, row) in section.lines.iter().zip(&mut rows) {
            canvas.line(row, &[span(glyphs::VERTICAL, Role::Faint)]);
            canvas.line(indent(row, 2), line);
        }
    }
    rows.for_each(|row| canvas.line(row, &[span(glyphs::VERTICAL, Role::Faint)]));
}

/// A name, and a value that wraps beside it.
fn fact(name: &str, value: &str, role: Role, width: usize) -> Vec<Spans<'static>> {
    let mut lines = text::wrap(value, role, width.saturating_sub(NAME_WIDTH).max(1));
    for (number, line) in lines.iter_mut().enumerate() {
        line.insert(0, span(format!("{:NAME_WIDTH$}", if number == 0 { name } else { "" }), Role::Faint));
    }
    lines
}

fn registers(name: &str, set: RegSet, role: Role, width: usize) -> Vec<Spans<'static>> {
    if set.is_empty() { fact(name, "none", Role::Faint, width) } else { fact(name, &set.to_string(), role, width) }
}

/// A map of the register file, eight to a group.
fn live(view: &KernelView, width: usize) -> Section<'static> {
    let (row, count) = (view.row(), view.listing.lane_count());
    let per_line = [64, 32, 16].into_iter().find(|per_line| 4 + per_line / 8 * 9 <= width).unwrap_or(8);
    let cell = |reg: Reg| {
        let cell = match (row.effects.writes.contains(reg), row.effects.reads.contains(reg)) {
            _ if !row.occupied.contains(reg) => Span::new(glyphs::DOT, Role::Faint),
            (true, true) => Span::new("x", Role::Strong),
            (true, false) => Span::new("^", Role::Strong),
            (false, true) => Span::new("v", Role::Strong),
            (false, false) => Span::new(glyphs::SQUARE, Role::Heat(view.listing.heat(row.live))),
        };
        if view.pick.as_ref().is_some_and(|pick| pick.reg == reg) { Span { role: Role::Picked, ..cell } } else { cell }
    };
    let mut lines = Vec::new();
    for first in (0..count).step_by(per_line) {
        let mut line = vec![span(format!("R{first:<3}"), Role::Faint)];
        for reg in (first..count.min(first + per_line)).filter_map(|number| Reg::new(RegFile::R, number as u32)) {
            line.extend(reg.number().is_multiple_of(8).then(|| Span::blank(1)));
            line.push(cell(reg));
        }
        lines.push(line);
    }
    let reserved = lines.len() + 3;
    lines.extend(registers("uniform", row.occupied.only(RegFile::UR), Role::Uniform, width));
    lines.extend(registers(
        "preds",
        row.occupied.only(RegFile::P) | row.occupied.only(RegFile::UP),
        Role::Predicate,
        width,
    ));
    let budget = view.analysis().kernel.info.registers.map(|registers| format!(" of {registers}")).unwrap_or_default();
    Section { title: format!("Live at {}: {}{budget}", view.address(view.cursor()), row.live), lines, reserved }
}

fn instruction(view: &KernelView, width: usize) -> Section<'_> {
    let (analysis, row) = (view.analysis(), view.row());
    let text = &analysis.instruction(view.cursor()).text;
    let mut lines =
        if text.len() <= width { vec![highlight(text)] } else { text::wrap(text, Role::Plain, width.max(1)) };
    lines.extend(registers("writes", row.effects.writes, Role::Written, width));
    lines.extend(registers("reads", row.effects.reads, Role::Read, width));
    if let Some(access) = row.memory {
        let (what, role) = match access.kind {
            AccessKind::Spill => ("a spilled value", Role::Spill),
            AccessKind::SharedSpill => ("a value spilled to shared memory", Role::Spill),
            AccessKind::Save => ("the caller's register", Role::Local),
            AccessKind::Argument => ("a stack argument", Role::Local),
            AccessKind::Array => ("a local array or struct", Role::Local),
        };
        let inferred = if analysis.spills.exact { "" } else { " (inferred)" };
        lines.extend(fact(
            if access.is_store { "stores" } else { "loads" },
            &format!("{} B of {what}{inferred}", access.bytes),
            role,
            width,
        ));
    }
    if let Some(adds) = analysis.callee_adds(view.cursor()) {
        lines.extend(fact(
            "callee",
            &format!("adds up to {}", text::count(adds.into(), "register")),
            Role::Local,
            width,
        ));
    }
    if row.effects.doubt.is_some() {
        lines.extend(fact("note", "these registers are a cautious guess", Role::Warning, width));
    }
    Section { title: "Instruction".to_owned(), lines, reserved: 5 }
}

fn source(view: &KernelView, width: usize) -> Section<'static> {
    let code = &view.analysis().kernel.code;
    let lines = match code.instructions[view.cursor()].location {
        None if code.lines.is_empty() => text::wrap(
            "No source lines in this input. Compile with -lineinfo and open the cubin.",
            Role::Faint,
            width.max(1),
        ),
        None => vec![vec![span("The compiler gave this row no line.", Role::Faint)]],
        Some(innermost) => {
            let link = |(depth, location): (usize, &crate::sass::Location)| {
                let lead = if depth == 0 { "" } else { "inlined at " };
                let place =
                    text::tail(&format!("{}:{}", location.file, location.line), width.saturating_sub(lead.len()));
                vec![span(lead, Role::Faint), span(place, Role::Source)]
            };
            code.lines.chain(innermost).take(MAX_INLINE_DEPTH).enumerate().map(link).collect()
        }
    };
    Section { title: "Source".to_owned(), lines, reserved: 4 }
}

fn peaks(view: &KernelView, width: usize) -> Section<'static> {
    let peaks = &view.analysis().peaks;
    let lines = peaks.iter().take(MAX_PEAKS).map(|&peak| {
        let is_here = (peak.row..=peak.last_row).contains(&view.cursor());
        let mut line = vec![span(if is_here { glyphs::CURSOR } else { " " }, Role::Accent)];
        line.extend(describe_peak(view, peak, if width < 64 { 3 } else { 8 }));
        while text::width(&line) > width {
            line.pop();
        }
        line
    });
    let title = if peaks.len() > MAX_PEAKS {
        format!("Peaks: the highest {MAX_PEAKS} of {}", peaks.len())
    } else {
        "Peaks".to_owned()
    };
    Section { title, lines: lines.collect(), reserved: 0 }
}
