//! `report` as CSV: one plain figure to a cell, and an empty cell where the input does not tell.

use super::Summary;
use crate::listing::safe;
use serde_json::Value;
use std::io::{self, Write};

/// Paths into a kernel's JSON. A heading is its path with `_` for `/`.
const COLUMNS: [&str; 30] = [
    "name",
    "demangled",
    "arch",
    "path",
    "variant",
    "registers",
    "instruction_count",
    "peak/live",
    "peak/address",
    "peak/file",
    "peak/line",
    "spills/store_bytes",
    "spills/load_bytes",
    "spills/shared_store_bytes",
    "spills/shared_load_bytes",
    "spills/bytes_in_loops",
    "spills/exact",
    "saves/store_bytes",
    "saves/load_bytes",
    "shared_bytes",
    "occupancy/block_size",
    "occupancy/blocks_per_sm",
    "occupancy/percent",
    "approximate",
    "certainty/registers",
    "certainty/peak",
    "certainty/spills",
    "certainty/occupancy",
    "spills/doubtful_bytes",
    "occupancy/holds_up_to",
];

pub fn write_csv(out: impl Write, kernels: &[Summary]) -> io::Result<()> {
    // The csv crate hides an error's kind, and a closed pipe must stay recognisable.
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(COLUMNS.map(|path| path.replace('/', "_")))?;
    for kernel in kernels {
        let json = serde_json::to_value(kernel)?;
        writer.write_record(COLUMNS.map(|path| json.pointer(&format!("/{path}")).map(cell).unwrap_or_default()))?;
    }
    writer.flush()?;
    { out }.write_all(writer.get_ref())
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Array(items) => Vec::from_iter(items.iter().map(cell)).join("; "),
        // A spreadsheet would run this as a formula.
        Value::String(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{}", safe(text)),
        Value::String(text) => safe(text).into_owned(),
        other => other.to_string(),
    }
}
