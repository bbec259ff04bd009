//! The Live tree, the stack, picking and the names column.

use super::*;
use ratatui::style::Modifier;
use std::fs;
use std::time::{Duration, SystemTime};

const KERNEL: &str = "\
__device__ float scale(float x) {
  float half = x * 0.5f;
  return half + lib::wrap(x);
}
__global__ void top(float* out) {
  float own = out[0];
  out[1] = scale(own) + own;
}
";

const LIBRARY: &str = "\
__device__ float inner(float y) {
  float hidden = y * y;
  return hidden + y;
}
__device__ float wrap(float y) { return inner(y); }
";

/// A kernel that inlines the user's `scale`, and through it a library's `wrap` and `inner`. Its own source is at `own`.
fn project(own: &str) -> (tempfile::TempDir, std::path::PathBuf) {
    let library = "cub/block/lib.cuh";
    let in_scale = |line| [(own, line), (own, 7)];
    let in_inner = |line| [(library, line), (library, 5), (own, 3), (own, 7)];
    let rows: [(&[(&str, u32)], &str); 8] = [
        (&[(own, 6)], "LDG.E R0, desc[UR4][R2.64]"),
        (&in_scale(2), "FMUL R4, R0, 0.5"),
        (&in_inner(2), "FMUL R5, R0, R0"),
        (&in_inner(3), "FADD R5, R5, R0"),
        (&in_scale(3), "FADD R4, R4, R5"),
        (&[(own, 7)], "FADD R0, R4, R0"),
        (&[(own, 7)], "STG.E desc[UR4][R2.64+0x4], R0"),
        (&[(own, 8)], "EXIT"),
    ];
    let mut listing = String::from("\t.target sm_90\n\t.section .text.top,\"ax\",@progbits\ntop:\n.text.top:\n");
    for (row, (chain, text)) in rows.into_iter().enumerate() {
        for (depth, (file, line)) in chain.iter().enumerate() {
            let caller = chain.get(depth + 1).map(|(file, line)| format!(" inlined at \"{file}\", line {line}"));
            listing += &format!("\t//## File \"{file}\", line {line}{}\n", caller.unwrap_or_default());
        }
        listing += &format!("        /*{:04x}*/ {text} ;\n", row * 16);
    }
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("cub/block")).unwrap();
    for (name, text) in [(own, KERNEL), (library, LIBRARY), ("top.sass", &listing)] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let path = folder.path().join("top.sass");
    (folder, path)
}

