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

specgen_macros::specialize!(
    "SELECT n, count(*) OVER (PARTITION BY basket) AS size, n::SMALLINT AS small FROM __THIS__",
    name = baskets,
    input = "basket VARCHAR, n BIGINT",
    group = "basket",
    arrow = true,
);

#[test]
fn a_group_is_never_split() {
    let run = |numbers: Vec<i64>| {
        let names = (0..numbers.len()).map(|row| format!("basket {}", 6 - row % 7));
        let names: ArrayRef = Arc::new(StringArray::from_iter_values(names));
        let numbers: ArrayRef = Arc::new(Int64Array::from(numbers));
        let batch = RecordBatch::try_from_iter([("n", numbers), ("basket", names)]).unwrap();
        baskets::run_arrow(&batch, &mut Arena::new())
    };
    let expected: [ArrayRef; 2] = [
        Arc::new(Int64Array::from_iter_values((0..7).flat_map(|first| (first..2100).step_by(7)))),
        Arc::new(Int64Array::from(vec![300; 2100])),
    ];
    assert_eq!(run((0..2100).collect()).unwrap().columns()[..2], expected);
    assert_eq!(run(Vec::new()).unwrap().num_rows(), 0);
    let error = run((0..2100).map(|row| if row == 2000 { 1 << 20 } else { row }).collect());
    assert_eq!(error.unwrap_err().trap().unwrap().request(), 2000 % 7);
}

specgen_macros::specialize!(
    "SELECT (sum(n) OVER (ORDER BY n ROWS 1 PRECEDING))::BIGINT AS pair FROM __THIS__",
    name = pairs,
    input = "n INTEGER NOT NULL",
    stream = "n",
    arrow = true,
);

#[test]
fn a_stream_keeps_the_answers_before_a_bad_event() {
    let mut state = pairs::State::new();
    let mut run = |numbers: Vec<i64>| {
        let numbers: ArrayRef = Arc::new(Int64Array::from(numbers));
        let batch = RecordBatch::try_from_iter([("n", numbers)]).unwrap();
        pairs::run_arrow(&mut state, &batch, &mut Arena::new())
    };
    let sums = |numbers: std::ops::Range<i64>| -> [ArrayRef; 1] {
        [Arc::new(Int64Array::from_iter_values(numbers.map(|n| 2 * n - 1)))]
    };
    assert_eq!(run((1..300).collect()).unwrap().columns(), sums(1..300));
    for (start, bad, kind) in [(300, 1, ErrorKind::Trap), (500, i64::MAX, ErrorKind::BadValue)] {
        let error = run((start..start + 200).chain([bad, 1000]).collect()).unwrap_err();
        assert_eq!((error.kind(), error.request(), error.recorded()), (kind, Some(200), Some(200)));
        assert_eq!(error.answers().unwrap().columns(), sums(start..start + 200));
    }
    assert_eq!(state.events(), 699);
}
