use super::*;
use crossterm::event::{KeyCode, MouseButton};

const CLICK: MouseEventKind = MouseEventKind::Down(MouseButton::Left);

fn small() -> Explorer {
    let code = [
        "MOV R0, 0x0",                      // 00
        "MOV R2, 0x1",                      // 10
        "IADD3 R0, R0, R2, RZ",             // 20
        "ISETP.LT.AND P0, PT, R0, 0x9, PT", // 30
        "@P0 BRA 0x20",                     // 40
        "MOV R4, 0x70",                     // 50
        "CALL.REL.NOINC 0xc0",              // 60
        "MOV R4, 0x90",                     // 70
        "CALL.REL.NOINC 0xc0",              // 80
        "@!P0 BRA 0x20",                    // 90
        "STS [R2], R0",                     // a0
        "EXIT",                             // b0
        "MOV R5, 0x0",                      // c0
        "RET.REL.NODEC R4 0x0",             // d0
    ];
    explore(&cuobjdump("small", &code), false).0
}

#[test]
fn moving_passes_over_labels_and_stops_at_the_ends() {
    small().press("k").is_at(0).press("j j").is_at(0x20).shows(".L_20:").press("k").is_at(0x10);
    small().press("G j").is_at(0xf0).shows("never runs").press("g").is_at(0);
}

#[test]
fn branches_and_calls_are_found_followed_and_retraced() {
    let mut explorer = small();
    explorer.press("b").is_at(0x40).press("b").is_at(0x90).press("b").is_at(0x40).shows("Continued from the top");
    explorer.press("enter").is_at(0x20).press("backspace").is_at(0x40).press(">").is_at(0x20);
    explorer.press("j J").shows("Jumps and calls to 0x0020").press("j enter").is_at(0x90);
    explorer.press("C").is_at(0x80).press("enter").is_at(0xc0).shows("sub_c0:");
    explorer.press("j enter").shows("Returns to").press("enter").is_at(0x70).press("enter").shows("Not a branch");
}

#[test]
fn go_to_takes_addresses_and_labels() {
    let mut explorer = small();
    explorer.press("@ '0x54' enter").is_at(0x50).press("@ 'L_20' enter").is_at(0x20).press("@ 'sub' enter").is_at(0xc0);
    explorer.press("@ 'fffff' enter").shows("the kernel ends at 0x00f0").press("esc").is_at(0xc0);
}

#[test]
fn search_is_incremental_and_can_be_abandoned() {
    let mut explorer = small();
    explorer
        .press("/ 'is'")
        .is_at(0x30)
        .press("'('")
        .shows("bad regex: unclosed group")
        .press("enter")
        .shows("bad regex");
    explorer.press("esc").is_at(0).press("n").shows("Press / to search first");
    explorer.press("/ 'call' enter").is_at(0x60).shows("Found on 2 rows").press("n").is_at(0x80).press("N").is_at(0x60);
    explorer.press("/ 'Call' enter").shows("No match for Call").is_at(0x60);
}

#[test]
fn filters_take_context_and_give_way_to_a_jump() {
    let mut explorer = small();
    explorer.press("& 'BRA.0x20' enter").is_at(0x40).lacks("ISETP").press("}").shows("ISETP").shows("····");
    explorer.press("{ enter").is_at(0x20).shows("The filter hid this row").shows("ISETP");
    explorer.press("f").shows("This kernel has no spills").press("j G s f").is_at(0x20).shows("ISETP");
    explorer.press("F j j j j enter").shows("only control flow").shows("EXIT").lacks("MOV");
}

#[test]
fn spill_filters_tell_stores_loads_and_arrays_apart() {
    let mut explorer = Explorer::sample("mixed_local");
    assert!(explorer.press("s").cursor_line().contains("spill "));
    explorer.press("F j enter").shows("STL").lacks("LDL").lacks("local  ");
    explorer.press("F j j enter").shows("refill").lacks("STL");
    let [spills, local] = ["F enter", "F j j j enter"].map(|keys| explorer.press(keys).app.view().unwrap().lines.len());
    assert_eq!(local - spills, 19);
}

#[test]
fn a_traced_register_leads_to_its_reads_and_writes() {
    let mut explorer = small();
    explorer.press("j r").shows("tracing R2").press("u").is_at(0x20).press("u").is_at(0xa0).press("a").is_at(0x10);
    explorer.press("j r").shows("tracing R0").press("r").shows("tracing R2").press("r").lacks("tracing");
}

#[test]
fn the_hottest_point_heads_the_list_of_peaks() {
    let mut explorer = Explorer::sample("sgemm_spills");
    let analysis = explorer.app.view().unwrap().analysis();
    let highest = analysis.rows.iter().map(|row| row.live).max().unwrap();
    let hottest = explorer.press("H").cursor_line();
    assert!(hottest.starts_with(&format!("▶{highest:3} ")), "{hottest}");
    assert_eq!(explorer.press("g T enter").cursor_line(), hottest);
    assert_ne!(explorer.press("p").cursor_line(), hottest);
    assert_eq!(explorer.press("P").cursor_line(), hottest);
}

