//! The column of control codes.

use super::{Listing, Role, Span, glyphs};

pub(super) const HEADER: &str = "wait   rd wr stall ";

impl Listing {
    pub(super) fn control_cells(&self, row: usize, out: &mut Vec<Span<'_>>) {
        let Some(code) = self.analysis.instruction(row).control() else {
            return out.push(Span::new(format!("{:1$}", "?", HEADER.len()), Role::Faint));
        };
        let cell = |number: Option<u8>, role| {
            number.map_or(Span::new(glyphs::DOT, Role::Faint), |number| Span::new(number.to_string(), role))
        };
        out.extend((0..6).map(|number| cell(code.waits().find(|&waited| waited == number), Role::Warning)));
        out.extend([Span::blank(2), cell(code.read, Role::Read), Span::blank(2), cell(code.write, Role::Written)]);
        let stall = format!(" {:3} {} ", code.stall, if code.yields { 'Y' } else { ' ' });
        out.push(Span::new(stall, if code.stall > 2 { Role::Plain } else { Role::Faint }));
    }
}
