"""A server's source against its list, on the real SDKs, at releases that lose something."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from arena.commands.lint import lint
from arena.findings.lint import Lint
from arena.project.mcp import read_server
from tests.conftest import needs_node

pytestmark = pytest.mark.long

ONE_ROUTE = ("--entry", "raw", "--dialect", "anthropic", "--limit", "0")
NODE_PACKAGES = {
    "1.x": ["@modelcontextprotocol/sdk@1.27.1", "zod@4.3.6", "tsx@4.23.16", "esbuild@0.25.0"],
    "before Zod 4": ["@modelcontextprotocol/sdk@1.17.0", "zod@4.3.6"],
    "2.x": ["@modelcontextprotocol/server@2.6.0", "zod@4.6.7"],
}
PYTHON_PACKAGES = {
    "drops title": ["fastmcp==2.14.7", "mcp==1.30.0"],
    "old Pydantic": ["mcp==1.12.0", "pydantic==2.11.7"],
    "today": ["fastmcp==4.2.12"],
}

ESM = """\
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
"""
COMMONJS = """\
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StdioServerTransport } = require("@modelcontextprotocol/sdk/server/stdio.js");
const { z } = require("zod");
"""
SECOND_SDK = """\
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
"""
UNION = """\
const Move = z.discriminatedUnion("to", [
  z.object({ to: z.literal("floor"), floor: z.number() }), z.object({ to: z.literal("lobby") })]);
server.registerTool("move_lift", { description: "Move the lift.", inputSchema: Move }, run);
"""
UNION_LINE = 8
HEALTHY = """\
const Stop = z.object({ floor: z.number().int().min(0), note: z.string().nullish() });
const Part = z.object({ name: z.string(), parts: z.lazy(() => z.array(Part)).optional() });
server.registerTool("plan", { inputSchema: {
  first: Stop, rest: z.array(Stop).max(3).default([]), by: z.string().email().describe("Who"),
  loads: z.record(z.string(), z.number()), span: z.tuple([z.number(), z.number()]),
  code: z.string().transform(Number), extra: z.any(), none: z.object({}), part: Part,
} }, run);
server.registerTool("whole", { inputSchema: Stop.strict() }, run);
server.registerTool("bare", {}, run);
"""


def node_server(imports, tools):
    return (
        f'{imports}const server = new McpServer({{ name: "lifts", version: "1" }});\n'
        f"const run = () => ({{ content: [] }});\n{tools}"
        "server.connect(new StdioServerTransport());\n"
    )


def python_server(imports, tools):
    return f'{imports}\nserver = Server("notes")\n{tools}\nserver.run()\n'


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """Gives the folder in which one set of packages is installed."""
    folders = {}

    def folder_of(name):
        if name not in folders:
            folder = tmp_path_factory.mktemp("sdk")
            if name in NODE_PACKAGES:
                npm = ["npm", "install", "--silent", "--no-audit", "--prefix", folder]
                subprocess.run([*npm, *NODE_PACKAGES[name]], check=True)
            else:
                uv = [sys.executable, "-m", "uv", "--quiet"]
                subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
                packages = PYTHON_PACKAGES[name]
                subprocess.run([*uv, "pip", "install", "--python", folder, *packages], check=True)
            folders[name] = folder
        return folders[name]

    return folder_of


@pytest.fixture
def use(installed, tmp_path, monkeypatch):
    """Makes the test's folder a project with those packages."""
    monkeypatch.chdir(tmp_path)

    def link(name):
        if name in NODE_PACKAGES:
            (tmp_path / "node_modules").symlink_to(installed(name) / "node_modules")
        else:
            monkeypatch.setenv("PATH", str(installed(name) / "bin"), prepend=os.pathsep)

    return link


def compared(command):
    """The tools whose source was seen, and each finding that is no provider's."""
    results = lint([], ["anthropic"], mcp=[command])
    seen = [each.named.name for each in results if each.named.declared]
    return seen, [each for each in Lint(results).findings if not each.rule]


def told(findings):
    return [(each.level, each.kind, each.subject, each.field) for each in findings]


@needs_node
def test_a_union_that_is_listed_empty_fails_a_projects_check_and_its_report(use, write, cli):
    use("1.x")
    write("server.mjs", node_server(ESM, UNION))
    write("pyproject.toml", '[tool.arena]\nmcp = ["node server.mjs"]\n')
    done = cli("check", *ONE_ROUTE, "--out", "run", exits=1)
    write("server.mjs", "")
    for output in (done.stdout, cli("report", "run").stdout):
        said = " ".join(output.split())
        assert "error: move_lift is listed with none of its fields" in said
        assert f'server.mjs:{UNION_LINE} server.registerTool("move_lift"' in said
        assert "z.object({ input: … })" in said
        assert "always empty" in said
        assert "compared with its source for 1 tool." in said


