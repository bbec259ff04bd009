use crate::analysis::testing::{analyse, reg};

#[test]
fn a_reused_register_has_separate_ranges() {
    let analysis = analyse("MOV R4, 0x1; NOP; IADD3 R4, R4, 0x1, RZ; STS [RZ], R4; MOV R4, 0x2; STS [RZ], R4; EXIT");
    let first = analysis.live_range(1, reg("R4"));
    assert_eq!((first.rows, first.writes, first.reads), (vec![0, 1, 2, 3], vec![0, 2], vec![2, 3]));
    assert_eq!(analysis.live_range(4, reg("R4")).rows, [4, 5]);
    assert!(analysis.live_range(6, reg("R4")).rows.is_empty());
}

#[test]
fn a_call_reads_its_arguments_and_writes_its_result() {
    let analysis = analyse(
        "MOV R4, 0x1; CALL.REL.NOINC `(f); STS [RZ], R0; EXIT; f: IADD3 R0, R4, 0x1, RZ; RET.REL.NODEC R20 0x0",
    );
    assert_eq!(analysis.live_range(0, reg("R4")).reads, [1]);
    assert_eq!(analysis.live_range(2, reg("R0")).writes, [1]);
}
