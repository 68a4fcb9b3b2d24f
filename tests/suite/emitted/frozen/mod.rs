//! Code that the first release generated, which every later runtime must compile and pass.
//!
//! Never regenerate or edit these files. If one fails, `__v1` has changed for code that users have
//! checked in: undo that change, and put it in a `__v2`. A new layout gets a new file.
//!
//! Each query carries its test, with DuckDB's answers or those of the library that trained its
//! models, and a second test that asks the same in one batch.

macro_rules! frozen {
    ($($(#[$doc:meta])* $name:ident = $file:literal;)+) => {
        $($(#[$doc])* mod $name { include!($file); })+
    };
}

frozen! {
    /// Each index that small tables get, with rows as source.
    readable = "readable.rs";
    /// The same query as if all were large: filtered hashes, rows as bytes, prefetches and parts.
    packed = "packed.rs";
    phf = "phf.rs";
    /// Runs of rows that share a key.
    many = "many.rs";
    /// Functions whose arguments are compiled at build time, such as patterns and formats.
    functions = "functions.rs";
    nearest = "nearest.rs";
    matrix = "matrix.rs";
    /// A forest that is written in SQL.
    trees = "trees.rs";
    lightgbm = "lightgbm.rs";
    xgboost = "xgboost.rs";
    onnx = "onnx.rs";
    #[allow(dead_code, unused_variables, reason = "it only has to compile")]
    signatures = "signatures.rs";
}
