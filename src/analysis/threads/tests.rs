use super::{Crew, Grid, Pattern, Spacing};
use crate::analysis::Analysis;
use crate::analysis::testing::assemble;

/// R0 is the thread's index, and R9 the block's. A block has 256 threads.
fn analyse(body: &str) -> Analysis {
    let mut kernel = assemble(&format!("S2R R0, SR_TID.X; S2R R9, SR_CTAID.X; {body}; EXIT"));
    (kernel.info.is_entry, kernel.info.block_size) = (Some(true), Some(256));
    Analysis::of(kernel)
}

fn last_of(analysis: &Analysis, opcode: &str) -> usize {
    (0..analysis.rows.len()).rfind(|&row| analysis.instruction(row).syntax().opcode == opcode).unwrap()
}

fn pattern(body: &str, opcode: &str) -> Option<Pattern> {
    let analysis = analyse(body);
    analysis.threads().pattern(last_of(&analysis, opcode))
}

const STORE: &str = "STG.E desc[UR4][R20.64], R0";
const LOAD: &str = "LDG.E R8, desc[UR4][R2.64]";

#[test]
fn shared_accesses_take_the_passes_that_their_banks_allow() {
    for (body, passes, least) in [
        ("LDS R4, [R0.X4]", 1, 1),
        ("LDS R4, [R0.X8+0x40]", 2, 1),
        ("SHF.L.U32 R2, R0, 0x7, RZ; LDS R4, [R2]", 32, 1),
        ("IMAD R2, R0, 0x84, RZ; LDS R4, [R2]", 1, 1),
        // A swizzle.
        ("IMAD.SHL.U32 R2, R0, 0x20, RZ; LOP3.LUT R2, R2, R0, RZ, 0x3c, !PT; LDS R4, [R2.X4]", 1, 1),
        ("LDS.128 R4, [R0.X16]", 4, 4),
        ("LDS.128 R4, [RZ]", 2, 2),
        ("LEA R2, R0, 0x400, 0x5; LDS.128 R4, [R2]", 8, 4),
        ("ISETP.GE.AND P0, PT, R0, 0x4, PT; IMAD R2, R0, 0x80, RZ; @!P0 LDS R4, [R2]", 4, 1),
    ] {
        let found = pattern(body, "LDS").unwrap();
        assert_eq!((found.passes, found.least_passes), (passes, least), "{body}");
    }
    let matrices = pattern("IMAD R2, R0, 0x80, RZ; LDSM.16.M88.2 R4, [R2]", "LDSM").unwrap();
    assert_eq!((matrices.passes, matrices.least_passes), (16, 2));
}

/// The passes are an H100's cycles for a load that hits.
#[test]
fn a_global_load_pays_for_its_lines_and_its_banks() {
    for (stride, sectors, passes) in [(4, 4, 1), (8, 8, 2), (32, 32, 8), (128, 32, 32), (132, 32, 8), (4096, 32, 32)] {
        let found = pattern(&format!("IMAD.WIDE R2, R0, {stride:#x}, c[0x0][0x210]; {LOAD}"), "LDG").unwrap();
        assert_eq!((found.spacing, found.sectors, found.passes), (Spacing::Fixed(Some(stride)), sectors, passes));
    }
}

#[test]
fn an_argument_s_stride_is_large_only_if_each_thread_walks_a_row() {
    let is_certain = |step: &str| {
        let start = "IMAD R2, R0, c[0x0][0x218], RZ; LEA R2, R2, c[0x0][0x210], 0x2";
        let analysis = analyse(&format!("{start}; top: {LOAD}; IADD3 R2, R2, {step}, RZ; @P0 BRA `(top)"));
        let visit = analysis.threads().visits[last_of(&analysis, "LDG")].unwrap();
        assert_eq!(visit.pattern.spacing, Spacing::RunTime);
        visit.is_certain()
    };
    assert!(is_certain("0x4"));
    assert!(!is_certain("c[0x0][0x21c]"));
}

