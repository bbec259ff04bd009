//! A table of builds to open, diff or pin: the history, or the steps of a sweep.

use super::{Build, History};
use crate::analysis::Figures;
use crate::analysis::Launch;
use crate::listing::{Role, glyphs};
use crate::sass::shorten;
use crate::tui::catalog::Summary;
use crate::tui::layout::{Layout, Popup};
use crate::tui::scroll::Scroll;
use crate::tui::text::{self, Spans, span};
use ratatui::layout::Rect;
use std::sync::Arc;

/// The cells left for a name after a build's figures.
const REMARK: usize = 28;
const WIDTH: usize = 84;

#[derive(Clone)]
pub struct BuildList {
    pub title: &'static str,
    /// Never empty. Each has a remark.
    pub items: Vec<(Arc<Build>, String)>,
    pub notes: Vec<String>,
    pub scroll: Scroll,
}

impl BuildList {
    pub fn new(title: &'static str, items: Vec<(Arc<Build>, String)>, notes: Vec<String>, selected: usize) -> Self {
        let mut scroll = Scroll::over(items.len());
        scroll.resize(items.len());
        scroll.select(selected);
        Self { title, items, notes, scroll }
    }

    /// Newest first, starting on the build that `shown` is measured against.
    pub fn history(history: &History, shown: &Arc<Build>) -> Self {
        let mut builds: Vec<&Arc<Build>> = history.of(shown).rev().collect();
        for other in history.pinned_for(shown).into_iter().chain([shown]) {
            if !builds.iter().any(|own| Arc::ptr_eq(own, other)) {
                builds.push(other);
            }
        }
        let baseline = history.baseline(shown);
        let selected = builds.iter().position(|own| baseline.is_some_and(|baseline| Arc::ptr_eq(own, baseline)));
        let remark = |build: &Build| {
            let variant = build.entry.variant_label().filter(|variant| *variant != build.name);
            let is_renamed = build.entry.info.name != shown.entry.info.name;
            let name = is_renamed.then(|| shorten(build.entry.demangled(), REMARK));
            name.or(variant).or_else(|| Some(age(build.entry.modified?.elapsed().ok()?.as_secs()))).unwrap_or_default()
        };
        let items = builds.into_iter().map(|build| (build.clone(), remark(build))).collect();
        Self::new("Builds, newest first", items, Vec::new(), selected.unwrap_or(0))
    }

    pub fn selected(&self) -> &Arc<Build> {
        &self.items[self.scroll.selected].0
    }

    pub fn note_lines(&self, layout: &Layout) -> Vec<Spans<'static>> {
        let width = usize::from(layout.popup(WIDTH, 1).inner.width).max(1);
        self.notes.iter().flat_map(|note| text::wrap(note, Role::Plain, width)).collect()
    }

    /// The box, and within it the rows of builds. The header is above them and the notes are below.
    pub fn areas(&self, layout: &Layout) -> (Popup, Rect) {
        let notes = self.note_lines(layout).len();
        let popup = layout.popup(WIDTH, 1 + self.items.len() + notes + notes.min(1));
        let header = popup.inner.height.min(1);
        let height = usize::from(popup.inner.height - header).min(self.items.len()) as u16;
        let rows = Rect { y: popup.inner.y + header, height, ..popup.inner };
        (popup, rows)
    }

    pub fn header() -> Spans<'static> {
        vec![span(format!("{:9}regs peak  spills st/ld  in loops  blocks/SM", ""), Role::Faint)]
    }

    pub fn describe(&self, index: usize, history: &History, shown: &Arc<Build>, launch: Launch) -> Spans<'static> {
        let (build, remark) = &self.items[index];
        let (figures, summary) = (Figures::of(&build.analysis, launch), Summary::of(&build.analysis));
        let known = |figure: Option<u32>| figure.map_or("?".to_owned(), |figure| figure.to_string());
        let spill_role = |bytes: u64| if bytes > 0 { Role::Spill } else { Role::Faint };
        let bound = if figures.occupancy.is_some_and(|occupancy| !occupancy.is_exact()) { glyphs::AT_MOST } else { "" };
        let blocks = format!("{bound}{}", known(figures.occupancy.map(|occupancy| occupancy.unmarked().blocks_per_sm)));
        let in_loops = build.analysis.spill_bytes_in_loops();
        let states = [(Arc::ptr_eq(build, shown), "in view  "), (history.is_pinned(build), "pinned  ")];
        vec![
            span(
                format!("{:8.8}{:>4}", build.name, known(figures.registers.map(crate::analysis::Figure::unmarked))),
                Role::Strong,
            ),
            span(format!("{:>5}", summary.peak_text()), Role::Plain),
            span(format!("{:>14}", summary.spill_text()), spill_role(summary.spill_bytes())),
            span(format!("{in_loops:>10}"), spill_role(in_loops.into())),
            span(format!("{blocks:>11}  "), Role::Plain),
            span(String::from_iter(states.into_iter().filter_map(|(is, word)| is.then_some(word))), Role::Accent),
            span(remark, Role::Plain),
        ]
    }
}

fn age(seconds: u64) -> String {
    match seconds {
        ..60 => format!("{seconds} s ago"),
        60..3600 => format!("{} min ago", seconds / 60),
        3600..86400 => format!("{} h ago", seconds / 3600),
        _ => format!("{} d ago", seconds / 86400),
    }
}
