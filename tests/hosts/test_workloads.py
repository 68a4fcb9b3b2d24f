"""Every workload gives its expected answer from Python."""

from itertools import groupby

import pyarrow as pa
import pytest
from support import WORKLOADS, assert_answer, expected, requests

pytestmark = pytest.mark.parametrize(
    "name", sorted(it.name for it in WORKLOADS.glob("*/") if it.is_dir())
)


def state(module):
    """What a function takes after its requests."""
    return [module.State()] if hasattr(module, "State") else []


def test_dicts(workload, name):
    module = workload(name)
    assert_answer(name, module.infer_batch(requests(name).to_pylist(), *state(module)))


def test_one_request_at_a_time(workload, name):
    module = workload(name)
    more = state(module)
    each = requests(name).to_pylist()
    if name == "search_rank":
        each = [list(rows) for _, rows in groupby(each, lambda row: row["search_id"])]
    answers = [module.infer(request, *more) for request in each]
    if module.SHAPE == "many":
        answers = [row for rows in answers for row in rows]
    assert_answer(name, [row for row in answers if row is not None])


def test_arrow(workload, name):
    module = workload(name)
    table = pa.table(module.infer_arrow(requests(name), *state(module)))
    table.validate(full=True)
    assert table.schema.types == expected(name).schema.types
    assert_answer(name, table.to_pylist())
