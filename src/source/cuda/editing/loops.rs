//! `#pragma unroll`.

use super::{Edit, Editable, covers, descendants};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unrolling {
    Full,
    By(u32),
}

impl std::fmt::Display for Unrolling {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Full => f.write_str("#pragma unroll"),
            Self::By(times) => write!(f, "#pragma unroll {times}"),
        }
    }
}

/// A loop that starts a line, so that a pragma can stand before it.
pub struct SourceLoop {
    pub line: u32,
    start: usize,
    line_start: usize,
}

impl Editable {
    /// Outermost first.
    pub fn loops_around(&self, line: u32) -> Vec<SourceLoop> {
        let Some(tree) = self.function_at(line).and_then(|function| self.body(function)) else { return Vec::new() };
        let nodes = descendants(tree.root_node()).into_iter();
        let loops = nodes.filter(|&node| is_loop(node) && covers(node, line) && !node.has_error());
        let describe = |node: tree_sitter::Node| {
            let start = node.start_byte();
            Some(SourceLoop {
                line: node.start_position().row as u32 + 1,
                start,
                line_start: self.own_line_start(start)?,
            })
        };
        loops.filter_map(describe).collect()
    }

    /// `None` if it is so already.
    pub fn unroll(&self, target: &SourceLoop, unrolling: Unrolling) -> Option<Edit> {
        let pragma = unrolling.to_string();
        let is_unroll = |range: &std::ops::Range<usize>| self.text[range.clone()].contains("unroll");
        let Some(old) = self.directives_before(target.start).map(|it| it.range.clone()).rfind(is_unroll) else {
            return Some(Edit::insert(target.line_start, pragma + self.newline()));
        };
        let line = &self.text[old.clone()];
        let range = old.start + line.find('#')?..old.start + line.trim_end().len();
        (self.text[range.clone()] != pragma).then_some(Edit { range, text: pragma })
    }
}

pub fn is_loop(node: tree_sitter::Node) -> bool {
    matches!(node.kind(), "for_statement" | "for_range_loop" | "while_statement" | "do_statement")
}
