//! Packs: a query's tables, frozen statistics and models, in a file that is opened at run time.
//!
//! A pack is [`MAGIC`], then fields, then a `checksum` of all before it. A field is a
//! little-endian `u64`, or bytes after their length. The fields are the format's [`VERSION`], a
//! [`Head`], and then each table and each model in the order that the emitted code reads them.
//!
//! Opening checks the structure, the text and the models. A position or a length in a table's cell
//! is not checked then but clamped where it is used, so no bytes can lead out of bounds.

mod cell;
mod checksum;
mod head;
mod key;
mod loaded;
mod nested;
mod reader;
mod table;

pub use cell::{Cell, cell, is_set};
pub use checksum::{BLOCK, checksum};
pub use head::{Head, Terms};
pub use key::{Hash, Text};
pub use loaded::{Contents, Loaded, read_file};
pub use nested::{Nested, nth};
pub use reader::{MAGIC, Reader, VERSION};
pub use table::Table;
