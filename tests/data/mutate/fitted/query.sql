WITH centred AS (SELECT *, x - avg(x) OVER (PARTITION BY g) AS d FROM __THIS__),
sizes AS (SELECT g, count(*) AS n FROM __THIS__ GROUP BY g)
SELECT
    d / max(abs(d)) OVER () AS unit,
    unit * weight AS weighted,
    coalesce(x, (SELECT median(x) FROM __THIS__)) AS filled,
    n
FROM centred
LEFT JOIN sizes USING (g)
LEFT JOIN weights USING (g)
