//! An edit to a template changes all its instantiations. This finds out whether it harms the others.

use super::{Run, Trial, TriedKernel};
use crate::load::Entry;
use crate::sass::function_name;
use std::sync::Arc;

#[derive(Default)]
pub enum Siblings {
    /// The file has none, or the trial has no patch.
    #[default]
    None,
    /// `--kernel` or the time limit left some out.
    NotCompiled,
    /// Those that need more stack with the patch.
    Compiled(Vec<Harm>),
}

pub struct Harm {
    pub entry: Arc<Entry>,
    pub stack_bytes: u32,
}

impl Run<'_> {
    pub(super) fn check_siblings(&self, kernels: &mut [TriedKernel]) {
        let siblings = Vec::from_iter(kernels.iter().map(|kernel| self.siblings_of(&kernel.base.entry)));
        let has_patch = |trial: &Trial| trial.patch.is_some();
        let mut orders = Vec::new();
        for (kernel, siblings) in kernels.iter().zip(&siblings) {
            for trial in kernel.trials.iter().filter(|trial| has_patch(trial)) {
                orders.extend(siblings.iter().flatten().map(|sibling| (&***sibling, &trial.proposal.recipe)));
            }
        }
        let mut compiled = self.bench.compile_all(&orders, self.setting).into_iter();
        for (kernel, siblings) in kernels.iter_mut().zip(&siblings) {
            for trial in kernel.trials.iter_mut().filter(|trial| has_patch(trial)) {
                trial.siblings = match siblings {
                    None => Siblings::NotCompiled,
                    Some(siblings) if siblings.is_empty() => Siblings::None,
                    Some(siblings) => {
                        let patched = Vec::from_iter(compiled.by_ref().take(siblings.len()).flatten());
                        compare(siblings, &patched)
                    }
                };
            }
        }
    }

    /// `None` if some were not asked for.
    fn siblings_of(&self, kernel: &Entry) -> Option<Vec<&Arc<Entry>>> {
        let template = kernel.demangled().contains('<').then(|| function_name(&kernel.info.name));
        let is_sibling = |symbol: &str| symbol != kernel.info.name && template == Some(function_name(symbol));
        let asked_for = Vec::from_iter(self.bench.kernels.iter().filter(|other| is_sibling(&other.info.name)));
        (asked_for.len() == self.bench.symbols().filter(|symbol| is_sibling(symbol)).count()).then_some(asked_for)
    }
}

fn compare(siblings: &[&Arc<Entry>], patched: &[Arc<Entry>]) -> Siblings {
    if patched.len() < siblings.len() {
        return Siblings::NotCompiled;
    }
    let harm = |(&old, new): (&&Arc<Entry>, &Arc<Entry>)| {
        let stack_bytes = new.info.frame_bytes.filter(|_| new.info.frame_bytes > old.info.frame_bytes)?;
        Some(Harm { entry: old.clone(), stack_bytes })
    };
    Siblings::Compiled(siblings.iter().zip(patched).filter_map(harm).collect())
}
