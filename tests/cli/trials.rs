//! `try` with the real compiler: its first trial mends the fault, and git and nvcc bear out every trial.

use crate::common::{Scratch, printed_kernels};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Output};

const PARAM_COPY: &str = include_str!("../cases/param_copy.cu");
const FIGURES: [&str; 7] = [
    "/registers",
    "/spills/store_bytes",
    "/spills/load_bytes",
    "/spills/shared_store_bytes",
    "/spills/shared_load_bytes",
    "/stack_bytes",
    "/instruction_count",
];

/// A user's files, and how they are built.
#[derive(Default)]
struct Project<'a> {
    /// Paths and their text. The first is the one to compile.
    files: &'a [(&'a str, &'a str)],
    options: &'a str,
    compiler_flags: &'a str,
}

impl Project<'_> {
    fn write(&self) -> Scratch {
        let scratch = Scratch::new();
        for (name, text) in self.files {
            std::fs::create_dir_all(scratch.path(name).parent().unwrap()).unwrap();
            std::fs::write(scratch.path(name), text).unwrap();
        }
        scratch
    }

    fn command(&self, scratch: &Scratch, options: &str) -> Command {
        let mut command = scratch.sasscope(&format!("try --arch sm_90 {} {options}", self.options));
        command.args([self.files[0].0, "--"]).args(self.compiler_flags.split_whitespace());
        command
    }

    fn run(&self, options: &str) -> Output {
        self.command(&self.write(), options).output().unwrap()
    }

    /// Also checks that no file was written, and that each trial is as promised.
    fn tried(&self, options: &str) -> Value {
        let scratch = self.write();
        let before = files_in(&scratch);
        let mut kernels = printed_kernels(&mut self.command(&scratch, &format!("{options} --format json")));
        assert!(files_in(&scratch) == before, "the user's files changed");
        assert_eq!(kernels.len(), 1);
        for trial in kernels[0]["trials"].as_array().unwrap() {
            self.assert_as_promised(trial);
        }
        kernels.remove(0)
    }

    fn patched(&self, trial: &Value) -> Scratch {
        let scratch = self.write();
        if let Some(patch) = trial["patch"].as_str() {
            std::fs::write(scratch.path("trial.patch"), patch).unwrap();
            scratch.shell("git apply trial.patch");
        }
        scratch
    }

    fn assert_as_promised(&self, trial: &Value) {
        let scratch = self.patched(trial);
        let added = trial["arguments"].as_array().unwrap().iter().map(|argument| argument.as_str().unwrap());
        let arguments = [self.files[0].0].into_iter().chain(self.compiler_flags.split_whitespace()).chain(added);
        scratch.shell(&format!("nvcc -cubin -arch=sm_90 -o k.cubin {}", shlex::try_join(arguments).unwrap()));
        let promised = &trial["result"];
        let kernels = scratch.kernels("report k.cubin");
        let compiled = kernels.iter().find(|kernel| kernel["name"] == promised["name"]).unwrap();
        for figure in FIGURES {
            assert_eq!(compiled.pointer(figure).unwrap(), promised.pointer(figure).unwrap(), "{figure} of {trial}");
        }
    }
}

fn files_in(scratch: &Scratch) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(scratch.path("")).into_iter();
    let paths = entries.filter_entry(|entry| entry.file_name() != ".cache").map(|entry| entry.unwrap().into_path());
    let with_content = |path: PathBuf| (path.clone(), std::fs::read(path).unwrap());
    paths.filter(|path| path.is_file()).map(with_content).collect()
}

/// The figure at `pointer`, before and after the first trial.
fn change(tried: &Value, pointer: &str) -> (u64, u64) {
    let figure = |build: &Value| build.pointer(pointer).and_then(Value::as_u64).unwrap_or_else(|| panic!("{tried}"));
    (figure(&tried["base"]), figure(&tried["trials"][0]["result"]))
}

#[track_caller]
fn assert_first_removes(tried: &Value, pointer: &str) {
    assert!(matches!(change(tried, pointer), (1.., 0)), "{pointer} in {tried}");
}

#[track_caller]
fn assert_first_mends(tried: &Value, kind: &str) {
    let has_it = |build: &Value| build["finding_kinds"].as_array().unwrap().contains(&kind.into());
    assert!(has_it(&tried["base"]), "{tried}");
    assert!(!has_it(&tried["trials"][0]["result"]), "{tried}");
}

const SGEMM: Project = Project {
    files: &[("k.cu", include_str!("../../samples/sgemm.cu"))],
    options: "",
    compiler_flags: "-DMIN_BLOCKS=3",
};

