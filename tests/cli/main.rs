//! Tests of the real program. They are one crate, so that they are linked once.

#[path = "../common/mod.rs"]
mod common;

mod bad_input;
mod commands;
mod comparing;
mod compiling;
mod containers;
mod explorer;
mod figures;
mod findings;
mod findings_hopper;
mod findings_stack;
mod gates;
mod headers;
mod identity;
mod ids;
mod instructions;
mod json;
mod nvdisasm;
mod owners;
mod profiles;
mod projects;
mod released;
mod reviewing;
mod setup;
mod sorting;
mod time;
mod trees;
mod trials;
mod trials_without_source;