@needs_node
@pytest.mark.parametrize(
    ("file", "imports", "start"),
    [
        ("server.cjs", COMMONJS, "node server.cjs"),
        ("server.ts", ESM, "tsx server.ts"),
        ("server.mts", ESM, "tsx server.mts"),
        ("server.mts", ESM, "esbuild server.mts --sourcemap --outfile=out.mjs && node out.mjs"),
    ],
    ids=["CommonJS", "tsx as CommonJS", "tsx", "built"],
)
def test_the_line_is_the_sources_however_npm_starts_it(use, write, file, imports, start):
    use("1.x")
    write(file, node_server(imports, UNION))
    write("package.json", json.dumps({"scripts": {"start": start}}))
    _, (finding,) = compared("npm start")
    assert (finding.kind, finding.file, finding.line) == ("emptied", file, UNION_LINE)


@needs_node
@pytest.mark.parametrize(
    ("packages", "imports", "more"),
    [
        ("1.x", ESM, ""),
        ("1.x", ESM.replace('"zod"', '"zod/v3"'), ""),
        ("2.x", SECOND_SDK, UNION),
    ],
    ids=["Zod 4", "Zod 3", "2.x, which lists a union"],
)
def test_a_healthy_node_server_has_no_finding(use, write, packages, imports, more):
    use(packages)
    write("server.mjs", node_server(imports, HEALTHY + more))
    seen, findings = compared("node server.mjs")
    assert seen == ["plan", "whole", "bare", *(["move_lift"] if more else [])]
    assert findings == []


@needs_node
@pytest.mark.parametrize(
    ("packages", "zod", "arguments"),
    [
        ("1.x", "zod/v3", "{ inputSchema: z.object({ floor: z.number() }).refine(Boolean) }"),
        ("before Zod 4", "zod", "{ inputSchema: { floor: z.number() } }"),
        ("before Zod 4", "zod/v3", "z.object({ floor: z.number() })"),
        ("1.x", "zod", '{ type: "object", properties: { floor: { type: "number" } } }'),
    ],
    ids=["refined", "Zod 4 on an old SDK", "an object for a shape", "JSON Schema for a shape"],
)
def test_other_ways_to_be_listed_empty(use, write, packages, zod, arguments):
    use(packages)
    method = "registerTool" if "inputSchema" in arguments else "tool"
    tools = f'server.{method}("call", {arguments}, run);\n'
    write("server.mjs", node_server(ESM.replace('"zod"', f'"{zod}"'), tools))
    _, findings = compared("node server.mjs")
    assert told(findings) == [("error", "emptied", "call", "")]
    assert "a plain shape" in findings[0].fix


@needs_node
def test_a_tool_that_is_updated_is_compared_as_it_ends_up(use, write):
    use("1.x")
    update = '.update({ name: "go", paramsSchema: { level: z.number() } });\n'
    write("server.mjs", node_server(ESM, UNION.removesuffix(";\n") + update))
    assert compared("node server.mjs") == (["go"], [])


@needs_node
def test_nothing_is_claimed_of_a_server_that_writes_its_own_list(use, write, cli):
    use("1.x")
    own_list = """
    const { ListToolsRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
    const inputSchema = { type: "object", anyOf: [{ required: ["floor"] }, { required: ["to"] }] };
    const tools = [{ name: "move_lift", description: "Move the lift.", inputSchema }];
    server.server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
    """
    write("server.mjs", node_server(ESM, UNION + own_list))
    done = cli("check", "--mcp", "node server.mjs", *ONE_ROUTE)
    said = " ".join(done.stdout.split())
    assert "refuses the request over move_lift: anyOf is not supported at the root" in said
    assert "its source was not seen" in " ".join(done.stderr.split())
    assert "compared" not in said
    assert "none of its fields" not in said


@needs_node
def test_a_key_that_only_the_source_has_is_not_stored(use, write, cli, tmp_path, monkeypatch):
    use("1.x")
    monkeypatch.setenv("LIFT_TOKEN", "swordfish-swordfish-42")
    tools = UNION.replace("z.number()", 'z.string().default("hunter2")')
    fixed = "z.object({ key: z.literal(process.env.LIFT_TOKEN) }).or(Move)"
    tools += f'server.registerTool("unlock", {{ inputSchema: {fixed} }}, run);\n'
    write("server.mjs", node_server(ESM, tools))
    done = cli("check", "--mcp", "node server.mjs", *ONE_ROUTE, "--out", "run")
    assert "for 1 tool, and not for unlock." in " ".join(done.stdout.split())
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("run/**/*.json*"))
    assert b"lobby" in stored
    assert b"hunter2" not in stored
    assert b"swordfish" not in stored


