//! Has Nsight Compute export its own reports.

use super::process::{self, Failure};
use super::{Cancel, toolkit};
use crate::problem::Problem;
use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

pub const REPORT_MAGIC: &[u8] = b"NVR\0";
const IMPORT_LIMIT: Duration = Duration::from_secs(600);

pub fn is_report(path: &Path, head: &[u8]) -> bool {
    head.starts_with(REPORT_MAGIC)
        || path.extension().is_some_and(|extension| extension == "ncu-rep" || extension == "ncu-repz")
}

/// An `.ncu-rep` as the CSV of its source page.
pub fn import(path: &Path, cancel: &Cancel) -> Result<File, Problem> {
    let export = "export it where it was recorded: `ncu --import NAME.ncu-rep --page source --csv --print-source sass > NAME.csv`.";
    let ncu = toolkit::chosen("ncu").ok_or_else(|| {
        Problem::new(
            path,
            "reading it needs Nsight Compute's ncu",
            format!("Put ncu on PATH or in SASSCOPE_NCU, or {export}"),
        )
    })?;
    let absolute = std::path::absolute(path).map_err(|error| Problem::unreadable(path, &error))?;
    let run = |more: &[&str]| {
        let mut command = Command::new(&ncu);
        command.arg("--import").arg(&absolute).args(["--page", "source", "--csv", "--print-source", "sass"]).args(more);
        process::run(command, None, IMPORT_LIMIT, cancel)
    };
    // A `config.ncu-cfg` can choose other columns. An ncu that refuses this option reads no such file.
    let exported = match run(&["--config-file", "off"]) {
        Err(Failure::Failed { .. }) => run(&[]),
        result => result,
    };
    exported.map_err(|failure| {
        Problem::new(
            path,
            format!("{} {failure}", ncu.display()),
            format!("Use an ncu as new as the one that recorded it, or {export}"),
        )
    })
}
