//! The declarations and statements in a C++ syntax tree.

use super::pattern;
use crate::source::syntax::{
    Action, Body, BodyId, Callable, Definition, Expr, MAX_NESTING, Number, Statement, Storage, Variable, VariableId,
    children, lines_of,
};
use regex::Regex;
use std::sync::LazyLock;
use tree_sitter::Node;

static FLOAT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^_*(float|double|half|nv_bfloat16|nv_bfloat162)\d?$"));
static INTEGER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(std::)?((unsigned|signed|long|short|int|char|bool|size_t|ptrdiff_t|u?int(\d+|ptr)_t|uint)\s*)+$")
});
static IN_MEMORY: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(__shared__|static|extern)\b"));

/// A longer `if` stays a branch.
const MAX_SELECTED: usize = 6;

pub struct Lowering<'a> {
    text: &'a str,
    first_line: u32,
    pub definition: Definition,
    /// Those in scope, the innermost last.
    visible: Vec<VariableId>,
    body: BodyId,
    pub depth: usize,
}

pub fn lower(root: Node, text: &str, first_line: u32, callable: Callable) -> Option<Definition> {
    let function = children(root).into_iter().find(|node| node.kind() == "function_definition")?;
    let definition = Definition { keeps_parameters: true, ..Definition::default() };
    let mut lowering = Lowering { text, first_line, definition, visible: Vec::new(), body: BodyId::new(0), depth: 0 };
    lowering.function(function, callable);
    Some(lowering.definition)
}

