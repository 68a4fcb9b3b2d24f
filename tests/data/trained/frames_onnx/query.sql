SELECT
    predict('text_none', t) AS text_none,
    predict('text_nan', t) AS text_nan,
    predict('text_cast', t) AS text_cast,
    predict('integers', t) AS integers,
    predict('reals', t) AS reals,
    predict('filled', t) AS filled,
    predict('text_both', "Net pay", coalesce(hue, 'nan')) AS text_both
FROM __THIS__ AS t
