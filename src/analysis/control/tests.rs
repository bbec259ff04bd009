use crate::analysis::Analysis;
use crate::analysis::testing::{analyse, sample};
use crate::sass::Flow;

fn depths(source: &str) -> Vec<u8> {
    analyse(source).rows.iter().map(|row| row.loop_depth).collect()
}

#[test]
fn loops_nest() {
    assert_eq!(depths("NOP; NOP; NOP; @P0 BRA 0x20; @P1 BRA 0x10; EXIT; BRA 0x60"), [0, 1, 2, 2, 1, 0, 0]);
}

#[test]
fn a_rare_path_that_jumps_back_is_no_loop() {
    assert_eq!(depths("BRA.DIV 0x30; NOP; EXIT; NOP; BRA 0x10"), [0; 5]);
}

#[test]
fn a_call_that_never_returns_leaves_a_loop() {
    for exit in ["`(.L_x_0)", "0x30"] {
        let analysis = analyse(&format!("NOP; @P0 CALL.REL.NOINC {exit}; BRA 0x0; .L_x_0: EXIT"));
        assert_eq!((analysis.rows[1].flow, analysis.functions.len()), (Flow::Jump, 1));
    }
}

#[test]
fn a_loop_exit_inside_a_callee_is_no_call_either() {
    let analysis = analyse(
        "MOV R20, 0x20; CALL.REL.NOINC 0x30; EXIT; NOP; @P0 CALL.REL.NOINC 0x60; BRA 0x30; RET.REL.NODEC R20 0x0",
    );
    assert_eq!((analysis.rows[1].flow, analysis.rows[4].flow), (Flow::Call, Flow::Jump));
    assert_eq!((analysis.targets(6), analysis.sources(3)), (vec![2], vec![1, 5]));
}

#[test]
fn nothing_runs_after_a_trap() {
    let analysis = analyse("@P0 BRA 0x30; BPT.TRAP 0x1; MOV R4, 0x1; EXIT");
    assert_eq!(analysis.rows.iter().map(|row| row.reachable).collect::<Vec<_>>(), [true, true, false, true]);
}

#[test]
fn pops_go_where_their_push_said() {
    let analysis = analyse("PBK 0x70; SSY 0x50; @P0 SYNC; @P1 BRK; SYNC; NOP; BRA 0x10; EXIT");
    assert_eq!([2, 3, 4].map(|row| analysis.targets(row)), [[5], [7], [5]]);
    assert_eq!(analysis.rows[5].loop_depth, 1);
    assert_eq!(analyse("SSY 0x30; @P0 NOP.S; MOV.S R4, RZ; EXIT").sources(3), [1, 2]);
}

#[test]
fn guessed_jump_tables_include_the_real_targets_and_change_no_count() {
    let kernel = sample("control").into_iter().find(|kernel| kernel.info.name == "interpret").unwrap();
    let mut unlisted = kernel.clone();
    for instruction in unlisted.code.instructions.iter_mut().filter(|instruction| instruction.syntax().opcode == "BRX")
    {
        instruction.targets = Box::default();
    }
    let (known, guessed) = (Analysis::of(kernel), Analysis::of(unlisted));
    assert!(known.approximate.is_empty() && guessed.why_approximate()[0].contains("jump table"));
    for row in 0..known.rows.len() {
        assert!(known.targets(row).iter().all(|target| guessed.targets(row).contains(target)), "row {row}");
        assert_eq!(known.rows[row].live, guessed.rows[row].live, "row {row}");
    }
}

#[test]
fn a_case_can_start_with_a_nop_and_padding_is_no_case() {
    assert_eq!(analyse("BRX R2 -0x10; EXIT; NOP; MOV R4, RZ; EXIT; BRA 0x50; NOP").targets(0), [1, 2]);
}

#[test]
fn a_function_that_is_called_by_pointer_is_found() {
    let analysis = Analysis::of(sample("control").into_iter().find(|kernel| kernel.info.name == "dispatch").unwrap());
    let by_pointer = analysis.functions.iter().skip(1).filter(|function| function.call_sites.is_empty());
    let names: Vec<_> = by_pointer.map(|function| function.name.as_deref().unwrap()).collect();
    assert_eq!(names, ["$dispatch$_Z5blendff", "$dispatch$_Z6polishff"]);
}

#[test]
fn an_empty_kernel_has_nothing() {
    let analysis = Analysis::of(Default::default());
    assert!(analysis.peaks.is_empty() && analysis.functions.is_empty());
}
