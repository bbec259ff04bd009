//! Rows as semantic spans: the one renderer behind both the explorer and `dump`.
