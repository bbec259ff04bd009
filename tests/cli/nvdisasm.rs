//! Freshly compiled kernels, held against the marks of the real `nvdisasm -lrm narrow`.

use crate::common::Scratch;
use serde_json::Value;
use std::collections::{BTreeSet, HashMap};

/// By kernel and address: each register that has a mark, and the mark.
type Marks = HashMap<(String, u64), Vec<(String, char)>>;

/// A lane's register number is written downwards through the header lines.
fn lanes(header: &[&str]) -> Vec<(usize, String)> {
    let (titles, mut lanes, mut start) = (header[0], Vec::new(), 0);
    for (title, last) in titles.split('|').zip(header[header.len() - 1].split('|')) {
        let prefix = title.trim().replace("GPR", "R").replace("PRED", "P");
        for x in last.find('#').map_or(0..0, |hash| start + hash + 1..start + title.len()) {
            let digits: String = header[1..].iter().map(|line| char::from(line.as_bytes()[x])).collect();
            lanes.extend(digits.trim().parse().map(|number: u32| (x, format!("{prefix}{number}"))));
        }
        start += title.len() + 1;
    }
    lanes
}

fn marks(listing: &str) -> Marks {
    let (mut marks, mut kernel, mut header, mut columns) = (Marks::new(), "", Vec::new(), Vec::new());
    for line in listing.lines() {
        if let Some((_, name)) = line.split_once("--- .text.") {
            (kernel, header, columns) = (name.split(' ').next().unwrap(), Vec::new(), Vec::new());
        }
        let Some((code, table)) = line.rsplit_once("// |") else { continue };
        if columns.is_empty() {
            header.push(table);
            columns = if table.contains('#') { lanes(&header) } else { Vec::new() };
        } else if let Some((address, _)) = code.trim().strip_prefix("/*").and_then(|rest| rest.split_once("*/")) {
            let row = columns.iter().map(|(x, name)| (name.clone(), char::from(table.as_bytes()[*x])));
            let address = u64::from_str_radix(address, 16).unwrap();
            marks.insert((kernel.to_owned(), address), row.filter(|(_, mark)| *mark != ' ').collect());
        }
    }
    marks
}

/// Where nvdisasm's marks are known to be wrong or incomplete; docs/liveness.md lists them.
fn is_comparable(text: &str, sm: u32) -> bool {
    let opcode = text.split(' ').find(|word| !word.starts_with('@')).unwrap().split('.').next().unwrap();
    let is_texture = ["TEX", "TLD", "TLD4", "TXD"].contains(&opcode);
    !(["CALL", "RET", "P2R", "R2P", "UP2UR", "UR2UP"].contains(&opcode) || (is_texture && sm >= 100))
}

/// nvdisasm does not always draw the highest uniform registers.
fn with_lanes<'a>(names: impl Iterator<Item = &'a str>) -> BTreeSet<&'a str> {
    names.filter(|name| name.strip_prefix("UR").is_none_or(|number| number.parse::<u32>().unwrap() < 63)).collect()
}

fn compare(target: &str, tools: &str) {
    let scratch = Scratch::new();
    let generator = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kernels/generate.py");
    let sm: u32 = target[3..].trim_end_matches('a').parse().unwrap();
    scratch.shell(&format!(
        "python3 {generator} {target} > opcodes.ptx
         for name in sgemm control divide; do
           nvcc -ptx -arch=sm_75 -DMIN_BLOCKS=3 -DSIZE=3 $name.cu -o - | sed 's/^.version.*/.version 8.4/; s/^.target.*/.target sm_70/; s/volatile.local/local/' > $name.ptx
         done
         for name in opcodes sgemm control divide; do {tools}ptxas -arch={target} $name.ptx -o $name.cubin; done"
    ));
    let mut compared = 0;
    for name in ["opcodes", "sgemm", "control", "divide"] {
        let theirs = marks(&scratch.shell(&format!("{tools}nvdisasm -c -lrm narrow {name}.cubin")));
        let nvdisasm = format!("{tools}nvdisasm");
        let mut dump = scratch.sasscope(&format!("dump {name}.cubin"));
        for kernel in crate::common::kernels(dump.envs((!tools.is_empty()).then_some(("SASSCOPE_NVDISASM", nvdisasm))))
        {
            compared += compare_kernel(&kernel, &theirs, sm);
        }
    }
    assert!(compared > 8000, "only {compared} instructions were compared");
}

