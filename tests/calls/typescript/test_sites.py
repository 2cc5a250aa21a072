"""The sites of a TypeScript project, in the ways that code hands over a type or a tool."""

import json
import textwrap

import pytest

from arena.load.adapters import load_adapters
from arena.project.languages import scan
from arena.project.layout import find_project
from tests.conftest import needs_node

pytestmark = needs_node

IMPORTS = """import { generateObject, generateText, streamText as stream, tool, Output } from "ai";
import { z } from "zod"; import * as all from "@/schemas"; import { Order, Renamed } from "@/index";
"""
SCHEMAS = """import { z } from "zod";
export const Order = z.object({ id: z.string() });
export type Order = z.infer<typeof Order>;
export const Page = Order.extend({ number: z.number() });
"""
PASSING = "(options) => generateObject({ model, ...options })"
CASES = {
    "inline": (
        "generateObject({ model, schema: z.object({ a: z.string(), b: z.string() }) });",
        ["output {a, b}"],
    ),
    "aliased": ("stream({ model, output: Output.object({ schema: Renamed }) });", ["output Page"]),
    "namespace": ("generateObject({ model, schema: all.Page });", ["output Page"]),
    "options": (
        "const base = { schema: Order }, both = { model, ...base }; generateObject(both);",
        ["output Order"],
    ),
    "either": (
        "generateObject({ model, schema: isPaged ? all.Page : Order });",
        ["output Page, Order"],
    ),
    "tools": (
        """const find = tool({ inputSchema: Order }); const more = { make: maker() };
        function maker() { return tool({ inputSchema: Order }); }
        generateText({ model, tools: { find, ...more } });""",
        ["tool find, make"],
    ),
    "helper": (
        """const ask = traced(async ({ shape }) => generateObject({ model, schema: shape }));
        ask({ shape: Order }); ask({ shape: all.Page });""",
        ["output Order", "output Page"],
    ),
    "method": (
        """class Asker { of(shape) { return generateObject({ model, schema: shape }); } }
        new Asker().of(Order);""",
        ["output Order"],
    ),
    "namesake": (
        """const streamObject = (options) => send(hardened(options));
        streamObject({ model, schema: Order });""",
        ["output Order"],
    ),
    "retrying": (
        """function again(s) { generateObject({ model, schema: s }).catch(() => again(s)); }
        again(Order);""",
        ["output Order"],
    ),
    "relayed": (
        """const post = (body) => fetch(url, { body: JSON.stringify({ ...body, store: false }) });
        post({ model, tools: [{ name: "look_up", parameters: { properties: {} } }] });""",
        ["tool look_up"],
    ),
    "unpassed": (
        "export const any = (shape) => generateObject({ model, schema: shape });",
        ["output shape"],
    ),
    "vendor": (
        """client.messages.create({ model, messages, tools: [
          { name: "look_up", input_schema: { type: "object", properties: {} } },
          { type: "web_search_20250305", name: "web_search" },
        ] });""",
        ["tool look_up"],
    ),
    "fetch": (
        """const schema = { type: "object", properties: { city: { type: "string" } } };
        const response_format = { type: "json_schema", json_schema: { name: "c", schema } };
        fetch(url, { body: JSON.stringify({ model, messages, response_format }) });""",
        ["output {city}"],
    ),
    "assigned": (
        """const body = { model, messages };
        body.response_format = { json_schema: { schema: Order } };
        client.chat.completions.create(body);""",
        ["output Order"],
    ),
    "added": (
        """const tools = { find: tool({ inputSchema: Order }) };
        if (isAdmin) tools.remove = tool({ inputSchema: Order });
        Object.assign(tools, { ...tools, list: tool({ inputSchema: Order }) });
        generateText({ model, tools });""",
        ["tool find, remove, list"],
    ),
    "pushed": (
        """const tools = [{ name: "find", input_schema: Order }];
        if (isAdmin) tools.push({ name: "remove", input_schema: Order });
        client.messages.create({ model, tools });""",
        ["tool find, remove"],
    ),
    "shared": (
        """const base = { schema: Order };
        generateObject({ ...base, model }); generateObject({ ...base, model: other });""",
        ["output Order", "output Order"],
    ),
    "formatted": (
        """import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
        client.messages.parse({ model, output_config: { format: zodOutputFormat(Order) } });""",
        ["output Order"],
    ),
    "inherited": (
        """import { ToolLoopAgent } from "ai";
        class Thin extends ToolLoopAgent {}
        class Whole extends Thin { constructor() { super({ output: Order }); } }
        new Whole(); new Thin({ output: all.Page });""",
        ["output Order", "output Page"],
    ),
    "injected": (
        """interface Port { of(options: object): object }
        class Real implements Port { of(options) { return generateObject({ ...options }); } }
        class Desk { @Inject() port: Port; sort() { this.port.of({ schema: Order }); } }""",
        ["output Order"],
    ),
    "invoked": (
        """import "langchain"; chain.invoke({ tools: described });
        llm.invoke(text, { tools: [{ name: "find", schema: Order }] });""",
        ["tool find"],
    ),
    "merged": ("generateObject(Object.assign({ model }, { schema: Order }));", ["output Order"]),
    "chosen": (
        """const ask = isLive ? stream : generateText, seen = traced(generateObject);
        ask({ model, output: Output.object({ schema: Order }) }); seen({ schema: all.Page });""",
        ["output Order", "output Page"],
    ),
    "renamed": (
        """import first from "./asking"; import { second as other } from "./asking";
        const third = require("./asking.cjs"), { Stock } = require("./stock.cjs");
        first({ schema: Order }); other({ schema: all.Page }); third({ schema: Stock });""",
        ["output Order", "output Page", "output Stock"],
    ),
    "nothing": (
        """client.chat.completions.create({ model, response_format: { type: "json_object" } });
        database.agents.create({ tools: [Order] });
        generateText({ model, tools: {}, output: Output.text() });""",
        [],
    ),
}


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop")
    files = {f"src/{name}.ts": IMPORTS + textwrap.dedent(code) for name, (code, _) in CASES.items()}
    files |= {
        "package.json": json.dumps({"dependencies": {"ai": "^6"}}),
        "tsconfig.json": '{ // a comment\n"compilerOptions": {"paths": {"@/*": ["./src/*"]}} }',
        "src/schemas.ts": SCHEMAS,
        "src/index.ts": 'export * from "./schemas.js"; export { Page as Renamed } from "./schemas"',
        "src/inline.test.ts": IMPORTS + CASES["inline"][0],
        "src/asking.ts": f"{IMPORTS}export default {PASSING}; export const second = {PASSING};",
        "src/asking.cjs": f'const {{ generateObject }} = require("ai"); module.exports = {PASSING}',
        "src/stock.cjs": 'const { z } = require("zod"); exports.Stock = z.object({});',
        "dist/inline.js": IMPORTS + CASES["inline"][0],
    }
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    return scan(find_project(root), load_adapters()).sites


