//! Listings that are cut, garbled or hostile.

use super::*;
use crate::parse::lines::MAX_LINE_BYTES;
use proptest::prelude::*;

#[test]
fn an_unreadable_line_is_reported_with_its_number() {
    for bad in ["/*0010*/ FADD R0, [R1 ;", "/*0010*/ fadd?", "/*0010*/", "/*0010*/ FADD R0, R", "FADD R0, R1, R2 ;"] {
        let parsed = read(&format!("Function : k\n/*0000*/ NOP ;\n{bad}\n/*0020*/ EXIT ;"));
        assert_eq!(parsed.diagnostics.iter().map(|diagnostic| diagnostic.line).collect::<Vec<_>>(), [3], "{bad}");
        assert_eq!(texts(&parsed.kernels[0]), ["NOP", "EXIT"]);
        assert_eq!(parsed.kernels[0].code.caveats, ["could not read line 3"]);
    }
}

#[test]
fn an_excerpt_says_what_it_lacks() {
    let excerpt = kernel("/*0100*/ @P0 BRA 0x400 ;\n...\n/*0200*/ @P1 BRA `(.L_x_9) ;\n/*0210*/ FADD R0, R1, R2 ;");
    assert_eq!(excerpt.info.name, "excerpt");
    assert_eq!(targets(&excerpt), [(0x100, vec![0x400])]);
    let expected = [
        "an excerpt: it starts at 0x100, partway through the kernel",
        "the listing stops at 0x210, before the kernel's end",
        "instructions are missing after 0x100",
        "the targets of 2 branches are not in the listing",
    ];
    assert_eq!(excerpt.code.caveats, expected);
}

#[test]
fn addresses_that_start_again_start_another_kernel() {
    let kernels = read(&"/*0000*/ S2R R0, SR_TID.X ;\n/*0010*/ EXIT ;\n".repeat(2)).kernels;
    assert_eq!(kernels.iter().map(|kernel| &*kernel.info.name).collect::<Vec<_>>(), ["excerpt", "excerpt 2"]);
}

#[test]
fn a_listing_cut_anywhere_in_its_code_has_a_caveat() {
    let (start, end) = (SGEMM_SPILLS.find("/*0010*/ ULDC").unwrap(), SGEMM_SPILLS.rfind("EXIT ;").unwrap());
    for cut in (start..end).step_by(1999) {
        assert!(!read(&SGEMM_SPILLS[..cut]).kernels[0].code.caveats.is_empty(), "cut at {cut}");
    }
}

#[test]
fn invalid_bytes_and_control_characters_do_not_get_through() {
    let text = b"Function : a\x1b]0;b\x07\xff\n//## File \"c\x1b.cu\", line 1\n\
                 /*0000*/ CALL.ABS `(f\x1b\xff) ;\n/*0010*/ \x1b\xfe\n/*0020*/ EXIT ;";
    let parsed = parse(&text[..]).unwrap();
    let kernel = &parsed.kernels[0];
    assert_eq!(kernel.info.name, "a]0;b\u{fffd}");
    assert_eq!(&*kernel.code.location(0).unwrap().file, "c.cu");
    assert_eq!(texts(kernel), ["CALL.ABS `(f?)", "EXIT"]);
    assert_eq!(parsed.diagnostics[0].message, "cannot read this as an instruction: \u{fffd}");
}

#[test]
fn an_overlong_line_is_refused_and_the_rest_is_read() {
    let text = format!("Function : k\n/*0000*/ NOP ;\n{}\n/*0010*/ EXIT ;", "x".repeat(MAX_LINE_BYTES + 1));
    let parsed = parse(std::io::BufReader::new(text.as_bytes())).unwrap();
    assert_eq!((parsed.diagnostics[0].line, &*parsed.diagnostics[0].message), (3, "skipped a line longer than 1 MiB"));
    assert_eq!(texts(&parsed.kernels[0]), ["NOP", "EXIT"]);
}

/// Pieces of every form, to be strung together at random.
const PIECES: &str = "\
    \n¦\n¦\n¦\n¦ ¦\t¦/*0000*/¦/*0018*/¦/*fffffff8*/¦/*ffffffffff*/¦/* 0x000fea0003800000 */¦\
    Function : k¦code for sm_52¦FADD R0, R1, R2¦BRA ¦CALL.REL ¦@P0 ¦0x10¦0xffffffffffffffff¦`(¦\
    .L_x_0¦)¦(¦:¦;¦{¦}¦é¦\u{1b}¦\"¦,¦// | 9¦(*\"BRANCH_TARGETS ¦\"*)¦ <+16>:\t¦--:-:0:-:1\t¦\
    \nAddress,Source\n¦.section .nv.info.k,\"¦.section .text.k,\"¦.byte 0x04, 0x55¦\
    .word 0xffffffff¦.zero 99¦//## File \"a\", line 1¦ inlined at ¦> ¦`";

proptest! {
    #[test]
    fn any_text_gives_kernels_that_keep_the_models_promises(
        pieces in prop::collection::vec(prop::sample::select(PIECES.split('¦').collect::<Vec<_>>()), 0..200),
    ) {
        for kernel in read(&pieces.concat()).kernels {
            prop_assert!(addresses(&kernel).is_sorted_by(|earlier, later| earlier < later));
            prop_assert!(kernel.code.labels.is_sorted_by_key(|label| label.address));
            prop_assert!(!kernel.info.name.contains(char::is_control));
            for text in texts(&kernel) {
                prop_assert!(text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && !text.contains("  "), "{text}");
            }
        }
    }
}