#[test]
#[ignore = "needs the CUDA tools"]
fn bounds_that_are_too_tight_are_loosened() {
    let tried = SGEMM.tried("");
    assert_first_removes(&tried, "/spills/store_bytes");
    assert_eq!(tried["trials"][0]["changes_results"], false);
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_parameter_is_no_longer_copied() {
    let tried = Project { files: &[("k.cu", PARAM_COPY)], ..Project::default() }.tried("");
    assert_first_removes(&tried, "/stack_bytes");
    assert_eq!(tried["trials"][0]["changes_results"], false, "inlining gains next to nothing more: {tried}");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn double_literals_become_floats_and_the_trial_says_that_results_change() {
    let files = &[("k.cu", include_str!("../cases/fp64_literal.cu"))];
    let tried = Project { files, ..Project::default() }.tried("");
    assert_first_mends(&tried, "fp64");
    assert_eq!(tried["trials"][0]["changes_results"], true);
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_block_that_is_too_large_can_launch() {
    let files = &[("k.cu", include_str!("../cases/too_many.cu"))];
    let tried = Project { files, options: "--block-size 512", ..Project::default() }.tried("");
    assert_first_mends(&tried, "cannot_launch");
    assert_eq!(change(&tried, "/occupancy/blocks_per_sm"), (0, 1));
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_division_under_pressure_stops_spilling() {
    let project = Project {
        files: &[("k.cu", include_str!("../../samples/divide.cu"))],
        options: "--block-size 256 --kernel project<double",
        compiler_flags: "-maxrregcount=64 -DSIZE=6",
    };
    assert_first_removes(&project.tried(""), "/spills/store_bytes");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn an_early_load_makes_room_for_more_warps() {
    let files = &[("k.cu", include_str!("../../samples/early_load.cu"))];
    let tried = Project { files, options: "--block-size 256", ..Project::default() }.tried("");
    let (before, after) = change(&tried, "/occupancy/warps_per_sm");
    assert!(after > before, "{tried}");
    assert_eq!(change(&tried, "/spills/store_bytes"), (0, 0));
    let unrolls =
        |tried: &serde_json::Value| tried["trials"][0]["patch"].as_str().unwrap().contains("+#pragma unroll 8");
    assert!(unrolls(&tried), "the loop reads what the load brought into the cache: {tried}");

    let apart =
        files[0].1.replace("int steps)", "int steps, const float* rates)").replace("weights[step]", "rates[step]");
    let tried = Project { files: &[("k.cu", &apart)], options: "--block-size 256", ..Project::default() }.tried("");
    assert!(tried["trials"][0]["title"].as_str().unwrap().starts_with("load bias"), "{tried}");
    assert!(!unrolls(&tried), "{tried}");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_patch_to_a_template_names_the_instantiation_that_it_harms() {
    let source = "template <int N> __global__ void __launch_bounds__(256) mix(float* p, int steps) {
          float v[N];
          for (int i = 0; i < N; ++i) v[i] = p[i * 256 + threadIdx.x];
          for (int s = 0; s < steps; ++s) for (int i = 0; i < N; ++i) v[i] += v[(i + 1) % N] * v[(i + 7) % N];
          for (int i = 0; i < N; ++i) p[i * 256 + threadIdx.x] = v[i];
        }
        template __global__ void mix<70>(float*, int);
        template __global__ void mix<100>(float*, int);\n";
    let project = Project { files: &[("k.cu", source)], ..Project::default() };
    let text = |options| String::from_utf8(project.run(options).stdout).unwrap();
    let whole = text("--block-size 1024");
    assert!(whole.contains("It harms another instantiation: "), "{whole}");
    let alone = text("--block-size 1024 -k mix<70");
    assert!(alone.contains("which were not all compiled"), "{alone}");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_kernel_in_a_header_is_patched_there() {
    let files = &[("src/main.cu", "#include <lookup.cuh>\n"), ("include/lookup.cuh", PARAM_COPY)];
    let tried = Project { files, compiler_flags: "-Iinclude", ..Project::default() }.tried("");
    assert_first_removes(&tried, "/stack_bytes");
    assert!(tried["trials"][0]["patch"].as_str().unwrap().starts_with("--- a/include/lookup.cuh\n"), "{tried}");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_kernel_with_nothing_to_gain_gets_no_trial() {
    let files = &[("k.cu", include_str!("../../samples/scale.cu"))];
    let scale = Project { files, options: "--block-size 256", ..Project::default() };
    for project in [scale, Project { compiler_flags: "-DMIN_BLOCKS=2", ..SGEMM }] {
        assert_eq!(project.tried("")["trials"], serde_json::json!([]));
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_file_keeps_its_crlf_line_ends() {
    for source in [PARAM_COPY, include_str!("../../samples/early_load.cu")] {
        let source = source.replace('\n', "\r\n");
        let project = Project { files: &[("k.cu", &source)], options: "--block-size 256", ..Project::default() };
        let scratch = project.patched(&project.tried("")["trials"][0]);
        let patched = std::fs::read_to_string(scratch.path("k.cu")).unwrap();
        assert_ne!(patched, source);
        assert_eq!(patched.matches('\n').count(), patched.matches("\r\n").count(), "{patched:?}");
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_path_may_hold_spaces() {
    let tried = Project { files: &[("my kernels/look up.cu", PARAM_COPY)], ..Project::default() }.tried("");
    assert_first_removes(&tried, "/stack_bytes");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn with_no_time_the_trials_are_listed_as_not_tried() {
    let tried = SGEMM.tried("--time-limit 0");
    assert_eq!(tried["trials"], serde_json::json!([]));
    let rejected = tried["rejected"].as_array().unwrap();
    assert!(rejected.iter().all(|trial| trial["reason"] == "out_of_time"), "{tried}");
    assert!(rejected.iter().any(|trial| trial["title"] == "__launch_bounds__(256, 2)"), "{tried}");
    let text = String::from_utf8(SGEMM.run("--time-limit 0").stdout).unwrap();
    assert!(text.contains("Not tried within the time limit: __launch_bounds__(256, 2)"), "{text}");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn one_patch_is_printed_alone() {
    let project = Project { files: &[("k.cu", PARAM_COPY)], ..Project::default() };
    let printed = project.run("--patch 1");
    assert!(printed.status.success());
    assert_eq!(project.tried("")["trials"][0]["patch"], String::from_utf8(printed.stdout).unwrap());

    let missing = project.run("--patch 99");
    assert_eq!(missing.status.code(), Some(2));
    assert!(missing.stdout.is_empty());
    assert!(String::from_utf8(missing.stderr).unwrap().contains("there is no trial 99"));
}
