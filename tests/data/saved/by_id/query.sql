WITH totals AS (SELECT id, sum(amount) AS total FROM __THIS__ GROUP BY id)
SELECT total FROM __THIS__ LEFT JOIN totals USING (id)