use super::arguments::{ptx_target, with_target};

fn settled(arguments: &str, asked: Option<&str>, default: &str) -> String {
    let arguments: Vec<String> = arguments.split_whitespace().map(str::to_owned).collect();
    with_target(&arguments, asked.map(|arch| arch.parse().unwrap()), Some(default.to_owned())).join(" ")
}

#[test]
fn the_flag_outranks_the_arguments_and_they_the_default() {
    assert_eq!(settled("-DN=1", None, "native"), "-arch=native -DN=1");
    assert_eq!(settled("-arch sm_80 -O3", None, "native"), "-arch sm_80 -O3");
    assert_eq!(settled("-arch sm_80 -O3", Some("sm_90"), "native"), "-arch=sm_90 -O3");
    assert_eq!(settled("-gencode arch=compute_90a,code=sm_90a", Some("sm_90"), "native"), "-arch=sm_90a");
    assert_eq!(settled("", Some("sm_90"), "sm_90a"), "-arch=sm_90a");
}

#[test]
fn ptx_names_its_target() {
    assert_eq!(ptx_target("// .target sm_50\n.version 8.0\n\t.target sm_90a, debug\n"), "sm_90a".parse().ok());
}
