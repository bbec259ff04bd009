//! The commands, sorted by the component that owns them. Each owner matches its own exhaustively, so a command that
//! nothing handles does not compile.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    General(General),
    Move(Move),
    Jump(Jump),
    Browse(Browse),
    Inspect(Inspect),
    Compare(Compare),
    Clip(Clip),
    Dialog(Dialog),
}

/// Works whatever is on the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum General {
    Quit,
    Help,
    Palette,
    Messages,
    Reload,
    Kernels,
    NextKernel,
    PreviousKernel,
}

/// Moves the selection of whichever list has the focus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Down,
    Up,
    PageDown,
    PageUp,
    HalfPageDown,
    HalfPageUp,
    First,
    Last,
}

/// Takes the listing's cursor somewhere, and so works in the diff too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    Hottest,
    NextPeak,
    PreviousPeak,
    ListPeaks,
    NextSpill,
    PreviousSpill,
    NextBranch,
    PreviousBranch,
    NextCall,
    PreviousCall,
    Back,
    Forward,
    GoTo,
    Search,
    NextMatch,
    PreviousMatch,
}

/// Needs the listing on the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Browse {
    Center,
    ScrollLeft,
    ScrollRight,
    Follow,
    Accept,
    WhoJumpsHere,
    FollowWait,
    FilterSpills,
    ChooseFilter,
    FilterRegex,
    MoreContext,
    LessContext,
    PickRegister,
    PickOwner,
    NextWrite,
    PreviousWrite,
    NextRead,
    PreviousRead,
    ToggleLanes,
    ToggleUniform,
    TogglePredicates,
    ToggleLineColumn,
    ToggleControl,
    ToggleNames,
}

/// The panes' commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inspect {
    NextRelated,
    ShowFindings,
    ShowLive,
    ToggleFolds,
    ShowOccupancy,
    Describe,
    NextPane,
    NextTab,
    PreviousTab,
    LargerBlock,
    SmallerBlock,
    SetBlockSize,
    ToggleSidePane,
    ShowSource,
    NextFrame,
    TogglePtx,
    Edit,
}

/// About the builds of the kernel in view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compare {
    Diff,
    NextChange,
    PreviousChange,
    Builds,
    PinBaseline,
    Sweep,
    Try,
    SavePatch,
}

/// Marks or copies in whichever list has the focus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clip {
    Copy,
    Mark,
    CopyAll,
}

/// Means something only while there is something open to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialog {
    Cancel,
    Sort,
}

impl Move {
    /// In a list that shows `page` lines.
    pub fn lines(self, page: usize) -> isize {
        let page = page.max(2) as isize;
        match self {
            Self::Down => 1,
            Self::Up => -1,
            Self::PageDown => page - 1,
            Self::PageUp => 1 - page,
            Self::HalfPageDown => page / 2,
            Self::HalfPageUp => -page / 2,
            Self::First => isize::MIN,
            Self::Last => isize::MAX,
        }
    }
}
