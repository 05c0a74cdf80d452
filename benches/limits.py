"""Gives CodeAtlas an input just within each stated limit, and one far past it, under a cap on memory and time.

Usage: limits.py BINARY [WORD]

WORD selects the limits whose names hold it. It needs Linux.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from watch_memory import resident_mib

MOST_MIB = 2048
MOST_SECONDS = 60
MIB = 2**20
Files = dict[str, str]


class Limit(NamedTuple):
    name: str
    command: str
    files: Callable[[int], Files]
    within: int
    past: int
    # The output holds it past the limit, and only then.
    sign: str


def lines(template: str, size: int) -> str:
    return "".join(template.replace("N", f"{at:07}") for at in range(size // (len(template) + 6)))


def source(extension: str, text: Callable[[int], str]) -> Callable[[int], Files]:
    return lambda size: {f"main.{extension}": ("package main\n" if extension == "go" else "") + text(size)}


def sql(text: Callable[[int], str]) -> Callable[[int], Files]:
    start = {"migrations/001_a.sql": "CREATE TABLE t (a bigint);", "requirements.txt": "psycopg"}
    return lambda size: start | {"migrations/002_b.sql": text(size)}


def openapi(rest: Callable[[int], str]) -> Callable[[int], Files]:
    return lambda size: {"openapi.yaml": "openapi: 3.1.0\ninfo: {title: a, version: '1'}\n" + rest(size)}


def modules(text: Callable[[int], str], count: Callable[[int], int] = lambda _: 0) -> Callable[[int], Files]:
    def files(size: int) -> Files:
        chain = {f"{at}.atlas.yaml": f"version: 0.1\nimports: [{at + 1}.atlas.yaml]\n" for at in range(count(size))}
        return chain | {f"{count(size)}.atlas.yaml": "version: 0.1\n" + text(size)}

    return files


def nested(depth: int, inner: str = "1", marks: str = "()") -> str:
    return marks[0] * depth + inner + marks[1] * depth


def aliases(depth: int) -> str:
    doubled = "".join(f"x-{at + 1}: &a{at + 1} [*a{at}, *a{at}]\n" for at in range(depth))
    return "paths: {}\nx-0: &a0 1\n" + doubled


def references(count: int) -> str:
    paths = "".join(f"  /p{at}: {{$ref: '#/components/pathItems/a'}}\n" for at in range(count))
    item = "{get: {description: " + "a" * MIB + ", responses: {'200': {description: a}}}}"
    return f"paths:\n{paths}components: {{pathItems: {{a: {item}}}}}\n"


def server(code: Callable[[int], str], library: Callable[[int], str] = lambda _: "") -> Callable[[int], Files]:
    start = "import express from 'express';\nimport * as library from './library.js';\nconst app = express();\n"
    return lambda size: {
        "main.js": f"{start}{code(size)}\napp.listen(1);\n",
        "library.js": library(size),
        "package.json": '{"dependencies": {"express": "5"}}',
    }


def route(path: str) -> str:
    return f"app.get({path}, () => 1);"


def chain(depth: int, first: str, step: str) -> str:
    """Each function runs `step`, where F is the one before it. The outermost is `top`."""
    calls = "".join(f"function f{at + 1}(a) {{ {step.replace('F', f'f{at}')} }}\n" for at in range(depth))
    return f"function f0(a) {{ {first} }}\n{calls}export const top = f{depth};\n"


def copies(count: int, element: str = "'a'") -> str:
    return "[" + f"{element}," * count + "]"


def of_evaluator() -> list[Limit]:
    path, text = "'/a'", "'" + "a" * 65_000 + "'"
    large = f"const text = {text}, list = {copies(65_000)};\n"

    def unknown(name: str, code: Callable[[int], str], within: int, past: int) -> Limit:
        return Limit(f"Evaluator, {name}", HTTP, server(code), within, past, "unknown_path")

    def cut(name: str, code: Callable[[int], str], within: int, past: int) -> Limit:
        return Limit(f"Evaluator, {name}", HTTP, server(code), within, past, "evaluation_limit")

    def aside(name: str, library: Callable[[int], str], within: int, past: int) -> Limit:
        files = server(lambda _: route("library.top('/a')"), library)
        return Limit(f"Evaluator, {name} outside the focus", HTTP, files, within, past, "unknown_path")

    def repeated(name: str, step: str) -> Limit:
        return cut(name, lambda count: f"{large}{copies(count)}.forEach((_, at) => {step});{route(path)}", 2, 65_000)

    def choice(count: int) -> str:
        return "let a = '/0';" + "".join(f"if (Math.random()) a = '/{at}';" for at in range(1, count)) + route("a")

    return [
        cut("steps", lambda depth: chain(depth, route(path), "F(); F();") + "top();", 10, 30),
        cut("32 calls", lambda depth: chain(depth, f"a.get({path}, () => 1);", "F(a);") + "top(app);", 30, 50_000),
        aside("3,000 steps", lambda count: chain(0, "a = a;" * count + "return a;", ""), 1400, 500_000),
        aside("6 calls", lambda depth: chain(depth, "return a;", "return F(a);"), 5, 50_000),
        unknown("8 alternatives", choice, 8, 45_000),
        unknown("65,536 elements", lambda count: route(f"{copies(count, path)}[{count - 1}]"), 65_536, 300_000),
        unknown("a joined text", lambda count: large + route(f"{copies(count, 'text')}.join('')"), 1, 65_000),
        unknown("a replaced text", lambda count: large + route(f"'{'a' * count}'.replaceAll('a', text)"), 1, 65_000),
        unknown("a replaced match", lambda count: large + route(f"'{'a' * count}'.replace(/a/g, text)"), 1, 65_000),
        cut("joined lists", lambda count: f"{large}[].concat(...{copies(count, 'list')});{route(path)}", 1, 65_000),
        cut("spread lists", lambda count: f"{large}f(...{copies(count, '...list')});{route(path)}", 1, 65_000),
        repeated("many texts", "text.slice(at)"),
        repeated("many searches", "list.includes(at)"),
        repeated("many spreads", "Math.max(...list)"),
    ]


def lexicon(settings: object, files: Files) -> Files:
    return files | {"main.py": "def load_config(): pass", "codeatlas.json": json.dumps({"lexicon": settings})}


def provider(size: int) -> Files:
    record = '{"subject":"aN","relation":"synonym","object":"bN"}'
    text = '{"schema_version":1,"relations":[' + lines(record + ",", size * 9 // 10) + record + "]}"
    text = text.ljust(size)
    own = dict.fromkeys(["id", "version", "license", "attribution", "url"], "a") | {
        "path": "terms.data",
        "sha256": "sha256:" + hashlib.sha256(text.encode()).hexdigest(),
        "format": "relations_json_v1",
        "tier": "domain",
        "coverage": "complete",
    }
    return lexicon({"providers": [own]}, {"terms.data": text})


def grammar(count: int) -> Files:
    words = ["".join(chr(ord("q") + int(digit)) for digit in f"{at:06}") for at in range(count)]
    abbreviations = [{"term": "a" + word, "expansion": "b" + word} for word in words]
    morphology = [{"term": "c" + word, "action": "d" + word, "role": "actor"} for word in words]
    return lexicon({"grammar": {"abbreviations": abbreviations, "morphology": morphology}}, {})


def shared_terms(count: int) -> Files:
    tables = "".join(f"CREATE TABLE thing_{at} ();\n" for at in range(count))
    return sql(lambda _: tables)(0) | {"main.py": "".join(f"class Thing_{at}: pass\n" for at in range(count))}


def namesakes(count: int) -> Files:
    files = {f"a{at}.ts": "export interface OrderLine { a: string; b: string; c: string }" for at in range(count)}
    return files | {"package.json": "{}"}


def query(text: Callable[[int], str]) -> Callable[[int], Files]:
    call = "import {{ Pool }} from 'pg';\nnew Pool().query({});\n"
    return lambda size: sql(lambda _: "")(0) | {"main.js": call.format(json.dumps(text(size)))}


CODE, HTTP, SQL, RULES = "check code", "scan http", "check postgres", "check architecture 0.atlas.yaml"
TERMS = "lexicon repository"
FUNCTIONS = {"ts": "function fN() {}", "py": "def fN(): pass", "rs": "fn fN() {}", "go": "func fN() {}"}
VALUES = {"ts": "const a = {};", "py": "a = {}", "rs": "const A: u8 = {};", "go": "var a = {}"}


def of_language(own: str) -> list[Limit]:
    commented = FUNCTIONS[own] + (" # " if own == "py" else " // ") + "a" * 60 + "\n"
    large = source(own, lambda size: lines(commented, size))
    deep = source(own, lambda depth: VALUES[own].format(nested(depth)))
    return [
        Limit(f"Source of 8 MiB, {own}", CODE, large, 8 * MIB - 99, 127 * MIB, "file_too_large"),
        Limit(f"5,000 levels, {own}", CODE, deep, 4900, 100_000, "nesting_too_deep"),
        Limit(f"5,000 levels, the map, {own}", "inspect code main." + own, deep, 4900, 100_000, "nesting_too_deep"),
    ]


LIMITS = [
    *(limit for own in FUNCTIONS for limit in of_language(own)),
    Limit("Names in 128 MiB", CODE, source("js", lambda size: "a\n" * size), 9, 500 * MIB // 2, "file_too_large"),
    Limit(
        "Parser actions",
        CODE,
        source("js", lambda count: f"f([{'1,' * count}]);"),
        400_000,
        4_000_000,
        "file_too_large",
    ),
    *of_evaluator(),
    Limit(
        "A text of 64 KiB",
        "scan postgres",
        query(lambda size: "SELECT 1 --" + "a" * size),
        65_000,
        7 * MIB,
        "unknown_text",
    ),
    Limit(
        "OpenAPI of 64 MiB",
        HTTP,
        openapi(lambda size: "paths:\n" + lines("  /pN: {get: {description: " + "a" * 500 + "}}\n", size)),
        63 * MIB,
        200 * MIB,
        "invalid_document",
    ),
    Limit(
        "OpenAPI of 200 levels",
        HTTP,
        openapi(lambda depth: "paths: {}\nx-a: " + nested(depth, marks="[]")),
        198,
        1_000_000,
        "invalid_document",
    ),
    Limit("YAML aliases", HTTP, openapi(aliases), 14, 60, "invalid_document"),
    Limit("OpenAPI references", HTTP, openapi(references), 50, 10_000, "invalid_document"),
    Limit(
        "Migration of 8 MiB",
        SQL,
        sql(lambda size: lines("insert into t values (N);\n", size)),
        8 * MIB - 99,
        100 * MIB,
        "invalid_migration",
    ),
    Limit("250 brackets", SQL, sql(lambda depth: f"SELECT {nested(depth)};"), 249, 1_000_000, "invalid_sql"),
    Limit("500 operators", SQL, sql(lambda count: f"SELECT 1{' + 1' * count};"), 498, 1_000_000, "invalid_sql"),
    Limit(
        "5,000 conditions", SQL, sql(lambda count: f"SELECT true{' AND true' * count};"), 4990, 500_000, "invalid_sql"
    ),
    Limit(
        "1,024 placeholders",
        SQL,
        query(lambda last: "SELECT " + ",".join(f"${at}" for at in [*range(1, 1024), last])),
        1024,
        4_000_000_000,
        "invalid_placeholder",
    ),
    Limit(
        "Architecture of 4 MiB",
        RULES,
        modules(lambda size: "description: " + "a" * size),
        4 * MIB - 99,
        200 * MIB,
        "MiB",
    ),
    Limit(
        "Architecture of 16 levels",
        RULES,
        modules(lambda depth: "description: " + nested(depth, "a", "[]")),
        0,
        1_000_000,
        "error",
    ),
    Limit("64 imports", RULES, modules(lambda _: "", lambda count: count), 63, 10_000, "error"),
    Limit("Lexicon, a provider of 256 MiB", "lexicon code", provider, 256 * MIB, 300 * MIB, "larger than"),
    Limit("Lexicon, 1,000 rules", "lexicon code", grammar, 1000, 20_000, "more than 1000"),
    Limit("Lexicon, 10 symbols of a term", "lexicon code", namesakes, 10, 20_010, '"omitted_symbols": 20000'),
    Limit("Lexicon, 2,000 relationships", TERMS, shared_terms, 2000, 52_000, '"omitted_relationships": 50000'),
    Limit("Lexicon, 5,000 terms", TERMS, shared_terms, 5000, 55_000, '"omitted_terms": 50000'),
]


def attempt(binary: str, limit: Limit, size: int) -> str:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
        for name, text in limit.files(size).items():
            file = Path(scratch, "root", name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        command = [binary, "--root", f"{scratch}/root", "--format", "json", *limit.command.split()]
        environment = os.environ | {
            "CODEATLAS_CACHE_DIR": f"{scratch}/cache",
            "CODEATLAS_STATE_DIR": f"{scratch}/state",
        }
        began, peak = time.monotonic(), 0.0
        with subprocess.Popen(command, stdout=output, stderr=output, env=environment, cwd=f"{scratch}/root") as process:
            while process.poll() is None:
                peak = max(peak, resident_mib(process.pid))
                if peak > MOST_MIB or time.monotonic() - began > MOST_SECONDS:
                    process.kill()
                time.sleep(0.01)
        figures = f"{time.monotonic() - began:.1f} s, {peak:.0f} MiB"
        output.seek(0)
        said = output.read()
        if process.returncode not in (0, 1, 2) or b"panicked" in said:
            return f"FAILED with status {process.returncode} after {figures}"
        is_right = (limit.sign.encode() in said) == (size == limit.past)
        return figures if is_right else f"FAILED after {figures}: {said[:200]!r}"


def main(binary: str, word: str = "") -> bool:
    print("| Limit | Just within | Far past |\n|---|--:|--:|")
    has_failed = False
    for limit in (own for own in LIMITS if word in own.name):
        results = [attempt(os.path.abspath(binary), limit, size) for size in (limit.within, limit.past)]
        print(f"| {limit.name} | {' | '.join(results)} |", flush=True)
        has_failed |= any(own.startswith("FAILED") for own in results)
    return has_failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
