//! What the literals of HFMA2, MOV and PRMT stand for.

/// The bits of a 16-bit float as nvdisasm prints it. A NaN's bits are not printed.
pub fn half_bits(text: &str) -> Option<u32> {
    let value: f64 = text.parse().ok().filter(|value: &f64| !value.is_nan())?;
    let sign = u32::from(value.is_sign_negative()) << 15;
    if value.is_infinite() {
        return Some(sign | 0x7c00);
    }
    // Subnormal numbers have the same step as the lowest normal ones.
    let exponent = (value.abs().log2().floor() as i32).max(-14);
    let steps = value.abs() * 2_f64.powi(10 - exponent);
    (exponent < 16 && steps.fract() == 0.0).then(|| sign | ((((exponent + 14) as u32) << 10) + steps as u32))
}

/// The bits, and the float that they spell if that is of an everyday size.
pub fn word(bits: u32) -> String {
    let float = f32::from_bits(bits);
    if (1e-6..1e9).contains(&float.abs()) {
        format!("{bits:#x} ({float:?} if it is a float)")
    } else {
        format!("{bits:#x}")
    }
}

/// What PRMT makes of two words, and a name for that if it has one.
pub fn permutation(low: &str, selector: u32, high: &str) -> (String, Option<String>) {
    /// A byte's word, its number in that word, and whether only its sign is taken. `None` is zero.
    type Byte<'a> = Option<(&'a str, u32, bool)>;
    let bytes: [Byte<'_>; 4] = [12, 8, 4, 0].map(|shift| {
        let nibble = selector >> shift;
        let word = if nibble & 4 == 0 { low } else { high };
        (!matches!(word, "RZ" | "URZ")).then_some((word, nibble & 3, nibble & 8 != 0))
    });
    let names = bytes.map(|byte| match byte {
        None => "0".to_owned(),
        Some((word, at, false)) => format!("{word}.B{at}"),
        Some((word, at, true)) => format!("sign({word}.B{at})"),
    });
    let half = |upper: Byte<'_>, lower: Byte<'_>| match lower? {
        (word, at @ (0 | 2), false) if upper == Some((word, at + 1, false)) => {
            Some(format!("the {} half of {word}", if at == 0 { "low" } else { "high" }))
        }
        _ => None,
    };
    let extension = |filling: &[Byte<'_>], top: Byte<'_>| match top? {
        _ if filling.iter().all(Option::is_none) => Some("zeros"),
        (word, at, _) => filling.iter().all(|&byte| byte == Some((word, at, true))).then_some("its sign"),
    };
    let name = match (bytes[3], half(bytes[0], bytes[1]), half(bytes[2], bytes[3])) {
        (Some((word, ..)), ..) if bytes == [3, 2, 1, 0].map(|at| Some((word, at, false))) => Some("a move".to_owned()),
        (Some((word, ..)), ..) if bytes == [0, 1, 2, 3].map(|at| Some((word, at, false))) => {
            Some("reverses the order of the bytes".to_owned())
        }
        (_, Some(upper), Some(lower)) => Some(format!("packs {upper} above {lower}")),
        (_, None, Some(lower)) => extension(&bytes[..2], bytes[2]).map(|with| format!("{lower}, extended with {with}")),
        (Some((word, at, false)), ..) => {
            extension(&bytes[..3], bytes[3]).map(|with| format!("byte {at} of {word}, extended with {with}"))
        }
        _ => None,
    };
    (format!("bytes [{}], highest first", names.join(", ")), name)
}
