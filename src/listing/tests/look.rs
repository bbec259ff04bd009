use crate::listing::look::*;

/// WCAG's relative luminance of a colour in the cube or on the grey ramp.
fn luminance(index: u8) -> f64 {
    let levels = match index.checked_sub(232) {
        Some(step) => [8 + 10 * step; 3],
        None => [36, 6, 1].map(|place| [0, 95, 135, 175, 215, 255][usize::from((index - 16) / place % 6)]),
    };
    let [red, green, blue] = levels.map(|level| match f64::from(level) / 255.0 {
        part @ ..0.04045 => part / 12.92,
        part => ((part + 0.055) / 1.055).powf(2.4),
    });
    0.2126 * red + 0.7152 * green + 0.0722 * blue
}

#[test]
fn every_colour_stands_out_from_its_themes_backgrounds() {
    const NEAR_BLACK: u8 = 234;
    const WHITE: u8 = 231;
    let cases = [
        (Theme::Dark, NEAR_BLACK, 4.5),
        (Theme::Light, WHITE, 4.5),
        (Theme::Neutral, NEAR_BLACK, 3.5),
        (Theme::Neutral, WHITE, 2.65),
    ];
    for (theme, background, least) in cases {
        for ink in [GREY, RED, ORANGE, GOLD, GREEN, TEAL, BLUE, VIOLET, PINK, MOSS, SLATE] {
            let ratio = (luminance(ink[theme as usize]) + 0.05) / (luminance(background) + 0.05);
            assert!(ratio.max(ratio.recip()) >= least, "{theme:?} {ink:?} on {background}: {ratio}");
        }
    }
}

#[test]
fn ascii_replaces_every_glyph_and_nothing_else() {
    let look = Look { ascii: true, ..Look::default() };
    assert_eq!(String::from_iter(look.text(include_str!("../glyphs.rs")).chars().filter(|c| !c.is_ascii())), "");
    assert_eq!(look.text("78 ██▌┊ größe 1→3 ✓"), "78 ##=: größe 1->3 ok");
}
