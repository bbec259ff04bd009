//! A profile's columns: each row's share of the samples, its main stall, and how often it ran.

use super::text::span;
use super::{Columns, Heat, Listing, Role, Span};
use crate::sass::{Measure, Profile};

pub(super) const COLUMNS: usize = 3;

/// At most five characters: `0.04%`, `1.3%`, `100%`.
pub fn percent(share: f64) -> String {
    match share {
        0.0 => "0%".to_owned(),
        ..0.005 => "<.01%".to_owned(),
        ..0.995 => format!("{share:.2}%"),
        ..99.95 => format!("{share:.1}%"),
        _ => format!("{share:.0}%"),
    }
}

/// How much a percentage of the samples stands out.
pub fn heat(share: f64) -> Role {
    match share {
        ..0.1 => Role::Faint,
        ..0.5 => Role::Heat(Heat::Mild),
        ..2.0 => Role::Heat(Heat::Warm),
        _ => Role::Heat(Heat::Hot),
    }
}

/// At most five characters: `8192`, `4.2M`, `638M`.
pub fn amount(count: u64) -> String {
    let power = (count.max(1).ilog10() as usize / 3).min(6);
    let scaled = count as f64 / 1000_f64.powi(power as i32);
    match count {
        ..10_000 => count.to_string(),
        _ => format!("{scaled:.*}{}", usize::from(scaled < 9.95), ["", "k", "M", "G", "T", "P", "E"][power]),
    }
}

/// At most eight characters.
fn short_stall(reason: &str) -> &str {
    match reason {
        "not_selected" => "not_sel",
        "branch_resolving" => "branch",
        _ => &reason[..reason.floor_char_boundary(8)],
    }
}

#[derive(Clone, Copy)]
enum Column {
    Samples,
    Stall,
    Executed,
}

impl Column {
    const fn title(self) -> &'static str {
        match self {
            Self::Samples => "smpls ",
            Self::Stall => "stall    ",
            Self::Executed => " exec ",
        }
    }

    fn cell(self, profile: &Profile, measure: &Measure) -> Option<Span<'static>> {
        let width = self.title().len() - 1;
        Some(match self {
            Self::Samples => {
                let share = profile.shares(measure)[0].filter(|&share| share > 0.0)?;
                span(format!("{:>width$} ", percent(share)), heat(share))
            }
            Self::Stall => span(format!("{:width$} ", short_stall(profile.stalls(measure).first()?.0)), Role::Faint),
            Self::Executed => span(format!("{:>width$} ", amount(measure.executed?)), Role::Faint),
        })
    }
}

impl Listing {
    /// Those that the profile has data for, as many as fit.
    fn measured_columns(&self, columns: &Columns) -> impl Iterator<Item = (&Profile, Column)> {
        let shown = self.analysis.kernel.code.profile.as_deref().into_iter().flat_map(|profile| {
            let total = &profile.total;
            let known = [total.samples.is_some(), !total.stalls.is_empty(), total.executed.is_some()];
            let all = [Column::Samples, Column::Stall, Column::Executed].into_iter().zip(known);
            all.filter_map(move |(column, is_known)| is_known.then_some((profile, column)))
        });
        shown.take(columns.measured)
    }

    pub(super) fn measured_header(&self, columns: &Columns) -> String {
        self.measured_columns(columns).map(|(_, column)| column.title()).collect()
    }

    pub(super) fn measured_cells(&self, row: usize, columns: &Columns, out: &mut Vec<Span<'_>>) {
        for (profile, column) in self.measured_columns(columns) {
            let cell = profile.at(row).and_then(|measure| column.cell(profile, measure));
            out.push(cell.unwrap_or_else(|| Span::blank(column.title().len())));
        }
    }
}
