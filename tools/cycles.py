"""Fails if modules depend on each other in a cycle.

It checks each crate's top-level modules, and the modules within each directory that `NESTED` names.

A module depends on another if it has a `crate::` or `super::` path into it, outside comments,
strings and tests. A name that a crate's root imports counts as the module that it came from. Within
a directory, any name that is not a module counts as `mod.rs`, which depends on the modules that it
uses or re-exports. A method call needs no path, so it is not seen.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Patterns for the directories whose own modules are checked too.
NESTED = [
    "crates/ndweave-cpu/src/memory",
    "crates/ndweave-cpu/src/reduce",
    "crates/ndweave-cpu/src/sort",
    "crates/ndweave-engine/src/**/*",
]

# For each module, the modules that it uses, each with one place where it does.
Graph = dict[str, dict[str, str]]

NOT_CODE = re.compile(
    r"""//[^\n]* | /\*.*?\*/
    | \bb?r(\#*)".*?"\1 | "(?:\\.|[^"\\])*"
    | '(?:\\.[^']*|[^'\\])'""",
    re.DOTALL | re.VERBOSE,
)
FOR_TESTS = re.compile(r"#\[cfg\((?:all\()?test\b[^\]]*\]")
ITEM = re.compile(r"^(?:pub\S* )?(?:fn|struct|enum|trait|type|const|static) (\w+)", re.MULTILINE)
EXPORTED_MACRO = re.compile(r"#\[macro_export\].*?^macro_rules! (\w+)", re.DOTALL | re.MULTILINE)
TOKEN = re.compile(r"\w+|::|\S")


def blank(text: str) -> str:
    """Spaces in place of `text`, on as many lines."""
    return re.sub(r"[^\n]", " ", text)


def item_end(code: str, start: int) -> int:
    """Where the item, field or statement that begins at `start` ends."""
    depth = 0
    for at in range(start, len(code)):
        depth += (code[at] in "{[(") - (code[at] in "}])")
        if depth < 0:
            return at
        if depth == 0 and code[at] in ";}":
            return at + 1
    return len(code)


def read_code(file: Path) -> str:
    """The text of `file` without its comments, literals and tests."""
    code = NOT_CODE.sub(lambda found: blank(found[0]), file.read_text(encoding="utf-8"))
    while found := FOR_TESTS.search(code):
        start, end = found.start(), item_end(code, found.end())
        code = code[:start] + blank(code[start:end]) + code[end:]
    return code


def paths(code: str, start: int) -> Iterator[tuple[list[str], str]]:
    """Each path of the path or `use` tree at `start`, with the name that it goes by."""
    groups: list[list[str]] = []
    path: list[str] = []
    name, previous = "", "::"
    for found in TOKEN.finditer(code, start):
        token = found[0]
        if previous == "as":
            name = token
        elif previous in ("::", "{", ",") and (token.isidentifier() or token == "*"):
            path, name = [*path, token], token
        elif previous == "::" and token == "{":
            groups.append(path)
        elif token not in ("::", "as"):
            if name:
                yield path, name
            if groups and token == "}":
                groups.pop()
            if not groups:
                return
            path, name = groups[-1], ""
        previous = token


def homes(src: Path) -> dict[str, str]:
    """The top-level module behind each name in a crate's root, which counts as a module itself."""
    root = next(file for file in (src / "lib.rs", src / "main.rs") if file.exists())
    code = read_code(root)
    modules = re.findall(r"\bmod (\w+);", code)
    home = dict.fromkeys(ITEM.findall(code), root.stem)
    for file in src.rglob("*.rs"):
        macros = EXPORTED_MACRO.findall(file.read_text(encoding="utf-8"))
        home |= dict.fromkeys(macros, Path(file.relative_to(src).parts[0]).stem)
    for found in re.finditer(r"\buse (?:crate::|self::)?", code):
        home |= {name: path[0] for path, name in paths(code, found.end()) if path[0] in modules}
    return home | {module: module for module in modules}


def dependencies(src: Path) -> Graph:
    """The graph between the top-level modules of the crate in `src`."""
    home = homes(src)
    graph: Graph = {}
    for file in sorted(src.rglob("*.rs")):
        module = [part for part in file.relative_to(src).with_suffix("").parts if part != "mod"]
        if "tests" in module:
            continue
        code = read_code(file)
        if module in (["lib"], ["main"]):
            # What the root only re-exports is not something that its own items use.
            code = re.sub(r"\bpub use [^;]*;", lambda found: blank(found[0]), code)
            starts = rf"(?<![:\w])(?:crate|{'|'.join(home)})::"
        else:
            starts = r"(?<![:\w])(?:crate|super)::"
        for found in re.finditer(starts, code):
            for path, _ in paths(code, found.start()):
                ups = path.count("super")
                if 0 < ups < len(module):
                    continue
                used = home.get(path[ups or path.count("crate")])
                if used and used != module[0]:
                    line = code.count("\n", 0, found.start()) + 1
                    place = f"{file.relative_to(ROOT)}:{line}"
                    graph.setdefault(module[0], {}).setdefault(used, place)
    return graph


def inner_dependencies(directory: Path) -> Graph:
    """The graph between the modules in `directory`, of which its own file is one, called `mod`."""
    src = next(parent for parent in directory.parents if parent.name == "src")
    prefix = list(directory.relative_to(src).parts)
    files = [*sorted(directory.rglob("*.rs")), *directory.parent.glob(f"{directory.name}.rs")]
    modules = {Path(entry.name).stem for entry in directory.iterdir()} - {"mod"}
    graph: Graph = {}
    for file in files:
        module = [part for part in file.relative_to(src).with_suffix("").parts if part != "mod"]
        if "tests" in module:
            continue
        code, user = read_code(file), [*module, "mod"][len(prefix)]
        starts = ["crate", "super", "self", *(sorted(modules) if user == "mod" else [])]
        for found in re.finditer(rf"(?<![:\w])(?:{'|'.join(starts)})::", code):
            for path, _ in paths(code, found.start()):
                base = [] if path[0] == "crate" else module[: len(module) - path.count("super")]
                full = base + [part for part in path if part not in ("crate", "super", "self")]
                if full[: len(prefix)] != prefix:
                    continue
                name = [*full, "mod"][len(prefix)]
                used = name if name in modules else "mod"
                if used != user:
                    line = code.count("\n", 0, found.start()) + 1
                    place = f"{file.relative_to(ROOT)}:{line}"
                    graph.setdefault(user, {}).setdefault(used, place)
    return graph


def graphs() -> Iterator[tuple[str, Graph]]:
    """Each graph that must have no cycle, with its name."""
    for src in sorted(ROOT.glob("crates/*/src")):
        yield src.parent.name, dependencies(src)
    for directory in sorted(path for pattern in NESTED for path in ROOT.glob(pattern)):
        if directory.is_dir():
            yield str(directory.relative_to(ROOT / "crates")), inner_dependencies(directory)


def shortest_cycle(graph: Graph, start: str) -> list[str]:
    """The modules on a shortest way from `start` back to itself, or none."""
    ways, seen = [[start]], {start}
    for way in ways:
        for used in graph.get(way[-1], {}):
            if used == start:
                return way
            if used not in seen:
                seen.add(used)
                ways.append([*way, used])
    return []


def main() -> int:
    """Prints a cycle through each module that is in one."""
    failed = False
    for name, graph in graphs():
        cycles = {frozenset(way): way for module in graph if (way := shortest_cycle(graph, module))}
        for cycle in cycles.values():
            failed = True
            print(f"{name}: {' -> '.join([*cycle, cycle[0]])}")
            for user, used in zip(cycle, [*cycle[1:], cycle[0]], strict=True):
                print(f"    {graph[user][used]} uses {used}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