#[test]
fn loaded_data_make_an_address_indexed_and_floats_make_it_unknown() {
    let through = |index: &str| {
        let first = format!("IMAD.WIDE R2, R0, 0x4, c[0x0][0x210]; {LOAD}");
        let body = format!("{first}; {index}; IMAD.WIDE R2, R8, 0x4, c[0x0][0x218]; {LOAD}");
        pattern(&body, "LDG").map(|it| it.spacing)
    };
    assert_eq!(through("NOP"), Some(Spacing::Indexed));
    assert_eq!(through("I2FP.F32.S32 R8, R0; FMUL R8, R8, 0.5; F2I.NTZ R8, R8"), None);
    assert_eq!(through("ISETP.NE.AND P0, PT, R8, RZ, PT; SEL R8, R0, RZ, P0"), None);
    // One index for the whole warp leaves its lanes in a row.
    let row = format!("MOV R2, c[0x0][0x210]; {LOAD}; IADD3 R8, R8, R0, RZ; IMAD.WIDE R2, R8, 0x4, R4; {LOAD}");
    assert_eq!(pattern(&format!("CS2R R4, SRZ; {row}"), "LDG").unwrap().spacing, Spacing::Fixed(Some(4)));
}

#[test]
fn what_a_guard_wrote_is_all_that_it_reads() {
    let junk = "LDS R2, [R0.X4]; ISETP.NE.AND P0, PT, RZ, c[0x0][0x218], PT";
    let body = format!("{junk}; @P0 IMAD.WIDE R2, R0, 0x4, c[0x0][0x210]; @P0 {LOAD}; STS [RZ], R2");
    assert_eq!(pattern(&body, "LDG").unwrap().spacing, Spacing::Fixed(Some(4)));
}

#[test]
fn a_guard_survives_a_stay_in_a_register() {
    let saved = "ISETP.GE.AND P1, PT, R0, 0x4, PT; P2R R7, PR, RZ, 0x2; ISETP.NE.AND P0, PT, R7, RZ, PT";
    assert_eq!(pattern(&format!("{saved}; IMAD R2, R0, 0x80, RZ; @!P0 LDS R4, [R2]"), "LDS").unwrap().passes, 4);
}

#[test]
fn an_address_survives_a_spill() {
    let body = "IMAD R2, R0, 0x80, RZ; STL [R1], R2!; MOV R2, RZ; LDL R3, [R1]!; LDS R4, [R3]";
    assert_eq!(pattern(body, "LDS").unwrap().passes, 32);
}

#[test]
fn a_test_of_the_indices_or_of_a_size_tells_who_runs_a_block() {
    for (test, crew) in [
        ("ISETP.NE.AND P0, PT, R0, RZ, PT", Crew::OneThread),
        ("ISETP.NE.AND P0, PT, R0, c[0x0][0x218], PT", Crew::OneThread),
        ("ISETP.GT.U32.AND P0, PT, R0, 0x1f, PT", Crew::OneWarp),
        ("LOP3.LUT P0, RZ, R0, 0x1f, RZ, 0xc0, !PT", Crew::Many),
        // No sample is this thread.
        ("ISETP.NE.AND P0, PT, R0, 0x64, PT", Crew::Many),
        ("ISETP.NE.AND P0, PT, R9, RZ, PT", Crew::Nobody),
        ("ISETP.LT.AND P0, PT, RZ, c[0x0][0x218], PT", Crew::Nobody),
        // A flag, a mode, and two sizes.
        ("ISETP.NE.AND P0, PT, RZ, c[0x0][0x218], PT", Crew::Many),
        ("LDC R2, c[0x0][0x218]; ISETP.GT.AND P0, PT, R2, 0x2, PT", Crew::Many),
        ("LDC R2, c[0x0][0x218]; ISETP.GT.AND P0, PT, R2, c[0x0][0x21c], PT", Crew::Many),
    ] {
        let analysis = analyse(&format!("{test}; @P0 BRA `(on); FADD R4, R4, R4; on: {STORE}"));
        assert_eq!(analysis.crew(last_of(&analysis, "FADD")), crew, "{test}");
        assert_eq!(analysis.crew(last_of(&analysis, "STG")), Crew::Many, "{test}");
    }
}

