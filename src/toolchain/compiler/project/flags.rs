//! From a build's command to the arguments that shape its code, fit to be run from anywhere.

use super::{Invocation, Row};
use crate::toolchain::compiler::indirect;
use regex::Regex;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Programs that only pass a command on.
const LAUNCHERS: &str = "ccache sccache distcc icecc buildcache env cmake time nice";
/// The variables of `env A=B nvcc` that bear on what is compiled.
const VARIABLES: &str = "PATH LD_LIBRARY_PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH NVCC_CCBIN";

/// These choose an output, write a file or only print. They are nvcc's, and those that it forwards to the host compiler.
const DROPPED: &str = "-- -c --compile -cubin --cubin -fatbin --fatbin -ptx --ptx -cuda --cuda -E --preprocess -S \
    -link --link -lib --lib -run --run -shared --shared -M -MM -MD -MMD -MP -MG --generate-dependencies \
    --generate-nonsystem-dependencies --generate-dependencies-with-compile --generate-dependency-targets \
    --generate-nonsystem-dependencies-with-compile --write-dependencies --write-user-dependencies -keep --keep \
    -objtemp --objdir-as-tempdir -clean --clean-targets -dryrun --dryrun -v --verbose -res-usage --resource-usage \
    --coverage -ftest-coverage -fstack-usage -gsplit-dwarf";
const DROPPED_WITH_VALUE: &str = "-o --output-file --output -odir --output-directory -MF --dependency-output -MT \
    --dependency-target-name -MQ -MJ -keep-dir --keep-dir -time --time -fdevice-time-trace --fdevice-time-trace \
    -run-args --run-args -aux-info -dumpdir -dumpbase --serialize-diagnostics -serialize-diagnostics";
const DROPPED_PREFIXES: &str = "-MF -MT -MQ -MJ -Wp,-M -Wl, -Wa, -save-temps --save-temps -save-stats -fdump- \
    -fopt-info -ftime-trace -fcallgraph-info -fsave-optimization-record -fdeps- -fdiagnostics-add-output \
    -fdiagnostics-set-output -fdiagnostics-format";
const DROPPED_BY_PTXAS: &str = "-v --verbose";

/// Each names folders, and the first four may be joined to one.
const FOLDER_OPTIONS: &str = "-I -isystem -iquote -idirafter --include-path --system-include --sysroot -isysroot \
    --gcc-toolchain -ldir --libdevice-directory";
/// What these name is looked for elsewhere if it is not in the build's folder.
const SEARCHED_OPTIONS: &str =
    "-include --pre-include -imacros -ccbin --compiler-bindir -apply-controls --apply-controls";
/// Their values may look like options or inputs.
const OPAQUE_OPTIONS: &str = "-D --define-macro -U --undefine-macro -Xcudafe -Xcicc -Xfatbin -Xlinker --linker-options \
    -Xnvlink --nvlink-options -Xarchive --archive-options";
const INPUT_EXTENSIONS: &str = "cu c cc cpp cxx o a so";

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn program_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or_default()
}

fn is_nvcc(word: &str) -> bool {
    let version = program_name(word).strip_prefix("nvcc");
    version.is_some_and(|version| version.chars().all(|letter| letter.is_ascii_digit() || "-.".contains(letter)))
        && !word.contains('=')
}

/// The program behind any launchers.
pub fn compiler_name(words: &[String]) -> Option<String> {
    let names = words.iter().filter(|word| !word.starts_with('-') && !word.contains('='));
    names.map(|word| program_name(word)).find(|name| !has(LAUNCHERS, name)).map(str::to_owned)
}

/// `None` unless it runs nvcc. Launchers are left out, and never run.
pub fn invocation(row: &Row) -> Option<Invocation> {
    let words = row.words();
    let (launcher, command) = words.split_at(words.iter().position(|word| is_nvcc(word))?);
    let assignments = Vec::from_iter(launcher.iter().filter_map(|word| word.split_once('=')));
    let flags_in = |variable| {
        let value = assignments.iter().rfind(|(name, _)| *name == variable);
        value.and_then(|(_, flags)| shlex::split(flags)).unwrap_or_default()
    };
    let is_shells = |word: &str| has("&& || ; |", word) || word.trim_start_matches(['1', '2']).starts_with('>');
    let own = command[1..].iter().take_while(|word| !is_shells(word)).cloned().collect();
    let [before, after] = crate::toolchain::compiler::FLAG_VARIABLES.map(flags_in);
    let mut cleaner = Cleaner { row, response_files: Vec::new() };
    let arguments = cleaner.clean(&[before, own, after].concat());
    let kept = assignments.iter().filter(|(name, _)| has(VARIABLES, name));
    Some(Invocation {
        source: row.source(),
        is_for_header: false,
        nvcc: installed(&command[0], &row.directory),
        arguments,
        environment: kept.map(|&(name, value)| (name.to_owned(), value.to_owned())).collect(),
        response_files: cleaner.response_files,
    })
}

/// ccache may pose as the compiler, through a link.
fn installed(nvcc: &str, directory: &Path) -> Option<PathBuf> {
    let path = nvcc.contains('/').then(|| directory.join(nvcc))?;
    let real = path.canonicalize().ok()?;
    (!has(LAUNCHERS, real.file_name()?.to_str()?)).then_some(path)
}

