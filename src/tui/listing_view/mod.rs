//! The listing of the kernel in view, and the pressure strip over it.

mod commands;
mod draw;
mod strip;

pub use commands::ListingView;
pub use draw::{cut_instruction, describe, draw};

use crate::listing::{ColumnChoices, Columns, Emphasis, Look};
use crate::tui::clipboard::clipping;
use crate::tui::command::Command;
use crate::tui::component::Hint;
use crate::tui::kernel_view::KernelView;
use std::ops::Range;

pub fn hints() -> Vec<Hint> {
    vec![
        Hint::listing(Command::Hottest, "hottest"),
        Hint::listing(Command::ShowFindings, "explain"),
        Hint::listing(Command::ShowSource, "source"),
        Hint::listing(Command::NextSpill, "spill"),
        Hint::listing(Command::FilterSpills, "filter"),
        Hint::listing(Command::Kernels, "kernels"),
        Hint::listing(Command::Palette, "commands"),
        Hint::listing(Command::Describe, "describe"),
        Hint::listing(Command::NextPane, "panes"),
        Hint::listing(Command::NextTab, "next tab"),
        Hint::listing(Command::NextBranch, "branch"),
        Hint::listing(Command::Search, "search"),
        Hint::listing(Command::NextPeak, "peak"),
        Hint::listing(Command::NextCall, "call"),
        Hint::listing(Command::Follow, "follow"),
        Hint::listing(Command::PickOwner, "trace variable"),
        Hint::listing(Command::PickRegister, "trace register"),
        Hint::listing(Command::ToggleLanes, "lanes"),
        Hint::listing(Command::Copy, "copy"),
        Hint::listing(Command::Help, "help"),
        Hint::listing(Command::Quit, "quit"),
    ]
}

pub fn filter_hints() -> Vec<Hint> {
    vec![
        Hint::listing(Command::FilterSpills, "show all"),
        Hint::listing(Command::MoreContext, "more context"),
        Hint::listing(Command::LessContext, "less"),
        Hint::listing(Command::ChooseFilter, "other filters"),
        Hint::listing(Command::Help, "help"),
        Hint::listing(Command::Quit, "quit"),
    ]
}

/// Whole rows, however narrow the screen, and no drawing that the user did not ask for.
pub fn clip(view: &KernelView, range: Range<usize>, chosen: ColumnChoices, look: Look) -> Option<String> {
    let choices = ColumnChoices {
        uniform: chosen.uniform.or(Some(false)),
        predicates: chosen.predicates.or(Some(false)),
        names: chosen.names.or(Some(false)),
        ..chosen
    };
    let columns = Columns { bar: 0, arrows: 0, ..view.listing.columns(choices) };
    clipping(view.lines[range].iter().map(|&line| view.listing.render(line, &columns, &Emphasis::default())), look)
}
