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

/// In the order in which they are searched.
pub fn include_folders(arguments: &[String]) -> Vec<String> {
    let parted = arguments.iter().flat_map(|argument| match argument.strip_prefix("-I") {
        Some(folder) if !folder.is_empty() && !folder.starts_with('=') => vec!["-I".to_owned(), folder.to_owned()],
        _ => vec![argument.clone()],
    });
    let (lists, _) = take(&Vec::from_iter(parted), &["-I", "--include-path"]);
    lists.iter().flat_map(|list| list.split(',')).map(str::to_owned).collect()
}

pub fn system_folders(arguments: &[String]) -> Vec<String> {
    let (lists, _) = take(arguments, &["-isystem", "--system-include"]);
    lists.iter().flat_map(|list| list.split(',')).map(str::to_owned).collect()
}

/// The options that nvcc would give ptxas, from what `nvcc --dryrun` prints. It quotes only the files.
pub fn ptxas_options(dry_run: &[String]) -> Option<Vec<String>> {
    let line = dry_run.iter().find_map(|line| line.strip_prefix("#$ ptxas "))?;
    Some(line.split('"').next()?.split_whitespace().map(str::to_owned).collect())
}
