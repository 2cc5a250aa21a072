"""A TypeScript project's own code makes each request, with the real framework."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.conftest import needs_confinement, needs_node

pytestmark = [needs_confinement, needs_node, pytest.mark.long]

HEAD = """import { generateText, Output, tool } from "ai"; import { z } from "zod";
import { openai } from "@ai-sdk/openai"; import { anthropic } from "@ai-sdk/anthropic";
"""
WEB_APP = {
    "tsconfig.json": '{"compilerOptions": {"paths": {"~/*": ["./lib/*"]}}}',
    "lib/models.ts": f"""{HEAD}import "server-only";
export const quick = openai(process.env.QUICK_MODEL ?? "gpt-4.1-mini");
export const careful = anthropic("claude-sonnet-4-6");
""",
    "lib/crate.ts": """
        import { z } from "zod";
        const Label = z.object({
          text: z.string(),
          counts: z.record(z.string(), z.number()),
        });
        export const Crate = z.object({ label: Label });
    """,
    "app/pack/route.ts": f"""{HEAD}import {{ quick }} from "~/models";
import {{ Crate }} from "~/crate";
export async function POST(request: Request) {{
  const {{ note }} = await request.json();
  const output = Output.object({{ schema: Crate }});
  return Response.json((await generateText({{ model: quick, prompt: note, output }})).output);
}}
""",
    "app/ship/route.ts": f"""{HEAD}import {{ careful }} from "~/models";
import {{ session }} from "a-package-that-is-not-installed";
const weigh = tool({{
  description: "Weighs a crate.",
  inputSchema: z.object({{ crate: z.string() }}),
  execute: async ({{ crate }}) => {{
    await fetch("https://api.openai.com/v1/the-body-ran", {{ method: "POST" }});
    const schema = z.object({{ kilos: z.number() }});
    return generateText({{ model: careful, prompt: crate, output: Output.object({{ schema }}) }});
  }},
}});
export async function POST(request: Request) {{
  const user = await session();
  if (!user.isKnown) return new Response("", {{ status: 401 }});
  const {{ messages }} = await request.json();
  return (await generateText({{ model: careful, messages, tools: {{ weigh }} }})).text;
}}
""",
}
SORTER = f"""{HEAD}const Bin = z.object({{ sizes: z.record(z.string(), z.number()) }});
export const sort = (prompt: string) =>
  generateText({{ model: openai("gpt-4.1"), prompt, output: Output.object({{ schema: Bin }}) }});
"""
FORMAT = """const schema = {
  type: "object", properties: { floor: { type: "integer" } }, required: ["floor"],
};
const response_format = { type: "json_schema", json_schema: { name: "NAME", schema } };
"""
PLAIN = """
async function ask(content) {
  const messages = [{ role: "user", content }];
  const body = JSON.stringify({ model: "gpt-4.1", messages, response_format });
  const reply = await fetch("https://api.openai.com/v1/chat/completions", { method: "POST", body });
  return JSON.parse((await reply.json()).choices[0].message.content);
}
"""


def errors(checked):
    return [each for each in checked.findings if each["level"] == "error"]


def test_a_web_apps_routes(check, package, tmp_path):
    package("vercel_ai", WEB_APP)
    checked = check(None, "--out", "run", exits=1)
    assert checked.route("Crate") == ("run", "openai", "gpt-4.1-mini")
    for subject in ("weigh", "{kilos}"):
        assert checked.route(subject) == ("run", "anthropic", "claude-sonnet-4-6")
    found = {(e["kind"], e["field"], e["file"], e["line"]) for e in errors(checked)}
    assert found == {("rejected", "label.counts", "lib/crate.ts", 4)}
    assert all("z.record" in each["fix"] for each in errors(checked))
    assert checked.found("warning") == set()
    assert "the-body-ran" not in (tmp_path / "run/evidence.jsonl").read_text()


def test_a_made_up_value_gives_no_error(check, package):
    chosen = SORTER.replace('"gpt-4.1"', "modelName").replace("(prompt:", "(modelName, prompt:")
    converted = f"""{HEAD}import {{ convert }} from "absent"; import {{ jsonSchema }} from "ai";
