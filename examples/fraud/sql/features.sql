-- Training and serving both call this, so they cannot disagree.
CREATE MACRO features(card, paid_at, shop, amount) AS {
    'amount': amount,
    'seconds_since_last': date_diff('second',
        lag(paid_at) OVER (PARTITION BY card ORDER BY paid_at), paid_at),
    'against_usual': amount / avg(amount) OVER (
        PARTITION BY card ORDER BY paid_at ROWS 10 PRECEDING EXCLUDE CURRENT ROW),
    'spent_1h': sum(amount) OVER (
        PARTITION BY card ORDER BY paid_at RANGE INTERVAL 1 HOUR PRECEDING EXCLUDE TIES),
    'shops_24h': count(DISTINCT shop) OVER (
        PARTITION BY card ORDER BY paid_at RANGE INTERVAL 24 HOUR PRECEDING EXCLUDE TIES)
};
