//! The relational IR: DuckDB's bound plan, decoded and rewritten.