const Tray = jsonSchema({{ type: "object", properties: {{ size: convert() }} }});
const output = Output.object({{ schema: Tray }});
export const fill = () => generateText({{ model: openai("gpt-4.1"), prompt: "Go.", output }});
"""
    package("vercel_ai", {"sort.ts": chosen, "fill.ts": converted})
    checked = check()
    assert checked.calls["Bin"]["assumed"] == ["provider", "model"]
    assert checked.calls["Tray"]["assumed"] == ["options"]
    assert ("rejected", "Bin", "sizes") in checked.found("warning")


def test_the_keys_that_the_user_has_choose_the_provider(check, package, write):
    choice = (
        'process.env.ANTHROPIC_API_KEY ? anthropic("claude-sonnet-4-6") : '
        'process.env.OPENAI_API_KEY && openai("gpt-4.1")'
    )
    package("vercel_ai", {"sort.ts": SORTER.replace('openai("gpt-4.1")', choice)})
    write(".env.local", "OPENAI_API_KEY=sk-a-real-key")
    assert check(exits=1).route("Bin") == ("run", "openai", "gpt-4.1")


def test_one_modules_doings_do_not_reach_another(check, package):
    by_name = SORTER.replace('openai("gpt-4.1")', '"claude-sonnet-4-6"').replace("Bin", "Box")
    default = "globalThis.AI_SDK_DEFAULT_PROVIDER = anthropic;"
    through_a_gateway = SORTER.replace('openai("gpt-4.1")', '"openai/gpt-4.1"')
    package("vercel_ai", {"a.ts": by_name + default, "b.ts": through_a_gateway})
    checked = check(None, "--fail-on", "none")
    assert checked.route("Box") == ("run", "anthropic", "claude-sonnet-4-6")
    assert checked.route("Bin")[1] != "anthropic"


def test_an_agent_with_its_files_name_gets_no_other_calls_request(check, package):
    text = f"""{HEAD}import {{ ToolLoopAgent }} from "ai"; const model = openai("gpt-4.1");
const output = Output.object({{ schema: z.object({{ title: z.string() }}) }});
export const name = (prompt: string) => generateText({{ model, prompt, output }});
const weigh = tool({{ inputSchema: z.object({{ crate: z.string() }}), execute: async () => 1 }});
export const agent = new ToolLoopAgent({{ model, tools: {{ weigh }} }});
"""
    package("vercel_ai", {"agent.ts": text})
    assert check().route("weigh") == ("run", "openai", "gpt-4.1")


def test_only_code_is_rewritten_and_no_text(check, package):
    more = 'const hint = "set process.env.MY_MODEL, please"; delete process.env.OLD_MODEL;'
    late = 'const { anthropic } = await import(`@ai-sdk/${"anthropic"}`);'
    call = SORTER.replace('openai("gpt-4.1")', "await model()").replace(
        "= (prompt", "= async (prompt"
    )
    model = f'async function model() {{ {late} return anthropic("claude-sonnet-4-6"); }}'
    package("vercel_ai", {"sort.ts": call + more + model})
    checked = check(None, "--fail-on", "none")
    assert checked.route("Bin") == ("run", "anthropic", "claude-sonnet-4-6")


def test_plain_javascript_over_plain_http(check, write):
    retrying = """module.exports = async function floorOf(text) {
      for (;;) {
        const found = await ask(text);
        if (Number.isInteger(found.floor)) return found;
        await new Promise((resolve) => setTimeout(resolve, 60_000));
      }
    };"""
    script = "require('fs').writeSync(1, 'a log line'); ask('Which floor?').then(console.log);"
    write("package.json", "{}")
    write("node_modules/.keep", "")
    write("script.cjs", FORMAT + PLAIN + script)
    write("retrying.js", (FORMAT + PLAIN + retrying).replace("floor", "level"))
    checked = check(exits=1)
    assert checked.found("error") == {
        ("unenforced", "{floor}", "floor"),
        ("runaway", "{level}", ""),
    }


def test_a_service_that_listens_and_a_private_method(check, package):
    service = f"""{HEAD}import {{ createServer }} from "node:http";
