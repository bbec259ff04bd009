//! Parses the arguments, and mends two things in what clap says about wrong ones.

use super::args::Cli;
use crate::listing::safe;
use clap::Parser;
use clap::error::{ContextKind, ErrorKind};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;

pub fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        // clap quotes an argument as it is, and a file's name can become one through a wildcard.
        let is_safe = |argument: std::ffi::OsString| *safe(&argument.to_string_lossy()) == *argument.to_string_lossy();
        if error.use_stderr() && !std::env::args_os().all(is_safe) {
            error.to_string().lines().for_each(|line| _ = writeln!(io::stderr(), "{}", safe(line)));
        } else {
            _ = error.print();
        }
        if lacks_a_path(&error) && is_piped() {
            _ = writeln!(
                io::stderr(),
                "\nTo read what is piped in, give `-` as the path: cuobjdump -sass app | sasscope -"
            );
        }
        std::process::exit(error.exit_code())
    })
}

fn lacks_a_path(error: &clap::Error) -> bool {
    let is_path = error.get(ContextKind::InvalidArg).is_some_and(|missing| missing.to_string().contains("PATH"));
    error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
        || (error.kind() == ErrorKind::MissingRequiredArgument && is_path)
}

/// Or redirected from a file. A terminal and /dev/null are devices.
fn is_piped() -> bool {
    let input = io::stdin().as_fd().try_clone_to_owned().map(std::fs::File::from);
    input.and_then(|input| input.metadata()).is_ok_and(|metadata| !metadata.file_type().is_char_device())
}
