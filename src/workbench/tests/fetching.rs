use super::*;
use crate::binary::fixtures::{Item, SCALE, fatbin, object, scale_rebuilt};
use crate::load::scan;
use crate::sass::{Code, Instruction, Version};
use crate::toolchain::nvdisasm::{Nvdisasm, Tool};
use std::process::Command;
use std::time::Duration;

const PRINT_SCALE: &str = r#"cat "$here/scale.txt""#;

impl Folder {
    /// A stand-in for nvdisasm that logs each disassembly and then runs `body`.
    fn nvdisasm(&self, name: &str, release: &str, body: &str) -> PathBuf {
        let plain = SCALE_LISTING.lines().filter(|line| !line.contains("//##"));
        self.write("scale.txt", plain.collect::<Vec<_>>().join("\n"));
        let script = format!(
            "#!/bin/sh\nhere=${{0%/*}}\n[ \"$1\" = --version ] && exec echo 'tools, release {release}, V'\n\
             case \" $* \" in *' --binary '*) exit 1;; esac\n\
             echo {name} >>\"$here/runs\"\n{body}\n"
        );
        // A file that this process wrote may still be open in another test's child, and refuse to run.
        let installed = Command::new("install").arg(self.write("script", script)).arg(self.path(name)).status();
        assert!(installed.unwrap().success());
        self.path(name)
    }

    fn runs(&self) -> Vec<String> {
        fs::read_to_string(self.path("runs")).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    fn workbench(&self, input: &[u8], body: &str) -> Workbench {
        let named = Some(self.nvdisasm("nvdisasm", "13.4", body));
        Workbench {
            cache: Some(Cache::new(self.path("cache"), 1 << 20)),
            nvdisasm: Nvdisasm { named, time_limit: None, tools: Mutex::default() },
            ..Workbench::new(request(&self.write("input", input)))
        }
    }
}

fn load(workbench: &Workbench) -> Result<Kernel, String> {
    fetch(workbench, &Listed::by(workbench).entries, &Cancel::default()).remove(0)
}

#[track_caller]
fn assert_fails(workbench: &Workbench, words: &str) {
    let error = load(workbench).unwrap_err();
    assert!(error.contains(words), "{error}");
}

fn cached_files(folder: &Folder) -> Vec<PathBuf> {
    scan::files(&folder.path("cache")).flatten().map(|(path, _)| path).collect()
}

#[test]
fn a_cached_kernel_is_the_same_and_needs_no_nvdisasm() {
    let folder = Folder::new();
    let fresh = load(&folder.workbench(SCALE, PRINT_SCALE)).unwrap();
    assert_eq!(
        (fresh.info.registers, fresh.code.location(0).unwrap().to_string()),
        (Some(10), "scale.cu:2".to_owned())
    );
    assert_eq!(load(&folder.workbench(&fatbin(&[Item::Zstd(SCALE)]), "exit 1")).unwrap(), fresh);
    assert_eq!(folder.runs().len(), 1);
    load(&folder.workbench(&scale_rebuilt(), PRINT_SCALE)).unwrap();
    assert_eq!(folder.runs().len(), 2);
}

#[test]
fn label_numbers_do_not_depend_on_the_batch() {
    let [alone, later] = [PRINT_SCALE, r#"sed 's/L_x_/L_x_7/g' "$here/scale.txt""#].map(|body| {
        let folder = Folder::new();
        load(&folder.workbench(SCALE, body)).unwrap()
    });
    assert!(later.code.instructions.iter().any(|instruction| &*instruction.text == "BRA `(.L_x_0)"));
    assert_eq!(alone, later);
}

#[test]
fn a_damaged_cache_entry_is_a_miss() {
    let folder = Folder::new();
    let workbench = folder.workbench(SCALE, PRINT_SCALE);
    let fresh = load(&workbench).unwrap();
    let entry = &cached_files(&folder)[0];
    fs::write(entry, crate::binary::fixtures::patched(&fs::read(entry).unwrap(), b"R1", b"R9")).unwrap();
    assert_eq!([load(&workbench).unwrap(), load(&workbench).unwrap()], [fresh.clone(), fresh]);
    assert_eq!(folder.runs().len(), 2);
}

#[test]
fn an_unwritable_cache_warns_once() {
    let folder = Folder::new();
    folder.write("cache", "a file in the way");
    let workbench = folder.workbench(SCALE, PRINT_SCALE);
    load(&workbench).unwrap();
    assert!(workbench.take_warning().unwrap().to_string().contains("XDG_CACHE_HOME"));
    load(&workbench).unwrap();
    assert_eq!(workbench.take_warning(), None);
}

#[test]
fn the_cache_stays_within_its_bound() {
    let folder = Folder::new();
    let cache = Cache::new(folder.path("cache"), 64_000);
    let code = Code { instructions: vec![Instruction::default(); 50], ..Code::default() };
    (0..500).for_each(|key| cache.put(key, &code));
    assert!(cached_files(&folder).iter().map(|path| path.metadata().unwrap().len()).sum::<u64>() <= 64_000);
    assert_eq!(cache.get(499), Some(code));
}

#[test]
fn a_partial_disassembly_is_an_error_and_not_cached() {
    let folder = Folder::new();
    for body in [r#"grep -v NOP "$here/scale.txt""#, r#"sed '/EXIT ;/q' "$here/scale.txt""#] {
        assert_fails(&folder.workbench(SCALE, body), "output is cut short: it has ");
    }
    assert_fails(&folder.workbench(SCALE, "kill -XFSZ $$"), "ulimit -f");
    assert!(cached_files(&folder).is_empty());
}

