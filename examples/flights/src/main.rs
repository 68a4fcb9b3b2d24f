//! Thirty features of a flight at push-back, through a build script.

#![forbid(unsafe_code)]

use specgen_runtime::{Arena, Trap};

mod features {
    include!(concat!(env!("OUT_DIR"), "/features.rs"));
}

fn main() -> Result<(), Trap> {
    let flight = features::RowIn {
        row_id: 1,
        month: 9,
        day: 10,
        hour: 15,
        minute: 17,
        sched_arr_time: 1834,
        carrier: " b6".into(),
        flight: 1729,
        tailnum: "N625JB".into(),
        origin: "JFK".into(),
        dest: "RSW".into(),
        distance: 1074,
        dep_delay: 17.0.into(),
    };
    // A service keeps one arena for each thread, so that only the first calls allocate.
    let mut arena = Arena::new();
    match features::run_one(&flight, &mut arena)? {
        Some(row) => println!("{row:#?}"),
        None => println!("the query leaves this flight out"),
    }
    Ok(())
}
