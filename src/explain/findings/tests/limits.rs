//! Limits that a count of each unit's work does not show.

use super::{Finding, LOAD, MATH, first, kernel};
use crate::sass::Arch;

fn in_triton(body: &str) -> Finding {
    let mut kernel = kernel(body);
    (kernel.info.dynamic_shared_bytes, kernel.info.block_size) = (Some(0), Some(128));
    first(kernel)
}

#[test]
fn copies_that_are_awaited_at_once_ask_for_more_stages() {
    let found = |left: u32| {
        let products = "HMMA.16816.F32 R4, R8, R12, R4; ".repeat(8);
        in_triton(&format!(
            "top: DEPBAR.LE SB0, {left:#x}; BAR.SYNC 0x0; {products}LDGSTS.E [R9], desc[UR4][R2.64]; LDGDEPBAR; @P0 BRA `(top);"
        ))
    };
    assert!(found(0).headline.contains("likely latency- or"), "{:?}", found(0));
    assert!(found(0).remedy.unwrap().starts_with("more num_stages"));
    assert!(!found(1).evidence.contains("just started") && found(1).remedy.is_none());
}

#[test]
fn reductions_of_an_element_or_two_ask_for_fewer_warps() {
    let found = |loads: usize, shuffle: &str| {
        let reduction = format!(
            "{}@P0 STS [R9], R4; BAR.SYNC 0x0; ",
            format!("SHFL.{shuffle} PT, R5, R4, 0x1, 0x1f; {MATH}").repeat(8)
        );
        in_triton(&format!("{}{}", LOAD.repeat(loads), reduction.repeat(2)))
    };
    assert!(found(1, "BFLY").evidence.contains("16 SHFL and 2 barriers, and each loads only 4 B"));
    assert!(found(1, "BFLY").remedy.unwrap().contains("a lower num_warps"));
    assert!(!found(8, "BFLY").evidence.contains("partial results"));
    assert!(!found(1, "IDX").evidence.contains("partial results"));
}

#[test]
fn a_histogram_is_limited_by_conflicts_and_a_sum_of_atomics_in_a_row_is_not() {
    let headline = |address: &str| {
        let add = format!("IMAD.WIDE R6, {address}, 0x4, RZ; RED.E.ADD desc[UR4][R6.64], R4; ");
        first(kernel(&format!("top: {LOAD}{}@P0 BRA `(top);", add.repeat(4)))).headline
    };
    assert!(headline("R8").starts_with("4 of its atomics go where the data send them"), "{}", headline("R8"));
    assert!(!headline("R0").contains("the data"));
}

#[test]
fn narrow_products_in_tensor_memory_wait_for_their_operands() {
    let found = |columns: u32| {
        let product = "UTCHMMA gdesc[UR10], gdesc[UR12], tmem[UR6], tmem[UR20], idesc[UR21], UPT; ".repeat(4);
        let mut kernel = kernel(&format!("UMOV UR21, {:#x}; top: {product}@P0 BRA `(top);", (columns / 8) << 17));
        kernel.info.arch = Some(Arch::new(100));
        first(kernel)
    };
    assert!(found(16).headline.contains("likely memory-bound") && found(16).evidence.contains("only 16 columns"));
    assert!(found(256).headline.contains("likely tensor- or"), "{:?}", found(256));
}

#[test]
fn a_few_fences_beside_much_loading_leave_the_bound() {
    let add = "MEMBAR.ALL.GPU; ATOMG.E.ADD.F32.STRONG.GPU PT, RZ, desc[UR4][R2.64], R4; ".repeat(2);
    let loads: String = (0..32).map(|at| format!("LDG.E.128 R8, desc[UR4][R6.64+{:#x}]; ", 0x1000 * at)).collect();
    let found = in_triton(&format!("IMAD.WIDE R6, R0, 0x10, RZ; {loads}{add}"));
    assert!(found.headline.contains("memory-bound") && found.remedy.is_none(), "{found:?}");
}

#[test]
fn a_register_that_holds_data_and_then_an_address_under_one_guard_is_no_search() {
    let turn =
        "@P1 MOV R8, R2; @P1 MOV R9, R3; @P1 LDG.E.64 R8, desc[UR4][R8.64]; FADD R4, R4, R8; IADD3 R2, R2, 0x80, RZ;";
    let found = first(kernel(&format!("top: {turn} @P0 BRA `(top);")));
    assert!(!found.headline.contains("addresses depend"), "{found:?}");
}

