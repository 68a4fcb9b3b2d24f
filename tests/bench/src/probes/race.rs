//! Times look-ups of keys in a random order.

use std::hash::Hash;
use std::hint::black_box;
use std::time::Instant;

use rustc_hash::FxHashMap;

const PROBES: usize = 1 << 18;
const ROUNDS: usize = 20;

/// Probes for each key, and writes what it found, or -1.
pub type Contender<'a, K> = &'a mut dyn FnMut(&[K], &mut [f64]);

pub fn integer(text: &str) -> i64 {
    text.parse().expect("a key")
}

pub fn string(text: &str) -> &str {
    text
}

/// `$text` holds the keys of the modules' table, and then as many other keys.
macro_rules! race {
    ($kind:ident, $text:expr, $module:ident $(, $phf:ident)?) => {{
        let batched: race::Contender<_> = &mut |keys, values| {
            let (mut arena, mut rows) = (specgen_runtime::Arena::new(), Vec::new());
            for (keys, values) in keys.chunks(1024).zip(values.chunks_mut(1024)) {
                rows.clear();
                rows.extend(keys.iter().map(|&key| $module::RowIn { key: Into::into(key) }));
                let found = $module::run(&rows, &mut arena).unwrap_or_default();
                values.iter_mut().zip(found).for_each(|(value, row)| *value = row.value);
            }
        };
        let contenders: &mut [race::Contender<_>] = &mut [race!($module), batched, $(race!($phf))?];
        race::run(stringify!($kind), $text, race::$kind, contenders);
    }};
    ($module:ident) => {
        &mut |keys, values| {
            let mut arena = specgen_runtime::Arena::new();
            for (&key, value) in keys.iter().zip(values) {
                let row = $module::run_one(&$module::RowIn { key: Into::into(key) }, &mut arena);
                *value = row.map_or(f64::NAN, |row| row.value);
            }
        }
    };
}

pub fn run<K: Copy + Eq + Hash>(
    kind: &str,
    text: &'static str,
    parse: fn(&'static str) -> K,
    compiled: &mut [Contender<K>],
) {
    let keys: Vec<&str> = text.split(' ').collect();
    let (present, absent) = keys.split_at(keys.len() / 2);
    let map: FxHashMap<K, f64> =
        present.iter().map(|key| parse(key)).zip((0..).map(f64::from)).collect();
    let mut by_hand = |keys: &[K], values: &mut [f64]| {
        for (key, value) in keys.iter().zip(values) {
            *value = map.get(key).copied().unwrap_or(-1.0);
        }
    };
    for (outcome, pool) in [("hits", present), ("misses", absent)] {
        let requests = requests(pool, parse);
        let (mut expected, mut values) = (vec![0.0; PROBES], vec![0.0; PROBES]);
        let mut best = vec![f64::INFINITY; compiled.len() + 1];
        for _ in 0..ROUNDS {
            best[2] = best[2].min(time(&mut by_hand, &requests, &mut expected));
            for (contender, place) in compiled.iter_mut().zip([0, 1, 3]) {
                best[place] = best[place].min(time(*contender, &requests, &mut values));
                assert!(values == expected, "a probe gave a wrong value");
            }
        }
        let figures =
            [0, 1, 2, 3].map(|at| best.get(at).map(|ns| format!("{ns:.2}")).unwrap_or_default());
        println!("{kind},{outcome},{},{}", present.len(), figures.join(","));
    }
}

/// Keys drawn from `pool`, whose text lies side by side as that of requests does.
fn requests<K>(pool: &[&str], parse: fn(&'static str) -> K) -> Vec<K> {
    let draws = std::iter::successors(Some(1_u64), |state| {
        Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1))
    });
    let drawn: Vec<&str> =
        draws.take(PROBES).map(|state| pool[(state >> 33) as usize % pool.len()]).collect();
    drawn.join(" ").leak().split(' ').map(parse).collect()
}

/// Nanoseconds a probe.
fn time<K>(contender: Contender<K>, requests: &[K], values: &mut [f64]) -> f64 {
    // Or it would find the caches as its rival left them.
    contender(requests, values);
    let start = Instant::now();
    contender(black_box(requests), black_box(values));
    start.elapsed().as_secs_f64() * 1e9 / requests.len() as f64
}
