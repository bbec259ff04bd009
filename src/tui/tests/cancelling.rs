use super::*;
use crate::tui::jobs::{Generation, Jobs, Task};
use std::path::PathBuf;
use std::time::Duration;

/// Starts a build that only SIGKILL ends, and returns its folder in /proc.
fn start_stubborn_build(folder: &Path) -> (Jobs, PathBuf) {
    let build = format!("cd '{}'; trap '' TERM; echo $$ >new; mv new id; exec sleep 600", folder.display());
    let request = Request { paths: vec![folder.to_owned()], build: Some(build), no_cache: true, ..Request::default() };
    let mut jobs = Jobs::new(Workbench::new(request), Sources::default(), drop);
    jobs.start(Job { generation: Generation(1), task: Task::Index { rebuilds: true } });
    let id = (0..6000).find_map(|_| {
        std::thread::sleep(Duration::from_millis(10));
        std::fs::read_to_string(folder.join("id")).ok()
    });
    (jobs, Path::new("/proc").join(id.expect("the build starts").trim()))
}

#[test]
fn cancelling_returns_before_the_build_is_dead_and_quitting_after() {
    let outlives_cancel = |_| {
        let folder = tempfile::tempdir().unwrap();
        let (mut jobs, process) = start_stubborn_build(folder.path());
        jobs.cancel(Kind::Index);
        let is_alive = process.exists();
        jobs.stop();
        assert!(!process.exists());
        is_alive
    };
    // A busy machine may hold this thread up until the build has died. A cancel that waits never sees it alive.
    assert!((0..10).any(outlives_cancel));
}

#[test]
fn quitting_reaps_a_build_that_still_runs() {
    let folder = tempfile::tempdir().unwrap();
    let (jobs, process) = start_stubborn_build(folder.path());
    jobs.stop();
    assert!(!process.exists());
}

#[test]
fn closing_the_picker_stops_its_summaries() {
    let (mut explorer, path) = explore(&cuobjdump("first", &["EXIT"]), true);
    std::fs::write(&path, cuobjdump("first", &["EXIT"]) + &cuobjdump("second", &["NOP", "EXIT"])).unwrap();
    explorer.press("ctrl-r").press_only("o");
    assert!(!explorer.stopped.contains(&Kind::Summarise));
    explorer.press_only("esc");
    assert_eq!(explorer.stopped.last(), Some(&Kind::Summarise));
}
