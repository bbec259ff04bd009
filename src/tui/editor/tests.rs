use super::*;

#[test]
fn the_path_stays_one_argument() {
    let path = Path::new("/a b/$(echo c);'d.cu");
    let printed = command("printf '%s|'", path, 12).output().unwrap().stdout;
    assert_eq!(printed, b"+12|/a b/$(echo c);'d.cu|");
    assert!(command("/bin/code -w", Path::new("/k.cu"), 3).get_args().skip(3).eq(["--goto", "/k.cu:3"]));
}
