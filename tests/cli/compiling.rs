//! Sources as input, `--build` and `sweep`. Shell scripts stand in for the compilers where they can.

use crate::common::Scratch;
use crate::common::terminal::Terminal;
use serde_json::{Value, json};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

/// Obeys the words in `k.cu` and `k.h`, and "compiles" by copying a sample.
const FAKE_NVCC: &str = r#"#!/bin/sh
echo "$@" >> calls
while [ $# -gt 0 ]; do case $1 in -o) out=$2;; -MF) rule=$2;; esac; shift; done
case $(cat k.cu k.h) in
  *hang*) touch "$TMPDIR/litter"; (trap '' TERM; sleep 600 & echo $! >> pids); sleep 600 & echo $! $$ >> pids; wait;;
  *broken*) printf 'k.cu(1): \033[31merror\033[0m: no good\n\033]0;title\a  ^\n' >&2; exit 2;;
  *large*) cp sgemm_spills.cubin "$out";;
  *) echo 'k.cu(2): warning: unused' >&2; cp scale.cubin "$out";;
esac
printf 'out : k.cu \\\n    k.h\n' > "$rule"
"#;

/// Prints a sample's listing in place of the cubin's.
const FAKE_NVDISASM: &str = "#!/bin/sh\ncat scale.sass sgemm_spills.sass\n";

fn project(source: &str) -> Scratch {
    let scratch = Scratch::new();
    for (name, text) in [("nvcc", FAKE_NVCC), ("nvdisasm", FAKE_NVDISASM), ("k.cu", source), ("k.h", "")] {
        fs::write(scratch.path(name), text).unwrap();
    }
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/samples");
    scratch.shell(&format!("chmod +x nv*; mkdir tmp; cp '{samples}'/*.cubin '{samples}'/*.sass ."));
    scratch
}

fn faked(scratch: &Scratch, arguments: &str) -> std::process::Command {
    let mut command = scratch.sasscope(arguments);
    command.env("SASSCOPE_NVCC", scratch.path("nvcc")).env("TMPDIR", scratch.path("tmp"));
    command
}

fn explore(scratch: &Scratch, arguments: &str) -> Terminal {
    let tools = "TMPDIR=$PWD/tmp SASSCOPE_NVCC=./nvcc SASSCOPE_NVDISASM=./nvdisasm";
    Terminal::run(&format!("cd '{}'; {tools} exec \"$SASSCOPE\" {arguments}", scratch.path("").display()))
}

fn read(scratch: &Scratch, name: &str) -> String {
    fs::read_to_string(scratch.path(name)).unwrap_or_default()
}

/// As an editor does it.
fn save(scratch: &Scratch, name: &str, text: &str) {
    fs::write(scratch.path(".saving"), text).unwrap();
    fs::rename(scratch.path(".saving"), scratch.path(name)).unwrap();
}

fn is_hanging(scratch: &Scratch) -> bool {
    read(scratch, "pids").split_whitespace().count() == 3
}

/// The compiler's processes that still run, and its temporary files.
fn leftovers(scratch: &Scratch) -> Vec<String> {
    let ids = read(scratch, "pids");
    let stats = ids.split_whitespace().filter_map(|id| fs::read_to_string(format!("/proc/{id}/stat")).ok());
    let files = scratch.shell("ls -A tmp");
    stats.filter(|stat| !stat.contains(") Z ")).chain(files.lines().map(str::to_owned)).collect()
}

#[track_caller]
fn assert_nothing_is_left(scratch: &Scratch) {
    assert_eq!(leftovers(scratch), [""; 0]);
}

#[test]
fn a_named_source_is_compiled_and_its_warnings_are_kept() {
    let scratch = project("");
    let output = faked(&scratch, "list k.cu --arch sm_90 --format json -- -DN=2").output().unwrap();
    let kernel = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["kernels"][0];
    assert_eq!((&kernel["path"], &kernel["registers"]), (&json!("k.cu"), &json!(10)));
    assert!(String::from_utf8_lossy(&output.stderr).starts_with("k.cu(2): warning: unused\n"));
    assert!(read(&scratch, "calls").starts_with("-lineinfo -arch=sm_90 -DN=2 k.cu -cubin"));
    assert_nothing_is_left(&scratch);
}

#[test]
fn a_directory_is_never_compiled_and_takes_no_compiler_arguments() {
    let scratch = project("");
    assert!(faked(&scratch, "list .").output().unwrap().status.success());
    assert_eq!(faked(&scratch, "list . -- -O3").output().unwrap().status.code(), Some(2));
    assert_eq!(read(&scratch, "calls"), "");
}

