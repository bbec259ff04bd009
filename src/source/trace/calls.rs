//! Finds the call that a frame was inlined at, and the argument for a parameter.

use super::places::{Place, Way};
use super::{Site, Trace};
use crate::source::syntax::{Action, Body, BodyId, Callable, Definition, Expr, Statement, VariableId};

pub struct Call<'a> {
    pub site: Site,
    pub statement: &'a Statement,
    /// `None` for an operator or a constructor.
    pub expr: Option<&'a Expr>,
    pub object: Option<&'a Expr>,
    arguments: Vec<&'a Expr>,
}

impl Trace<'_> {
    /// The frame in which `body` runs, seen from a lambda inside it.
    pub(super) fn running(&self, from: Site, body: BodyId) -> Option<Site> {
        if from.body == body {
            return Some(from);
        }
        let is_same = |frame: usize| match (self.definition(frame), self.definition(from.frame)) {
            (Some(one), Some(other)) => std::ptr::eq(one, other),
            _ => false,
        };
        let runs_it = |&frame: &usize| is_same(frame) && self.statements(frame).any(|each| each.body == body);
        Some(Site { frame: (from.frame + 1..self.frames.len()).find(runs_it)?, body })
    }

    /// Those on the caller's line that may be of this body.
    pub(super) fn calls(&self, callee: Site) -> Vec<Call<'_>> {
        let Some(definition) = self.definition(callee.frame) else { return Vec::new() };
        let body = &definition.bodies[callee.body];
        let frame = callee.frame + 1;
        let mut spelled = Vec::from_iter(self.statements(frame).flat_map(|statement| spelled(frame, statement)));
        spelled.retain(|call| takes(definition, body, &call.arguments));
        let is_named = |call: &Call, name: &str| callee_of(call).and_then(Expr::last_word) == Some(name);
        let is_object = |call: &Call| matches!(callee_of(call), Some(Expr::Variable(_)));
        match &body.callable {
            Callable::Named(name) if spelled.iter().any(|call| is_named(call, name)) => {
                spelled.retain(|call| is_named(call, name));
                spelled
            }
            // Through a pointer to it, or as a constructor.
            Callable::Named(_) => match spelled.into_iter().find(is_object) {
                Some(call) => vec![call],
                None => self.statements(frame).filter_map(|statement| constructing(frame, statement)).collect(),
            },
            Callable::Object => {
                // The outermost call of each statement: those within it index tensors.
                spelled.dedup_by(|inner, outer| std::ptr::eq(inner.statement, outer.statement) && is_object(outer));
                super::prefer(&mut spelled, is_object);
                spelled.into_iter().map(|call| Call { object: callee_of(&call), ..call }).collect()
            }
            Callable::Assignment => {
                self.statements(frame).filter_map(|statement| assigning(frame, statement, body)).collect()
            }
            Callable::OtherOperator => Vec::new(),
        }
    }

    pub(super) fn argument(&self, callee: Site, position: usize, way: Way) -> Vec<Place> {
        let Some(definition) = self.definition(callee.frame) else { return Vec::new() };
        let parameters = &definition.bodies[callee.body].parameters;
        let is_pack = definition.variables[parameters[position]].is_pack;
        // An expanded array fills a run of parameters with one stem: `d0, d1, d2`.
        let stem =
            |&id: &VariableId| definition.variables[id].name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let run = parameters[..=position].chunk_by(|one, other| stem(one) == stem(other)).count() - 1;
        let mut places = Vec::new();
        for call in self.calls(callee) {
            let expansion = call.arguments.iter().position(|argument| matches!(argument, Expr::Expansion(_)));
            let wanted = match (is_pack, way.group) {
                (true, Some(group)) => position + group,
                (true, None) if call.arguments.len() > position + 1 => continue,
                _ if expansion.is_some_and(|first| first < position) => run,
                _ => position,
            };
            let last = call.arguments.len().saturating_sub(1);
            let (index, group) = match expansion {
                Some(first) if first == last && wanted >= last => (last, Some(wanted - last)),
                _ => (wanted, None),
            };
            let mut way = way.clone();
            way.group = group;
            places
                .extend(call.arguments.get(index).into_iter().flat_map(|arg| self.place(call.site, arg, way.clone())));
        }
        places
    }
}

fn callee_of<'a>(call: &Call<'a>) -> Option<&'a Expr> {
    match call.expr? {
        Expr::Call { callee, .. } => Some(callee),
        _ => None,
    }
}

fn takes(definition: &Definition, body: &Body, arguments: &[&Expr]) -> bool {
    let has_pack = body.parameters.iter().any(|&id| definition.variables[id].is_pack);
    let expands = arguments.iter().any(|argument| matches!(argument, Expr::Expansion(_)));
    expands || (arguments.len() >= body.required && (has_pack || arguments.len() <= body.parameters.len()))
}

/// The calls that a statement spells out, outermost first.
fn spelled(frame: usize, statement: &Statement) -> Vec<Call<'_>> {
    let site = Site { frame, body: statement.body };
    let exprs = std::iter::once(&statement.value).chain(&statement.targets).flat_map(Expr::walk);
    let calls = exprs.filter_map(|expr| {
        let Expr::Call { callee, arguments } = expr else { return None };
        let object = match &**callee {
            Expr::Member { of, .. } => Some(&**of),
            _ => None,
        };
        Some(Call { site, statement, expr: Some(expr), object, arguments: arguments.iter().collect() })
    });
    calls.collect()
}

fn constructing(frame: usize, statement: &Statement) -> Option<Call<'_>> {
    let (Action::Assign, Expr::Tuple(arguments)) = (statement.action, &statement.value) else { return None };
    let site = Site { frame, body: statement.body };
    Some(Call { site, statement, expr: None, object: statement.targets.first(), arguments: arguments.iter().collect() })
}

fn assigning<'a>(frame: usize, statement: &'a Statement, operator: &Body) -> Option<Call<'a>> {
    let target = statement.targets.first()?;
    let is_method = operator.parameters.len() < 2;
    let arguments = if is_method { vec![&statement.value] } else { vec![target, &statement.value] };
    Some(Call { site: Site { frame, body: statement.body }, statement, expr: None, object: Some(target), arguments })
}
