//! Code that leads at other counts of turns than the chief loops do.

use super::{LOAD, MATH, first, kernel};
use crate::insight::diagnoses::Kind;

const STORE: &str = "STG.E desc[UR4][R2.64], R4; ";

#[test]
fn loops_with_different_limits_are_told_apart() {
    let stream = format!("stream: {}@P0 BRA `(stream);", format!("{LOAD}{STORE}").repeat(8));
    let found = first(kernel(&format!("{stream} math: {}@P1 BRA `(math);", MATH.repeat(24))));
    let expected = "It has 2 chief loops, and counts at run time decide which takes longest. \
                    The one at 0x130 is likely FMA-bound: 24 FFMA in 25 instructions.";
    assert_eq!(found.headline, expected);
    assert!(found.evidence.contains("The loop at 0x20 is likely memory-bound: 8 LDG of 4 B and 8 STG"), "{found:?}");
}

#[test]
fn a_deeper_nest_is_told_before_a_longer_loop() {
    let turn = format!("LDS R5, [R2]; {}", MATH.repeat(20));
    let deep = format!("rows: {turn}columns: {turn}@P1 BRA `(columns); @P2 BRA `(rows);");
    let found =
        first(kernel(&format!("panel: NOP; flat: {}@P0 BRA `(flat); {deep} @P3 BRA `(panel);", MATH.repeat(100))));
    assert!(found.headline.contains("40 FFMA"), "{found:?}");
    assert!(found.evidence.contains("The loop at 0x30 is likely FMA-bound: 100 FFMA"), "{found:?}");
}

#[test]
fn inner_loops_of_unknown_count_say_when_they_lead() {
    let inner = |name| format!("{name}: {}@P0 BRA `({name}); ", MATH.repeat(29));
    let evidence =
        |around: usize| first(kernel(&format!("{}{}{}", inner("a"), inner("b"), MATH.repeat(around)))).evidence;
    let near = evidence(560);
    assert!(near.contains("From 10 turns each on, most of the work is in the loops at 0x20 and 0x200"), "{near}");
    assert!(!evidence(3000).contains("most of the work"));
}

#[test]
fn what_runs_once_is_set_against_the_turns_that_match_it() {
    let shuffles = "SHFL.BFLY PT, R5, R4, 0x1, 0x1f; ".repeat(30);
    let body = format!(
        "top: {}{}BAR.SYNC 0x0; @P0 BRA `(top); {shuffles}{}",
        LOAD.repeat(4),
        MATH.repeat(44),
        MATH.repeat(100)
    );
    assert!(!first(kernel(&body)).evidence.contains("run outside"));
    let mut triton = kernel(&body);
    triton.info.dynamic_shared_bytes = Some(0);
    let evidence = first(triton).evidence;
    assert!(
        evidence.contains("Below 3 turns, more instructions run outside: 133 instructions, with 30 SHFL."),
        "{evidence}"
    );
}

#[test]
fn the_write_back_beside_an_unrolled_sum_is_a_chief_loop() {
    let sum = format!("sum: {}@P0 BRA `(sum);", format!("{LOAD}{MATH}").repeat(16));
    let update =
        |name, times| format!("{name}: {}@P1 BRA `({name});", format!("{LOAD}{MATH}NOP; {STORE}").repeat(times));
    let found = first(kernel(&format!("{sum} {} {}", update("rest", 1), update("update", 4))));
    assert!(found.headline.contains("2 chief loops"), "{found:?}");
}

#[test]
fn a_fault_in_the_version_for_unaligned_input_is_no_finding() {
    let narrow: String = (0..8).map(|at| format!("LDG.E R8, desc[UR4][R2.64+{:#x}]; ", 4 * at)).collect();
    let start = "IMAD.WIDE R6, R0, 0x10, RZ; IMAD.WIDE R2, R0, 0x100, RZ;";
    let narrow = format!("narrow: {narrow}@P1 BRA `(narrow); EXIT;");
    let wide = format!("wide: {}@P1 BRA `(wide);", "LDG.E.128 R8, desc[UR4][R6.64]; ".repeat(4));
    assert_eq!(first(kernel(&format!("{start} {narrow}"))).kind, Kind::UncoalescedAccess);
    assert_eq!(first(kernel(&format!("{start} @P0 BRA `(wide); {narrow} {wide}"))).kind, Kind::Calm);
}

#[test]
fn an_epilogue_on_another_path_is_no_version_of_the_products() {
    let epilogue = format!("tile: {}BAR.SYNC 0x0; @P1 BRA `(tile); EXIT;", format!("{LOAD}{MATH}").repeat(8));
    let products = format!("products: {}@P2 BRA `(products);", "HMMA.16816.F32 R4, R8, R12, R4; ".repeat(8));
    let found = first(kernel(&format!("@P0 BRA `(products); {epilogue} {products}")));
    assert!(found.headline.contains("8 HMMA"), "{found:?}");
}

#[test]
fn the_path_with_a_branch_for_each_element_is_for_an_edge() {
    let element = |at| format!("BSSY B0, `(e{at}); @P1 BRA `(e{at}); {MATH}e{at}: BSYNC B0; ");
    let edge: String = (0..40).map(element).collect();
    let found = first(kernel(&format!("@P0 BRA `(whole); {edge}EXIT; whole: {}", MATH.repeat(40))));
    assert!(found.headline.ends_with("in 44 instructions."), "{found:?}");
}

#[test]
fn the_masked_version_of_a_loop_of_products_is_told_too() {
    let products = "HMMA.16816.F32 R4, R8, R12, R4; ".repeat(16);
    let masked = format!("masked: {products}{}@P0 BRA `(masked);", "SEL R5, R6, R7, P2; ".repeat(40));
    let found = first(kernel(&format!("{masked} whole: {products}@P1 BRA `(whole);")));
    assert!(found.headline.ends_with("16 HMMA in 17 instructions."), "{found:?}");
    assert!(found.evidence.contains("Tiles that need a mask take the loop at 0x20"), "{found:?}");
}

#[test]
fn a_wait_for_other_blocks_leads_over_conflicts_that_it_hides() {
    let conflicts = "LDS R5, [R9]; ".repeat(64);
    let kind =
        |wait: &str| first(kernel(&format!("IMAD R9, R0, 0x80, RZ; top: {LOAD}{wait}{conflicts}@P0 BRA `(top);"))).kind;
    assert_eq!(kind(""), Kind::BankConflicts);
    assert_eq!(
        kind("poll: LD.E.STRONG.GPU R7, [R10.64]; ISETP.EQ.AND P1, PT, R7, RZ, PT; @P1 BRA `(poll); "),
        Kind::Pace
    );
}

#[test]
fn the_pass_that_writes_a_row_out_is_told_with_the_one_that_reduces_it() {
    let reduce = format!("reduce: {LOAD}{}BAR.SYNC 0x0; @P0 BRA `(reduce);", MATH.repeat(100));
    let found = first(kernel(&format!("{reduce} write: {LOAD}{}{STORE}@P1 BRA `(write);", MATH.repeat(40))));
    assert!(found.headline.contains("2 chief loops"), "{found:?}");
}
