//! The real program in a pseudo-terminal.

use crate::common::terminal::Terminal;

#[test]
fn the_demo_opens_and_quits_with_the_terminal_restored() {
    let mut terminal = Terminal::run("exec \"$SASSCOPE\" --demo");
    terminal.wait_for("sgemm_spills").press("spills\r").wait_for("440/380 B").press("s").wait_for("STL");
    assert!(!terminal.is_restored());
    terminal.resize(200, 50).wait_for("[Findings]");
    assert!(terminal.press("q").finish().success());
    assert!(terminal.is_restored());
}

#[test]
fn a_pipe_gives_the_listing_while_the_terminal_gives_the_keys() {
    let mut terminal = Terminal::run("cat samples/scale.sass | \"$SASSCOPE\" -");
    terminal.wait_for("0x0000").press("jj").wait_for("0x0020");
    assert!(terminal.press("\x03").finish().success());
    assert!(terminal.is_restored());
}

#[test]
fn a_copied_line_reaches_the_terminal() {
    let mut terminal = Terminal::run("exec \"$SASSCOPE\" samples/scale.sass");
    assert!(terminal.wait_for("0x0000").press("y").wait_for("Copied 1 line").press("q").finish().success());
    // The row in base 64: 1 0000 LDC R1, c[0x0][0x28] scale.cu:2
    let row = "ICAxIDAwMDAgTERDIFIxLCBjWzB4MF1bMHgyOF0gICAgICAgICAgIHNjYWxlLmN1OjIK";
    assert!(String::from_utf8_lossy(&terminal.written).contains(&format!("\x1b]52;c;{row}\x1b\\")));
}

#[test]
fn the_configuration_sets_how_the_explorer_starts() {
    let settings = "ascii = true\nkeymap = 'emacs'\npanes = true\n[columns]\nlanes = true";
    let write = format!("cd $XDG_CONFIG_HOME; mkdir sasscope; echo \"{settings}\" >sasscope/config.toml; cd -");
    let mut terminal = Terminal::run(&format!("{write}; NO_COLOR=1 exec \"$SASSCOPE\" samples/scale.sass"));
    terminal.wait_for("[Findings]").wait_for("live R0").press("\x0e").wait_for("0x0010");
    assert!(terminal.press("q").finish().success());
    assert!(terminal.written.is_ascii() && !String::from_utf8_lossy(&terminal.written).contains("38;5;"));
}

#[test]
fn signals_restore_the_terminal() {
    for signal in ["TERM", "HUP", "INT"] {
        let mut terminal = Terminal::run("exec \"$SASSCOPE\" samples/scale.sass");
        assert!(!terminal.wait_for("0x0000").signal(signal).finish().success());
        assert!(terminal.is_restored(), "{signal}");
    }
}

#[test]
fn a_paste_is_text_and_not_keys() {
    let mut terminal = Terminal::run("exec \"$SASSCOPE\" samples/scale.sass");
    terminal.wait_for("0x0000").paste("sqrt").wait_for("Pasted text needs a prompt");
    terminal.press("/").paste("sqrt\r").wait_for("/sqrt  no match");
    assert!(terminal.press("\x03").finish().success());
    assert!(terminal.is_restored());
}

#[test]
fn it_ends_when_the_terminal_closes_and_no_signal_comes() {
    use portable_pty::{CommandBuilder, PtySize, native_pty_system};
    use std::io::Read;

    // The signal goes only to the shell, which leads the session.
    for explore in
        ["\"$0\" samples/scale.sass", "cat samples/scale.sass | \"$0\" -", "setsid -w \"$0\" samples/scale.sass"]
    {
        let home = tempfile::tempdir().unwrap();
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new("sh");
        // The limit on processor time ends a program that spins, with another status.
        let script = format!("trap '' HUP; ulimit -t 10; {explore}; echo $? >\"$XDG_CACHE_HOME/status\"");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_sasscope")]);
        command.cwd(env!("CARGO_MANIFEST_DIR"));
        command.env("XDG_CONFIG_HOME", home.path());
        command.env("XDG_CACHE_HOME", home.path());
        let mut shell = pty.slave.spawn_command(command).unwrap();
        drop(pty.slave);

        let mut screen = pty.master.try_clone_reader().unwrap();
        let mut written = Vec::new();
        while !String::from_utf8_lossy(&written).contains("0x0000") {
            let mut bytes = [0; 4096];
            let length = screen.read(&mut bytes).unwrap();
            assert_ne!(length, 0, "{explore}: {}", String::from_utf8_lossy(&written));
            written.extend(&bytes[..length]);
        }
        drop((screen, pty.master));
        shell.wait().unwrap();
        // As if of SIGHUP.
        assert_eq!(std::fs::read_to_string(home.path().join("status")).unwrap(), "129\n", "{explore}");
    }
}

