use super::*;
use crate::analysis::testing::sample;
use crate::sass::Kernel;

fn explain<T>(kernel: Kernel, width: usize, ask: impl Fn(&Explainer<'_>, usize) -> T) -> T {
    let analysis = Analysis::of(kernel);
    let source = |line: &SourceLine| {
        let text = std::fs::read_to_string(format!("{}/{}", env!("CARGO_MANIFEST_DIR"), line.file)).ok()?;
        Some(text.lines().nth(line.line as usize - 1)?.to_owned())
    };
    let insight = Insight::of(&analysis);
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
        ("early_load", "early_load.cu:11 holds 40 idle registers across the loop at early_load.cu:14."),
        ("sgemm_spills", "Spills in the loop at sgemm.cu:20: "),
        ("warp_roles", "setmaxnreg sets budgets of 40 and 232 registers."),
        ("divide", "The call to double division, slow path (18 sites) costs up to 13 registers."),
        ("scale", "Register pressure shows no cost here."),
    ] {
        let found = headlines(sample(name).remove(0));
        assert!(found[0].starts_with(headline), "{name}: {found:?}");
    }
}

#[test]
fn accumulators_are_named_and_never_called_idle() {
    let found = headlines(sample("sgemm_fits").remove(0));
    assert!(found.contains(&"64 accumulators are carried by the loop at sgemm.cu:20.".to_owned()), "{found:?}");
    assert!(!found.iter().any(|headline| headline.starts_with("sgemm.cu:12 holds")), "{found:?}");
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
        let first = |topic| String::from_iter(explainer.notes(topic, peak)[0].spans.iter().map(|span| &*span.text));
        assert_eq!(first(Topic::Live), "Among them: 40 accumulators and 42 idle in a loop.");
        let name = explainer.address(explainer.analysis.loops[0].header);
        assert!(first(Topic::Loops).starts_with(&name));
        assert!(explainer.findings(peak).last().unwrap().headline.ends_with(&format!("the loop at {name}.")));
    });
}
