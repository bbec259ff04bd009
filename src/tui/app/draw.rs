//! Puts the components on the screen.

use super::App;
use crate::listing::Role;
use crate::tui::canvas::Canvas;
use crate::tui::component::Context;
use crate::tui::focus::Focus;
use crate::tui::footer::{self, badge, percent};
use crate::tui::listing_view;
use crate::tui::overlays::Overlay;
use crate::tui::text::{Spans, span};
use crate::tui::waiting;

impl App {
    /// Changes nothing, and renders only what is on screen.
    pub fn draw(&self, frame: &mut ratatui::Frame<'_>) {
        let cx = &Context { setup: &self.setup, layout: &self.layout, focus: self.focus() };
        let canvas = &mut Canvas { frame, look: self.setup.look };
        let activity = self.activity();
        let hints = match (self.focus_beneath_overlay(), &self.kernel) {
            (Focus::Picker, _) => {
                self.picker.draw(&self.loading.catalog, &activity, cx, canvas);
                self.picker.hints(self.kernel.is_some())
            }
            (Focus::Waiting, _) | (_, None) => {
                let failure = self.overlay.as_ref().and_then(Overlay::failure);
                waiting::draw(
                    &self.loading,
                    &activity,
                    failure.map(|page| page.popup(cx.layout).frame.height),
                    cx,
                    canvas,
                );
                waiting::hints()
            }
            (_, Some(kernel)) => {
                kernel.draw(&self.loading.catalog, activity, cx, canvas);
                kernel.hints()
            }
        };
        if !matches!(self.overlay, Some(Overlay::Prompt(_))) {
            let hints = self.overlay.as_ref().map_or(hints, Overlay::hints);
            canvas.line(cx.layout.message, &self.message(cx).unwrap_or_else(|| footer::hints(cx, &hints)));
        }
        if let Some(overlay) = &self.overlay {
            overlay.draw(self.kernel.as_ref(), cx, canvas);
        }
    }

    /// What takes the place of the hints.
    fn message(&self, cx: &Context<'_>) -> Option<Spans<'_>> {
        if !self.pressed.is_empty() {
            Some(footer::continuations(cx, &self.pressed))
        } else if let Some(notice) = &self.out.notice {
            Some(vec![span(format!(" {}", notice.text), notice.role)])
        } else if cx.focus == Focus::Listing {
            listing_view::cut_instruction(cx, self.view()?)
        } else {
            None
        }
    }

    /// What is going on in the background, in a word or two.
    fn activity(&self) -> Spans<'static> {
        let (text, role) = match &self.loading.load {
            Some(load) => {
                let progress = load.progress.map(|progress| format!(" {}%", percent(progress)));
                let progress = progress.or_else(|| (load.seconds > 0).then(|| format!(" {}s", load.seconds)));
                (format!("{}{}", load.stage.to_string().to_lowercase(), progress.unwrap_or_default()), Role::Accent)
            }
            None if self.loading.opening.is_some()
                || self.kernel.as_ref().is_some_and(|kernel| kernel.comparing.awaits_other_kernel()) =>
            {
                ("analysing".to_owned(), Role::Accent)
            }
            None if let Some(progress) = self.kernel.as_ref().and_then(|kernel| kernel.sweeping.progress()) => {
                (format!("sweeping {}%", percent(progress)), Role::Accent)
            }
            None if let Some(words) = self.kernel.as_ref().and_then(|kernel| kernel.trying.activity()) => {
                (words, Role::Accent)
            }
            None if self.measuring.is_busy() => ("running".to_owned(), Role::Accent),
            None if self.view().is_some_and(|view| !view.is_latest()) => ("not latest".to_owned(), Role::Warning),
            None if self.loading.stale.is_some() => ("stale".to_owned(), Role::Warning),
            None if self.measuring.failure().is_some() => ("run failed".to_owned(), Role::Warning),
            None if self.loading.watch_failure.is_some() => ("polling".to_owned(), Role::Good),
            None if self.setup.watch => ("watching".to_owned(), Role::Good),
            None => return Vec::new(),
        };
        vec![badge(&text, role)]
    }
}