SDK = "from mcp.server.mcpserver import Context, MCPServer as Server"
FIRST_SDK = "from mcp.server.fastmcp import Context, FastMCP as Server"
FASTMCP = "from fastmcp import Context, FastMCP as Server"
ADD_NOTE = "@server.tool()\ndef add_note(title: str, type: str): ...\n"
HEALTHY_PYTHON = """
from typing import Annotated, Literal
from pydantic import BaseModel, Field

class Folder(BaseModel):
    name: str = Field(alias="folderName", max_length=9)
    labels: list[str] = []

@server.tool(name="find")
async def search(
    words, ctx: Context, where: Folder, sizes: dict[str, int], order: Literal["new", "old"] = "new",
    most: Annotated[int, Field(ge=1)] | None = None, since: str = Field("", description="A date"),
):
    '''Find notes.'''

@server.tool()
def count(): ...
"""
THIS_PYTHON = shlex.join([sys.executable, "server.py"])


def test_a_parameter_that_fastmcp_drops(use, write):
    use("drops title")
    write("server.py", python_server(FASTMCP, ADD_NOTE))
    _, findings = compared("python server.py")
    assert told(findings) == [("error", "emptied", "add_note", "title")]
    assert (findings[0].file, findings[0].line) == ("server.py", 3)
    assert "rename the parameter" in findings[0].fix


@pytest.mark.parametrize(
    ("packages", "imports"),
    [("today", SDK), ("today", FASTMCP), ("drops title", FIRST_SDK), ("drops title", FASTMCP)],
    ids=["mcp 2", "fastmcp 4", "mcp 1", "fastmcp 2"],
)
def test_a_healthy_python_server_has_no_finding(use, write, packages, imports):
    use(packages)
    write("server.py", python_server(imports, HEALTHY_PYTHON))
    assert compared("python server.py") == (["find", "count"], [])


def test_an_alias_that_pydantic_reads_in_two_ways_is_no_lost_field(use, write):
    use("old Pydantic")
    tools = (
        "from pydantic import Field\n"
        "@server.tool()\ndef since(start: int = Field(1, validation_alias='from')): ...\n"
    )
    write("server.py", python_server(FIRST_SDK, tools + ADD_NOTE))
    assert compared("python server.py") == (["add_note"], [])


def test_a_mounted_tool_and_what_is_injected_into_it(use, write):
    use("today")
    tools = (
        "from fastmcp.dependencies import Depends\n"
        "inner = Server('inner')\n"
        "@inner.tool\ndef read(note: int, user: str = Depends(lambda: 'me')): ...\n"
        "server.mount(inner, namespace='old')"
    )
    write("server.py", python_server(FASTMCP, tools))
    assert compared("python server.py") == (["old_read"], [])


def test_an_argument_that_the_sdk_invents_is_a_warning(use, write):
    write("server.py", python_server(SDK, "@server.tool()\ndef tag(note: int, **tags: str): ..."))
    _, findings = compared(THIS_PYTHON)
    assert told(findings)[0] == ("warning", "tightened", "tag", "tags")
    assert "by the server's list" in findings[0].message


@pytest.mark.parametrize(
    ("kept", "expected"),
    [({}, ("warning", "emptied")), ({"type": {"type": "string"}}, ("note", "cosmetic"))],
    ids=["all", "one"],
)
def test_what_the_servers_own_code_hides_is_no_error(use, write, kept, expected):
    rewrites = f"""{SDK}
class Server(Server):
    async def list_tools(self):
        (tool,) = await super().list_tools()
        tool.input_schema = {{"type": "object", "properties": {kept}}}
        return [tool]
"""
    write("server.py", python_server(rewrites, ADD_NOTE))
    assert told(compared(THIS_PYTHON)[1]) == [(*expected, "add_note", "")]


def test_the_users_own_sitecustomize_still_runs(use, write, monkeypatch):
    own = write("own/sitecustomize.py", "TOOL = 'from_their_file'")
    monkeypatch.setenv("PYTHONPATH", str(own.parent))
    tools = "import sitecustomize\nserver.add_tool(lambda: 1, name=sitecustomize.TOOL)"
    write("server.py", python_server(SDK, tools))
    (tool,) = read_server(THIS_PYTHON)
    assert (tool.name, tool.declared.language) == ("from_their_file", "python")
