use super::measurement::Shift;
use super::*;
use std::time::Duration;

fn read(output: &str) -> Option<Measurement> {
    printed::figure(&Vec::from_iter(output.lines().map(str::to_owned))).map(|(measurement, _)| measurement)
}

fn shift(old: &str, new: &str) -> Option<Shift> {
    read(new).unwrap().since(&read(old).unwrap())
}

#[test]
fn the_figure_is_the_first_time_or_rate_on_the_last_line_that_has_one() {
    let cases = [
        ("1.5 ms", "1.5 ms"),
        ("warm-up 90 ms\nsgemm 4096x4096 on sm_90: 1.52ms, 450 GFLOP/s\nmax error: 1e-6\nPASSED", "1.52 ms"),
        ("Performance= 3012.46 GFlop/s, Time= 0.044 msec, Size= 131072000 Ops", "3012 GFlop/s"),
        ("1000 ops and 2 GFLOP in 3 s.", "3 s"),
        ("12.3 µs ± 0.2 µs per loop", "12.3 us"),
        ("n=1024 rate 1,234.6 GB/s", "1235 GB/s"),
        ("took 3.2e-7 seconds", "3.2e-7 seconds"),
        ("took .25 s: ok", "0.25 s"),
        ("48210 tokens/s", "48210 tokens/s"),
        ("0.8 ms/iter", "0.8 ms/iter"),
        ("51200 cycles", "51200 cycles"),
        ("TFLOPS: 612.5", "612.5 TFLOPS"),
        ("b=4 s=128 n=1024 ms=1.25", "1.25 ms"),
        ("ms: 1.2 GFLOPS: 450", "1.2 ms"),
        ("Time (s): 2", "2 s"),
        ("Bandwidth [GB/s] = 900", "900 GB/s"),
        (r#"{"n": 64, "time_us": 17.5}"#, "17.5 us"),
        ("done\n 42.5 ", "42.5"),
        ("score: -7 points", "-7 points"),
    ];
    for (output, figure) in cases {
        assert_eq!(read(output).map(|found| found.to_string()).as_deref(), Some(figure), "{output}");
    }
}

#[test]
fn a_part_of_a_number_or_of_a_word_is_no_figure() {
    let cases = [
        "",
        "42\nPASSED",
        "Test 3 of 4 passed",
        "took 1,5 ms",
        "time_ms: 1,5",
        "took 1 min 30 s",
        "took 1:30 s",
        "real 0m1.002s",
        "changed by -3 ms",
        "on sm_90s and 4 SMs with 8 stages",
        "copied 64 MB in 3 steps",
        "took 1e999 ms",
        "took nan ms",
        "items: 4 of 5",
    ];
    for output in cases {
        assert_eq!(read(output), None, "{output}");
    }
}

#[test]
fn times_are_better_lower_and_rates_higher_whatever_the_prefix() {
    let cases = [
        ("2 ms", "1 ms", 0.5, Some(true)),
        ("900 us", "1.8 ms", 2.0, Some(false)),
        ("1 s/it", "500 ms/it", 0.5, Some(true)),
        ("800 GFLOP/s", "1.2 TFLOPS", 1.5, Some(true)),
        ("1 GiB/s", "512 MiB/s", 0.5, Some(false)),
        ("1000 MB/s", "2 GB/sec", 2.0, Some(true)),
        ("100 it/s", "200 it/s", 2.0, Some(true)),
        ("100 ms", "102 ms", 1.02, None),
        ("100 GB/s", "98 GB/s", 0.98, None),
        ("100", "200", 2.0, None),
        ("score: 100", "score: 50", 0.5, None),
    ];
    for (old, new, ratio, is_better) in cases {
        let shift = shift(old, new).unwrap();
        assert!((shift.ratio.unwrap() - ratio).abs() < 1e-9 && shift.is_better == is_better, "{old}, {new}: {shift:?}");
    }
    assert_eq!(shift("2 ms", "0.00 ms"), Some(Shift { old: 2.0, ratio: None, is_better: None }));
}

#[test]
fn figures_of_different_things_are_not_compared() {
    let cases = [("1 ms", "1 GB/s"), ("1 GB/s", "1 Gb/s"), ("1 ms", "1 ms/iter"), ("1 ms", "1"), ("a: 1", "b: 1")];
    for (old, new) in cases {
        assert_eq!(shift(old, new), None, "{old}, {new}");
    }
    assert_eq!(Measurement::of_wall_time(Duration::from_secs(1)).since(&read("2 s").unwrap()), None);
}

#[test]
fn wall_time_takes_a_larger_change() {
    let wall = |millis| Measurement::of_wall_time(Duration::from_millis(millis));
    for (old, new, is_better) in [(1000, 920, None), (20, 60, None), (1000, 850, Some(true)), (0, 500, Some(false))] {
        assert_eq!(wall(new).since(&wall(old)).unwrap().is_better, is_better, "{old}, {new}");
    }
}

fn run(command: &str) -> Result<Measured, Problem> {
    Benchmark::new(command.to_owned(), Vec::new()).run(&Cancel::default()).outcome
}

#[test]
fn a_command_gives_its_figure_or_its_wall_time_or_its_error() {
    let coloured = run(r"printf 'took \033[1m2.5\033[0m ms \377\n' >&2").unwrap();
    assert_eq!(coloured.measurement.to_string(), "2.5 ms");
    assert!(coloured.line.unwrap().starts_with("took 2.5 ms"));
    assert!(run("echo PASSED").unwrap().measurement.is_wall_time());

    let problem = run("echo 1 ms; echo error: no device; exit 3").err().unwrap();
    assert!(problem.to_string().ends_with("failed (exit status: 3): error: no device. Fix that, or the command."));
    assert_eq!(problem.log, ["1 ms", "error: no device", "[exit status: 3]"]);
}
