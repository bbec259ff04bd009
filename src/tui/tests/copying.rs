use super::*;

fn copied(explorer: &mut Explorer, keys: &str) -> Vec<String> {
    let text = explorer.press(keys).copied.take().unwrap_or_default();
    text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect()
}

#[test]
fn a_row_is_copied_whole_however_narrow_the_screen() {
    let mut explorer = Explorer::sample("sgemm_spills").sized(50, 12);
    assert_eq!(copied(&mut explorer, "H y"), ["78 +4 2350 LDS.128 R24, [R24+UR7+0x410] sgemm.cu:30"]);
    explorer.shows("Copied 1 line");
}

#[test]
fn every_keymap_copies_a_range_marked_in_either_direction() {
    for (name, mark, copy) in [("default", "V", "y"), ("vim", "V", "y"), ("emacs", "ctrl-space", "alt-w")] {
        let mut explorer = Explorer::sample("sgemm_spills");
        explorer.app.setup_mut().keymap = Keymap::load(Some(name), None).unwrap();
        explorer.press(&format!("H {mark} down down")).shows("3 lines marked");
        let down = copied(&mut explorer, copy);
        assert_eq!(Vec::from_iter(down.iter().map(|line| &line[6..10])), ["2350", "2360", "2370"]);
        assert_eq!(copied(explorer.lacks("marked"), &format!("{mark} up up {copy}")), down);
    }
}

#[test]
fn a_mark_goes_before_a_filter_does_and_with_the_rows_it_was_on() {
    let mut explorer = Explorer::sample("sgemm_spills");
    explorer.press("f V j esc").lacks("marked").shows("only spills");
    explorer.press("V j f").lacks("marked");
    let spills = copied(&mut explorer, "f Y");
    let analysis = explorer.app.view().unwrap().analysis();
    let count = analysis.rows.iter().filter(|row| crate::listing::is_spill(row)).count();
    assert_eq!(spills.iter().filter(|line| line.contains(" STL") || line.contains(" LDL")).count(), count);
}

#[test]
fn panes_pages_and_the_diff_are_copied_too() {
    let mut explorer = Explorer::sample("scale");
    let source = std::fs::read_to_string("samples/scale.cu").unwrap();
    assert_eq!(explorer.press("l Y").copied.take(), Some(source));
    assert!(copied(&mut explorer, "esc H v Y")[0].starts_with("Live at 0x"));
    assert_eq!(copied(&mut explorer, "m y"), ["No errors, warnings or caveats."]);

    let (mut explorer, path) = explore(&cuobjdump("k", &["MOV R2, 0x1", "EXIT"]), false);
    std::fs::write(&path, cuobjdump("k", &["MOV R2, 0x2", "EXIT"])).unwrap();
    let diff = copied(&mut explorer, "ctrl-r d V j y");
    assert!(diff.len() == 2 && diff[0].contains("MOV R2, 0x1 !") && diff[0].ends_with("MOV R2, 0x2"), "{diff:?}");
}

#[test]
fn too_much_is_refused_and_not_cut() {
    let (mut explorer, _path) = explore(&cuobjdump("k", &["FFMA R2, R3, R4, R5"; 10_000]), false);
    assert!(explorer.press("V G y").shows("Mark fewer rows").shows("lines marked").copied.is_none());
}
