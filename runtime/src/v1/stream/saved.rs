//! A state as bytes. `docs/streams.md` has the format, which every later release must read.

use std::io::{self, Read, Write};

use super::clock::Clock;
use super::layout::{FOLD_HEAD, Layout, Method, TIME};
use super::live::Live;
use super::series::NEW;
use super::texts::Texts;
use crate::__v1::pack::{BLOCK, checksum};

const MAGIC: &[u8; 16] = b"specgen state\n\0\0";
const VERSION: u64 = 1;
/// Far more rows than a key can get, and far less than where a position would wrap.
const MOST_ROWS: u64 = 1 << 62;

fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}

fn damaged(cause: &str) -> io::Error {
    invalid(format!("the saved state is damaged: {cause}"))
}

/// Writes blocks, each after its length and before the checksum of all so far.
struct Sink<W> {
    to: W,
    block: Vec<u8>,
    sum: u64,
}

impl<W: Write> Sink<W> {
    fn end_block(&mut self) -> io::Result<()> {
        self.sum = checksum(self.sum, &self.block);
        for part in
            [&(self.block.len() as u64).to_le_bytes()[..], &self.block, &self.sum.to_le_bytes()]
        {
            self.to.write_all(part)?;
        }
        self.block.clear();
        Ok(())
    }

    fn bytes(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while let Some((fits, rest)) = bytes.split_at_checked(BLOCK - self.block.len()) {
            self.block.extend(fits);
            self.end_block()?;
            bytes = rest;
        }
        self.block.extend(bytes);
        Ok(())
    }

    fn word(&mut self, word: u64) -> io::Result<()> {
        self.bytes(&word.to_le_bytes())
    }

    fn text(&mut self, text: &[u8]) -> io::Result<()> {
        self.word(text.len() as u64).and_then(|()| self.bytes(text))
    }

    /// `texts` has the places at which a text's two words stand.
    fn words(&mut self, words: &[u64], at: &[usize], texts: &Texts) -> io::Result<()> {
        (0..words.len()).try_for_each(|word| {
            match at.iter().find(|&&at| at == word || at + 1 == word) {
                Some(&at) if at == word => {
                    texts.read([words[at], words[at + 1]], |text| self.text(text))
                }
                Some(_) => Ok(()),
                None => self.word(words[word]),
            }
        })
    }
}

struct Source<R> {
    from: R,
    block: Vec<u8>,
    read: usize,
    sum: u64,
}

impl<R: Read> Source<R> {
    fn raw(&mut self, into: &mut [u8]) -> io::Result<()> {
        self.from.read_exact(into).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => damaged("it ends too soon"),
            _ => error,
        })
    }

    fn raw_word(&mut self) -> io::Result<u64> {
        let mut word = [0; 8];
        self.raw(&mut word).map(|()| u64::from_le_bytes(word))
    }

    fn next_block(&mut self) -> io::Result<()> {
        let length =
            usize::try_from(self.raw_word()?).ok().filter(|length| (1..=BLOCK).contains(length));
        let mut block = vec![0; length.ok_or_else(|| damaged("a block has no possible length"))?];
        self.raw(&mut block)?;
        (self.sum, self.block, self.read) = (checksum(self.sum, &block), block, 0);
        if self.raw_word()? == self.sum { Ok(()) } else { Err(damaged("its checksum is wrong")) }
    }

    /// Hands over so many bytes in parts, so that a false length allocates nothing.
    fn bytes(&mut self, mut count: u64, mut take: impl FnMut(&[u8])) -> io::Result<()> {
        while count > 0 {
            if self.read == self.block.len() {
                self.next_block()?;
            }
            let part = count.min((self.block.len() - self.read) as u64) as usize;
            take(&self.block[self.read..][..part]);
            (self.read, count) = (self.read + part, count - part as u64);
        }
        Ok(())
    }

    fn word(&mut self) -> io::Result<u64> {
        let mut word = 0_u64;
        self.bytes(8, |part| {
            part.iter().for_each(|&byte| word = word >> 8 | u64::from(byte) << 56)
        })?;
        Ok(word)
    }

    fn text(&mut self) -> io::Result<Vec<u8>> {
        let (length, mut text) = (self.word()?, Vec::new());
        self.bytes(length, |part| text.extend(part)).map(|()| text)
    }

    /// The caller holds the texts.
    fn words(&mut self, words: &mut [u64], at: &[usize], texts: &mut Texts) -> io::Result<()> {
        let mut word = 0;
        while word < words.len() {
            if at.contains(&word) {
                words[word..word + 2].copy_from_slice(&texts.hold_new(&self.text()?));
                word += 1;
            } else {
                words[word] = self.word()?;
            }
            word += 1;
        }
        Ok(())
    }
}

/// Where the texts are in a key and in a row, and where each running total is, with its texts.
struct Places {
    key: Vec<usize>,
    row: Vec<usize>,
    totals: Vec<(core::ops::Range<usize>, Vec<usize>)>,
}

impl Places {
    fn of(layout: &Layout) -> Self {
        let texts = |of_key| layout.texts(of_key).map(|column| column.word).collect();
        let totals = layout.features().iter().filter_map(|feature| match feature.method {
            Method::Fold(fold) if feature.is_running => {
                let start = feature.head + FOLD_HEAD;
                Some((start..start + fold.width(), fold.texts(feature).collect()))
            }
            _ => None,
        });
        Self { key: texts(true), row: texts(false), totals: totals.collect() }
    }
}

