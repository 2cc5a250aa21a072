"""The short script of a Node adapter's cell."""

import ast
import base64
import re
import textwrap
from collections.abc import Collection, Iterable, Iterator

from arena.model import CALL_CAP, Json
from arena.repro.cell import Cell
from arena.repro.replies import Numbered, Retold, literal, recorded, retold
from arena.repro.specialise.naming import give_names
from arena.repro.specialise.values import TooDynamicError, name
from arena.repro.task import BASE_URL, MCP_URL
from arena.repro.typescript import writer
from arena.repro.typescript.task import GLOBALS, KnownTask

_OWN_NAMES = ("createServer", "text", "server", "requests", "REPLIES", "z", BASE_URL, MCP_URL)


def script(cell: Cell) -> str:
    """Raises TooDynamicError."""
    if cell.adapter.command:
        raise TooDynamicError("the adapter has a worker of its own")
    reports = {each.partition(": ")[0] for each in cell.evidence.reported}
    task = KnownTask(cell.task, described=cell.exact or cell.shows_request, reports=reports)
    statements = task.through(cell.adapter.folder / "adapter.ts")
    imports, call = program(statements, task, ast.Constant("got:"), own_names=_OWN_NAMES)
    own = [
        'import { createServer } from "node:http";',
        'import { text } from "node:stream/consumers";',
    ]
    paragraphs = [
        "\n".join([header(cell, sources(imports)), *own, *imports]),
        *task.definitions.values(),
        _server(cell),
        call,
    ]
    return "\n\n".join(paragraphs) + "\nserver.close();\n"


def program(
    statements: list[ast.stmt], task: KnownTask, *label: ast.expr, own_names: Iterable[str] = ()
) -> tuple[list[str], str]:
    """The imports, and the call with a last line that logs its result."""
    *body, result = statements
    assert isinstance(result, ast.Expr)
    if clash := task.definitions.keys() & {*own_names, *GLOBALS}:
        raise TooDynamicError(f"two things are called {min(clash)}")
    log = ast.Attribute(name("console"), "log", ast.Load())
    body.append(ast.Expr(ast.Call(log, [*label, result.value], [])))
    give_names(body, dict.fromkeys((*own_names, *task.definitions)))
    imports = [
        writer.wrapped(f'import {{ {", ".join(sorted(members))} }} from "{package}";')
        for package, members in sorted(writer.imports(body).items())
    ]
    return list(dict.fromkeys([*imports, *task.imports])), writer.code(body)


def sources(imports: list[str]) -> list[str]:
    return re.findall(r'"([^"]+)";$', "\n".join(imports), re.MULTILINE)


def header(cell: Cell, imported: Collection[str] | None) -> str:
    """How to run it, and what it shows. None stands for any imports."""
    install = ["npm", "install", *cell.requirements(imported)]
    if not cell.exact:  # holds the packages that these need where they were that day
        install.append(f"--before={cell.run.header['date']}")
    lines = ["// Save as repro.mts. Install these, and then run `npx tsx repro.mts`:"]
    return "\n".join([*lines, f"//   {' '.join(install)}", cell.comment("//")])


def _server(cell: Cell) -> str:
    endpoint, exchanges = cell.task["endpoint"], cell.exchanges
    brief = retold(exchanges, endpoint["dialect"], asked_to_stream=endpoint["stream"])
    if brief and not cell.exact:
        constants = [f"const {word} = {_code(said)};" for word, said in brief.said.items()]
        answering = list(_answer_briefly(brief))
    else:
        constants = [f"const REPLIES: [number, string, any[]][] = {_code(recorded(exchanges))};"]
        answering = [
            "const [status, kind, pieces] = REPLIES[Math.min(requests, REPLIES.length) - 1];",
            'response.writeHead(status, { "Content-Type": kind });',
            "response.end(Buffer.concat(pieces.map((piece) => Buffer.from(piece))));",
        ]
    lines = ["const sent = await text(request);"]
    if cell.task["mcp"]:
        lines += _mcp(cell)
    lines.append('console.log("sent:", sent);' if cell.shows_request else "")
    lines.append("console.error(`call ${++requests}`);")
    address = "http://127.0.0.1:${(server.address() as any).port}"
    return writer.wrapped(
        "\n".join(
            [
                *constants,
                "let requests = 0;\n",
                "const server = createServer(async (request, response) => {",
                textwrap.indent("\n".join(filter(None, lines + answering)), "  "),
                "});",
                'await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));',
                *(f"const {word} = `{address}{path}`;" for word, path in cell.paths.items()),
            ]
        )
    )


def _answer_briefly(brief: Retold) -> Iterator[str]:
    if brief.is_capped:
        yield f'if (requests > {CALL_CAP}) return response.writeHead(400).end("still asking");'
    if brief.turns:
        yield f"const turn = {_code(brief.turns)}[Math.min(requests, {len(brief.turns)}) - 1];"
    for word, part in brief.parts.items():
        yield f"const {word} = {_code(part)};"
    if brief.is_streamed:
        yield 'response.writeHead(200, { "Content-Type": "text/event-stream" });'
        yield r"response.end(`data: ${JSON.stringify(reply)}\n\ndata: [DONE]\n\n`);"
    else:
        yield 'response.writeHead(200, { "Content-Type": "application/json" });'
        yield "response.end(JSON.stringify(reply));"


def _mcp(cell: Cell) -> Iterator[str]:
    yield 'if (request.url?.endsWith("/mcp")) {'
    yield '  const { id, method, params } = JSON.parse(sent || "{}");'
    yield "  if (id === undefined) return response.writeHead(sent ? 202 : 405).end();"
    yield '  const isCall = method === "tools/call";'
    yield "  if (isCall) console.log(`${params.name} ran with:`, params.arguments);"
    yield f"  const results: any = {_code(cell.mcp_results)};"
    yield "  const result = results[isCall ? params.name : method];"
    yield '  const error = result ? undefined : { code: -32601, message: "Method not found" };'
    yield '  response.writeHead(200, { "Content-Type": "application/json" });'
    yield '  return response.end(JSON.stringify({ jsonrpc: "2.0", id, result, error }));'
    yield "}"


def _code(value: Json) -> str:
    def plain(each: Json) -> str:
        if isinstance(each, Numbered):
            return f"`{each.prefix}${{requests}}`"
        if isinstance(each, bytes):
            return f'Buffer.from("{base64.b64encode(each).decode()}", "base64")'
        return writer.quoted(each)

    return literal(value, plain, "...")
