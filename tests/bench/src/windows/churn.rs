//! The program that feeds a state with cards that each get about ten events, and are then gone for good.

#[allow(dead_code)]
mod query;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut state, mut arena) = (query::State::new(), specgen_runtime::Arena::new());
    let mut random = 1_u64;
    for t in 1..=100_000_000 {
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let (card, amount) = (t / 10 + (random >> 51) as i64, (random >> 32) as i64 % 1000);
        query::run_one(&mut state, &query::RowIn { card, t, amount }, &mut arena)?;
        if [1, 10, 50, 100].map(|millions| millions * 1_000_000).contains(&t) {
            let status = std::fs::read_to_string("/proc/self/status")?;
            let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
            let peak = peak.ok_or("no peak")?.parse::<f64>()? * 1024.0;
            println!("{} million\t{}\t{}", t / 1_000_000, state.bytes() as f64 / 1e6, peak / 1e6);
        }
    }
    Ok(())
}
