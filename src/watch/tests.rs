use super::*;
use crate::binary::fixtures::{Item, SCALE, SGEMM, archive, fatbin, object};
use std::fs;
use std::os::unix::fs::symlink;

/// Each link, and its target.
const LINKS: [(&str, &str); 5] = [
    ("link", "build/k.cubin"),
    ("current", "build"),
    ("chain", "current/k.cubin"),
    ("links/k.cubin", "../chain"),
    ("links/circle", "circle"),
];

struct Watched {
    folder: tempfile::TempDir,
    changes: Receiver<Result<(), Problem>>,
    watch: Watch,
}

impl Watched {
    /// Watches `root` in a folder that holds `build/k.cubin`, `build/notes.txt` and [`LINKS`].
    fn new(root: &str, polls: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("build")).unwrap();
        fs::write(folder.path().join("build/k.cubin"), SCALE).unwrap();
        fs::write(folder.path().join("build/notes.txt"), "notes").unwrap();
        fs::create_dir(folder.path().join("links")).unwrap();
        for (link, target) in LINKS {
            symlink(target, folder.path().join(link)).unwrap();
        }
        let (sender, changes) = mpsc::channel();
        let watch = Watch::start(&[folder.path().join(root)], polls, move |change| drop(sender.send(change))).unwrap();
        Self { folder, changes, watch }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// As `ln -sfn` does.
    fn link(&self, name: &str, target: &str) {
        symlink(target, self.path("new link")).unwrap();
        fs::rename(self.path("new link"), self.path(name)).unwrap();
    }

    /// Also waits for quiet, so that the next call cannot pass on an echo of this change.
    #[track_caller]
    fn expect_change(&self) {
        assert_eq!(self.changes.recv_timeout(Duration::from_secs(30)), Ok(Ok(())));
        while self.changes.recv_timeout(QUIET * 4).is_ok() {}
    }

    #[track_caller]
    fn expect_nothing(&self) {
        assert_eq!(self.changes.recv_timeout(POLL_INTERVAL * 2), Err(RecvTimeoutError::Timeout));
    }
}

fn each_way(roots: &[&str], test: impl Fn(Watched) + Sync) {
    std::thread::scope(|scope| {
        for (root, polls) in roots.iter().flat_map(|root| [(root, false), (root, true)]) {
            let test = &test;
            scope.spawn(move || test(Watched::new(root, polls)));
        }
    });
}

#[test]
fn sees_a_file_rewritten_recreated_and_moved_in() {
    each_way(&["build", "build/k.cubin", "link", "current", "chain", "links"], |watched| {
        watched.write("build/k.cubin", SGEMM);
        watched.expect_change();
        fs::remove_file(watched.path("build/k.cubin")).unwrap();
        watched.write("build/k.cubin", SCALE);
        watched.expect_change();
        watched.write("elsewhere", SGEMM);
        fs::rename(watched.path("elsewhere"), watched.path("build/k.cubin")).unwrap();
        watched.expect_change();
    });
}

#[test]
fn survives_the_directory_being_deleted_or_moved_away() {
    each_way(&["build", "build/k.cubin", "link", "current", "links"], |watched| {
        fs::remove_dir_all(watched.path("build")).unwrap();
        watched.expect_change();
        watched.write("build/k.cubin", SGEMM);
        watched.expect_change();
        fs::rename(watched.path("build"), watched.path("old")).unwrap();
        watched.write("build/k.cubin", SCALE);
        watched.expect_change();
        watched.write("build/k.cubin", SGEMM);
        watched.expect_change();
    });
}

#[test]
fn follows_a_link_that_is_pointed_elsewhere() {
    each_way(&["current", "current/k.cubin", "chain", "links"], |watched| {
        watched.write("next/k.cubin", SGEMM);
        watched.expect_nothing();
        watched.link("current", "next");
        watched.expect_change();
        watched.write("build/k.cubin", SGEMM);
        watched.expect_nothing();
        watched.write("next/k.cubin", SCALE);
        watched.expect_change();
    });
}

#[test]
fn sees_the_target_of_a_link_come_back() {
    each_way(&["link", "chain", "links"], |watched| {
        fs::remove_file(watched.path("build/k.cubin")).unwrap();
        watched.expect_change();
        watched.write("build/k.cubin", SGEMM);
        watched.expect_change();
    });
}

#[test]
fn follows_a_new_link_whose_target_is_yet_to_be_built() {
    each_way(&["build"], |watched| {
        watched.link("build/new.cubin", "../far/away/k.cubin");
        watched.expect_nothing();
        watched.write("far/away/k.cubin", SCALE);
        watched.expect_change();
        watched.write("far/away/k.cubin", SGEMM);
        watched.expect_change();
        watched.write("far/away/other.cubin", SGEMM);
        watched.expect_nothing();
    });
}

#[test]
fn sees_triton_fill_a_cache_that_did_not_exist() {
    each_way(&["home/cache"], |watched| {
        watched.write("home/cache/HASH/tmp.pid_1_a/k.cubin", SCALE);
        watched.expect_nothing();
        fs::rename(watched.path("home/cache/HASH/tmp.pid_1_a/k.cubin"), watched.path("home/cache/HASH/k.cubin"))
            .unwrap();
        watched.expect_change();
        watched.write("home/cache/HASH/k.json", "{}");
        watched.expect_change();
    });
}

#[test]
fn sees_an_archive_but_not_reads_or_unrelated_files() {
    each_way(&["build"], |watched| {
        let library = archive(&[("k.o", &object(".nv_fatbin", &fatbin(&[Item::Raw(SCALE)])))]);
        watched.write("build/new/deep/libk.a", library);
        watched.expect_change();
        fs::read(watched.path("build/k.cubin")).unwrap();
        fs::remove_file(watched.path("build/notes.txt")).unwrap();
        watched.write("build/main.o", object(".text", b"ret"));
        watched.write("build/k.cu", "source");
        watched.write("build/CMakeFiles/3.28.1/CompilerIdCUDA/a.cubin", SCALE);
        watched.write("outside.cubin", SCALE);
        watched.expect_nothing();
        fs::remove_dir_all(watched.path("build/new")).unwrap();
        watched.expect_change();
    });
}

#[test]
fn polls_once_watches_run_out() {
    let watched = Watched::new("build", false);
    let exhausted = notify::Error::new(notify::ErrorKind::MaxFilesWatch);
    watched.watch.0.send(Message::Event(Err(exhausted))).unwrap();
    assert!(watched.changes.recv().unwrap().unwrap_err().to_string().contains("polled instead"));
    watched.write("build/k.cubin", SGEMM);
    watched.expect_change();
}

#[test]
fn standard_input_cannot_be_watched() {
    assert!(Watch::start(&["-".into()], false, |_| {}).is_err());
}
