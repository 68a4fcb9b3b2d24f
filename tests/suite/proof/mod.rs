//! Cases, generated queries and properties.
