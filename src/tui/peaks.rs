//! A peak in one line, for the menu and the Row tab.

use crate::analysis::Peak;
use crate::insight::SourceLine;
use crate::listing::{Role, bar};
use crate::tui::kernel_view::KernelView;
use crate::tui::text::{Spans, span};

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

pub fn location(view: &KernelView, row: usize) -> Option<crate::listing::Span<'static>> {
    SourceLine::of(view.analysis(), row).map(|location| span(format!("  {location}"), Role::Source))
}
