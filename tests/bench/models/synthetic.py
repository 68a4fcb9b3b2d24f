"""LightGBM models that are made only to be timed."""

import random
from collections.abc import Sequence
from pathlib import Path

import duckdb
import lightgbm
import numpy as np


def twin(orbital: Path, query: Path, model: Path) -> None:
    """Writes a query with orbital's features, and a forest of the same size fitted to its scores."""
    sql = (orbital / "query.sql").read_text()
    features = sql[: sql.index(', "t2" AS (')]
    con = duckdb.connect()
    con.read_parquet(str(orbital / "requests.parquet")).create("__THIS__")
    x = np.array(con.sql(f"{features} SELECT * EXCLUDE row_id FROM t1").fetchall())
    y = np.array(con.sql(sql).select("variable").fetchall())[:, 0]
    shape = {"max_depth": 4, "num_leaves": 16, "min_data_in_leaf": 1}
    booster = lightgbm.train(shape | {"verbose": -1, "num_threads": 1}, lightgbm.Dataset(x, y), 50)
    booster.save_model(model)
    call = "predict('twin', [*COLUMNS(* EXCLUDE row_id)])"
    query.write_text(f"{features} SELECT row_id, {call} AS variable FROM t1")


def forest(model: Path, trees: int, leaves: int, features: int) -> None:
    """Writes random trees, with 255 thresholds for each feature as training would give."""
    rng, splits = random.Random(0), leaves - 1
    cuts = [[repr(rng.gauss()) for _ in range(255)] for _ in range(features)]
    lines = ["tree", "version=v4", "num_class=1", "num_tree_per_iteration=1"]
    lines += [f"max_feature_idx={features - 1}", "objective=regression"]
    lines += ["feature_names=" + " ".join(f"x{at}" for at in range(features))]
    lines += ["feature_infos=" + " ".join(["[-5:5]"] * features)]
    for tree in range(trees):
        # A leaf is written as the complement of its number. Each split replaces one.
        children, places = [~0, ~1], [0, 1]
        for split in range(1, splits):
            leaf = rng.randrange(len(places))
            children[places[leaf]], places[leaf] = split, len(children)
            places.append(len(children) + 1)
            children += [~leaf, ~(split + 1)]
        tested = rng.choices(range(features), k=splits)
        fields: dict[str, Sequence[object]] = {
            "Tree": [tree],
            "num_leaves": [leaves],
            "num_cat": [0],
            "split_feature": tested,
            "threshold": [rng.choice(cuts[feature]) for feature in tested],
            "decision_type": rng.choices([8, 10], k=splits),
            "left_child": children[::2],
            "right_child": children[1::2],
            "leaf_value": [rng.gauss() for _ in range(leaves)],
        }
        lines += [f"{key}={' '.join(map(str, values))}" for key, values in fields.items()]
    model.write_text("\n".join([*lines, "end of trees", ""]))
