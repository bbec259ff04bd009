//! Text and JSON for the shell.
