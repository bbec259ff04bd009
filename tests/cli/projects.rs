//! `-p`, and compiling one kernel at a time, with NVIDIA's compilers.

use crate::common::terminal::Terminal;
use crate::common::{Scratch, printed_kernels};
use serde_json::{Value, json};
use std::fs;

const HEADER: &str = "template <int N> __global__ void blend(float *x) {
    x[threadIdx.x] = x[threadIdx.x + N] * 0.3 + SHIFT;
}
";
const SOURCE: &str = "#include <blend.cuh>
template __global__ void blend<1>(float *);
template __global__ void blend<2>(float *);
__global__ void fill(float *x) { x[threadIdx.x] = SHIFT; }
";

/// As CMake lays it out. One source includes the header and instantiates nothing.
fn project(targets: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.shell("mkdir build src 'my include'");
    let row = |file: &str| {
        let command = format!(
            "ccache nvcc -forward-unknown-to-host-compiler --options-file includes.rsp -DSHIFT=1.0f {targets} \
             -Xcompiler=-fPIC --keep -time t.csv -MD -MT k.o -MF k.d -x cu -c {file} -o k.o"
        );
        json!({"directory": scratch.path("build"), "file": file, "command": command})
    };
    let database = json!([row("../src/blend.cu"), row("../src/all.cpp")]).to_string();
    for (name, text) in [
        ("build/compile_commands.json", database.as_str()),
        ("build/includes.rsp", "-I\"../my include\""),
        ("my include/blend.cuh", HEADER),
        ("src/blend.cu", "#include <blend.cuh>\n__global__ void idle() {}\n"),
        ("src/all.cpp", SOURCE),
    ] {
        fs::write(scratch.path(name), text).unwrap();
    }
    scratch
}

const SM_90: &str = "--generate-code=arch=compute_90,code=[compute_90,sm_90]";

fn names(kernels: &[Value]) -> Vec<String> {
    let mut names = Vec::from_iter(kernels.iter().map(|it| format!("{} {}", it["name"], it["arch"]).replace('"', "")));
    names.sort();
    names
}

fn error_of(scratch: &Scratch, arguments: &str) -> String {
    let output = scratch.sasscope(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
#[ignore = "needs CUDA"]
fn a_database_is_used_only_when_asked_and_nothing_is_written() {
    let scratch = project(&format!("{SM_90} -gencode arch=compute_80,code=sm_80"));
    let files = || scratch.shell("find . -name .cache -prune -o -type f -print | sort");
    let before = files();
    for file in ["src/blend.cu", "src/all.cpp"] {
        assert!(error_of(&scratch, &format!("list {file}")).ends_with("add -p build\n"));
    }
    assert_eq!(scratch.kernels("list src/all.cpp -p build").len(), 6);
    assert_eq!(names(&scratch.kernels("list src/all.cpp -p build -k fill -a sm_80")), ["_Z4fillPf sm_80"]);
    assert_eq!(scratch.kernels("sweep src/all.cpp -p build/compile_commands.json -k fill -a sm_90").len(), 1);
    let renamed =
        printed_kernels(&mut scratch.sasscope("list src/blend.cu -p build -a sm_90 --format json -- -Didle=busy"));
    assert_eq!(names(&renamed), ["_Z4busyv sm_90"]);
    assert!(error_of(&scratch, "list scale.cu -p build").contains("has no nvcc command for it"));
    assert_eq!(files(), before);
}

#[test]
#[ignore = "needs CUDA"]
fn a_header_shows_its_own_kernels_and_takes_a_patch() {
    for linking in ["", "-dc"] {
        let scratch = project(&format!("{SM_90} {linking}"));
        let run = |arguments: &str| printed_kernels(scratch.sasscope(arguments).arg("my include/blend.cuh"));
        assert_eq!(names(&run("list -p build --format json")), ["_Z5blendILi1EEvPf sm_90", "_Z5blendILi2EEvPf sm_90"]);
        let trial = &run("try -p build -k blend<2> --format json")[0]["trials"][0];
        fs::write(scratch.path("fix"), trial["patch"].as_str().unwrap()).unwrap();
        assert!(scratch.shell("git apply fix; cat my*/blend.cuh").contains("0.3f"));
        assert_eq!(
            run("report -p build -k blend<2> --format json")[0]["instructions"],
            trial["result"]["instructions"]
        );
    }
}

#[test]
#[ignore = "needs CUDA"]
fn a_response_file_is_watched() {
    let scratch = project(SM_90);
    let folder = scratch.path("");
    let mut terminal =
        Terminal::run(&format!("cd '{}'; exec \"$SASSCOPE\" -w src/blend.cu -p build", folder.display()));
    terminal.wait_for("idle()");
    scratch.shell("echo ' -Didle=busy' >> build/includes.rsp");
    terminal.wait_for("busy()");
}

#[test]
#[ignore = "needs CUDA"]
fn one_kernel_is_built_alone_and_as_in_the_whole_file() {
    let scratch = Scratch::new();
    let callees = "__device__ __noinline__ float f(float x) { return sinf(x); }
        __device__ __noinline__ float g(float x) { return x / 3; }
        __global__ void one(float *x) { x[0] = f(x[1]) / x[2]; }
        __global__ void two(float *x) { x[0] = f(x[1]) + g(x[2]); }\n";
    let pointers = "__global__ void three(float *x, int i) { float (*all[])(float) = {f, g}; x[0] = all[i](x[1]); }";
    // ptxas numbers its helpers across the file.
    let helper_number = regex::Regex::new(r"__internal_\d").unwrap();
    for (source, built) in [(callees.to_owned(), 1), (format!("{callees}{pointers}"), 3)] {
        fs::write(scratch.path("k.cu"), source).unwrap();
        scratch.shell("nvcc -arch=sm_90 -lineinfo -cubin k.cu");
        let listing = |file| {
            let output = scratch.sasscope(&format!("dump {file} -a sm_90 -k one")).output().unwrap();
            let text = String::from_utf8(output.stdout).unwrap().replace(file, "k.cu");
            helper_number.replace_all(&text, "").into_owned()
        };
        assert!(listing("k.cu").contains("CALL"));
        assert_eq!(listing("k.cu"), listing("k.cubin"));
        let log = scratch.sasscope("list k.cu -a sm_90 -k one -- -Xptxas -v").output().unwrap().stderr;
        let log = String::from_utf8(log).unwrap();
        assert_eq!(
            log.lines().filter(|line| line.starts_with("ptxas") && line.contains("Compiling entry")).count(),
            built
        );
    }
    for command in ["list", "sweep", "try"] {
        assert!(
            error_of(&scratch, &format!("{command} k.cu -a sm_90 -k four"))
                .contains("no kernel matches --kernel 'four'")
        );
    }
}
