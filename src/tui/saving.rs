//! Writing a patch to a file of its own.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// `stem.patch` in `folder`, or `stem-2.patch` and so on. Nothing that exists is written, not even through a link.
pub fn save_patch(folder: &Path, stem: &str, text: &str) -> io::Result<PathBuf> {
    let mut path = folder.join(format!("{stem}.patch"));
    for number in 2_u32.. {
        match File::create_new(&path) {
            Ok(mut file) => return file.write_all(text.as_bytes()).map(|()| path),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                path = folder.join(format!("{stem}-{number}.patch"))
            }
            Err(error) => return Err(error),
        }
    }
    Err(ErrorKind::AlreadyExists.into())
}
