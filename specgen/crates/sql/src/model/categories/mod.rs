//! The categories that a model's file holds, and what a call's arguments mean for them.

mod lookup;
mod owners;
mod tables;

use specgen_ir::error::{Error, Result};
use specgen_ir::types::Type;

pub use self::owners::Seen;
pub use self::tables::{Question, Tables};
use super::predictor::{Library, Predictor};

#[derive(Clone, Debug, PartialEq)]
pub enum Category {
    Text(String),
    Integer(i128),
    Real(f64),
    Boolean(bool),
}

/// One feature's categories.
#[derive(Debug, Default, PartialEq)]
pub struct Categories {
    /// Each with its code.
    pub all: Vec<(Category, usize)>,
    /// The category whose name the file holds only the start of.
    pub cut: Option<Cut>,
    /// Whether the file lacks whole names.
    pub is_damaged: bool,
}

#[derive(Debug, PartialEq)]
pub struct Cut {
    pub start: String,
    /// The characters of the whole name.
    pub length: usize,
    pub code: usize,
}

/// Which features have categories in the file.
pub enum Encoding {
    /// An item for each feature, or none at all.
    ByFeature(Vec<Option<Categories>>),
    /// LightGBM lists the categories of each pandas column that had any, but not the columns.
    InOrder { lists: Vec<Categories>, seen: Vec<Seen> },
}

impl Default for Encoding {
    fn default() -> Self {
        Self::ByFeature(Vec::new())
    }
}

/// What a call says of the numbers that it passes for categories.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Numbers {
    Unsaid,
    /// It passes them by name, and so as values.
    Named,
    Values,
    Codes,
}

/// How an argument becomes a feature.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading<'a> {
    Number,
    Category(&'a Categories),
    /// No tree reads it.
    Ignored,
}

pub fn is_number(ty: &Type) -> bool {
    use Type::{Boolean, Decimal, Double, Float, Int, Null};
    matches!(ty, Null | Boolean | Int(_) | Float | Double | Decimal { .. })
}

pub fn is_text(ty: &Type) -> bool {
    matches!(ty, Type::Varchar | Type::Enum(_))
}

impl Categories {
    /// In the order of their codes.
    pub fn new(all: impl IntoIterator<Item = Category>) -> Self {
        Self { all: all.into_iter().zip(0..).collect(), ..Self::default() }
    }

    fn has_text(&self) -> bool {
        let is_text = |(category, _): &(Category, usize)| matches!(category, Category::Text(_));
        self.is_damaged || self.cut.is_some() || self.all.iter().any(is_text)
    }

    /// The categories that a number can be. Text counts if all of it is integers, as postcodes are.
    fn numbers(&self) -> Vec<(Category, usize)> {
        let spelt = self.all.iter().map(|(category, code)| match category {
            Category::Text(text) => Some((Category::Integer(text.parse().ok()?), *code)),
            _ => None,
        });
        spelt.collect::<Option<_>>().unwrap_or_else(|| {
            let numbers = self.all.iter().filter(|(it, _)| !matches!(it, Category::Text(_)));
            numbers.cloned().collect()
        })
    }

    /// Whether each category is the number that is also its code.
    fn are_their_codes(&self) -> bool {
        let numbers = self.numbers();
        numbers.len() == self.all.len()
            && numbers.iter().all(|(number, code)| number.as_f64() == *code as f64)
    }
}

impl Category {
    fn as_f64(&self) -> f64 {
        match *self {
            Self::Text(_) => f64::NAN,
            Self::Integer(number) => number as f64,
            Self::Real(number) => number,
            Self::Boolean(flag) => u8::from(flag).into(),
        }
    }
}

impl Predictor {
    /// Whether any file of its library could have [`Predictor::readings`] take this for a category.
    pub(super) fn may_be_category(&self, ty: &Type, numbers: Numbers) -> bool {
        match (self.library, numbers) {
            (Library::CatBoost | Library::Onnx, _) => false,
            _ if is_text(ty) => true,
            (_, Numbers::Codes) => false,
            (Library::XgBoost, Numbers::Unsaid) => *ty == Type::Boolean,
            _ => *ty != Type::Null,
        }
    }

