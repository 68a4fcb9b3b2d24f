//! One request and its rows, kept between SQLite's calls.

use core::ptr;

use super::arguments::Arguments;
use crate::__shell::extension::{Described, Failure, Held, Served};
use crate::__shell::rows::Cell;
use crate::Arena;

pub struct Call<Q: Described> {
    /// What the rows borrow from. None of it changes while there are any.
    arguments: Arguments,
    held: Option<Held<Q::Data>>,
    requests: Arena,
    query: Arena,
    rows: (*const (), usize),
    /// For the text of a result.
    text: Arena,
}

impl<Q: Described> Default for Call<Q> {
    fn default() -> Self {
        let (arguments, held, requests, query, text) = Default::default();
        Self { arguments, held, requests, query, rows: (ptr::null(), 0), text }
    }
}

impl<Q: Described> Call<Q> {
    /// Answers the arguments that `read` adds.
    #[inline]
    pub fn run(
        &mut self,
        served: &Served<Q::Data>,
        read: impl FnOnce(&mut Arguments) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        self.rows.1 = 0;
        self.arguments.clear();
        self.requests.reset();
        read(&mut self.arguments)?;
        let held = match &mut self.held {
            Some(held) => held,
            empty => empty.insert(served.held()?),
        };
        let request = self.arguments.request(&self.requests)?;
        let rows = Q::run(&held.0, &[request], &mut self.query)?;
        self.rows = (rows.as_ptr().cast(), rows.len());
        Ok(())
    }

    /// The next request then gets the pack that was loaded last.
    pub fn forget_data(&mut self) {
        (self.rows.1, self.held) = (0, None);
    }

    pub fn count(&self) -> usize {
        self.rows.1
    }

    pub fn arguments(&self) -> &Arguments {
        &self.arguments
    }

    /// The rows, and an arena for their text.
    #[inline]
    pub fn rows<'a>(&'a mut self) -> (impl Fn(usize) -> Option<Cell<'a>>, &'a mut Arena) {
        let (start, count) = self.rows;
        let row = move |at| {
            // SAFETY: `run` left so many rows there, and all that they borrow is as it was.
            (at < count).then(|| Cell::of(unsafe { &*start.cast::<Q::Out<'a>>().add(at) }))
        };
        (row, &mut self.text)
    }
}
