//! The contract: DuckDB's answer, or a refusal.

mod verifier;
