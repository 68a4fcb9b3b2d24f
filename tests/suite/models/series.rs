//! `forecast`, `detect_anomalies` and `backtest`. `tests/record_series.py` wrote the forecasts.

use fastrand::Rng;
use serde::Deserialize;
use specgen_duck::check::interpret;
use specgen_duck::compile::on_big_stack;
use specgen_duck::db::Db;
use specgen_ir::value::Value;
use specgen_ir::weights::number;
use specgen_runtime::TrapKind;
use specgen_tests::path;
use specgen_tests::run::Built;

use super::{Trial, input};

/// The fields of a call on each series, in which NaN stands for NULL.
fn answers(call: &str, series: &[Vec<f64>]) -> Vec<Result<Vec<Value>, TrapKind>> {
    let list = |values: &Vec<f64>| {
        let items =
            values.iter().map(|&it| if it.is_nan() { Value::Null } else { Value::Double(it) });
        vec![Value::List(items.collect())]
    };
    on_big_stack(|| {
        let sql = format!("SELECT unnest({call}) FROM __THIS__");
        let built = Built::new(&Db::open().unwrap(), &sql, input("v DOUBLE[]")).unwrap();
        let answers = interpret(&built.compiled.program, &Vec::from_iter(series.iter().map(list)));
        answers.into_iter().map(|rows| rows.map(|mut rows| rows.remove(0))).collect()
    })
}

fn fields(call: &str, series: &[f64]) -> Vec<Value> {
    answers(call, &[series.to_vec()]).remove(0).unwrap()
}

fn numbers(list: &Value) -> Vec<f64> {
    list.items().unwrap().iter().map(|it| number(it).unwrap_or(f64::NAN)).collect()
}

fn flagged(fields: &[Value]) -> Vec<usize> {
    let flags = fields[1].items().unwrap().iter().enumerate();
    flags.filter(|(_, flag)| **flag == Value::Bool(true)).map(|(at, _)| at).collect()
}

#[track_caller]
fn assert_near(ours: &[f64], wanted: &[f64], share: f64) {
    let is_near = ours.iter().zip(wanted).all(|(a, b)| (a - b).abs() <= share * b.abs().max(1.0));
    assert!(is_near && ours.len() == wanted.len(), "{ours:?}\nis not\n{wanted:?}");
}

/// A week's pattern on a rising line.
fn weekly(at: usize) -> f64 {
    [100.0, 104.0, 98.0, 110.0, 120.0, 90.0, 70.0][at % 7] + at as f64 / 5.0
}

