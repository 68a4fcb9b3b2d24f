//! Which queries a saved state loads for, in this release and in later ones.

use std::{fs, io};

use specgen_duck::compile::on_big_stack;
use specgen_duck::db::Db;
use specgen_ir::interp::Interpreter;
use specgen_ir::value::Value;
use specgen_runtime::__v1::stream;
use specgen_tests::path;
use specgen_tests::run::{Built, is_close};

use super::{EVENT, build};

fn load<'b>(built: &'b Built, saved: &[u8]) -> io::Result<Interpreter<'b>> {
    let program = &built.compiled.program;
    let mut interpreter = Interpreter::new(program);
    interpreter.state = Some(stream::load(&program.stream.as_ref().unwrap().description, saved)?);
    Ok(interpreter)
}

fn save(built: &Built, events: &[Vec<Value>]) -> Vec<u8> {
    let (mut interpreter, mut saved) = (Interpreter::new(&built.compiled.program), Vec::new());
    events.iter().for_each(|event| drop(interpreter.run(event).unwrap()));
    stream::save(interpreter.state.as_mut().unwrap(), &mut saved).unwrap();
    saved
}

#[test]
fn it_loads_for_the_same_windows_and_names_any_others() {
    const SPENT: &str = "sum(amount) OVER (PARTITION BY card ORDER BY t ROWS 3 PRECEDING)";
    const LAST: &str = "lag(amount) OVER (ORDER BY t)";
    on_big_stack(|| {
        let query = |columns: &str, rate: i32| {
            let db = Db::open().unwrap();
            db.execute(&format!("CREATE TABLE rates AS SELECT 'a' AS card, {rate} AS rate"))
                .unwrap();
            build(
                &db,
                &format!("SELECT {columns} FROM __THIS__ LEFT JOIN rates USING (card)"),
                EVENT,
            )
        };
        let event = |t| vec![Value::Int(t), Value::Text("a".into()), Value::Double(t as f64)];
        let first = query(&format!("{SPENT} * rate AS spent, {LAST} AS last"), 2);
        let saved = save(&first, &[event(1), event(2)]);

        let refitted = query(&format!("{LAST} AS before, t + 1.0::DOUBLE, rate * {SPENT}"), 10);
        let answer = load(&refitted, &saved).unwrap().run(&event(4)).unwrap();
        assert_eq!(answer, [[2.0, 5.0, 70.0].map(Value::Double)]);

        let longer = format!("{} AS longer, {LAST} AS last", SPENT.replace('3', "4"));
        let said = load(&query(&longer, 2), &saved).err().unwrap().to_string();
        assert!(said.contains("`longer`") && said.contains("`spent`"), "{said}");
        assert!(!said.contains("`last`"), "{said}");

        let said = |bytes: &[u8]| load(&first, bytes).err().unwrap().to_string();
        assert!(said(&saved[..saved.len() - 1]).contains("ends too soon"));
        let changed = |at: usize| [&saved[..at], &[saved[at] ^ 2], &saved[at + 1..]].concat();
        assert!(said(&changed(saved.len() - 20)).contains("checksum"));
        assert!(said(&changed(16)).contains("format version 3"));
    });
}

/// Between them, they save each kind of value, of frame and of running total.
const STORED: &str = "SELECT count(amount) OVER run, sum(amount) OVER run, sum(t) OVER run,
    sum(price) OVER run, avg(wait) OVER run, fsum(amount) OVER run, product(sign(amount)) OVER run,
    bit_and(t) OVER run, bit_or(t) OVER run, bit_xor(t) OVER run, stddev(amount) OVER run,
    kurtosis(amount) OVER run, corr(amount, t) OVER run, min(amount) OVER run, max(shop) OVER run,
    arg_max(shop, t) OVER run, first_value(shop) OVER run, nth_value(shop, 3) OVER run,
    lag(price, 2 IGNORE NULLS) OVER run, dense_rank() OVER run, median(amount) OVER recent,
    count(DISTINCT shop) OVER recent, count(*) FILTER (amount > 2) OVER recent,
    sum(amount) OVER (ORDER BY t, shop DESC GROUPS 3 PRECEDING)
    FROM __THIS__
    WINDOW run AS (PARTITION BY card ORDER BY t),
        recent AS (PARTITION BY card, t % 2 ORDER BY t RANGE 30 PRECEDING)";

#[test]
fn the_state_of_each_format_goes_on_as_if_it_had_never_stopped() {
    const EVENTS: &str = "INSERT INTO __THIS__ SELECT t, ['a', 'a card with a long name'][t % 3],
        t * 7 % 11 - 3.5, repeat('shop ', t % 5), nullif(t % 4, 0) * 1.25, to_minutes(t)
        FROM range(200) AS events(t); FROM __THIS__";
    on_big_stack(|| {
        let input = "t BIGINT, card VARCHAR, amount DOUBLE, shop VARCHAR, price DECIMAL(30, 2), \
                     wait INTERVAL";
        let db = Db::open().unwrap();
        let (built, events) = (build(&db, STORED, input), db.query(EVENTS).unwrap().rows());
        let file = path("data/saved/events-1.state");
        if !file.exists() && std::env::var_os("INSTA_UPDATE").is_some_and(|mode| mode == "always") {
            fs::write(&file, save(&built, &events[..150])).unwrap();
        }
        let mut interpreter = load(&built, &fs::read(file).unwrap()).unwrap();
        let expected = db.query(&format!("{STORED} ORDER BY t")).unwrap().rows();
        for (event, expected) in events.iter().zip(&expected).skip(150) {
            let row = interpreter.run(event).unwrap().remove(0);
            let agrees = row.iter().zip(expected).all(|(a, b)| is_close(a, b));
            assert!(agrees, "{row:?}, not {expected:?}");
        }
    });
}
