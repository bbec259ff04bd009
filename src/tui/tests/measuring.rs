use super::reloading::{AFTER, BEFORE, rewrite};
use super::*;
use std::fs;
use std::path::PathBuf;

/// A watched folder with one listing, and a benchmark that runs the script beside that folder.
struct Project {
    folder: tempfile::TempDir,
    listing: PathBuf,
}

impl Project {
    fn new(listing: &str, script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("build")).unwrap();
        let project = Self { listing: folder.path().join("build/k.sass"), folder };
        fs::write(&project.listing, listing).unwrap();
        project.script(script);
        project
    }

    fn script(&self, script: &str) {
        fs::write(self.folder.path().join("script"), script).unwrap();
    }

    fn runs(&self) -> usize {
        fs::read_to_string(self.folder.path().join("runs")).map_or(0, |runs| runs.len())
    }

    fn start(&self, build: Option<&str>) -> Explorer {
        let within = |command| format!("cd '{}'; {command}", self.folder.path().display());
        let paths = vec![self.folder.path().join("build")];
        let run = Some(within("echo >>runs; . ./script"));
        Explorer::start_on(Request { paths, run, build: build.map(within), ..Request::default() }, true)
    }

    fn open(&self) -> Explorer {
        let mut explorer = self.start(None);
        explorer.finish_jobs();
        explorer
    }

    fn rebuild<'a>(&self, explorer: &'a mut Explorer, code: &[&str], script: &str) -> &'a mut Explorer {
        self.script(script);
        rewrite(explorer, &self.listing, &cuobjdump("k", code))
    }
}

/// Runs every job but the benchmark, and returns that.
fn hold_benchmark(explorer: &mut Explorer) -> Job {
    while let Some(position) = explorer.jobs.iter().position(|job| job.kind() != Kind::Measure) {
        explorer.run_job(position);
    }
    explorer.jobs.pop().expect("the benchmark has started")
}

fn history(explorer: &mut Explorer) -> Vec<String> {
    let screen = explorer.press("D").screen();
    explorer.press("esc");
    let rows = screen.lines().filter_map(|line| line.split_once('#').filter(|(start, _)| start.contains('│')));
    rows.map(|(_, row)| row.to_owned()).collect()
}

#[test]
fn each_build_has_its_own_figure_in_the_verdict_and_the_history() {
    let project = Project::new(&cuobjdump("k", &BEFORE), "echo took 1.5 ms");
    let mut explorer = project.open();
    explorer.shows("#1  run 1.5 ms");
    project.rebuild(&mut explorer, &AFTER, "echo took 750 us").shows("#2 vs #1  peak 2→3 ✗  run 1500→750 us (-50%) ✓");
    project.rebuild(&mut explorer, &BEFORE, "echo took 760 us").shows("run 750→760 us (+1%)").lacks("(+1%) ✗");
    explorer.press("m").shows("took 760 us").press("esc");

    let rows = history(&mut explorer);
    for (row, figure) in rows.iter().zip(["760 us  in view", "750 us", "1.5 ms"]) {
        assert!(row.contains(figure), "{rows:#?}");
    }
    assert_eq!((rows.len(), project.runs()), (3, 3));
    explorer.press("D j M esc").shows("#3 vs pinned #1").shows("run 1500→760 us");
}

#[test]
fn wall_time_and_a_number_of_no_known_unit_say_what_they_are() {
    let project = Project::new(&cuobjdump("k", &BEFORE), "echo PASSED");
    let mut explorer = project.open();
    explorer.shows("#1  wall time ").press("D").shows(" s wall").press("esc");
    project.rebuild(&mut explorer, &AFTER, "echo score: 10").shows("run score 10\n");
    project.rebuild(&mut explorer, &BEFORE, "echo score: 20").shows("run score 10→20 (+100%)\n");
}

#[test]
fn a_failure_is_shown_and_loses_no_figure() {
    let project = Project::new(&cuobjdump("k", &BEFORE), "echo 2 ms");
    let mut explorer = project.open();
    project.script(r"printf 'error: \033[2Jno device\n'; exit 1");
    explorer.press("ctrl-r").shows("The benchmark failed").shows("error: no device").press("esc");
    explorer.shows("run failed").shows("#1  run 2 ms").press("m").shows("[exit status: 1]").press("esc");

    project.rebuild(&mut explorer, &AFTER, "seq 500; exit 7").shows("#2 vs #1").shows("exit status: 7").lacks("2 ms");
    project.script("echo 3 ms");
    explorer.press("ctrl-r").shows("run 2→3 ms (+50%) ✗").lacks("failed");
}

