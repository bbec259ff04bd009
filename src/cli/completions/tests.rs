use super::*;

#[test]
fn the_mends_still_fit_what_the_generator_writes() {
    let [zsh, fish] = [Shell::Zsh, Shell::Fish].map(script);
    for part in ["local -a positionals=", "\"${positionals[@]}\" \\\n&& ret=0", "sasscope-command-$line[1]:"] {
        assert_eq!(zsh.matches(part).count(), 1, "{part}");
    }
    assert!(
        fish.lines().any(|line| line.contains("not __fish_seen_subcommand_from list") && line.contains("-l watch"))
    );
}
