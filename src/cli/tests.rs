use super::args::Cli;
use clap::CommandFactory;

#[test]
fn the_definitions_are_consistent() {
    Cli::command().debug_assert();
}

#[test]
fn the_time_left_follows_the_pace_so_far() {
    let seconds = std::time::Duration::from_secs;
    assert_eq!(super::output::time_left(seconds(10), 25, 100), Some(seconds(30)));
    assert_eq!(super::output::time_left(seconds(10), 0, 10), None);
    assert_eq!(super::output::time_left(seconds(10), 1, 100), None);
}
