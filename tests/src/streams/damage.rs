//! Damages a saved state, and mends its checksum so that the damage gets past that.

use specgen_duck::check::Sampler;
use specgen_ir::Verified;
use specgen_ir::interp::Interpreter;
use specgen_ir::value::Value;
use specgen_runtime::__v1::pack::checksum;
use specgen_runtime::__v1::stream;

/// The bytes before a small state's one block, and after it.
const HEAD: usize = 32;
const TAIL: usize = 8;

const WORDS: [u64; 10] =
    [0, 1, 2, 17, 1 << 32, 1 << 62, (1 << 62) - 3, 1 << 63, i64::MAX as u64, u64::MAX];

/// Loads one damaged copy, and runs the events on it. Gives whether it loaded.
pub fn try_one(
    program: &Verified,
    saved: &[u8],
    events: &[Vec<Value>],
    dice: &mut Sampler,
) -> bool {
    let description = program.stream.as_ref().map_or("", |stream| &stream.description);
    let (mut bytes, end) = (saved.to_vec(), saved.len() - TAIL);
    for _ in 0..=dice.below(3) {
        // Most of the damage is to the events, since any to the description is soon found.
        let first = if dice.chance(90) { HEAD + 8 + description.len() } else { 0 };
        let at = first + dice.below(end - first - 8);
        match dice.below(4) {
            0 => bytes[at] ^= 1 << dice.below(8),
            1 => bytes.copy_within(at..at + 8, first + dice.below(end - first - 8)),
            _ => {
                let at = first + (at - first) / 8 * 8;
                bytes[at..at + 8].copy_from_slice(&dice.pick(&WORDS).to_le_bytes());
            }
        }
    }
    let sum = checksum(0, &bytes[HEAD..end]);
    bytes[end..].copy_from_slice(&sum.to_le_bytes());
    if dice.chance(3) {
        bytes.truncate(dice.below(end));
    }
    let Ok(state) = stream::load(description, &bytes[..]) else { return false };
    let mut interpreter = Interpreter::with_limit(program, 1 << 16);
    interpreter.state = Some(state);
    events.iter().for_each(|event| drop(interpreter.run(event)));
    true
}
