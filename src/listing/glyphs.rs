//! Every non-ASCII character that sasscope draws. Each is one cell wide.

pub const VERTICAL: &str = "│";
pub const HORIZONTAL: &str = "─";
pub const TOP_LEFT: &str = "┌";
pub const BOTTOM_LEFT: &str = "└";
pub const TEE_RIGHT: &str = "├";
pub const CROSS: &str = "┼";
pub const ROUND_TOP_LEFT: &str = "╭";
pub const ROUND_TOP_RIGHT: &str = "╮";
pub const ROUND_BOTTOM_LEFT: &str = "╰";
pub const ROUND_BOTTOM_RIGHT: &str = "╯";
pub const HEAVY_VERTICAL: &str = "┃";
pub const HEAVY_HORIZONTAL: &str = "━";
pub const HEAVY_TOP_LEFT: &str = "┏";
pub const DASHED_VERTICAL: &str = "┊";
pub const DASHED_HORIZONTAL: &str = "┈";
pub const FROM: &str = "←";
pub const ARROW_HEAD: &str = "►";
pub const UP: &str = "↑";
pub const DOWN: &str = "↓";
pub const TO: &str = "→";
pub const CURSOR: &str = "▶";
pub const POINTER: &str = "▲";
pub const DOT: &str = "·";
pub const BULLET: &str = "●";
pub const SPOT: &str = "•";
pub const SQUARE: &str = "■";
pub const FULL: &str = "█";
pub const DARK_SHADE: &str = "▓";
pub const MEDIUM_SHADE: &str = "▒";
pub const LIGHT_SHADE: &str = "░";
pub const HATCH: &str = "╱";
pub const FOLDED: &str = "▸";
pub const UNFOLDED: &str = "▾";
pub const BETTER: &str = "✓";
pub const WORSE: &str = "✗";
pub const AT_MOST: &str = "≤";
pub const EARLIER: &str = "‹";
pub const LATER: &str = "›";
pub const ELLIPSIS: &str = "…";
/// Stands in for a character that could drive the terminal.
pub const REPLACEMENT: char = '\u{fffd}';

/// A cell filled from the left, by eighths.
pub const BAR: [&str; 9] = [" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"];
/// A cell filled from the bottom, by eighths.
pub const COLUMN: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

pub const FILLS: [&str; 4] = [FULL, MEDIUM_SHADE, DARK_SHADE, LIGHT_SHADE];

/// What stands for a glyph under `--ascii`. Those in columns and charts keep their one cell.
pub(super) const fn ascii(glyph: char) -> Option<&'static str> {
    Some(match glyph {
        '│' => "|",
        '─' | '┈' | '▏' | '▎' | '▍' => "-",
        '━' | '▌' | '▋' | '▊' => "=",
        '┃' | '┏' | '■' | '▉' | '▇' | '█' => "#",
        '┌' | '└' | '├' | '┼' | '╭' | '╮' | '╰' | '╯' => "+",
        '▁' | '▂' => "_",
        '·' | '░' | '▃' | '▄' => ".",
        '┊' | '▅' | '▆' => ":",
        '▓' => "%",
        '▒' => "o",
        '╱' => "/",
        '►' | '▸' | '▶' | '›' => ">",
        '‹' => "<",
        '↑' | '▲' => "^",
        '↓' | '▾' => "v",
        '●' | '•' => "*",
        '…' => "~",
        REPLACEMENT => "?",
        '→' => "->",
        '←' => "<-",
        '≤' => "<=",
        '✓' => "ok",
        '✗' => "!!",
        _ => return None,
    })
}
