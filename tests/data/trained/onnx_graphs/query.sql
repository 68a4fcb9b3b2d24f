SELECT
    predict('sets', a, b, c, code) AS sets,
    predict('ensemble', a, b, c, code) AS ensemble,
    predict('ensemble_classes', a, b, c, code) AS ensemble_classes,
    predict('pieces', a, b, c, code) AS pieces,
    predict('outside', coalesce(a, 0), coalesce(b, 0), coalesce(c, 0), coalesce(code, 0)) AS outside,
    predict('bayes', trunc(abs(coalesce(a, 0))) % 3, trunc(abs(coalesce(b, 0))) % 3, trunc(abs(coalesce(c, 0))) % 3, trunc(abs(coalesce(code, 0))) % 3) AS bayes
FROM __THIS__
