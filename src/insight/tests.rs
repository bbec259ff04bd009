use super::*;
use crate::analysis::AccessKind;
use crate::analysis::testing::{analyse, reg, regs, sample};
use crate::sass::{Class, Operation, Syntax, class, operation};

fn study(name: &str) -> (Analysis, Insight) {
    with_insight(Analysis::of(sample(name).remove(0)))
}

fn with_insight(analysis: Analysis) -> (Analysis, Insight) {
    let insight = Insight::of(&analysis);
    (analysis, insight)
}

#[test]
fn an_early_load_is_blamed_for_its_idle_registers() {
    let (analysis, insight) = study("early_load");
    let groups = insight.groups(&analysis, analysis.peaks[0].row);
    let idle = groups.iter().position(|group| group.idle.len() == 40).unwrap();
    assert_eq!(groups[idle].line.as_ref().unwrap().to_string(), "early_load.cu:11");
    let next_use = insight.next_uses(&analysis, analysis.peaks[0].row, &groups)[idle].unwrap();
    assert_eq!(SourceLine::of(&analysis, next_use).unwrap().line, 26);
}

#[test]
fn every_occupied_register_is_in_one_group() {
    for (analysis, insight) in
        ["control", "divide", "sgemm_spills"].into_iter().flat_map(sample).map(Analysis::of).map(with_insight)
    {
        for row in (0..analysis.rows.len()).step_by(7) {
            let sizes: u32 = insight.groups(&analysis, row).iter().map(|group| group.registers.len()).sum();
            assert_eq!(sizes, u32::from(analysis.rows[row].live));
        }
    }
}

#[test]
fn a_tiled_gemm_has_64_accumulators_whether_or_not_they_spill() {
    for name in ["sgemm_fits", "sgemm_spills"] {
        let (analysis, insight) = study(name);
        assert_eq!(insight.loops.iter().map(|profile| profile.accumulators).max(), Some(64), "{name}");
        let largest = insight.groups(&analysis, analysis.peaks[0].row).remove(0);
        assert_eq!(
            (largest.line.unwrap().line, largest.accumulators, largest.idle_loop),
            (12, largest.registers, None),
            "{name}"
        );
    }
}

#[test]
fn sums_that_feed_each_other_are_all_accumulators_and_a_temporary_is_none() {
    let (_, insight) = with_insight(analyse(
        "LDS.128 R4, [RZ]; FFMA R8, R5, R4, R7; FFMA R5, R6, R5, R7; FFMA R6, R8, R6, R7; MOV R4, R8; FADD R9, R8, R7; @P0 BRA 0x10; EXIT",
    ));
    assert_eq!(insight.loops[0].accumulators, 3);
}

#[test]
fn a_value_is_followed_through_copies_and_spills() {
    let (analysis, insight) = with_insight(analyse(
        "LDS R4, [RZ]; MOV R5, R4; STL [R1+0x8], R5!; NOP; LDL R6, [R1+0x8]!; IMAD.MOV.U32 R7, RZ, RZ, R6; STS [RZ], R7; EXIT",
    ));
    let value = insight.groups(&analysis, 6).remove(0);
    assert_eq!((value.registers, value.definition), (regs("R7"), Some(0)));
    assert_eq!(insight.spill_slots, [0, 0, 0, 1, 0, 0, 0, 0]);
    assert_eq!(insight.next_uses(&analysis, 0, &insight.groups(&analysis, 0)), [Some(6), None]);
}

#[test]
fn a_reused_slot_tells_one_story_per_value_and_loops_rank_first() {
    let (_, insight) = with_insight(analyse(
        "LDS R4, [RZ]; STL [R1], R4!; LDL R4, [R1]!; LDL R5, [R1]!; \
         LDS R6, [RZ]; STL [R1], R6!; LDL R6, [R1]!; FADD R6, R6, R4; STL [R1], R6!; @P0 BRA 0x60; LDL R6, [R1]!; STL [R5], R6; EXIT",
    ));
    let told: Vec<_> =
        insight.stories.iter().map(|story| (story.kind, story.origin, story.rows(), story.loop_depth)).collect();
    assert_eq!(
        told,
        [
            (AccessKind::Spill, Some(7), vec![5, 6, 8, 10], 1),
            (AccessKind::Spill, Some(0), vec![1, 2, 3], 0),
            (AccessKind::Array, None, vec![11], 0)
        ]
    );
    assert_eq!(insight.loops[0].accumulators, 1);
}

#[test]
fn stories_add_up_to_the_spill_totals() {
    for (name, bytes) in [("mixed_local", (284, 284)), ("sgemm_spills", (440, 380))] {
        let (analysis, insight) = study(name);
        let spills = insight.stories.iter().filter(|story| story.is_spill());
        let told = spills.fold((0, 0), |(stores, loads), story| (stores + story.store_bytes, loads + story.load_bytes));
        let totals = analysis.spills.unmarked().total();
        assert_eq!(told, (totals.store_bytes, totals.load_bytes));
        assert_eq!(told, bytes);
    }
}