impl<'a> Lowering<'a> {
    pub fn text(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn find(&self, name: &str) -> Option<VariableId> {
        self.visible.iter().rev().copied().find(|&id| self.definition.variables[id].name == name)
    }

    /// What the parser had to guess at names nothing.
    pub fn add(&mut self, node: Node, action: Action, targets: Vec<Expr>, value: Expr) {
        let is_assembly = matches!(action, Action::Assembly | Action::WarpgroupMma | Action::WarpgroupCommit);
        if value != Expr::Lambda && (is_assembly || !is_garbled(node)) {
            let lines = lines_of(node, self.first_line);
            self.definition.statements.push(Statement { lines, body: self.body, action, targets, value });
        }
    }

    /// A function or a lambda.
    pub fn function(&mut self, node: Node, callable: Callable) {
        let body = self.definition.bodies.push(Body { callable, ..Body::default() });
        let outer_body = std::mem::replace(&mut self.body, body);
        let outer_count = self.visible.len();
        let list = node.child_by_field_name("declarator").and_then(|head| head.child_by_field_name("parameters"));
        for parameter in list.map(children).unwrap_or_default() {
            self.parameter(parameter);
        }
        let initialisers = children(node).into_iter().filter(|child| child.kind() == "field_initializer_list");
        for initialiser in initialisers.flat_map(children) {
            if let [member, .., value] = children(initialiser)[..] {
                let value = self.expr(value);
                self.add(initialiser, Action::Assign, vec![Expr::Outer(self.text(member).to_owned())], value);
            }
        }
        node.child_by_field_name("body").into_iter().for_each(|block| self.statement(block));
        self.visible.truncate(outer_count);
        self.body = outer_body;
    }

    fn parameter(&mut self, node: Node) {
        if node.kind() == "ERROR" || self.text(node) == "void" {
            return;
        }
        let declared = self.declare(node, node.child_by_field_name("declarator"), None);
        let Some(&id) = declared.first() else { return };
        let variable = &mut self.definition.variables[id];
        variable.is_pack = node.kind() == "variadic_parameter_declaration";
        if variable.storage == Storage::Array {
            variable.storage = Storage::Pointer;
        }
        let body = &mut self.definition.bodies[self.body];
        body.parameters.push(id);
        body.required += usize::from(node.kind() == "parameter_declaration");
    }

    /// One variable, or those of a structured binding.
    fn declare(&mut self, declaration: Node, declarator: Option<Node>, initial: Option<Expr>) -> Vec<VariableId> {
        let type_name = declaration.child_by_field_name("type").map_or("", |node| self.text(node));
        let mut storage = Storage::Value;
        let mut names = vec![None];
        let mut next = declarator;
        while let Some(node) = next {
            match node.kind() {
                "pointer_declarator" => storage = Storage::Pointer,
                "reference_declarator" => storage = Storage::Reference,
                "array_declarator" => storage = Storage::Array,
                "identifier" => names = vec![Some(node)],
                "structured_binding_declarator" => {
                    names = children(node).into_iter().map(Some).collect();
                    break;
                }
                _ => {}
            }
            next = node.child_by_field_name("declarator").or_else(|| children(node).pop());
        }
        let specifiers = declaration.start_byte()..declarator.map_or(declaration.end_byte(), |node| node.start_byte());
        if IN_MEMORY.is_match(self.text.get(specifiers).unwrap_or_default()) {
            storage = Storage::Memory;
        }
        let number = if storage == Storage::Pointer || INTEGER.is_match(type_name) {
            Number::Integer
        } else if FLOAT.is_match(type_name) {
            Number::Float
        } else {
            Number::Unknown
        };
        let mut declared = Vec::new();
        for name in names {
            declared.push(self.definition.variables.push(Variable {
                name: name.map_or("", |node| self.text(node)).to_owned(),
                line: *lines_of(name.unwrap_or(declaration), self.first_line).start(),
                body: self.body,
                storage,
                number,
                is_pack: false,
                initial: initial.clone(),
            }));
        }
        self.visible.extend(&declared);
        declared
    }

    fn declaration(&mut self, node: Node, action: Action) {
        let declarators = Vec::from_iter(node.children_by_field_name("declarator", &mut node.walk()));
        let is_alone = declarators.len() == 1;
        for declarator in declarators {
            let value = declarator.child_by_field_name("value").or_else(|| node.child_by_field_name("value"));
            // The parser takes `Tile t(a, b)` for a function.
            let value = value.or_else(|| declarator.child_by_field_name("parameters")).map(|value| self.expr(value));
            let inner = declarator.child_by_field_name("declarator").filter(|_| declarator.kind() == "init_declarator");
            let declared = self.declare(node, inner.or(Some(declarator)), value.clone());
            let is_object = declared.iter().all(|&id| self.definition.variables[id].number == Number::Unknown);
            // An object with no initialiser still runs its constructor.
            if let Some(value) = value.or_else(|| is_object.then_some(Expr::Tuple(Vec::new()))) {
                let targets = declared.into_iter().map(Expr::Variable).collect();
                self.add(if is_alone { node } else { declarator }, action, targets, value);
            }
        }
    }

    fn statement(&mut self, node: Node) {
        if self.depth > MAX_NESTING {
            return;
        }
        self.depth += 1;
        let outer_count = self.visible.len();
        match node.kind() {
            "declaration" => self.declaration(node, Action::Assign),
            "return_statement" => {
                let value = node.named_child(0).map_or(Expr::CONSTANT, |value| self.expr(value));
                self.add(node, Action::Return, Vec::new(), value);
            }
            "for_statement" => self.counting_loop(node),
            "if_statement" => self.conditional(node),
            "for_range_loop" => {
                let range = node.child_by_field_name("right").map(|range| Expr::element(self.expr(range), Vec::new()));
                self.declare(node, node.child_by_field_name("declarator"), range);
                node.child_by_field_name("body").into_iter().for_each(|body| self.statement(body));
            }
            "alias_declaration" | "type_definition" | "static_assert_declaration" | "struct_specifier" => {}
            kind if kind.ends_with("_expression") => self.evaluate(node),
            _ => children(node).into_iter().for_each(|child| self.statement(child)),
        }
        if matches!(node.kind(), "compound_statement" | "for_statement" | "for_range_loop") {
            self.visible.truncate(outer_count);
        }
        self.depth -= 1;
    }

    fn counting_loop(&mut self, node: Node) {
        let first = self.definition.statements.len();
        for part in ["initializer", "update"].into_iter().filter_map(|name| node.child_by_field_name(name)) {
            self.statement(part);
        }
        for statement in &mut self.definition.statements[first..] {
            if matches!(statement.action, Action::Assign | Action::Update) {
                statement.action = Action::Count;
            }
        }
        for part in ["condition", "body"].into_iter().filter_map(|name| node.child_by_field_name(name)) {
            self.statement(part);
        }
    }

    fn conditional(&mut self, node: Node) {
        let first = self.definition.statements.len();
        children(node).into_iter().for_each(|child| self.statement(child));
        let Some(condition) = node.child_by_field_name("condition") else { return };
        let lines = lines_of(condition, self.first_line);
        let inside = &self.definition.statements[first..];
        let assignments = inside.iter().filter(|each| matches!(each.action, Action::Assign | Action::Update));
        let selection = |each: &Statement| Statement {
            lines: lines.clone(),
            body: each.body,
            action: Action::Select,
            targets: each.targets.clone(),
            value: Expr::Choice(Vec::new()),
        };
        let is_short = inside.len() <= MAX_SELECTED;
        let selections = Vec::from_iter(assignments.filter(|each| is_short && each.lines != lines).map(selection));
        self.definition.statements.extend(selections);
    }

    /// An assignment adds its own statement.
    fn evaluate(&mut self, node: Node) {
        let value = self.expr(node);
        if !matches!(node.kind(), "assignment_expression" | "update_expression" | "gnu_asm_expression") {
            self.add(node, Action::Evaluate, Vec::new(), value);
        }
    }
}

/// Errors deeper down, as in template arguments, leave it clear what is written.
fn is_garbled(node: Node) -> bool {
    children(node).iter().any(Node::is_error)
}
