//! The commands on control codes.

use super::app::{App, Overlay};
use super::menu::Menu;

impl App {
    pub fn toggle_control(&mut self) {
        let Some(view) = &self.view else { return };
        match view.analysis().kernel.why_no_control_codes() {
            Some(reason) => self.say(reason),
            None => self.preferences.columns.control ^= true,
        }
    }

    pub fn follow_wait(&mut self) {
        let Some(view) = &mut self.view else { return };
        let (analysis, row) = (view.analysis(), view.cursor());
        let waits = analysis.instruction(row).waits();
        let names = Vec::from_iter(waits.iter().map(|wait| wait.scoreboard.to_string())).join(" or ");
        let setters = analysis.setters_nearest_first(row, waits.iter().map(|wait| wait.scoreboard));
        match (&setters[..], analysis.kernel.why_no_control_codes()) {
            (&[setter], _) => {
                let text = format!("This sets {names}, which {} waits for", view.address(row));
                view.jump(setter);
                self.say(text);
            }
            ([], Some(reason)) => self.say(reason),
            ([], None) if waits.is_empty() => self.say("This instruction waits for no scoreboard"),
            ([], None) => self.say(format!("Nothing in this listing has set {names} since it was last clear")),
            _ => self.overlay = Some(Overlay::Menu(Menu::rows(format!("What sets {names}"), setters, view))),
        }
    }
}
