mod code;
mod look;
mod measured;

use super::*;

fn plain(spans: &[Span<'_>]) -> String {
    spans.iter().map(|span| &*span.text).collect()
}

#[test]
fn highlighting_keeps_every_character() {
    let texts = [
        "@!P0 LDG.E.64 R4, desc[UR4][R2.64+0x8]",
        "FFMA R1, -|R2|.reuse, 1.5e-05, c[0x0][0x210]",
        "CALL.REL.NOINC `($f(int))",
        "@P0",
        "@",
        "X `",
        "",
    ];
    for text in texts {
        assert_eq!(plain(&highlight(text)), text);
    }
    let roles: Vec<Role> = highlight("@P0 LDL.64 R4, 0x8").iter().map(|span| span.role).collect();
    use Role::*;
    assert_eq!(roles, [Predicate, MemoryOpcode, Modifier, Plain, Register, Plain, Number]);
}

#[test]
fn escape_codes_do_not_get_through() {
    assert_eq!(safe("a\x1b[2Jb\u{9b}\u{202e}\tc"), "a\u{fffd}[2Jb\u{fffd}\u{fffd} c");
    assert_eq!(safe("größe.cu"), "größe.cu");
}

fn drawn(arrows: &Arrows, rows: usize, width: usize) -> Vec<String> {
    let draw = |row| {
        let mut out = Vec::new();
        arrows.draw(row, width, &mut out);
        plain(&out)
    };
    (0..rows).map(draw).collect()
}

#[test]
fn short_arrows_nest_inside_long_ones_and_hidden_lanes_leave_stubs() {
    let arrows = Arrows::between([(1, 3), (2, 0), (4, 0)].into_iter());
    assert_eq!(drawn(&arrows, 6, arrows.width()), ["┌─►", "│┌─", "├┼─", "│└►", "└──", "   "]);
    assert_eq!(drawn(&arrows, 5, 2), [" ►", "┌─", "│↑", "└►", " ↑"]);
}

#[test]
fn thousands_of_overlapping_branches_take_a_bounded_width() {
    let arrows = Arrows::between((0..20_000).map(|row| (row, row + 20_000)));
    assert_eq!(arrows.width(), 9);
    assert!(drawn(&arrows, 100, 9)[99].ends_with('↓'));
}

#[test]
fn a_bar_fills_in_proportion() {
    assert_eq!([bar(0, 80, 2), bar(1, 80, 2), bar(60, 80, 2), bar(99, 80, 2)], ["  ", "▏ ", "█▌", "██"]);
}

#[test]
fn wrapping_breaks_at_spaces_and_inside_a_word_only_if_it_must() {
    let wrapped = |words, width| Vec::from_iter(text::wrap(words, Role::Plain, width).iter().map(|line| plain(line)));
    assert_eq!(wrapped("try -prec-div now", 10), ["try", "-prec-div", "now"]);
    assert_eq!(wrapped("a 0123456789 b", 4), ["a", "0123", "4567", "89 b"]);
    assert_eq!(wrapped("", 4), [""]);
}
