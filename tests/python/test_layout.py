"""The shape of the source: no file imports itself by way of others, and templates only present."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Each part imports only from those before it.
PARTS = ["base", "logs", "signals", "store", "judge", "answers", "render", "monitors", "cli"]


def module_of(file):
    parts = file.relative_to(ROOT / "src").with_suffix("").parts
    return parts[:-1] if parts[-1] in ("mod", "lib") else parts


def expand(tree):
    """`a::{b, c::{d}}` as `a::b` and `a::c::d`."""
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        leaves = [group[1] + leaf.strip() for leaf in group[2].split(",") if leaf.strip()]
        tree = tree[: group.start()] + ",".join(leaves) + tree[group.end() :]
    return [leaf.split()[0] for leaf in tree.split(",")]


def imports(file, modules):
    code = re.sub(r"//.*", "", file.read_text()).split("#[cfg(test)]\nmod tests")[0]
    used = [leaf for tree in re.findall(r"\buse ([^;]+);", code) for leaf in expand(tree)]
    inline = re.findall(r"(?<![\w:$])\w+(?:::\w+)+(?![\w:])", re.sub(r"\buse [^;]+;", "", code))
    own = module_of(file)
    for path in used + inline:
        target, steps = own, path.split("::")
        for step in steps:
            if step == "crate":
                target = ()
            elif step == "super":
                target = target[:-1]
            elif (*target, step) in modules:
                target = (*target, step)
            else:
                break
        if target != own:
            yield target


def test_no_file_imports_itself_by_way_of_others():
    files = [file for file in (ROOT / "src").rglob("*.rs") if file.stem not in ("tests", "main")]
    modules = {module_of(file) for file in files}
    graph = {module_of(file): set(imports(file, modules)) for file in files}
    assert sum(map(len, graph.values())) > len(graph)
    TopologicalSorter(graph).prepare()


def test_no_template_names_a_signal():
    files = [file for file in (ROOT / "src/signals").glob("*.rs") if file.stem != "counts"]
    table = "".join(file.read_text() for file in files)
    # What follows `for` is a part of a signal, which a template has to put in words.
    signals = set(re.findall(r'(?<!, for )"([a-z]+_\w+)"', table)) - {"snake_case"}
    assert len(signals) > 15
    for template in (ROOT / "templates").rglob("*.*"):
        assert not signals & set(re.findall(r'"(\w+)"', template.read_text())), template


def test_arrows_run_one_way_between_folders_too():
    files = [file for file in (ROOT / "src").rglob("*.rs") if file.stem not in ("tests", "main")]
    modules = {module_of(file) for file in files}
    graph = {}
    for file in files:
        own = module_of(file)[:1]
        graph.setdefault(own, set()).update({to[:1] for to in imports(file, modules)} - {own})
    assert ("logs",) in graph[("store",)]
    for place, part in enumerate(PARTS):
        assert {to[0] for to in graph[(part,)] if to} <= set(PARTS[:place]), part
    assert not {("store",), ("answers",)} & graph[("monitors",)]
    assert {folder.name for folder in (ROOT / "src").iterdir() if folder.is_dir()} == set(PARTS)
