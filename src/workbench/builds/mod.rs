//! The builds of a kernel that have been seen, and comparing two of them.
