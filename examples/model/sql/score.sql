SELECT
    features(bill_length_mm, bill_depth_mm, body_mass_g) AS features,
    predict('adelie', features) AS p_adelie
FROM __THIS__
