use super::*;

fn peaks(curve: &[u8]) -> Vec<(usize, usize, u8)> {
    let rows: Vec<Row> = curve.iter().map(|&live| Row { live, reachable: true, ..Row::default() }).collect();
    rank(&rows).iter().map(|peak| (peak.row, peak.last_row, peak.live)).collect()
}

#[test]
fn a_jittery_plateau_is_one_peak() {
    assert_eq!(peaks(&[1, 40, 39, 40, 38, 40, 10]), [(1, 5, 40)]);
}

#[test]
fn a_valley_parts_peaks_and_the_highest_comes_first() {
    assert_eq!(peaks(&[1, 20, 5, 6, 5, 30, 2]), [(5, 5, 30), (1, 1, 20)]);
}

#[test]
fn the_highest_row_is_never_lost_after_a_shallow_valley() {
    assert_eq!(peaks(&[31, 28, 32, 28])[0], (2, 2, 32));
    assert_eq!(peaks(&[]), []);
}
