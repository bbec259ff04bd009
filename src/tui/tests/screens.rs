use super::*;
use ratatui::style::{Color, Modifier};

#[test]
fn narrow() {
    insta::assert_snapshot!(Explorer::sample("sgemm_spills").press("H").screen());
}

#[test]
fn wide() {
    insta::assert_snapshot!(Explorer::sample("divide").sized(200, 50).press("'float' enter c").screen());
}

#[test]
fn lanes_and_a_traced_register() {
    insta::assert_snapshot!(Explorer::sample("scale").press("1 H r").screen());
}

#[test]
fn picker() {
    insta::assert_snapshot!(Explorer::sample("control").screen());
}

#[test]
fn help() {
    insta::assert_snapshot!(Explorer::sample("scale").sized(200, 50).press("?").screen());
}

#[test]
fn every_state_survives_any_size() {
    let keys = "? esc ctrl-s 'a' esc enter H r 5 1 right 1 right T G esc F enter j } s f f / 'x' esc m G esc G z J e j enter x ] + tab j enter L t t E esc esc l l v [ [ [ j esc o esc o down tab ) ( G e esc M D j M d esc D j enter d esc w";
    let mut explorer = Explorer::sample("control");
    for (width, height) in [(0, 0), (1, 1), (2, 30), (30, 2), (5, 5), (12, 8), (40, 12), (500, 3)] {
        explorer = explorer.sized(width, height);
        for key in keys.split(' ') {
            explorer.press(key).mouse(MouseEventKind::ScrollDown, 1, 1);
            assert_eq!(explorer.screen().lines().count(), usize::from(height));
        }
    }
}

#[test]
fn without_colour_the_cursor_still_stands_out() {
    let mut explorer = Explorer::sample("scale");
    assert!(explorer.cells().content.iter().any(|cell| cell.fg != Color::Reset));
    explorer.app.setup.theme.colour = false;
    let cells = explorer.cells().content;
    assert!(cells.iter().all(|cell| cell.fg == Color::Reset && cell.bg == Color::Reset));
    assert!(cells.iter().any(|cell| cell.modifier.contains(Modifier::REVERSED)));
}
