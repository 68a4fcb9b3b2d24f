-- Features of a place, for ranking the results of a search.
SELECT
    p.row_id,
    upper(substr(p.name, 1, 3)) || '/' || lower(p.country) AS code,
    lower(p.name) AS name_key,
    concat(p.country, '.', p.region, '.', p.population // 1000, 'k') AS label,
    c.continent || ':' || split_part(p.zone, '/', 2) AS place,
    split_part(p.zone, '/', 1) AS area,
    length(p.name) AS letters,
    contains(p.name, ' ') AS has_space,
    p.name LIKE 'San %' OR p.name LIKE 'Santa %' AS is_saint,
    right(p.name, 2) AS ending,
    p.name = c.capital AS is_capital,

    CASE WHEN p.latitude >= 0 THEN 'N' ELSE 'S' END || CAST(abs(p.latitude) AS INTEGER)
        || CASE WHEN p.longitude >= 0 THEN 'E' ELSE 'W' END || CAST(abs(p.longitude) AS INTEGER) AS cell,
    round(p.latitude, 1) AS latitude_rounded,
    round(p.longitude, 1) AS longitude_rounded,
    abs(p.latitude) < 23.44 AS is_tropical,
    sqrt(8100 - p.latitude * p.latitude) / 90 AS parallel_scale,
    CAST(round(p.longitude / 15) AS INTEGER) AS solar_offset,
    p.longitude - z.mean_longitude AS east_in_zone,

    round(p.population, -4) AS population_rounded,
    log10(p.population) AS log_population,
    CASE
        WHEN p.population < 30000 THEN 'town'
        WHEN p.population < 100000 THEN 'city'
        WHEN p.population < 1000000 THEN 'large city'
        ELSE 'metropolis'
    END AS size,
    p.population * 1.015 AS next_year,
    p.population / c.population AS share,
    c.population / nullif(c.area, 0) AS density,
    p.population / r.largest AS share_of_largest,
    coalesce(r.n_places, 0) AS places_in_region,
    o.n_places / z.n_places AS country_in_zone,
    coalesce(lower(c.currency), 'none') AS currency
FROM __THIS__ AS p
JOIN countries AS c ON c.country = p.country
LEFT JOIN zones AS z ON z.zone = p.zone
LEFT JOIN regions AS r ON r.country = p.country AND r.region = p.region
LEFT JOIN country_zones AS o ON o.country = p.country AND o.zone = p.zone
WHERE p.population >= 17000 AND share < 0.2
