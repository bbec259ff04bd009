//! Which part of the screen takes the keys.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    Overlay,
    Picker,
    /// There is no kernel to show, or another is on its way to replace it.
    Waiting,
    Diff,
    Pane(Pane),
    Listing,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Notes,
    Source,
}
