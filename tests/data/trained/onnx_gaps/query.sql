SELECT
    predict('gaps_filled', a, b, c, code) AS gaps_filled,
    predict('gaps_forest', a, b, c, code) AS gaps_forest
FROM __THIS__
