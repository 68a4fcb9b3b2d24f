SELECT
    latin_name,
    body_mass_g - median(body_mass_g) OVER (PARTITION BY species) AS extra_mass_g,
    bill_length_mm / bill_depth_mm AS bill_ratio,
    bill_length_mm::UTINYINT // 10 AS bill_class
FROM __THIS__
JOIN names USING (species)
