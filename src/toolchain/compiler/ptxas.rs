//! Which of the installed copies of ptxas assembles a PTX file.

use super::targets::ptx_target;
use crate::sass::Arch;
use crate::toolchain::{Cancel, process, toolkit};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Triton keeps it beside its ptxas, and uses it from this architecture on.
const TRITONS_NEWER: (&str, u16) = ("ptxas-blackwell", 100);

/// The first that knows the PTX's version and target. `None` if one is named, or there is no choice or no such one.
pub fn that_reads(head: &str, asked: Option<Arch>, scratch: &Path, cancel: &Cancel) -> Option<PathBuf> {
    if toolkit::named("ptxas").is_some() {
        return None;
    }
    let version = head.lines().find(|line| line.trim_start().starts_with(".version"))?;
    let target = ptx_target(head)?;
    let arch = asked.filter(|asked| !asked.selects(target)).unwrap_or(target);
    let with_newer = |ptxas: PathBuf| {
        let newer = ptxas.with_file_name(TRITONS_NEWER.0);
        if arch.sm >= TRITONS_NEWER.1 { [newer, ptxas] } else { [ptxas, newer] }
    };
    let copies: Vec<PathBuf> =
        toolkit::find("ptxas").into_iter().flat_map(with_newer).filter(|path| path.is_file()).collect();
    if copies.len() < 2 {
        return None;
    }
    let empty = scratch.join("empty.ptx");
    std::fs::write(&empty, format!("{version}\n.target {target}\n.address_size 64\n")).ok()?;
    copies.into_iter().find(|ptxas| {
        let mut command = Command::new(ptxas);
        command.arg(format!("-arch={arch}")).arg(&empty).arg("-o").arg(empty.with_extension("cubin"));
        process::run_logged(command, cancel).is_ok()
    })
}
