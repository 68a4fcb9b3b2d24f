//! Models whose bytes come from a file at run time.

use std::collections::BTreeSet;

use specgen_tests::models::loaded;

#[test]
fn damaged_layouts_are_refused_or_scored() {
    let outcomes = loaded::run(0..64).unwrap();
    let scored = outcomes.iter().filter(|fault| fault.is_none()).count();
    assert!(scored > outcomes.len() / 5, "{scored}");
    // The damage gets past the first checks.
    let faults: BTreeSet<_> = outcomes.into_iter().flatten().collect();
    assert!(faults.len() >= 25, "{faults:#?}");
}
