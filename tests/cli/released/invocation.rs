//! Commands, flags, environment variables and exit statuses.

use super::{Project, Run};

/// `--help` ends a run with success, but only after all that precedes it has been accepted.
#[test]
fn every_command_takes_its_flags_and_their_values() {
    let project = Project::new();
    let is_accepted = |arguments: &str| project.run(&format!("{arguments} --help")).status == 0;
    assert!(!is_accepted("report --absent") && !is_accepted("report --format absent"));

    let released = include_str!("../../released/flags.txt").lines();
    let lost = Vec::from_iter(released.filter(|arguments| !is_accepted(arguments)));
    assert!(lost.is_empty(), "these are refused:\n{}", lost.join("\n"));
}

#[test]
fn exit_statuses_keep_their_meanings() {
    let project = Project::new();
    let cases = [
        ("list scale.sass sgemm_fits.sass", 0),
        ("report sgemm_spills.sass", 0),
        ("report scale.cu --arch sm_90 -- -O3", 0),
        ("dump scale.sass", 0),
        ("explain sgemm_spills.sass", 0),
        ("diff sgemm_fits.sass sgemm_spills.sass", 0),
        ("sweep sgemm.ptx --arch sm_90", 0),
        ("check scale.sass --max-registers 10", 0),
        ("doctor", 0),
        ("completions bash", 0),
        ("man", 0),
        ("help report", 0),
        ("check scale.sass --max-registers 9", 1),
        ("check sgemm_spills.sass --max-spill-bytes 819", 1),
        ("check sgemm_spills.sass --min-occupancy 38", 1),
        ("check scale.sass", 2),
        ("check scale.sass --min-occupancy 50", 2),
        ("check scale.sass absent.sass --max-registers 9", 2),
        ("report scale.sass absent.sass", 2),
        ("report scale.sass --kernel absent", 2),
        ("report scale.sass --absent", 2),
    ];
    for (arguments, status) in cases {
        let run = project.run(arguments);
        assert_eq!(run.status, status, "{arguments}: {}", run.stderr);
    }
}

#[test]
fn a_variable_names_each_program() {
    let project = Project::new();
    let cases = [
        ("SASSCOPE_NVDISASM", "report scale.cubin --no-cache"),
        ("SASSCOPE_NVCC", "list scale.cu --arch sm_90 --no-cache"),
        ("SASSCOPE_PTXAS", "list scale.ptx --arch sm_90 --no-cache"),
        ("SASSCOPE_NCU", "report run.ncu-rep --no-cache"),
    ];
    for (variable, arguments) in cases {
        assert_eq!(project.run(arguments).status, 0, "{variable}");
        assert_eq!(Run::of(project.sasscope(arguments).env(variable, "false")).status, 2, "{variable}");
    }
}

#[test]
fn a_variable_limits_the_time_of_nvdisasm() {
    let project = Project::new();
    let mut command = project.sasscope("report scale.cubin");
    command.env("SASSCOPE_NVDISASM", "tools/stuck").env("SASSCOPE_NVDISASM_TIMEOUT", "1");
    let run = Run::of(&mut command);
    assert!(run.status == 2 && run.stderr.contains("did not finish in 1 s"), "{run:?}");
}

#[test]
fn a_variable_places_the_cache() {
    let project = Project::new();
    Run::of(project.sasscope("report scale.cubin").env("XDG_CACHE_HOME", project.0.path("elsewhere")));
    assert!(project.0.path("elsewhere/sasscope").is_dir());
}
