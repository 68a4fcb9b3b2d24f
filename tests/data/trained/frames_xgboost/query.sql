SELECT
    predict('estimator', t, missing := 0.1) AS estimator,
    predict('booster', t, rounds := 'best', missing := 0.1) AS best,
    predict_raw('booster', "Net pay", hue, shop, city, base_margin := t.offset, missing := 0, categories := 'values', rounds := 'all') AS everything,
    predict_raw('dart', t, base_margin := t.offset, rounds := 2) AS dart,
    predict_raw('bagged', t, base_margin := [t.offset, t.offset * 2, t.offset * 3], rounds := 2) AS bagged,
    predict_raw('wide', t, base_margin := [t.offset, t.offset * 2, t.offset * 3], rounds := 2) AS wide,
    predict_raw('linear', t, base_margin := [t.offset, t.offset * 2, t.offset * 3], rounds := 'all') AS linear,
    predict('unnamed', list_reverse([kids, "Net pay"]), missing := 0) AS sparse,
    predict('unnamed', {f1: kids, f0: "Net pay"}, missing := 0) AS numbered,
    predict('arrow', city) AS arrow
FROM __THIS__ AS t
