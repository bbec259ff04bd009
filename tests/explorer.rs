//! The real program in a pseudo-terminal.

#[path = "common/terminal.rs"]
mod terminal;

use terminal::Terminal;

#[test]
fn the_demo_opens_and_quits_with_the_terminal_restored() {
    let mut terminal = Terminal::run("exec \"$SASSCOPE\" --demo");
    terminal.wait_for("sgemm_spills").press("spills\r").wait_for("440/380 B").press("s").wait_for("STL");
    assert!(!terminal.is_restored());
    terminal.resize(200, 50).wait_for("Live at 0x");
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
fn signals_restore_the_terminal() {
    for signal in ["TERM", "HUP", "INT"] {
        let mut terminal = Terminal::run("exec \"$SASSCOPE\" samples/scale.sass");
        assert!(!terminal.wait_for("0x0000").signal(signal).finish().success());
        assert!(terminal.is_restored(), "{signal}");
    }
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