#[test]
fn a_constant_bound_on_the_index_limits_the_grid() {
    let index = "LEA R2, R9, R0, 0x8";
    for (test, grid) in [
        ("ISETP.NE.AND P0, PT, R9, RZ, PT", Grid::AtMost(1)),
        ("ISETP.GE.AND P0, PT, R2, 0x3e, PT", Grid::AtMost(1)),
        ("ISETP.GT.AND P0, PT, R2, 0x300, PT", Grid::AtMost(4)),
        ("ISETP.GE.AND P0, PT, R2, c[0x0][0x218], PT", Grid::Unknown),
        ("LOP3.LUT R2, R9, 0xf, RZ, 0xc0, !PT; ISETP.NE.AND P0, PT, R2, RZ, PT", Grid::Unknown),
    ] {
        for work in [format!("@P0 EXIT; {STORE}"), format!("@!P0 {STORE}")] {
            let analysis = analyse(&format!("{index}; {test}; {work}"));
            assert_eq!(analysis.threads().grid, grid, "{test}; {work}");
            assert!(analysis.does_work(last_of(&analysis, "STG")), "{test}; {work}");
        }
    }
}

#[test]
fn data_are_private_if_each_block_has_its_own() {
    let is_private = |index: &str| {
        pattern(&format!("{index}; IMAD.WIDE R2, R2, 0x4, c[0x0][0x210]; {LOAD}"), "LDG").unwrap().is_private
    };
    assert!(is_private("LEA R2, R9, R0, 0x8"));
    assert!(!is_private("MOV R2, R0"));
    assert!(!is_private("LEA R2, R9, R0, 0x8; LOP3.LUT R2, R2, 0x3ff, RZ, 0xc0, !PT"));
    assert!(!is_private("S2R R3, SR_CTAID.Y; LEA R2, R9, R0, 0x8"));
}

#[test]
fn a_division_by_a_constant_and_a_carry_come_out_exact() {
    let third = "IMAD.HI.U32 R2, R0, 0x55555556, RZ; IMAD R2, R2, -0x3, R0; IMAD R2, R2, 0x80, RZ; LDS R4, [R2]";
    assert_eq!(pattern(third, "LDS").unwrap().passes, 3);
    let carry = "S2R R2, SR_LANEID; IADD3 R2, P0, R2, -0x10, RZ; IADD3.X R3, RZ, RZ, RZ, P0, !PT; IMAD R3, R3, 0x80, RZ; LDS R4, [R3]";
    assert_eq!(pattern(carry, "LDS").unwrap().passes, 2);
}

#[test]
fn a_fallback_for_odd_arguments_or_for_more_than_a_tile_is_for_nobody() {
    let crew = |test: &str| {
        let analysis = analyse(&format!("{test}; @!P0 BRA `(on); FADD R4, R4, R4; on: {STORE}"));
        analysis.crew(last_of(&analysis, "FADD"))
    };
    let low_bits = |mask| format!("LDC R2, c[0x0][0x210]; LOP3.LUT P0, RZ, R2, {mask}, RZ, 0xc0, !PT");
    assert_eq!(crew(&low_bits("0xf")), Crew::Nobody);
    assert_eq!(crew(&low_bits("0x1")), Crew::Many, "a flag");
    let left = "MOV R2, 0x100; IMNMX R2, R2, c[0x0][0x218], PT; IADD3 R2, R2, -R0, RZ";
    assert_eq!(crew(&format!("{left}; ISETP.GT.AND P0, PT, R2, 0x900, PT")), Crew::Nobody);
    assert_eq!(crew("LOP3.LUT R2, R0, 0x3, RZ, 0xc0, !PT; ISETP.GT.U32.AND P0, PT, R2, 0x4, PT"), Crew::Nobody);
    let area = "LDC R2, c[0x0][0x218]; IMAD R2, R2, c[0x0][0x21c], RZ";
    assert_eq!(crew(&format!("{area}; ISETP.GT.AND P0, PT, R9, R2, PT")), Crew::Nobody);
    // The third warp is no sample, nor is a block off the diagonal.
    assert_eq!(crew("IADD3 R2, R0, -0x40, RZ; ISETP.LT.U32.AND P0, PT, R2, 0x20, PT"), Crew::Many);
    assert_eq!(crew("S2R R3, SR_CTAID.Y; ISETP.LT.AND P0, PT, R3, R9, PT"), Crew::Many);
}

#[test]
fn a_test_of_the_block_reads_either_way_round() {
    let analysis = analyse(&format!("ISETP.NE.AND P0, PT, RZ, R9, PT; @P0 EXIT; {STORE}"));
    assert_eq!(analysis.threads().grid, Grid::AtMost(1));
}

