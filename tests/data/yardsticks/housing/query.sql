-- Features of a city's housing market in one month, for a forecast of its sales.
SELECT
    h.row_id,
    lower(replace(h.city, ' ', '_')) || '/' || year(h.day) || 'q' || quarter(h.day) AS period_key,
    concat(upper(left(h.city, 3)), '-', month(h.day), '-', h.listings) AS report,
    h.city LIKE '% County' AS is_county,
    year(h.day) AS year,
    month(h.day) IN (5, 6, 7, 8) AS is_summer,
    h.day - DATE '2000-01-01' AS days,
    h.day >= DATE '2007-12-01' AND h.day < DATE '2009-07-01' AS is_recession,

    h.volume / h.sales AS mean_price,
    round(h.volume / h.sales / h.median, 3) AS skew,
    round(h.median, -4) AS median_rounded,
    h.volume * 0.03 AS commission,
    round(h.volume / 1000000, 1) AS millions,
    ln(h.sales) AS log_sales,
    h.sales / nullif(h.listings, 0) AS turnover,
    h.listings IS NULL AS lacks_listings,
    coalesce(h.listings, 0) - h.sales AS unsold,
    CASE
        WHEN h.inventory < 4 THEN 'sellers'
        WHEN h.inventory < 7 THEN 'balanced'
        WHEN h.inventory >= 7 THEN 'buyers'
        ELSE 'unknown'
    END AS market,
    CAST(h.inventory * 30 AS INTEGER) AS days_of_stock,

    (h.sales - c.mean_sales) / c.sd_sales AS sales_z,
    h.sales > c.most_sales AS is_record,
    c.mean_price > 150000 AS is_dear_city,
    coalesce(s.factor, 1) AS season,
    round(h.sales / season) AS adjusted_sales,
    h.median / y.state_price AS price_to_state,
    h.median - y.state_price > 20000 AND h.inventory < 5 AS is_hot
FROM __THIS__ AS h
JOIN markets AS c ON c.city = h.city
LEFT JOIN seasons AS s ON s.city = h.city AND s.month_number = month(h.day)
LEFT JOIN years AS y ON y.year_number = year(h.day)
WHERE h.sales >= 20
