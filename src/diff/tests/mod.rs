mod lines;
mod owners;
mod sameness;

use super::Change::{Added, Changed, Removed, Renamed, Same};
use super::*;
use crate::analysis::testing::{analyse, sample};
use crate::analysis::{Analysis, Certainty, Figure, Figures, Launch};

fn changes(old: &str, new: &str) -> Vec<Change> {
    Alignment::of(&analyse(old), &analyse(new)).pairs.iter().map(|pair| pair.change).collect()
}

fn changed_lines(old: &Analysis, new: &Analysis, alignment: &Alignment) -> Vec<LineChange> {
    let [before, after] = [old, new].map(crate::insight::Insight::of);
    line_changes(Studied { analysis: old, insight: &before }, Studied { analysis: new, insight: &after }, alignment)
}

#[test]
fn shifted_addresses_labels_and_padding_are_no_change() {
    assert_eq!(
        changes(
            "MOV R4, 0x30; @P0 BRA `(.L_x_1); CALL.REL.NOINC `(f); .L_x_1: EXIT; f: RET.REL.NODEC R4 `(k); BRA 0x50; NOP",
            "S2R R0, SR_TID.X; MOV R4, 0x40; @P0 BRA 0x40; CALL.REL.NOINC 0x50; EXIT; RET.REL.NODEC R4 0x0; BRA 0x60"
        ),
        [Added, Same, Same, Same, Same, Same]
    );
}

#[test]
fn symbols_spacing_and_reuse_flags_are_no_change() {
    assert_eq!(
        changes(
            "MOV R4, 32@lo((k + .L_x_0@srel)); FADD R0, R4.reuse, +INF ; LDC R2, c[0x0] [0x10]; FMUL R0, R4.reuse.H0, R4.reuse; EXIT",
            "MOV R4, 0x0; FADD R0, R4, +INF; LDC R2, c[0x0][0x10]; FMUL R0, R4.H0, R4; EXIT"
        ),
        [Same; 5]
    );
}

#[test]
fn renaming_is_told_from_reading_another_value() {
    let old = "LDS R4, [RZ]; LDS R5, [0x4]; FADD R4, R4, R4; STS [R5], R4; EXIT";
    assert_eq!(
        changes(old, "LDS R8, [RZ]; LDS R4, [0x4]; FADD R9, R8, R8; STS [R4], R9; EXIT"),
        [Renamed, Renamed, Renamed, Renamed, Same]
    );
    assert_eq!(
        changes(old, "LDS R4, [RZ]; LDS R5, [0x4]; FADD R4, R4, R5; STS [R5], R4; EXIT"),
        [Same, Same, Changed, Same, Same]
    );
}

#[test]
fn constants_opcodes_and_targets_are_real_changes() {
    assert_eq!(
        changes("MOV R4, 0x1; FADD R4, R4, R4; EXIT", "MOV R4, 0x2; FMUL R4, R4, R4; EXIT"),
        [Changed, Removed, Added, Same]
    );
    let body = "S2R R0, SR_TID.X; STS [RZ], R0; EXIT";
    assert_eq!(
        changes(&format!("@P0 BRA 0x20; {body}"), &format!("@P0 BRA 0x30; {body}")),
        [Changed, Same, Same, Same]
    );
}

#[test]
fn a_rebuild_keeps_every_row_on_its_source_line() {
    let [old, new] = ["sgemm_fits", "sgemm_spills"].map(|name| Analysis::of(sample(name).remove(0)));
    let alignment = Alignment::of(&old, &new);
    for row in 0..old.rows.len() {
        let line = |analysis: &Analysis, row| analysis.kernel.code.location(row).unwrap().line;
        let survives = (0..new.rows.len()).any(|other| line(&new, other) == line(&old, row));
        assert!(!survives || line(&new, alignment.carry(&old, row, &new)) == line(&old, row), "row {row}");
    }
    let lines = changed_lines(&old, &new, &alignment);
    assert_eq!((lines[0].line.line, lines.iter().map(|line| line.spill_bytes[1]).sum()), (12, 820));
    assert!(opcode_changes(&old, &new).iter().any(|(opcode, counts)| opcode == "STL" && counts[0] == 0));
    let [before, after] = [&old, &new].map(|analysis| Figures::of(analysis, Launch::default()));
    assert_eq!(verdict(before, after), "regs 126→80 ✓  spills 0→820 B ✗  blocks/SM 2→3 ✓  peak 116→78 ✓");
}

fn verdict(old: Figures, new: Figures) -> String {
    String::from_iter(crate::listing::changes::verdict(&Verdict::of(old, new)).iter().map(|part| &*part.text))
}