#[test]
fn a_failure_prints_the_compilers_words_and_none_of_its_escapes() {
    let scratch = project("broken");
    for arguments in ["list k.cu", "list scale.cubin --build ./nvcc"] {
        let output = faked(&scratch, arguments).output().unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
        assert!(errors.starts_with("k.cu(1): error: no good\n  ^\nerror: ") && !errors.contains('\x1b'), "{errors}");
    }
}

#[test]
fn a_signal_leaves_nothing_of_a_command_behind() {
    for (arguments, signal) in [("report k.cu", 2), ("sweep k.cu", 15), ("list k.cu", 1), ("try k.cu", 2)] {
        // A child inherits an ignored signal, as under `nohup` or `&`, but not a handled one.
        signal_hook::flag::register_conditional_default(signal, std::sync::Arc::new(true.into())).unwrap();
        let scratch = project("hang");
        let (mut child, started) = (faked(&scratch, arguments).spawn().unwrap(), Instant::now());
        while !is_hanging(&scratch) && started.elapsed() < Duration::from_secs(60) {
            std::thread::sleep(Duration::from_millis(10));
        }
        scratch.shell(&format!("kill -{signal} {}", child.id()));
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_nothing_is_left(&scratch);
    }
}

#[test]
fn leaving_the_explorer_leaves_nothing_behind() {
    for way in ["q", "\x03", "TERM", "HUP"] {
        let scratch = project("hang");
        let mut terminal = explore(&scratch, "k.cu");
        terminal.wait_for("Compiling").wait_until("the compiler", |_| is_hanging(&scratch));
        if way.len() == 1 { terminal.press(way) } else { terminal.signal(way) }.finish();
        assert_nothing_is_left(&scratch);
    }
}

#[test]
fn a_header_is_watched_through_failures_and_a_newer_save_cancels() {
    let scratch = project("");
    let mut terminal = explore(&scratch, "--watch k.cu");
    terminal.wait_for("10 regs");
    save(&scratch, "k.h", "broken");
    terminal.wait_for("no good");
    save(&scratch, "k.h", "hang");
    terminal.wait_until("the compiler", |_| is_hanging(&scratch));
    save(&scratch, "k.h", "large");
    // The new compile does not wait for the old one to die.
    terminal.wait_for("80 regs").wait_until("the old compile's end", |_| leftovers(&scratch).is_empty());
}

#[test]
fn escape_ends_the_compiler_of_a_sweep() {
    let scratch = project("");
    let mut terminal = explore(&scratch, "k.cu");
    terminal.wait_for("10 regs");
    save(&scratch, "k.h", "hang");
    terminal.press("w").wait_until("the compiler", |_| is_hanging(&scratch));
    terminal.press("\x1b").wait_until("the compiler's end", |_| leftovers(&scratch).is_empty());
    assert!(terminal.press("j").wait_for("0x0010").press("q").finish().success());
}

#[test]
fn a_build_runs_once_for_each_edit_and_never_for_its_own_writes() {
    let scratch = project("");
    // Without line info, every source nearby is watched: also the one that the build rewrites.
    let build = "echo >> runs; echo same > made.h; grep -v '//##' $(cat k.h)scale.sass > out.sass";
    scratch.shell("cp sgemm_spills.sass large_scale.sass; echo same > made.h");
    let mut terminal = explore(&scratch, &format!("out.sass --build '{}'", build.replace('\'', "\"")));
    terminal.wait_for("scale");
    save(&scratch, "k.h", "large_");
    terminal.wait_for("sgemm");
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(read(&scratch, "runs"), "\n\n");
}

#[test]
fn a_build_runs_for_a_header_that_line_info_does_not_name_and_on_request() {
    let scratch = project("");
    scratch.shell("mkdir include; touch include/tile.h choice; cp sgemm_spills.sass large_scale.sass");
    let mut terminal = explore(&scratch, "out.sass --build 'cp $(cat include/tile.h choice)scale.sass out.sass'");
    terminal.wait_for("scale.cu:2");
    save(&scratch, "include/tile.h", "large_");
    terminal.wait_for("sgemm.cu");
    scratch.shell("cp early_load.sass large_scale.sass");
    terminal.press("\x12").wait_for("relax");
}

#[test]
fn a_build_that_generates_a_new_source_each_time_comes_to_rest() {
    let scratch = project("");
    scratch.shell("touch made.h; grep -v '//##' scale.sass > out.sass");
    let mut terminal = explore(&scratch, "out.sass --build 'echo >> made.h'");
    terminal.wait_for("scale");
    std::thread::sleep(Duration::from_secs(2));
    assert!(read(&scratch, "made.h").len() <= 4);
}

