//! Two builds side by side, in place of the listing.

use crate::listing::{Look, Role, Span, changes, glyphs};
use crate::sass::shorten;
use crate::tui::canvas::{Canvas, indent};
use crate::tui::clipboard::clipping;
use crate::tui::command::Command;
use crate::tui::component::{Context, Hint};
use crate::tui::kernel_view::KernelView;
use crate::tui::layout::Layout;
use crate::tui::names;
use crate::tui::scroll::Scroll;
use crate::tui::text::{self, Spans, span};
use crate::workbench::builds::{Build, Comparison};
use ratatui::layout::Position;
use std::ops::Range;
use std::sync::Arc;

/// Room for both sides of nearly any row.
const DIFF_WIDTH: usize = 163;

/// Its selection and the listing's cursor follow each other.
#[derive(Default)]
pub struct DiffView {
    /// Chosen for this diff only, in place of the baseline.
    pub against: Option<Arc<Build>>,
    /// Over the pairs.
    pub scroll: Scroll,
    /// The listing's cursor when the two last agreed.
    cursor: Option<usize>,
}

impl DiffView {
    pub fn against(against: Option<Arc<Build>>) -> Self {
        Self { against, ..Self::default() }
    }

    pub const fn forget_place(&mut self) {
        self.cursor = None;
    }

    pub fn follow(&mut self, view: &mut KernelView, comparison: &Comparison, layout: &Layout) {
        self.scroll.resize(layout.diff(summary_length(comparison)).rows.height.into());
        let earlier = self.cursor;
        self.cursor = Some(view.cursor());
        if earlier == self.cursor {
            return;
        }
        let was_visible = self.scroll.visible().contains(&comparison.pair_of(view.cursor()));
        if earlier.is_none() {
            self.scroll.relist(comparison.alignment.pairs.len(), comparison.pair_of(view.cursor()));
        }
        self.scroll.select(comparison.pair_of(view.cursor()));
        if let (None, 0, Some(&first)) = (earlier, view.cursor(), comparison.changes.first()) {
            self.scroll.select(first);
            self.lead(view, comparison);
        }
        if !was_visible {
            self.scroll.center();
        }
    }

    /// Takes the listing's cursor to the selection.
    pub fn lead(&mut self, view: &mut KernelView, comparison: &Comparison) {
        view.show(comparison.new_row(self.scroll.selected));
        self.cursor = Some(view.cursor());
    }

    pub fn hints() -> Vec<Hint> {
        vec![
            Hint::listing(Command::NextChange, "next change"),
            Hint::listing(Command::PreviousChange, "previous"),
            Hint::listing(Command::ShowFindings, "summary"),
            Hint::listing(Command::Builds, "builds"),
            Hint::listing(Command::Hottest, "hottest"),
            Hint::listing(Command::Cancel, "listing"),
            Hint::listing(Command::Help, "help"),
        ]
    }

    pub fn click(&mut self, at: Position, comparison: &Comparison, layout: &Layout) {
        if let Some(index) = self.scroll.under(at, layout.diff(summary_length(comparison)).rows) {
            self.scroll.select_within(index, 0);
        }
    }

    pub fn clip(comparison: Option<&Comparison>, range: Range<usize>, look: Look) -> Option<String> {
        let Some(Comparison { old, new, alignment, .. }) = comparison else { return Some(String::new()) };
        let pairs = alignment.pairs.get(range).unwrap_or_default();
        clipping(pairs.iter().map(|&pair| changes::side_by_side(old, new, pair, DIFF_WIDTH)), look)
    }

    pub fn draw(
        &self,
        compared: Option<(&Arc<Build>, &Comparison)>,
        view: &KernelView,
        cx: &Context<'_>,
        canvas: &mut Canvas<'_, '_>,
    ) {
        let Some((baseline, comparison)) = compared else {
            return canvas.placard(cx.layout.diff(0).rows, &[(format!("Comparing{}", glyphs::ELLIPSIS), Role::Strong)]);
        };
        let areas = cx.layout.diff(summary_length(comparison));
        let hidden = summary_length(comparison).saturating_sub(areas.summary.height.into());
        for (row, line) in areas.summary.rows().zip(summary(comparison)) {
            let more = (hidden > 0 && row.bottom() == areas.summary.bottom())
                .then(|| span(format!("{hidden} more ({}) ", cx.key(Command::ShowFindings)), Role::Faint));
            canvas.ends(indent(row, 1), &line, more.as_slice());
        }
        let width = usize::from(areas.rows.width).saturating_sub(1);
        let half = width.saturating_sub(3) / 2;
        let heading = |build: &Build, other: &Build| {
            let entry = &build.entry;
            let other = &other.entry;
            let is_renamed = entry.info.name != other.info.name;
            let places = names::distinct_places(&[entry, other]);
            let mut parts = vec![if is_renamed { shorten(entry.demangled(), half) } else { build.name.clone() }];
            parts.extend(entry.info.arch.filter(|_| entry.info.arch != other.info.arch).map(|arch| arch.to_string()));
            parts.extend(places.into_iter().take(1).filter(|place| !place.is_empty() && *place != build.name));
            if parts.len() == 1 && !is_renamed {
                parts.extend((names::place(entry) != build.name).then(|| names::place(entry)));
            }
            let mut spans = text::clipped(vec![span(parts.join("  ") + " ", Role::Accent)], half);
            spans.push(span(glyphs::HORIZONTAL.repeat(half.saturating_sub(text::width(&spans))), Role::Faint));
            spans
        };
        let header = [heading(baseline, &view.build), vec![Span::blank(3)], heading(&view.build, baseline)].concat();
        canvas.line(indent(areas.header, 1), &header);
        for (row, index) in areas.rows.rows().zip(self.scroll.visible()) {
            let spans =
                changes::side_by_side(&comparison.old, &comparison.new, comparison.alignment.pairs[index], width);
            canvas.markable(row, &spans, Some(&self.scroll), index, 0);
        }
    }
}

/// The tally, the owners, the opcodes, and a line for each source line, the largest change first.
fn summary(comparison: &Comparison) -> impl Iterator<Item = Spans<'static>> {
    let mix = (!comparison.opcodes.is_empty())
        .then(|| vec![span("opcodes: ", Role::Faint), span(changes::mix(&comparison.opcodes), Role::Plain)]);
    let tally = vec![span(changes::tally(&comparison.old, &comparison.new, &comparison.alignment), Role::Plain)];
    let owners = comparison.owners.as_ref().and_then(|owners| {
        let title = span(format!("{}: ", changes::owners_title(owners.are_inferred)), Role::Faint);
        Some(vec![title, span(changes::owners(owners, usize::MAX)?, Role::Plain)])
    });
    [tally].into_iter().chain(owners).chain(mix).chain(comparison.lines.iter().map(changes::line_change))
}

fn summary_length(comparison: &Comparison) -> usize {
    let has_owners = comparison.owners.as_ref().is_some_and(|owners| !owners.changes.is_empty());
    1 + usize::from(has_owners) + usize::from(!comparison.opcodes.is_empty()) + comparison.lines.len()
}