#[test]
fn an_index_that_is_passed_through_shared_memory_again_makes_no_repeat() {
    let step = "STS [RZ], R4; BAR.SYNC 0x0; LDS R9, [RZ]; IMAD.WIDE R6, R9, 0x4, RZ; LDG.E R4, desc[UR4][R6.64]; ";
    assert!(!first(kernel(&step.repeat(8))).evidence.contains("load again"));
}

#[test]
fn a_packed_triangle_is_uncoalesced_on_one_side_of_its_diagonal() {
    let index = "IMNMX R10, R0, R7, PT; IMNMX R11, R0, R7, !PT; IMAD R10, R10, 0x400, R11; IMAD.WIDE R2, R10, 0x4, RZ;";
    let found = first(kernel(&format!("MOV R7, RZ; top: {index} {LOAD}IADD3 R7, R7, 0x1, RZ; @P0 BRA `(top);")));
    assert!(found.evidence.contains("One side of a choice between indices puts lanes far apart in 1 LDG"), "{found:?}");
}

#[test]
fn loads_that_all_come_before_the_first_store_are_not_to_be_moved() {
    let waits: String =
        (0..8).map(|at| format!("LDG.E R8, desc[UR4][R2.64+{:#x}]; FADD R4, R4, R8; ", 0x1000 * at)).collect();
    let store = "STG.E desc[UR4][R2.64], R4; ";
    assert_eq!(first(kernel(&format!("{waits}{}", store.repeat(8)))).remedy, None);
    let mixed = waits.replace("R4, R4, R8; ", &format!("R4, R4, R8; {store}"));
    assert!(first(kernel(&mixed)).remedy.unwrap().starts_with("make more of the loads before"));
}

#[test]
fn rows_of_a_sparse_matrix_ask_for_a_warp_each() {
    let start = "LDG.E R9, desc[UR4][R2.64]; IMAD.WIDE R6, R9, 0x4, RZ;";
    let found = first(kernel(&format!(
        "{start} top: LDG.E R8, desc[UR4][R6.64]; {MATH}IADD3 R6, R6, 0x4, RZ; @P0 BRA `(top);"
    )));
    assert!(found.evidence.contains("Each lane walks a run of its own"), "{found:?}");
    assert!(found.remedy.unwrap().starts_with("give each run to a warp"));
}

#[test]
fn loads_that_repeat_fill_no_gaps() {
    let load = "LDG.E R8, desc[UR4][R2.64]; STS [R9], R8; ";
    let evidence = first(kernel(&format!("IMAD.WIDE R2, R0, 0x8, RZ; {}", load.repeat(4)))).evidence;
    assert!(evidence.contains("only part of the sectors"), "{evidence}");
}

#[test]
fn mma_sync_is_remarked_on_only_where_there_is_faster() {
    let evidence = |sm| {
        let mut kernel = kernel(&format!("top: {}@P0 BRA `(top);", "HMMA.16816.F32 R4, R8, R12, R4; ".repeat(16)));
        kernel.info.arch = Some(Arch::new(sm));
        first(kernel).evidence
    };
    assert!(
        evidence(90).contains("mma.sync") && !evidence(80).contains("mma.sync") && !evidence(120).contains("mma.sync")
    );
}

#[test]
fn a_tile_that_half_of_the_block_covers_is_done_twice() {
    let found = |mask: u32| {
        let index = format!("LOP3.LUT R9, R0, {mask:#x}, RZ, 0xc0, !PT; IMAD.WIDE R2, R9, 0x4, RZ;");
        let store = format!("ISETP.LE.AND P0, PT, R0, {mask:#x}, PT; @P0 STG.E desc[UR4][R2.64], R8;");
        in_triton(&format!("{index} {LOAD}{store}"))
    };
    assert!(found(0x3f).evidence.contains("smaller than its block"), "{:?}", found(0x3f));
    assert!(!found(0x7f).evidence.contains("smaller than its block"));
}

