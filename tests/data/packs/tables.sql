CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad');

-- Odd rows have wide numbers, long keys and NULLs.
CREATE TABLE t AS
SELECT
    if(is_odd(), (i - 20) * 4000000000000007, i + 10) AS n,
    if(is_odd(), repeat('é', i % 30) || i, 'k' || i) AS s,
    if(is_odd(), (i - 3) * 1e30, i / 4) AS x,
    {'s': s, 'x': x} AS place,
    v % 2 = 0 AS flag,
    v::SMALLINT AS small,
    v::HUGEINT * if(is_odd(), 10000000000000000000000, 1) AS huge,
    (v / 8)::DECIMAL(9, 3) AS price,
    (v / 8)::DECIMAL(30, 10) AS exact,
    v::FLOAT AS ratio,
    DATE '2024-02-27' + v::INTEGER AS day,
    TIME '10:00' + to_minutes(v) AS clock,
    TIMESTAMP '2024-02-27' + to_hours(v) AS moment,
    to_days(v::INTEGER) AS span,
    md5(v::VARCHAR)::UUID AS id,
    repeat('word ', v % 4) || v AS word,
    encode('b' || v) AS bytes,
    (['sad', 'calm', 'glad'][v % 3 + 1])::mood AS mood,
    if(v IS NULL, NULL, [v / 2, 1])::DOUBLE[2] AS pair,
    if(i % 5 = 4, NULL, [v, i]) AS numbers,
    {'name': 'n' || v, 'tags': [['a' || v], []]} AS nested
FROM (SELECT i, if(is_odd() AND i % 3 = 1, NULL, i) AS v FROM range(size()) AS r(i));

CREATE TABLE events AS
SELECT a.n, a.s, a.n + 2 * step AS since, a.x + step * greatest(abs(a.x), 1) AS mark, word || step AS note
FROM t AS a, range(-1, 2) AS r(step)
ORDER BY step, a.n;

CREATE TABLE bands AS SELECT n AS low, n + 1 AS high, small AS band FROM t;
