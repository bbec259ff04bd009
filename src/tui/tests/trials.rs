//! Two samples stand in for what the compiler would make of a kernel and its fix.

use super::*;
use crate::analysis::Analysis;
use crate::trial::{Caveat, Measured, Outcome, Proposal};
use crate::tui::builds::{Progress, Trials};
use crate::tui::command::Command;
use crate::tui::jobs::{Generation, Report, Task};
use crate::tui::saving::save_patch;
use crate::workbench::{Basis, Reason, Reject, Trial, TriedBuild, TriedKernel};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::fs;
use std::sync::Arc;
use std::time::Duration;

const PATCH: &str = "--- a/k.cu\n+++ b/k.cu\n@@ -1 +1 @@\n-\tbounds(256, 3) \n+\tbounds(256, 2) \n";

fn built(sample: &str) -> TriedBuild {
    let explorer = Explorer::sample(sample);
    let view = explorer.app.view().unwrap();
    let analysis = Analysis::of(view.analysis().kernel.clone());
    TriedBuild { entry: view.entry.clone(), measured: Measured::of(&analysis, Launch::default()), analysis }
}

fn trial(title: &str, patch: Option<&str>, arguments: &[&str], caveats: &[Caveat]) -> Trial {
    let proposal = Proposal { title: title.to_owned(), caveats: caveats.to_vec(), ..Proposal::default() };
    let build = built("sgemm_fits");
    Trial {
        outcome: Outcome::of(&proposal, &built("sgemm_spills").measured, &build.measured),
        patch: patch.map(str::to_owned),
        arguments: arguments.iter().map(|&argument| argument.to_owned()).collect(),
        proposal,
        build,
        siblings: crate::workbench::Siblings::None,
    }
}

fn two_trials() -> Vec<Trial> {
    vec![
        trial("__launch_bounds__(256, 2)", Some(PATCH), &[], &[]),
        trial("--use_fast_math", None, &["--use_fast_math"], &[Caveat::Rounding]),
    ]
}

impl Explorer {
    fn start_trials(&mut self) -> Generation {
        self.press_only("X");
        let job = self.jobs.pop().unwrap();
        assert!(matches!(job.task, Task::Try { .. }));
        job.generation
    }

    fn end_trials(&mut self, job: Generation, trials: Vec<Trial>) -> &mut Self {
        let rejects = vec![Reject { title: "#pragma unroll 1".to_owned(), reason: Reason::NoGain }];
        let base = built("sgemm_spills");
        let kernel = TriedKernel { base, basis: Basis::Source, trials, rejects, has_neighbours: false };
        let trials = Trials::of(kernel, &self.app.view().unwrap().build, Launch::default(), &Sources::default());
        self.send(Message::Job(job, Report::Tried(Ok(Arc::new(trials)))));
        self
    }
}

fn listing(trials: Vec<Trial>) -> Explorer {
    let mut explorer = Explorer::sample("sgemm_spills");
    let job = explorer.start_trials();
    explorer.end_trials(job, trials);
    explorer
}

#[test]
fn running_trials_show_their_progress_and_can_be_stopped() {
    let mut explorer = Explorer::sample("sgemm_spills");
    let job = explorer.start_trials();
    let progress = Progress { done: 3, total: 8, elapsed: Duration::from_secs(12) };
    explorer.send(Message::Job(job, Report::Trying(progress)));
    explorer.shows("trying 3/8, 12 s").press("esc").shows("Stopped the trials").lacks("trying");
    assert!(explorer.stopped.contains(&Kind::Try));
    explorer.end_trials(job, two_trials()).lacks("that helped");
}

#[test]
fn the_list_has_figures_caveats_the_patch_and_what_did_not_help() {
    for (width, height) in [(80, 24), (200, 50)] {
        let mut explorer = listing(two_trials()).sized(width, height);
        explorer.shows("2 changes that helped").shows("▶1. __launch_bounds__(256, 2)").shows("spills 820→0 B ✓");
        explorer.shows("+    bounds(256, 2)").shows("Did not help: #pragma unroll 1.");
        explorer.shows("2. --use_fast_math  can change results").shows("K save the patch");
        explorer.press("j").shows("the arithmetic is less exact").lacks("+++ b/k.cu").lacks("K save");
        explorer.press("esc").lacks("that helped").press_only("X");
        assert!(explorer.shows("that helped").jobs.is_empty());
    }
    listing(Vec::new()).shows("No change helped").shows("Did not help").press("y K enter").lacks("No change");
}

