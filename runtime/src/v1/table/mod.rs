//! The layouts of static tables.
