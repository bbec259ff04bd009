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
        assert_eq!(caveats(&parsed.kernels[0]), ["could not read line 3"]);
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
    assert_eq!(caveats(&excerpt), expected);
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
    assert_eq!(kernel.info.name, "a\u{fffd}]0;b\u{fffd}\u{fffd}");
    assert_eq!(&*kernel.code.location(0).unwrap().file, "c\u{fffd}.cu");
    assert_eq!(texts(kernel), ["CALL.ABS `(f?)", "EXIT"]);
    assert_eq!(parsed.diagnostics[0].message, "cannot read this as an instruction: \u{fffd}\u{fffd}");
}

#[test]
fn an_overlong_line_is_refused_and_the_rest_is_read() {
    let text = format!("Function : k\n/*0000*/ NOP ;\n{}\n/*0010*/ EXIT ;", "x".repeat(MAX_LINE_BYTES + 1));
    let parsed = parse(std::io::BufReader::new(text.as_bytes())).unwrap();
    assert_eq!((parsed.diagnostics[0].line, &*parsed.diagnostics[0].message), (3, "skipped a line longer than 1 MiB"));
    assert_eq!(texts(&parsed.kernels[0]), ["NOP", "EXIT"]);
}

#[test]
fn an_input_that_never_ends_a_line_is_given_up() {
    let endless = std::io::Read::chain(&b"Function : k\n/*0000*/ S2R R0, SR_TID.X ;\n"[..], std::io::repeat(0));
    let parsed = parse(std::io::BufReader::new(endless)).unwrap();
    assert_eq!(
        (parsed.diagnostics[0].line, &*parsed.diagnostics[0].message),
        (3, "stopped at a line longer than 64 MiB")
    );
    assert_eq!(texts(&parsed.kernels[0]), ["S2R R0, SR_TID.X"]);
}

#[test]
fn names_paths_inline_chains_and_columns_are_cut_at_their_limits() {
    let listing = |name: usize, path: usize, frames: usize| {
        let place = format!("\"{}\", line 1", "p".repeat(path));
        let chain = vec![place; frames].join(" inlined at ");
        read(&format!("Function : {}\n//## File {chain}\n/*0000*/ S2R R0, SR_TID.X ;", "k".repeat(name)))
    };
    let profile = |name: usize, columns: usize| {
        let (name, more) = ("k".repeat(name), ",x".repeat(columns - 3));
        read(&format!("Kernel Name,{name}\nAddress,Source,# Samples{more}\n0x7f0000000000,\"S2R R0, SR_TID.X\",1"))
    };
    for at_limit in [listing(65536, 4096, 1), listing(1, 1, 1024), profile(65536, 1024)] {
        assert_eq!((at_limit.kernels.len(), at_limit.diagnostics), (1, vec![]));
    }
    for (past, message) in [
        (listing(65537, 1, 1), "cut a name at the limit of 64 KiB"),
        (listing(1, 4097, 1), "cut a path at the limit of 4 KiB"),
        (listing(1, 1, 1025), "cut a chain of inlined calls at the limit of 1024"),
        (profile(65537, 3), "cut a name at the limit of 64 KiB"),
        (profile(1, 1025), "cut a table at the limit of 1024 columns"),
    ] {
        assert_eq!(Vec::from_iter(past.diagnostics.iter().map(|diagnostic| &diagnostic.message)), [message]);
        assert!(past.kernels[0].info.name.len() <= 65536);
    }
}

#[test]
fn a_profile_holds_only_so_many_copies_of_a_kernel() {
    let rows = String::from_iter((1..=1025_u64).map(|module| format!("{:#x},\"S2R R0, SR_TID.X\"\n", module << 32)));
    let parsed = read(&format!("Kernel Name,k\nAddress,Source\n{rows}"));
    assert_eq!((parsed.kernels.len(), parsed.diagnostics[0].line), (1024, 1027));
}

#[test]
fn a_listing_cut_at_any_line_before_its_last_instruction_is_known_to_lack_code() {
    let code = "/*0000*/ S2R R0, SR_TID.X ;\n/*0010*/ EXIT ;\n/*0020*/ BRA 0x20 ;\n/*0030*/ NOP ;\n";
    let function = |name| format!("Function : {name}\n.headerflags @\"EF_CUDA_SM90\"\n{code}..........\n");
    let usage = "Function a:\nREG:8\nFunction b:\nREG:8\n";
    let cuobjdump = format!("{usage}code for sm_90\n{}{}", function("a"), function("b"));
    let section =
        |name| format!(".section .text.{name},\"ax\"\n.size {name},(.L_x_{name} - {name})\n{code}.L_x_{name}:\n");
    let records = ".section .nv.info.a,\"\"\n.section .nv.info.b,\"\"\n";
    let nvdisasm = format!(".target sm_90\n{records}{}{}", section("a"), section("b"));
    for whole in [cuobjdump, nvdisasm] {
        let lines = Vec::from_iter(whole.lines());
        assert_eq!(read(&whole).omission, None);
        (2..lines.len()).for_each(|cut| assert!(read(&lines[..cut].join("\n")).omission.is_some(), "{cut}: {whole}"));
    }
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
