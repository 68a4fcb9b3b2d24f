SELECT
    predict('odds', t) AS odds,
    predict('odds', t, rounds := 2) AS two,
    predict_raw('odds', t, rounds := 'best') AS best,
    predict('listed', list_reverse([kids, pay]), categories := 'values') AS listed,
    predict('spelt', zip, pay, categories := 'values') AS spelt,
    predict('spelt', list_reverse([pay, zip::DOUBLE]), categories := 'values') AS unspelt,
    predict('numbers', pay, noise) AS numbers
FROM __THIS__ AS t
