//! Whatever nvcc wraps a cubin in, the numbers are the same.

use crate::common::Scratch;
use serde_json::{Value, json};

const SPILLING: &str = "nvcc -arch=sm_90 -DMIN_BLOCKS=3";
const MAIN: &str = "echo 'int main() {}' >main.c; cc -c main.c";

fn numbers(kernels: &[Value]) -> Vec<Value> {
    let fields = ["name", "arch", "registers", "instruction_count", "peak", "spills"];
    kernels.iter().map(|kernel| fields.iter().map(|&field| kernel[field].clone()).collect()).collect()
}

#[test]
#[ignore = "needs the CUDA tools"]
fn each_container_reads_like_its_cubin() {
    let scratch = Scratch::new();
    scratch.shell(&format!(
        "{SPILLING} -cubin sgemm.cu -o k.cubin
         for mode in none speed size; do
           fatbinary --create=$mode.fatbin --compress-all --compress-mode=$mode --image3=kind=elf,sm=90,file=k.cubin
         done
         mkdir build; {SPILLING} -Xcompiler -fPIC -c sgemm.cu -o build/k.o; {MAIN}; cd build
         ar rc libk.a ../main.o k.o; cc -shared k.o -o libk.so
         c++ ../main.o k.o -Wl,--unresolved-symbols=ignore-all -o app"
    ));
    let bare = numbers(&scratch.kernels("report k.cubin"));
    assert_eq!(
        (&bare[0][2], &bare[0][5]["store_bytes"], &bare[0][5]["exact"]),
        (&json!(80), &json!(440), &json!(true))
    );
    let inputs = "none.fatbin speed.fatbin size.fatbin build/k.o build/libk.a build/libk.so build/app build";
    for input in inputs.split(' ') {
        assert_eq!(numbers(&scratch.kernels(&format!("report --no-cache {input}"))), bare, "{input}");
    }
    let object = std::fs::File::open(scratch.path("build/k.o")).unwrap();
    assert_eq!(numbers(&crate::common::kernels(scratch.sasscope("report -").stdin(object))), bare);
}

#[test]
#[ignore = "needs the CUDA tools"]
fn separate_compilation_shows_each_function_once() {
    let scratch = Scratch::new();
    scratch.shell(&format!(
        "nvcc -arch=sm_90 -rdc=true -cubin control.cu -o k.cubin; nvlink -arch=sm_90 k.cubin -o linked.cubin
         mkdir build; nvcc -arch=sm_90 -rdc=true -c control.cu -o build/a.o; {MAIN}; cd build
         nvcc -arch=sm_90 -dlink --cudadevrt=none a.o -o link.o
         c++ ../main.o a.o link.o -Wl,--unresolved-symbols=ignore-all -o app"
    ));
    let report = |input: &str| {
        let mut numbers = numbers(&scratch.kernels(&format!("report --no-cache {input}")));
        numbers.sort_by_key(|kernel| kernel[0].to_string());
        numbers
    };
    let (unlinked, linked) = (report("k.cubin"), report("linked.cubin"));
    assert!(unlinked.iter().any(|kernel| kernel[0] == "_Z6polishff"));
    assert_eq!(report("build/a.o"), unlinked);
    assert_eq!((report("build/app"), report("build")), (linked.clone(), linked));
}

#[test]
#[ignore = "needs the CUDA tools"]
fn architectures_keep_their_suffixes() {
    let scratch = Scratch::new();
    let targets = ["80", "90a", "100f", "120"];
    let flags = targets.map(|sm| format!("-gencode arch=compute_{sm},code=sm_{sm}")).join(" ");
    scratch.shell(&format!("nvcc {flags} -fatbin scale.cu -o k.fatbin; nvcc -arch=sm_100f -cubin scale.cu -o k.cubin"));
    let archs = |input| scratch.kernels(input).iter().map(|kernel| kernel["arch"].clone()).collect::<Vec<_>>();
    assert_eq!(archs("report k.fatbin"), targets.map(|sm| format!("sm_{sm}")));
    assert_eq!([archs("list --arch sm_90 k.fatbin"), archs("list k.cubin")], [["sm_90a"], ["sm_100f"]]);
}

#[test]
#[ignore = "needs the CUDA tools"]
fn concatenated_targets_read_like_separate_ones() {
    let scratch = Scratch::new();
    let targets =
        ["80", "90a", "100f", "120"].map(|sm| format!("-gencode arch=compute_{sm},code=[sm_{sm},compute_{sm}]"));
    let build = format!("nvcc {} -lineinfo -fatbin scale.cu", targets.join(" "));
    scratch.shell(&format!(
        "set -f; {build} -o apart; {build} --concat -o zstd; {build} --concat --compress-mode=speed -o lz4"
    ));
    let apart = numbers(&scratch.kernels("report apart"));
    assert_eq!(apart.len(), 4);
    for input in ["zstd", "lz4"] {
        let together = numbers(&scratch.kernels(&format!("report --no-cache {input}")));
        assert!(together.len() == 4 && apart.iter().all(|kernel| together.contains(kernel)), "{input}: {together:?}");
        assert!(scratch.sasscope(&format!("check {input} --max-registers 32")).output().unwrap().status.success());
    }
}

