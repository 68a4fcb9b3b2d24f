use std::sync::Arc;

use specgen_runtime::arrow::arrow_array::types::Int8Type;
use specgen_runtime::arrow::arrow_array::{
    ArrayRef, DictionaryArray, Float64Array, Int64Array, LargeStringArray, RecordBatch,
    StringArray, StringViewArray,
};
use specgen_runtime::arrow::{Error, ErrorKind};
use specgen_runtime::{Arena, TrapKind};

use super::run_arrow;

const SPECIES: [&str; 4] = ["Chinstrap", "Adelie", "Emperor of the Antarctic", "Gentoo"];

fn run(species: ArrayRef, masses: ArrayRef) -> Result<RecordBatch, Error> {
    let batch = RecordBatch::try_from_iter([("Body_Mass_G", masses), ("species", species)]);
    run_arrow(&batch.unwrap(), &mut Arena::new())
}

fn text<const N: usize>(values: [&str; N]) -> ArrayRef {
    Arc::new(StringArray::from_iter_values(values))
}

#[test]
fn takes_slices_of_each_string_encoding() {
    let encodings: [ArrayRef; 4] = [
        text(SPECIES),
        Arc::new(LargeStringArray::from_iter_values(SPECIES)),
        Arc::new(StringViewArray::from_iter_values(SPECIES)),
        Arc::new(DictionaryArray::<Int8Type>::from_iter(SPECIES)),
    ];
    let masses = Float64Array::from(vec![None, Some(3750.0), Some(30e3), None]);
    let expected = [
        text(["Adelie", "Gentoo"]),
        text(["Pygoscelis adeliae", "Pygoscelis papua"]),
        Arc::new(Float64Array::from(vec![Some(3.75), None])),
    ];
    for species in encodings {
        let answer = run(species.slice(1, 3), Arc::new(masses.slice(1, 3))).unwrap();
        assert_eq!(answer.columns(), expected);
    }
}

#[test]
fn names_the_column_that_is_wrong_or_missing() {
    let error = run(text(["Adelie"]), text(["heavy"])).unwrap_err();
    assert_eq!((error.kind(), error.column()), (ErrorKind::WrongType, Some("body_mass_g")));
    let message = "row 0, column `body_mass_g` (DOUBLE): cannot take a value of type Utf8";
    assert_eq!(error.to_string(), message);

    let batch = RecordBatch::try_from_iter([("species", text(["Adelie"]))]).unwrap();
    let error = run_arrow(&batch, &mut Arena::new()).unwrap_err();
    assert_eq!((error.kind(), error.column()), (ErrorKind::Missing, Some("body_mass_g")));
}

#[test]
fn a_trap_counts_requests_from_the_start_of_the_batch() {
    let masses = Int64Array::from_iter_values((0..2000).map(|row| row * 20));
    let error = run(text(["Adelie"; 2000]), Arc::new(masses)).unwrap_err();
    let trap = error.trap().unwrap();
    assert_eq!((trap.kind(), trap.request(), trap.column()), (TrapKind::Conversion, 1639, "kg"));
}

#[test]
fn nan_is_null_in_a_column_that_is_no_float() {
    let nan: ArrayRef = Arc::new(Float64Array::from(vec![f64::NAN]));
    let error = run(nan.clone(), nan.clone()).unwrap_err();
    assert!(error.to_string().ends_with("(VARCHAR): it is NOT NULL, but has no value"));
    // The DOUBLE stays NaN, which no SMALLINT can hold.
    assert_eq!(run(text(["Adelie"]), nan).unwrap_err().kind(), ErrorKind::Trap);
}