#[test]
fn lanes_that_a_run_time_value_picks_have_no_certain_conflict() {
    let is_certain = |test: &str| {
        let lane = "LOP3.LUT R2, R0, 0xf, RZ, 0xc0, !PT; IMAD R3, R2, 0x80, RZ";
        let analysis = analyse(&format!("{lane}; {test}; @P0 BRA `(on); LDS R4, [R3]; on: {STORE}"));
        analysis.threads().visits[last_of(&analysis, "LDS")].unwrap().is_certain()
    };
    assert!(!is_certain("ISETP.NE.AND P0, PT, R2, c[0x0][0x218], PT"));
    assert!(is_certain("ISETP.GE.AND P0, PT, R2, c[0x0][0x218], PT"));
}

#[test]
fn a_choice_between_a_row_and_a_column_leaves_the_pattern_unknown() {
    let both = "IMAD R3, R0, 0x80, RZ; ISETP.NE.AND P0, PT, RZ, c[0x0][0x218], PT";
    assert_eq!(pattern(&format!("{both}; SEL R2, R3, R0, P0; LDS R4, [R2.X4]"), "LDS"), None);
    assert!(pattern(&format!("{both}; SEL R2, R3, RZ, P0; LDS R4, [R2.X4]"), "LDS").is_some());
}

#[test]
fn a_load_repeats_another_only_with_no_store_or_join_between() {
    let is_repeat = |between: &str| {
        let analysis = analyse(&format!("IMAD.WIDE R2, R0, 0x4, c[0x0][0x210]; {LOAD}; {between}; {LOAD}"));
        analysis.threads().visits[last_of(&analysis, "LDG")].unwrap().is_repeat
    };
    assert!(is_repeat("NOP"));
    assert!(!is_repeat(STORE));
    assert!(!is_repeat("IADD3 R2, R2, 0x4, RZ"));
    assert!(!is_repeat("@P0 BRA `(on); NOP; on: NOP"));
}

#[test]
fn what_is_left_of_a_size_is_a_whole_tile() {
    let left = "MOV R3, RZ; top: IADD3 R2, R3, 0x10, RZ; IMNMX R2, R2, c[0x0][0x218], PT; IADD3 R2, R2, -R3, RZ";
    let edge = "ISETP.NE.AND P0, PT, R2, 0x10, PT; @!P0 BRA `(on); FADD R4, R4, R4";
    let analysis = analyse(&format!("{left}; {edge}; on: IADD3 R3, R3, 0x10, RZ; {STORE}; @P1 BRA `(top)"));
    assert_eq!(analysis.crew(last_of(&analysis, "FADD")), Crew::Nobody);
}

#[test]
fn a_choice_of_sign_keeps_the_pattern() {
    let sign = "LOP3.LUT R3, R0, c[0x0][0x218], RZ, 0x3c, !PT; ISETP.GE.AND P0, PT, R3, RZ, PT";
    let body = format!("{sign}; MOV R2, R0; @!P0 IADD3 R2, -R2, RZ, RZ; LDS R4, [R2.X8]");
    assert_eq!(pattern(&body, "LDS").unwrap().passes, 2);
}

#[test]
fn a_division_by_a_ratio_of_arguments_has_no_pattern() {
    let divide = |dividend: &str| {
        let reciprocal =
            "I2F.U32.RP R5, R4; MUFU.RCP R5, R5; IADD3 R5, R5, 0xffffffe, RZ; F2I.FTZ.U32.TRUNC.NTZ R5, R5";
        format!("{reciprocal}; IMAD.HI.U32 R4, R5, {dividend}, RZ")
    };
    let of = |steps: &str| pattern(&format!("LDC R4, c[0x0][0x218]; {steps}; LDS R6, [R4.X4]"), "LDS");
    assert!(of(&divide("R0")).is_some());
    assert_eq!(of(&format!("{}; {}", divide("c[0x0][0x21c]"), divide("R0"))), None);
}

#[test]
fn halves_add_with_no_carry_between_them() {
    let sum = "IMAD R2, R0, 0x800080, RZ; VIADD.16x2 R2, R2, 0xff80; SHF.R.U32.HI R2, RZ, 0x10, R2; LDS R4, [R2]";
    assert_eq!(pattern(sum, "LDS").unwrap().spacing, Spacing::Fixed(Some(0x80)));
}