#[test]
fn a_long_list_and_a_long_patch_scroll_at_any_size() {
    let patch = String::from_iter((0..40).map(|line| format!("+line {line}\n")));
    let mut explorer = listing((0..9).map(|number| trial(&format!("fix{number}"), Some(&patch), &[], &[])).collect());
    explorer.lacks("+line 39").shows("read on").press("space space space space space space space").shows("+line 39");
    explorer.press("G").shows("▶9. fix8").shows("+line 0");
    for (width, height) in [(1, 1), (5, 5), (12, 7), (30, 10)] {
        explorer = explorer.sized(width, height);
        assert_eq!(explorer.press("k space").screen().lines().count(), usize::from(height));
    }
}

#[test]
fn random_keys_in_and_around_the_list_always_leave_a_whole_screen() {
    let keymap = Keymap::load(None, None).unwrap();
    let keys = Vec::from_iter(Command::all().flat_map(|command| keymap.any_keys(command)));
    let random = &mut TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]);
    for (width, height) in [(200, 50), (80, 24), (30, 10), (5, 5)] {
        let mut explorer = listing(two_trials());
        for _ in 0..8 {
            explorer.shows("that helped");
            explorer = explorer.sized(width, height);
            for _ in 0..6 {
                let screen = explorer.press(&keys[random.random_range(0..keys.len())]).screen();
                assert_eq!(screen.lines().count(), usize::from(height));
            }
            explorer = explorer.sized(80, 24);
            // Some keys, such as one for another block size, outdate the list.
            if !explorer.press("esc esc esc esc X").screen().contains("that helped") {
                explorer = listing(two_trials());
            }
        }
    }
}

#[test]
fn a_small_screen_drops_a_patchs_context_sooner_than_its_change() {
    let patch = format!("{}-old\n+new\n", " context\n".repeat(20));
    let mut explorer = listing(vec![trial("fix", Some(&patch), &[], &[])]);
    explorer.shows("+new").lacks("context");
    explorer.sized(200, 50).shows("+new").shows("context");
}

#[test]
fn a_patch_is_copied_and_saved_byte_for_byte() {
    let mut explorer = listing(two_trials());
    explorer.press("y K");
    assert_eq!(explorer.copied.as_deref(), Some(PATCH));
    assert_eq!(explorer.saved.take(), Some(("sgemm_spills-trial-1".to_owned(), PATCH.to_owned())));
    explorer.press("j y K").shows("no patch here");
    assert_eq!((explorer.copied.as_deref(), explorer.saved), (Some("--use_fast_math"), None));
}

#[test]
fn saving_writes_over_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("k.patch"), "mine").unwrap();
    std::os::unix::fs::symlink("k.cu", at("k-2.patch")).unwrap();
    assert_eq!(save_patch(folder.path(), "k", PATCH).unwrap(), at("k-3.patch"));
    assert_eq!(["k.patch", "k-3.patch"].map(|name| fs::read_to_string(at(name)).unwrap()), ["mine", PATCH]);
    assert!(!at("k.cu").exists());
}

#[test]
fn a_trial_opens_as_a_build_and_diffs_from_the_present_one() {
    listing(two_trials()).press("j enter").shows("trial 2 vs #1").shows("not latest").press("X").shows("▶2.");
    let mut explorer = listing(two_trials());
    explorer.press("d").shows("trial 1 vs #1").shows("spills 820→0 B ✓");
    assert_eq!(explorer.app.focus(), crate::tui::focus::Focus::Diff);
}

#[test]
fn the_key_is_offered_only_where_it_can_work() {
    let mut explorer = Explorer::sample("scale").sized(200, 50);
    explorer.lacks("try fixes").lacks("likely fixes").press("X").shows("holds no PTX").shows("Name the .cu file");

    let cache = tempfile::tempdir().unwrap();
    fs::copy("samples/scale.sass", cache.path().join("k.sass")).unwrap();
    fs::write(cache.path().join("k.json"), r#"{"num_warps": 4, "shared": 0}"#).unwrap();
    let mut explorer = Explorer::open(&cache.path().join("k.sass"), false);
    explorer.press("e").shows("X try fixes");
    explorer.sized(200, 50).shows("X compiles likely fixes").press("]").lacks("likely fixes");
}
