//! Results for the shell. The serialised types here are the JSON that users rely on, and are kept
//! apart from the internal ones.

mod checked;
mod comparison;
mod diagnostics;
mod dump;
mod explanation;
pub mod json;
mod listed;
mod markdown;
mod notes;
mod spreadsheet;
mod summary;
mod sweep;
mod table;
#[cfg(test)]
mod tests;
mod trials;
mod values;

pub use checked::{Checked, turnover_note, untraced_note, write_checks, write_checks_markdown};
pub use comparison::{Comparison, Extent, Review, write_comparisons};
pub use diagnostics::Diagnostics;
pub use dump::{Dump, listing_text};
pub use explanation::{Explanation, explanation_text};
pub use listed::{Listed, list_table};
pub use spreadsheet::write_csv;
pub use summary::{Resources, Summary, Whereabouts, summary_table};
pub use sweep::{Step, Tradeoff};
pub use trials::{Helped, Tried};

use crate::listing::{Look, Span};
use std::fmt::Write;

/// Where text is going.
#[derive(Clone, Copy, Debug, Default)]
pub struct Page {
    pub look: Look,
    /// `None` for a pipe or a file.
    pub width: Option<usize>,
}

impl Page {
    /// Appends one line to `out`.
    pub fn line(self, out: &mut String, spans: &[Span<'_>]) {
        for span in spans {
            let text = self.look.text(&span.text);
            if self.look.colour {
                let style = self.look.style(span.role);
                _ = write!(out, "{style}{text}{style:#}");
            } else {
                out.push_str(&text);
            }
        }
        out.truncate(out.trim_end_matches(' ').len());
        out.push('\n');
    }
}
