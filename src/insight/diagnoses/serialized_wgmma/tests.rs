use super::{SerialCause, SerializedWgmma};
use crate::analysis::Analysis;
use crate::analysis::testing::{analyse, assemble, sample};
use std::num::NonZeroU32;

const ALONE: &str = "WARPGROUP.ARRIVE; HGMMA.64x8x16.F16 R24, gdesc[UR4], R24, gsb0; WARPGROUP.DEPBAR.LE gsb0, 0x0";
const FENCE: &str = "wgmma.fence.sync.aligned;";
const MMA: &str = "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16\n{%r1,%r2}, {%r3,%r4,%r5,%r6}, %rd1, 1, 1, 1, 0;";
const WAIT: &str = "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;";

fn verdict(analysis: &Analysis) -> Option<(SerialCause, bool)> {
    SerializedWgmma::find(analysis).map(|found| (found.cause, found.is_certain))
}

fn two_with(between: &str, after: &str) -> Option<(SerialCause, bool)> {
    verdict(&analyse(&format!("{ALONE}; {between}; {ALONE}; {after}; EXIT")))
}

fn compiled_from(ptx: &[&str]) -> Option<(SerialCause, bool)> {
    let mut kernel = assemble(&format!("{ALONE}; {ALONE}; EXIT"));
    let text = format!(
        ".visible .entry k()\n{{ .reg .pred %p1;\n{}\n}}\n.entry other()\n{{\n{MMA}\n{MMA}\n}}",
        ptx.join("\n")
    );
    kernel.code.ptx = Some(text.lines().map(Box::from).collect());
    kernel.code.instructions[1].ptx_line = NonZeroU32::new(3);
    verdict(&Analysis::of(kernel))
}

#[test]
fn without_ptx_only_a_call_makes_it_certain() {
    assert_eq!(two_with("NOP", "CALL.ABS.NOINC R2"), Some((SerialCause::Call, true)));
    assert_eq!(two_with("STL [R1], R4!", "LDL R4, [R1]!"), Some((SerialCause::Registers, false)));
    assert_eq!(two_with("NOP", "NOP"), Some((SerialCause::Unknown, false)));
}

#[test]
fn waits_that_have_a_purpose_are_no_finding() {
    assert_eq!(two_with("BAR.SYNC 0x0", "NOP"), None);
    assert_eq!(two_with("SYNCS.ARRIVE.TRANS64.A1T0 RZ, [UR4], RZ", "NOP"), None);
    assert_eq!(two_with("HADD2 R4, R24, R25", "NOP"), None);
    assert_eq!(two_with("NOP", "WARPGROUP.DEPBAR.LE gsb0, 0x0"), None);
    assert_eq!(two_with("NOP", &format!("@P0 EXIT; {ALONE}")), None);
    assert_eq!(verdict(&analyse(&format!("top: {ALONE}; @P0 BRA `(top); EXIT"))), None);
    assert_eq!(verdict(&Analysis::of(sample("warp_roles").remove(0))), None);
}

#[test]
fn a_batch_is_no_finding() {
    assert_eq!(verdict(&analyse(&format!("HGMMA.64x8x16.F16 R24, gdesc[UR4], R24; {ALONE}; EXIT"))), None);
}

#[test]
fn the_ptx_settles_it_and_gives_the_cause() {
    assert_eq!(compiled_from(&[FENCE, MMA, WAIT, FENCE, MMA, WAIT]), None);
    assert_eq!(compiled_from(&[MMA, MMA, WAIT]), Some((SerialCause::NoFence, true)));
    for (between, cause) in [
        ("st.global.u32 [%rd2], %r2;", SerialCause::AccumulatorUsed),
        ("@%p1 bra $L1;\n$L1:\nadd.s32 %r4, %r4, 1;", SerialCause::InputWritten),
        ("@%p1 bra $L1;", SerialCause::Branch),
        ("add.s64 %rd1, %rd1, 2; // not %r1", SerialCause::Unknown),
    ] {
        assert_eq!(compiled_from(&[FENCE, MMA, between, MMA, WAIT]), Some((cause, true)), "{between}");
    }
}
