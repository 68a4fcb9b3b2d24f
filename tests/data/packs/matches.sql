SELECT r.n, e.note, f.since, unnest(a.nested.tags) AS tags
FROM __THIS__ AS r
JOIN events AS e USING (s)
LEFT JOIN events AS f ON [f.n] = [r.n] AND f.since > e.since
JOIN t AS a ON a.n = r.n
