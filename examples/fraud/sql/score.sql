SELECT predict('fraud', features(card, paid_at, shop, amount)) AS score FROM __THIS__
