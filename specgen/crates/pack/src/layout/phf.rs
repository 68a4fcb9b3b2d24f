//! A plain `phf::Map` from each key to its position.

use std::fmt;
use std::hash::Hasher;

use phf_shared::{FmtConst, PhfHash};
use specgen_ir::Ty;
use specgen_ir::literal;
use specgen_ir::types::Int;
use specgen_ir::value::Value;

use super::Field;
use super::key::canonical;
use super::pack::bits;
use super::store::pointed_at;

/// The longest tuple that phf hashes.
const MOST_COLUMNS: usize = 12;

pub struct Phf {
    /// The type of each column of the key. Floats are held as their `float_bits`.
    pub types: Vec<Ty>,
    /// The map, as an expression.
    pub source: String,
    pub bytes: usize,
}

/// Hashes and prints as a Rust value of these types would: a tuple, unless there is one.
#[derive(PartialEq, Eq, Hash)]
struct Key<'a>(&'a [Ty], Vec<Value>);

impl Phf {
    /// `None` if phf cannot hash such keys.
    pub(super) fn new(keys: &[Field<'_>]) -> Option<Self> {
        let types = keys.iter().map(|key| match &key.ty {
            Ty::F32 | Ty::F64 => Some(Ty::Int(Int::U64)),
            ty @ (Ty::Bool | Ty::Int(_) | Ty::Str | Ty::Bytes) => Some(ty.clone()),
            _ => None,
        });
        let types = types.collect::<Option<Vec<Ty>>>().filter(|all| all.len() <= MOST_COLUMNS)?;
        let mut map = phf_codegen::Map::new();
        for row in 0..keys[0].values.len() {
            let values = keys.iter().map(|key| canonical(&key.values[row]));
            map.entry(Key(&types, values.collect()), row.to_string());
        }
        let source = map.phf_path("table::phf").build().to_string();
        let bytes = keys.iter().flat_map(|key| &*key.values).map(|key| 24 + pointed_at(key)).sum();
        Some(Self { types, source, bytes })
    }
}

impl PhfHash for Key<'_> {
    fn phf_hash<H: Hasher>(&self, state: &mut H) {
        for (ty, value) in self.0.iter().zip(&self.1) {
            match (ty, value) {
                (_, Value::Text(text)) => text.phf_hash(state),
                (_, Value::Blob(bytes)) => bytes.phf_hash(state),
                (Ty::Int(int), _) => {
                    specgen_ir::with_int!(int, T => (bits(value) as T).phf_hash(state));
                }
                _ => (bits(value) != 0).phf_hash(state),
            }
        }
    }
}

impl FmtConst for Key<'_> {
    fn fmt_const(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> = self.1.iter().map(literal::scalar).collect();
        f.write_str(&literal::tuple(&parts))
    }
}
