SELECT amount - avg(amount) OVER (PARTITION BY shop) AS extra, amount > 20 AS big,
    hour(placed) AS hour, city, predict('late', amount) AS late
FROM __THIS__ LEFT JOIN shops USING (shop)