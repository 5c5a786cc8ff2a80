"""The files in queries/ give the same rows on other engines, and exports open in them."""

import os
import re
import subprocess
import sys

import duckdb
import pandas as pd
import pytest
from conftest import ROOT

QUERIES = {path.stem: path.read_text() for path in (ROOT / "queries").glob("*.sql")}
DEV = os.environ.get("COALMINE_DEV", ROOT / "target/debug/examples/dev")
# In the probe tables these hold the results of probe_deviations and probe_active_days.
STOOD_IN_FOR = {"deviations", "active_days"}


@pytest.fixture(scope="module")
def dumps(demo, real_logs, cycles, tmp_path_factory):
    """Folders of every input and result, each with the queries to check on it."""
    found = []
    for arguments in [[demo], [real_logs / "mixed"], ["--cycles", cycles]]:
        folder = tmp_path_factory.mktemp("tables")
        subprocess.run([DEV, "tables", "--out", folder, *arguments], check=True, env={})
        names = {path.stem for path in folder.iterdir()} & QUERIES.keys()
        found.append((folder, names - STOOD_IN_FOR if "--cycles" in arguments else names))
    assert set().union(*(names for _, names in found)) == QUERIES.keys()
    return found


def assert_same_rows(folder, name, found, expected):
    if "-- extends:" in QUERIES[name]:
        base = re.search(r"-- extends: (\w+)", QUERIES[name])[1]
        rest = duckdb.read_parquet(str(folder / f"{base}.parquet")).df()
        rest = rest.drop(columns=set(found) & set(rest) - {"row_id"})
        found = found.merge(rest, on="row_id").drop(columns="row_id")
        expected = expected.drop(columns="row_id")
    assert list(found.columns) == list(expected.columns), name
    assert len(found) == len(expected), name
    # A column of nothing but nulls has no type for pandas to agree on.
    empty = [column for column in expected if len(found) and expected[column].isna().all()]
    assert found[empty].isna().all(axis=None), name
    found, expected = found.drop(columns=empty), expected.drop(columns=empty)
    exact = [column for column in expected if expected[column].dtype.kind != "f"]
    found, expected = (
        frame.sort_values(exact + [column for column in frame if column not in exact])
        for frame in (found, expected)
    )
    pd.testing.assert_frame_equal(
        found.reset_index(drop=True),
        expected.reset_index(drop=True),
        check_dtype=False,
        rtol=1e-9,
        atol=2e-6,
        obj=name,
    )


def test_duckdb_gives_the_same_rows(dumps):
    for folder, names in dumps:
        database = duckdb.connect()
        for path in folder.iterdir():
            database.read_parquet(str(path)).create_view(path.stem)
        for name in sorted(names):
            found, expected = database.sql(QUERIES[name]).df(), database.view(name).df()
            assert_same_rows(folder, name, found, expected)


def test_exports_have_the_totals_of_usage(coalmine, real_logs, tmp_path):
    logs = real_logs / "solo"
    totals = coalmine("usage", logs, "--json")["totals"]
    readers = {
        "parquet": [pd.read_parquet, lambda path: duckdb.read_parquet(str(path)).df()],
        "csv": [pd.read_csv, lambda path: duckdb.read_csv(str(path)).df()],
        "arrow": [pd.read_feather],
    }
    for ending, reads in readers.items():
        coalmine("export", logs, "--out", tmp_path, "--format", ending)
        for read in reads:
            for table in ["responses", "tool_calls", "prompts"]:
                assert len(read(tmp_path / f"{table}.{ending}")) == totals[table]
            responses = read(tmp_path / f"responses.{ending}")
            for column in [name for name in totals if name.endswith(("_tokens", "_usd"))]:
                assert responses[column].sum() == pytest.approx(totals[column], abs=1e-6)


def test_the_notebook_draws_its_trend(coalmine, demo, tmp_path):
    coalmine("export", demo, "--out", tmp_path)
    notebook = ROOT / "examples/trend.ipynb"
    executed = subprocess.check_output(
        [sys.executable, "-m", "nbconvert", "--to", "notebook", "--execute", "--stdout", notebook],
        env=os.environ | {"COALMINE_EXPORT": str(tmp_path)},
    )
    assert b"image/png" in executed


