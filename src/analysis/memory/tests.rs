use super::AccessKind::{self, Argument, Array, Save, SharedSpill, Spill, Unsure};
use crate::analysis::Analysis;
use crate::analysis::testing::{analyse, sample};

fn local_bytes(analysis: &Analysis) -> (u32, u32) {
    let local = analysis.spills.unmarked().local;
    (local.store_bytes, local.load_bytes)
}

fn kinds(analysis: &Analysis) -> Vec<AccessKind> {
    analysis.rows.iter().filter_map(|row| Some(row.memory?.kind)).collect()
}

#[test]
fn tags_give_the_bytes_that_ptxas_reports() {
    for (name, bytes, arrays) in [("sgemm_spills", (440, 380), 0), ("mixed_local", (284, 284), 19)] {
        let analysis = Analysis::of(sample(name).remove(0));
        assert_eq!(local_bytes(&analysis), bytes);
        assert_eq!(kinds(&analysis).iter().filter(|&&kind| kind == Array).count(), arrays);
        assert!(analysis.spills.is_exact());
    }
}

#[test]
fn without_tags_the_same_spills_are_inferred_and_labelled_so() {
    for kernel in ["sgemm_spills", "mixed_local", "control", "divide"].into_iter().flat_map(sample) {
        let mut untagged = kernel.clone();
        untagged.info.has_spill_tags = false;
        untagged.code.instructions.iter_mut().for_each(|instruction| instruction.spill_tag = false);
        let (tagged, inferred) = (Analysis::of(kernel), Analysis::of(untagged));
        let doubts_aside = kinds(&inferred).into_iter().map(|kind| if kind == Unsure { Array } else { kind });
        assert_eq!(Vec::from_iter(doubts_aside), kinds(&tagged), "{}", tagged.kernel.info.name);
        assert!(!inferred.spills.is_exact());
    }
}

#[test]
fn arrays_saves_and_arguments_are_not_spills() {
    for analysis in sample("control").into_iter().map(Analysis::of) {
        let mut found = kinds(&analysis);
        found.dedup();
        let expected: &[AccessKind] = match &*analysis.kernel.info.name {
            "histogram" => &[Array],
            "interpret" => &[Save],
            _ => &[Argument, Save],
        };
        assert_eq!(found, expected);
        assert_eq!(local_bytes(&analysis), (0, 0));
    }
}

#[test]
fn a_volatile_variable_is_not_inferred_to_be_a_spill() {
    let analysis = analyse(
        "STL [R1], RZ; LDL R4, [R1]; STL [R1+0x4], R4; LDS.128 R4, [RZ]; LDS.128 R8, [RZ]; STS.128 [RZ], R4; \
         STS.128 [RZ], R8; LDL R4, [R1+0x4]; EXIT",
    );
    assert_eq!(kinds(&analysis), [Unsure, Unsure, Spill, Spill]);
}

#[test]
fn what_looks_volatile_is_a_spill_if_it_lies_above_one() {
    let analysis = analyse(
        "STL [R1+0x4], RZ; LDL R4, [R1+0x4]; STL [R1], R4; LDS.128 R4, [RZ]; LDS.128 R8, [RZ]; STS.128 [RZ], R4; \
         STS.128 [RZ], R8; LDL.LU R4, [R1]; EXIT",
    );
    assert_eq!(kinds(&analysis), [Spill; 4]);
}

#[test]
fn spills_to_shared_memory_are_counted_apart() {
    let analysis = analyse("STS.64 [R2+0x80], R4!; STS [R3], R4; LDS R4, [R2+0x80]!; STL [R1], R4!; EXIT");
    assert_eq!(kinds(&analysis), [SharedSpill, SharedSpill, Spill]);
    let spills = analysis.spills.unmarked();
    assert_eq!((spills.shared.store_bytes, spills.shared.load_bytes, spills.local.store_bytes), (8, 4, 4));
}

