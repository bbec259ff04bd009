use super::*;
use crate::tui::command::Command;
use crossterm::event::MouseButton;

#[test]
fn a_few_letters_find_a_command_and_its_key() {
    let mut explorer = Explorer::sample("sgemm_spills");
    explorer.press(": 'hott'").shows("Go to the hottest point");
    let line =
        explorer.screen().lines().find(|line| line.contains('▶') && line.contains("hottest")).unwrap().to_owned();
    assert!(line.contains(" H "), "{line}");
    explorer.press("enter").is_at(0x2350).lacks("Commands");
    explorer.press(": 'only' space 'spills' enter").shows("only spills");
    explorer.press(": 'zzzz' enter").shows("No command matches").press("esc").lacks("Commands");
    explorer.press(": 'search' enter 'FFMA'").shows("/FFMA");
    assert!(explorer.press("esc : q enter").has_quit);
}

#[test]
fn a_whole_name_selects_its_command() {
    let mut explorer = Explorer::sample("scale").sized(100, 24);
    for command in
        Command::all().filter(|command| ![Command::Palette, Command::Accept, Command::Sort].contains(command))
    {
        explorer.press(&format!(": '{}'", command.name()));
        let screen = explorer.screen();
        let is_selected =
            |line: &str| line.contains(&format!("▶ {}", command.summary())) && line.contains(command.name());
        assert!(screen.lines().any(is_selected), "{screen}");
        explorer.press("esc");
    }
}

#[test]
fn a_click_runs_a_command() {
    let mut explorer = Explorer::sample("sgemm_spills");
    let row = explorer.press(":").screen().lines().position(|line| line.contains("Go to the hottest")).unwrap();
    explorer.mouse(MouseEventKind::Down(MouseButton::Left), 20, row as u16).is_at(0x2350);
}
