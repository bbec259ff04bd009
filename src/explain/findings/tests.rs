use super::{Finding, Kind};
use crate::analysis::testing::assemble;
use crate::analysis::{Analysis, Launch};
use crate::explain::Explainer;
use crate::insight::Insight;
use crate::sass::{Arch, Kernel, Location};

const LOAD: &str = "LDG.E R8, desc[UR4][R2.64]; ";
const MATH: &str = "FFMA R4, R5, R6, R4; ";

fn kernel(body: &str) -> Kernel {
    let mut kernel = assemble(&format!("S2R R2, SR_TID.X; {body} EXIT"));
    kernel.info.arch = Some(Arch::new(80));
    kernel
}

fn first(kernel: Kernel) -> Finding {
    let analysis = &Analysis::of(kernel);
    let insight = &Insight::of(analysis);
    let explainer = Explainer { analysis, insight, launch: Launch::default(), source: &|_| None, width: 80, limit: 5 };
    explainer.findings(0).remove(0)
}

#[test]
fn a_main_loop_gives_its_bound_with_the_counts_and_barriers_behind_it() {
    let found = first(kernel(&format!("top: LDS R5, [R2]; {}BAR.SYNC 0x0; @P0 BRA `(top);", MATH.repeat(20))));
    assert_eq!(found.headline, "Its main loop, at 0x10, is likely FMA-bound: 20 FFMA in 23 instructions.");
    assert!(found.evidence.starts_with("It also has 1 LDS of 4 B and 1 barrier."), "{found:?}");
}

#[test]
fn loops_that_may_each_lead_are_told_together() {
    let found = first(kernel(&format!("one: {LOAD}@P0 BRA `(one); other: {LOAD}{MATH}@P1 BRA `(other);")));
    assert_eq!(found.headline, "Its 2 chief loops are likely memory-bound: 2 LDG of 4 B in 5 instructions.");
    assert!(found.evidence.contains("at 0x30 and 0x10, and counts at run time decide"), "{found:?}");
}

#[test]
fn no_bound_rests_on_the_count_of_a_fill_or_on_contention() {
    let fill = format!("fill: {}@P0 BRA `(fill);", format!("{LOAD}STS [R9], R8; ").repeat(8));
    let tiles = format!("tile: NOP; {fill} BAR.SYNC 0x0; {}@P1 BRA `(tile);", MATH.repeat(20));
    let found = first(kernel(&tiles));
    assert!(found.headline.starts_with("Its main loop, at 0x10, is likely FMA-bound: "), "{found:?}");
    let found = first(kernel("top: ATOMS.ADD RZ, [R2], R4; @P0 BRA `(top);"));
    assert_eq!(found.headline, "Its main loop, at 0x10, has 1 ATOMS in 2 instructions.");
}

#[test]
fn a_kernel_that_only_exits_has_no_bound() {
    assert_eq!(first(assemble("EXIT")).headline, "It is empty: it only exits.");
}

#[test]
fn a_loop_is_not_placed_in_a_helper_that_ends_it() {
    let mut kernel = kernel(&format!("top: {}STS [R9], R8; @P0 BRA `(top);", MATH.repeat(8)));
    let [sort, helper] =
        ["sort.cuh", "copy.cuh"].map(|file| kernel.code.lines.intern(Location::new(file.into(), 7, None)));
    for (row, instruction) in kernel.code.instructions.iter_mut().enumerate() {
        instruction.location = Some(if row < 9 { sort } else { helper });
    }
    assert!(first(kernel).headline.starts_with("Its main loop, at sort.cuh:7,"));
}

#[test]
fn triton_is_offered_more_warps_where_registers_keep_warps_out() {
    let remedy = |registers, body: &str| {
        let mut kernel = kernel(body);
        (kernel.info.registers, kernel.info.block_size) = (Some(registers), Some(128));
        kernel.info.dynamic_shared_bytes = Some(0);
        let found = first(kernel);
        assert_eq!(found.kind, Kind::Calm);
        found.remedy.unwrap_or_default()
    };
    assert!(remedy(128, LOAD).starts_with("num_warps=8,"));
    assert_eq!(remedy(32, LOAD), "");
    assert_eq!(remedy(128, "HMMA.16816.F32 R4, R8, R12, R4;"), "");
}

#[test]
fn divisions_are_counted_unless_their_divisor_is_constant() {
    let evidence = |reciprocal: &str| {
        let division = format!("IMAD.HI.U32 R5, R4, {reciprocal}, RZ; IMAD R4, R5, R7, R4; ").repeat(4);
        first(kernel(&format!("I2F.U32.RP R6, R7; top: {LOAD}{division}@P0 BRA `(top);"))).evidence
    };
    assert!(evidence("R6").contains("about 4 integer divisions by run-time values"));
    assert!(!evidence("0x55555556").contains("division"));
}

#[test]
fn fenced_atomics_get_no_bound_and_in_triton_a_remedy() {
    let add =
        format!("{LOAD}{}MEMBAR.ALL.GPU; ATOMG.E.ADD.F32.STRONG.GPU PT, RZ, desc[UR4][R2.64], R4; ", MATH.repeat(12));
    let mut kernel = kernel(&add.repeat(4));
    kernel.info.dynamic_shared_bytes = Some(0);
    let found = first(kernel);
    assert!(!found.headline.contains("-bound") && found.evidence.contains("4 device-wide fences"), "{found:?}");
    assert!(found.remedy.unwrap().starts_with("sem=\"relaxed\""));
}

#[test]
fn a_kernel_that_reads_no_block_index_is_taken_for_one_block() {
    let found = |index: &str| {
        let mut kernel = kernel(&format!("S2R R2, {index}; {}", format!("{LOAD}{MATH}").repeat(30)));
        kernel.info.is_entry = Some(true);
        kernel.code.instructions[0].text = "S2R R3, SR_TID.X".into();
        first(kernel)
    };
    assert!(found("SR_TID.Y").evidence.contains("likely one block") && !found("SR_TID.Y").headline.contains("-bound"));
    assert!(found("SR_CTAID.X").headline.contains("-bound"));
}
