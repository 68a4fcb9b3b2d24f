//! Is this penguin an Adélie? Features and a LightGBM score from one query.

#![forbid(unsafe_code)]

use specgen_runtime::{Arena, Trap};

specgen_macros::specialize!(
    file = "sql/score.sql",
    input = "bill_length_mm DOUBLE, bill_depth_mm DOUBLE, body_mass_g DOUBLE",
    statics = "sql/features.sql",
    models = "models",
);

fn birds() -> [RowIn; 2] {
    [(39.0, 19.5, Some(3750.0)), (45.0, 15.0, None)].map(|(length, depth, mass)| RowIn {
        bill_length_mm: length.into(),
        bill_depth_mm: depth.into(),
        body_mass_g: mass.into(),
    })
}

fn main() -> Result<(), Trap> {
    let mut arena = Arena::new();
    for bird in &birds() {
        let row = run_one(bird, &mut arena)?;
        println!("{:?}: {:?}", row.features, row.p_adelie);
    }
    Ok(())
}

#[test]
fn the_scores_are_those_that_train_py_prints() {
    let mut arena = Arena::new();
    let rows = run(&birds(), &mut arena).unwrap();
    for (row, expected) in rows.iter().zip([0.9912269965740694, 0.004108231990734028]) {
        assert!((row.p_adelie.get().unwrap() - expected).abs() < 1e-12, "{row:?}");
    }
}
