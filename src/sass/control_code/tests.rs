use super::*;

fn noted(notes: &str) -> Option<ControlCode> {
    notes.split(' ').try_fold(ControlCode::default(), ControlCode::with_note)
}

#[test]
fn every_spelling_agrees_with_the_encoding() {
    for (high, triton, assembler, notes) in [
        (0x000e_3000_0000_0800, "--:-:0:-:8", "[B------:R-:W0:-:S08]", "&wr=0x0 ?trans8"),
        (0x014f_da00_0bf0_5270, "20:-:-:Y:d", "[B--2-4-:R-:W-:Y:S13]", "&req={2,4} ?WAIT13_END_GROUP"),
        (0x0003_6200_0000_0000, "--:1:5:-:1", "[B------:R1:W5:-:S01]", "&rd=0x1 &wr=0x5 ?trans1"),
    ] {
        let decoded = Some(ControlCode { reuse_mask: None, ..ControlCode::decode(high) });
        assert_eq!([ControlCode::from_prefix(triton), ControlCode::from_prefix(assembler), noted(notes)], [decoded; 3]);
    }
    assert_eq!(ControlCode::decode(0x140f_e200_0000_0000).reuse_mask, Some(0b101));
}

#[test]
fn reuse_bits_count_only_where_an_operand_is_reused() {
    let mask = |text: &str| {
        let encoding = Some([0, 0x040f_e200_0000_0000]);
        Instruction { text: text.into(), encoding, ..Instruction::default() }.control()?.reuse_mask
    };
    assert_eq!([mask("FMUL R0, R2.reuse, R3"), mask("TLD.LZ R6, R4, R2, UR4, 1D")], [Some(1), Some(0)]);
}

#[test]
fn a_field_out_of_range_gives_no_code() {
    for prefix in ["64:-:-:-:1", "--:6:-:-:1", "--:-:-:-:10", "--:-:-:D:1", "[B9:R-:W-:-:S01]", "a:b"] {
        assert_eq!(ControlCode::from_prefix(prefix), None, "{prefix}");
    }
    assert_eq!([noted("&req={9}"), noted("?trans99"), noted("?NEW")], [None; 3]);
}
