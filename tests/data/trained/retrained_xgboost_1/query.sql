SELECT
    predict('stopped', t) AS stopped,
    predict_raw('stopped', t, rounds := 'all') AS every,
    predict_raw('stopped', t, rounds := 2) AS two,
    predict('offset', t, base_margin := noise) AS offset,
    predict('listed', list_reverse([kids, noise]), categories := 'values') AS listed,
    predict('linear', list_reverse([noise, pay])) AS linear
FROM __THIS__ AS t
