WITH usual AS (SELECT ward, sum(cost) AS total, list(name) AS names FROM __THIS__ GROUP BY ward)
SELECT total::VARCHAR AS total, floor, max(grade) OVER (PARTITION BY floor) AS worst,
    (stay - max(stay) OVER ())::VARCHAR AS shorter, pulse IS NULL AS unmeasured,
    (SELECT count(*) FROM __THIS__ u WHERE u.cost < t.cost) AS cheaper
FROM __THIS__ t LEFT JOIN usual USING (ward) LEFT JOIN wards USING (ward)