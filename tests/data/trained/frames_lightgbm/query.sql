SELECT
    predict('stopped', t) AS by_row,
    predict('stopped', {SHOP: shop::DOUBLE, net_pay: "Net pay", hue: hue::ENUM('pink', 'it''s', '', 'NaN')}) AS by_name,
    predict('stopped', "Net pay", hue, shop, categories := 'values', rounds := 'best') AS by_value,
    predict_raw('stopped', ["Net pay", 2, 1], rounds := 1, categories := 'codes') AS by_code,
    predict('stopped', t, missing := 0) AS marked,
    predict('typed', t) AS typed,
    predict('typed', hashed, zip::INTEGER, member, rate::FLOAT, categories := 'values') AS retyped,
    predict('typed', hashed::VARCHAR, zip::VARCHAR, member::VARCHAR, rate::VARCHAR, categories := 'values') AS spelt,
    predict('declared', t) AS declared,
    predict('ordered', kids, stars::VARCHAR, categories := 'values') AS ordered,
    predict('bagged', list_reverse([stars, shop]), categories := 'values', rounds := 2) AS bagged
FROM __THIS__ AS t
