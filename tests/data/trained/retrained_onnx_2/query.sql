SELECT
    predict('boosted', pay, kids, noise) AS boosted,
    predict('forest', pay, kids, noise) AS forest,
    predict('network', pay, kids, noise) AS network,
    predict('selected', pay, kids, noise) AS selected,
    predict('encoded', hue, shop, kids) AS encoded
FROM __THIS__ AS t
