//! The line that says where the cursor is.

use crate::analysis::Certainty;
use crate::insight::SourceLine;
use crate::listing::Role;
use crate::tui::canvas::Canvas;
use crate::tui::component::Context;
use crate::tui::footer::troubles;
use crate::tui::kernel_view::KernelView;
use crate::tui::keymap;
use crate::tui::listing_view::describe;
use crate::tui::picking;
use crate::tui::text::{self, span};
use crate::workbench::builds::Catalog;

pub fn draw(
    cx: &Context<'_>,
    view: &KernelView,
    marked_lines: Option<usize>,
    catalog: &Catalog,
    canvas: &mut Canvas<'_, '_>,
) {
    let analysis = view.analysis();
    let row = view.row();
    let mut left = vec![span(format!(" {}", view.address(view.cursor())), Role::Accent)];
    let mut add = |text: String, role: Role| left.push(span(format!("  {text}"), role));
    add(format!("{}/{}", view.cursor() + 1, analysis.rows.len()), Role::Faint);
    if !row.reachable {
        add("never runs".to_owned(), Role::Faint);
    } else if row.loop_depth > 0 {
        add(format!("loop depth {}", row.loop_depth), Role::Plain);
    }
    if let Some(budget) = row.budget {
        add(format!("budget {budget}"), Role::Plain);
    }
    if view.filter().is_active() {
        let context = view.filter().context;
        let context = if context > 0 { format!(", context {context}") } else { String::new() };
        add(format!("only {}{context}", describe(view.filter())), Role::Spill);
    }
    if let Some(lines) = marked_lines {
        add(format!("{} marked", text::count(lines, "line")), Role::Accent);
    }
    if let Some(search) = &view.search {
        add(format!("/{search}"), Role::Constant);
    }
    if let Some(pick) = &view.pick {
        add(format!("tracing {}", picking::title(view, pick)), Role::Accent);
    }
    if let Some(location) = SourceLine::of(analysis, view.cursor()) {
        add(location.to_string(), Role::Source);
    }
    let caveat = if !analysis.approximate.is_empty() {
        Some("approximate")
    } else {
        match analysis.spills.certainty() {
            Certainty::Exact => None,
            Certainty::Inferred => Some("spills inferred"),
            Certainty::AtLeast | Certainty::AtMost => Some("spills are a bound"),
        }
    };
    canvas.ends(cx.layout.status, &left, &troubles(cx, catalog, caveat, keymap::Context::Listing));
}
