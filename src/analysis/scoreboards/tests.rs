use crate::analysis::Analysis;
use crate::analysis::testing::{assemble, sample};
use crate::sass::ControlCode;

/// The setters behind the first wait of `row`, given the scheduling notes of some rows.
fn setters(source: &str, notes: &[(usize, &str)], row: usize) -> Vec<usize> {
    let mut kernel = assemble(source);
    for &(at, notes) in notes {
        kernel.code.instructions[at].written_control =
            notes.split(' ').try_fold(ControlCode::default(), ControlCode::with_note);
    }
    let analysis = Analysis::of(kernel);
    analysis.setters(row, analysis.instruction(row).waits()[0].scoreboard)
}

const SET: &str = "&wr=0x2";
const WAIT: &str = "&req={2}";

#[test]
fn setters_add_up_along_every_path_until_a_wait() {
    let source =
        "LDS R0, [R1]; LDS R2, [R0]; top: @P0 BRA `(use); STS [R0], R3; use: NOP; LDS R4, [R1]; @P1 BRA `(top); EXIT";
    let notes = [(0, SET), (1, "&req={2} &wr=0x2"), (3, "&rd=0x2"), (4, WAIT), (5, SET)];
    assert_eq!(setters(source, &notes, 4), [1, 3, 5]);
    assert_eq!(setters(source, &notes, 1), [0]);
}

#[test]
fn only_a_depbar_that_leaves_none_clears_its_scoreboard() {
    let source = "LDGDEPBAR; DEPBAR.LE SB2, 0x1; LDGDEPBAR; DEPBAR.LE SB2, 0x0; LDGDEPBAR; DEPBAR {2}; EXIT";
    let notes = [(0, SET), (2, SET), (4, SET)];
    assert_eq!([setters(source, &notes, 3), setters(source, &notes, 5)], [vec![0, 2], vec![4]]);
    let product = "HGMMA.64x8x16.F16 R4, gdesc[UR4], R4, gsb0; WARPGROUP.DEPBAR.LE gsb0, 0x0; EXIT";
    assert_eq!(setters(product, &[], 1), [0]);
}

#[test]
fn a_callee_is_crossed_back_to_its_own_call() {
    let source = "LDS R0, [R1]; CALL.REL.NOINC `(f); NOP; LDS R2, [R1]; CALL.REL.NOINC `(f); NOP; EXIT; f: NOP; LDS R3, [R1]; RET.REL.NODEC R4 0x0";
    let notes = [(0, SET), (2, WAIT), (3, SET), (5, WAIT), (8, SET), (7, WAIT)];
    assert_eq!(setters(source, &notes[..5], 5), [3, 8]);
    assert_eq!([setters(source, &notes, 5), setters(source, &notes, 7)], [vec![8], vec![0, 3]]);
}

#[test]
fn every_wait_of_a_real_kernel_has_a_setter() {
    let analysis = Analysis::of(sample("early_load").remove(0));
    let rows = 0..analysis.rows.len();
    let waits: Vec<_> =
        rows.flat_map(|row| analysis.instruction(row).waits().into_iter().map(move |wait| (row, wait))).collect();
    assert!(waits.len() > 5);
    assert!(waits.iter().all(|&(row, wait)| !analysis.setters(row, wait.scoreboard).is_empty()));
}
