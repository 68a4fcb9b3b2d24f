"""Runs pickled statements in another Python's SQLite or DuckDB, so that a crash is seen as one."""

import pickle
import sys

if sys.argv[1] == "sqlite":
    import sqlite3

    db, Error = sqlite3.connect(":memory:"), sqlite3.Error
    db.enable_load_extension(True)
else:
    import duckdb

    assert duckdb.__version__ == sys.argv[2], duckdb.__version__
    db, Error = duckdb.connect(config={"allow_unsigned_extensions": True}), duckdb.Error

while sys.stdin.buffer.peek(1):
    sql, parameters = pickle.load(sys.stdin.buffer)
    try:
        if isinstance(parameters, list):
            reply = db.executemany(sql, parameters).fetchall()
        else:
            cursor = db.execute(sql, parameters)
            names = [column[0] for column in cursor.description or []]
            reply = [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
    except Error as error:
        reply = str(error)
    pickle.dump(reply, sys.stdout.buffer)
    sys.stdout.buffer.flush()