#[test]
fn work_between_a_warpgroup_s_products_waits_for_them() {
    let headline = |between: usize| {
        let products = "HGMMA.64x128x16.F32 R24, gdesc[UR4], R24; ".repeat(4);
        let mut kernel = kernel(&format!("top: {products}{}@P0 BRA `(top);", MATH.repeat(between)));
        kernel.info.arch = Some(Arch::new(90));
        first(kernel).headline
    };
    assert!(headline(200).contains("likely latency- or") && !headline(8).contains("latency"), "{}", headline(200));
}

#[test]
fn quotients_that_agree_in_every_sample_are_no_repeats() {
    let load = |add: u32| {
        format!(
            "IADD3 R9, R0, {add:#x}, RZ; SHF.R.U32.HI R9, RZ, 0x14, R9; IMAD.WIDE R6, R9, 0x4, R2; LDG.E R8, desc[UR4][R6.64]; "
        )
    };
    assert!(!first(kernel(&(0..8).map(load).collect::<String>())).evidence.contains("load again"));
    assert!(first(kernel(&LOAD.repeat(8))).evidence.contains("7 LDG only load again"));
}

#[test]
fn a_table_that_every_block_reads_is_no_stream() {
    let evidence = |index: &str| {
        let loads: String = (0..8).map(|at| format!("LDG.E R8, desc[UR4][R2.64+{:#x}]; ", 0x400 * at)).collect();
        first(kernel(&format!("S2R R9, SR_CTAID.X; LEA R2, {index}, R2, 0x10; {loads}"))).evidence
    };
    assert!(evidence("RZ").contains("Every block reads the same data again, in 8 LDG"));
    assert!(!evidence("R9").contains("Every block"));
}

#[test]
fn an_index_from_floating_point_does_not_hide_a_known_stride() {
    let evidence = |stride: u32| {
        let index = format!("I2FP.F32.S32 R9, R0; F2I.TRUNC.NTZ R9, R9; IMAD R9, R0, {stride:#x}, R9;");
        first(kernel(&format!("{index} IMAD.WIDE R2, R9, 0x4, RZ; {LOAD}"))).evidence
    };
    assert!(evidence(0x1000).contains("Lanes are far apart") && evidence(1).contains("not known"));
}

#[test]
fn a_sum_that_is_stored_in_every_turn_belongs_in_a_variable() {
    let found = |step: u32| {
        let steps = format!("IADD3 R2, R2, 0x400, RZ; IADD3 R6, R6, {step:#x}, RZ;");
        let turn = format!("{LOAD}{MATH}STG.E desc[UR4][R6.64], R4; {steps}");
        first(kernel(&format!("IADD3 R6, R2, 0x100000, RZ; top: {turn} @P0 BRA `(top);")))
    };
    assert!(found(0).evidence.contains("Every turn stores to the same place, in 1 STG"), "{:?}", found(0));
    assert!(found(0).remedy.unwrap().contains("__restrict__") && found(0x400).remedy.is_none());
}

#[test]
fn the_remedy_for_gaps_suits_fields_or_rows() {
    let remedy = |stride: &str| super::in_a_loop(&format!("IMAD R2, R0, {stride}, RZ"), LOAD).remedy.unwrap();
    assert!(remedy("c[0x0][0x218]").starts_with("give each row to a warp"));
    let field = first(kernel(&format!("IMAD.WIDE R2, R0, 0x40, RZ; {LOAD}STG.E desc[UR4][R2.64], R8;")));
    assert!(field.remedy.unwrap().starts_with("an array for each field"));
}

#[test]
fn a_word_for_each_thread_is_too_little_in_flight() {
    let found = |load: &str| {
        let index = "S2R R9, SR_CTAID.X; LEA R2, R9, R2, 0x10;";
        in_triton(&format!("{index} {load} R8, desc[UR4][R2.64]; {}STG.E desc[UR4][R2.64], R4;", MATH.repeat(60)))
    };
    assert!(found("LDG.E.U16").evidence.contains("loads only 2 B"), "{:?}", found("LDG.E.U16"));
    assert!(found("LDG.E.U16").remedy.unwrap().starts_with("more elements for each thread"));
    assert!(!found("LDG.E.128").evidence.contains("loads only"));
}
