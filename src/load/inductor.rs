//! PyTorch's Inductor compiles a kernel with several settings, times them, and runs one. Its cache keeps them all.

use super::read_text;
use std::path::{Path, PathBuf};

/// A `.best_config` file, which lies beside the kernel's source.
#[derive(serde::Deserialize)]
struct Choice {
    /// The name of the winner's folder.
    triton_cache_hash: String,
}

/// Whether another build of its source was chosen, for a file in `CACHE/triton/DEVICE/FOLDER`.
pub fn lost_autotuning(file: &Path) -> bool {
    let ir = file.with_extension("ttgir");
    winners(&ir).is_some_and(|winners| !winners.is_empty() && !winners.contains(&ir))
}

fn winners(ir: &Path) -> Option<Vec<PathBuf>> {
    let device = ir.parent()?.parent()?;
    let cache = device.parent().filter(|folder| folder.ends_with("triton"))?.parent()?;
    let source = source_of(ir)?;
    // The cache may have been moved since.
    let folder = cache.join(source.parent()?.file_name()?);
    let files = std::fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    let records = files.filter(|path| path.is_file() && path.extension().is_some_and(|it| it == "best_config"));
    let choices = records.filter_map(|path| serde_json::from_str::<Choice>(&read_text(&path).ok()?).ok());
    let name = ir.file_name()?;
    let builds = choices.map(|choice| device.join(choice.triton_cache_hash).join(name));
    Some(builds.filter(|build| source_of(build).as_ref() == Some(&source)).collect())
}

fn source_of(ir: &Path) -> Option<PathBuf> {
    let text = read_text(Some(ir).filter(|ir| ir.is_file())?).ok()?;
    let (_, rest) = text.split_once("#loc = loc(\"")?;
    Some(rest.split_once('"')?.0.into())
}
