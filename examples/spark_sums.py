"""Adds up more than one machine can hold, on Spark.

From folders that `coalmine export` wrote, it builds the table of sums with the files in queries/:

    python examples/spark_sums.py exports/* --out sums
    coalmine report --aggregates sums
    coalmine crowd sums

From files that `coalmine share` wrote, it builds one table with each person's newest counts:

    python examples/spark_sums.py --shared people --out crowd
"""

import argparse
import re
from functools import reduce
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as f
from pyspark.sql.types import NumericType

# Each kind of row, and the exported table that has it.
ROWS = {
    "responses": "responses",
    "tool_calls": "tool_calls",
    "prompts": "prompts",
    "events": "all_events",
}


def keep(frame: DataFrame, name: str) -> None:
    # Later queries read a table several times, and each would otherwise work it out again.
    frame.localCheckpoint().createOrReplaceTempView(name)


def numbered(frame: DataFrame) -> DataFrame:
    return frame.withColumn("row_id", f.monotonically_increasing_id())


def stacked(frames: list[DataFrame]) -> DataFrame:
    return reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), frames)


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


def by_context_and_day(rows: DataFrame) -> DataFrame:
    """Sums every number. A key may overflow, and nothing reads its sum."""
    keys = ["context_key", "day"]
    numbers = [field.name for field in rows.schema if isinstance(field.dataType, NumericType)]
    totals = [f.try_sum(name).alias(name) for name in numbers if name not in keys]
    return rows.groupBy(*keys).agg(*totals)


def habit_counts(habits: DataFrame, measured: DataFrame, cell: list[str]) -> DataFrame:
    """One row per cell, with its habits in one text."""
    rows = habits.join(measured.select("context_key", *cell), ["context_key", "day"])
    bits = rows.withColumn("bit", f.explode(f.sequence(f.lit(0), f.lit(62))))
    each = bits.where("getbit(habit_occasions, bit) = 1").groupBy(*cell, "bit")
    text = "concat(bit, ':', sum(getbit(habits, bit)), '/', count(*))"
    texts = each.agg(f.expr(text).alias("text"))
    joined = "array_join(array_sort(collect_list(struct(bit, text))).text, ' ')"
    return texts.groupBy(*cell).agg(f.expr(joined).alias("habit_counts"))


def sums_of(spark: SparkSession, options: argparse.Namespace) -> dict[str, DataFrame]:
    def read(table: str) -> DataFrame:
        files = [f"{folder}/{table}.parquet" for folder in options.exports]
        return spark.read.option("mergeSchema", True).parquet(*files)

    for rows, table in (ROWS | {"contexts": "contexts"}).items():
        keep(numbered(read(table)), f"logged_{rows}")
    # An export has told which edits were blind already, and the report applies window and filters.
    keep(define(spark, "merged_tool_calls", options.queries), "unique_tool_calls")
    spark.sql("select 0L as left_out_key limit 0").createOrReplaceTempView("left_out")
    spark.sql(f"""select date '1900-01-01' as first_day, date '2300-01-01' as last_day,
        {options.min_user_words} as min_user_words, false as include_agents,
        false as include_automated""").createOrReplaceTempView("settings")

    each = [by_context_and_day(define(spark, f"counted_{rows}", options.queries)) for rows in ROWS]
    keep(numbered(by_context_and_day(stacked(each)).fillna(0)), "activity")
    measured = define(spark, "measured_activity", options.queries)
    activity = spark.table("activity").withColumnRenamed("row_id", "activity_row")
    repeated = set(measured.columns) - {"activity_row"}
    measured = measured.join(activity.drop(*repeated), "activity_row")

    # In an export's own table of sums, what is no count tells one cell from another.
    versions = read("count_versions").distinct()
    counts = {row["count"] for row in versions.collect()}
    cell = [name for name in read("sums").columns if name not in counts | {"habit_counts"}]
    # A count that an agent's logs do not give is empty.
    counted = versions.groupBy("agent", "counted_by").agg(f.collect_set("count").alias("counted"))
    measured = measured.join(counted, ["agent", "counted_by"], "left")
    totals = [
        f.sum(f.when(f.array_contains("counted", name), f.col(name))).alias(name)
        for name in measured.columns
        if name in counts
    ]
    habits = habit_counts(define(spark, "context_habits", options.queries), measured, cell)
    return {
        "sums": measured.groupBy(*cell).agg(*totals).join(habits, cell, "left"),
        "count_versions": versions,
        "count_bridges": read("count_bridges").distinct(),
    }


def crowd_of(spark: SparkSession, folder: str) -> dict[str, DataFrame]:
    """Files of different releases have different columns, and Spark reads one header at a time."""
    files = spark.read.options(recursiveFileLookup=True, pathGlobFilter="*.csv")
    lines = files.text(folder).select("value", f.col("_metadata.file_path").alias("file"))
    headers = lines.where(f.col("value").startswith("format_version,"))
    kinds = headers.groupBy("value").agg(f.collect_list("file").alias("files")).collect()
    if not kinds:
        raise SystemExit(f"{folder} has no file from `coalmine share`")
    for row in lines.select("file").subtract(headers.select("file")).collect():
        print(f"left out, since it does not start as `coalmine share` writes: {row['file']}")
    reader = spark.read.options(header=True, mode="FAILFAST")
    each = [reader.csv(kind["files"]) for kind in kinds]
    rows = stacked([kind.withColumn("file", f.col("_metadata.file_path")) for kind in each])
    counts = [name for name in rows.columns[rows.columns.index("counting") :] if name != "file"]
    types = {name: "long" for name in counts} | {"day": "date", "shared_on": "date"}
    rows = rows.withColumns({name: f.col(name).cast(kind) for name, kind in types.items()})
    whole = Window.partitionBy("file")
    age = f.struct("shared_on", f.max("day").over(whole), f.count("day").over(whole), "file")
    aged = rows.withColumn("age", age)
    newest = aged.withColumn("newest", f.max("age").over(Window.partitionBy("id")))
    return {"crowd": newest.where("age = newest").drop("file", "age", "newest")}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("exports", nargs="*", help="folders written by coalmine export")
    parser.add_argument("--shared", help="a folder of files written by coalmine share")
    parser.add_argument("--out", required=True, help="gets a Parquet folder for each table")
    parser.add_argument("--min-user-words", type=int, default=10)
    parser.add_argument("--queries", type=Path, default=Path(__file__).parent.parent / "queries")
    options = parser.parse_args()
    if not options.exports and not options.shared:
        parser.error("give folders of exports, or --shared")

    spark = SparkSession.builder.appName("coalmine sums").getOrCreate()
    tables = sums_of(spark, options) if options.exports else {}
    tables |= crowd_of(spark, options.shared) if options.shared else {}
    for name, table in tables.items():
        table.write.mode("overwrite").parquet(f"{options.out}/{name}.parquet")


if __name__ == "__main__":
    main()