fn compare_kernel(kernel: &Value, theirs: &Marks, sm: u32) -> usize {
    let rows = kernel["instructions"].as_array().unwrap();
    let text = |row: &Value| row["text"].as_str().unwrap().to_owned();
    let is_plain = rows.iter().all(|row| is_comparable(&text(row), sm));
    assert!(!kernel["approximate"].to_string().contains("unknown"), "{}", kernel["approximate"]);
    let (mut compared, mut above) = (0, 0);
    for row in rows.iter().filter(|row| is_comparable(&text(row), sm)) {
        let key = (kernel["name"].as_str().unwrap().to_owned(), row["address"].as_u64().unwrap());
        let Some(marks) = theirs.get(&key) else { continue };
        let marked =
            |kinds: &str| with_lanes(marks.iter().filter(|(_, mark)| kinds.contains(*mark)).map(|(name, _)| &**name));
        let ours = |field: &str| with_lanes(row[field].as_array().unwrap().iter().map(|name| name.as_str().unwrap()));
        assert_eq!((ours("reads"), ours("writes")), (marked("vx"), marked("^x")), "{key:?} {}", text(row));
        let their_count = marked("^vx:").iter().filter(|name| name.starts_with('R')).count() as u64;
        compared += 1;
        above += usize::from(is_plain && row["live"].as_u64().unwrap() > their_count);
    }
    // nvdisasm drops a few values that guarded instructions still need, so now and then it counts fewer.
    assert!(above * 10 <= compared, "{}: above nvdisasm on {above} of {compared} rows", kernel["name"]);
    compared
}

#[test]
#[ignore = "needs the CUDA tools"]
fn turing_to_hopper() {
    ["sm_75", "sm_86", "sm_90a"].into_iter().for_each(|target| compare(target, ""));
}

#[test]
#[ignore = "needs the CUDA tools"]
fn blackwell() {
    ["sm_100a", "sm_120a"].into_iter().for_each(|target| compare(target, ""));
}

#[test]
#[ignore = "needs the CUDA tools"]
fn volta_from_cuda_12() {
    compare("sm_70", &format!("{}/", std::env::var("SASSCOPE_TEST_CUDA12").unwrap()));
}

/// A stand-in notes each run, so that the test fails if every kernel falls back to its whole cubin.
#[test]
#[ignore = "needs the CUDA tools"]
fn decoding_each_word_once_gives_what_whole_cubins_give() {
    let scratch = Scratch::new();
    std::fs::write(scratch.path("script"), "#!/bin/sh\necho \"$*\" >> runs\nexec nvdisasm \"$@\"\n").unwrap();
    scratch.shell("install script noting; mkdir plain other; cat control.cu sgemm.cu mixed_local.cu > all.cu");
    for arch in ["sm_75", "sm_80", "sm_89", "sm_90a", "sm_100a", "sm_120", "sm_121"] {
        let folder = if arch.len() > "sm_89".len() { "plain" } else { "other" };
        scratch.shell(&format!("nvcc -cubin -lineinfo -arch={arch} all.cu -o {folder}/{arch}.cubin"));
    }
    scratch.shell("nvcc -cubin -arch=sm_90 -G control.cu -o other/debug.cubin");
    scratch.shell("nvcc -cubin -arch=sm_90 -rdc=true control.cu -o other/unlinked.cubin");
    let dump = |folder: &str, variable: &str| {
        let mut command = scratch.sasscope(&format!("dump --no-cache {folder}"));
        let output = command.env("SASSCOPE_NVDISASM", "./noting").env(variable, "1").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let by_word = dump("plain", "UNUSED");
    let runs = scratch.shell("cat runs");
    assert!(runs.contains("--binary SM90a") && !runs.contains("-fun"), "{runs}");
    assert!(by_word.contains("BRX") && by_word == dump("plain", "SASSCOPE_WHOLE_CUBINS"));
    assert!(dump("other", "UNUSED") == dump("other", "SASSCOPE_WHOLE_CUBINS"));
}
