"""Builds the table of sums from many coalmine exports, with the files in queries/ on Spark.

python examples/spark_sums.py exports/* --out sums
coalmine report --aggregates sums
"""

import argparse
import re
from functools import reduce
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f

ROWS = ["responses", "tool_calls", "prompts", "events"]
CELL = (
    "day member project task model cli_version effort is_english counted_by agent "
    "provider context_band follows_tool_search"
).split()


def keep(frame: DataFrame, name: str) -> None:
    # Later queries read a table several times, and each would otherwise work it out again.
    frame.localCheckpoint().createOrReplaceTempView(name)


def define(spark: SparkSession, name: str, queries: Path) -> DataFrame:
    """Makes a view of a query file, after those of the files that it reads."""
    if not spark.catalog.tableExists(name):
        sql = (queries / f"{name}.sql").read_text()
        code = re.sub(r"--.*", "", sql)
        own = set(re.findall(r"(\w+) as \(", code))
        for table in set(re.findall(r"(?:from|join)\s+(\w+)", code)) - own:
            define(spark, table, queries)
        result = spark.sql(sql)
        if base := re.search(r"-- extends: (\w+)", sql):
            worked_out = set(result.columns) - {"row_id"}
            result = result.join(spark.table(base[1]).drop(*worked_out), "row_id")
        keep(result, name)
    return spark.table(name)


def summed(frame: DataFrame, keys: list[str], counts: list[str]) -> DataFrame:
    present = [name for name in counts if name in frame.columns]
    return frame.groupBy(*keys).agg(*(f.sum(name).alias(name) for name in present))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exports", nargs="+", help="folders written by coalmine export")
    parser.add_argument("--out", required=True, help="gets sums.parquet and count_versions.parquet")
    parser.add_argument("--min-user-words", type=int, default=10)
    parser.add_argument("--queries", type=Path, default=Path(__file__).parent.parent / "queries")
    options = parser.parse_args()

    spark = SparkSession.builder.appName("coalmine sums").getOrCreate()
    for table in [*ROWS, "contexts", "count_versions"]:
        files = [f"{folder}/{table}.parquet" for folder in options.exports]
        rows = spark.read.option("mergeSchema", True).parquet(*files)
        if table == "tool_calls":
            rows = rows.withColumn("carried_path_key", f.lit(None).cast("long"))
            rows = rows.withColumn("carried_since", rows["timestamp"])
        keep(rows.withColumn("row_id", f.monotonically_increasing_id()), f"logged_{table}")
    # An export has applied its file touches already, and the report applies window and filters.
    fixed = {
        "logged_file_touches": """select 0L as file_key, 0L as path_key,
            timestamp '2000-01-01' as timestamp limit 0""",
        "left_out": "select 0L as left_out_key limit 0",
        "settings": f"""select date '1900-01-01' as first_day, date '2300-01-01' as last_day,
            {options.min_user_words} as min_user_words, false as include_agents,
            false as include_automated""",
    }
    for name, sql in fixed.items():
        spark.sql(sql).createOrReplaceTempView(name)

    versions = spark.table("logged_count_versions").drop("row_id").distinct()
    counts = sorted({row["count"] for row in versions.collect()})
    each = [
        summed(define(spark, f"counted_{rows}", options.queries), ["context_key", "day"], counts)
        for rows in ROWS
    ]
    stacked = reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), each)
    keep(summed(stacked, ["context_key", "day"], counts).fillna(0), "activity")
    sums = summed(define(spark, "measured_activity", options.queries), CELL, counts)
    for name, table in [("sums", sums), ("count_versions", versions)]:
        table.coalesce(1).write.mode("overwrite").parquet(f"{options.out}/{name}.parquet")


if __name__ == "__main__":
    main()
