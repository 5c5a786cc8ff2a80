"""Makes the benchmark's inputs: parts and copies of real logs, and probe records."""

import json
import random
import re
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

UUID_START = re.compile(rb'(?<=")[0-9a-f]{2}(?=[0-9a-f]{6}-[0-9a-f]{4}-[0-9a-f]{4}-)')
ID_PREFIX = re.compile(rb'"(?:msg|req|toolu|call)_(?!id")')
YEAR = re.compile(rb'(?<="timestamp":")\d{4}')


def logs_in(folder: Path) -> list[Path]:
    return sorted(folder.rglob("*.jsonl"))


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in logs_in(folder))


def tool_outputs(folder: Path) -> list[tuple[str, object]]:
    """What each call that succeeded gave the model, and what it gave the screen."""
    outputs = []
    for path in logs_in(folder):
        for line in path.read_bytes().splitlines():
            if b'"toolUseResult"' in line:
                record = json.loads(line)
                for result in results_in(record):
                    if isinstance(result.get("content"), str) and not result.get("is_error"):
                        outputs.append((result["content"], record.get("toolUseResult")))
    return outputs


def results_in(record: dict[str, Any]) -> list[dict[str, Any]]:
    content = record.get("message", {}).get("content")
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if block.get("type") == "tool_result"]


def one_history(people: Path, outputs: list[tuple[str, object]], folder: Path, step: int) -> Path:
    """Every `step`th log of many people, with real outputs where theirs were cut down to "ok"."""
    chance = random.Random(1)

    def filled(line: bytes) -> bytes:
        if b'"content":"ok"' not in line:
            return line
        record = json.loads(line)
        for result in results_in(record):
            result["content"], record["toolUseResult"] = chance.choice(outputs)
        return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"

    for path in logs_in(people)[::step]:
        person, _, project, *rest = path.relative_to(people).parts
        target = folder.joinpath("projects", f"{person}-{project}", *rest)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(b"".join(map(filled, path.read_bytes().splitlines(keepends=True))))
    return folder


def copy_logs(real: Path, folder: Path, copies: int, *, years: int = 0) -> Path:
    """Copies each log with new ids. Each copy lies `years` before the last."""
    for path in logs_in(real):
        text = path.read_bytes()
        project, *rest = path.relative_to(real / "projects").parts
        for copy in range(copies):
            target = folder.joinpath("projects", f"{project}-{copy}", *rest)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(renamed(text, b"%02x" % copy, copy * years))
    return folder


def copy_rollouts(real: Path, folder: Path, copies: int) -> Path:
    """Copies Codex's logs with new ids. Each copy lies a year before the last."""
    (folder / "sessions").mkdir(parents=True)
    for path in logs_in(real):
        text = path.read_bytes()
        for copy in range(copies):
            target = folder / "sessions" / f"{path.stem}-{copy}.jsonl"
            target.write_bytes(renamed(text, b"%02x" % copy, copy))
    return folder


def renamed(text: bytes, tag: bytes, years_back: int) -> bytes:
    text = ID_PREFIX.sub(lambda prefix: prefix[0] + tag, UUID_START.sub(tag, text))
    return YEAR.sub(lambda year: b"%d" % (int(year[0]) - years_back), text)


def join_logs(logs: Path, folder: Path) -> Path:
    target = folder / "projects" / "one" / "one.jsonl"
    target.parent.mkdir(parents=True)
    with target.open("wb") as joined:
        for path in logs_in(logs):
            joined.write(path.read_bytes())
    return folder


def write_tiny_logs(folder: Path, count: int) -> Path:
    """Sessions of one prompt and one response, each in a file of its own."""
    start = datetime(2026, 1, 1, tzinfo=UTC)
    for index in range(count):
        session, project = str(uuid.UUID(int=index)), f"p{index % 50}"
        at = (start + timedelta(minutes=index)).isoformat()
        shared = {"sessionId": session, "cwd": f"/work/{project}", "timestamp": at}
        prompt = {"content": "Add a page that lists all the open orders for a customer"}
        response = {
            "id": f"msg_{index}",
            "model": "claude-opus-4-6",
            "stop_reason": "end_turn",
            "content": [{"type": "text", "text": "Done."}],
            "usage": {"input_tokens": 900, "output_tokens": 50 + index % 90},
        }
        lines = [
            shared | {"type": kind, "uuid": f"{kind}-{index}", "message": message}
            for kind, message in [("user", prompt), ("assistant", response)]
        ]
        target = folder / "projects" / project / f"{session}.jsonl"
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return folder


def write_cycles(path: Path, records: int) -> Path:
    """Ten probes, every five minutes."""
    noise = random.Random(1)
    start = datetime(2025, 1, 1, tzinfo=UTC)
    with path.open("w") as file:
        for index in range(records):
            is_up = noise.random() > 0.002
            record = {
                "timestamp": (start + timedelta(minutes=index // 10 * 5)).isoformat(),
                "probe": f"probe-{index % 10}",
                "ok": is_up,
                "http_status": 200 if is_up else 500,
                "response_ms": round(noise.lognormvariate(5, 0.3), 1),
                "release": f"v{index // 50_000}",
            }
            file.write(json.dumps(record) + "\n")
    return path
