"""Students learn their teachers' answers, and `predict` gives the students' own."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from support import run

from specgen import distill, distill_forecaster

STUDENTS = pytest.mark.parametrize("kind", ["trees", "network"])


def served(student, folder, sql, rows):
    (folder / "q.sql").write_text(f"SELECT {sql} AS y FROM __THIS__ t")
    rows.to_parquet(folder / "rows.parquet")
    options = [f"--models={student.save(folder / 'models/m')}", "--rows=rows.parquet"]
    run("specgen", "run", "q.sql", *options, "--backend=interpreter", "-o", "y.jsonl", cwd=folder)
    return np.array([json.loads(line)["y"] for line in (folder / "y.jsonl").open()])


def assert_served(student, folder, x):
    given = served(student, folder, "predict('m', x)", pd.DataFrame({"x": list(x)}))
    np.testing.assert_allclose(given, student.predict(x), rtol=1e-4, atol=1e-4)


@STUDENTS
@pytest.mark.parametrize("data", ["two classes", "digits"])
def test_a_forest_s_student_is_within_a_point(tmp_path, kind, data):
    two = make_classification(6000, 12, n_informative=8, flip_y=0.05, random_state=1)
    x, y = load_digits(return_X_y=True) if data == "digits" else two
    x, x_test, y, y_test = train_test_split(x, y * 10, test_size=0.4, random_state=1)
    teacher = RandomForestClassifier(100, random_state=1).fit(x, y)
    student = distill(teacher, x, student=kind, held_out=(x_test, y_test))
    report = student.report
    assert (report.rows, report.measure) == (len(x_test), "accuracy")
    assert report.teacher == teacher.score(x_test, y_test)
    assert report.student > report.teacher - 0.01
    assert_served(student, tmp_path, x_test[:20])


@STUDENTS
def test_numbers_that_were_worked_out_before(tmp_path, kind):
    x, y = make_friedman1(3000, 5, random_state=1)
    x[::50, 4] = np.nan
    student = distill(1000 + y, x, 1000 + y, student=kind)
    assert (student.report.rows, student.report.teacher) == (600, 0)
    assert student.report.agreement > 0.95
    assert "RMSE 0.0000 (teacher)" in str(student.report)
    assert_served(student, tmp_path, x[:20])


def test_a_function_of_a_frame_with_text(tmp_path):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame(
        {"city": rng.choice(["Oslo", "Rome", "Lima"], 500), "age": rng.integers(18, 90, 500)}
    )
    student = distill(lambda it: it.age * np.where(it.city == "Rome", 2, 1), rows, made_up=2000)
    assert student.report.agreement > 0.99
    given = served(student, tmp_path, "predict('m', t)", rows[:20])
    assert given.tolist() == student.predict(rows[:20]).tolist()


@STUDENTS
def test_a_forecaster(tmp_path, kind):
    rng = np.random.default_rng(1)
    series = [
        size * (5 + np.tile(rng.normal(size=4), 12) + rng.normal(size=48) / 9)
        for size in 10.0 ** rng.integers(-3, 7, 150)
    ]

    def teacher(windows, horizon):
        return windows.reshape(len(windows), -1, 4).mean(axis=1)[:, :horizon]

    student = distill_forecaster(teacher, series, 12, 3, student=kind)
    assert student.report.agreement > 0.98
    assert student.report.student < 1.2 * student.report.teacher
    tried = [*series[:9], np.full(12, 7.0)]
    given = served(student, tmp_path, student.sql("m", "v"), pd.DataFrame({"v": tried}))
    np.testing.assert_allclose(given, student.predict(tried), rtol=1e-4)


@pytest.mark.parametrize(
    ("teacher", "settings", "message"),
    [
        (np.ones(99), {}, "there are 100 rows"),
        (np.full(100, np.nan), {}, "finite numbers"),
        (np.ones((100, 2)), {}, 'use "network"'),
        (np.ones(100), {"held_out": 0.9}, "too few"),
        (np.ones(100), {"student": "forest"}, '"trees" or "network"'),
    ],
)
def test_a_mistake_is_named(teacher, settings, message):
    with pytest.raises(ValueError, match=message):
        distill(teacher, np.ones((100, 2)), **settings)
