//! The kernels whose faults show on few values, against DuckDB on many.
//!
//! `SPECGEN_SWEEP` sets how many random values each is given.

use fastrand::Rng;
use specgen_duck::db::Db;
use specgen_ir::Native;
use specgen_ir::types::{Column, Type};
use specgen_ir::value::Value;
use specgen_runtime::__v1::{aggregate, maths, number};
use specgen_runtime::{Arena, Decimal};

fn draw<T>(mut one: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let count = std::env::var("SPECGEN_SWEEP").map_or(2000, |count| count.parse().unwrap());
    let mut rng = Rng::with_seed(1);
    (0..count).map(|_| one(&mut rng)).collect()
}

/// A table of one column, `x`.
struct Sweep<T> {
    db: Db,
    values: Vec<T>,
}

impl<'a, T: Native<'a> + std::fmt::Debug> Sweep<T> {
    fn new(ty: Type, values: Vec<T>) -> Self {
        let (db, column) = (Db::open().unwrap(), Column { name: "x".into(), ty, nullable: true });
        let rows: Vec<_> = values.iter().map(|value| vec![value.into_value()]).collect();
        db.insert("t", &[column], &rows).unwrap();
        Self { db, values }
    }

    /// Asserts that `ours` gives what `sql` does. `None` stands for an error.
    fn agrees<'r, R: Native<'r>>(&self, sql: &str, ours: impl Fn(T) -> Option<R>) {
        let theirs = self.db.query(&format!("SELECT TRY({sql}) FROM t")).unwrap().rows();
        assert_eq!(theirs.len(), self.values.len());
        let outcomes = self.values.iter().zip(theirs).map(|(&value, theirs)| {
            (value, ours(value).map_or(Value::Null, R::into_value), theirs[0].clone())
        });
        let wrong: Vec<_> =
            outcomes.filter(|(_, ours, theirs)| !ours.same_answer(theirs)).collect();
        let first = &wrong[..wrong.len().min(12)];
        assert!(wrong.is_empty(), "{sql}: {} differ (x, ours, DuckDB's): {first:?}", wrong.len());
    }
}

fn numeral(rng: &mut Rng) -> String {
    let digits = |rng: &mut Rng| -> String {
        let alphabet = rng.choice(["0123456789", "0123456789", "09", "045", "00001"]).unwrap();
        let length = rng.choice([0, 1, 1, 1, 2, 2, 3, 5, 10, 19, 22, 41]).unwrap();
        (0..length).filter_map(|_| rng.choice(alphabet.as_bytes())).map(|&b| b as char).collect()
    };
    let mut text = rng.choice(["", "", "-"]).unwrap().to_owned() + &digits(rng);
    if rng.bool() {
        text += &format!(".{}", digits(rng));
    }
    if rng.bool() {
        let most = rng.choice([4, 45]).unwrap();
        text += &format!("e{}", rng.i32(-most..=most));
    }
    while rng.u8(..4) == 0 {
        let odd = rng.choice([" ", "\t", "_", "_", "+", "-", ".", "e", "0x", "0b", "inf", "nan"]);
        text.insert_str(rng.usize(..=text.len()), odd.unwrap());
    }
    text
}

#[test]
fn text_is_read_as_numbers() {
    let texts = draw(numeral);
    let sweep = Sweep::new(Type::Varchar, texts.iter().map(String::as_str).collect());
    sweep.agrees("x::TINYINT", |x| number::parse_integer::<i8>(x).ok());
    sweep.agrees("x::UINTEGER", |x| number::parse_integer::<u32>(x).ok());
    sweep.agrees("x::BIGINT", |x| number::parse_integer::<i64>(x).ok());
    sweep.agrees("x::UBIGINT", |x| number::parse_integer::<u64>(x).ok());
    sweep.agrees("x::HUGEINT", |x| number::parse_integer::<i128>(x).ok());
    sweep.agrees("x::UHUGEINT", |x| number::parse_integer::<u128>(x).ok());
    sweep.agrees("x::FLOAT", |x| number::parse_float::<f32>(x).ok());
    sweep.agrees("x::DOUBLE", |x| number::parse_float::<f64>(x).ok());
    for (width, scale) in [(2, 2), (4, 1), (7, 0), (9, 4), (18, 3), (25, 20), (38, 0), (38, 38)] {
        let sql = format!("x::DECIMAL({width}, {scale})");
        sweep.agrees(&sql, |x| number::parse_decimal::<i128>(x, width, scale).ok());
    }
}