/// Writes a state, without the events that no frame can reach.
pub fn save(live: &mut Live, mut to: impl Write) -> io::Result<()> {
    live.drop_all_spent();
    to.write_all(MAGIC)?;
    to.write_all(&VERSION.to_le_bytes())?;
    let (mut sink, texts) = (Sink { to, block: Vec::new(), sum: 0 }, &live.texts);
    sink.text(live.description.as_bytes())?;
    let Clock { now, last, pace, events } = live.clock;
    sink.words(
        &[events, now as u64, last as u64, live.floor as u64, live.limit as u64, pace.to_bits()],
        &[],
        texts,
    )?;
    for series in &live.series {
        let (layout, places) = (&*series.layout, Places::of(&series.layout));
        sink.word(series.keys as u64)?;
        for partition in series.slots[1..].iter().filter(|it| !it.words.is_empty()) {
            sink.words(&partition.words[..=layout.key_words], &places.key, texts)?;
            sink.words(&[partition.first, partition.len()], &[], texts)?;
            for (total, at) in &places.totals {
                sink.words(&partition.words[total.clone()], at, texts)?;
            }
            for position in partition.first..partition.end {
                sink.words(
                    &partition.row(layout, position)[..layout.data_words],
                    &places.row,
                    texts,
                )?;
            }
        }
    }
    if !sink.block.is_empty() {
        sink.end_block()?;
    }
    sink.to.flush()
}

/// Fails unless two descriptions are of the same windows.
fn compare(saved: &str, wanted: &str) -> io::Result<()> {
    let windows = |text: &'_ str| -> Vec<(String, String)> {
        let lines =
            text.lines().filter_map(|line| line.trim().strip_prefix("window ")?.split_once(' '));
        lines.map(|(digest, name)| (digest.into(), name.into())).collect()
    };
    let (old, new) = (windows(saved), windows(wanted));
    let only = |these: &[(String, String)], others: &[(String, String)], what: &str| {
        let lone = these.iter().filter(|this| others.iter().all(|other| other.0 != this.0));
        let names: Vec<_> = lone.map(|(_, name)| format!("`{}`", name.escape_debug())).collect();
        (!names.is_empty()).then(|| format!("{what} {}", names.join(", ")))
    };
    let differences =
        [only(&new, &old, "it lacks this query's"), only(&old, &new, "it has other ones for")];
    let differences: Vec<String> = differences.into_iter().flatten().collect();
    let layout = |text: &'_ str| -> Vec<String> {
        let lines = text.lines().map(str::trim);
        lines
            .filter(|line| !["window ", "lateness "].iter().any(|it| line.starts_with(it)))
            .map(Into::into)
            .collect()
    };
    match &differences[..] {
        [] if layout(saved) == layout(wanted) => Ok(()),
        [] => Err(invalid(
            "the state was saved for the same windows over values of other types; replay the events",
        )),
        _ => Err(invalid(format!(
            "the state was saved for other windows: {}; replay the events",
            differences.join(", and ")
        ))),
    }
}

/// Reads what [`save`] wrote, and no further.
pub fn load(description: &str, from: impl Read) -> io::Result<Live> {
    let (mut source, mut magic) = (Source { from, block: Vec::new(), read: 0, sum: 0 }, [0; 16]);
    source.raw(&mut magic)?;
    if magic != *MAGIC {
        return Err(invalid("this is no saved state"));
    }
    let version = source.raw_word()?;
    if version != VERSION {
        return Err(invalid(format!(
            "the state has format version {version}, which takes a later release of specgen"
        )));
    }
    compare(&String::from_utf8_lossy(&source.text()?), description)?;
    let (mut live, mut head) = (Live::new(description, 0), [0; 6]);
    source.words(&mut head, &[], &mut live.texts)?;
    live.clock = Clock {
        events: head[0],
        now: head[1] as i64,
        last: head[2] as i64,
        pace: f64::from_bits(head[5]),
    };
    // With a longer lateness than before, what was dropped stays dropped.
    live.floor = live.lateness.before(live.clock.now).max(head[3] as i64);
    live.limit = usize::try_from(head[4]).unwrap_or(usize::MAX);
    let Live { series, texts, .. } = &mut live;
    for series in series {
        let (places, key_words) = (Places::of(&series.layout), series.layout.key_words);
        let release = |texts: &mut Texts, words: &[u64], at: &[usize]| {
            at.iter().for_each(|&at| texts.release([words[at], words[at + 1]]));
        };
        let data_words = series.layout.data_words;
        for _ in 0..source.word()? {
            source.words(&mut series.own.key[..key_words], &places.key, texts)?;
            let (group, first, count) = (source.word()?, source.word()?, source.word()?);
            let key = &series.own.key[..key_words];
            series.own.hash = series.hash(key);
            if series.find(key, series.own.hash) != NEW
                || key[TIME] != 0
                || first.max(count) > MOST_ROWS
            {
                return Err(damaged("a key is impossible"));
            }
            series.add_key(texts);
            release(texts, &series.own.key, &places.key);
            let partition = &mut series.slots[series.own.slot as usize];
            (partition.words[key_words], partition.first, partition.end) = (group, first, first);
            for (total, at) in &places.totals {
                source.words(&mut partition.words[total.clone()], at, texts)?;
            }
            for position in first..first + count {
                source.words(&mut series.own.row[..data_words], &places.row, texts)?;
                series.own.position = position;
                series.insert(texts);
                release(texts, &series.own.row, &places.row);
            }
        }
        series.release_spare();
    }
    if source.read == source.block.len() {
        Ok(live)
    } else {
        Err(damaged("it goes on past its end"))
    }
}
