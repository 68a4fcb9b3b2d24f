//! What a pack says of the code that it is for.

use super::Reader;
use crate::__v1::INTERFACE;
use crate::{PackError, PackErrorKind};

/// What code needs of a pack: the name of each thing, such as a table, and what it must be.
pub type Terms<'a> = [(&'a str, &'a str)];

/// The first fields of a pack.
pub struct Head<'a> {
    /// What `FINGERPRINT` would be, if the data were embedded.
    pub fingerprint: &'a str,
    /// The [`INTERFACE`] of the release that wrote it.
    pub release: &'a str,
    /// A digest of the program that this release made of the query.
    pub program: &'a str,
    /// They say the same in any release.
    pub terms: Vec<(&'a str, &'a str)>,
}

impl<'a> Head<'a> {
    /// Takes it from the start of a pack.
    pub fn read(from: &mut Reader<'a>) -> Result<Self, PackError> {
        let (fingerprint, release, program) = (from.text()?, from.text()?, from.text()?);
        let terms = (0..from.size()?).map(|_| Ok((from.text()?, from.text()?)));
        Ok(Self { fingerprint, release, program, terms: terms.collect::<Result<_, _>>()? })
    }

    /// Refuses a pack for other code than that of these terms and this program.
    pub(super) fn check(&self, terms: &Terms, program: &str) -> Result<(), PackError> {
        let find = |terms: &Terms, name: &str| {
            let term = terms.iter().find(|term| term.0 == name);
            term.map_or("absent".to_owned(), |term| term.1.to_owned())
        };
        let difference = match terms.iter().zip(&self.terms).find(|(ours, theirs)| ours != theirs) {
            Some((&(ours, _), &(theirs, _))) => {
                let name = if find(terms, ours) == find(&self.terms, ours) { theirs } else { ours };
                let (ours, theirs) = (find(terms, name), find(&self.terms, name));
                format!("{name} differs\n  in the pack: {theirs}\n  in the code: {ours}\n")
            }
            None if terms.len() != self.terms.len() => "it has other tables or models\n".to_owned(),
            // Another release may compile the same terms to other instructions.
            None if self.release == INTERFACE && self.program != program => {
                "its query was compiled in another way\n".to_owned()
            }
            None => return Ok(()),
        };
        let releases = match self.release {
            INTERFACE => String::new(),
            other => format!("the pack is from specgen {other}, and the code from {INTERFACE}\n"),
        };
        Err(PackError::new(
            PackErrorKind::Mismatch,
            format_args!(
                "the pack is for other code: {difference}{releases}write it with the specgen, the \
                 query, the options and the column types that this program was built from, or \
                 build the program again"
            ),
        ))
    }
}
