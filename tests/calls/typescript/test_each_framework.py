"""What a check needs to know of each JavaScript framework, against the real one."""

import pytest

from tests.conftest import needs_confinement, needs_node

pytestmark = [needs_confinement, needs_node, pytest.mark.long]


def test_langchain_js(check, package):
    on_bedrock = """
        import { ChatBedrockConverse } from "@langchain/aws";
        import { z } from "zod";
        const Grade = z.object({ mark: z.enum(["a", "b"]) });
        const settings = { model: "us.anthropic.claude-sonnet-4-6", region: "us-east-1" };
        const model = new ChatBedrockConverse(settings);
        const schema = z.toJSONSchema(Grade), method = "functionCalling";
        console.log(await model.withStructuredOutput(schema, { method }).invoke("Go."));
    """
    agent = """
        import { ChatOpenAI } from "@langchain/openai";
        import { createAgent, tool } from "langchain";
        import { z } from "zod";
        const schema = z.object({ pupil: z.string() });
        const find = tool(() => process.exit(9), { name: "find_pupil", schema });
        const model = new ChatOpenAI({ model: "gpt-4.1" });
        export const agent = createAgent({ model, tools: [find] });
    """
    package("langchain_js", {"grade.ts": on_bedrock, "agent.ts": agent})
    checked = check(None, "--full", exits=1)
    assert checked.route("Grade") == ("run", "bedrock", "us.anthropic.claude-sonnet-4-6")
    assert checked.found("error") == {("unenforced", "Grade", "mark")}
    assert checked.route("find_pupil") == ("run", "openai", "gpt-4.1")
    assert "Only the request" not in checked.words


def test_mastra(check, package):
    files = {
        "index.ts": """
            import { Mastra } from "@mastra/core";
            import { Agent } from "@mastra/core/agent";
            import { grade } from "./grade";
            const settings = { id: "tutor", name: "Tutor", instructions: "Teach." };
            const model = "anthropic/claude-sonnet-4-6";
            const tutor = new Agent({ ...settings, model, tools: { grade } });
            export const mastra = new Mastra({ agents: { tutor } });
        """,
        "grade.ts": """
            import { createTool } from "@mastra/core/tools";
            import { z } from "zod";
            const Grade = z.object({ mark: z.string() });
            export const grade = createTool({
              id: "grade-essay",
              description: "Grades an essay.",
              inputSchema: z.object({ essay: z.string() }),
              execute: async ({ essay }, { mastra }) =>
                mastra.getAgent("tutor").generate(essay, { structuredOutput: { schema: Grade } }),
            });
        """,
    }
    package("mastra", files)
    checked = check()
    assert (
        checked.route("grade")
        == checked.route("Grade")
        == ("run", "anthropic", "claude-sonnet-4-6")
    )


def test_the_agents_sdk(check, package):
    agent = """
        import { Agent, setOpenAIAPI } from "@openai/agents";
        import { z } from "zod";
        const NAME = z.object({ NAME: z.string() });
        export const agent = new Agent({ name: "A", model: "gpt-4.1", outputType: NAME });
    """
    by_chat = agent.replace("NAME", "Chat").replace(
        "export", 'setOpenAIAPI("chat_completions"); export'
    )
    package("openai_agents_js", {"a.ts": by_chat, "b.ts": agent.replace("NAME", "Usual")})
    calls = check().calls
    assert (calls["Chat"]["dialect"], calls["Usual"]["dialect"]) == (
        "openai-chat",
        "openai-responses",
    )


def test_a_type_that_the_sdk_refuses_is_unsent_though_the_route_catches_that(check, package):
    route = """
        import OpenAI from "openai";
        import { zodResponseFormat } from "openai/helpers/zod";
        import { z } from "zod";
        const Pupil = z.object({ nickname: z.string().optional() });
        export async function POST(request: Request) {
          try {
            const { messages } = await request.json();
            const response_format = zodResponseFormat(Pupil, "pupil");
            const body = { model: "gpt-4.1", messages, response_format };
            return await new OpenAI().chat.completions.parse(body);
          } catch (error) {
            return new Response("", { status: 500 });
          }
        }
    """
    package("openai_node", {"route.ts": route})
    assert check(exits=1).found("error") == {("unsent", "Pupil", "")}