    /// How to read each argument, given their types.
    pub(super) fn readings<'a>(
        &'a self,
        types: &[&Type],
        numbers: Numbers,
    ) -> Result<Vec<Reading<'a>>> {
        if numbers == Numbers::Codes && types.iter().all(|ty| is_number(ty)) {
            return Ok(vec![Reading::Number; types.len()]);
        }
        let features = types.iter().enumerate();
        let (lists, seen) = match &self.encoding {
            Encoding::InOrder { lists, seen } => (lists, seen),
            Encoding::ByFeature(lists) => {
                let list = |at| lists.get(at).and_then(Option::as_ref);
                return features.map(|(at, ty)| self.reading(at, ty, list(at), numbers)).collect();
            }
        };
        let owners = owners::candidates(lists, seen, types)?;
        let read = |((at, ty), candidates): ((usize, &&Type), Vec<Option<&'a Categories>>)| {
            // Whichever of them it owns, the codes are the values.
            let is_moot = |list: &Option<&Categories>| list.is_none_or(Categories::are_their_codes);
            if candidates.len() > 1 && is_number(ty) && candidates.iter().all(is_moot) {
                return Ok(Reading::Number);
            }
            if matches!(seen[at], Seen::Nothing { is_read: false, .. })
                && (is_number(ty) || is_text(ty))
            {
                return Ok(Reading::Ignored);
            }
            let mut readings = candidates.iter().map(|&list| self.reading(at, ty, list, numbers));
            let first = readings.next().unwrap_or(Ok(Reading::Number));
            if readings.all(|other| other.ok().as_ref() == first.as_ref().ok()) {
                return first;
            }
            Err(Error::refused(format!(
                "LightGBM's file lists categories without their columns, and leaves open which of \
                 them belong to {}",
                self.label(at)
            ))
            .help(
                "cast each feature that was a pandas `category` to VARCHAR, and add \
                 `categories := 'values'`",
            )
            .help("if you pass their codes instead, add `categories := 'codes'`"))
        };
        features.zip(owners).map(read).collect()
    }

    fn reading<'a>(
        &self,
        at: usize,
        ty: &Type,
        list: Option<&'a Categories>,
        numbers: Numbers,
    ) -> Result<Reading<'a>> {
        let Some(list) = list.filter(|_| *ty != Type::Null) else {
            if is_number(ty) {
                return Ok(Reading::Number);
            }
            return Err(self.not_a_number(&self.label(at), ty));
        };
        if is_number(ty) {
            return self.number_reading(at, ty, list, numbers);
        }
        let feature = self.label(at);
        if is_text(ty) && list.is_damaged {
            return Err(Error::refused(format!(
                "the file lacks the last categories of {feature}: XGBoost cuts the names from \
                 pandas short if they are not all ASCII"
            ))
            .help("train and serve on `url_encode(x)` in place of the text `x`")
            .help(CODES_ADVICE));
        }
        if is_text(ty) && (list.has_text() || numbers == Numbers::Values) {
            return Ok(Reading::Category(list));
        }
        let kind = if list.has_text() { "text" } else { "numbers" };
        Err(Error::refused(format!("{feature} is a {ty}, but its categories are {kind}"))
            .help("give it the type that it had in training"))
    }

    fn number_reading<'a>(
        &self,
        at: usize,
        ty: &Type,
        list: &'a Categories,
        numbers: Numbers,
    ) -> Result<Reading<'a>> {
        let values = list.numbers();
        let is_flag = *ty == Type::Boolean && matches!(values[..], [(Category::Boolean(_), _), ..]);
        if values.is_empty() || numbers == Numbers::Codes {
            return Ok(Reading::Number);
        } else if numbers != Numbers::Unsaid || is_flag {
            return Ok(Reading::Category(list));
        } else if list.are_their_codes() {
            // Only where codes are compared by size does an unseen one differ from an unseen value.
            let is_ordered = matches!(&self.encoding,
                Encoding::InOrder { seen, .. } if matches!(seen[at], Seen::Range(..)));
            return Ok(if is_ordered { Reading::Category(list) } else { Reading::Number });
        }
        Err(Error::refused(format!(
            "the categories of {} are numbers, so a {ty} could be one of them or its code",
            self.label(at)
        ))
        .help("add `categories := 'values'` if you pass what the data frame held")
        .help("add `categories := 'codes'` if you pass positions in its `.cat.categories`"))
    }

    fn not_a_number(&self, feature: &str, ty: &Type) -> Error {
        let error = Error::refused(format!("{feature} is a {ty}, not a number"));
        if !is_text(ty) || matches!(self.library, Library::CatBoost | Library::Onnx) {
            return error.help("give the number that training gave the model");
        }
        error
            .help(
                "the file holds no categories for it: LightGBM, and XGBoost since 3.1, save those \
                 of a pandas column of the type `category`",
            )
            .help("if training cast or encoded the text itself, do the same in the query")
    }
}

const CODES_ADVICE: &str = "or pass the code, from a static table that training saves: \
    `pd.DataFrame({'x': df.x.cat.categories}).reset_index(names='code')`";
