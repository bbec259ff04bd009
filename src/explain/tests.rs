use super::*;
use crate::analysis::testing::{assemble, sample};
use crate::sass::{Kernel, Measure, Profile};
use crate::source::{Program, Unread};

fn samples() -> Program<'static> {
    Program::new(Box::new(|file| {
        let text =
            std::fs::read_to_string(format!("{}/{file}", env!("CARGO_MANIFEST_DIR"))).or(Err(Unread::Missing))?;
        Ok(text.lines().map(Box::from).collect())
    }))
}

fn explain<T>(kernel: Kernel, width: usize, ask: impl Fn(&Explainer<'_>, usize) -> T) -> T {
    let analysis = Analysis::of(kernel);
    let source = |line: &SourceLine| {
        let text = std::fs::read_to_string(format!("{}/{}", env!("CARGO_MANIFEST_DIR"), line.file)).ok()?;
        Some(text.lines().nth(line.line as usize - 1)?.to_owned())
    };
    let insight = Insight::named(&analysis, &samples());
    let explainer = Explainer {
        analysis: &analysis,
        insight: &insight,
        launch: Launch::default(),
        source: &source,
        width,
        limit: 5,
    };
    ask(&explainer, analysis.peaks.first().map_or(0, |peak| peak.row))
}

fn headlines(kernel: Kernel) -> Vec<String> {
    explain(kernel, 100, |explainer, peak| {
        explainer.findings(peak).into_iter().map(|finding| finding.headline).collect()
    })
}

#[test]
fn the_costliest_finding_leads() {
    for (name, headline) in [
        ("early_load", "`bias` holds 40 idle registers across the loop at early_load.cu:14."),
        ("sgemm_spills", "Spills in the loop at sgemm.cu:20: "),
        ("warp_roles", "setmaxnreg's split of 40 and 232 registers fits: no role spills."),
        ("divide", "Spills outside any loop: 236 B stored, 236 B loaded."),
        ("scale", "It likely runs as one block (it reads no block index), so launch and latency set its time."),
    ] {
        let found = headlines(sample(name).remove(0));
        assert!(found[0].starts_with(headline), "{name}: {found:?}");
    }
}

#[test]
fn accumulators_are_never_called_idle() {
    let found = headlines(sample("sgemm_fits").remove(0));
    assert!(!found.iter().any(|headline| headline.contains("idle")), "{found:?}");
}

#[test]
fn every_topic_says_something_and_fits_its_width() {
    let samples =
        ["control", "divide", "mixed_local", "scale", "sgemm_spills", "warp_roles"].into_iter().flat_map(sample);
    for kernel in samples.chain([Kernel::default()]) {
        explain(kernel, 30, |explainer, peak| {
            for topic in Topic::ALL {
                let notes = explainer.notes(topic, peak);
                assert!(!notes.is_empty() && notes.iter().all(|note| text::width(&note.spans) <= 30), "{topic:?}");
            }
        });
    }
}

#[test]
fn a_series_is_kept_short() {
    assert_eq!(
        [series(1..2), series(1..3), series(1..5), series(1..8)],
        ["1", "1 and 2", "1, 2, 3 and 4", "1, 2, 3 and 4 more"]
    );
}

#[test]
fn without_line_info_the_tile_still_shows_and_a_loop_has_one_name() {
    let mut kernel = sample("early_load").remove(0);
    kernel.code.lines = Default::default();
    kernel.code.instructions.iter_mut().for_each(|instruction| instruction.location = None);
    explain(kernel, 100, |explainer, peak| {
        let first = |topic| text_of(&explainer.notes(topic, peak)[..1]);
        assert_eq!(first(Topic::Live), "Among them: 40 accumulators and 42 idle in a loop.");
        let name = explainer.address(explainer.analysis.loops[0].header);
        assert!(first(Topic::Loops).starts_with(&name));
        assert!(explainer.findings(peak)[0].headline.ends_with(&format!("the loop at {name}.")));
    });
}

fn text_of(notes: &[Note]) -> String {
    Vec::from_iter(notes.iter().map(|note| String::from_iter(note.spans.iter().map(|span| &*span.text)))).join("\n")
}

#[test]
fn an_array_is_shown_where_it_is_indexed() {
    let kernel = assemble("STL [R1], RZ; IADD3 R2, R1, R3, RZ; LDL R4, [R2]; STS [RZ], R4; EXIT");
    let finding = explain(kernel, 100, |explainer, peak| explainer.findings(peak).remove(0));
    assert!(finding.row == Some(2) && finding.headline.contains("index at 0x20 is known only"), "{finding:?}");
    let found = headlines(sample("mixed_local").remove(0));
    let named = "`table` lives in local memory: its index at mixed_local.cu:12 is known only at run time.";
    assert!(found.iter().any(|headline| headline == named), "{found:?}");
}

#[test]
fn a_loops_spills_say_when_they_leave_out_inner_loops() {
    let found = headlines(assemble("NOP; STL [R1], R4!; LDL R4, [R1]!; @P0 BRA 0x20; @P1 BRA 0x10; EXIT"));
    assert_eq!(found[0], "Spills in the loop at 0x20: 0 B stored and 4 B reloaded in its body.");
    assert!(found[1].ends_with("4 B stored and 0 B reloaded in its body, and more in its inner loops or slow paths."));
}

#[test]
fn a_row_gives_its_stalls_and_a_copys_predicate_is_only_read() {
    let mut kernel = assemble("LDGSTS.E [R2], desc[UR4][R4.64], P0; EXIT");
    let measure =
        |samples, stalls: [u64; 2]| Measure { samples: Some(samples), executed: Some(1200), stalls: stalls.into() };
    let rows = vec![measure(10, [2, 8]), measure(30, [30, 0])];
    kernel.code.profile = Some(Profile::new(rows, vec!["wait".into(), "lg".into()], 1).into());
    let text = text_of(&instruction_notes(&Analysis::of(kernel), 0, 100));
    for line in ["writes  none", "ran     1,200 times", "samples 10 (25.0% of all): lg 80%, wait 20%"] {
        assert!(text.contains(line), "{text}");
    }
}

fn topic_of(name: &str, topic: Topic) -> String {
    explain(sample(name).remove(0), 300, |explainer, peak| text_of(&explainer.notes(topic, peak)))
}

#[test]
fn spills_are_summed_by_owner_and_lose_no_access() {
    explain(sample("sgemm_spills").remove(0), 200, |explainer, peak| {
        let notes = explainer.notes(Topic::Spills, peak);
        let first = notes.iter().position(|note| !note.related.is_empty()).unwrap();
        assert!(text_of(&notes[first..]).starts_with("acc "), "{}", text_of(&notes));
        let shares = explainer.insight.story_shares(explainer.analysis, &explainer.insight.stories);
        assert_eq!(shares.iter().map(|share| share.bytes()).sum::<u32>(), 440 + 380);
        assert!(explainer.findings(peak)[0].evidence.starts_with("Spilled, stores and loads together: `acc` (608 B)"));
    });
}

#[test]
fn loops_and_roles_name_their_largest_owners() {
    let loops = topic_of("early_load", Topic::Loops);
    assert!(loops.contains("carried: `cell` (40)") && loops.contains("idle: `bias` (40)"), "{loops}");
    let findings = topic_of("warp_roles", Topic::Findings);
    assert!(
        findings.contains("peaks at 20 of 232, led by ") && findings.contains("loaded from stage (8)"),
        "{findings}"
    );
}

#[test]
fn a_line_is_quoted_only_if_it_names_the_variable() {
    let findings = topic_of("early_load", Topic::Findings);
    assert!(findings.contains("They come from early_load.cu:11 (`") && findings.contains("inferred"), "{findings}");
    explain(sample("early_load").remove(0), 100, |explainer, peak| {
        let neighbour = |_: &SourceLine| Some("biased[i] = weights[i];".to_owned());
        let evidence = Explainer { source: &neighbour, ..*explainer }.findings(peak).remove(0).evidence;
        assert!(evidence.contains("The first is made by the LDG at 0x80.") && !evidence.contains(":11"), "{evidence}");
    });
}

#[test]
fn with_no_source_findings_go_by_line() {
    explain(sample("early_load").remove(0), 300, |explainer, peak| {
        let insight = &Insight::of(explainer.analysis);
        let text = text_of(&Explainer { insight, ..*explainer }.notes(Topic::Findings, peak));
        assert!(text.starts_with("1. early_load.cu:11 holds 40 idle") && !text.contains("inferred"), "{text}");
    });
}

fn first_remedy(kernel: Kernel) -> String {
    explain(kernel, 100, |explainer, peak| explainer.findings(peak).remove(0).remedy.unwrap())
}

#[test]
fn a_remedy_for_spills_is_in_the_kernel_s_language() {
    let kernel = sample("sgemm_spills").remove(0);
    assert!(first_remedy(kernel.clone()).starts_with("__launch_bounds__(256, 2)"));
    let mut triton = kernel.clone();
    triton.info.dynamic_shared_bytes = Some(0);
    assert!(first_remedy(triton).starts_with("maxnreg=128"));
    let roles = assemble("USETMAXREG.DEALLOC.CTAPOOL 0x18; top: STL [R1], R4!; LDL R4, [R1]!; @P0 BRA `(top); EXIT");
    let findings = explain(roles, 100, |explainer, peak| explainer.findings(peak));
    assert!(
        findings
            .iter()
            .filter_map(|it| it.remedy.as_ref())
            .all(|it| !it.contains("launch_bounds") && !it.contains("__maxnreg"))
    );
}

#[test]
fn spills_with_registers_to_spare_are_put_down_to_holes() {
    let mut kernel = assemble("top: STL [R1], R4!; LDL R4, [R1]!; @P0 BRA `(top); EXIT");
    kernel.info.registers = Some(255);
    let finding = explain(kernel, 100, |explainer, peak| explainer.findings(peak).remove(0));
    assert!(finding.evidence.contains("holes") && !finding.evidence.contains("would need"), "{finding:?}");
}