@pytest.mark.parametrize("name", CASES)
def test_what_a_file_hands_over(sites, name):
    own = (site for site in sites if site.file == f"src/{name}.ts")
    found = [f"{site.slot} {', '.join(each.name for each in site.subjects)}" for site in own]
    assert found == CASES[name][1]


def test_tests_and_builds_have_no_sites(sites):
    assert {site.file for site in sites} <= {f"src/{name}.ts" for name in CASES}


def test_no_file_with_a_call_is_passed_over(write, tmp_path):
    call = IMPORTS + CASES["inline"][0]
    write("package.json", "{}")
    write("public/bundle.js", call)
    write("app/api/public/route.ts", call)
    write("wide.ts", "").write_text(call, encoding="utf-16")
    write("quoted.ts", 'http.post<Reply>(url, { "model": model, "tools": [find] });')
    sites = scan(find_project(tmp_path), load_adapters()).sites
    assert {site.file for site in sites} == {"app/api/public/route.ts", "wide.ts", "quoted.ts"}


def test_a_tools_body_is_known_by_its_name(write, tmp_path):
    write("package.json", "{}")
    write("body.ts", f"{IMPORTS}export function body() {{ {CASES['inline'][0]} }}")
    write("tool.ts", f'{IMPORTS}import {{ body }} from "./body"; tool({{ execute: body }});')
    (site,) = scan(find_project(tmp_path), load_adapters()).sites
    assert site.is_in_a_tool


def test_a_file_that_cannot_be_parsed_is_named(write, tmp_path):
    write("package.json", "{}")
    write("broken.ts", f"{IMPORTS}generateObject({{ schema: Order ")
    (file,) = scan(find_project(tmp_path), load_adapters()).unparsed
    assert (file.file, file.line, file.may_call) == ("broken.ts", 3, True)
