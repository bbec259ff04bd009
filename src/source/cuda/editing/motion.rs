//! Moves the statement that loads a variable down to the variable's first use.

use super::loops::is_loop;
use super::{Edit, Editable, covers, descendants};
use crate::source::cuda::pattern;
use crate::source::syntax::children;
use regex::Regex;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;
use tree_sitter::Node;

/// Functions that take values and touch no memory but what they are handed to read.
static PURE: LazyLock<Regex> = LazyLock::new(|| {
    let math = "fma|fmin|fmax|fabs|sqrt|rsqrt|exp|exp2|log|log2|sin|cos|tan|tanh|pow|floor|ceil|fdivide|erf";
    pattern(&format!(r"^(_*({math})f?(_rn)?|min|max|abs|__ldg|make_\w+\d|float|int|double|unsigned|static_cast<.*>)$"))
});
static PLAIN_TYPE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^((unsigned|signed|long|short|u?int|char|bool|float|double|_*half|size_t|u?int\d+_t)\d?\s*)+$")
});

pub struct Motion {
    pub edits: Vec<Edit>,
    /// The line that it now comes before.
    pub before_line: u32,
    /// The parameters that were made `__restrict__`, because memory is written in between.
    pub restricted: Vec<String>,
    /// What it passes reads through the same pointer.
    pub shares_source: bool,
}

/// What a statement does, by the names in it.
#[derive(Default)]
struct Effects<'a> {
    mentioned: HashSet<&'a str>,
    declared: HashSet<&'a str>,
    /// Assigned to, or handed to a function that might.
    written: HashSet<&'a str>,
    /// Pointers that it reads or writes through.
    followed: HashSet<&'a str>,
    /// It writes memory, or may: barriers, assembly and unknown functions count.
    disturbs_memory: bool,
}

impl Editable {
    /// `variable` is loaded on `line`, in a kernel's own body.
    pub fn delay_load(&self, line: u32, variable: &str) -> Option<Motion> {
        let tree = self.body(self.kernel_at(line)?).filter(|tree| !tree.root_node().has_error())?;
        let nodes = descendants(tree.root_node());
        let locals = self.plain_locals(&nodes);
        let effects = |node: Node| self.effects(node, &locals);
        let declares_it = |block: &&Node| {
            let declarations = children(**block).into_iter().filter(|node| node.kind() == "declaration");
            covers(**block, line) && declarations.map(effects).any(|it| it.declared.contains(variable))
        };
        let statements = children(*nodes.iter().filter(|node| node.kind() == "compound_statement").rfind(declares_it)?);
        let position = statements.iter().position(|&node| covers(node, line))?;
        let (load, moved) = (statements[position], effects(statements[position]));
        let later = &statements[position + 1..];
        let (between, rest) =
            later.split_at(later.iter().position(|&node| effects(node).mentioned.contains(variable))?);

        let is_used_earlier = statements[..position]
            .iter()
            .map(|&node| effects(node))
            .any(|earlier| earlier.mentioned.contains(variable) && !earlier.declared.contains(variable));
        let outlives = |name: &&&str| load.kind() == "declaration" || !moved.declared.contains(*name);
        let sets_it_alone = moved.written.union(&moved.declared).filter(outlives).eq([&variable]);
        let passes_a_loop = between.iter().any(|&node| descendants(node).into_iter().any(is_loop));
        if !sets_it_alone || moved.disturbs_memory || is_used_earlier || !passes_a_loop {
            return None;
        }
        let inputs = &moved.mentioned - &moved.declared;
        let changes_inputs = |node: Node| {
            let other = effects(node);
            let shadows = node.kind() == "declaration" && !other.declared.is_disjoint(&inputs);
            shadows || other.written.iter().any(|name| inputs.contains(name) && !other.declared.contains(name))
        };
        if between.iter().copied().any(changes_inputs) {
            return None;
        }

        let from = self.whole_lines(load)?;
        let to = self.whole_lines(rest[0])?.start;
        if self.nesting(from.start) != self.nesting(to) {
            return None;
        }
        let mut motion = Motion {
            edits: vec![Edit { range: from.clone(), text: String::new() }, Edit::insert(to, &self.text[from])],
            before_line: rest[0].start_position().row as u32 + 1,
            restricted: Vec::new(),
            shares_source: between.iter().any(|&node| !effects(node).followed.is_disjoint(&moved.followed)),
        };
        if between.iter().any(|&node| effects(node).disturbs_memory) {
            self.rule_out_writes(line, &moved, &mut motion)?;
        }
        Some(motion)
    }

