mod simulation;

use crate::analysis::Analysis;
use crate::analysis::testing::{analyse, assemble, reg, regs, sample};
use crate::sass::{Flow, RegFile};

fn rows_holding(analysis: &Analysis, name: &str) -> Vec<usize> {
    (0..analysis.rows.len()).filter(|&row| analysis.rows[row].occupied.contains(reg(name))).collect()
}

fn gutter(analysis: &Analysis) -> Vec<u8> {
    analysis.rows.iter().map(|row| row.live).collect()
}

/// R4 gets a value that nothing may need, and P0 a value, before `rest`.
fn after_setup(rest: &str) -> Vec<usize> {
    rows_holding(&analyse(&format!("MOV R4, 0x1; ISETP.NE.AND P0, PT, RZ, RZ, PT; {rest}; EXIT")), "R4")
}

#[test]
fn a_row_counts_what_is_live_before_live_after_or_written_and_r1() {
    let analysis = analyse("MOV R4, 0x1; IADD3 R5, R4, 0x1, RZ; MOV R6, 0x0; STS [RZ], R5; EXIT; BRA 0x50; NOP");
    assert_eq!(gutter(&analysis), [2, 3, 3, 2, 1, 1, 1]);
    assert!(analysis.approximate.is_empty());
}

#[test]
fn a_guarded_write_alone_ends_no_range() {
    assert_eq!(after_setup("@P0 MOV R4, 0x2; STS [RZ], R4"), [0, 1, 2, 3]);
}

#[test]
fn a_write_and_a_read_under_one_guard_need_no_earlier_value() {
    assert_eq!(after_setup("@P0 MOV R4, 0x2; @P0 STS [RZ], R4"), [0, 2, 3]);
    assert_eq!(after_setup("@P0 MOV R4, 0x2; @!P0 BRA 0x50; STS [RZ], R4"), [0, 2, 3, 4]);
}

#[test]
fn writes_under_opposite_guards_end_a_range() {
    assert_eq!(after_setup("@P0 MOV R4, 0x2; @!P0 MOV R4, 0x3; STS [RZ], R4"), [0, 2, 3, 4]);
}

#[test]
fn rewriting_the_predicate_forgets_the_guard() {
    assert_eq!(after_setup("@P0 MOV R4, 0x2; ISETP.EQ.AND P0, PT, RZ, RZ, PT; @P0 STS [RZ], R4"), [0, 1, 2, 3, 4]);
}

#[test]
fn a_register_that_was_never_written_holds_no_value() {
    let source = "NOP; NOP; PRMT R4, RZ, 0x7610, R4; EXIT";
    assert_eq!(rows_holding(&analyse(source), "R4"), [2]);

    let mut excerpt = assemble(source);
    excerpt.code.caveats.push(crate::sass::Caveat::NoHeader);
    assert_eq!(rows_holding(&Analysis::of(excerpt), "R4"), [0, 1, 2]);
}

const TWO_SITES: &str = "MOV R8, 0x1; MOV R4, 0x1; CALL.REL.NOINC `(f); STS [R8], R0; \
    MOV R9, 0x1; MOV R10, 0x1; MOV R4, 0x1; CALL.REL.NOINC `(f); STS [R9], R0; STS [R10], R0; EXIT; \
    f: MOV R5, 0x1; IADD3 R0, R4, R5, RZ; RET.REL.NODEC RZ 0x0";

#[test]
fn a_call_shows_what_is_live_as_its_callee_starts() {
    let analysis = analyse(TWO_SITES);
    assert_eq!(analysis.rows[2].occupied, regs("R1 R4 R8"));
    assert_eq!(analysis.rows[3].occupied, regs("R0 R1 R8"));
    assert_eq!((analysis.callee_adds(2), analysis.callee_adds(7)), (Some(2), Some(2)));
}

