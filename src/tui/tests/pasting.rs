use super::*;

impl Explorer {
    fn paste(&mut self, text: &str) -> &mut Self {
        self.send(Message::Input(Event::Paste(text.to_owned())));
        self.finish_jobs();
        self
    }
}

#[test]
fn a_paste_is_never_run_as_keys() {
    let mut explorer = Explorer::sample("scale");
    explorer.paste("jjsqrt\r\x03").is_at(0).shows("press / and paste again");
    explorer.press("?").paste("q").shows("Pasted text needs a prompt");
    assert!(!explorer.has_quit);
}

#[test]
fn a_paste_goes_in_at_the_cursor_as_one_line() {
    let mut explorer = Explorer::sample("scale");
    explorer.press("/ 'ET' left").paste("XI\r\n").shows(" /EXIT").lacks("Found on");
    assert!(explorer.cursor_line().contains("EXIT"));
    explorer.press("esc /").paste("a\r\nb\tc\x1b").shows(" /a b c  no match");
    explorer.press("esc @").paste("0x20\n").is_at(0).press("enter").is_at(0x20);
    explorer.press(":").paste("quit\r").shows("> quit");
    assert!(!explorer.has_quit);
}

#[test]
fn a_paste_filters_the_picker() {
    let (mut explorer, _path) = explore(&["qkv", "alpha"].map(|name| cuobjdump(name, &["EXIT"])).concat(), false);
    explorer.shows("alpha").paste("qkv\n").lacks("alpha").lacks("EXIT").press("enter").shows("EXIT");
    assert!(!explorer.has_quit);
}