    /// No write can reach what a `const __restrict__` parameter points to.
    fn rule_out_writes(&self, line: u32, moved: &Effects, motion: &mut Motion) -> Option<()> {
        let parameters = self.parameters(line)?;
        let mut sources = Vec::from_iter(&moved.followed);
        sources.sort();
        for &name in Some(sources).filter(|sources| !sources.is_empty())? {
            let parameter = parameters.iter().find(|it| it.name == name && it.is_pointer && it.is_const)?;
            if !parameter.is_restricted {
                motion.edits.push(parameter.restrict(self));
                motion.restricted.push(name.to_owned());
            }
        }
        Some(())
    }

    /// With its pragmas, and with an `#if` that holds nothing else.
    fn whole_lines(&self, node: Node) -> Option<Range<usize>> {
        let mut start = self.own_line_start(node.start_byte())?;
        let mut end = node.end_byte() + self.code[node.end_byte()..].find('\n')? + 1;
        if !self.code[node.end_byte()..end].trim().is_empty() {
            return None;
        }
        let closer = self.directives.iter().find(|it| it.range.start == end && it.name == "endif");
        for directive in self.directives_before(node.start_byte()).rev() {
            if directive.name == "pragma" {
                start = directive.range.start;
                continue;
            }
            if let Some(closer) = closer.filter(|_| directive.name.starts_with("if")) {
                start = directive.range.start;
                end = closer.range.end;
            }
            break;
        }
        Some(start..end)
    }

    /// The start of each branch of an `#if` that a byte is in.
    fn nesting(&self, byte: usize) -> Vec<usize> {
        let mut open = Vec::new();
        for directive in self.directives.iter().filter(|it| it.is_conditional() && it.range.start < byte) {
            if !directive.name.starts_with("if") {
                open.pop();
            }
            if directive.name != "endif" {
                open.push(directive.range.start);
            }
        }
        open
    }

    /// Numbers and arrays of them that live in registers, unless the name is also used for something else.
    fn plain_locals(&self, nodes: &[Node]) -> HashSet<&str> {
        let (mut plain, mut others) = (HashSet::new(), HashSet::new());
        for &declaration in nodes.iter().filter(|node| node.kind() == "declaration") {
            let is_number =
                declaration.child_by_field_name("type").is_some_and(|it| PLAIN_TYPE.is_match(self.code_of(it)));
            let is_in_memory =
                ["__shared__", "static", "extern"].iter().any(|word| self.code_of(declaration).contains(word));
            for (name, is_indirect) in self.declared_by(declaration) {
                let names = if is_number && !is_in_memory && !is_indirect { &mut plain } else { &mut others };
                names.insert(name);
            }
        }
        &plain - &others
    }

    /// Each name, and whether it is a pointer or a reference.
    fn declared_by(&self, declaration: Node) -> Vec<(&str, bool)> {
        let mut names = Vec::new();
        for mut node in declaration.children_by_field_name("declarator", &mut declaration.walk()) {
            let mut is_indirect = false;
            while let Some(inner) = node.child_by_field_name("declarator").or_else(|| node.named_child(0)) {
                is_indirect |= matches!(node.kind(), "pointer_declarator" | "reference_declarator");
                node = inner;
            }
            names.push((self.code_of(node), is_indirect));
        }
        names
    }

    fn effects(&self, statement: Node, locals: &HashSet<&str>) -> Effects<'_> {
        let mut effects = Effects::default();
        let names_in =
            |node| descendants(node).into_iter().filter(|it| it.kind() == "identifier").map(|it| self.code_of(it));
        for node in descendants(statement) {
            let field = |name| node.child_by_field_name(name);
            match node.kind() {
                "identifier" => _ = effects.mentioned.insert(self.code_of(node)),
                "declaration" => effects.declared.extend(self.declared_by(node).into_iter().map(|(name, _)| name)),
                "assignment_expression" | "update_expression" => {
                    let target = field("left").or(field("argument")).map(|target| self.code_of(root(target)));
                    effects.disturbs_memory |= target.is_none_or(|name| !locals.contains(name));
                    effects.written.extend(target);
                }
                "pointer_expression" if self.code_of(node).starts_with('&') => {
                    effects.written.insert(self.code_of(root(node)));
                }
                "subscript_expression" | "pointer_expression" => {
                    effects.followed.extend(Some(self.code_of(root(node))).filter(|name| !locals.contains(name)));
                }
                "call_expression" if field("function").is_some_and(|name| PURE.is_match(self.code_of(name))) => {}
                "call_expression" | "gnu_asm_expression" | "goto_statement" | "labeled_statement" => {
                    effects.disturbs_memory = true;
                    effects.written.extend(names_in(node));
                }
                _ => {}
            }
        }
        effects
    }
}

/// `s` for `s.tile[i]` and `*(s + 1)`.
fn root(mut node: Node) -> Node {
    while let Some(inner) = ["argument", "left", "value"]
        .into_iter()
        .find_map(|name| node.child_by_field_name(name))
        .or_else(|| node.named_child(0))
    {
        node = inner;
    }
    node
}
