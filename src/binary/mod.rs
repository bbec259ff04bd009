//! ELF, fatbins, archives, line tables and kernel attributes.
