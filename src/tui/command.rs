//! The one table of commands behind keymaps, help, the palette and docs/keys.md. Users' keymaps hold these names.

macro_rules! commands {
    ($($group:literal { $($variant:ident $name:literal $summary:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Command { $($($variant,)*)* }

        impl Command {
            /// Every command, under its heading.
            pub const GROUPS: &[(&str, &[Self])] = &[$(($group, &[$(Self::$variant),*])),*];

            pub const fn name(self) -> &'static str {
                match self { $($(Self::$variant => $name,)*)* }
            }

            pub const fn summary(self) -> &'static str {
                match self { $($(Self::$variant => $summary,)*)* }
            }
        }
    };
}

commands! {
    "Pressure and spills" {
        Hottest "hottest" "Go to the hottest point",
        NextPeak "next-peak" "Next pressure peak",
        PreviousPeak "previous-peak" "Previous pressure peak",
        ListPeaks "list-peaks" "List the peaks, highest first",
        NextSpill "next-spill" "Next spill or refill",
        PreviousSpill "previous-spill" "Previous spill or refill",
        NextRelated "next-related" "A spill's other end; a note's next use",
    }
    "Panes" {
        ShowFindings "show-findings" "Explain this kernel's pressure",
        ShowLive "show-live" "What is live here, and why",
        ShowOccupancy "show-occupancy" "Occupancy, and its next step",
        Describe "describe" "What this instruction does, and back",
        NextPane "next-pane" "Focus the notes, source or listing",
        NextTab "next-tab" "Next tab of notes",
        PreviousTab "previous-tab" "Previous tab of notes",
        LargerBlock "larger-block" "Larger block size, for occupancy",
        SmallerBlock "smaller-block" "Smaller block size",
        SetBlockSize "set-block-size" "Type a block size",
        ToggleSidePane "toggle-side-pane" "Show or hide the panes",
    }
    "Source" {
        ShowSource "show-source" "Go to this row's source line, and back",
        NextFrame "next-frame" "Show the line that this was inlined at",
        TogglePtx "toggle-ptx" "Source, or the embedded PTX",
        Edit "edit" "Open the line in $EDITOR",
    }
    "Control flow" {
        NextBranch "next-branch" "Next branch",
        PreviousBranch "previous-branch" "Previous branch",
        NextCall "next-call" "Next call",
        PreviousCall "previous-call" "Previous call",
        Follow "follow" "Follow a branch, call, note or line",
        Back "back" "Back to before the last jump",
        Forward "forward" "Forward again",
        WhoJumpsHere "who-jumps-here" "List what jumps to this block",
        FollowWait "follow-wait" "Go to what this row waits for",
        GoTo "go-to" "Go to a source line, address or label",
    }
    "Builds" {
        Diff "diff" "Diff side by side, and back",
        NextChange "next-change" "Next change from the baseline",
        PreviousChange "previous-change" "Previous change",
        Builds "builds" "List the builds seen",
        PinBaseline "pin-baseline" "Pin this build as the baseline, or unpin",
        Sweep "sweep" "Compile at each register cap",
    }
    "Search and filter" {
        Search "search" "Search by regex",
        NextMatch "next-match" "Next match",
        PreviousMatch "previous-match" "Previous match",
        FilterSpills "filter-spills" "Show only spills, and back",
        ChooseFilter "choose-filter" "Choose a filter",
        FilterRegex "filter-regex" "Show only rows that match a regex",
        MoreContext "more-context" "More rows around filtered ones",
        LessContext "less-context" "Fewer rows around filtered ones",
    }
    "One register" {
        PickRegister "pick-register" "Trace this row's next register",
        NextWrite "next-write" "Next write of the traced value",
        PreviousWrite "previous-write" "Previous write",
        NextRead "next-read" "Next read of the traced value",
        PreviousRead "previous-read" "Previous read",
    }
    "Columns" {
        ToggleLanes "toggle-lanes" "Heat bar, or a lane per register",
        ToggleUniform "toggle-uniform" "Uniform register count",
        TogglePredicates "toggle-predicates" "Predicate columns",
        ToggleLineColumn "toggle-line-column" "Source line column",
        ToggleControl "toggle-control" "Control codes: waits and stalls",
    }
    "Copying" {
        Copy "copy" "Copy this row, or the marked ones",
        Mark "mark" "Start marking rows, or stop",
        CopyAll "copy-all" "Copy all of the listing, pane or diff",
    }
    "Moving" {
        Down "down" "Down",
        Up "up" "Up",
        PageDown "page-down" "Down a page",
        PageUp "page-up" "Up a page",
        HalfPageDown "half-page-down" "Down half a page",
        HalfPageUp "half-page-up" "Up half a page",
        First "first" "First row",
        Last "last" "Last row",
        ScrollLeft "scroll-left" "Scroll the lanes or text left",
        ScrollRight "scroll-right" "Scroll the lanes or text right",
        Center "center" "Centre the cursor's row",
    }
    "General" {
        Kernels "kernels" "Kernel picker",
        Sort "sort" "Change the picker's order",
        NextKernel "next-kernel" "Next kernel",
        PreviousKernel "previous-kernel" "Previous kernel",
        Reload "reload" "Read the input again",
        Messages "messages" "Errors, warnings and caveats",
        Palette "palette" "Find and run a command by name",
        Help "help" "Help",
        Accept "accept" "Accept a choice or a prompt",
        Cancel "cancel" "Close, or clear trace, search, filter",
        Quit "quit" "Quit",
    }
}

impl Command {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::GROUPS.iter().flat_map(|(_, commands)| commands.iter().copied())
    }

    /// How many lines this moves by in a list that shows `page` of them, if it is a move.
    pub fn step(self, page: usize) -> Option<isize> {
        let page = page.max(2) as isize;
        Some(match self {
            Self::Down => 1,
            Self::Up => -1,
            Self::PageDown => page - 1,
            Self::PageUp => 1 - page,
            Self::HalfPageDown => page / 2,
            Self::HalfPageUp => -page / 2,
            Self::First => isize::MIN,
            Self::Last => isize::MAX,
            _ => return None,
        })
    }
}
