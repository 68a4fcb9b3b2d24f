use specgen_macros::specialize;

specialize!("SELECT agee + 1 AS next FROM __THIS__", name = features, input = "age INTEGER");

fn main() {
    // Uses of what was not generated add no errors.
    let row = features::RowIn { age: 1.into() };
    let _ = features::run_one(&row, &mut specgen_runtime::Arena::new());
}
