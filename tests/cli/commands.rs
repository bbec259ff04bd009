//! `list`, `report` and `dump`, as a shell sees them.

use crate::common::Scratch;
use serde_json::json;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples");

/// What a command that must fail with status 2 prints on standard error.
fn failure(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn report_gives_the_figures_of_a_spilling_kernel() {
    let kernel = Scratch::new().kernels(&format!("report {SAMPLES}/sgemm_spills.sass")).remove(0);
    assert_eq!(
        (&kernel["name"], &kernel["arch"], &kernel["registers"]),
        (&json!("sgemm"), &json!("sm_90"), &json!(80))
    );
    assert_eq!((&kernel["instruction_count"], &kernel["peak"]["live"]), (&json!(1328), &json!(78)));
    let spills = &kernel["spills"];
    assert_eq!(
        (&spills["store_bytes"], &spills["load_bytes"], &spills["exact"]),
        (&json!(440), &json!(380), &json!(true))
    );
    assert_eq!((&kernel["occupancy"]["block_size"], &kernel["occupancy"]["blocks_per_sm"]), (&json!(256), &json!(3)));
}

#[test]
fn what_the_input_does_not_hold_is_null() {
    let scratch = Scratch::new();
    std::fs::write(scratch.path("bare.sass"), "/*0000*/ MOV R4, 0x1 ;\n/*0010*/ EXIT ;\n").unwrap();
    let kernel = scratch.kernels("report bare.sass").remove(0);
    assert!(["arch", "registers", "occupancy"].iter().all(|field| kernel[field].is_null()), "{kernel}");
    assert_eq!(kernel["spills"]["exact"], false);
}

#[test]
fn the_launch_flags_set_occupancy() {
    let blocks = |flags: &str| {
        Scratch::new().kernels(&format!("report {SAMPLES}/early_load.sass {flags}"))[0]["occupancy"].clone()
    };
    assert!(blocks("").is_null());
    assert_eq!(blocks("--block-size 128")["blocks_per_sm"], 5);
    assert_eq!(blocks("--block-size 128 --dynamic-shared 100000")["limited_by"], json!(["shared memory"]));
}

#[test]
fn dump_describes_each_instruction() {
    let kernel = Scratch::new().kernels(&format!("dump {SAMPLES}/scale.sass --grep LDG")).remove(0);
    let [load] = &kernel["instructions"].as_array().unwrap()[..] else { panic!("{kernel}") };
    assert_eq!((&load["reads"], &load["writes"]), (&json!(["R2", "R3", "UR4", "UR5"]), &json!(["R2"])));
    assert_eq!((&load["file"], &load["line"], &load["memory"]), (&json!("samples/scale.cu"), &json!(2), &json!(null)));
}

#[test]
fn text_is_plain_in_a_pipe_and_quiet_when_the_pipe_closes() {
    let program = env!("CARGO_BIN_EXE_sasscope");
    let scratch = Scratch::new();
    let head = scratch.shell(&format!("{program} dump --demo 2>errors | head -n 4; test ! -s errors"));
    assert!(head.starts_with("sgemm  id 9ee8b7\n") && !head.contains('\x1b'), "{head}");
    insta::assert_snapshot!(
        scratch.shell(&format!("cd {SAMPLES}; {program} report --demo; {program} dump scale.sass"))
    );
}

#[test]
fn each_mistake_says_what_to_do() {
    let scratch = Scratch::new();
    std::fs::write(scratch.path("notes.txt"), "Nothing but prose.\n").unwrap();
    for (arguments, words) in [
        ("report missing.cubin".to_owned(), ["missing.cubin", "path"]),
        ("report notes.txt".to_owned(), ["notes.txt", "cuobjdump"]),
        ("report --demo --kernel (".to_owned(), ["--kernel", "unclosed group"]),
        ("report --demo --kernel absent".to_owned(), ["absent", "--kernel"]),
        (format!("{SAMPLES}/scale.sass"), ["terminal", "dump"]),
    ] {
        let message = failure(&mut scratch.sasscope(&arguments));
        assert!(words.iter().all(|word| message.contains(word)), "{arguments}: {message}");
    }
    let message =
        failure(scratch.sasscope(&format!("report {SAMPLES}/scale.cubin")).env("SASSCOPE_NVDISASM", "absent"));
    assert!(message.contains("SASSCOPE_NVDISASM"), "{message}");
}

#[test]
fn explain_groups_every_live_register_by_its_line() {
    let scratch = Scratch::new();
    let kernel = scratch.kernels(&format!("explain {SAMPLES}/early_load.sass")).remove(0);
    let groups = kernel["groups"].as_array().unwrap();
    let sizes: Vec<usize> = groups.iter().map(|group| group["registers"].as_array().unwrap().len()).collect();
    assert_eq!(
        (&groups[0]["line"], sizes[0], sizes.iter().sum::<usize>(), &kernel["live"]),
        (&json!(11), 40, 87, &json!(87))
    );
    assert_eq!(kernel["findings"][0]["kind"], "idle_values");
    assert_eq!(scratch.kernels(&format!("explain {SAMPLES}/scale.sass --at 0x10"))[0]["live"], 2);
    assert!(failure(&mut scratch.sasscope(&format!("explain {SAMPLES}/scale.sass --at 0x11"))).contains("0x11"));
}

#[test]
#[ignore = "needs the CUDA tools"]
fn the_remedies_that_explain_suggests_work() {
    let scratch = Scratch::new();
    let explain = |build: &str| {
        scratch.shell(&format!("nvcc -cubin -lineinfo -arch=sm_90 {build} -o out.cubin"));
        scratch.kernels("explain out.cubin --kernel relax|float").remove(0)
    };
    assert!(!explain("early_load.cu -DLATE")["findings"].to_string().contains("idle_values"));
    let exact = explain("divide.cu -maxrregcount=64 -DSIZE=6");
    // The spills beside the calls are on slow paths, so the others rank first.
    assert_eq!([0, 1].map(|rank| &exact["findings"][rank]["kind"]), ["spills", "costly_call"]);
    assert!(exact["findings"][1]["remedy"].as_str().unwrap().contains("-prec-div=false"));
    let fast = explain("divide.cu -maxrregcount=64 -DSIZE=6 -prec-div=false");
    assert_eq!((&exact["spills"]["store_bytes"], &fast["spills"]["store_bytes"]), (&json!(100), &json!(24)));
}

#[test]
#[ignore = "needs the CUDA tools"]
fn spill_bytes_equal_what_ptxas_prints() {
    let scratch = Scratch::new();
    for build in ["sgemm.cu -DMIN_BLOCKS=2", "sgemm.cu -DMIN_BLOCKS=4", "mixed_local.cu", "mixed_local.cu -DTO_SHARED"]
    {
        let log = scratch.shell(&format!("nvcc -cubin -arch=sm_90 -Xptxas -v {build} -o out.cubin 2>&1"));
        let kernel = scratch.kernels("report out.cubin").remove(0);
        let spills = &kernel["spills"];
        let bytes = format!("{} bytes spill stores, {} bytes spill loads", spills["store_bytes"], spills["load_bytes"]);
        assert!(
            log.contains(&bytes) && log.contains(&format!("Used {} registers", kernel["registers"])),
            "{log}{kernel}"
        );
        assert_eq!(spills["shared_store_bytes"], if build.contains("SHARED") { 208 } else { 0 });
    }
}
