//! Putting spans into cells.

use crate::listing::{Look, Role, Span, glyphs};
use crate::tui::layout::Popup;
use crate::tui::scroll::Scroll;
use crate::tui::text::{self, Spans, span};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};
use ratatui::widgets::Clear;
use tui_input::Input;

fn style(look: Look, role: Role) -> Style {
    const EFFECTS: [(anstyle::Effects, Modifier); 4] = [
        (anstyle::Effects::DIMMED, Modifier::DIM),
        (anstyle::Effects::BOLD, Modifier::BOLD),
        (anstyle::Effects::INVERT, Modifier::REVERSED),
        (anstyle::Effects::UNDERLINE, Modifier::UNDERLINED),
    ];
    let wanted = look.style(role);
    let effects = EFFECTS.into_iter().filter(|(effect, _)| wanted.get_effects().contains(*effect));
    // Text drawn over a rule must not take on its look.
    let style = effects.fold(Style::reset(), |style, (_, modifier)| style.add_modifier(modifier));
    match wanted.get_fg_color() {
        Some(anstyle::Color::Ansi256(colour)) => style.fg(Color::Indexed(colour.0)),
        _ => style,
    }
}

pub struct Canvas<'a, 'frame> {
    pub frame: &'a mut Frame<'frame>,
    pub look: Look,
}

impl Canvas<'_, '_> {
    /// Writes on the first line of `area`. What does not fit ends in an ellipsis.
    pub fn line(&mut self, area: Rect, spans: &[Span<'_>]) {
        let area = area.intersection(self.frame.area());
        if area.is_empty() {
            return;
        }
        let buffer = self.frame.buffer_mut();
        let mut x = area.x;
        for span in spans {
            let text = self.look.text(&span.text);
            let room = usize::from(area.right() - x);
            (x, _) = buffer.set_stringn(x, area.y, &text, room, style(self.look, span.role));
            if text.len() > room && unicode_width::UnicodeWidthStr::width(text.trim_end()) > room {
                let ellipsis = self.look.text(glyphs::ELLIPSIS);
                buffer.set_string(area.right() - 1, area.y, ellipsis, style(self.look, Role::Faint));
                return;
            }
        }
    }

    pub fn lines<'s>(&mut self, area: Rect, lines: impl IntoIterator<Item = &'s Spans<'s>>) {
        area.rows().zip(lines).for_each(|(row, spans)| self.line(row, spans));
    }

    /// `right` is drawn only if both fit.
    pub fn ends(&mut self, area: Rect, left: &[Span<'_>], right: &[Span<'_>]) {
        self.line(area, left);
        let width = text::width(right);
        if text::width(left) + 1 + width <= usize::from(area.width) {
            self.line(Rect { x: area.right() - width as u16, width: width as u16, ..area }, right);
        }
    }