#[test]
fn clangs_unlinked_object_and_cupys_cache_open() {
    let scratch = Scratch::new();
    let root = env!("CARGO_MANIFEST_DIR");
    scratch.shell(&format!(
        "cp '{root}/tests/cases/clang_rdc.o' .; mkdir cache; (printf %040d 7; cat '{root}/samples/scale.cubin') >cache/k.cubin"
    ));
    for input in ["clang_rdc.o", "cache"] {
        let kernels = scratch.kernels(&format!("list {input}"));
        assert_eq!((kernels.len(), &kernels[0]["arch"]), (1, &json!("sm_90")), "{input}");
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn ptx_and_lto_objects_name_the_flag_that_gives_sass() {
    let scratch = Scratch::new();
    scratch.shell("nvcc -arch=compute_90 -c scale.cu -o ptx.o; nvcc -arch=lto_90 -dc scale.cu -o lto.o");
    for (input, words) in [("ptx.o", "only PTX"), ("lto.o", "only LTO IR")] {
        let output = scratch.sasscope(&format!("list {input}")).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(2) && message.contains(words) && message.contains("code=sm_90"),
            "{message}"
        );
        scratch.shell(&format!(
            "rm -rf build; mkdir build; cp {input} build; nvcc -arch=sm_90 -cubin scale.cu -o build/k.cubin"
        ));
        for (command, status) in [("list build", 0), ("check build --max-registers 32", 2)] {
            let output = scratch.sasscope(command).output().unwrap();
            let message = String::from_utf8(output.stderr).unwrap();
            assert!(output.status.code() == Some(status) && message.contains(words), "{command}: {message}");
        }
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn an_old_cubin_finds_the_toolkit_that_reads_it() {
    let scratch = Scratch::new();
    scratch.shell(
        r#"nvcc -arch=compute_75 -ptx control.cu -o - | sed 's/^.version.*/.version 8.4/; s/^.target.*/.target sm_60/' >k.ptx
           "$SASSCOPE_TEST_CUDA12/ptxas" -arch=sm_60 k.ptx -o k.cubin
           mkdir cuda12; ln -s "$SASSCOPE_TEST_CUDA12" cuda12/bin"#,
    );
    let kernels = crate::common::kernels(scratch.sasscope("report k.cubin").env("CUDA_HOME", scratch.path("cuda12")));
    let counts =
        |kernels: &[Value]| kernels.iter().map(|kernel| kernel["instruction_count"].clone()).collect::<Vec<_>>();
    assert_eq!(counts(&kernels), counts(&scratch.kernels("list k.cubin")));
    assert_eq!(
        (kernels.len(), &kernels[0]["arch"], &kernels[0]["spills"]["exact"]),
        (3, &json!("sm_60"), &json!(false))
    );
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_rebuild_disassembles_only_the_kernel_that_changed() {
    let scratch = Scratch::new();
    scratch.shell(
        r#"printf '#!/bin/sh\n[ "$1" = --version ] || echo "$3" >>asked\nexec nvdisasm "$@"\n' >logged; chmod +x logged
           for n in 1 2 3 4 5; do echo "__global__ void k$n(float* p) { *p = *p / p[$n] + $n; }"; done >five.cu"#,
    );
    let report = || {
        scratch.shell("nvcc -arch=sm_90 -lineinfo -cubin five.cu; : >asked");
        let mut command = scratch.sasscope("dump five.cubin");
        // Only whole cubins are asked for by kernel.
        command.env("SASSCOPE_NVDISASM", "./logged").env("SASSCOPE_WHOLE_CUBINS", "1");
        let kernels = crate::common::kernels(&mut command);
        (kernels, scratch.shell("cat asked").split([',', '\n']).count() - 1)
    };
    assert_eq!(report().1, 5);
    scratch.shell(r"sed -i 's/+ 3;/+ p[7] * p[8];\n/' five.cu");
    let (partly_cached, asked) = report();
    assert_eq!(asked, 1);
    assert!(partly_cached == scratch.kernels("dump --no-cache five.cubin"));

    scratch.shell("sed -i 's/+ 4;/+ p[9];/' five.cu; nvcc -arch=sm_90 -lineinfo -cubin five.cu");
    let by_word = scratch.kernels("dump five.cubin");
    assert!(report() == (by_word, 0), "what was decoded word by word is cached too");
}

#[test]
fn nvdisasm_is_looked_for_in_toolkits_and_python_packages() {
    let scratch = Scratch::new();
    let folders =
        "path home/bin conda/bin packages/triton/backends/nvidia/bin venv/lib/python3.12/site-packages/nvidia/cu13/bin";
    scratch.shell(&format!(
        r#"for folder in {folders}; do
             mkdir -p $folder; printf '#!/bin/sh\n[ "$1" != --version ] || echo %s >>found\nexit 1\n' $folder >$folder/nvdisasm
             chmod +x $folder/nvdisasm
           done"#
    ));
    let mut command = scratch.sasscope("report");
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/samples/scale.cubin")).env_clear().env("HOME", scratch.path(""));
    let variables = ["PATH", "CUDA_HOME", "CONDA_PREFIX", "PYTHONPATH", "VIRTUAL_ENV"];
    command
        .envs(variables.into_iter().zip(["path", "home", "conda", "packages", "venv"].map(|name| scratch.path(name))));
    command.output().unwrap();
    assert_eq!(scratch.shell("echo $(cat found)").trim(), folders);
}
