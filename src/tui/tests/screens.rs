use super::*;
use crate::listing::Theme;
use crate::tui::panes::Tab;
use ratatui::style::{Color, Modifier};
use std::collections::HashSet;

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

/// Keys that pass through every pane, tab and overlay of the `control` sample.
const TOUR: &str = "? esc ctrl-s 'a' esc enter H r 5 1 right 1 right T G esc F enter j } s f f / 'x' esc m G esc G z J e j enter x ] + tab j enter L t t E esc esc l l v [ [ [ j esc o esc o down tab ) ( G e esc M D j M d esc D j enter d esc w V j y Y : 'zz' esc : 'pe' down enter esc";

#[test]
fn every_state_survives_any_size() {
    let mut explorer = Explorer::sample("control");
    for (width, height) in [(0, 0), (1, 1), (2, 30), (30, 2), (5, 5), (12, 8), (40, 12), (500, 3)] {
        explorer = explorer.sized(width, height);
        for key in TOUR.split(' ') {
            explorer.press(key).mouse(MouseEventKind::ScrollDown, 1, 1);
            let screen = explorer.screen();
            if width >= 12 && height >= 4 {
                let ends = [screen.lines().next(), screen.lines().last()];
                assert!(!ends.contains(&Some("")), "no title or no last line after {key}:\n{screen}");
            }
        }
    }
}

#[test]
fn without_colour_the_cursor_still_stands_out() {
    let mut explorer = Explorer::sample("scale");
    assert!(explorer.cells().content.iter().any(|cell| cell.fg != Color::Reset));
    explorer.app.setup_mut().look.colour = false;
    let cells = explorer.cells().content;
    assert!(cells.iter().all(|cell| cell.fg == Color::Reset && cell.bg == Color::Reset));
    assert!(cells.iter().any(|cell| cell.modifier.contains(Modifier::REVERSED)));
}

#[test]
fn each_theme_has_colours_of_its_own() {
    let mut explorer = Explorer::sample("sgemm_spills");
    let [neutral, dark, light] = [Theme::Neutral, Theme::Dark, Theme::Light].map(|theme| {
        explorer.app.setup_mut().look.theme = theme;
        HashSet::<Color>::from_iter(
            explorer.cells().content.iter().map(|cell| cell.fg).filter(|&fg| fg != Color::Reset),
        )
    });
    assert!(dark.len() > 4 && dark.is_disjoint(&light) && neutral.is_disjoint(&dark) && neutral.is_disjoint(&light));
}

/// `sgemm_spills` with its profile, as a file that can be rebuilt.
fn profiled() -> (Explorer, tempfile::TempPath) {
    let path = temporary_listing();
    std::fs::copy("samples/sgemm_spills.sass", &path).unwrap();
    let profile = Some("samples/sgemm_spills.profile.csv".into());
    let mut explorer =
        Explorer::start_on(Request { paths: vec![path.to_path_buf()], profile, ..Request::default() }, false);
    explorer.finish_jobs();
    (explorer, path)
}

#[test]
fn ascii_holds_in_every_state() {
    let tour = |explorer: &mut Explorer, keys: &str| {
        explorer.app.setup_mut().look.ascii = true;
        for key in keys.split(' ') {
            // Before its jobs have run, the screen says what it is waiting for.
            explorer.press_only(key);
            let waiting = explorer.screen();
            explorer.finish_jobs();
            let seen = waiting + &explorer.screen() + explorer.copied.as_deref().unwrap_or_default();
            assert!(seen.is_ascii(), "after {key}:\n{seen}");
        }
    };
    let tabs = "H e ] ] ] ] ] ] ] ] ] ] esc esc";
    for (width, height) in [(40, 12), (80, 24), (200, 50)] {
        tour(&mut Explorer::start(Path::new("samples/control.sass"), false).sized(width, height), &format!("j {TOUR}"));
        let (explorer, path) = profiled();
        let mut explorer = explorer.sized(width, height);
        tour(&mut explorer, &format!("{tabs} l L esc esc ? G esc"));
        std::fs::copy("samples/sgemm_fits.sass", &path).unwrap();
        tour(&mut explorer, &format!("ctrl-r {tabs} d ) y e esc esc D enter"));
        std::fs::write(&path, "damaged").unwrap();
        tour(&mut explorer, "ctrl-r m");
    }
}

#[test]
fn ascii() {
    let mut explorer = Explorer::sample("sgemm_spills").sized(160, 32);
    explorer.app.setup_mut().look.ascii = true;
    insta::assert_snapshot!(explorer.press("b").screen());
}

#[test]
fn the_source_shows_its_share_of_samples_until_the_profile_is_stale() {
    let (explorer, path) = profiled();
    let mut explorer = explorer.sized(200, 50);
    let analysis = explorer.app.view().unwrap().listing.analysis.clone();
    let (code, rows) = (&analysis.kernel.code, 0..analysis.rows.len());
    let profile = code.profile.as_ref().unwrap();
    let on_line = profile.sum(rows.filter(|&row| code.location(row).is_some_and(|at| at.line == 30)));
    let share = crate::listing::measured::percent(profile.shares(&on_line)[0].unwrap());
    explorer.press("H").shows(&format!("{share} 30►")).lacks("stale profile");

    std::fs::copy("samples/sgemm_fits.sass", &path).unwrap();
    explorer.press("ctrl-r").lacks("% 30");
    explorer.sized(80, 24).shows("stale profile").shows("126 regs");
}

#[test]
fn occupancy_that_may_be_lower_is_marked() {
    let listing = std::fs::read_to_string("samples/sgemm_spills.sass").unwrap();
    let (mut explorer, _path) = explore(&listing, false);
    explorer.shows(" 3 blocks/SM").lacks("≤");
    // cuobjdump's listing gives no shared memory size, and this one is given a register count.
    let (mut explorer, _path) = explore(&cuobjdump("k", &["EXIT"]), false);
    let view = explorer.app.view_mut().unwrap();
    let mut kernel = view.analysis().kernel.clone();
    kernel.info.registers = Some(128);
    view.listing = crate::listing::Listing::of(crate::analysis::Analysis::of(kernel));
    let mut named = view.build.named();
    named.analysis = view.listing.analysis.clone();
    view.build = view.build.alternative(view.build.name.clone(), view.entry.clone(), named).into();
    explorer.press("= '256' enter").shows("≤2 blocks/SM").shows("at most 2 blocks");
}

#[test]
fn the_tabs_show_the_open_one_and_count_those_left_out() {
    let mut tab = Tab::Row;
    let all = |tab: Tab| tab.bar(usize::MAX).len();
    for _ in 0..all(tab) {
        tab = tab.step(1);
        for width in 16..100 {
            let bar = tab.bar(width);
            let text = String::from_iter(bar.iter().map(|(title, _)| &*title.text));
            let hidden = bar.iter().filter_map(|(title, _)| title.text.trim_matches(['‹', '›']).parse::<usize>().ok());
            let (ends, hidden) = (hidden.clone().count(), hidden.sum::<usize>());
            assert!(text.chars().count() <= width && text.contains('['), "{width}: {text}");
            assert_eq!(bar.len() - ends + hidden, all(tab), "{text}");
        }
    }
}