const CROWD: &str = "LDS.128 R4, [RZ]; LDS.128 R8, [RZ]; STS.128 [RZ], R4; STS.128 [RZ], R8";

#[test]
fn a_loop_invariant_that_is_stored_where_pressure_is_low_is_a_spill() {
    let analysis = analyse(&format!("STL [R1], R0; top: LDL R4, [R1]; STS [RZ], R4; {CROWD}; @P0 BRA `(top); EXIT"));
    assert_eq!(kinds(&analysis), [Spill, Spill]);
}

#[test]
fn what_could_be_a_spill_is_never_called_a_variable() {
    // The word at 0x40 is an array's last element, or the first slot above it.
    let analysis =
        analyse(&format!("IADD3 R2, R1, R0, RZ; STL [R1+0x40], R0; STL [R2], R0; {CROWD}; LDL R4, [R1+0x40]; EXIT"));
    assert_eq!(kinds(&analysis), [Unsure, Array, Unsure]);
    assert_eq!((local_bytes(&analysis), analysis.doubtful_bytes()), ((0, 0), 8));
}

#[test]
fn tags_that_contradict_the_code_are_not_exact() {
    let shares_a_slot = analyse("STL [R1], R0!; STL [R1+0x4], R0; LDL R4, [R1]; LDL R5, [R1+0x4]; EXIT");
    assert_eq!((local_bytes(&shares_a_slot), shares_a_slot.spills.is_exact()), ((8, 8), false));
    assert!(!analyse("STL [R1], R0!; FADD R0, R0, R0!; LDL R4, [R1]!; EXIT").spills.is_exact());
    let pairs = "STL [R1+0x4], R0; LDL R0, [R1+0x4]; ".repeat(4096);
    let wrapped = analyse(&format!("STL [R1], R0!; {pairs} LDL R0, [R1]!; EXIT"));
    assert_eq!((local_bytes(&wrapped), wrapped.spills.is_exact()), ((4 * 4097, 4 * 4097), false));
}

#[test]
fn a_word_that_is_overwritten_with_no_last_use_looks_volatile() {
    let updating = |guard: &str| {
        let update = format!("LDL.64 R2, [R1]; IADD3 R2, R2, R4, RZ; {guard} STL.64 [R1], R2");
        let code = format!("STL [R1+0x8], R0; STL.64 [R1], R2; top: {CROWD}; LDL R4, [R1+0x8]; {update}");
        kinds(&analyse(&format!("{code}; @P0 BRA `(top); EXIT")))
    };
    assert_eq!(updating(""), [Spill, Unsure, Spill, Unsure, Unsure]);
    // The old value may outlive a guarded store, so a reload before it is no last use.
    assert_eq!(updating("@P1"), [Spill; 5]);
}

#[test]
fn the_stack_pointer_as_an_undefined_value_is_no_address() {
    let reading = |read: &str, load: &str| {
        let code = format!("STL [R1], R0; top: {CROWD}; {load} R4, [R1]; {read}; STS [RZ], R4");
        kinds(&analyse(&format!("{code}; @P0 BRA `(top); EXIT")))
    };
    assert_eq!(reading("SEL R4, R4, R1, P1", "LDL"), [Spill, Spill]);
    assert_eq!(reading("MOV R5, R1", "LDL.LU"), [Spill, Spill]);
    assert_eq!(reading("MOV R5, R1", "LDL"), [Unsure, Unsure]);
    assert_eq!(reading("SEL R4, R4, R1, P1; LDL R4, [R4]", "LDL"), [Array; 3]);
}

#[test]
fn a_word_that_is_never_loaded_hides_no_spill_below_it() {
    let stores = "IADD3 R2, R1, R0, RZ; STL [R2], R0; STL [R1+0x40], R0; STL [R1+0x44], R0";
    let analysis = analyse(&format!("{stores}; {CROWD}; LDL.LU R4, [R1+0x40]; EXIT"));
    assert_eq!(kinds(&analysis), [Array, Spill, Spill, Spill]);
}
