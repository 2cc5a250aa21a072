"""The short script of a Python adapter's cell, and the parts that a set-up to paste shares."""

import ast
import builtins
import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from http import HTTPStatus

from arena.bodies import as_bytes
from arena.model import CALL_CAP, Json
from arena.repro import layout
from arena.repro.cell import Cell
from arena.repro.definitions import (
    Definitions,
    Import,
    globals_read,
    import_lines,
    imports_of,
    meanings,
    names_bound,
)
from arena.repro.replies import Numbered, Retold, literal, recorded, retold
from arena.repro.specialise.naming import give_names
from arena.repro.specialise.values import TooDynamicError, expression
from arena.repro.task import KnownTask

_SERVER_IMPORTS = (
    *(Import("json"), Import("os"), Import("threading")),
    Import("wsgiref.simple_server", "make_server"),
)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(frozen=True)
class Program:
    imports: list[Import]
    definitions: list[str]
    call: str

    @property
    def imported(self) -> list[str]:
        return [each.origin for each in self.imports if not each.is_standard]


def script(cell: Cell) -> str:
    """Raises TooDynamicError."""
    reports = {each.partition(": ")[0] for each in cell.evidence.reported}
    task = KnownTask(cell.task, described=cell.exact or cell.shows_request, reports=reports)
    statements = task.through(cell.adapter.folder / "adapter.py")
    server = _server(cell)
    imports = [each for each in _SERVER_IMPORTS if each.bound in globals_read(server) | {"os"}]
    made = program(statements, task.definitions, 'print("got:", repr(_))', imports, server)
    standard = import_lines(each for each in made.imports if each.is_standard)
    future = [line for line in standard if line.startswith("from __future__")]
    paragraphs = [
        "\n".join([header(cell, made.imported), *dict.fromkeys(future + standard)]),
        "\n".join([_settings(cell), *import_lines(e for e in made.imports if not e.is_standard)]),
        *made.definitions,
        server,
        made.call,
    ]
    return checked("\n\n".join(paragraphs) + "\n")


def program(
    statements: list[ast.stmt],
    definitions: Definitions,
    ending: str,
    imports: Sequence[Import] = (),
    beside: str = "",
) -> Program:
    """`ending` does something with the result, `_`. The script also has `imports` and `beside`."""
    *body, result = statements
    assert isinstance(result, ast.Expr)
    last = ast.unparse(expression(ending)).replace("_", ast.unparse(result.value))
    body.append(ast.parse(last).body[0])
    used = {node.id for each in body for node in ast.walk(each) if isinstance(node, ast.Name)}
    needed, texts = definitions.needed_by(used)
    imports = [*imports, *needed]
    if is_async := any(map(_awaits, body)):
        imports.append(Import("asyncio"))
    give_names(body, {"main": None} | meanings(imports, [*texts, beside]))
    own = [each for each in body if isinstance(each, ast.Import | ast.ImportFrom)]
    imports += [each for statement in own for each in imports_of(statement)]
    meanings(imports, [*texts, beside])
    body = [each for each in body if each not in own]
    if not is_async:
        return Program(imports, texts, layout.python(body))
    main = ast.parse("async def main(): pass").body[0]
    assert isinstance(main, ast.AsyncFunctionDef)
    main.body = body
    return Program(imports, texts, f"{layout.python([main])}\n\nasyncio.run(main())")


def checked(code: str) -> str:
    try:
        compile(code, "script", "exec", dont_inherit=True)
    except SyntaxError as error:
        raise TooDynamicError(f"its shortened code would not be valid: {error.msg}") from None
    if unknown := globals_read(code) - names_bound(code) - set(dir(builtins)) - _fields(code):
        raise TooDynamicError(f"{min(unknown)} would not be defined")
    return code


def header(cell: Cell, imported: Collection[str] | None) -> str:
    """The block that `uv run` reads, and what the script shows. None stands for any imports."""
    wanted = cell.requirements(imported)
    listed = layout.wrapped(f"# dependencies = {literal(wanted, layout.quoted)}")
    lines = ["# /// script", f"# requires-python = {layout.quoted(cell.adapter.python)}"]
    lines += [f"# {line.removeprefix('# ').removeprefix('  ')}" for line in listed.splitlines()]
    if wanted and not cell.exact:  # holds the packages that these need where they were that day
        lines.append(f"# tool.uv.exclude-newer = {layout.quoted(cell.run.header['date'])}")
    return "\n".join([*lines, "# ///", cell.comment("#")])


def _fields(code: str) -> set[str]:
    classes = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.ClassDef))
    return {name for each in classes for name in names_bound(ast.unparse(each.body))}  # type: ignore[arg-type]


def _awaits(node: ast.AST) -> bool:
    if isinstance(node, ast.Await | ast.AsyncFor | ast.AsyncWith) or getattr(
        node, "is_async", False
    ):
        return True
    return not isinstance(node, _FUNCTIONS) and any(map(_awaits, ast.iter_child_nodes(node)))


