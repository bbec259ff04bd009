use super::{LoopKind, Trips};
use crate::analysis::testing::analyse;

fn only_loop(source: &str) -> (LoopKind, Trips) {
    let analysis = analyse(source);
    assert_eq!(analysis.loops.len(), 1);
    (analysis.runs().loops[0].kind, analysis.runs().loops[0].trips)
}

#[test]
fn a_counter_gives_the_turns() {
    for (start, step, test, expected) in [
        ("MOV R0, RZ", "0x1", "ISETP.NE.AND P0, PT, R0, 0x10, PT", Trips::Constant(16)),
        ("MOV R0, 0x4", "0x4", "ISETP.LT.AND P0, PT, R0, 0x21, PT", Trips::Constant(8)),
        ("MOV R0, RZ", "0x1", "ISETP.LE.AND P0, PT, R0, 0x10, PT", Trips::Constant(17)),
        ("MOV R0, 0x20", "-0x2", "ISETP.GT.AND P0, PT, R0, RZ, PT", Trips::Constant(16)),
        ("S2R R0, SR_TID.X", "0x100", "ISETP.LT.AND P0, PT, R0, 0x400, PT", Trips::AtMost(4)),
        ("LOP3.LUT R0, R4, 0x3, RZ, 0xc0, !PT", "-0x1", "ISETP.NE.AND P0, PT, R0, RZ, PT", Trips::Remainder),
        ("MOV R0, RZ", "0x8", "ISETP.LT.AND P0, PT, R0, R4, PT", Trips::Unknown { step: Some(8) }),
    ] {
        let source = format!("{start}; top: FADD R2, R2, 1; IADD3 R0, R0, {step}, RZ; {test}; @P0 BRA `(top); EXIT");
        assert_eq!(only_loop(&source), (LoopKind::Work, expected), "{source}");
    }
}

#[test]
fn polls_and_retries_are_waits_and_a_search_is_work() {
    let compare = "ISETP.NE.AND P0, PT, R0, RZ, PT";
    for (body, expected) in [
        ("SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [R2+URZ], R3".to_owned(), LoopKind::Wait),
        (format!("LDG.E.STRONG.GPU R0, desc[UR4][R2.64]; {compare}"), LoopKind::Wait),
        (format!("ATOMG.E.CAS.STRONG.GPU PT, R0, [R2], R4, R5; {compare}"), LoopKind::Wait),
        (format!("LDG.E.64 R2, desc[UR4][R2.64]; MOV R0, R2; {compare}"), LoopKind::Work),
    ] {
        assert_eq!(only_loop(&format!("top: {body}; @P0 BRA `(top); EXIT")).0, expected, "{body}");
    }
}

#[test]
fn an_unrolled_loop_is_taken_to_do_as_much_as_a_rolled_one() {
    let counted = |label: &str, step: &str| {
        format!("{label}: IADD3 R0, R0, {step}, RZ; ISETP.NE.AND P0, PT, R0, RZ, PT; @P0 BRA `({label})")
    };
    let rolled = analyse(&format!("{}; EXIT", counted("main", "-0x1")));
    let rest = format!("LOP3.LUT R0, R4, 0x3, RZ, 0xc0, !PT; {}", counted("rest", "-0x1"));
    let unrolled = analyse(&format!("{}; {rest}; EXIT", counted("main", "-0x4")));
    assert_eq!(
        rolled.runs().loops[0].turns,
        4.0 * unrolled.runs().loops[unrolled.rows[0].innermost_loop.unwrap()].turns
    );
}

#[test]
fn a_look_back_around_a_poll_is_a_wait() {
    let poll = "poll: LDG.E.STRONG.GPU R0, desc[UR4][R2.64]; ISETP.NE.AND P0, PT, R0, RZ, PT; @P0 BRA `(poll)";
    for (work, kind) in [("FADD R5, R5, R0", LoopKind::Wait), ("STG.E [R6.64], R0", LoopKind::Work)] {
        let analysis = analyse(&format!("back: IADD3 R2, R2, -0x80, RZ; {poll}; {work}; @P1 BRA `(back); EXIT"));
        assert_eq!(analysis.runs().loops[1].kind, kind);
    }
}

#[test]
fn an_unrolled_sum_of_volatile_data_is_work() {
    let term = "LDG.E.STRONG.GPU R0, desc[UR4][R2.64]; FFMA R5, R0, R6, R5; ".repeat(40);
    assert_eq!(only_loop(&format!("top: {term}@P0 BRA `(top); EXIT")).0, LoopKind::Work);
}

#[test]
fn a_loop_s_guard_weighs_the_same_in_either_layout() {
    let body = "top: FADD R4, R4, 1; @P1 BRA `(top); end: FADD R4, R4, 2; STG.E [R2.64], R4; EXIT";
    let entries = |guard: &str| analyse(&format!("{guard}; {body}")).runs().loops[0].entries;
    assert!(entries("@P0 BRA `(end)") > 0.9);
    assert_eq!(entries("@P0 BRA `(end)"), entries("@P0 BRA `(top); MOV R4, RZ; BRA `(end)"));
}

#[test]
fn a_loop_that_fills_a_tile_is_not_the_main_one() {
    let math = "FFMA R4, R5, R6, R4; ".repeat(80);
    let fill = "fill: LDG.E R8, desc[UR4][R2.64]; STS [R9], R8; @P0 BRA `(fill)";
    let analysis = analyse(&format!("S2R R2, SR_TID.X; tile: NOP; {fill}; {math}@P1 BRA `(tile); EXIT"));
    assert_eq!(analysis.loops[analysis.main_loop().unwrap()].depth, 1);
}

#[test]
fn a_long_epilogue_does_not_make_the_matrix_loop_an_edge() {
    let epilogue = "FMUL R4, R5, R6; ".repeat(200);
    let product = "k: HGMMA.64x128x16.F32 R24, gdesc[UR4], R24; @P0 BRA `(k)";
    let analysis = analyse(&format!("tile: NOP; {product}; {epilogue}@P1 BRA `(tile); EXIT"));
    assert_eq!(analysis.loops[analysis.main_loop().unwrap()].depth, 2);
}

#[test]
fn a_path_that_only_traps_is_rare() {
    let analysis = analyse("@P0 BRA `(fine); BPT.TRAP 0x1; fine: FADD R0, R0, 1; STG.E [R2.64], R0; EXIT");
    let runs = |row: usize| analysis.runs().per_warp[analysis.graph.block_of(row)];
    assert!(runs(1) < 0.01 && runs(2) > 0.99);
}

#[test]
fn a_kernel_is_no_helper_for_a_word_in_its_name() {
    let is_helper = |name: &str| {
        let mut function = crate::analysis::testing::analyse("EXIT").functions.raw.remove(0);
        function.name = Some(name.into());
        function.is_helper()
    };
    assert!(is_helper("$__internal_0_$__cuda_sm20_div_u64") && is_helper("$k$__internal_accurate_pow"));
    assert!(!is_helper("my__cuda_kernel") && !is_helper("$my__cuda_kernel$_Z4stepf"));
}