#[test]
fn a_verdict_keeps_every_mark_and_judges_only_what_the_figures_settle() {
    use Certainty::{AtLeast, AtMost, Exact, Inferred};
    let [fits, spilling] = ["sgemm_fits", "sgemm_spills"]
        .map(|name| Figures::of(&Analysis::of(sample(name).remove(0)), Launch::default()));
    let spills = |from: Figures, certainty| Figures { spills: Figure::new(from.spills.unmarked(), certainty), ..fits };
    let blocks = |from: Figures, certainty| Figures {
        occupancy: from.occupancy.map(|known| Figure::new(known.unmarked(), certainty)),
        ..fits
    };
    let doubtful = Figures { doubtful_bytes: 900, ..spills(fits, Inferred) };
    let mut more = spilling.spills.unmarked();
    more.local.load_bytes += 100;
    let more = Figures { spills: Figure::new(more, Inferred), ..fits };
    for (old, new, expected) in [
        (fits, fits, "same registers, spills and occupancy"),
        (fits, spills(spilling, Inferred), "spills 0→~820 B"),
        (spills(fits, Inferred), spills(spilling, Inferred), "spills ~0→~820 B ✗"),
        (doubtful, spills(spilling, Inferred), "spills ~0→~820 B"),
        (spills(fits, Inferred), spills(spilling, Exact), "spills ~0→820 B"),
        (more, spills(spilling, Exact), "spills ~920→820 B ✓"),
        (spills(spilling, Exact), more, "spills 820→~920 B ✗"),
        (fits, spills(spilling, AtLeast), "spills 0→>=820 B ✗"),
        (spills(spilling, Exact), spills(fits, AtLeast), "spills 820→>=0 B"),
        (blocks(fits, AtMost), blocks(spilling, Exact), "blocks/SM <=2→3 ✓"),
        (fits, blocks(spilling, AtMost), "blocks/SM 2→<=3"),
        (fits, blocks(fits, AtMost), "blocks/SM 2→<=2"),
        (blocks(fits, AtMost), blocks(fits, AtMost), "same registers and spills  blocks/SM <=2 in both"),
        (Figures { registers: None, ..fits }, fits, "regs ?→126"),
    ] {
        assert_eq!(verdict(old, new), expected);
    }
}

#[test]
fn constants_count_for_the_kernels_that_read_them() {
    let code = |text: &str, literals, variables| crate::sass::Code {
        constants: Some(crate::sass::ConstantBanks { literals, variables }),
        ..analyse(text).kernel.code
    };
    let reader = "MOV R4, c[0x3][0x0]; EXIT";
    assert!(constants_differ(&code("EXIT", 1, 1), &code("EXIT", 2, 1)));
    assert!(constants_differ(&code(reader, 1, 1), &code(reader, 1, 2)));
    assert!(!constants_differ(&code("EXIT", 1, 1), &code("EXIT", 1, 2)));
    assert!(!constants_differ(&code(reader, 1, 1), &analyse(reader).kernel.code));
}

#[test]
fn an_edit_that_only_moves_lines_changes_nothing() {
    let text = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/samples/early_load.sass")).unwrap();
    let lower = regex::Regex::new(r"line (\d+)")
        .unwrap()
        .replace_all(&text, |found: &regex::Captures| format!("line {}", found[1].parse::<u32>().unwrap() + 3));
    let [old, new] =
        [&*text, &*lower].map(|text| Analysis::of(crate::parse::parse(text.as_bytes()).unwrap().kernels.remove(0)));
    let alignment = Alignment::of(&old, &new);
    assert_eq!((alignment.real_changes(), changed_lines(&old, &new, &alignment)), (0, vec![]));
    assert!((0..alignment.pairs.len()).all(|row| alignment.carry(&old, row, &new) == row));
}

fn pairs(old: &[&'static str], new: &[&'static str]) -> Vec<Option<(usize, bool)>> {
    let identities = |names: &[&'static str]| -> Vec<Identity<'static>> {
        names.iter().map(|&name| Identity { name, demangled: name, ..Identity::default() }).collect()
    };
    let partners = pair_kernels(&identities(old), &identities(new));
    partners.into_iter().map(|partner| partner.map(|partner| (partner.old, partner.is_guess()))).collect()
}

#[test]
fn kernels_pair_across_template_arguments_and_hashes() {
    assert_eq!(
        pairs(
            &[
                "void k<float, 4>(float*)",
                "void k<double, 4>(double*)",
                "_INTERNAL_a48917cc_4_a_cu_e15eddf0::f()",
                "gone"
            ],
            &[
                "fresh",
                "_INTERNAL_0badf00d_4_a_cu_12345678::f()",
                "void k<double, 8>(double*)",
                "void k<float, 8>(float*)"
            ]
        ),
        [None, Some((2, false)), Some((1, true)), Some((0, true))]
    );
}