/// Any bits, a short decimal, or a number with few bits after the point.
fn double(rng: &mut Rng) -> f64 {
    match rng.u8(..4) {
        0 => f64::from_bits(rng.u64(..)),
        1 => f64::from(rng.i32(-9999..9999)) / 10_f64.powi(rng.i32(0..6)),
        2 => (rng.i64(..) >> rng.u32(10..64)) as f64 / f64::from(1 << rng.u32(..12)),
        _ => (rng.f64() - 0.5) * 10_f64.powi(rng.i32(-40..40)),
    }
}

#[test]
fn floats_are_written_as_text() {
    let powers = (-1074..1024).map(|n| 2_f64.powf(n.into()));
    let tens = (-323..309).map(|n| format!("1e{n}").parse::<f64>().unwrap());
    let edges: Vec<f64> = powers.chain(tens).collect();
    let arena = Arena::new();

    let doubles = edges.iter().flat_map(|&x| [x.next_down(), x, x.next_up()]);
    Sweep::new(Type::Double, doubles.chain(draw(double)).collect())
        .agrees("x::VARCHAR", |x| number::float_text(&arena, x).ok());

    let floats = edges.iter().map(|&x| x as f32).flat_map(|x| [x.next_down(), x, x.next_up()]);
    Sweep::new(Type::Float, floats.chain(draw(|rng| double(rng) as f32)).collect())
        .agrees("x::VARCHAR", |x| number::float_text(&arena, x).ok());
}

#[test]
fn floats_are_rounded_and_cast() {
    let sweep = Sweep::new(Type::Double, draw(double));
    sweep.agrees("round(x)", |x| Some(number::round(x)));
    sweep.agrees("floor(x)", |x| Some(number::floor(x)));
    sweep.agrees("ceil(x)", |x| Some(number::ceil(x)));
    sweep.agrees("even(x)", |x| Some(number::even(x)));
    for digits in [-30, -2, 0, 1, 3, 25] {
        sweep.agrees(&format!("round(x, {digits})"), |x| Some(number::round_to(x, digits)));
        sweep.agrees(&format!("trunc(x, {digits})"), |x| Some(number::trunc_to(x, digits)));
        let sql = format!("round_even(x, {digits})");
        sweep.agrees(&sql, |x| Some(number::round_even_to(x, digits)));
    }
    sweep.agrees("x::BIGINT", |x| number::to_integer::<i64>(x).ok());
    sweep.agrees("x::HUGEINT", |x| number::to_integer::<i128>(x).ok());
    sweep.agrees("x::UHUGEINT", |x| number::to_integer::<u128>(x).ok());
    sweep.agrees("x::DECIMAL(18, 2)", |x| number::double_to_decimal::<i64>(x, 18, 2).ok());
    sweep.agrees("x::DECIMAL(38, 25)", |x| number::double_to_decimal::<i128>(x, 38, 25).ok());
}

#[test]
fn the_maths_library_is_duckdbs() {
    let sweep = Sweep::new(Type::Double, draw(double));
    macro_rules! unary {
        ($($name:ident)+) => {
            $(sweep.agrees(concat!(stringify!($name), "(x)"), |x| Some(maths::$name(x)));)+
        };
    }
    unary!(exp ln log2 log10 gamma lgamma);
    unary!(sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh cbrt);
    sweep.agrees("pow(x, 2)", |x| Some(maths::pow(x, 2.0)));
    sweep.agrees("atan2(x, 3)", |x| Some(maths::atan2(x, 3.0)));
    sweep.agrees("x % 0.7", |x| Some(maths::remainder(x, 0.7)));
}

#[test]
fn decimals_are_cast_and_averaged() {
    let arena = Arena::new();
    for scale in [0, 3, 12, 30] {
        let values = draw(|rng| rng.i128(..) >> rng.u32(2..128));
        let sweep = Sweep::new(Type::Decimal { width: 38, scale }, values);
        sweep.agrees("x::DOUBLE", |x| Some(number::decimal_to_float::<f64>(x, scale)));
        sweep.agrees("x::FLOAT", |x| Some(number::decimal_to_float::<f32>(x, scale)));
        sweep.agrees("x::VARCHAR", |x| number::decimal_text(&arena, x, 38, scale).ok());
        let unit = number::huge_to_double(10_i128.pow(scale.into()));
        sweep.agrees("list_avg([x, 0, 0])", |x| Some(aggregate::mean(x, 3, unit)));
    }
}

#[test]
fn a_decimal_reads_back_from_its_text() {
    for unscaled in draw(|rng| rng.i128(..) >> rng.u32(2..128)) {
        let value = Decimal::<38, 38>::from_unscaled(unscaled).unwrap();
        assert_eq!(value.to_string().parse(), Ok(value));
    }
    assert_eq!(format!("{:>7}", Decimal::<4, 2>::from_unscaled(-5).unwrap()), "  -0.05");
}