    /// A row of a list. The selected one gets a marker, and is inverted from cell `from` on: that shows on any
    /// background and without colour.
    pub fn item(&mut self, area: Rect, spans: &[Span<'_>], selected: bool, from: usize) {
        self.line(indent(area, 1), spans);
        if selected {
            self.highlight(area, glyphs::CURSOR, from);
        }
    }

    /// As [`Self::item`], in a list where a range can be marked. It has no `scroll` while it lacks the focus.
    pub fn markable(&mut self, area: Rect, spans: &[Span<'_>], scroll: Option<&Scroll>, index: usize, from: usize) {
        self.item(area, spans, scroll.is_some_and(|scroll| index == scroll.selected), from);
        if scroll.is_some_and(|scroll| index != scroll.selected && scroll.marked().contains(&index)) {
            self.highlight(area, glyphs::HEAVY_VERTICAL, from);
        }
    }

    fn highlight(&mut self, area: Rect, marker: &str, from: usize) {
        self.line(area, &[Span::new(marker, Role::Accent)]);
        for position in indent(area, from + 1).intersection(self.frame.area()).positions() {
            let cell = &mut self.frame.buffer_mut()[position];
            // Inverted, a fill would look like another.
            if !cell.modifier.contains(Modifier::REVERSED) && !glyphs::FILLS.contains(&cell.symbol()) {
                cell.set_fg(Color::Reset).modifier.insert(Modifier::REVERSED);
            }
        }
    }

    pub fn invert(&mut self, area: Rect) {
        self.frame.buffer_mut().set_style(area, Modifier::REVERSED);
    }

    /// Puts grey behind what is drawn in `area`.
    pub fn shade(&mut self, area: Rect) {
        if let Some(grey) = style(self.look, Role::Faint).fg {
            self.frame.buffer_mut().set_style(area, Style::new().bg(grey));
        }
    }

    pub fn embolden(&mut self, area: Rect) {
        self.frame.buffer_mut().set_style(area, Modifier::BOLD);
    }

    /// A text field after `label`, with the terminal's cursor in it, and `remark` after it.
    pub fn field(&mut self, area: Rect, label: &str, input: &Input, remark: Span<'_>, has_focus: bool) {
        let label = span(label, Role::Accent);
        let inner = indent(area, label.width());
        let hidden = input.visual_scroll(usize::from(inner.width.saturating_sub(1)));
        let value = span(input.value().chars().skip(hidden).collect::<String>(), Role::Plain);
        self.line(area, &[label, value, Span::blank(2), remark]);
        if has_focus && !inner.is_empty() {
            self.frame.set_cursor_position((indent(inner, input.visual_cursor().saturating_sub(hidden)).x, inner.y));
        }
    }

    /// Clears a box and frames it, with `title` in the top edge and `footer` in the bottom one.
    pub fn popup(&mut self, popup: &Popup, title: &str, footer: &str) {
        let area = popup.frame;
        self.frame.render_widget(Clear, area);
        let inside = usize::from(area.width.saturating_sub(2));
        for row in area.rows() {
            let [left, fill, right] = match row.y {
                y if y == area.y => [glyphs::ROUND_TOP_LEFT, glyphs::HORIZONTAL, glyphs::ROUND_TOP_RIGHT],
                y if y + 1 == area.bottom() => {
                    [glyphs::ROUND_BOTTOM_LEFT, glyphs::HORIZONTAL, glyphs::ROUND_BOTTOM_RIGHT]
                }
                _ => [glyphs::VERTICAL, " ", glyphs::VERTICAL],
            };
            self.line(row, &[span(format!("{left}{}{right}", fill.repeat(inside)), Role::Faint)]);
        }
        let edge = |y: u16| Rect { y, height: area.height.min(1), ..popup.inner };
        self.line(edge(area.y), &[span(format!(" {title} "), Role::Accent)]);
        if !footer.is_empty() {
            self.ends(edge(area.bottom().saturating_sub(1)), &[], &[span(format!(" {footer} "), Role::Faint)]);
        }
    }

    /// Paragraphs in the middle of `area`, for a state that has nothing else to show.
    pub fn placard(&mut self, area: Rect, paragraphs: &[(String, Role)]) {
        let width = usize::from(area.width.saturating_sub(4)).clamp(1, 90);
        let wrapped = paragraphs.iter().map(|(text, role)| text::wrap(text, *role, width));
        let lines = wrapped.collect::<Vec<_>>().join(&Vec::new());
        let above = usize::from(area.height).saturating_sub(lines.len()) / 2;
        for (row, line) in area.rows().skip(above).zip(&lines) {
            self.line(indent(row, usize::from(area.width).saturating_sub(text::width(line)) / 2), line);
        }
    }
}

/// `area` without its first `cells` columns.
pub fn indent(area: Rect, cells: usize) -> Rect {
    let cells = cells.min(area.width.into()) as u16;
    Rect { x: area.x + cells, width: area.width - cells, ..area }
}
