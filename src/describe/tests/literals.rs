use crate::describe::literals::*;

#[test]
fn every_finite_half_is_read_back() {
    for bits in (0..0x7c00_u32).chain(0x8000..0xfc00) {
        let exponent = (bits >> 10 & 31) as i32;
        let fraction = f64::from(bits & 0x3ff) / 1024.0;
        let size = if exponent == 0 { fraction / 16384.0 } else { (1.0 + fraction) * 2_f64.powi(exponent - 15) };
        assert_eq!(half_bits(&format!("{}{size:.19e}", if bits >> 15 == 1 { "-" } else { "" })), Some(bits));
    }
    assert_eq!(["-INF", "+QNAN", "0.1", "65536"].map(half_bits), [Some(0xfc00), None, None, None]);
}