#[test]
fn every_load_in_the_table_shows_in_liveness_and_loop_figures() {
    let loads = crate::sass::opcodes().filter(|opcode| operation(&Syntax::of(opcode)) == Operation::Load);
    let mut seen = 0;
    // The others take operands of their own shapes.
    for opcode in loads.filter(|opcode| !["LDGSTS", "UTMALDG", "LDSM"].contains(opcode)) {
        let counted = match class(opcode) {
            Some(Class::GlobalMemory | Class::GenericMemory) => (1, 0),
            Some(Class::SharedMemory) => (0, 1),
            _ => continue,
        };
        let source = format!("MOV R2, RZ; top: {opcode} R4, [R2]; FADD R5, R5, R4; @P0 BRA `(top); EXIT");
        let (analysis, insight) = with_insight(analyse(&source));
        assert!(
            analysis.rows[2].live_in.contains(reg("R4")) && !analysis.rows[1].live_in.contains(reg("R4")),
            "{opcode}"
        );
        assert_eq!((insight.loops[0].global_loads, insight.loops[0].shared_loads), counted, "{opcode}");
        seen += 1;
    }
    assert!(seen >= 6);
}

#[test]
fn a_tiny_kernel_is_accounted_for() {
    let allocation = Allocation::of(&study("scale").0).unwrap();
    assert_eq!((allocation.live, allocation.holes, allocation.reserved), (6, regs("R0 R6"), 2));
    assert_eq!((allocation.unused, allocation.reported, allocation.allocated), (Some(0), Some(10), Some(16)));
}

#[test]
fn warp_roles_have_their_own_budgets() {
    let (analysis, insight) = study("warp_roles");
    assert_eq!(insight.regions.iter().map(|region| region.budget).collect::<Vec<_>>(), [40, 232]);
    let mma = (0..analysis.rows.len()).find(|&row| analysis.instruction(row).text.starts_with("HGMMA")).unwrap();
    assert_eq!((analysis.rows[0].budget, analysis.rows[mma].budget), (None, Some(232)));
}

#[test]
fn helpers_are_named_with_or_without_symbols() {
    let mut kernel = sample("divide").into_iter().find(|kernel| kernel.info.name.contains("If")).unwrap();
    let division = with_insight(Analysis::of(kernel.clone())).1.callees.remove(0);
    assert_eq!((&*division.name, division.sites.len(), division.lines[0].line), ("float division, slow path", 36, 18));
    assert!(division.spill_bytes_near > 0);
    kernel.code.labels.clear();
    assert_eq!(with_insight(Analysis::of(kernel)).1.callees[0].name, "probably float division, slow path");
}

#[test]
fn a_calling_line_has_the_rows_of_what_it_inlines() {
    let (analysis, insight) = study("sgemm_spills");
    let lines = insight.line_pressure(&analysis);
    let at = |line: u32| lines.iter().find(|(key, _)| key.line == line).unwrap().1;
    assert_eq!(at(31).rows, at(12).rows);
    assert!(at(12).spill_bytes > 0);
}

#[test]
fn a_warpgroup_mma_with_no_line_of_its_own_takes_that_of_its_batch() {
    let mma = "HGMMA.64x8x16.F32 R24, gdesc[UR8], R24";
    let rows = [(22, "WARPGROUP.ARRIVE"), (15, "NOP"), (15, mma), (23, mma), (14, "NOP"), (14, mma), (24, "EXIT")];
    let row = |(at, (line, text))| format!("//## File \"k.py\", line {line}\n/*{:04x}*/ {text} ;\n", 16 * at);
    let text = String::from_iter(rows.into_iter().enumerate().map(row));
    let analysis = Analysis::of(crate::parse::parse(text.as_bytes()).unwrap().kernels.remove(0));
    assert_eq!([2, 3, 5].map(|row| SourceLine::of(&analysis, row).unwrap().line), [22, 23, 23]);
}

#[test]
fn a_load_that_never_runs_is_not_counted() {
    let (_, insight) = with_insight(analyse("NOP; @!PT LDS RZ, [RZ]; LDS R4, [R4]; @P0 BRA 0x10; EXIT"));
    assert_eq!(insight.loops[0].shared_loads, 1);
}

#[test]
fn a_copy_that_is_written_as_a_product_counts_as_a_move() {
    let (_, insight) =
        with_insight(analyse("top: IMAD.MOV.U32 R4, RZ, RZ, R5; IMAD R5, R4, R4, R4; @P0 BRA `(top); EXIT"));
    assert_eq!((insight.loops[0].mix[&Class::Move], insight.loops[0].mix[&Class::Integer]), (1, 1));
}
