//! The little of nvcc's and ptxas's command lines that sasscope has to understand.

use crate::sass::Arch;

const TARGET_OPTIONS: [&str; 7] =
    ["-arch", "--gpu-architecture", "--gpu-name", "-gencode", "--generate-code", "-code", "--gpu-code"];

/// The values of `options`, written `-option value` or `-option=value`, and all the other arguments.
pub fn take(arguments: &[String], options: &[&str]) -> (Vec<String>, Vec<String>) {
    let (mut values, mut others, mut rest) = (Vec::new(), Vec::new(), arguments.iter());
    while let Some(argument) = rest.next() {
        match argument.split_once('=') {
            Some((option, value)) if options.contains(&option) => values.push(value.to_owned()),
            None if options.contains(&argument.as_str()) => values.extend(rest.next().cloned()),
            _ => others.push(argument.clone()),
        }
    }
    (values, others)
}

/// `asked` replaces the arguments' own targets, and `default` stands in if there are none.
pub fn with_target(arguments: &[String], asked: Option<Arch>, default: Option<String>) -> Vec<String> {
    let (targets, others) = take(arguments, &TARGET_OPTIONS);
    let target = match asked {
        // `--arch sm_90` also selects sm_90a, which a source that names it will need.
        Some(asked) => {
            let named = targets.iter().chain(&default).flat_map(|target| architectures(target));
            Some(named.filter(|&arch| asked.selects(arch)).max().unwrap_or(asked).to_string())
        }
        None if targets.is_empty() => default,
        None => return arguments.to_vec(),
    };
    target.map(|target| format!("-arch={target}")).into_iter().chain(others).collect()
}

fn architectures(text: &str) -> impl Iterator<Item = Arch> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.filter(|word| word.starts_with("sm_")).filter_map(|word| word.parse().ok())
}

pub fn ptx_target(ptx: &str) -> Option<Arch> {
    ptx.lines().find_map(|line| architectures(line.trim_start().strip_prefix(".target")?).next())
}

/// The options that nvcc would give ptxas, from what `nvcc --dryrun` prints. It quotes only the files.
pub fn ptxas_options(dry_run: &[String]) -> Option<Vec<String>> {
    let line = dry_run.iter().find_map(|line| line.strip_prefix("#$ ptxas "))?;
    Some(line.split('"').next()?.split_whitespace().map(str::to_owned).collect())
}