#[test]
fn a_watched_path_follows_its_link_to_another_build() {
    let scratch = crate::common::Scratch::new();
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/samples");
    scratch.shell(&format!(
        "mkdir v1 v2; ln -s v1 current; cp '{samples}/sgemm_fits.sass' v1/k.sass; cp '{samples}/sgemm_spills.sass' v2/k.sass"
    ));
    let path = scratch.path("current/k.sass");
    let mut terminal = Terminal::run(&format!("exec \"$SASSCOPE\" --watch '{}'", path.display()));
    terminal.wait_for("126 regs");
    scratch.shell("ln -sfn v2 current");
    terminal.wait_for("regs 126→80");
    scratch.shell("rm v2/k.sass");
    terminal.wait_for("last good build");
    scratch.shell("cp v1/k.sass v2");
    assert!(terminal.wait_for("regs 80→126").press("q").finish().success());
}

#[test]
fn suspending_gives_the_terminal_back_until_the_job_continues() {
    let mut terminal = Terminal::run("set -m; \"$SASSCOPE\" samples/scale.sass; echo in the shell; read line; fg");
    terminal.wait_for("0x0000").press("\x1a").wait_for("in the shell");
    assert!(terminal.is_restored());
    terminal.press("\n").wait_for("0x0000").press("j").wait_for("0x0010");
    assert!(terminal.press("q").finish().success());
    assert!(terminal.is_restored());
}

#[test]
fn a_failure_to_open_is_reported_in_the_shell() {
    let cases = [
        ("\"$SASSCOPE\" absent.cubin", "absent.cubin"),
        ("\"$SASSCOPE\" Cargo.toml", "Cargo.toml"),
        ("SASSCOPE_NVDISASM=absent \"$SASSCOPE\" samples/scale.cubin", "nvdisasm"),
        ("\"$SASSCOPE\" --demo --keymap absent.toml", "absent.toml"),
        ("\"$SASSCOPE\" --demo >/dev/null", "sasscope dump"),
        ("\"$SASSCOPE\" absent.cubin >/dev/null", "absent.cubin: "),
    ];
    for (script, message) in cases {
        let mut terminal = Terminal::run(script);
        assert_eq!(terminal.finish().exit_code(), 2, "{script}");
        assert!(terminal.is_restored() && terminal.text().contains(message), "{script}: {}", terminal.text());
    }
}

