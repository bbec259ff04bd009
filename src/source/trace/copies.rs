//! Copies and returns cost no instruction, so a value made for one variable can live on in another.

use super::places::{Held, Place};
use super::{Arrival, Made, Site, Trace, Verdict};
use crate::source::syntax::{Action, Expr, Statement, Storage, VariableId};

/// A swap is a circle of copies, and each takes stack.
const MAX_COPIES: u32 = 32;

/// Where a variable stands in an expression that only passes it on.
#[derive(Clone, Copy)]
struct Passed {
    /// In a tuple.
    position: Option<usize>,
    /// One of its elements is passed.
    is_element: bool,
}

impl Trace<'_> {
    /// Whose a value is in the end, which `writer` puts in `held`.
    pub(super) fn after_copies(&self, held: Held, writer: &Statement, made: Made) -> Verdict {
        let depth = self.copies.replace(self.copies.get() + 1);
        let verdict = self.follow_copies(held, writer, made);
        self.copies.set(depth);
        verdict
    }

    fn follow_copies(&self, held: Held, writer: &Statement, made: Made) -> Verdict {
        let itself = self.named(&held).map_or(Verdict::Unknown, |named| Verdict::Variables(vec![named]));
        let Some(definition) =
            self.definition(held.site.frame).filter(|_| !self.is_spent() && self.copies.get() <= MAX_COPIES)
        else {
            return itself;
        };
        let frame = &self.frames[held.site.frame];
        let start = if definition.statements.iter().any(|each| std::ptr::eq(each, writer)) {
            *writer.lines.start()
        } else {
            frame.line
        };
        // What outlives a library's call in one of its scalars was copied out, if only on the loop's next turn.
        let has_escaped = frame.is_read_later && !frame.is_users() && !held.is_element;
        let can_follow = |each: &Statement| {
            *each.lines.end() >= start || (has_escaped && matches!(each.targets[..], [Expr::Element { .. }]))
        };
        let later = definition.statements.iter().filter(|each| can_follow(each) && !std::ptr::eq(*each, writer));
        let mut heirs = Verdict::Unknown;
        let mut stays = false;
        for statement in later {
            let Some(passed) = passes(&statement.value, &held) else { continue };
            match statement.action {
                Action::Return if statement.body == held.site.body => {
                    if let Some(verdict) = self.returned(&held, passed, made) {
                        return verdict;
                    }
                }
                Action::Assign => {
                    let Some((verdict, is_shared)) = self.copied(&held, statement, passed, made) else { continue };
                    heirs = heirs.or(verdict);
                    stays |= is_shared;
                }
                _ => {}
            }
        }
        match heirs {
            Verdict::Variables(_) if !stays => heirs,
            _ => itself.or(heirs),
        }
    }

    /// `None` if the callee's own name for it is the better one.
    fn returned(&self, held: &Held, passed: Passed, made: Made) -> Option<Verdict> {
        let caller = held.site.frame + 1;
        let is_whole_value = |call: &super::calls::Call| {
            call.statement.action == Action::Assign
                && call.expr.is_some_and(|expr| std::ptr::eq(expr, &call.statement.value))
        };
        if let Some(call) = self.calls(held.site).into_iter().find(is_whole_value) {
            // `result = attend(…)` says less than the name of one of the things in it.
            let is_bundled = passed.position.is_some() && call.statement.targets.len() == 1 && held.is_element;
            if is_bundled && !passed.is_element && self.frames[held.site.frame].author <= self.frames[caller].author {
                return None;
            }
            let mut verdict = Verdict::Unknown;
            for place in self.targets(caller, call.statement, passed.position) {
                if let Place::Variable(mut heir) = place {
                    heir.member = heir.member.or_else(|| held.member.clone());
                    verdict = verdict.or(self.after_copies(heir, call.statement, made));
                }
            }
            if verdict != Verdict::Unknown {
                return Some(verdict);
            }
        }
        let verdict = self.result(caller, Arrival::Returned(held.site, passed.position), made);
        let is_better = matches!(verdict, Verdict::Variables(_)) || !self.frames[held.site.frame].is_users();
        is_better.then_some(verdict)
    }

    /// Who gets the value by this copy, and whether its first owner may still be the one.
    fn copied(&self, held: &Held, copy: &Statement, passed: Passed, made: Made) -> Option<(Verdict, bool)> {
        let frame = held.site.frame;
        let definition = self.definition(frame)?;
        let target = copy.targets.first()?;
        let is_alias = |id: &VariableId| definition.variables[*id].storage == Storage::Reference;
        if matches!(target, Expr::Variable(id) if is_alias(id) && definition.variables[*id].initial.is_some()) {
            return None;
        }
        let heirs = self.targets(frame, copy, passed.position).into_iter().filter_map(|place| match place {
            Place::Variable(heir) if heir.site != held.site || heir.variable != held.variable => Some(heir),
            _ => None,
        });
        let heir = heirs.into_iter().next()?;
        let is_local_scalar = heir.site == held.site && matches!(target, Expr::Variable(_));
        let is_read = |variable: VariableId| {
            let readers = self.frames[frame].read_at.iter().flat_map(|&line| definition.statements_at(line));
            readers.into_iter().any(|reader| !std::ptr::eq(reader, copy) && reader.mentions(variable))
        };
        let is_heir_read = match target.root() {
            Expr::Variable(id) => is_read(*id) || (heir.site != held.site && self.frames[frame].is_read_later),
            _ => self.frames[frame].is_read_later,
        };
        let is_shared = match (passed.is_element, is_local_scalar) {
            // `float v = tile[i]` only borrows it.
            (true, true) => return None,
            // A scalar that is put into an array was only a step on the way.
            (false, false) if heir.is_element => false,
            _ if !is_heir_read => return None,
            // One buffer may be filled while the other is read.
            (true, false) => is_read(held.variable) || (self.frames[frame].is_users() && heir.site == held.site),
            (false, _) => is_read(held.variable) && self.frames[frame].is_users(),
        };
        let site = Site { frame, body: copy.body };
        (site.body == held.site.body || heir.site != site).then(|| (self.after_copies(heir, copy, made), is_shared))
    }
}

