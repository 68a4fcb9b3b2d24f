SELECT
    t.id,
    p.price * list_sum(list_transform(t.sizes, lambda v: v + 1)) AS total,
    {'tag': i.tags[1], 'hour': date_part('hour', t.ts)} AS parts,
    regexp_extract(t.name, '[a-z]+') || strftime(t.ts, '%Y') AS word,
    (SELECT min(q.price) FROM prices AS q WHERE q.id = t.id) AS least,
    EXISTS (FROM items AS j WHERE j.id = t.id + 1) AS has_next
FROM __THIS__ AS t
ASOF LEFT JOIN prices AS p ON p.id = t.id AND t.ts >= p.since
LEFT JOIN items AS i ON i.id = t.id