def test_spark_gives_the_same_rows(dumps, tmp_path):
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[2]").config("spark.sql.shuffle.partitions", "2")
    spark = builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
    for folder, names in dumps:
        for path in folder.iterdir():
            spark.read.parquet(str(path)).createOrReplaceTempView(path.stem)
        for name in sorted(names):
            result = tmp_path / folder.name / name
            spark.sql(QUERIES[name]).write.parquet(str(result))
            found, expected = (
                duckdb.read_parquet(str(path)).df()
                for path in (result / "*.parquet", folder / f"{name}.parquet")
            )
            for column in set(expected.select_dtypes("datetimetz")) & set(found):
                found[column] = pd.to_datetime(found[column], utc=True)
                expected[column] = pd.to_datetime(expected[column], utc=True)
            assert_same_rows(folder, name, found, expected)


def spark_job(folder, *arguments):
    settings = "--master local[2] --conf spark.sql.shuffle.partitions=2 pyspark-shell"
    job = [sys.executable, ROOT / "examples/spark_sums.py", *arguments, "--out", "out"]
    subprocess.run(job, cwd=folder, check=True, env=os.environ | {"PYSPARK_SUBMIT_ARGS": settings})
    return folder / "out"


def test_the_spark_job_gives_the_same_sums_from_overlapping_exports(coalmine, real_logs, tmp_path):
    people = {"ann": real_logs / "mixed", "bo": real_logs / "g"}
    for name, logs in people.items():
        coalmine("archive", logs, "--archive", tmp_path / "team" / name, "--member", name)
        coalmine("export", tmp_path / "team" / name, "--out", tmp_path / name)
    middle = str(pd.read_parquet(tmp_path / "bo/daily.parquet")["day"].iloc[20])[:10]
    coalmine("export", tmp_path / "team/bo", "--since", middle, "--out", tmp_path / "again")
    out = spark_job(tmp_path, *people, "again")

    for command, keys in [
        ("report", ["verdict", "inflection", "metrics", "findings"]),
        ("crowd", ["members", "changes"]),
    ]:
        whole = coalmine(command, tmp_path / "team", "--window", "all", "--json")
        sums = [out] if command == "crowd" else ["--aggregates", out]
        summed = coalmine(command, *sums, "--window", "all", "--json")
        assert [summed[key] for key in keys] == [whole[key] for key in keys]
        assert whole[keys[0]]
    exported = pd.concat(pd.read_parquet(tmp_path / name / "sums.parquet") for name in people)
    found, expected = (
        table.select_dtypes("number").sum()
        for table in (pd.read_parquet(out / "sums.parquet"), exported)
    )
    assert expected["accepted_plans"] > 0
    assert found.to_dict() == expected.to_dict()
    habits = pd.read_parquet(out / "sums.parquet")["habit_counts"]
    assert sorted(habits.dropna()) == sorted(exported["habit_counts"].dropna()) != []


def test_the_spark_job_keeps_each_persons_newest_shared_file(tmp_path):
    (sample,) = (ROOT / "tests/frozen/share-v1").glob("*.csv")
    new = pd.read_csv(sample)
    old = new.assign(shared_on="2025-06-01", responses=1)
    other = new.assign(id="another").drop(columns="prompts").head(3)
    (tmp_path / "people").mkdir()
    for name, table in {"a": new, "b": old, "c": other}.items():
        table.convert_dtypes().to_csv(tmp_path / f"people/{name}.csv", index=False)
    crowd = pd.read_parquet(spark_job(tmp_path, "--shared", "people") / "crowd.parquet")
    assert list(crowd.columns.sort_values()) == list(new.columns.sort_values())
    assert crowd["responses"].sum() == new["responses"].sum() + other["responses"].sum()
    assert crowd["prompts"].sum() == new["prompts"].sum()