#[test]
fn a_callee_is_drawn_for_its_most_crowded_site_and_not_their_union() {
    let analysis = analyse(TWO_SITES);
    assert_eq!(analysis.rows[12].occupied, regs("R0 R1 R4 R5 R9 R10"));
    assert_eq!((analysis.peaks[0].row, analysis.peaks[0].live), (12, 6));
    assert_eq!(rows_holding(&analysis, "R8"), [0, 1, 2, 3]);
}

#[test]
fn a_nested_callee_counts_towards_the_outer_call() {
    let analysis = analyse(
        "MOV R8, 0x1; CALL.REL.NOINC `(f); STS [RZ], R8; EXIT; \
         f: MOV R9, 0x1; CALL.REL.NOINC `(g); STS [RZ], R9; RET.REL.NODEC RZ 0x0; \
         g: CS2R R10, SRZ; STS [R10], R11; RET.REL.NODEC RZ 0x0",
    );
    assert_eq!(analysis.rows[9].occupied, regs("R1 R8 R9 R10 R11"));
    assert_eq!((analysis.callee_adds(1), analysis.callee_adds(5)), (Some(3), Some(2)));
}

#[test]
fn an_external_call_follows_the_abi_and_says_so() {
    let analysis = analyse(
        "MOV R16, 0x1; MOV R7, 0x1; STS [RZ], R7; MOV R4, 0x1; MOV R5, 0x1; CS2R R20, SRZ; \
         CALL.ABS.NOINC `(elsewhere); STS [R16], R4; EXIT",
    );
    assert_eq!(analysis.rows[6].flow, Flow::OpaqueCall);
    assert_eq!(analysis.rows[6].occupied, regs("R1 R4 R5 R16 R20 R21"));
    assert_eq!(analysis.rows[7].occupied, regs("R1 R4 R16"));
    assert!(analysis.why_approximate()[0].contains("call at 0x60"), "{:?}", analysis.why_approximate());
}

#[test]
fn a_lone_device_function_keeps_its_result_to_the_return() {
    let analysis = analyse("FADD R4, R4, R5; NOP; RET.ABS.NODEC R20 0x0");
    assert_eq!(analysis.rows[1].occupied, regs("R1 R4 R20 R21"));
    assert!(analysis.why_approximate()[0].contains("device function"));
}

#[test]
fn an_unknown_opcode_is_listed() {
    let analysis = analyse("MOV R4, 0x1; FROB.X R4, R5; EXIT");
    assert!(analysis.why_approximate()[0].contains("FROB.X"));
}

#[test]
fn division_calls_show_no_spike_and_their_real_cost() {
    let mut costs = Vec::new();
    for analysis in sample("divide").into_iter().map(Analysis::of) {
        for &site in analysis.calls.keys() {
            assert!(analysis.rows[site].live <= analysis.rows[site - 1].live);
        }
        assert!(analysis.rows.iter().all(|row| row.occupied.count(RegFile::R) <= 62));
        costs.push(analysis.calls.values().filter_map(|call| call.adds).max().unwrap());
    }
    costs.sort();
    assert_eq!(costs, [5, 13]);
}

#[test]
fn peaks_of_the_samples() {
    for (name, peak) in [("scale", 6), ("early_load", 87), ("sgemm_spills", 78)] {
        assert_eq!(Analysis::of(sample(name).remove(0)).peaks[0].live, peak, "{name}");
    }
}

#[test]
fn an_older_disassembler_changes_no_count() {
    let counts = |analysis: Analysis| Vec::from_iter(analysis.rows.iter().map(|row| row.live));
    let kernel = assemble("S2R R0, SR_TID.X; PRMT R2, R0, 0x10, R7; STS [R0], R2; EXIT");
    let mut doubted = kernel.clone();
    doubted.code.caveats.push(crate::sass::Caveat::OldDisassembler { used: "one".into(), needed: "another".into() });
    assert_eq!(counts(Analysis::of(doubted)), counts(Analysis::of(kernel)));
}