#[test]
fn lanes_scroll_sideways_and_stop_at_the_last_register() {
    let mut explorer = Explorer::sample("sgemm_spills");
    explorer.press("1").shows(" R0      R8").press("right").shows(" R8      R16").lacks(" R0      R8");
    explorer.press(&["right"; 20].join(" ")).shows("R72").press(&["left"; 10].join(" ")).shows(" R0      R8");
}

#[test]
fn keys_that_arrive_within_one_frame_act_in_turn() {
    let mut explorer = Explorer::sample("sgemm_spills");
    for code in [KeyCode::Char('1'), KeyCode::Right] {
        explorer.app.update(Message::Input(Event::Key(code.into())));
    }
    explorer.settle();
    explorer.shows("live sp  R8 ");
}

#[test]
fn the_mouse_selects_follows_and_scrolls() {
    let mut explorer = small();
    let branch = explorer.screen().lines().position(|line| line.contains("@P0 BRA")).unwrap() as u16;
    explorer.mouse(CLICK, 40, branch).is_at(0x40).mouse(CLICK, 40, branch).is_at(0x20);
    explorer.mouse(MouseEventKind::ScrollDown, 0, 0).is_at(0x50).mouse(CLICK, 73, 1).is_at(0xd0);
}

#[test]
fn a_sequence_shows_what_can_follow() {
    let mut explorer = small();
    explorer.app.setup_mut().keymap = Keymap::load(Some("vim"), None).unwrap();
    explorer.press("G g").shows("g then").shows("d follow").press("g").is_at(0).press("?").shows("] s, s");
}

#[test]
fn an_instruction_that_is_cut_off_is_shown_whole_below() {
    let mut explorer = Explorer::sample("divide");
    explorer.press("'float' enter").lacks("slowpath").press("c").shows("_div_rn_noftz_f32_slowpath)");
}

fn three() -> Explorer {
    let wide = ["LDS.128 R4, [RZ]", "STS.128 [RZ], R4", "EXIT"];
    let kernels =
        [cuobjdump("_Z5alphav", &["EXIT"]), cuobjdump("_Z3qkvv", &["NOP", "EXIT"]), cuobjdump("_Z4widev", &wide)];
    explore(&kernels.concat(), false).0
}

#[test]
fn the_picker_matches_sorts_and_opens() {
    let mut explorer = three();
    explorer
        .shows("3 kernels")
        .press("'wde'")
        .lacks("alpha")
        .press("'zz'")
        .shows("No kernel matches")
        .press("enter esc");
    assert!(explorer.press("ctrl-s ctrl-s").cursor_line().contains("wide()"));
    explorer
        .press("enter")
        .shows("LDS.128")
        .press("o 'qkv' enter")
        .shows(" qkv()  sm_90")
        .press(", ,")
        .shows("LDS.128");
    assert!(!explorer.has_quit && three().press("j q").has_quit && three().press("'al' ctrl-c").has_quit);
}

#[test]
fn enter_waits_for_the_matches_of_a_fast_typist() {
    let mut explorer = three();
    explorer.press_only("'wide' enter");
    explorer.finish_jobs();
    explorer.shows("LDS.128");
}

#[test]
fn escape_codes_in_names_never_reach_the_screen() {
    let (mut explorer, _file) =
        explore(&(cuobjdump("a\x1b[2Jb", &["EXIT"]) + &cuobjdump("c\u{9b}d", &["EXIT"])), false);
    // Left in, they would be dropped when drawn, and the letters around them would close up.
    explorer.shows("[2Jb").lacks("a[2Jb").lacks(" cd ");
    explorer.press("enter").shows("[2Jb").lacks("a[2Jb").press(".").shows("EXIT").lacks(" cd ");
}

#[test]
fn giving_up_on_a_kernel_stops_its_job() {
    let mut explorer = three();
    explorer.press_only("enter");
    assert!(!explorer.shows("Analysing alpha").stopped.contains(&Kind::Open));
    explorer.press_only("esc");
    assert_eq!(explorer.stopped.last(), Some(&Kind::Open));
    // Its result may be on the way already.
    explorer.finish_jobs();
    explorer.shows("3 kernels").lacks("EXIT");
}

#[test]
fn the_picker_ranks_by_spills_before_anything_is_disassembled() {
    let paths = ["samples/scale.cubin", "samples/sgemm_spills.cubin"].map(Into::into).into();
    let mut explorer = Explorer::start_on(Request { paths, ..Request::default() }, false);
    explorer.run_job(0);
    explorer.press_only("ctrl-s ctrl-s ctrl-s");
    let screen = explorer.screen();
    assert!(screen.lines().nth(3).unwrap().contains("…       440/380"), "{screen}");
}
