use super::*;

#[test]
fn names_round_trip_and_constants_are_not_registers() {
    for name in ["R0", "R254", "P6", "UR79", "UP0"] {
        assert_eq!(Reg::parse(name).unwrap().to_string(), name);
    }
    for name in ["RZ", "PT", "URZ", "UPT", "R255", "P7", "R", "R1x", "R99999999999"] {
        assert_eq!(Reg::parse(name), None, "{name}");
    }
}

#[test]
fn a_run_stays_in_its_file() {
    let mut set = RegSet::EMPTY;
    set.insert_run(Reg::parse("R252").unwrap(), 8);
    set.insert_run(Reg::parse("UR4").unwrap(), 1);
    assert_eq!(set.to_string(), "R252-R254 UR4");
    assert_eq!((set.count(RegFile::R), set.count(RegFile::P)), (3, 0));
}