fn touch(path: &Path, seconds_ahead: u64) {
    let time = SystemTime::now() + Duration::from_secs(seconds_ahead);
    fs::File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

impl Explorer {
    /// The text of each run of inverted cells on the line that holds `text`.
    fn inverted_on(&self, text: &str) -> Vec<String> {
        let y = self.screen().lines().position(|line| line.contains(text)).unwrap();
        let cells = self.cells();
        let line = (0..self.size.width).map(|x| &cells[(x, y as u16)]);
        let marked = line.map(|cell| if cell.modifier.contains(Modifier::REVERSED) { cell.symbol() } else { " " });
        String::from_iter(marked).split_whitespace().map(str::to_owned).collect()
    }
}

#[test]
fn the_tree() {
    let (_folder, path) = project("top.cu");
    let screen = Explorer::open(&path, false).sized(80, 30).press("j j v Z").screen();
    let pane = screen.lines().skip_while(|line| !line.contains("[Live]")).skip(1).take(11);
    insta::assert_snapshot!(Vec::from_iter(pane).join("\n"));
}

#[test]
fn a_library_starts_folded_and_a_fold_holds_from_row_to_row() {
    let (_folder, path) = project("top.cu");
    let mut explorer = Explorer::open(&path, false).sized(80, 30);
    explorer.press("j j v").shows("▾ scale").shows("▸ wrap").shows("library  hidden 1").shows("Enter fold");
    explorer.press("j").shows("Enter unfold").press("enter").shows("▾ wrap › inner").lacks("library");
    explorer.press("k enter").shows("▸ scale").lacks("wrap");
    explorer.press("esc k v").shows("▸ scale");
    explorer.press("esc j Z").shows("▾ wrap › inner").press("Z").shows("▾ scale").shows("▸ wrap");
}

#[test]
fn a_kernel_that_is_all_a_librarys_starts_unfolded() {
    let (_folder, path) = project("cub/block/top.cuh");
    Explorer::open(&path, false).sized(80, 30).press("j j v").shows("▾ wrap › inner").shows("hidden");
}

#[test]
fn the_reason_for_no_names_is_given() {
    let (folder, path) = project("top.cu");
    let source = folder.path().join("top.cu");
    fs::remove_file(folder.path().join("cub/block/lib.cuh")).unwrap();
    let live = || Explorer::open(&path, false).sized(200, 40).press("v").screen();
    assert!(live().contains("some are lacking: lib.cuh was not found"), "{}", live());
    touch(&source, 60);
    assert!(live().contains("No names: top.cu is newer than the build") && !live().contains("writes"), "{}", live());
    fs::remove_file(&source).unwrap();
    assert!(live().contains("No names: top.cu was not found"), "{}", live());

    let (mut explorer, _path) = explore(&cuobjdump("k", &["MOV R2, 0x1", "STS [R2], R2", "EXIT"]), false);
    explorer.press("v").shows("▶0x0             1  MOV R2, 0x1").shows("Build with -lineinfo");
    explorer.press("esc 7").shows("have no names").lacks("writes");
}

#[test]
fn names_outlast_an_edit_and_follow_a_rebuild_to_the_same_code() {
    let (folder, path) = project("top.cu");
    let source = folder.path().join("top.cu");
    let mut explorer = Explorer::open(&path, false);
    fs::write(&source, KERNEL.replace("own", "mine")).unwrap();
    touch(&source, 60);
    explorer.press("v ctrl-r").shows(" own ").lacks("mine");
    touch(&path, 120);
    explorer.press("ctrl-r").shows(" mine ").lacks(" own ");
}

#[test]
fn the_stack_and_its_legend_read_without_colour() {
    let mut explorer = Explorer::sample("early_load");
    explorer.app.setup_mut().look.colour = false;
    explorer.press("H").shows("█ bias").shows("▒ cell").shows("inferred:");
    assert!(explorer.cursor_line().starts_with("▶ 87 █████▒▒▒▒┊"), "{}", explorer.cursor_line());
    explorer.app.setup_mut().look.ascii = true;
    explorer.shows("# bias").shows("o cell").shows("#####oooo:");
}

#[test]
fn a_picked_owner() {
    insta::assert_snapshot!(Explorer::sample("mixed_local").sized(160, 36).press("H v R").screen());
}

#[test]
fn picking_marks_an_owners_operands_and_escape_clears() {
    let (_folder, path) = project("top.cu");
    let mut explorer = Explorer::open(&path, false);
    explorer.press("R").shows("own: up to 1 register, 1 write (a), 4 reads (u)").shows("tracing own");
    assert_eq!(explorer.inverted_on("FMUL R5, R0, R0"), ["R0", "R0"]);
    // The result is another value, in the same register.
    assert_eq!(explorer.inverted_on("FADD R0, R4, R0"), ["R0"]);
    assert!(explorer.inverted_on("STG.E").is_empty());
    explorer.press("u").is_at(0x10).press("R").shows("tracing half").press("R").shows("tracing own");
    explorer.press("esc").lacks("tracing").lacks("held");
    assert!(explorer.inverted_on("FMUL R5, R0, R0").is_empty());
}

#[test]
fn a_picked_owner_has_its_spills_marked_and_carries_over_to_the_next_build() {
    let path = temporary_listing();
    fs::copy("samples/sgemm_spills.sass", &path).unwrap();
    let mut explorer = Explorer::open(&path, false);
    explorer.press("H v R").shows("tracing acc");
    fs::copy("samples/sgemm_fits.sass", &path).unwrap();
    explorer.press("ctrl-r").shows("126 regs").shows("tracing acc");

    let mut explorer = Explorer::sample("mixed_local").sized(100, 60);
    explorer.press("H v R esc f g").shows("tracing cell");
    let view = explorer.app.view().unwrap();
    let spills = &view.pick.as_ref().unwrap().presence().unwrap().spills;
    let marks = Vec::from_iter(view.lines[view.scroll.visible()].iter().skip(1).filter_map(|line| {
        let crate::listing::Line::Instruction(row) = *line else { return None };
        let inverted = explorer.inverted_on(&format!(" {} ", &view.address(row)[2..]));
        let is_marked = inverted.iter().any(|word| word == "spill" || word == "refill");
        (row != view.cursor()).then_some((is_marked, spills.contains(&row)))
    }));
    assert!(marks.contains(&(true, true)) && marks.contains(&(false, false)), "{marks:?}");
    assert!(marks.iter().all(|(is_marked, is_its)| is_marked == is_its), "{marks:?}");
}

#[test]
fn the_names_column_shows_where_there_is_room_or_on_request() {
    let mut explorer = Explorer::sample("sgemm_spills");
    explorer.press("H j").lacks("writes").press("7").shows("writes");
    assert!(explorer.cursor_line().ends_with(" acc"), "{}", explorer.screen());
    Explorer::sample("sgemm_spills").sized(200, 50).shows("writes").press("7").lacks("writes");
}

#[test]
fn the_demo_has_names() {
    let request = Request { demo: true, paths: vec!["nowhere".into()], ..Request::default() };
    let mut explorer = Explorer::start_on(request, false);
    explorer.finish_jobs();
    explorer.press("enter H").shows("█ acc");
    explorer.sized(100, 24).press("v").shows("accumulators  made in outer_product");
}
