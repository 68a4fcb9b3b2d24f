SELECT
    predict('weighted', note) AS weighted,
    predict('runs', note) AS runs,
    predict('bounded', note) AS bounded,
    predict('letters', note) AS letters,
    predict('separated', note) AS separated
FROM __THIS__
