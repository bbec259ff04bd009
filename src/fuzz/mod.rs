//! What `fuzz/` feeds its bytes to: each parser, and everything that then uses the result.

#[cfg(test)]
mod tests;

use crate::analysis::{Analysis, Launch};
use crate::binary::fixtures::{Item, SCALE, archive, fatbin, object, windows};
use crate::binary::{self, Cubin, Unpacker};
use crate::check::{Budget, Counterpart, SourceReader, judge};
use crate::diff::first_difference;
use crate::explain::Explainer;
use crate::insight::diagnoses::Kind;
use crate::insight::{Insight, depot};
use crate::listing::{ColumnChoices, Filter, Listing};
use crate::load::Entry;
use crate::parse;
use crate::report::{self, Comparison, Dump, Explanation, Page, Summary, json};
use crate::sass::{Code, Kernel, Location};
use crate::source::{Editable, Frame, Lines, Made, Program, Trace, Unrolling, Verdict};
use crate::toolchain::compiler::{Outline, project};
use crate::workbench::Sides;
use clap::ValueEnum;
use std::sync::LazyLock;
use xxhash_rust::xxh3::xxh3_64;

/// Returns how many kernels, names, edits, stack objects or commands it found.
type Target = fn(&[u8]) -> usize;

/// Profiles go through the parser of listings, but from seeds of their own.
pub const TARGETS: [(&str, Target); 8] = [
    ("listing", listing),
    ("profile", listing),
    ("container", container),
    ("cubin", cubin),
    ("source", source),
    ("edits", edits),
    ("ptx", ptx),
    ("commands", commands),
];

/// Seeds for the `container` target.
pub fn containers() -> Vec<Vec<u8>> {
    let packed = fatbin(&[Item::Ptx, Item::Zstd(SCALE), Item::Lto, Item::Lz4(SCALE)]);
    let host = object(".nv_fatbin", &[&packed[..], &[0; 8], &packed].concat());
    let inner = archive(&[("packed.o", &object("__nv_relfatbin", &packed))]);
    let library = archive(&[("k.obj", &windows(false, &packed)), ("inner.a", &inner)]);
    vec![fatbin(&[Item::Raw(SCALE)]), windows(true, &packed), packed, host, library]
}

fn listing(bytes: &[u8]) -> usize {
    let kernels = parse::parse(bytes).expect("memory can be read").kernels;
    let count = kernels.len();
    show(kernels, bytes.len());
    count
}

fn container(bytes: &[u8]) -> usize {
    let mut unpacker = Unpacker::default();
    let list = |image: binary::Image| {
        let stored = &bytes[image.range.start as usize..image.range.end as usize];
        Some(Cubin::parse(unpacker.unpack(stored, &image).ok()?).ok()?.functions().ok()?.len())
    };
    binary::contents(bytes).images.into_iter().filter_map(list).sum()
}

/// The seeds' own disassembly stands in for nvdisasm.
fn cubin(bytes: &[u8]) -> usize {
    static PRINTED: LazyLock<Vec<Kernel>> = LazyLock::new(|| {
        let listings = [
            include_str!("../../samples/scale.sass"),
            include_str!("../../samples/sgemm_spills.sass"),
            include_str!("../../tests/debug/debug.sass"),
        ];
        let lines = listings.iter().flat_map(|text| text.lines()).filter(|line| !line.contains("//##"));
        parse::parse(Vec::from_iter(lines).join("\n").as_bytes()).expect("memory can be read").kernels
    });
    let Ok(cubin) = Cubin::parse(bytes) else { return 0 };
    let functions = cubin.functions().unwrap_or_default();
    let count = functions.len();
    let annotate = |function: binary::Function| {
        let printed = PRINTED.iter().find(|kernel| kernel.info.name == function.info.name).unwrap_or(&PRINTED[0]);
        let mut code =
            Code { instructions: printed.code.instructions.iter().take(24).cloned().collect(), ..Code::default() };
        cubin.annotate(function.section, &mut code);
        Kernel { info: function.info, code }
    };
    show(functions.into_iter().map(annotate).collect(), xxh3_64(bytes) as usize);
    count
}

/// As CUDA and as Python, with each line inlined into two later ones.
fn source(bytes: &[u8]) -> usize {
    let lines: Lines = String::from_utf8_lossy(bytes).lines().map(Box::from).collect();
    let count = lines.len() as u32;
    let program = Program::new(Box::new(move |_| Ok(lines.clone())));
    let mut named = 0;
    for (file, line) in ["k.cu", "k.py"].into_iter().flat_map(|file| (1..=count).map(move |line| (file, line))) {
        let frame = |line| Frame::outlived(&Location::new(file.into(), line, None));
        let trace = Trace::new(&program, [line, (line + count) / 2, count - 1].map(frame).into());
        trace.memory_read();
        program.batch_from(&file.into(), line);
        named += usize::from(matches!(trace.owner(Made::PRODUCT), Verdict::Variables(_)));
    }
    named
}

