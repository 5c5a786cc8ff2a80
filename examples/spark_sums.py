"""Builds the table of sums from many coalmine exports, with the files in queries/ on Spark.

python examples/spark_sums.py exports/* --out sums
coalmine report --aggregates sums
"""

import argparse
import re
from pathlib import Path

from pyspark.sql import SparkSession

EXPORTED = ["contexts", "responses", "tool_calls", "prompts", "events"]


def define(spark: SparkSession, name: str, queries: Path) -> None:
    """Makes a view of a query file, after those of the files that it reads."""
    file = queries / f"{name}.sql"
    if not file.exists() or spark.catalog.tableExists(name):
        return
    sql = file.read_text()
    code = re.sub(r"--.*", "", sql)
    own = set(re.findall(r"(\w+) as \(", code))
    for table in set(re.findall(r"(?:from|join)\s+(\w+)", code)) - own:
        define(spark, table, queries)
    # Later queries read a table several times, and each would otherwise work it out again.
    spark.sql(sql).localCheckpoint().createOrReplaceTempView(name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exports", nargs="+", help="folders written by coalmine export")
    parser.add_argument("--out", required=True, help="gets a folder named sums.parquet")
    parser.add_argument("--min-user-words", type=int, default=10)
    parser.add_argument("--queries", type=Path, default=Path(__file__).parent.parent / "queries")
    options = parser.parse_args()

    spark = SparkSession.builder.appName("coalmine sums").getOrCreate()
    for table in EXPORTED:
        files = [f"{folder}/{table}.parquet" for folder in options.exports]
        spark.read.parquet(*files).createOrReplaceTempView(f"logged_{table}")
    # An export has applied its file touches already, and the report applies window and filters.
    fixed = {
        "logged_file_touches": "select 0L as file_key, timestamp '2000-01-01' as timestamp limit 0",
        "left_out": "select 0L as left_out_key limit 0",
        "settings": f"""select date '1900-01-01' as first_day, date '2300-01-01' as last_day,
            {options.min_user_words} as min_user_words, false as include_agents""",
    }
    for name, sql in fixed.items():
        spark.sql(sql).createOrReplaceTempView(name)

    define(spark, "sums", options.queries)
    spark.table("sums").coalesce(1).write.mode("overwrite").parquet(f"{options.out}/sums.parquet")


if __name__ == "__main__":
    main()
