//! Text as two words: a short one itself, and a long one by the number of its only copy.

use std::collections::HashMap;
use std::sync::Arc;

/// The last byte is a short text's length, or else this.
const LONG: u64 = 0xff << 56;
const SHORT: usize = 15;
/// What a long text costs beyond its bytes.
const OVERHEAD: usize = 128;

pub type Words = [u64; 2];

#[derive(Default)]
pub struct Texts {
    numbers: HashMap<Arc<[u8]>, u32>,
    /// Each text, with the number of its holders.
    texts: Vec<(Option<Arc<[u8]>>, usize)>,
    free: Vec<u32>,
    pub bytes: usize,
}

impl Texts {
    /// The caller holds the result, and must release it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn hold_new(&mut self, bytes: &[u8]) -> Words {
        if bytes.len() > SHORT {
            return [self.intern(bytes).into(), LONG];
        }
        // Loads that overlap take any length with few branches.
        let length = bytes.len();
        let [first, second] = match (
            bytes.first_chunk().zip(bytes.last_chunk()),
            bytes.first_chunk().zip(bytes.last_chunk()),
        ) {
            (Some((&first, &last)), _) => [
                u64::from_le_bytes(first),
                u64::from_le_bytes(last).unbounded_shr(8 * (16 - length as u32)),
            ],
            (_, Some((&first, &last))) => {
                let [first, last] = [first, last].map(|half| u64::from(u32::from_le_bytes(half)));
                [first | last << (8 * (length - 4)), 0]
            }
            _ if length == 0 => [0, 0],
            _ => {
                let placed = |at: usize| u64::from(bytes[at]) << (8 * at);
                [placed(0) | placed(length / 2) | placed(length - 1), 0]
            }
        };
        [first, second | (length as u64) << 56]
    }

    fn intern(&mut self, bytes: &[u8]) -> u32 {
        if let Some(&number) = self.numbers.get(bytes) {
            self.texts[number as usize].1 += 1;
            return number;
        }
        let (text, number) = (Arc::<[u8]>::from(bytes), self.free.pop());
        let number = number.unwrap_or_else(|| {
            self.texts.push((None, 0));
            self.texts.len() as u32 - 1
        });
        self.texts[number as usize] = (Some(text.clone()), 1);
        self.numbers.insert(text, number);
        self.bytes += bytes.len() + OVERHEAD;
        number
    }

    #[inline]
    pub fn is_long(text: Words) -> bool {
        text[1] == LONG
    }

    #[inline]
    pub fn hold(&mut self, text: Words) {
        if Self::is_long(text) {
            self.texts[text[0] as usize].1 += 1;
        }
    }

    #[inline]
    pub fn release(&mut self, text: Words) {
        if Self::is_long(text) {
            self.release_long(text[0] as u32);
        }
    }

    fn release_long(&mut self, number: u32) {
        let (text, holders) = &mut self.texts[number as usize];
        *holders -= 1;
        if let Some(text) = text.take_if(|_| *holders == 0) {
            self.numbers.remove(&text);
            self.bytes -= text.len() + OVERHEAD;
            self.free.push(number);
        }
    }

    #[inline]
    pub fn read<T>(&self, text: Words, read: impl FnOnce(&[u8]) -> T) -> T {
        if Self::is_long(text) {
            return read(self.texts[text[0] as usize].0.as_deref().unwrap_or_default());
        }
        let bytes = text.map(u64::to_le_bytes);
        read(&bytes.as_flattened()[..SHORT.min((text[1] >> 56) as usize)])
    }
}
