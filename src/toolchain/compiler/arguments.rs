//! The little of nvcc's and ptxas's command lines that sasscope has to understand.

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

/// The options that nvcc would give ptxas, from what `nvcc --dryrun` prints. It quotes only the files.
pub fn ptxas_options(dry_run: &[String]) -> Option<Vec<String>> {
    let line = dry_run.iter().find_map(|line| line.strip_prefix("#$ ptxas "))?;
    Some(line.split('"').next()?.split_whitespace().map(str::to_owned).collect())
}