fn noisy(rng: &mut Rng, count: usize) -> Vec<f64> {
    (0..count).map(|at| weekly(at) + (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0).collect()
}

#[test]
fn each_model_gives_what_statsforecast_does() {
    #[derive(Deserialize)]
    struct Case {
        model: String,
        season: usize,
        v: Vec<f64>,
        mean: Vec<f64>,
        tolerance: f64,
    }
    let cases: Vec<Case> =
        serde_json::from_slice(&std::fs::read(path("data/series.json")).unwrap()).unwrap();
    for Case { model, season, v, mean, tolerance } in cases {
        let fields = fields(
            &format!("forecast(v, {}, model := '{model}', season := {season})", mean.len()),
            &v,
        );
        assert_near(&numbers(&fields[0]), &mean, tolerance);
        assert_eq!(fields[3].as_text(), Some(&*model));
    }
}

#[test]
fn auto_finds_the_season_and_goes_on_through_gaps() {
    let mut series = noisy(&mut Rng::with_seed(1), 90);
    for at in [0, 17, 30, 31, 32, 55, 88, 89] {
        series[at] = if at == 55 { f64::INFINITY } else { f64::NAN };
    }
    for scale in [1.0, 1e290, -1e-290] {
        let fields = fields("forecast(v, 9)", &Vec::from_iter(series.iter().map(|it| it * scale)));
        let [mean, lower, upper] =
            [0, 1, 2].map(|at| Vec::from_iter(numbers(&fields[at]).iter().map(|it| it / scale)));
        let truth = Vec::from_iter((90..99).map(weekly));
        assert_near(&mean, &truth, 0.03);
        assert!((0..9).all(|at| (lower[at] - truth[at]) * (upper[at] - truth[at]) < 0.0));
        assert!((0..9).all(|at| (upper[at] - lower[at]).abs() < 15.0));
    }
}

#[test]
fn a_series_with_little_to_learn_from_has_its_stated_result() {
    for empty in [&[][..], &[f64::NAN, f64::INFINITY]] {
        assert!(fields("forecast(v, 2)", empty).iter().all(Value::is_null));
        assert!(fields("backtest(v, 1)", empty).iter().all(Value::is_null));
    }
    for constant in [&[7.0][..], &[7.0; 50]] {
        let fields = fields("forecast(v, 2, model := 'ets')", constant);
        assert!(fields[..3].iter().all(|path| numbers(path) == [7.0; 2]));
        assert_eq!(fields[3].as_text(), Some("seasonal_naive"));
    }
    assert_eq!(numbers(&fields("forecast(v, 2)", &[1.0, 2.0, 4.0])[0]), [4.0; 2]);
    let rare = [0.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0, 5.0, 1.0, 0.0, 0.0, 0.0, 2.0, 0.0];
    let fields = fields("forecast(v, 1)", &rare);
    assert_eq!((numbers(&fields[1]), fields[3].as_text()), (vec![0.0], Some("tsb")));
}

#[test]
fn no_series_panics_or_gives_what_is_not_a_number() {
    let mut rng = Rng::with_seed(2);
    let odd = [0.0, 1.0, -1.0, 5e-324, 1e-300, 1e300, f64::MAX, f64::MIN, f64::NAN, f64::INFINITY];
    let series = Vec::from_iter((0..150).map(|_| {
        let (kinds, share) =
            (rng.choose_multiple(odd, 2), [0.0, 0.1, 0.5, 0.9, 1.0][rng.usize(..5)]);
        let count = rng.usize(..40);
        Vec::from_iter(
            (0..count).map(|at| if rng.f64() < share { kinds[rng.usize(..2)] } else { weekly(at) }),
        )
    }));
    for model in ["auto", "seasonal_naive", "theta", "ets", "tsb"] {
        let call = format!("forecast(v, 5, model := '{model}', season := nullif(len(v) % 5, 0))");
        for (fields, series) in answers(&call, &series).into_iter().map(Result::unwrap).zip(&series)
        {
            let [mean, lower, upper] =
                [0, 1, 2].map(|at| fields[at].items().map_or(Vec::new(), |_| numbers(&fields[at])));
            assert!(
                (0..mean.len()).all(|at| lower[at] <= mean[at] && mean[at] <= upper[at]),
                "{model} {series:?} {fields:?}"
            );
        }
    }
    for call in
        ["detect_anomalies(v, season := nullif(len(v) % 5, 0))", "backtest(v, 30, folds := 9)"]
    {
        assert!(answers(call, &series).iter().all(Result::is_ok));
    }
}

#[test]
fn an_anomaly_is_found_from_earlier_values_alone() {
    let mut series = noisy(&mut Rng::with_seed(3), 200);
    (series[60], series[90], series[100]) = (series[60] + 9.0, f64::NAN, f64::INFINITY);
    series[140..].iter_mut().for_each(|value| *value -= 15.0);
    let prefixes = [200, 141, 61, 23, 9, 3].map(|count| series[..count].to_vec());
    let answers = answers("detect_anomalies(v, level := 0.9999)", &prefixes);
    let whole = answers[0].as_ref().unwrap();
    assert_eq!(flagged(whole), [60, 100, 140, 141, 142]);
    assert!([0, 7, 90].iter().all(|&at| whole[0].items().unwrap()[at].is_null()));
    for (prefix, answer) in prefixes.iter().zip(&answers) {
        assert_eq!(
            answer.as_ref().unwrap()[0].items().unwrap(),
            &whole[0].items().unwrap()[..prefix.len()]
        );
    }
}

#[test]
fn false_alarms_match_the_level() {
    let mut rng = Rng::with_seed(4);
    let series = Vec::from_iter((0..20).map(|_| noisy(&mut rng, 308)));
    let answers = answers("detect_anomalies(v, level := 0.95, season := 7)", &series);
    let count: usize = answers.iter().map(|fields| flagged(fields.as_ref().unwrap()).len()).sum();
    assert!((240..360).contains(&count), "{count} of 6,000");
}

#[test]
fn a_backtest_averages_its_folds() {
    // From 1 2 4 it forecasts 4 4 for 5 9, and from 1 2 4 5 9 it forecasts 9 9 for 8 NULL.
    let call = "backtest(v, 2, folds := 2, model := 'seasonal_naive', season := 1)";
    let fields = fields(call, &[1.0, 2.0, 4.0, 5.0, 9.0, 8.0, f64::NAN]);
    let smape = 200.0 * (1.0 / 9.0 + 5.0 / 13.0 + 1.0 / 17.0) / 3.0;
    let wanted = [7.0 / 3.0, 3.0, (1.0 / 1.5 + 5.0 / 1.5 + 1.0 / 2.0) / 3.0, smape, 1.0];
    assert_near(&numbers(&Value::List(fields.into())), &wanted, 1e-12);
}

#[test]
fn a_wrong_argument_is_refused_or_else_traps() {
    for (call, cause) in [
        ("forecast(v, 3, model := 'arima')", "the model must be auto"),
        ("forecast(v, -1)", "the horizon must"),
        ("detect_anomalies(v, level := 99)", "the level must"),
        ("backtest(v, 1, folds := 0)", "1 or more folds"),
        ("backtest(v, 1, season := 0)", "the season must"),
    ] {
        let sql = format!("SELECT {call} FROM __THIS__");
        let built =
            on_big_stack(|| Built::new(&Db::open().unwrap(), &sql, input("v DOUBLE[]")).map(drop));
        assert!(built.unwrap_err().message().contains(cause), "{call}");
    }
    assert_eq!(answers("forecast(v, 1 - len(v))", &[vec![1.0; 2]]), [Err(TrapKind::InvalidInput)]);
}

#[test]
fn a_request_a_static_part_and_compiled_code_give_the_same_bits() {
    let by_item = "SELECT item, forecast(list(sold ORDER BY day), 3) AS f FROM sales GROUP BY item";
    Trial {
        setup: "CREATE TABLE sales AS SELECT i % 3 AS item, i // 3 AS day, (i * i) % 17 + i / 9 AS sold FROM range(120) t(i)",
        options: input("item BIGINT, v DOUBLE[]"),
        requests: "SELECT item, list(sold ORDER BY day) FROM sales GROUP BY item UNION ALL SELECT 9, NULL",
    }
    .passes(&[
        (0, "SELECT forecast(v, item + 1), detect_anomalies(v), backtest(v, 4, season := 5) FROM __THIS__".into()),
        (0, format!("SELECT f.mean[2] FROM __THIS__ JOIN ({by_item}) USING (item) WHERE f = forecast(v, 3)")),
    ]);
}

#[test]
fn a_macro_of_the_user_s_keeps_its_name() {
    Trial {
        setup: "CREATE MACRO forecast(x) AS x + 1",
        options: input("x INTEGER"),
        requests: "SELECT 1",
    }
    .passes(&[(0, "SELECT forecast(x) FROM __THIS__".into())]);
}
