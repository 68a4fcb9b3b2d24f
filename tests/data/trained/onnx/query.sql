SELECT
    predict('forest', a, b, c, code) AS forest,
    predict('extra', a, b, c, code) AS extra,
    predict('boosted', a, b, c, code) AS boosted,
    predict('boosted3', a, b, c, code) AS boosted3,
    predict('single', a, b, c, code) AS single,
    predict('ridge', a, b, c, code) AS ridge,
    predict('poisson', a, b, c, code) AS poisson,
    predict('margins', a, b, c, code) AS margins,
    predict('descent', a, b, c, code) AS descent,
    predict('mixed', a, b, c, code) AS mixed,
    predict('rest', a, b, c, code) AS rest,
    predict('network', a, b, c, code) AS network,
    predict('curve', a, b, c, code) AS curve,
    predict('double_network', a, b, c, code) AS double_network,
    predict('double_forest', a, b, c, code) AS double_forest,
    predict('double_linear', a, b, c, code) AS double_linear
FROM __THIS__