#[test]
fn a_watched_folder_may_start_empty_and_be_made_again() {
    let parent = tempfile::tempdir().unwrap();
    let build = parent.path().join("build");
    std::fs::create_dir(&build).unwrap();
    let mut terminal = Terminal::run(&format!("exec \"$SASSCOPE\" --watch '{}'", build.display()));
    terminal.wait_for("Watching for changes");
    std::fs::copy("samples/sgemm_fits.sass", build.join("sgemm.sass")).unwrap();
    terminal.wait_for("no spills");
    std::fs::remove_dir_all(&build).unwrap();
    terminal.wait_for("last good build");
    std::fs::create_dir(&build).unwrap();
    std::fs::copy("samples/sgemm_spills.sass", build.join("sgemm.sass")).unwrap();
    assert!(terminal.wait_for("440/380 B").press("q").finish().success());
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_rebuild_shows_its_new_numbers() {
    let folder = tempfile::tempdir().unwrap();
    let cubin = folder.path().join("sgemm.cubin");
    let build = |blocks: u32| {
        let mut nvcc = std::process::Command::new("nvcc");
        nvcc.args(["-cubin", "-arch=sm_90", "-lineinfo", &format!("-DMIN_BLOCKS={blocks}"), "samples/sgemm.cu", "-o"]);
        assert!(nvcc.arg(&cubin).status().expect("nvcc is on PATH").success());
    };
    build(1);
    let mut terminal = Terminal::run(&format!("exec \"$SASSCOPE\" --watch '{}'", cubin.display()));
    terminal.wait_for("146 regs").wait_for("no spills").press("f").wait_for("This kernel has no spills");

    let whole = std::fs::read(&cubin).unwrap();
    std::fs::write(&cubin, &whole[..whole.len() / 2]).unwrap();
    terminal.wait_for("last good build").wait_for("146 regs");

    build(3);
    terminal.wait_for("regs 146→80").wait_for("440/380 B").wait_for("only spills").wait_for("STL");
    assert!(terminal.press("q").finish().success());
}

#[test]
fn an_editor_has_the_terminal_and_its_keys_until_it_ends() {
    let editor = r#"f() { echo "editing $1 ${2##*/}"; read word; test "$word" = saved; }; f"#;
    let mut terminal = Terminal::run(&format!("cat samples/scale.sass | VISUAL='{editor}' \"$SASSCOPE\" -"));
    terminal.wait_for("0x0000").press("l").wait_for("__global__").press("gE").wait_for("editing +1 scale.cu");
    assert!(terminal.is_restored());
    terminal.press("saved\n").wait_for("? help").press("E").wait_until("the editor", Terminal::is_restored);
    terminal.press("other\n").wait_for("ended with");
    assert!(terminal.press("q").finish().success());
}

/// `samples/sgemm.cu` with another register budget.
fn sgemm(min_blocks: &str) -> String {
    let source = std::fs::read_to_string("samples/sgemm.cu").unwrap();
    source.replace("#define MIN_BLOCKS 1", &format!("#define MIN_BLOCKS {min_blocks}"))
}

fn status_line(terminal: &Terminal) -> String {
    terminal.text().lines().rfind(|line| line.starts_with(" 0x")).unwrap_or_default().to_owned()
}

#[test]
#[ignore = "needs the CUDA tools"]
fn each_save_is_answered_with_its_errors_or_its_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("sgemm.cu");
    std::fs::write(&source, sgemm("1")).unwrap();
    let mut terminal = Terminal::run(&format!("exec \"$SASSCOPE\" --watch '{}' --arch sm_90", source.display()));
    let is_on_the_line = |terminal: &Terminal| status_line(terminal).contains("sgemm.cu:12");
    terminal.resize(80, 24).wait_for("146 regs").press("@:12\r").wait_until("line 12", is_on_the_line);

    std::fs::write(&source, sgemm("1 +")).unwrap();
    terminal.wait_for("error: expected an expression").wait_for("last good build").wait_for("146 regs");

    std::fs::write(&source, sgemm("3")).unwrap();
    terminal.wait_for("regs 146→80").wait_for("blocks/SM 1→3").wait_for("Rebuilt");
    assert!(is_on_the_line(&terminal) && !terminal.text().contains("error"), "{}", terminal.text());
    assert!(terminal.press("q").finish().success());
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_step_of_a_sweep_can_be_diffed_and_opened() {
    let mut terminal = Terminal::run("exec \"$SASSCOPE\" samples/sgemm.cu --arch sm_90");
    terminal.wait_for("146 regs").press("w").wait_for("Time cap 128 first").wait_for("cap 64");
    terminal.press("kd").wait_for("#1 vs cap 80  regs 80→146").wait_for("opcodes:");
    terminal.press("wk\r").wait_for("cap 80 vs #1  regs 146→80").wait_for("not latest");
    assert!(terminal.press("q").finish().success());
}

/// Resident kibibytes, threads, open files and child processes.
#[cfg(target_os = "linux")]
fn resources(process: &str) -> [usize; 4] {
    let read = |path: std::path::PathBuf| std::fs::read_to_string(path).unwrap_or_default();
    let folder = std::path::Path::new("/proc").join(process);
    let status = read(folder.join("status"));
    let figure = |name| status.split_once(name).unwrap().1.split_whitespace().next().unwrap().parse().unwrap();
    let everyone = std::fs::read_dir("/proc").unwrap().flatten();
    let children = everyone.filter(|other| read(other.path().join("status")).contains(&format!("PPid:\t{process}\n")));
    [figure("VmRSS:"), figure("Threads:"), folder.join("fd").read_dir().unwrap().count(), children.count()]
}

/// Saves `name` 260 times, each with the text for its number, and compares the program after the 60th and the last.
/// `shown` is what the screen has for that save. One save in `patience` is waited for, and the rest come in a rush.
#[cfg(target_os = "linux")]
fn rebuild_rapidly(name: &str, patience: u32, text: impl Fn(u32) -> String, shown: impl Fn(u32) -> String) {
    let folder = tempfile::tempdir().unwrap();
    let (path, id) = (folder.path().join(name), folder.path().join("id"));
    std::fs::write(&path, text(0)).unwrap();
    // So that the resident size is what is in use, and not what the allocator keeps in hand.
    let exec = "MIMALLOC_ALLOW_THP=0 MIMALLOC_PURGE_DELAY=0 exec";
    let script = format!("echo $$ >'{}'; {exec} \"$SASSCOPE\" --watch '{}' --arch sm_90", id.display(), path.display());
    let mut terminal = Terminal::run(&script);
    terminal.wait_for(&shown(0));
    let process = std::fs::read_to_string(id).unwrap();
    let [before, after] = [1..=60, 61..=260].map(|saves| {
        for save in saves.clone() {
            std::fs::write(&path, text(save)).unwrap();
            if save % patience == 0 {
                terminal.wait_for(&shown(save));
            } else {
                std::thread::sleep(std::time::Duration::from_millis((save * 37 % 120).into()));
            }
        }
        terminal.wait_for(&shown(*saves.end())).wait_for("watching");
        terminal.wait_until("no child process", |_| resources(process.trim())[3] == 0);
        resources(process.trim())
    });
    println!("KiB, threads, files and children: {before:?}, then {after:?}");
    assert!(after[0] < before[0] * 3 / 2 && after[1] <= before[1] + 4 && after[2] <= before[2] + 8);
    assert!(terminal.press("q").finish().success());
}

#[test]
#[cfg(target_os = "linux")]
fn two_hundred_rebuilds_end_on_the_last_and_leave_nothing_behind() {
    let listing = std::fs::read_to_string("samples/sgemm_spills.sass").unwrap();
    let mark = |save: u32| format!("c[0x7][{:#x}]", 0x1000 + 4 * save);
    rebuild_rapidly("k.sass", 2, |save| listing.replacen("c[0x0][0x28]", &mark(save), 1), mark);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the CUDA tools"]
fn two_hundred_saves_end_on_the_last_and_leave_no_compiler_behind() {
    let mark = |save: u32| format!("{:#x}", 0x7000 + save);
    rebuild_rapidly("k.cu", 20, |save| format!("__global__ void k(char* out) {{ out[{}] = 1; }}", mark(save)), mark);
}

#[test]
fn escape_codes_are_shown_and_not_obeyed() {
    let script = r#"code=$(printf '\033[2J'); folder=$XDG_CACHE_HOME
        cp samples/scale.sass "$folder/k$code.sass"; yes "source$code" | head -n 9 > "$folder/scale.cu"
        cd "$folder"; exec "$SASSCOPE" k*.sass"#;
    let mut terminal = Terminal::run(script);
    // The emulator draws nothing for the replacement character.
    terminal.resize(200, 50).wait_for("k[2J.sass").wait_for("source[2J").press("q");
    assert!(terminal.finish().success());
}

#[test]
#[cfg(target_os = "linux")]
fn a_benchmark_is_ended_with_its_children_by_a_new_build_and_by_quitting() {
    let scratch = crate::common::Scratch::new();
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/samples");
    let build = |sample: &str, script: &str| {
        std::fs::write(scratch.path("script"), script).unwrap();
        scratch.shell(&format!("rm -f child; cp '{samples}/sgemm_{sample}.sass' new; mv new k.sass"));
    };
    let stubborn = "trap '' TERM; sleep 600 & echo $! >id; mv id child; wait";
    let child = |terminal: &mut Terminal| {
        terminal.wait_for("running").wait_until("its child", |_| scratch.path("child").exists());
        std::fs::read_to_string(scratch.path("child")).unwrap()
    };
    // An orphan may stay a zombie, where nothing adopts it.
    let is_alive = |id: &str| {
        std::fs::read_to_string(format!("/proc/{}/stat", id.trim())).is_ok_and(|stat| !stat.contains(") Z "))
    };

    build("fits", "echo 800 GFLOP/s");
    let script = format!("cd '{}'; exec \"$SASSCOPE\" k.sass --run 'sh script'", scratch.path("").display());
    let mut terminal = Terminal::run(&script);
    terminal.wait_for("#1  run 800 GFLOP/s").press("M");
    build("spills", stubborn);
    let overtaken = child(&mut terminal);
    terminal.press("j").wait_for("0x0010");

    build("fits", "echo 1.2 TFLOP/s");
    terminal.wait_for("#3 vs pinned #1").wait_for("run 0.8→1.2 TFLOP/s (+50%) ✓");
    assert!(!is_alive(&overtaken));

    build("spills", stubborn);
    let last = child(&mut terminal);
    assert!(is_alive(&last) && terminal.press("q").finish().success());
    assert!(!is_alive(&last));
}