/// Every edit that a trial could ask for on every line, each of which must fit the text.
fn edits(bytes: &[u8]) -> usize {
    let text = String::from_utf8_lossy(bytes).into_owned();
    let lines = 1..=text.lines().count() as u32;
    let file = Editable::new(text.clone(), &lines.clone().step_by(2).collect());
    let mut edits = Vec::new();
    for (line, words) in lines.zip(text.lines()) {
        file.spells_limit(line);
        edits.extend(file.limit(line, "__maxnreg__(64)"));
        edits.extend(file.set_blocks(line, 2));
        edits.extend(file.set_inlining(line, "__noinline__"));
        edits.extend(file.open_with(line, "first();"));
        edits.extend(file.narrow_literals(line));
        for parameter in file.parameters(line).unwrap_or_default() {
            edits.extend([parameter.restrict(&file), parameter.make_grid_constant()]);
        }
        edits.extend(file.loops_around(line).iter().filter_map(|around| file.unroll(around, Unrolling::By(2))));
        let written = words.split_once(" = ").and_then(|(left, _)| left.rsplit(' ').next()?.split('[').next());
        edits.extend(written.and_then(|name| file.delay_load(line, name)).into_iter().flat_map(|motion| motion.edits));
    }
    edits.iter().for_each(|edit| assert!(text.get(edit.range.clone()).is_some(), "{edit:?}"));
    edits.len()
}

fn ptx(bytes: &[u8]) -> usize {
    Outline::of(bytes);
    let lines = Vec::from_iter(String::from_utf8_lossy(bytes).lines().map(Box::<str>::from));
    lines.iter().for_each(|line| _ = depot::names_its_space(line));
    let function = depot::function_around(&lines, lines.len().div_ceil(2).max(1));
    depot::Depot::read(&lines, function).map_or(0, |depot| depot.objects.len())
}

fn commands(bytes: &[u8]) -> usize {
    project::all_in(bytes).len()
}

/// Does what one command does, as doing them all would leave time for far fewer inputs.
fn show(kernels: Vec<Kernel>, choice: usize) {
    let (launch, page, filter) = (Launch::default(), Page { width: Some(100), ..Page::default() }, Filter::default());
    let mut earlier: Option<(Entry, Analysis)> = None;
    for kernel in kernels.into_iter().take(3) {
        let (entry, analysis) = (Entry::of(kernel.info.clone()), Analysis::of(kernel));
        let summary = Summary::of(&entry, &analysis, launch);
        match choice % 5 {
            0 => {
                let choices =
                    ColumnChoices { lanes_from: choice.is_multiple_of(2).then_some(0), ..ColumnChoices::default() };
                let insight = Insight::of(&analysis);
                let listing = Listing::of(analysis).with_owners(&insight);
                assert_is_plain(&report::listing_text(&summary, &listing, Some(&insight), &filter, choices, page));
            }
            1 => {
                let (insight, source) = (&Insight::of(&analysis), &|_: &_| Some("a[i] = b[i];".to_owned()));
                let explainer = Explainer { analysis: &analysis, insight, launch, source, width: 100, limit: 8 };
                let peak = analysis.peaks.first().map(|peak| peak.row).filter(|_| choice.is_multiple_of(2));
                let row = peak.unwrap_or(choice % analysis.rows.len());
                assert_is_plain(&report::explanation_text(&summary, &explainer, row, true, page));
                assert_is_plain(&json::text(&Explanation::of(summary, &explainer, row)).expect("JSON"));
            }
            2 => assert_is_plain(&json::text(&Dump::of(summary, &analysis, &filter)).expect("JSON")),
            3 => {
                let budget = Budget { max_registers: Some(8), min_occupancy: Some(99.0), ..Budget::default() };
                judge(
                    &analysis,
                    SourceReader { study: &|| Insight::of(&analysis), line: &|_| None },
                    budget,
                    Kind::value_variants(),
                    launch,
                    Some(&Counterpart::New { resembles: None, namesakes: [].into() }),
                );
                assert_writes_plain(|out| report::summary_table(&[summary]).write_text(out, page));
            }
            _ => {
                let old = earlier.as_ref().map_or((&entry, &analysis), |(entry, analysis)| (entry, analysis));
                first_difference(&old.1.kernel.code, &analysis.kernel.code);
                let comparison = Comparison::of(
                    &Sides { old: Some(old), new: Some((&entry, &analysis)), is_guess: false },
                    &crate::load::Sources::default(),
                    launch,
                    true,
                    page,
                );
                assert_writes_plain(|out| report::write_comparisons(out, comparison.as_slice(), page));
                earlier = Some((entry, analysis));
            }
        }
    }
}

fn assert_is_plain(text: &str) {
    assert!(!text.contains(|letter: char| letter.is_control() && letter != '\n'), "{text:?}");
}

fn assert_writes_plain(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) {
    let mut out = Vec::new();
    write(&mut out).expect("memory can be written");
    assert_is_plain(str::from_utf8(&out).expect("UTF-8"));
}
