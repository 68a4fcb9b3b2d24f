//! How heavy is a penguin for its species? One join and one division, through the macro.

#![forbid(unsafe_code)]

use specgen_runtime::{Arena, Opt, Trap};

specgen_macros::specialize!(
    file = "../../tests/data/workloads/zscore/query.sql",
    input = "row_id BIGINT NOT NULL, species VARCHAR, body_mass_g DOUBLE",
    statics = "../../tests/data/workloads/zscore/statics",
);

fn main() -> Result<(), Trap> {
    let birds = [
        RowIn { row_id: 0, species: "Adelie".into(), body_mass_g: 3750.0.into() },
        RowIn { row_id: 1, species: "Gentoo".into(), body_mass_g: Opt::NULL },
        RowIn { row_id: 2, species: "Emperor".into(), body_mass_g: 23000.0.into() },
    ];
    let mut arena = Arena::new();
    for bird in &birds {
        match run_one(bird, &mut arena)? {
            Some(row) => println!("{:?}: {:?}", bird.species, row.relative_mass),
            None => println!("{:?}: no such species", bird.species),
        }
    }
    Ok(())
}