fn passes(value: &Expr, held: &Held) -> Option<Passed> {
    let in_list = |parts: &[Expr]| {
        let found = parts.iter().enumerate().find_map(|(at, part)| Some((at, passes(part, held)?)));
        found.map(|(at, passed)| Passed { position: Some(at), ..passed })
    };
    match value {
        Expr::Variable(id) => (*id == held.variable).then_some(Passed { position: None, is_element: false }),
        Expr::AddressOf(of) => passes(of, held),
        Expr::Element { of, .. } if matches!(**of, Expr::AddressOf(_)) => passes(of, held),
        Expr::Element { of, .. } if held.is_element => Some(Passed { is_element: true, ..passes(of, held)? }),
        Expr::Member { of, name } if held.member.as_ref().is_none_or(|member| member == name) => passes(of, held),
        Expr::Tuple(parts) => in_list(parts),
        Expr::Choice(parts) => parts.iter().skip(1).find_map(|part| passes(part, held)),
        Expr::Call { callee, .. } if held.is_element && **callee == Expr::Variable(held.variable) => {
            Some(Passed { position: None, is_element: true })
        }
        Expr::Call { callee, arguments } if callee.last_word().is_some_and(only_packs) => in_list(arguments),
        _ => None,
    }
}

/// Functions that gather values or view their bits as another type.
fn only_packs(function: &str) -> bool {
    let vectors = ["make_float", "make_double", "make_int", "make_uint", "make_pair", "make_tuple"];
    vectors.iter().any(|start| function.starts_with(start)) || (function.starts_with("__") && function.contains("_as_"))
}
