//! Short lists to choose from: jump targets, peaks and filters.

use super::kernel_view::KernelView;
use super::scroll::Scroll;
use super::text::{self, Spans, span};
use crate::analysis::Peak;
use crate::listing::{Only, Role, bar, highlight};
use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Row(usize),
    /// A position in the ranked peaks.
    Peak(usize),
    /// With the number of rows that it keeps.
    Only(Only, usize),
    Regex,
    Everything,
}

pub struct Menu {
    pub title: String,
    pub items: Vec<Choice>,
    pub scroll: Scroll,
    pub width: usize,
}

/// Only this many items are measured, and only visible ones are drawn, so a long menu costs no more than a short one.
const MEASURED: usize = 64;

impl Menu {
    fn new(title: String, items: Vec<Choice>, view: &KernelView) -> Self {
        let widest = items.iter().take(MEASURED).map(|item| text::width(&item.describe(view))).max();
        Self { width: widest.unwrap_or(0).max(title.len() + 12) + 2, title, scroll: Scroll::over(items.len()), items }
    }

    pub fn rows(title: String, rows: Vec<usize>, view: &KernelView) -> Self {
        Self::new(title, rows.into_iter().map(Choice::Row).collect(), view)
    }

    pub fn peaks(view: &KernelView) -> Self {
        Self::new("Peaks, highest first".to_owned(), (0..view.analysis().peaks.len()).map(Choice::Peak).collect(), view)
    }

    pub fn filters(view: &KernelView) -> Self {
        let kinds = Only::value_variants()
            .iter()
            .map(|&only| Choice::Only(only, view.analysis().rows.iter().filter(|row| only.keeps(row)).count()));
        Self::new("Show".to_owned(), kinds.chain([Choice::Regex, Choice::Everything]).collect(), view)
    }
}

impl Choice {
    pub fn describe(self, view: &KernelView) -> Spans<'_> {
        let counted = |name: &str, count: usize| {
            vec![span(format!("{name:20}"), Role::Plain), span(format!("{count:6} rows"), Role::Faint)]
        };
        match self {
            Self::Row(row) => {
                let mut spans = vec![span(view.address(row) + "  ", Role::Address)];
                spans.extend(view.listing.label(row).map(|label| span(text::tail(label, 32) + ": ", Role::Label)));
                spans.extend(highlight(&view.analysis().instruction(row).text));
                spans.extend(location(view, row));
                spans
            }
            Self::Peak(rank) => describe_peak(view, view.analysis().peaks[rank], 8),
            Self::Only(only, rows) => counted(only.noun(), rows),
            Self::Regex => vec![span("matches of a regex", Role::Plain)],
            Self::Everything => counted("everything", view.analysis().rows.len()),
        }
    }
}

/// `78 ███▊ 0x17e0   12 rows  loop 1  sgemm.cu:12`
pub fn describe_peak(view: &KernelView, peak: Peak, bar_width: usize) -> Spans<'static> {
    let heat = Role::Heat(view.listing.heat(peak.row));
    let depth = match view.analysis().rows[peak.row].loop_depth {
        0 => span("no loop     ", Role::Faint),
        depth => span(format!("loop depth {depth}"), Role::Plain),
    };
    let length = peak.last_row.saturating_sub(peak.row) + 1;
    let mut spans = vec![
        span(format!("{:3} {} ", peak.live, bar(peak.live.into(), view.listing.budget_at(peak.row), bar_width)), heat),
        span(view.address(peak.row), Role::Plain),
        span(format!("{length:5} {:6}", if length == 1 { "row" } else { "rows" }), Role::Faint),
        depth,
    ];
    let profile = view.analysis().kernel.code.profile.as_ref();
    let share = profile.and_then(|profile| profile.shares(&profile.sum(peak.row..=peak.last_row))[0]);
    spans.extend(
        share.map(|share| span(format!("  {} of samples", crate::listing::measured::percent(share)), Role::Strong)),
    );
    spans.extend(location(view, peak.row));
    spans
}

fn location(view: &KernelView, row: usize) -> Option<crate::listing::Span<'static>> {
    view.analysis().kernel.code.location(row).map(|location| span(format!("  {location}"), Role::Source))
}