#[test]
fn a_failing_nvdisasm_gets_a_message() {
    let folder = Folder::new();
    assert_fails(
        &folder.workbench(SCALE, "printf 'nvdisasm fatal  : \\033bad\\n' >&2; exit 1"),
        "fatal : \u{fffd}bad. Use",
    );
    assert_fails(&folder.workbench(SCALE, "kill -SEGV $$"), "SIGSEGV");
    assert_fails(&folder.workbench(SCALE, "true"), "printed no code for scale");
    let mut workbench = folder.workbench(SCALE, "sleep 600");
    workbench.nvdisasm.time_limit = Some(Duration::from_millis(50));
    assert_fails(&workbench, "did not finish in 1 s. Allow it more");
    workbench.nvdisasm = Nvdisasm { named: Some(folder.path("missing")), time_limit: None, tools: Mutex::default() };
    assert_fails(&workbench, "Set SASSCOPE_NVDISASM");
}

#[test]
fn the_nvdisasm_that_can_read_the_cubin_is_chosen() {
    let folder = Folder::new();
    let workbench = Workbench { cache: None, ..folder.workbench(SCALE, "") };
    let tool =
        |name, major, body| Tool { path: folder.nvdisasm(name, "", body), version: Some(Version { major, minor: 4 }) };
    let (old, broken, new) = (tool("old", 12, PRINT_SCALE), tool("broken", 13, "exit 1"), tool("new", 13, PRINT_SCALE));
    *lock(&workbench.nvdisasm.tools) = vec![old.clone(), broken, new];
    assert!(load(&workbench).unwrap().code.caveats.is_empty());
    assert_eq!(folder.runs(), ["broken", "new"]);
    *lock(&workbench.nvdisasm.tools) = vec![old];
    assert!(load(&workbench).unwrap().code.caveats[0].to_string().contains("needs nvdisasm 12.8 or later"));

    let mut rubin = SCALE.to_vec();
    rubin[49] = 107;
    let workbench = folder.workbench(&rubin, "");
    let refusing = Tool { version: Some(Version { major: 13, minor: 3 }), ..tool("refusing", 13, "exit 1") };
    *lock(&workbench.nvdisasm.tools) = vec![refusing];
    assert_fails(&workbench, "sm_107 code needs nvdisasm 13.4 or later");

    let mut pascal = SCALE.to_vec();
    (pascal[8], pascal[48]) = (7, 60);
    assert_fails(
        &folder.workbench(&pascal, "exit 1"),
        "input: its sm_60 code needs nvdisasm 12.9 or earlier, but the one found is nvdisasm 13.4 at",
    );
}

#[test]
fn cancelling_kills_nvdisasm_and_its_children() {
    let (folder, cancel) = (Folder::new(), Cancel::default());
    let workbench =
        folder.workbench(SCALE, r#"sleep 600 & echo $$ $! >"$here/ids.new"; mv "$here/ids.new" "$here/ids"; wait"#);
    let entries = Listed::by(&workbench).entries;
    std::thread::scope(|scope| {
        let job = scope.spawn(|| fetch(&workbench, &entries, &cancel));
        while !folder.path("ids").exists() && !job.is_finished() {
            std::thread::sleep(Duration::from_millis(5));
        }
        cancel.cancel();
        assert_eq!(job.join().unwrap(), []);
    });
    let ids = fs::read_to_string(folder.path("ids")).unwrap();
    let (child, grandchild) = ids.trim().split_once(' ').unwrap();
    assert!(!Path::new("/proc").join(child).exists());
    let has_ended = |_| {
        std::thread::sleep(Duration::from_millis(10));
        fs::read_to_string(format!("/proc/{grandchild}/stat")).map_or(true, |stat| stat.contains(") Z"))
    };
    assert!((0..1000).any(has_ended));
}

#[test]
fn only_the_bytes_that_were_listed_are_disassembled() {
    for (padding, is_kept) in [(0, true), (17 << 20, false)] {
        let folder = Folder::new();
        let file = |cubin| [object(".nv_fatbin", &fatbin(&[Item::Raw(cubin)])), vec![0; padding]].concat();
        folder.write("listed", SCALE);
        let workbench =
            folder.workbench(&file(SCALE), &format!(r#"cmp -s /dev/stdin "$here/listed" && {PRINT_SCALE}"#));
        let entries = Listed::by(&workbench).entries;
        let rebuilt = scale_rebuilt();
        folder.write("input", file(&rebuilt));
        match fetch(&workbench, &entries, &Cancel::default()).remove(0) {
            Ok(_) => assert!(is_kept),
            Err(error) => assert!(!is_kept && error.contains("changed after"), "{error}"),
        }
    }
}

#[test]
fn variables_are_named_inside_an_object_with_and_without_the_cache() {
    let (folder, cubin) = (Folder::new(), include_bytes!("../../../tests/debug/debug.cubin"));
    folder.write("debug.txt", include_str!("../../../tests/debug/debug.sass"));
    let workbench = folder.workbench(&object(".nv_fatbin", &fatbin(&[Item::Zstd(cubin)])), r#"cat "$here/debug.txt""#);
    let mut entries = Listed::by(&workbench).entries;
    entries.retain(|entry| entry.info.name == "named");
    let [first, second] = [(); 2].map(|()| fetch(&workbench, &entries, &Cancel::default()).remove(0).unwrap());
    assert!(first.info.is_debug_build == Some(true) && !first.code.variables.is_empty());
    assert_eq!((first.code.variables, folder.runs().len()), (second.code.variables, 1));
}
