//! The one table of commands behind keymaps, help, the palette and docs/keys.md. Users' keymaps hold these names.

use super::action::{Action, Browse, Clip, Compare, Dialog, General, Inspect, Jump, Move};

macro_rules! commands {
    ($($group:literal { $($owner:ident::$variant:ident $name:literal $summary:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Command { $($($variant,)*)* }

        impl Command {
            /// Every command, under its heading.
            pub const GROUPS: &[(&str, &[Self])] = &[$(($group, &[$(Self::$variant),*])),*];

            pub const fn name(self) -> &'static str {
                match self { $($(Self::$variant => $name,)*)* }
            }

            pub const fn action(self) -> Action {
                match self { $($(Self::$variant => Action::$owner($owner::$variant),)*)* }
            }

            pub const fn summary(self) -> &'static str {
                match self { $($(Self::$variant => $summary,)*)* }
            }
        }
    };
}

commands! {
    "Pressure and spills" {
        Jump::Hottest "hottest" "Go to the hottest point",
        Jump::NextPeak "next-peak" "Next pressure peak",
        Jump::PreviousPeak "previous-peak" "Previous pressure peak",
        Jump::ListPeaks "list-peaks" "List the peaks, highest first",
        Jump::NextSpill "next-spill" "Next spill or refill",
        Jump::PreviousSpill "previous-spill" "Previous spill or refill",
        Inspect::NextRelated "next-related" "A spill's other end; a note's next use",
    }
    "Panes" {
        Inspect::ShowFindings "show-findings" "Explain this kernel's pressure",
        Inspect::ShowLive "show-live" "What is live here, and why",
        Inspect::ToggleFolds "toggle-folds" "Unfold every function in Live, and back",
        Inspect::ShowOccupancy "show-occupancy" "Occupancy, and its next step",
        Inspect::Describe "describe" "What this instruction does, and back",
        Inspect::NextPane "next-pane" "Focus the notes, source or listing",
        Inspect::NextTab "next-tab" "Next tab of notes",
        Inspect::PreviousTab "previous-tab" "Previous tab of notes",
        Inspect::LargerBlock "larger-block" "Larger block size, for occupancy",
        Inspect::SmallerBlock "smaller-block" "Smaller block size",
        Inspect::SetBlockSize "set-block-size" "Type a block size",
        Inspect::ToggleSidePane "toggle-side-pane" "Show or hide the panes",
    }
    "Source" {
        Inspect::ShowSource "show-source" "Go to this row's source line, and back",
        Inspect::NextFrame "next-frame" "Show the line that this was inlined at",
        Inspect::TogglePtx "toggle-ptx" "Source, or the embedded PTX",
        Inspect::Edit "edit" "Open the line in $EDITOR",
    }
    "Control flow" {
        Jump::NextBranch "next-branch" "Next branch",
        Jump::PreviousBranch "previous-branch" "Previous branch",
        Jump::NextCall "next-call" "Next call",
        Jump::PreviousCall "previous-call" "Previous call",
        Browse::Follow "follow" "Follow a branch, call, note or line",
        Jump::Back "back" "Back to before the last jump",
        Jump::Forward "forward" "Forward again",
        Browse::WhoJumpsHere "who-jumps-here" "List what jumps to this block",
        Browse::FollowWait "follow-wait" "Go to what this row waits for",
        Jump::GoTo "go-to" "Go to a source line, address or label",
    }
    "Builds" {
        Compare::Diff "diff" "Diff side by side, and back",
        Compare::NextChange "next-change" "Next change from the baseline",
        Compare::PreviousChange "previous-change" "Previous change",
        Compare::Builds "builds" "List the builds seen",
        Compare::PinBaseline "pin-baseline" "Pin this build as the baseline, or unpin",
        Compare::Sweep "sweep" "Compile at each register cap",
        Compare::Try "try" "Try fixes, and list those that help",
        Compare::SavePatch "save-patch" "In that list, save a patch to a new file",
    }
    "Search and filter" {
        Jump::Search "search" "Search by regex",
        Jump::NextMatch "next-match" "Next match",
        Jump::PreviousMatch "previous-match" "Previous match",
        Browse::FilterSpills "filter-spills" "Show only spills, and back",
        Browse::ChooseFilter "choose-filter" "Choose a filter",
        Browse::FilterRegex "filter-regex" "Show only rows that match a regex",
        Browse::MoreContext "more-context" "More rows around filtered ones",
        Browse::LessContext "less-context" "Fewer rows around filtered ones",
    }
    "One register or variable" {
        Browse::PickRegister "pick-register" "Trace this row's next register",
        Browse::PickOwner "pick-owner" "Trace a variable of this row or note",
        Browse::NextWrite "next-write" "Next write of the traced value",
        Browse::PreviousWrite "previous-write" "Previous write",
        Browse::NextRead "next-read" "Next read of the traced value",
        Browse::PreviousRead "previous-read" "Previous read",
    }
    "Columns" {
        Browse::ToggleLanes "toggle-lanes" "Pressure bar, or a lane per register",
        Browse::ToggleUniform "toggle-uniform" "Uniform register count",
        Browse::TogglePredicates "toggle-predicates" "Predicate columns",
        Browse::ToggleLineColumn "toggle-line-column" "Source line column",
        Browse::ToggleControl "toggle-control" "Control codes: waits and stalls",
        Browse::ToggleNames "toggle-names" "Names of what each row writes",
    }
    "Copying" {
        Clip::Copy "copy" "Copy this row, or the marked ones",
        Clip::Mark "mark" "Start marking rows, or stop",
        Clip::CopyAll "copy-all" "Copy all of the listing, pane or diff",
    }
    "Moving" {
        Move::Down "down" "Down",
        Move::Up "up" "Up",
        Move::PageDown "page-down" "Down a page",
        Move::PageUp "page-up" "Up a page",
        Move::HalfPageDown "half-page-down" "Down half a page",
        Move::HalfPageUp "half-page-up" "Up half a page",
        Move::First "first" "First row",
        Move::Last "last" "Last row",
        Browse::ScrollLeft "scroll-left" "Scroll the lanes or text left",
        Browse::ScrollRight "scroll-right" "Scroll the lanes or text right",
        Browse::Center "center" "Centre the cursor's row",
    }
    "General" {
        General::Kernels "kernels" "Kernel picker",
        Dialog::Sort "sort" "Change the picker's order",
        General::NextKernel "next-kernel" "Next kernel",
        General::PreviousKernel "previous-kernel" "Previous kernel",
        General::Reload "reload" "Read the input again",
        General::Messages "messages" "Errors, warnings and caveats",
        General::Palette "palette" "Find and run a command by name",
        General::Help "help" "Help",
        Browse::Accept "accept" "Accept a choice or a prompt",
        Dialog::Cancel "cancel" "Close, or clear trace, search, filter",
        General::Quit "quit" "Quit",
    }
}

impl Command {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::GROUPS.iter().flat_map(|(_, commands)| commands.iter().copied())
    }

    /// Whether it closes a menu, a page or the palette.
    pub const fn closes_overlay(self) -> bool {
        matches!(self, Self::Accept | Self::Cancel | Self::Quit | Self::Back | Self::Help | Self::Messages)
    }

    /// How many lines this moves by in a list that shows `page` of them, if it is a move.
    pub fn step(self, page: usize) -> Option<isize> {
        if let Action::Move(movement) = self.action() { Some(movement.lines(page)) } else { None }
    }
}
