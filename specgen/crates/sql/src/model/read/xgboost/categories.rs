//! The categories that XGBoost saves since 3.1.

use serde::Deserialize;
use specgen_ir::error::{Error, Result};

use crate::model::categories::{Categories, Category, Cut, Encoding};
use crate::model::read::unknown;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Cats {
    enc: Vec<Column>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Column {
    /// The type of integers. Without one, `values` are the bytes of text, and `offsets` part them.
    #[serde(rename = "type")]
    ty: Option<i64>,
    offsets: Vec<usize>,
    values: Vec<i64>,
}

impl Cats {
    pub fn encoding(&self, features: usize) -> Result<Encoding> {
        if ![0, features].contains(&self.enc.len()) {
            return Err(malformed());
        }
        Ok(Encoding::ByFeature(self.enc.iter().map(Column::read).collect::<Result<_>>()?))
    }
}

fn malformed() -> Error {
    Error::refused("`cats` is malformed")
}

impl Column {
    fn read(&self) -> Result<Option<Categories>> {
        let Some(ty) = self.ty else {
            return (self.offsets.len() > 1).then(|| self.text()).transpose();
        };
        // UBJSON may hold an unsigned integer as the signed one of the same bits.
        let mask: i128 = match ty {
            9 | 11 | 13 | 15 => -1,
            10 | 12 | 14 | 16 => (1 << (8 << ((ty - 10) / 2))) - 1,
            other => return Err(unknown("type of category", other)),
        };
        let integers = self.values.iter().map(|&value| Category::Integer(i128::from(value) & mask));
        Ok((!self.values.is_empty()).then(|| Categories::new(integers)))
    }

    /// From Arrow, the offsets count bytes. From pandas they count characters, and the file keeps
    /// only that many bytes. It does not tell which, so a name of either reading gets its code.
    fn text(&self) -> Result<Categories> {
        let bytes: Vec<u8> = self.values.iter().map(|&byte| byte as u8).collect();
        if !self.offsets.is_sorted() || self.offsets.last() != Some(&bytes.len()) {
            return Err(malformed());
        }
        let kept = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let spans = || self.offsets.windows(2).map(|pair| (pair[0], pair[1])).zip(0..);
        let named = |name: &str, code| (Category::Text(name.to_owned()), code);
        let by_bytes = spans().map(|((start, end), code)| Some(named(kept.get(start..end)?, code)));
        let all = by_bytes.collect::<Option<_>>().unwrap_or_default();
        let mut categories = Categories { all, ..Categories::default() };
        if bytes.is_ascii() {
            return Ok(categories);
        }
        let places: Vec<usize> = kept.char_indices().map(|it| it.0).chain([kept.len()]).collect();
        for ((start, end), code) in spans() {
            match (places.get(start), places.get(end)) {
                (Some(&from), Some(&to)) => categories.all.push(named(&kept[from..to], code)),
                (Some(&from), None) if from < kept.len() => {
                    let (length, start) = (end - start, kept[from..].to_owned());
                    categories.cut = Some(Cut { start, length, code });
                }
                _ => categories.is_damaged = true,
            }
        }
        let mut codes = std::collections::HashMap::new();
        for (category, code) in &categories.all {
            let Category::Text(name) = category else { continue };
            categories.is_damaged |= *codes.entry(name).or_insert(code) != code;
        }
        Ok(categories)
    }
}
