//! The sizes that Inductor writes into a kernel.

/// How many lines after the `def` may set a size.
pub const SIZE_LINES: u32 = 6;

/// The product of the `numel` parameters, given the `def` line and those after it. `None` if any comes at run time.
pub fn elements(lines: &[String]) -> Option<u64> {
    let (definition, body) = lines.split_first()?;
    let parameters = definition.trim_start().strip_prefix("def ")?.split_once('(')?.1;
    let names = parameters.split([',', ')']).map(str::trim).filter(|name| name.ends_with("numel"));
    let value = |name: &str| {
        body.iter().find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(" = ")?.parse::<u64>().ok())
    };
    names.map(value).reduce(|product, size| product?.checked_mul(size?))?
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_sizes_that_are_all_fixed_give_a_count() {
        let elements = |body: &str| {
            let text = format!("def k(in_ptr0, xnumel, r0_numel, XBLOCK : tl.constexpr):\n{body}");
            super::elements(&Vec::from_iter(text.lines().map(String::from)))
        };
        assert_eq!(elements("    xnumel = 64\n    r0_numel = 9\n    rnumel = r0_numel"), Some(576));
        assert_eq!(elements("    r0_numel = 9\n    xoffset = 0"), None);
    }
}
