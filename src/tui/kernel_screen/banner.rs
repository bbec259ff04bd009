//! The lines under the title: why the view is stale, or whether this build is better than its baseline.

use crate::diff::Verdict;
use crate::listing::{Role, changes};
use crate::tui::command::Command;
use crate::tui::comparing::Comparing;
use crate::tui::component::Setup;
use crate::tui::kernel_view::KernelView;
use crate::tui::measuring;
use crate::tui::text::{self, Spans, span};

const MAX_LINES: usize = 3;
const MAX_OWNERS: usize = 3;
/// Scheduling alone moves a variable by a register or so.
const SMALLEST_CHANGE: u32 = 2;
/// A smaller screen has one line to spare.
const ROOMY_HEIGHT: u16 = 16;

pub fn lines(
    view: &KernelView,
    comparing: &Comparing,
    stale: Option<&str>,
    setup: &Setup,
    size: ratatui::layout::Size,
) -> Vec<Spans<'static>> {
    let width = usize::from(size.width).saturating_sub(1).max(1);
    let mut lines = Vec::new();
    let measurement = comparing.history.measurement(&view.build);
    if let Some(reason) = stale {
        lines = text::wrap(&format!("Showing the last good build. {reason}"), Role::Warning, width);
    } else if let Some(baseline) = comparing.baseline(view) {
        let [old, new] = [baseline, &view.build].map(|build| build.figures(setup.launch));
        let guess = if comparing.is_guess(view) { " (paired by a guess)" } else { "" };
        let heading = format!("{} vs {}{guess}", view.build.name, comparing.history.name(baseline, &view.build));
        lines.push(vec![span(heading, Role::Accent)]);
        let earlier = comparing.history.measurement_beside(baseline, &view.build);
        let run = measurement.map(|measurement| measuring::verdict(earlier, measurement));
        let findings = comparing.comparison().map(|it| it.findings.relaunched([&it.old, &it.new], setup.launch));
        let verdict = Verdict::of(old, new).with_findings(findings.unwrap_or_default());
        for mut part in changes::verdict(&verdict).into_iter().chain(run) {
            let last = lines.len() - 1;
            part.text = format!("  {}", setup.look.text(part.text.trim_start())).into();
            if text::width(&lines[last]) + part.width() <= width {
                lines[last].push(part);
            } else {
                lines.push(vec![part]);
            }
        }
        add_owners(&mut lines, comparing, setup, width);
    } else if !view.is_latest() || measurement.is_some() {
        let mut line = vec![span(&view.build.name, Role::Accent)];
        if let Some(measurement) = measurement {
            line.extend([span("  ", Role::Plain), measuring::verdict(None, measurement)]);
        }
        if !view.is_latest() {
            line.push(span(format!("  {} lists the later builds", setup.keymap.key(Command::Builds)), Role::Faint));
        }
        lines.push(line);
    }
    lines.truncate(if size.height < ROOMY_HEIGHT { usize::from(size.height >= 8) } else { MAX_LINES });
    lines
}

/// The variables that changed most. Only the first is worth a line of its own.
fn add_owners(lines: &mut Vec<Spans<'static>>, comparing: &Comparing, setup: &Setup, width: usize) {
    let Some(owners) = comparing.comparison().and_then(|comparison| comparison.owners.as_ref()) else { return };
    let variables = owners.changes.iter().filter(|change| !change.names.is_empty() && change.size() >= SMALLEST_CHANGE);
    for (rank, change) in variables.take(MAX_OWNERS).enumerate() {
        let part = span(format!("  {}", setup.look.text(&changes::owner_change(change))), Role::Label);
        match lines.last_mut() {
            Some(last) if text::width(last) + part.width() <= width => last.push(part),
            _ if rank == 0 => lines.push(vec![part]),
            _ => break,
        }
    }
}
