//! The shortest boolean expression for a truth table of three inputs.

use std::sync::LazyLock;

/// Each input's own truth table. Applying a function to these gives that function's table.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];
/// An operand outweighs any number of negations.
const OPERAND_COST: u32 = 16;

/// The top of an expression. Its parts are named by their truth tables.
#[derive(Clone, Copy)]
enum Node {
    Input(usize),
    Not(u8),
    Binary(char, u8, u8),
}

/// By truth table: the fewest operands, and then the fewest negations.
static SHORTEST: LazyLock<[Node; 256]> = LazyLock::new(|| {
    let (mut nodes, mut costs) = ([Node::Input(0); 256], [u32::MAX; 256]);
    for (input, table) in INPUTS.into_iter().enumerate() {
        (nodes[usize::from(table)], costs[usize::from(table)]) = (Node::Input(input), OPERAND_COST);
    }
    // Dijkstra's method: the cheapest table that is left cannot get cheaper.
    let (mut open, mut settled): (Vec<u8>, Vec<u8>) = ((0..=255).collect(), Vec::new());
    while let Some(at) = (0..open.len()).min_by_key(|&at| costs[usize::from(open[at])]) {
        let new = open.remove(at);
        let cost = costs[usize::from(new)];
        let mut offers = vec![(!new, Node::Not(new), cost + 1)];
        for &old in &settled {
            let both = cost + costs[usize::from(old)];
            let results = [('&', old & new), ('|', old | new), ('^', old ^ new)];
            offers.extend(results.map(|(sign, table)| (table, Node::Binary(sign, old, new), both)));
        }
        for (table, node, cost) in offers {
            if cost < costs[usize::from(table)] {
                (nodes[usize::from(table)], costs[usize::from(table)]) = (node, cost);
            }
        }
        settled.push(new);
    }
    nodes
});

/// How to write one kind of value.
pub struct Notation {
    not: char,
    zero: &'static str,
    ones: &'static str,
}

pub const BITS: Notation = Notation { not: '~', zero: "0", ones: "0xffffffff" };
pub const TRUTHS: Notation = Notation { not: '!', zero: "false", ones: "true" };

impl Notation {
    /// `table` applied to these operands. Constants, negations and repeats among them are folded in.
    pub fn spell(&self, table: u8, operands: [&str; 3]) -> String {
        let names = operands.map(|operand| operand.trim_start_matches(self.not));
        let [a, b, c] = [0, 1, 2].map(|at| {
            let plain = match names[at] {
                "RZ" | "URZ" | "RZ.SIGN" | "URZ.SIGN" | "0x0" => 0,
                "PT" | "UPT" | "0xffffffff" => 0xff,
                name => INPUTS[names.iter().position(|&other| other == name).unwrap_or(at)],
            };
            if names[at] == operands[at] { plain } else { !plain }
        });
        let row = |bit: u8| (a >> bit & 1) << 2 | (b >> bit & 1) << 1 | c >> bit & 1;
        match (0..8).fold(0, |folded, bit| folded | (table >> row(bit) & 1) << bit) {
            0 => self.zero.to_owned(),
            0xff => self.ones.to_owned(),
            folded => self.write(folded, names, None).1,
        }
    }

    /// The first input that the expression names, and its text as a part of `outer`.
    fn write(&self, table: u8, names: [&str; 3], outer: Option<char>) -> (usize, String) {
        match SHORTEST[usize::from(table)] {
            Node::Input(input) => (input, names[input].to_owned()),
            Node::Not(inner) => {
                let (first, text) = self.write(inner, names, Some(self.not));
                (first, format!("{}{text}", self.not))
            }
            Node::Binary(sign, left, right) => {
                let mut parts = [left, right].map(|part| self.write(part, names, Some(sign)));
                parts.sort();
                let text = format!("{} {sign} {}", parts[0].1, parts[1].1);
                (parts[0].0, if outer.is_some_and(|outer| outer != sign) { format!("({text})") } else { text })
            }
        }
    }
}
