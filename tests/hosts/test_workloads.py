"""Every workload gives its expected answer from Python."""

import pyarrow as pa
import pytest
from support import WORKLOADS, assert_answer, expected, requests

pytestmark = pytest.mark.parametrize(
    "name", sorted(it.name for it in WORKLOADS.glob("*/") if it.is_dir())
)


def test_dicts(workload, name):
    assert_answer(name, workload(name).infer_batch(requests(name).to_pylist()))


def test_one_request_at_a_time(workload, name):
    module = workload(name)
    answers = [module.infer(row) for row in requests(name).to_pylist()]
    if module.SHAPE == "many":
        answers = [row for rows in answers for row in rows]
    assert_answer(name, [row for row in answers if row is not None])


def test_arrow(workload, name):
    table = pa.table(workload(name).infer_arrow(requests(name)))
    table.validate(full=True)
    assert table.schema.types == expected(name).schema.types
    assert_answer(name, table.to_pylist())
