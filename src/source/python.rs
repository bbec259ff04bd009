//! Python functions, which is to say Triton kernels, as [`Definition`]s.

use super::syntax::{
    Action, Body, BodyId, Callable, Definition, Expr, MAX_NESTING, Number, Statement, Storage, Variable, VariableId,
    children, lines_of, parse,
};
use std::ops::RangeInclusive;
use tree_sitter::Node;

/// The innermost `def` around a line. Indentation finds it, so that a long file costs no more than a short one.
pub fn function_lines(lines: &[Box<str>], line: u32) -> Option<RangeInclusive<u32>> {
    let indent = |text: &str| {
        let code = text.trim_start();
        (!code.is_empty() && !code.starts_with(['#', ')'])).then_some(text.len() - code.len())
    };
    let at = (line as usize).checked_sub(1).filter(|&at| at < lines.len())?;
    let mut least = usize::MAX;
    let mut first = None;
    for index in (0..=at).rev() {
        let Some(depth) = indent(&lines[index]).filter(|&depth| depth < least) else { continue };
        least = depth;
        if lines[index].trim_start().starts_with("def ") {
            first = Some(index);
            break;
        }
    }
    let first = first?;
    let is_outside = |&index: &usize| indent(&lines[index]).is_some_and(|depth| depth <= least);
    let end = (at + 1..lines.len()).find(is_outside).unwrap_or(lines.len());
    Some(first as u32 + 1..=end as u32)
}

pub fn definition(lines: &[Box<str>], range: RangeInclusive<u32>) -> Option<Definition> {
    let text = lines[*range.start() as usize - 1..*range.end() as usize].join("\n");
    let tree = parse(&text, &tree_sitter_python::LANGUAGE.into())?;
    let function = children(tree.root_node()).into_iter().find(|node| node.kind() == "function_definition")?;
    let mut lowering = Lowering { text: &text, first_line: *range.start(), definition: Definition::default() };
    let name = lowering.text(function.child_by_field_name("name")?).to_owned();
    let mut body = Body { callable: Callable::Named(name), ..Body::default() };
    for parameter in children(function.child_by_field_name("parameters")?) {
        body.parameters.push(lowering.declare(parameter.named_child(0).unwrap_or(parameter)));
    }
    lowering.definition.bodies.push(body);
    lowering.statement(function.child_by_field_name("body")?, 0);
    Some(lowering.definition)
}

struct Lowering<'a> {
    text: &'a str,
    first_line: u32,
    definition: Definition,
}

impl<'a> Lowering<'a> {
    fn text(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn find(&self, name: &str) -> Option<VariableId> {
        self.definition.variables.position(|variable| variable.name == name)
    }

    /// Any tensor can be one of pointers, and only `load` and `store` go through it.
    fn declare(&mut self, node: Node) -> VariableId {
        let name = self.text(node);
        self.find(name).unwrap_or_else(|| {
            self.definition.variables.push(Variable {
                name: name.to_owned(),
                line: *lines_of(node, self.first_line).start(),
                body: BodyId::new(0),
                storage: Storage::Pointer,
                number: Number::Unknown,
                is_pack: false,
                initial: None,
            })
        })
    }

    fn add(&mut self, node: Node, action: Action, targets: Vec<Expr>, value: Expr) {
        let lines = lines_of(node, self.first_line);
        self.definition.statements.push(Statement { lines, body: BodyId::new(0), action, targets, value });
    }

    fn statement(&mut self, node: Node, depth: usize) {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            _ if depth > MAX_NESTING => {}
            "ERROR" | "function_definition" => {}
            "assignment" | "augmented_assignment" if !node.has_error() => {
                let Some((left, right)) = field("left").zip(field("right")) else { return };
                let value = self.expr(right, depth);
                let targets = self.targets(left, depth);
                let action = if node.kind() == "assignment" { Action::Assign } else { Action::Update };
                match value {
                    Expr::Tuple(values) if values.len() == targets.len() => {
                        for (target, value) in targets.into_iter().zip(values) {
                            self.add(node, action, vec![target], value);
                        }
                    }
                    value => self.add(node, action, targets, value),
                }
            }
            "return_statement" => {
                let value = node.named_child(0).map_or(Expr::CONSTANT, |value| self.expr(value, depth));
                self.add(node, Action::Return, Vec::new(), value);
            }
            "for_statement" => {
                if let Some((left, right)) = field("left").zip(field("right")) {
                    let targets = self.targets(left, depth);
                    self.add(right, Action::Count, targets, self.expr(right, depth));
                }
                field("body").into_iter().for_each(|body| self.statement(body, depth + 1));
            }
            "call" => match self.expr(node, depth) {
                Expr::Call { callee, arguments } if callee.last_word() == Some("store") => {
                    let (place, rest) = self.place_and_rest(*callee, arguments);
                    self.add(node, Action::Assign, vec![Expr::element(place, Vec::new())], Expr::Computed(rest));
                }
                call => self.add(node, Action::Evaluate, Vec::new(), call),
            },
            _ => children(node).into_iter().for_each(|child| self.statement(child, depth + 1)),
        }
    }

    fn targets(&mut self, node: Node, depth: usize) -> Vec<Expr> {
        let is_list = matches!(node.kind(), "pattern_list" | "tuple_pattern" | "list_pattern");
        let mut targets = Vec::new();
        for target in if is_list { children(node) } else { vec![node] } {
            let is_name = target.kind() == "identifier";
            targets.push(if is_name { Expr::Variable(self.declare(target)) } else { self.expr(target, depth) });
        }
        targets
    }

    /// Parts `tl.load(pointer, …)` and `descriptor.load(…)` alike.
    fn place_and_rest(&self, callee: Expr, mut arguments: Vec<Expr>) -> (Expr, Vec<Expr>) {
        match callee {
            Expr::Member { of, .. } if matches!(*of, Expr::Variable(_)) => (*of, arguments),
            _ if arguments.is_empty() => (Expr::CONSTANT, arguments),
            _ => (arguments.remove(0), arguments),
        }
    }

    fn expr(&self, node: Node, depth: usize) -> Expr {
        let all = |node: Node| Vec::from_iter(children(node).into_iter().map(|child| self.expr(child, depth + 1)));
        let field = |name| node.child_by_field_name(name).map_or(Expr::CONSTANT, |part| self.expr(part, depth + 1));
        let word = |name| node.child_by_field_name(name).map_or("", |part| self.text(part));
        match node.kind() {
            _ if depth > MAX_NESTING => Expr::CONSTANT,
            "identifier" => {
                self.find(self.text(node)).map_or_else(|| Expr::Outer(self.text(node).to_owned()), Expr::Variable)
            }
            "attribute" => Expr::Member { of: Box::new(field("object")), name: word("attribute").to_owned() },
            "keyword_argument" => field("value"),
            "tuple" | "expression_list" => Expr::Tuple(all(node)),
            "parenthesized_expression" => all(node).pop().unwrap_or(Expr::CONSTANT),
            "binary_operator" if matches!(word("operator"), "+" | "-") => Expr::Offset(all(node)),
            "call" => {
                let callee = field("function");
                let arguments = node.child_by_field_name("arguments").map(all).unwrap_or_default();
                if callee.last_word() != Some("load") {
                    return Expr::Call { callee: Box::new(callee), arguments };
                }
                let (place, rest) = self.place_and_rest(callee, arguments);
                Expr::element(place, rest)
            }
            _ => Expr::Computed(all(node)),
        }
    }
}