/// A stand-in for ptxas that logs its name, and refuses any PTX whose version is `refused`.
fn write_ptxas(scratch: &Scratch, name: &str, refused: &str) {
    let script = format!(
        r#"#!/bin/sh
        while [ $# -gt 0 ]; do case $1 in -o) out=$2;; *.ptx) ptx=$1;; esac; shift; done
        read -r directive version <"$ptx"; [ "$version" != {refused} ] || exit 1
        echo "${{0##*/}}" >used; /bin/cp scale.cubin "$out""#
    );
    fs::write(scratch.path("script"), script).unwrap();
    scratch.shell(&format!("install -D script {name}"));
}

#[test]
fn ptx_goes_to_the_ptxas_that_knows_it() {
    let scratch = project("");
    write_ptxas(&scratch, "packages/triton/backends/nvidia/bin/ptxas", "9.1");
    write_ptxas(&scratch, "packages/triton/backends/nvidia/bin/ptxas-blackwell", "none");
    for (version, target, used) in
        [("8.7", "sm_90a", "ptxas\n"), ("9.1", "sm_90a", "ptxas-blackwell\n"), ("8.7", "sm_100a", "ptxas-blackwell\n")]
    {
        save(&scratch, "k.ptx", &format!(".version {version}\n.target {target}\n"));
        let mut command = scratch.sasscope("list k.ptx");
        command.env_remove("SASSCOPE_PTXAS").env("PATH", scratch.path("packages/triton/backends/nvidia/bin"));
        assert_eq!((crate::common::kernels(&mut command).len(), &*read(&scratch, "used")), (1, used));
    }
}

#[test]
fn tritons_ptx_has_the_settings_of_the_cubin_beside_it() {
    let scratch = project("");
    write_ptxas(&scratch, "ptxas", "none");
    save(&scratch, "scale.ptx", ".version 8.7\n.target sm_90\n");
    save(&scratch, "scale.json", r#"{"num_warps": 4, "shared": 98304}"#);
    for input in ["scale.ptx", "scale.cubin"] {
        let mut command = scratch.sasscope(&format!("report {input}"));
        command.env("SASSCOPE_PTXAS", "./ptxas").env("SASSCOPE_NVDISASM", "./nvdisasm");
        assert_eq!(crate::common::kernels(&mut command)[0]["occupancy"]["blocks_per_sm"], 2, "{input}");
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_sweep_is_the_same_with_a_ptxas_that_cannot_override_directives() {
    let scratch = Scratch::new();
    let old = r#"#!/bin/sh
        case "$*" in *override*) echo "ptxas fatal   : Unknown option '-override-directive-values'"; exit 255;; esac
        exec ptxas "$@""#;
    fs::write(scratch.path("script"), old).unwrap();
    scratch.shell("install script old; nvcc -ptx -arch=sm_90 -DMIN_BLOCKS=3 sgemm.cu");
    let swept = crate::common::kernels(scratch.sasscope("sweep sgemm.ptx").env("SASSCOPE_PTXAS", "./old"));
    assert_eq!(caps(&swept[0]), [32, 40, 48, 64, 80, 128, 255]);
    assert_eq!(swept, scratch.kernels("sweep sgemm.ptx"));
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_target_in_a_file_or_the_environment_counts_and_keeps_its_features() {
    let scratch = Scratch::new();
    save(&scratch, "flags", "-O3\n-gencode arch=compute_86,code=sm_86\n");
    save(&scratch, "family.cu", "#if __CUDA_ARCH_FAMILY_SPECIFIC__ == 1000\n__global__ void k() {}\n#endif\n");
    for (arguments, variable, expected) in [
        ("scale.cu -- --options-file flags", "UNUSED", "sm_86"),
        ("scale.cu --arch sm_90 -- -optf=flags", "UNUSED", "sm_90"),
        ("scale.cu", "NVCC_PREPEND_FLAGS", "sm_89"),
        ("scale.cu --arch sm_90", "NVCC_APPEND_FLAGS", "sm_90"),
        ("family.cu --arch sm_103 -- -gencode arch=compute_100f,code=sm_103", "UNUSED", "sm_103f"),
    ] {
        let mut list = scratch.sasscope(&format!("list --format json {arguments}"));
        let kernels = crate::common::printed_kernels(list.env(variable, "-arch=sm_89"));
        assert_eq!(Vec::from_iter(kernels.iter().map(|kernel| &kernel["arch"])), [expected], "{arguments}");
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_source_with_letters_outside_ascii_is_found() {
    let scratch = Scratch::new();
    scratch.shell("mkdir dïr; cp scale.cu dïr/größe.cu; nvcc -arch=sm_90 -lineinfo -cubin dïr/größe.cu -o k.cubin");
    scratch.shell("nvdisasm -g k.cubin >k.sass");
    for input in ["k.cubin", "k.sass"] {
        assert!(scratch.kernels(&format!("dump {input}"))[0].to_string().contains("/dïr/größe.cu"), "{input}");
    }
}

fn caps(kernel: &Value) -> Vec<u64> {
    kernel["steps"].as_array().unwrap().iter().map(|step| step["cap"].as_u64().unwrap()).collect()
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_sweep_overrides_launch_bounds_and_agrees_with_ptxas() {
    let scratch = Scratch::new();
    scratch.shell("nvcc -ptx -lineinfo -arch=sm_90 -DMIN_BLOCKS=3 sgemm.cu");
    for arguments in ["sweep sgemm.ptx", "sweep sgemm.cu --arch sm_90"] {
        let kernel = &scratch.kernels(arguments)[0];
        assert_eq!((caps(kernel), &kernel["time_first"]), (vec![32, 40, 48, 64, 80, 128, 255], &json!(128)));
        for step in &kernel["steps"].as_array().unwrap()[3..] {
            let (cap, spills) = (&step["cap"], &step["spills"]);
            let ptxas = format!("ptxas -v -arch=sm_90 -maxrregcount {cap} --override-directive-values sgemm.ptx 2>&1");
            let said = scratch.shell(&ptxas);
            let spills = format!(" {} bytes spill stores, {} bytes", spills["store_bytes"], spills["load_bytes"]);
            assert!(said.contains(&spills) && said.contains(&format!("Used {} reg", step["registers"])), "{said}");
            assert_eq!(step["occupancy"]["block_size"], 256);
        }
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn the_target_comes_from_the_flag_the_arguments_or_the_ptx() {
    let scratch = Scratch::new();
    scratch.shell("nvcc -ptx -arch=sm_90a scale.cu");
    let both = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90";
    for (arguments, expected) in [
        ("scale.ptx", "sm_90a"),
        ("scale.cu -- -arch sm_86", "sm_86"),
        (&format!("scale.cu -- {both}"), "sm_80 sm_90"),
        (&format!("scale.cu --arch sm_89 -- {both}"), "sm_89"),
    ] {
        let output = scratch.sasscope(&format!("list {arguments}")).output().unwrap();
        let table = String::from_utf8(output.stdout).unwrap();
        let archs: Vec<&str> = table.split_whitespace().filter(|word| word.starts_with("sm_")).collect();
        assert_eq!(archs.join(" "), expected);
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn real_headers_and_line_tables_lead_to_rebuilds() {
    let scratch = Scratch::new();
    let build = "out.o --build 'nvcc -c -lineinfo -arch=sm_90 k.cu -o out.o'";
    for arguments in ["--watch k.cu --arch sm_90", build] {
        save(&scratch, "k.cu", "#include \"the blocks.h\"\n#include \"sgemm.cu\"\n");
        _ = fs::remove_file(scratch.path("the blocks.h"));
        save(&scratch, "the blocks.h", "#define MIN_BLOCKS 1\n");
        let script = format!("cd '{}'; exec \"$SASSCOPE\" {arguments}", scratch.path("").display());
        let mut terminal = Terminal::run(&script);
        terminal.wait_for("146 regs");
        save(&scratch, "the blocks.h", "#error halfway\n");
        terminal.wait_for("stale");
        save(&scratch, "the blocks.h", "#define MIN_BLOCKS 3\n");
        terminal.wait_for("146→80");
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_sweep_survives_a_refused_cap_and_points_out_none_under_setmaxnreg() {
    let scratch = Scratch::new();
    scratch.shell("cat warp_roles.cu scale.cu > both.cu");
    let kernels = scratch.kernels("sweep both.cu --arch sm_90a");
    let named = |name: &str| kernels.iter().find(|kernel| kernel["name"] == name).unwrap();
    assert_eq!((&named("roles")["time_first"], &named("roles")["refused"][0]["cap"]), (&Value::Null, &json!(32)));
    assert_eq!((caps(named("scale")), &named("scale")["time_first"]), (vec![32], &json!(32)));
}

#[test]
fn two_hundred_rapid_saves_end_on_the_last() {
    let scratch = project("");
    let mut terminal = explore(&scratch, "--watch k.cu");
    terminal.wait_for("10 regs");
    for turn in 0..200 {
        save(&scratch, ["k.cu", "k.h"][turn % 2], &turn.to_string());
        std::thread::sleep(Duration::from_millis(if turn % 10 == 0 { 90 } else { 1 }));
    }
    save(&scratch, "k.h", "large");
    terminal.wait_for("80 regs").press("q").finish();
    assert_nothing_is_left(&scratch);
}
