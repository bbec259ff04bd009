use crate::listing::measured::*;

#[test]
fn figures_fit_five_cells() {
    assert_eq!([0.0, 0.001, 0.04, 0.999, 16.83, 99.99].map(percent), ["0%", "<.01%", "0.04%", "1.0%", "16.8%", "100%"]);
    assert_eq!(
        [0, 8192, 65_536, 4_194_304, 637_812_736, u64::MAX].map(amount),
        ["0", "8192", "66k", "4.2M", "638M", "18E"]
    );
}
