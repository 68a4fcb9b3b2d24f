"""Scores a table of penguins inside DuckDB, with the extension that `run` built."""

import sys

import duckdb

db = duckdb.connect(config={"allow_unsigned_extensions": True})
db.load_extension(sys.argv[1])
db.execute("CREATE TABLE penguins (id BIGINT, species VARCHAR, mass DOUBLE)")
db.execute("INSERT INTO penguins VALUES (1, 'Adelie', 4000), (2, 'Gentoo', NULL)")
for row in db.sql("SELECT unnest(zscore(id, species, mass)) FROM penguins").fetchall():
    print(*row)
