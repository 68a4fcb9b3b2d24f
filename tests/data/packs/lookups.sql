SELECT
    r.n, r.s,
    a.flag AND r.x > 1 AS flag, a.small + r.x AS small, a.huge - r.n AS huge, a.price * length(r.s) AS price,
    round(a.exact + length(r.s), 2) AS exact, a.ratio, strftime(a.day + length(r.s)::INTEGER, '%d %b %Y') AS day,
    a.clock + to_minutes(length(r.s)) AS clock, a.moment + a.span * length(r.s) AS moment, a.id,
    a.word || r.s AS word, a.bytes, a.mood, array_inner_product(a.pair, [r.x, 1]::DOUBLE[2]) AS product,
    list_append(a.numbers, r.n) AS numbers, a.nested,
    by_text.small AS by_text, by_float.small AS by_float, by_two.small AS by_two, by_huge.small AS by_huge,
    by_list.small AS by_list, by_struct.small AS by_struct,
    latest.note AS latest, next.note AS next, band,
    (SELECT count(*) FROM events e WHERE e.s = r.s AND e.since <= r.n) AS seen,
    r.n - (SELECT min(n) FROM t) AS above,
    r.x - max(r.x) OVER () AS below, count(*) OVER (PARTITION BY r.s) AS alike,
    predict('numbers', r.x * 1000, r.n) AS forest, predict('network', r.x % 7, r.n % 5, 0.5) AS network
FROM __THIS__ AS r
LEFT JOIN t AS a ON a.n = r.n
LEFT JOIN t AS by_text ON by_text.s = r.s
LEFT JOIN t AS by_float ON by_float.x = r.x
LEFT JOIN t AS by_two ON by_two.s = r.s AND by_two.n = r.n
LEFT JOIN t AS by_huge ON by_huge.n::HUGEINT * 3 = r.n::HUGEINT * 3
LEFT JOIN t AS by_list ON [by_list.n, 1] = [r.n, 1]
LEFT JOIN t AS by_struct ON by_struct.place = {'s': r.s, 'x': r.x}
ASOF LEFT JOIN events AS latest ON latest.s = r.s AND latest.since <= r.n
ASOF LEFT JOIN events AS next ON next.n = r.n AND next.mark > r.x
LEFT JOIN bands ON r.n >= low AND r.n < high
