SELECT
    predict('one', a, b, c, code) AS one,
    predict_raw('one', a, b, c, code) AS one_raw,
    predict('three', a, b, c, code) AS three,
    predict_raw('three', a, b, c, code) AS three_raw,
    predict('near', a, b, c, code) AS near,
    predict_raw('near', a, b, c, code) AS near_raw
FROM __THIS__