struct Cleaner<'a> {
    row: &'a Row,
    response_files: Vec<PathBuf>,
}

impl Cleaner<'_> {
    fn expand(&mut self, arguments: &[String]) -> Vec<String> {
        let (expanded, files) = indirect::with_all_files_in(&self.row.directory, arguments);
        self.response_files.extend(files);
        expanded
    }

    fn clean(&mut self, arguments: &[String]) -> Vec<String> {
        let arguments = self.expand(arguments);
        let Sorted { mut own, host, ptxas } = self.sort(&arguments);
        let host = self.expand(&host);
        own.extend(self.sort(&host).own.iter().map(|word| format!("-Xcompiler={}", quoted(word))));
        let (_, ptxas) = crate::toolchain::compiler::arguments::take(&self.expand(&ptxas), &["-o", "--output-file"]);
        let ptxas = ptxas.iter().filter(|word| !has(DROPPED_BY_PTXAS, word));
        own.extend(ptxas.map(|word| format!("-Xptxas={}", quoted(word))));
        own
    }

    fn sort(&self, arguments: &[String]) -> Sorted {
        let mut sorted = Sorted::default();
        let mut rest = arguments.iter().map(String::as_str);
        while let Some(argument) = rest.next() {
            let (option, joined) = parted(argument);
            let mut value = || joined.or_else(|| rest.next()).unwrap_or_default();
            match option {
                "-Xcompiler" | "--compiler-options" => sorted.host.extend(forwarded(value())),
                "-Xptxas" | "--ptxas-options" => sorted.ptxas.extend(forwarded(value())),
                "-dc" | "--device-c" => sorted.own.push("-rdc=true".to_owned()),
                "-dw" | "--device-w" => sorted.own.push("-rdc=false".to_owned()),
                _ if has(DROPPED_WITH_VALUE, option) => _ = value(),
                _ if self.is_dropped(argument) => {}
                _ if has(FOLDER_OPTIONS, option) || has(SEARCHED_OPTIONS, option) => {
                    sorted.own.extend(value().split(',').flat_map(|path| self.anchored(option, path)));
                }
                _ if has(OPAQUE_OPTIONS, argument) => sorted.own.extend([argument, value()].map(str::to_owned)),
                _ => sorted.own.push(argument.to_owned()),
            }
        }
        sorted
    }

    fn is_dropped(&self, argument: &str) -> bool {
        if !argument.starts_with('-') {
            let extension = argument.rsplit_once('.').map_or("", |(_, extension)| extension);
            return has(INPUT_EXTENSIONS, extension) || self.row.directory.join(argument) == self.row.source();
        }
        let is_joined_output = argument.starts_with("-o") && argument.contains(['.', '/']);
        has(DROPPED, argument) || is_joined_output || DROPPED_PREFIXES.split(' ').any(|it| argument.starts_with(it))
    }

    /// The option, with its path as the build would find it.
    fn anchored(&self, option: &str, path: &str) -> Vec<String> {
        let inside = self.row.directory.join(path);
        let is_inside = has(FOLDER_OPTIONS, option) || inside.exists();
        let path = if is_inside { inside.display().to_string() } else { path.to_owned() };
        match option {
            "-I" | "-iquote" | "-idirafter" | "-imacros" | "-isysroot" => vec![format!("{option}{path}")],
            "-isystem" | "-include" => vec![option.to_owned(), path],
            _ => vec![format!("{option}={path}")],
        }
    }
}

/// Arguments by the program that they are for.
#[derive(Default)]
struct Sorted {
    own: Vec<String>,
    host: Vec<String>,
    ptxas: Vec<String>,
}

/// An option, and the value that is written in the same word.
fn parted(argument: &str) -> (&str, Option<&str>) {
    let joined = FOLDER_OPTIONS.split(' ').take(4).find_map(|option| Some((option, argument.strip_prefix(option)?)));
    match joined.filter(|(_, folder)| !folder.is_empty()) {
        Some((option, folder)) => (option, Some(folder.trim_start_matches('='))),
        None => argument.split_once('=').map_or((argument, None), |(option, value)| (option, Some(value))),
    }
}

/// The words of `-Xcompiler a,b`. nvcc parts them at commas that are not quoted, and then a shell reads them.
fn forwarded(list: &str) -> Vec<String> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let is_separator = |letter| {
        let is_plain = !is_escaped;
        is_escaped = is_plain && letter == '\\';
        is_quoted ^= is_plain && letter == '"';
        is_plain && !is_quoted && letter == ','
    };
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\(.)").expect("a valid pattern"));
    list.split(is_separator)
        .flat_map(|part| shlex::split(&ESCAPE.replace_all(part, "$1")).unwrap_or_default())
        .collect()
}

/// For nvcc, and for the shell after it.
fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|letter| letter.is_alphanumeric() || "-_=+./:@%".contains(letter));
    let escaped = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
    if is_plain { word.to_owned() } else { format!("\"{}\"", escaped(&escaped(word))) }
}
