SELECT
    predict('linear', a, b, c, code) AS linear,
    predict('linear_classes', a, b, c, code) AS linear_classes,
    predict('deep', a, b, c, code) AS deep,
    predict_contrib('deep', a, b, c, code) AS deep_contrib,
    predict('classes', a, b, c, code) AS classes,
    predict_contrib('classes', a, b, c, code) AS classes_contrib,
    predict('bagged', a, b, c, code) AS bagged,
    predict_contrib('bagged', a, b, c, code) AS bagged_contrib,
    predict('constant', a, b, c, code) AS constant,
    predict_contrib('constant', a, b, c, code) AS constant_contrib,
    predict_contrib('chain', [(code IS NOT DISTINCT FROM n)::DOUBLE FOR n IN range(24)]) AS chain_contrib
FROM __THIS__
