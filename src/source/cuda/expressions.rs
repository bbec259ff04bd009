//! The expressions in a C++ syntax tree. Casts are left out, as they keep a value's owner.

use super::statements::Lowering;
use crate::source::syntax::{Action, Callable, Expr, MAX_NESTING, children};
use tree_sitter::Node;

const CASTS: [&str; 6] = ["static_cast", "reinterpret_cast", "const_cast", "bit_cast", "forward", "move"];

impl Lowering<'_> {
    pub fn expr(&mut self, node: Node) -> Expr {
        if self.depth > MAX_NESTING {
            return Expr::CONSTANT;
        }
        self.depth += 1;
        let expr = self.by_kind(node);
        self.depth -= 1;
        expr
    }

    fn all(&mut self, node: Option<Node>) -> Vec<Expr> {
        node.map(children).unwrap_or_default().into_iter().map(|child| self.expr(child)).collect()
    }

    fn field(&mut self, node: Node, name: &str) -> Expr {
        node.child_by_field_name(name).map_or(Expr::CONSTANT, |part| self.expr(part))
    }

    /// Without its namespace or template arguments.
    fn bare_name(&self, mut node: Node) -> String {
        while let Some(inner) = node.child_by_field_name("name").or_else(|| dependent(node)) {
            node = inner;
        }
        self.text(node).to_owned()
    }

    fn by_kind(&mut self, node: Node) -> Expr {
        let operator = node.child_by_field_name("operator").map_or("", |operator| self.text(operator));
        match node.kind() {
            "identifier" | "type_identifier" => {
                self.find(self.text(node)).map_or_else(|| Expr::Outer(self.text(node).to_owned()), Expr::Variable)
            }
            "qualified_identifier" | "template_function" => Expr::Outer(self.bare_name(node)),
            "this" => Expr::This,
            "subscript_expression" => {
                let of = self.field(node, "argument");
                Expr::element(of, self.all(node.child_by_field_name("indices")))
            }
            "pointer_expression" if operator == "&" => Expr::AddressOf(Box::new(self.field(node, "argument"))),
            "pointer_expression" => Expr::element(self.field(node, "argument"), Vec::new()),
            "field_expression" => {
                let object = self.field(node, "argument");
                let of = if operator == "->" { Expr::element(object, Vec::new()) } else { object };
                let name = node.child_by_field_name("field").map(|field| self.bare_name(field)).unwrap_or_default();
                Expr::Member { of: Box::new(of), name }
            }
            "call_expression" => self.call(node),
            "cast_expression" | "compound_literal_expression" | "initializer_pair" => self.field(node, "value"),
            "parameter_declaration" => self.field(node, "type"),
            "parenthesized_expression" | "comma_expression" => self.all(Some(node)).pop().unwrap_or(Expr::CONSTANT),
            "binary_expression" if matches!(operator, "+" | "-") => Expr::Offset(self.all(Some(node))),
            "conditional_expression" => Expr::Choice(self.all(Some(node))),
            "initializer_list" | "argument_list" | "parameter_list" => Expr::Tuple(self.all(Some(node))),
            "parameter_pack_expansion" => Expr::Expansion(Box::new(self.field(node, "pattern"))),
            "lambda_expression" => {
                self.function(node, Callable::Object);
                Expr::Lambda
            }
            "assignment_expression" => {
                let value = self.field(node, "right");
                let target = self.field(node, "left");
                let action = if operator == "=" { Action::Assign } else { Action::Update };
                self.add(node, action, tied(target.clone()), value);
                target
            }
            "update_expression" => {
                let target = self.field(node, "argument");
                self.add(node, Action::Update, vec![target.clone()], Expr::CONSTANT);
                target
            }
            "gnu_asm_expression" => self.assembly(node),
            "sizeof_expression" | "decltype" => Expr::CONSTANT,
            _ => Expr::Computed(self.all(Some(node))),
        }
    }

    fn call(&mut self, node: Node) -> Expr {
        let callee = self.field(node, "function");
        let mut arguments = self.all(node.child_by_field_name("arguments"));
        let is_conversion = node.child_by_field_name("function").is_some_and(|name| name.kind() == "primitive_type");
        let is_cast = is_conversion || matches!(&callee, Expr::Outer(name) if CASTS.contains(&name.as_str()));
        if is_cast && arguments.len() == 1 {
            return arguments.remove(0);
        }
        Expr::Call { callee: Box::new(callee), arguments }
    }

    fn assembly(&mut self, node: Node) -> Expr {
        let outputs = self.operands(node, "output_operands");
        let inputs = self.operands(node, "input_operands");
        let action = match self.text(node) {
            text if text.contains("wgmma.mma_async") => Action::WarpgroupMma,
            text if text.contains("wgmma.commit_group") => Action::WarpgroupCommit,
            _ => Action::Assembly,
        };
        self.add(node, action, outputs, Expr::Computed(inputs));
        Expr::CONSTANT
    }

    fn operands(&mut self, node: Node, list: &str) -> Vec<Expr> {
        let operands = node.child_by_field_name(list).map(children).unwrap_or_default();
        operands.into_iter().map(|operand| self.field(operand, "value")).collect()
    }
}

/// The name after `template`.
fn dependent(node: Node) -> Option<Node> {
    node.named_child(0).filter(|_| node.kind() == "dependent_name")
}

/// The variables of `tie(a, b) = …`, or else the one target.
fn tied(target: Expr) -> Vec<Expr> {
    match target {
        Expr::Call { callee, arguments } if callee.last_word() == Some("tie") => arguments,
        target => vec![target],
    }
}
