use crate::report::markdown::*;

#[test]
fn markup_in_a_name_stays_text() {
    assert_eq!(code("k<a|b>"), "`k<a\\|b>`");
    assert_eq!(code("`x`\n"), "`` `x`  ``");
    assert_eq!(prose("<img> [a](b) *"), "&#60;img&#62; \\[a\\](b) \\*");
    assert!(folded("t", "```\n").contains("````text\n```\n````"));
}
