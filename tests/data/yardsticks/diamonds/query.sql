-- Features of a diamond that is offered, for a model of its fair price.
SELECT
    d.row_id,
    upper(substr(d.cut, 1, 2)) || '-' || d.color || '-' || lower(d.clarity) AS sku,
    concat(lower(d.cut), ' ', CAST(d.carat * 10 AS INTEGER), '/10 ', d.color) AS title,
    d.clarity || '@' || CAST(d.x AS INTEGER) || 'mm' AS size_label,
    rtrim(d.clarity, '12') AS clarity_family,
    d.color IN ('D', 'E', 'F') AS is_colorless,
    d.clarity LIKE 'VV%' OR d.clarity = 'IF' AS is_clean,
    CASE d.cut WHEN 'Fair' THEN 1 WHEN 'Good' THEN 2 WHEN 'Very Good' THEN 3 WHEN 'Premium' THEN 4 ELSE 5 END AS cut_rank,

    CAST(d.carat * 10 AS INTEGER) AS tenths,
    d.carat * 0.2 AS grams,
    d.carat % 0.5 < 0.05 AS is_just_over,
    round(d.price / d.carat, 2) AS price_a_carat,
    round(d.price, -2) AS price_rounded,
    round(d.price * 1.0825, 2) AS price_with_tax,
    ln(d.price) AS log_price,
    CASE WHEN d.price < 1000 THEN 'gift' WHEN d.price < 5000 THEN 'fine' ELSE 'luxury' END AS tier,

    d.x * d.y * d.z AS volume,
    round(d.carat / volume * 1000, 1) AS density,
    abs(d.x - d.y) / d.x AS out_of_round,
    d.z IS NULL AS lacks_depth,
    d.depth BETWEEN 59 AND 63 AND d.table_width BETWEEN 54 AND 58 AS has_ideal_shape,
    greatest(d.table_width - d.depth, -10) AS spread,

    (d.depth - c.mean_depth) / c.sd_depth AS depth_z,
    coalesce(g.n_sold, 0) AS grade_support,
    round(d.carat * g.mean_a_carat) AS list_price,
    d.price / s.median_price AS price_to_median,
    d.price < 0.8 * s.median_price AS is_bargain
FROM __THIS__ AS d
JOIN cuts AS c ON c.cut = d.cut
LEFT JOIN grades AS g ON g.cut = d.cut AND g.color = d.color AND g.clarity = d.clarity
LEFT JOIN sizes AS s ON s.clarity = d.clarity AND s.size = CAST(d.carat * 10 AS INTEGER)
WHERE d.carat >= 0.3 AND d.price > 0 AND d.depth < 65