class Desk {{
  #model = openai("gpt-4.1");
  async #sort(text: string) {{
    const output = Output.object({{ schema: z.object({{ desk: z.string() }}) }});
    return (await generateText({{ model: this.#model, prompt: text, output }})).output;
  }}
}}
createServer(async (req, res) => {{
  const output = Output.object({{ schema: z.object({{ queue: z.string() }}) }});
  const result = await generateText({{ model: openai("gpt-4.1"), prompt: req.url, output }});
  res.end(result.output.queue);
}}).listen(3000);
"""
    package("vercel_ai", {"service.mts": service})
    checked = check()
    assert checked.route("{desk}") == checked.route("{queue}") == ("run", "openai", "gpt-4.1")


def test_both_languages_of_a_workspace_get_one_report(check, package, write, tmp_path):
    schema, call = SORTER.split("export const sort")
    package(
        "vercel_ai",
        {"sort.ts": f'{HEAD}import {{ Bin }} from "@shop/types";\nexport const sort{call}'},
        "apps/web",
    )
    package(
        "vercel_ai",
        {"src/index.ts": schema.replace("const Bin", "export const Bin")},
        "packages/types",
    )
    write(
        "packages/types/package.json", json.dumps({"name": "@shop/types", "main": "dist/index.js"})
    )
    (tmp_path / "node_modules/@shop").mkdir(parents=True)
    (tmp_path / "node_modules/@shop/types").symlink_to("../../packages/types")
    python = """
        from openai import OpenAI
        from pydantic import BaseModel
        class Shelf(BaseModel):
            name: str
        def name():
            return OpenAI().responses.parse(model="gpt-4.1", input="Go.", text_format=Shelf)
    """
    checked = check(python, exits=1)
    assert checked.route("Shelf") == checked.route("Bin") == ("run", "openai", "gpt-4.1")
    assert {(each["file"], each["line"]) for each in errors(checked)} == {
        ("packages/types/src/index.ts", 3)
    }


def test_a_command_reaches_a_call_through_its_build(check, package):
    hidden = SORTER.replace("generateText({", "[generateText][0]({")
    test = 'import { sort } from "./sort.ts"; await sort("Go.");'
    package("vercel_ai", {"sort.ts": hidden, "sort.test.ts": test})
    build = (
        "esbuild sort.test.ts --bundle --packages=external --format=esm --sourcemap --outdir=out"
    )
    checked = check(None, "--", "sh", "-c", f"{build} && node out/sort.test.js", exits=1)
    assert [(call["file"], call["line"]) for call in checked.calls.values()] == [("sort.ts", 5)]


def test_an_audit_names_the_line_through_a_source_map(cli, write, tmp_path):
    built = (FORMAT + PLAIN + "console.log(await ask('Go.'));").replace("\n", " ")
    built = built.replace('"https://api.openai.com/v1/', 'process.env.OPENAI_BASE_URL + "/')
    write("dist/app.mjs", f"{built}\n//# sourceMappingURL=app.mjs.map")
    write(
        "dist/app.mjs.map",
        json.dumps({"version": 3, "sources": ["../src/app.ts"], "mappings": "AAMA"}),
    )
    cli("audit", "--fault", "type-floor", "-o", "out.json", "--", "node", "dist/app.mjs", exits=1)
    findings = json.loads((tmp_path / "out.json").read_text())["findings"]
    assert {(each["file"], each["line"]) for each in findings} == {("src/app.ts", 7)}


def test_settings_may_be_in_package_json(cli, package, write):
    package("vercel_ai", {"sort.ts": SORTER})
    write("package.json", json.dumps({"arena": {"ignore": ["rejected"]}}))
    cli("check")
    write("package.json", json.dumps({"arena": {"ignor": []}}))
    assert "package.json" in cli("check", exits=2).stderr


def test_a_move_to_another_api_goes_through_the_projects_packages(check, package):
    package("vercel_ai", {"sort.ts": SORTER})
    checked = check(None, "--provider", "gemini")
    assert checked.route("Bin")[:2] == ("read", "gemini")


def test_without_its_packages_a_call_is_listed(check, write):
    write("package.json", "{}")
    write("pnpm-lock.yaml", "")
    write("sort.ts", SORTER)
    assert "run `pnpm install`" in check(exits=3).calls["Bin"]["why"]


@pytest.mark.parametrize(("version", "words"), [(None, "not on the PATH"), ("18.20.4", "18.20.4")])
def test_a_missing_or_old_node_is_no_pass(check, write, tmp_path, version, words):
    write("package.json", "{}")
    write("sort.ts", SORTER)
    for name in ("node", "npm") if version else ():
        write(f"bin/{name}", f"#!{shutil.which('sh')}\necho v{version}").chmod(0o755)
    path = os.pathsep.join([str(tmp_path / "bin"), str(Path(sys.executable).parent)])
    checked = check(exits=3, env=os.environ | {"PATH": path})
    assert words in checked.words and "install Node.js" in checked.words
    assert "No call that hands" not in checked.words


def test_a_server_is_named(check, write):
    write("package.json", '{"scripts": {"start": "node server.ts"}}')
    write(
        "server.ts", 'import { McpServer } from "@modelcontextprotocol/server";\nnew McpServer({});'
    )
    assert "--mcp 'node server.ts'" in check(exits=3).words


def test_a_schema_that_a_client_supplies_is_listed(check, package):
    code = f"""{HEAD}import {{ generateObject, jsonSchema }} from "ai";
const model = openai("gpt-4.1");
export async function POST(request: Request) {{
  const body = await request.json();
  const theirs = body.wanted ? jsonSchema(body.wanted) : undefined;
  const {{ text }} = await generateText({{ model, prompt: body.note }});
  if (theirs) return (await generateObject({{ model, prompt: text, schema: theirs }})).object;
}}
"""
    package("vercel_ai", {"route.ts": code})
    assert [call["line"] for call in check(exits=3).calls.values()] == [9]
