//! A source's kernels, compiled and analysed at each register cap where occupancy changes.

mod caps;
mod compile;
#[cfg(test)]
mod tests;

use super::{Notice, Subject, Workbench};
use crate::analysis::{Analysis, Launch};
use crate::load::Entry;
use crate::problem::Problem;
use crate::toolchain::Cancel;
use std::collections::BTreeMap;
use std::sync::Arc;

pub struct SweptKernel<T> {
    /// Its build under no cap, which says what it would like to have.
    pub uncapped: Arc<Entry>,
    /// Its build as the source and the flags have it now.
    pub present: Option<T>,
    /// By cap.
    pub steps: BTreeMap<u32, T>,
    /// ptxas refuses a cap that one instruction's operands exceed.
    pub refused: BTreeMap<u32, Problem>,
}

impl Workbench {
    /// Each step is what `measure` makes of that build. `None` if one could not be read, as `notify` has
    /// been told, or the job was cancelled: with a step missing, another would be pointed out in its place.
    pub fn sweep<T: Send>(
        &self,
        subject: Subject,
        launch: Launch,
        cancel: &Cancel,
        measure: impl Fn(&Arc<Entry>, Analysis) -> T + Sync,
        notify: &(dyn Fn(Notice) + Sync),
    ) -> Result<Option<Vec<SweptKernel<T>>>, Problem> {
        let (request, path) = self.request_for(subject);
        let build_warning = match self.due_build() {
            Some(build) => build.run(cancel)?,
            None => None,
        };
        let compiled = compile::at_each_cap(&request, path, launch, cancel, notify)?;
        for warning in compiled.warnings.into_iter().chain(build_warning) {
            notify(Notice::Warning(warning));
        }

        let entries: Vec<Arc<Entry>> = compiled
            .kernels
            .iter()
            .flat_map(|kernel| kernel.present.iter().chain(kernel.steps.values()))
            .cloned()
            .collect();
        let measured: Option<Vec<T>> = self.analyse_all(&entries, cancel, measure, notify).into_iter().collect();
        let Some(measured) = measured else { return Ok(None) };
        let mut measured = measured.into_iter();
        let mut kernels = Vec::new();
        for SweptKernel { uncapped, present, steps, refused } in compiled.kernels {
            let present = present.and_then(|_| measured.next());
            let steps = steps.into_keys().zip(&mut measured).collect();
            kernels.push(SweptKernel { uncapped, present, steps, refused });
        }
        Ok(Some(kernels))
    }
}
