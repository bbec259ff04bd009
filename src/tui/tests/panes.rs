use super::*;
use crossterm::event::MouseButton;

const CLICK: MouseEventKind = MouseEventKind::Down(MouseButton::Left);

impl Explorer {
    fn cursor(&self) -> usize {
        self.app.view().unwrap().cursor()
    }

    fn click_on(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        let found =
            screen.lines().enumerate().find_map(|(y, line)| Some((line[..line.find(text)?].chars().count(), y)));
        let (x, y) = found.unwrap_or_else(|| panic!("no {text:?} on:\n{screen}"));
        self.mouse(CLICK, x as u16, y as u16)
    }
}

/// A kernel of `k.cu`, with a function of `k.cuh` inlined into its second line.
fn inlined() -> (Explorer, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let listing = "\tcode for sm_90\n\t\tFunction : k\n\
        //## File \"/moved/k.cu\", line 1\n/*0000*/ MOV R4, 0x1 ;\n\
        //## File \"/moved/k.cuh\", line 1 inlined at \"/moved/k.cu\", line 2\n//## File \"/moved/k.cu\", line 2\n\
        /*0010*/ FMUL R4, R4, R4 ;\n/*0020*/ STS [RZ], R4 ;\n\
        //## File \"/moved/gone.cu\", line 9\n/*0030*/ EXIT ;\n/*0040*/ BRA 0x40 ;\n\t\t..........\n";
    for (name, text) in
        [("k.cu", "float x = 1;\nsquare(x);\n// end\n"), ("k.cuh", "return x * x;\n"), ("k.sass", listing)]
    {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    (Explorer::open(&folder.path().join("k.sass"), false), folder)
}

#[test]
fn a_narrow_source_pane_draws_a_kernel_with_no_spills() {
    for width in (100..200).step_by(10) {
        Explorer::sample("early_load").sized(width, 40).press("6 l").shows("early_load.cu");
    }
}

#[test]
fn a_wide_screen_says_why_before_any_key() {
    insta::assert_snapshot!(Explorer::sample("sgemm_spills").sized(200, 50).press("H").screen());
}

#[test]
fn a_narrow_screen_opens_panes_on_demand() {
    let mut explorer = Explorer::sample("early_load");
    explorer.lacks("Findings").press("e").shows("[Findings]").shows("early_load.cu:11");
    explorer.press("right").shows("[Live]").press("tab").lacks("[Live]").shows("__global__");
    explorer.press("esc").shows("__global__").press("esc").lacks("__global__");
}

#[test]
fn a_live_group_leads_to_its_definition_and_next_use() {
    let mut explorer = Explorer::sample("early_load").sized(200, 50);
    let peak = explorer.press("H v").cursor();
    let note = explorer.app.panes().selected_note().unwrap().clone();
    assert_eq!(Some(explorer.press("enter").cursor()), note.row);
    assert_eq!(explorer.press("x").cursor(), note.related[0]);
    assert_eq!(explorer.press("backspace backspace").cursor(), peak);
    assert_eq!(explorer.app.panes().selected_note(), Some(&note));
    assert_ne!(explorer.press("esc g").app.panes().selected_note(), Some(&note));
}

#[test]
fn a_source_line_leads_to_its_instructions() {
    let (mut explorer, _folder) = inlined();
    explorer.press("l").shows("1► float x = 1;").press("j enter").is_at(0x10).shows("Instruction 1 of 2 from line 2");
    explorer.shows("2► square(x);").press("enter").is_at(0x20).press("j enter").shows("No instruction comes from");
    explorer.press("backspace backspace").is_at(0).shows("1► float x = 1;");
}

#[test]
fn the_inline_chain_is_stepped_through_and_edited() {
    let (mut explorer, folder) = inlined();
    explorer.press("j L").shows("[k.cuh:1] ← k.cu:2").shows("return x * x;");
    explorer.press("L").shows("k.cuh:1 ← [k.cu:2]").press("j").shows("2► square(x);").press("E");
    assert_eq!(explorer.edited, Some((folder.path().join("k.cu"), 2)));
    explorer.press("L").shows("return x * x;");
}

#[test]
fn source_that_is_missing_or_newer_says_so() {
    let (mut explorer, folder) = inlined();
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(9);
    explorer.press("l").lacks("edited since");
    std::fs::File::open(folder.path().join("k.cu")).unwrap().set_modified(later).unwrap();
    explorer.press("l l").shows("edited since the build").press("l j j j").shows("--source-root");
    explorer.press("t").shows("no embedded PTX");
    explore(&cuobjdump("k", &["EXIT"]), false).0.press("l").shows("-lineinfo");
}

#[test]
fn a_spill_and_its_reloads_are_one_key_apart() {
    let mut explorer = Explorer::sample("sgemm_spills");
    explorer.press("x").shows("Not a spill");
    let store = explorer.press("s").cursor();
    let rows = explorer.app.view().unwrap().study.insight.story_at(store).unwrap().rows();
    for &row in rows[1..].iter().chain([&store]) {
        assert_eq!(explorer.press("x").shows("of this spilled value").cursor(), row);
    }
}

#[test]
fn the_block_size_changes_occupancy() {
    let mut explorer = Explorer::sample("sgemm_spills");
    explorer.shows("3 blocks/SM").press("= '128' enter").shows("6 blocks/SM").shows("built for 256");
    explorer.press("-").shows("96 threads per block: 8 blocks").press("= '2000' enter").shows("1 to 1024");
    explorer.press("esc = enter").shows("3 blocks/SM");
}

#[test]
fn a_bar_crosses_the_line_only_over_the_target() {
    let mut explorer = Explorer::sample("sgemm_spills");
    assert_eq!(explorer.app.view().unwrap().listing.target, Some(62));
    assert!(explorer.cursor_line().contains("┊ "));
    assert!(explorer.press("H").cursor_line().contains("█┊▒"));
}

#[test]
fn a_setmaxnreg_region_is_measured_against_its_own_budget() {
    let mut explorer = Explorer::sample("warp_roles");
    explorer.press("H").shows("budget 232");
    let listing = &explorer.app.view().unwrap().listing;
    assert!((0..listing.analysis.rows.len()).any(|row| listing.budget_at(row) == 40));
}

#[test]
fn the_mouse_picks_tabs_and_lines() {
    let mut explorer = Explorer::sample("scale").sized(200, 50);
    explorer.click_on("Occupancy").shows("[Occupancy]").click_on("Row").shows("[Row]");
    let peak = explorer.app.view().unwrap().analysis().peaks[0].row;
    assert_eq!(explorer.click_on("reads").click_on("no loop").cursor(), 0);
    assert_eq!(explorer.click_on("no loop").cursor(), peak);
    assert_eq!(explorer.mouse(CLICK, 30, 10).app.focus(), crate::tui::focus::Focus::Listing);
}

#[test]
fn a_debug_build_names_the_traced_variable() {
    use crate::sass::{Holding, Reg, Variables};
    let mut explorer = explore(&cuobjdump("k", &["MOV R4, 0x1", "STS [RZ], R4", "EXIT"]), false).0.sized(200, 50);
    let holding = Holding { reg: Reg::parse("R4").unwrap(), addresses: 0..0x20, name: "total".into(), depth: 0 };
    let listing = &mut explorer.app.view_mut().unwrap().listing;
    let mut analysis = crate::analysis::Analysis::of(listing.analysis.kernel.clone());
    analysis.kernel.code.variables = Variables::new(vec![holding]);
    listing.analysis = analysis.into();
    explorer.press("r").shows("R4 (total) is live").press("j").shows("tracing R4 (total)");
    explorer.press("[").shows("R4: total");
}

#[test]
fn a_large_kernels_notes_come_from_a_job_and_a_late_one_is_ignored() {
    let instructions = [vec!["FMUL R4, R4, R4"; 10_001], vec!["EXIT"]].concat();
    let (mut explorer, _path) = explore(&cuobjdump("k", &instructions), false);
    explorer.press_only("e [ [ [");
    explorer.shows("[Calls]").shows("Analysing").run_job(0);
    explorer.shows("Analysing").finish_jobs();
    explorer.lacks("Analysing").press("e").shows("[Findings]").lacks("Analysing");
}

#[test]
fn the_palette_finds_the_occupancy_tab() {
    Explorer::sample("sgemm_spills").press(": 'show-occ' enter").shows("[Occupancy]").shows("3 blocks of 256 threads");
}

#[test]
fn the_first_screen_has_the_findings_and_whole_source_lines() {
    let line = "for (int i = 0; i < WIDTH; ++i) bias[i] = weights[i * 256 + threadIdx.x];";
    let long_line = "// The peak is in the loop, but its cause is not: `bias` is loaded early and sits idle across it.";
    Explorer::sample("early_load")
        .sized(200, 50)
        .shows("[Findings]  Live   Spills")
        .shows(line)
        .press("7")
        .shows(long_line);
}

#[test]
fn every_predicate_has_a_column_at_80_by_24_beside_long_instructions() {
    let long = |file: &str, number: u32| {
        format!("{}ISETP.GE.U32.AND.EX {file}P{number}, {file}PT, {file}R14, 0x12345678, {file}PT, {file}P0", file)
    };
    let mut rows = Vec::from_iter((0..7).flat_map(|number| [long("", number), long("U", number)]));
    rows.extend(["@!P6 BRA 0x0".to_owned(), "EXIT".to_owned()]);
    let rows = Vec::from_iter(rows.iter().map(String::as_str));
    explore(&cuobjdump("k", &rows), false).0.shows("P0123456 UP0123456 addr").shows("ISETP.GE.U32.AND.EX P0, PT");
}
