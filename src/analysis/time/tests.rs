use super::work::{MainLoop, Work};
use super::{Estimate, LoopTime, Ratio, Unit};
use crate::analysis::testing::{analyse, assemble};
use crate::analysis::{Analysis, Launch, LoopId};
use crate::sass::Arch;

/// R2 and R10 are addresses in a row, of 4 B and of 16 B each. R8 is the same for all.
const ADDRESSES: &str = "S2R R0, SR_TID.X; IMAD.WIDE R2, R0, 0x4, RZ; IMAD.WIDE R10, R0, 0x10, RZ; CS2R R8, SRZ;";

fn turn(sm: u16, body: &str) -> Option<LoopTime> {
    let mut kernel = assemble(&format!("{ADDRESSES} top: {body} @P0 BRA `(top); EXIT"));
    kernel.info.arch = Some(Arch::new(sm));
    let analysis = Analysis::of(kernel);
    Some(analysis.time()?.of_loop(&analysis, LoopId::new(0), Launch::default()))
}

/// Hopper's are those of `benches/time/results/h100/units.json`.
#[test]
fn four_of_a_kind_cost_what_their_unit_takes() {
    for (sm, instruction, unit, each) in [
        (80, "FFMA R4, R5, R6, R4", Unit::Fma, 2.0),
        (90, "LOP3.LUT R4, R5, R6, RZ, 0xc0, !PT", Unit::Alu, 2.0),
        (90, "IMAD.WIDE R4, R6, R7, R4", Unit::Fma, 4.0),
        (90, "DFMA R4, R6, R8, R4", Unit::Fp64, 2.0),
        (86, "DFMA R4, R6, R8, R4", Unit::Fp64, 64.0),
        (90, "MUFU.EX2 R4, R5", Unit::Special, 8.0),
        (90, "STS.128 [R2], R4", Unit::Shared, 8.0),
        (90, "LDSM.16.M88.4 R4, [R2]", Unit::Shared, 16.0),
        (90, "HMMA.16816.F32 R4, R8, R12, R4", Unit::Tensor, 6.0),
        (90, "HGMMA.64x128x16.F32 R24, gdesc[UR4], R24", Unit::Tensor, 64.0),
        (90, "HGMMA.64x256x16.F32.BF16 R24, gdesc[UR4], R24", Unit::Tensor, 128.0),
    ] {
        let time = turn(sm, &format!("{instruction}; ").repeat(4)).unwrap();
        assert_eq!((time.least_bound, time.cycles.round()), (unit, 4.0 * each), "{instruction} on sm_{sm}");
    }
}

#[test]
fn an_architecture_without_rates_gets_no_cycles() {
    assert!(turn(61, "FADD R4, R4, 1;").is_none());
}

#[test]
fn a_guarded_instruction_adds_only_its_issue_to_the_least() {
    let time = turn(90, &"@P1 MUFU.EX2 R4, R5; ".repeat(4)).unwrap();
    assert_eq!((time.least_bound, time.cycles, time.bound.unit), (Unit::Issue, 5.0, Unit::Special));
}

#[test]
fn tensor_cores_that_are_half_busy_lead_the_memory_that_feeds_them() {
    let bound = |loads: usize| {
        let copies = "LDGSTS.E.128 [R10], desc[UR4][R10.64]; ".repeat(loads);
        let time = turn(90, &format!("{copies}HGMMA.64x256x16.F32 R24, gdesc[UR4], R24;")).unwrap();
        Vec::from_iter(time.bound.units())
    };
    assert_eq!(bound(2), [Unit::Tensor, Unit::Memory]);
    assert_eq!(bound(8), [Unit::Memory]);
}

#[test]
fn what_each_block_streams_comes_at_the_rate_of_the_dram() {
    let unit = |block: &str| {
        let address = format!("{block}; LEA R3, R3, R0, 0x8; IMAD.WIDE R2, R3, 0x4, R8;");
        turn(
            89,
            &format!(
                "{address} IADD3 R8, R8, 0x100000, RZ; LDG.E R4, desc[UR4][R2.64]; {}",
                "FFMA R5, R4, R4, R5; ".repeat(40)
            ),
        )
    };
    assert_eq!(unit("S2R R3, SR_CTAID.X").unwrap().bound.unit, Unit::Memory);
    assert_eq!(unit("MOV R3, 0x1").unwrap().loads[0].unit, Unit::Issue);
}

#[test]
fn spills_are_told_apart_in_a_unit_s_load() {
    let time = turn(90, "LDL R4, [R1]!; LDL R5, [R1+0x4]!; FADD R6, R4, R5;").unwrap();
    let memory = time.loads[0];
    assert_eq!((memory.unit, memory.cycles, memory.spills), (Unit::Memory, 8.0, 8.0));
}

#[test]
fn a_load_of_one_address_for_the_warp_is_cheaper() {
    let memory = |address: &str| turn(90, &format!("LDG.E R4, desc[UR4][{address}.64];")).unwrap().loads[0].cycles;
    assert!(memory("R8") * 4.0 < memory("R2"));
}

#[test]
fn the_costliest_work_comes_before_a_wait_inside_it() {
    let analysis = analyse(
        "small: FADD R4, R4, 1; @P1 BRA `(small); main: NOP; \
         wait: SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [R2+URZ], R3; @!P0 BRA `(wait); \
         HGMMA.64x128x16.F32 R24, gdesc[UR4], R24; @P2 BRA `(main); EXIT",
    );
    assert_eq!(Vec::from_iter(analysis.ranked_loops().into_iter().map(|id| analysis.loops[id].header)), [2, 0, 3]);
}

fn looping(cycles: f64, arithmetic: f64, loaded: f64) -> Estimate {
    let work = Work { arithmetic, loaded, stored: 0.0 };
    let main_loop = Some(MainLoop { work, turns: 1.0, is_open: true, step: Some(1) });
    Estimate { cycles, bound: Unit::Issue, sm: 90, work, main_loop }
}

#[test]
fn a_ratio_needs_the_same_work_or_a_multiple_of_it() {
    let old = looping(100.0, 16.0, 8.0);
    let ratio = |new| Ratio::of(&old, &new).map(|ratio| (ratio.value, ratio.is_per_unit));
    assert_eq!(ratio(looping(80.0, 16.0, 8.0)), Some((0.8, false)));
    assert_eq!(ratio(looping(200.0, 64.0, 32.0)), Some((0.5, true)));
    assert_eq!(ratio(looping(200.0, 64.0, 16.0)), None);
    assert_eq!(ratio(Estimate { sm: 80, ..old }), None);
}
