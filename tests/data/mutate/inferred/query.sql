WITH rates AS (SELECT code, avg(rate) AS rate, count(*) AS n FROM history GROUP BY code)
SELECT
    half(amount / rate) AS scaled,
    CASE WHEN n > 1 THEN upper(zone) ELSE 'none' END AS label,
    day::DATE - opened AS age,
    code IN (SELECT code FROM busy) AS is_busy
FROM __THIS__
JOIN rates USING (code)
LEFT JOIN zones USING (code)
WHERE amount / 2 < (SELECT max(rate) * 100 FROM history)
