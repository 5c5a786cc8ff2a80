"""Times `coalmine crowd` on simulated people, whose thinking falls by a fifth halfway through."""

import argparse
import datetime
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

MODELS = ["claude-opus-4-6", "claude-sonnet-4-6", "claude-opus-4-7"]
THOUGHTS = {"opening_thoughts", "direct_thoughts", "closing_thoughts", "loop_thoughts"}
FIRST_DAY = datetime.date(2026, 5, 1)


def write_person(path: Path, header: list[str], usual: list[int], days: int) -> None:
    """Works on five days in seven, and on a second model on a third of those."""
    chance = random.Random(path.stem)
    lines = [",".join(header)]
    names = header[-len(usual) :]
    for day in (day for day in range(days) if chance.random() < 5 / 7):
        date = FIRST_DAY + datetime.timedelta(day)
        for model in chance.sample(MODELS, 1 + (chance.random() < 1 / 3)):
            size, fall = chance.lognormvariate(0, 0.7), 0.8 if day >= days // 2 else 1
            sizes = (size * (fall if name in THOUGHTS else 1) for name in names)
            counts = (
                int(of * own * chance.uniform(0.8, 1.2))
                for of, own in zip(usual, sizes, strict=True)
            )
            keys = f"1,{path.stem},{date},{date},claude,{model},2.1.{day // 3},high,first_party,1,"
            lines.append(keys + ",".join(map(str, counts)))
    path.write_text("\n".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coalmine", type=Path)
    parser.add_argument("sample", type=Path, help="a file from `coalmine share`, for its usual day")
    parser.add_argument("--people", type=int, default=10_000)
    parser.add_argument("--days", type=int, default=90)
    args = parser.parse_args()
    header, *rows = (line.split(",") for line in args.sample.read_text().splitlines())
    columns = range(header.index("counting") + 1, len(header))
    usual = [sum(int(row[at] or 0) for row in rows) // len(rows) for at in columns]
    with tempfile.TemporaryDirectory() as folder:
        for person in range(args.people):
            write_person(Path(folder, f"p{person}.csv"), header, usual, args.days)
        started = time.monotonic()
        command = [args.coalmine.resolve(), "crowd", ".", "--window", "all"]
        process = subprocess.Popen(command, cwd=folder, env={"HOME": folder})
        peak_kib = os.wait4(process.pid, 0)[2].ru_maxrss
        print(f"{time.monotonic() - started:.1f} s, {peak_kib // 1024} MiB")


if __name__ == "__main__":
    main()
