use super::*;

#[test]
fn reads_what_it_prints() {
    for name in ["sm_35", "sm_90a", "sm_100f", "sm_121"] {
        assert_eq!(name.parse::<Arch>().unwrap().to_string(), name);
    }
    assert!("hopper".parse::<Arch>().is_err());
    assert!("sm_9".parse::<Arch>().is_err());
}

#[test]
fn a_plain_architecture_selects_its_variants() {
    let (plain, specific) = (Arch::new(90), "sm_90a".parse().unwrap());
    assert!(plain.selects(specific));
    assert!(!specific.selects(plain));
}
