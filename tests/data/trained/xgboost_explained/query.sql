SELECT
    predict_contrib('binary', a, b, c, code) AS binary_contrib,
    predict_contrib('classes', a, b, c, code) AS classes_contrib,
    predict_contrib('dart', a, b, c, code) AS dart_contrib,
    predict_contrib('forest', a, b, c, code) AS forest_contrib,
    predict_contrib('offset', a, b, c, code, base_margin := coalesce(a, 0)) AS offset_contrib
FROM __THIS__