def _settings(cell: Cell) -> str:
    if not all(name.isidentifier() for name in cell.env):
        return layout.wrapped(f"os.environ.update({literal(cell.env, layout.quoted)})")
    named = ", ".join(f"{name}={layout.quoted(value)}" for name, value in cell.env.items())
    return layout.wrapped(f"os.environ.update({named})")


def _server(cell: Cell) -> str:
    endpoint, exchanges = cell.task["endpoint"], cell.exchanges
    brief = retold(exchanges, endpoint["dialect"], asked_to_stream=endpoint["stream"])
    if brief and not cell.exact:
        constants = [f"{name} = {_code(said)}" for name, said in brief.said.items()]
        answering = list(_answer_briefly(brief))
    else:
        replies = [
            [_status(status), kind, list(map(as_bytes, pieces))]
            for status, kind, pieces in recorded(exchanges)
        ]
        constants = [f"REPLIES = {_code(replies)}"]
        answering = [
            "status, kind, body = REPLIES[min(len(requests), len(REPLIES)) - 1]",
            'respond(status, [("Content-Type", kind)])',
            "return body",
        ]
    request = 'environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))'
    is_counted = any("len(requests)" in line for line in answering)
    lines: list[str] = []
    if cell.task["mcp"]:
        request = request.replace('"])', '"] or 0)')  # a client may also GET
        constants.append(f"MCP_RESULTS = {_code(cell.mcp_results)}")
        lines += _mcp(cell)
    for path, body in cell.side_routes.items():
        lines += [
            f'if environ["PATH_INFO"].endswith({layout.quoted(path)}):',
            '    respond("200 OK", [("Content-Type", "application/json")])',
            f"    return [{layout.quoted(as_bytes(body))}]",
        ]
    if is_counted:
        constants.append("requests = []")
        lines.append("requests.append(request)")
    if cell.shows_request:
        lines.append('print("sent:", request.decode())')
    lines.insert(0, f"request = {request}")
    if lines[1:] == ["requests.append(request)"]:
        lines = [f"requests.append({request})"]
    address = "http://127.0.0.1:{server.server_port}"
    parts = [
        "\n".join(constants),
        "def provider(environ, respond):\n" + textwrap.indent("\n".join(lines + answering), "    "),
        'server = make_server("127.0.0.1", 0, provider)\n'
        "threading.Thread(target=server.serve_forever, daemon=True).start()\n"
        + "\n".join(f'{word} = f"{address}{path}"' for word, path in cell.paths.items()),
    ]
    return layout.wrapped("\n\n".join(filter(None, parts)))


def _answer_briefly(brief: Retold) -> Iterator[str]:
    if brief.is_capped:
        yield f"if len(requests) > {CALL_CAP}:"
        yield '    respond("400 Bad Request", [])'
        yield f'    return [b"still asking after {CALL_CAP} calls"]'
    if len(brief.turns) == 2 and len(_code(brief.turns)) < 50:
        first, second = map(_code, brief.turns)
        yield f"turn = {first} if len(requests) == 1 else {second}"
    elif brief.turns:
        yield f"turn = {_code(brief.turns)}[min(len(requests), {len(brief.turns)}) - 1]"
    for name, part in brief.parts.items():
        yield f"{name} = {_code(part)}"
    if brief.is_streamed:
        yield 'respond("200 OK", [("Content-Type", "text/event-stream")])'
        yield r'return [f"data: {json.dumps(reply)}\n\ndata: [DONE]\n\n".encode()]'
    else:
        yield 'respond("200 OK", [("Content-Type", "application/json")])'
        yield "return [json.dumps(reply).encode()]"


def _mcp(cell: Cell) -> Iterator[str]:
    yield 'if environ["PATH_INFO"] == "/mcp":'
    yield '    asked = json.loads(request or "{}")'
    yield '    if "id" not in asked:'
    yield '        respond("202 Accepted" if asked else "405 Method Not Allowed", [])'
    yield "        return []"
    yield '    if (wanted := asked["method"]) == "tools/call":'
    yield '        wanted = asked["params"]["name"]'
    yield '        print(wanted, "ran with:", asked["params"].get("arguments"))'
    yield '    unknown = {"error": {"code": -32601, "message": "Method not found"}}'
    yield '    outcome = {"result": MCP_RESULTS[wanted]} if wanted in MCP_RESULTS else unknown'
    yield '    respond("200 OK", [("Content-Type", "application/json")])'
    yield '    return [json.dumps({"jsonrpc": "2.0", "id": asked["id"], **outcome}).encode()]'


def _status(code: int) -> str:
    return f"{code} {next((each.phrase for each in HTTPStatus if each == code), 'Error')}"


def _code(value: Json) -> str:
    def plain(each: Json) -> str:
        if isinstance(each, Numbered):
            return f'f"{each.prefix}{{len(requests)}}"'
        return layout.quoted(each) if isinstance(each, str | bytes) else repr(each)

    return literal(value, plain)
