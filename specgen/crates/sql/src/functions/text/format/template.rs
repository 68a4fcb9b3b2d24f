//! Takes the format strings of `printf` and `format` apart.

/// Why DuckDB rejects a format string, which it does only when a row reaches it.
pub(super) type Invalid = &'static str;

const MALFORMED: Invalid = "the format string is malformed";

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Align {
    /// Text to the left, and numbers to the right.
    #[default]
    Natural,
    Left,
    Center,
    Right,
    /// The filling goes between the sign and the digits.
    AfterSign,
}

/// A width or a precision.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Count {
    Given(i64),
    Argument(usize),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Field {
    pub argument: usize,
    pub filler: Option<u8>,
    pub align: Align,
    /// One of `+`, `-` and a space.
    pub sign: Option<u8>,
    /// Whether `#` asks for the base's prefix.
    pub is_alternate: bool,
    pub thousands: Option<u8>,
    pub width: Option<Count>,
    pub precision: Option<Count>,
    /// The bits that a length modifier of `printf` cuts an integer to.
    pub bits: Option<u32>,
    /// The final letter.
    pub style: Option<u8>,
}

pub(super) enum Piece {
    Text(String),
    Field(Field),
}

struct Reader<'a> {
    rest: &'a str,
    arguments: usize,
    next_argument: usize,
    has_numbered: bool,
}

impl Reader<'_> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn one_of(&mut self, bytes: &[u8]) -> Option<u8> {
        let byte = self.rest.bytes().next().filter(|byte| bytes.contains(byte))?;
        self.rest = &self.rest[1..];
        Some(byte)
    }

    fn any(&mut self) -> Result<u8, Invalid> {
        let (first, rest) = self.rest.split_at_checked(1).ok_or(MALFORMED)?;
        self.rest = rest;
        Ok(first.as_bytes()[0])
    }

    /// A leading zero is a number of its own.
    fn number(&mut self) -> Result<Option<i64>, Invalid> {
        let count = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.rest.split_at(if self.rest.starts_with('0') { 1 } else { count });
        self.rest = rest;
        let parse = || digits.parse::<i32>().map(i64::from).map_err(|_| "a number is too big");
        (count > 0).then(parse).transpose()
    }

    /// The argument with a number from 0, or else the next one.
    fn argument(&mut self, number: Option<i64>) -> Result<usize, Invalid> {
        let index = number.map_or(Ok(self.next_argument), usize::try_from);
        self.next_argument += usize::from(number.is_none());
        self.has_numbered |= number.is_some();
        if self.has_numbered && self.next_argument > 0 {
            return Err("the format string numbers some fields and not others");
        }
        index.ok().filter(|&index| index < self.arguments).ok_or("a field has no argument")
    }

    fn percent_count(&mut self) -> Result<Option<Count>, Invalid> {
        if self.eat("*") {
            return Ok(Some(Count::Argument(self.argument(None)?)));
        }
        Ok(self.number()?.map(Count::Given))
    }

    /// What follows `%`.
    fn percent_field(&mut self) -> Result<Field, Invalid> {
        let (mut field, start) = (Field { align: Align::Right, ..Field::default() }, self.rest);
        let position = self.number()?.filter(|_| self.eat("$"));
        if position.is_none() {
            self.rest = start;
        }
        while let Some(flag) = self.one_of(b"-+ 0#,'_") {
            match flag {
                b'-' => field.align = Align::Left,
                b'+' | b' ' => field.sign = Some(flag),
                b'0' => field.filler = Some(flag),
                b'#' => field.is_alternate = true,
                _ => field.thousands = Some(flag),
            }
        }
        field.width = self.percent_count()?;
        let precision = self.eat(".").then(|| self.percent_count()).transpose()?;
        field.precision = precision.map(|count| count.unwrap_or(Count::Given(0)));
        field.argument = self.argument(position.map(|position| position - 1))?;
        let lengths =
            [("hh", 8), ("h", 16), ("ll", 64), ("l", 64), ("j", 64), ("z", 64), ("t", 64)];
        field.bits = lengths.into_iter().find(|(name, _)| self.eat(name)).map(|(_, bits)| bits);
        if field.bits.is_none() && self.eat("L") {
            field.bits = Some(0);
        }
        // At the end of the text, DuckDB reads the last character again, which is no style.
        let is_cut_short = self.rest.is_empty() && field.bits.is_none();
        field.style = Some(if is_cut_short { b'%' } else { self.any()? });
        if precision == Some(None) && matches!(field.style, Some(b'd' | b'i' | b'u')) {
            field.thousands = Some(b'.');
        }
        Ok(field)
    }

    fn brace_count(&mut self) -> Result<Option<Count>, Invalid> {
        if !self.eat("{") {
            return Ok(self.number()?.map(Count::Given));
        }
        let number = self.number()?;
        let argument = self.argument(number)?;
        self.eat("}").then_some(Some(Count::Argument(argument))).ok_or(MALFORMED)
    }

    /// What follows `{`.
    fn brace_field(&mut self) -> Result<Field, Invalid> {
        let number = self.number()?;
        let mut field = Field { argument: self.argument(number)?, ..Field::default() };
        if self.eat(":") && !self.rest.starts_with('}') {
            if let [filler, b'<' | b'>' | b'^' | b'=', ..] = *self.rest.as_bytes() {
                field.filler = Some(self.any().ok().filter(|_| filler != b'{').ok_or(MALFORMED)?);
            }
            field.align = match self.one_of(b"<>^=") {
                None => Align::Natural,
                Some(b'<') => Align::Left,
                Some(b'>') => Align::Right,
                Some(b'^') => Align::Center,
                Some(_) => Align::AfterSign,
            };
            match self.one_of(b"+- ,_'t") {
                Some(b't') => field.thousands = Some(self.any()?),
                sign @ Some(b'+' | b'-' | b' ') => field.sign = sign,
                separator => field.thousands = separator,
            }
            field.is_alternate = self.eat("#");
            if self.eat("0") {
                (field.align, field.filler) = (Align::AfterSign, Some(b'0'));
            }
            field.width = self.brace_count()?;
            if self.eat(".") {
                field.precision = Some(self.brace_count()?.ok_or(MALFORMED)?);
            }
            field.style = (!self.rest.starts_with('}')).then(|| self.any()).transpose()?;
        }
        self.eat("}").then_some(field).ok_or(MALFORMED)
    }
}

pub(super) fn parse(text: &str, arguments: usize, is_printf: bool) -> Result<Vec<Piece>, Invalid> {
    // DuckDB reads it as a C string.
    let rest = text.split('\0').next().unwrap_or_default();
    let mut reader = Reader { rest, arguments, next_argument: 0, has_numbered: false };
    let marks: &[char] = if is_printf { &['%'] } else { &['{', '}'] };
    let mut pieces = Vec::new();
    while let Some(at) = reader.rest.find(marks) {
        let (text, mark) = (&reader.rest[..at], &reader.rest[at..=at]);
        reader.rest = &reader.rest[at + 1..];
        pieces.push(Piece::Text(text.to_owned()));
        pieces.push(match mark {
            _ if reader.eat(mark) => Piece::Text(mark.to_owned()),
            "%" => Piece::Field(reader.percent_field()?),
            "{" => Piece::Field(reader.brace_field()?),
            _ => return Err(MALFORMED),
        });
    }
    pieces.push(Piece::Text(reader.rest.to_owned()));
    Ok(pieces)
}
