//! What the parsers of dates, times and intervals share.

/// The text that is still to be read.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a>(pub &'a [u8]);

/// C's `isspace`, which counts the vertical tab.
pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

impl<'a> Scanner<'a> {
    pub fn is_done(self) -> bool {
        self.0.is_empty()
    }

    pub fn is_at_digit(self) -> bool {
        self.0.first().is_some_and(u8::is_ascii_digit)
    }

    /// Takes the next byte if it passes `test`.
    #[inline]
    pub fn take_if(&mut self, test: impl Fn(u8) -> bool) -> Option<u8> {
        let (&byte, rest) = self.0.split_first().filter(|(byte, _)| test(**byte))?;
        self.0 = rest;
        Some(byte)
    }

    #[inline]
    pub fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.iter().take_while(|&&byte| test(byte)).count());
        taken
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        self.take_if(|next| next == byte).is_some()
    }

    /// Takes `word` if it is next, in any case.
    pub fn eat_word(&mut self, word: &str) -> bool {
        let split = self.0.split_at_checked(word.len());
        let found = split.filter(|(head, _)| head.eq_ignore_ascii_case(word.as_bytes()));
        found.map(|(_, rest)| self.0 = rest).is_some()
    }

    /// Skips white space, and says whether that was all.
    #[inline]
    pub fn skip_spaces(&mut self) -> bool {
        self.take_while(is_space);
        self.is_done()
    }

    /// A number of 1 to `width` digits, where `width` is at most 18.
    #[inline]
    pub fn number(&mut self, width: usize) -> Option<i64> {
        let mut number = i64::from(self.take_if(|byte| byte.is_ascii_digit())? - b'0');
        for _ in 1..width {
            let Some(digit) = self.take_if(|byte| byte.is_ascii_digit()) else { break };
            number = number * 10 + i64::from(digit - b'0');
        }
        Some(number)
    }

    /// The nanoseconds that 1 to `width` decimals spell, where `width` is at most 9.
    pub fn decimals(&mut self, width: usize) -> Option<i64> {
        let before = self.0.len();
        let number = self.number(width)?;
        Some(number * 10_i64.pow(9 - (before - self.0.len()) as u32))
    }

    fn two_digits(&mut self) -> Option<i64> {
        let is_pair = self.0.get(..2)?.iter().all(u8::is_ascii_digit);
        is_pair.then(|| self.number(2))?
    }

    /// `infinity`, or `inf` at the very end.
    pub fn eat_infinity(&mut self) -> bool {
        self.eat_word("infinity") || (self.0.len() == 3 && self.eat_word("inf"))
    }

    /// `±HH`, `±HHMM`, `±HH:MM` or `±HH:MM:SS`, in seconds. As in DuckDB, a colon with no number
    /// after it fails but stays read.
    pub fn utc_offset(&mut self) -> Option<i64> {
        let mut ahead = *self;
        let is_west = ahead.take_if(|byte| matches!(byte, b'+' | b'-'))? == b'-';
        let mut seconds = ahead.two_digits()? * 3600;
        let has_colons = ahead.eat(b':');
        for unit in [60, 1] {
            if ahead.0.len() < 2 || !ahead.is_at_digit() {
                *self = ahead;
                if has_colons {
                    return None;
                }
                break;
            }
            seconds += ahead.two_digits()? * unit;
            if unit == 1 || !has_colons || !ahead.eat(b':') {
                *self = ahead;
                break;
            }
        }
        Some(if is_west { -seconds } else { seconds })
    }

    /// `H:M[:S][.F]` as microseconds and further nanoseconds. The hours may pass 24, and the text
    /// may end after either colon.
    pub fn clock(&mut self) -> Option<(i128, i64)> {
        self.skip_spaces();
        let hours = self.number(10)?;
        let mut sixtieths = |is_needed: bool| {
            if self.is_done() && !is_needed {
                return Some(0);
            }
            self.eat(b':').then_some(())?;
            if self.is_done() { Some(0) } else { self.number(2).filter(|&count| count < 60) }
        };
        let seconds = hours * 3600 + sixtieths(true)? * 60 + sixtieths(false)?;
        let mut nanos = 0;
        if self.eat(b'.') {
            nanos = self.decimals(9).unwrap_or(0);
            self.take_while(|byte| byte.is_ascii_digit());
        }
        Some((i128::from(seconds) * 1_000_000 + i128::from(nanos / 1000), nanos % 1000))
    }
}