#[test]
fn a_run_that_a_new_build_overtakes_is_stopped_and_counts_for_neither() {
    let project = Project::new(&cuobjdump("k", &BEFORE), "echo 1 ms");
    let mut explorer = project.start(None);
    let overtaken = hold_benchmark(&mut explorer);
    explorer.shows("running");
    project.rebuild(&mut explorer, &AFTER, "echo 2 ms").shows("run 2 ms");
    assert!(explorer.stopped.contains(&Kind::Measure));

    project.script("echo 9 ms");
    explorer.jobs.push(overtaken);
    explorer.finish_jobs();
    explorer.shows("run 2 ms").press("D").lacks("9 ms");
}

#[test]
fn a_build_that_lands_unnoticed_during_a_run_gives_the_earlier_one_no_figure() {
    let project = Project::new(&cuobjdump("k", &BEFORE), "echo 2 ms");
    let mut explorer = project.start(None);
    let benchmark = hold_benchmark(&mut explorer);
    fs::write(&project.listing, cuobjdump("k", &AFTER)).unwrap();
    explorer.jobs.push(benchmark);
    explorer.finish_jobs();
    explorer.shows("#2 vs #1  peak 2→3 ✗  run 2 ms");
    assert!(!history(&mut explorer)[1].contains("ms"));
}

#[test]
fn what_the_benchmark_writes_among_the_inputs_does_not_run_it_again() {
    let project = Project::new(&cuobjdump("k", &BEFORE), "echo 2 ms >>build/log; touch build/k.sass; echo 2 ms");
    let mut explorer = project.start(None);
    let benchmark = hold_benchmark(&mut explorer);
    for held in [Some(benchmark), None] {
        explorer.send(Message::Changed(Ok(())));
        explorer.jobs.extend(held);
        explorer.finish_jobs();
    }
    explorer.shows("#1  run 2 ms");
    assert!(project.runs() == 1 && !explorer.stopped.contains(&Kind::Measure));
}

#[test]
fn the_same_kernels_are_measured_again_when_their_file_is_rebuilt() {
    let project = Project::new(&cuobjdump("k", &BEFORE), "echo 2 ms");
    let mut explorer = project.open();
    project.script("echo 1 ms");
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(60);
    fs::File::options().write(true).open(&project.listing).unwrap().set_modified(later).unwrap();
    for _ in 0..2 {
        explorer.send(Message::Changed(Ok(())));
        explorer.finish_jobs();
    }
    explorer.shows("#1  run 1 ms");
    assert_eq!(project.runs(), 2);
    project.script("echo 4 ms");
    explorer.press("ctrl-r").shows("Measured again: run 1→4 ms (+300%) ✗");
}

#[test]
fn a_build_command_stops_the_run_as_it_starts_and_a_failed_one_is_not_measured() {
    let project = Project::new(&cuobjdump("k", &BEFORE), "echo 2 ms");
    let mut explorer = project.start(Some("test ! -e broken"));
    hold_benchmark(&mut explorer);
    fs::write(project.folder.path().join("broken"), "").unwrap();
    explorer.press("ctrl-r").shows("last good build");
    assert!(explorer.stopped.contains(&Kind::Measure) && project.runs() == 0);
    fs::remove_file(project.folder.path().join("broken")).unwrap();
    explorer.press("ctrl-r").shows("#1  run 2 ms");
}

#[test]
fn a_kernel_that_is_opened_after_the_run_has_its_figure() {
    let project = Project::new(&(cuobjdump("a", &BEFORE) + &cuobjdump("b", &AFTER)), "echo 5 GB/s");
    let mut explorer = project.open();
    explorer.shows("Measured the latest build: run 5 GB/s").press("enter").shows("#1  run 5 GB/s");
    explorer.press("o down tab").shows("#1 vs b").shows("run 5 GB/s");
    assert_eq!(project.runs(), 1);
}
