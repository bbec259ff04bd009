use super::{Concern, Proposal, Recipe, Rewrite};
use crate::source::Edit;

fn edit(range: std::ops::Range<usize>, text: &str) -> Edit {
    Edit { range, text: text.to_owned() }
}

#[test]
fn the_private_copy_keeps_the_lines_of_the_user_s_file() {
    let edits = [edit(0..2, ""), edit(4..4, "new\n"), edit(8..8, "a\n")];
    let rewrite = Rewrite::of("/k.cu".as_ref(), "a\nb\nc\nd\ne\n", edits.iter().collect()).unwrap();
    assert_eq!(rewrite.copy(), "#line 1 \"/k.cu\"\n#line 2\nb\nnew\n#line 3\nc\nd\n#line 1\na\n#line 5\ne\n");
}

#[test]
fn edits_that_overlap_make_no_rewrite() {
    assert!(Rewrite::of("k.cu".as_ref(), "abcdef", vec![&edit(0..3, ""), &edit(2..4, "")]).is_none());
}

#[test]
fn winners_are_combined_unless_they_clash() {
    let proposal = |title, concern, range| Proposal::new(title, concern, Recipe::of_edits("k.cu", [edit(range, "x")]));
    let winners = [
        proposal("first", Concern::RegisterLimit, 0..4),
        proposal("same concern", Concern::RegisterLimit, 10..14),
        proposal("same place", Concern::Inlining, 2..6),
        proposal("other", Concern::Unrolling, 20..24),
    ];
    assert_eq!(Proposal::together(&winners).unwrap().title, "first + other");
    assert!(Proposal::together(&winners[..3]).is_none());
}
