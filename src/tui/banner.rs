//! The lines under the title: why the view is stale, or whether this build is better than its baseline.

use super::app::App;
use super::command::Command;
use super::text::{self, Spans, span};
use crate::analysis::Figures;
use crate::diff::shifts;
use crate::listing::{Role, changes};

const MAX_LINES: usize = 3;
/// A smaller screen has one line to spare.
const ROOMY_HEIGHT: u16 = 16;

pub fn lines(app: &App, size: ratatui::layout::Size) -> Vec<Spans<'static>> {
    let Some(view) = &app.view else { return Vec::new() };
    let width = usize::from(size.width).saturating_sub(1).max(1);
    let mut lines = Vec::new();
    if let Some(reason) = &app.stale {
        lines = text::wrap(&format!("Showing the last good build. {reason}"), Role::Warning, width);
    } else if let Some(baseline) = app.builds.baseline(view) {
        let [old, new] = [baseline, &view.build].map(|build| Figures::of(&build.analysis, app.setup.launch));
        let heading = format!("{} vs {}", view.build.name, app.builds.history.name(baseline, &view.build));
        lines.push(vec![span(heading, Role::Accent)]);
        for mut part in changes::verdict(&shifts(old, new)) {
            let last = lines.len() - 1;
            part.text = format!("  {}", app.setup.look.text(part.text.trim_start())).into();
            if text::width(&lines[last]) + part.width() <= width {
                lines[last].push(part);
            } else {
                lines.push(vec![part]);
            }
        }
    } else if !view.is_latest() {
        let key = app.setup.keymap.key(Command::Builds);
        lines.push(vec![
            span(&view.build.name, Role::Accent),
            span(format!("  {key} lists the later builds"), Role::Faint),
        ]);
    }
    lines.truncate(if size.height < ROOMY_HEIGHT { usize::from(size.height >= 8) } else { MAX_LINES });
    lines
}
