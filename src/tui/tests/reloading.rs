use super::*;
use crate::tui::jobs::Task;
use std::fs;

pub const BEFORE: [&str; 5] = ["LDS R2, [RZ]", "FADD R2, R2, 1", "FMUL R2, R2, R2", "STS [RZ], R2", "EXIT"];
pub const AFTER: [&str; 7] =
    ["LDS R3, [RZ+0x4]", "NOP", "LDS R2, [RZ]", "FADD R2, R2, 1", "FMUL R2, R2, R3", "STS [RZ], R2", "EXIT"];

pub fn rewrite<'a>(explorer: &'a mut Explorer, path: &Path, text: &str) -> &'a mut Explorer {
    fs::write(path, text).unwrap();
    explorer.send(Message::Changed(Ok(())));
    explorer.finish_jobs();
    explorer
}

#[test]
fn a_reload_keeps_the_kernel_place_filter_and_search() {
    let (mut explorer, path) = explore(&(cuobjdump("first", &["EXIT"]) + &cuobjdump("second", &BEFORE)), true);
    explorer.press("j enter & 'F' enter / 'FMUL' enter").is_at(0x20);
    rewrite(&mut explorer, &path, &(cuobjdump("second", &AFTER) + &cuobjdump("first", &["EXIT"])));
    explorer.is_at(0x40).shows("#2 vs #1  peak 2→3 ✗").shows("only rows matching F").shows("/FMUL").lacks("LDS");
}

#[test]
fn a_broken_or_half_written_file_keeps_the_last_good_view() {
    let (mut explorer, path) = explore(&cuobjdump("k", &BEFORE), true);
    let whole = cuobjdump("k", &AFTER);
    for broken in ["", "not SASS", &whole[..whole.find("FADD").unwrap()]] {
        rewrite(&mut explorer, &path, broken).shows("last good build").shows("stale").shows("FMUL R2, R2, R2");
    }
    explorer.press("ctrl-r").lacks("last good build").lacks("FMUL").shows("approximate");
    rewrite(&mut explorer, &path, &whole).lacks("stale").shows("FMUL R2, R2, R3");
    fs::remove_file(&path).unwrap();
    explorer.press("ctrl-r").shows("last good build");
    rewrite(&mut explorer, &path, &whole).lacks("stale").shows("unchanged");
}

#[test]
fn a_kernel_that_has_gone_is_not_mistaken_for_another() {
    let others = cuobjdump("a", &["EXIT"]) + &cuobjdump("b", &["EXIT"]);
    let (mut explorer, path) = explore(&(cuobjdump("k", &BEFORE) + &others), true);
    explorer.press("enter");
    rewrite(&mut explorer, &path, &others).shows("no longer in the input").shows("pick another").shows("FMUL");
}

#[test]
fn changes_during_a_load_queue_exactly_one_more() {
    let (mut explorer, _path) = explore(&cuobjdump("k", &BEFORE), true);
    (0..5).for_each(|_| explorer.send(Message::Changed(Ok(()))));
    explorer.press_only("j");
    explorer.is_at(0x10).shows("reading");
    for _ in 0..2 {
        assert!(matches!(explorer.jobs[..], [Job { task: Task::Index { .. }, .. }]));
        explorer.run_job(0);
    }
    assert!(explorer.jobs.is_empty());
}

#[test]
fn a_late_result_does_not_replace_a_newer_one() {
    let (mut explorer, _path) = explore(&["a", "b", "c"].map(|name| cuobjdump(name, &BEFORE)).concat(), false);
    explorer.press("enter").press_only(". .");
    explorer.shows("Analysing c").run_job(1);
    explorer.run_job(0);
    explorer.shows(" c  sm_90");
}

#[test]
fn nothing_to_open_is_an_error_unless_a_build_may_follow() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(Explorer::open(folder.path(), false).failure.unwrap().path, folder.path());

    let mut explorer = Explorer::start(folder.path(), true);
    explorer.shows("Reading").finish_jobs();
    assert!(explorer.shows("Watching for changes").failure.is_none());
    rewrite(&mut explorer, &folder.path().join("k.sass"), &cuobjdump("k", &BEFORE)).shows("FMUL").is_at(0);
}

#[test]
fn the_cursor_keeps_its_source_line_when_the_code_changes_throughout() {
    let (mut explorer, path) = explore(&fs::read_to_string("samples/sgemm_fits.sass").unwrap(), true);
    let line = |explorer: &Explorer| {
        let view = explorer.app.view().unwrap();
        view.analysis().kernel.code.location(view.cursor()).unwrap().to_string()
    };
    let before = line(explorer.press("/ 'FFMA' enter"));
    rewrite(&mut explorer, &path, &fs::read_to_string("samples/sgemm_spills.sass").unwrap()).shows("spills 0→820 B");
    assert_eq!(line(&explorer), before);
}

#[test]
fn a_file_that_is_deleted_is_waited_for_and_not_taken_for_its_namesake() {
    let folder = tempfile::tempdir().unwrap();
    let [debug, release] = ["Debug", "Release"].map(|name| folder.path().join(name).join("k.sass"));
    for (path, code) in [(&release, &BEFORE[..]), (&debug, &AFTER[..])] {
        fs::create_dir(path.parent().unwrap()).unwrap();
        fs::write(path, cuobjdump("k", code)).unwrap();
    }
    let mut explorer = Explorer::open(folder.path(), true);
    explorer.press("j enter").shows("FMUL R2, R2, R2");
    fs::remove_file(&release).unwrap();
    rewrite(&mut explorer, &debug, &cuobjdump("k", &AFTER)).shows("last good build").shows("FMUL R2, R2, R2");
    rewrite(&mut explorer, &release, &cuobjdump("k", &BEFORE)).shows("unchanged").lacks("vs #1");
    rewrite(&mut explorer, &release, &cuobjdump("k", &AFTER)).shows("#2 vs #1").shows("FMUL R2, R2, R3");
    rewrite(&mut explorer, &release, &cuobjdump("renamed", &BEFORE)).shows("paired by a guess");
}
