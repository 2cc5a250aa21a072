"""A check tells whose request it is, and answers as that host."""

import pytest

from tests.conftest import needs_confinement

pytestmark = needs_confinement

GREENHOUSE = """
from openai import OpenAI
from pydantic import BaseModel

class Watering(BaseModel):
    litres: int

client = OpenAI(base_url="http://models.example.test:9100/v1", api_key="none")
TOOLS = [{"type": "function", "function": {"name": "moisture", "strict": True, "parameters": {
    "type": "object", "properties": {"bed": {"type": "string"}}, "required": ["bed"],
    "additionalProperties": False}}}]

def plan():
    messages = [{"role": "user", "content": "Water the beans."}]
    return client.chat.completions.parse(
        model="openai/gpt-oss-120b", messages=messages, tools=TOOLS, response_format=Watering
    )
"""


def test_the_table_gives_an_address_its_rules_and_no_cached_result_hides_that(check, write):
    unknown = check(GREENHOUSE)
    assert 'hosts = { "models.example.test:9100" = "vllm" }' in unknown.words
    write("pyproject.toml", '[tool.arena]\nhosts = { "*.example.test:9100" = "groq" }')
    told = check(exits=1)
    assert told.route("Watering") == ("run", "groq", "openai/gpt-oss-120b")
    assert told.found("error") == {("rejected", "Watering", "")}
    assert "no rules" not in told.words


def test_a_client_with_sockets_of_its_own_is_answered_on_any_port(check, write):
    write("pyproject.toml", '[tool.arena]\nhosts = { "models.example.test" = "groq" }')
    opens = 'import socket; socket.create_connection(("models.example.test", 9100)).close()'
    assert check(opens + GREENHOUSE, exits=1).route("Watering")[:2] == ("run", "groq")


def test_a_call_behind_embeddings_is_measured_and_an_image_costs_only_its_own_place(check):
    code = """
    from openai import OpenAI
    from pydantic import BaseModel

    class Answer(BaseModel):
        page: int

    class Scene(BaseModel):
        huts: int

    client = OpenAI()

    def answer():
        vector = client.embeddings.create(model="text-embedding-3-small", input="Hi").data[0]
        asked = {"model": "gpt-4.1", "input": str(len(vector.embedding))}
        return client.responses.parse(**asked, text_format=Answer).output_parsed

    def draw():
        scene = client.responses.parse(model="gpt-4.1", input="Go.", text_format=Scene)
        return client.images.generate(prompt=scene.output_text)
    """
    found = check(code)
    assert found.route("Answer")[0] == found.route("Scene")[0] == "run"
    assert "Only the request of Scene was judged" in found.words
    assert "does not serve POST api.openai.com/v1/images/generations" in found.words


def test_thinking_with_a_forced_tool_is_refused_and_no_mode_is_called_a_cure(check):
    code = """
    from anthropic import Anthropic
    from pydantic import BaseModel

    class Tide(BaseModel):
        metres: float

    def forecast():
        return Anthropic().messages.parse(
            model="claude-sonnet-4-6",
            max_tokens=4000,
            messages=[{"role": "user", "content": "High water?"}],
            thinking={"type": "enabled", "budget_tokens": 1024},
            tools=[{"name": "gauge", "input_schema": {"type": "object", "properties": {}}}],
            tool_choice={"type": "any"},
            output_format=Tide,
        )
    """
    (error,) = (each for each in check(code, exits=1).findings if each["level"] == "error")
    assert (error["kind"], error["subject"]) == ("rejected", "Tide")
    assert "thinking" in error["message"] and "found it free" not in error["fix"]


def test_openrouter_has_its_own_rules_for_a_model_of_googles(check):
    code = """
    from openai import OpenAI
    from pydantic import BaseModel

    class Berth(BaseModel):
        number: int

    class Booking(BaseModel):
        berth: Berth | None

    def book():
        function = {"name": "book", "parameters": Booking.model_json_schema()}
        return OpenAI(base_url="https://openrouter.ai/api/v1").chat.completions.create(
            model="google/gemini-2.5-pro",
            messages=[{"role": "user", "content": "A berth, please."}],
            tools=[{"type": "function", "function": function}],
        )
    """
    done = check(code)
    assert done.route("book") == ("run", "openrouter", "google/gemini-2.5-pro")
    assert ("ignored", "book", "berth") in done.found("warning")


def test_vertex_ai_needs_no_login(check):
    code = """
    from google import genai

    MONTHS = {"anyOf": [{"type": "INTEGER"}, {"type": "STRING"}], "description": "Or a word."}
    LEASE = {"name": "lease", "parameters": {"type": "OBJECT", "properties": {"months": MONTHS}}}

    def read():
        client = genai.Client(vertexai=True, project="lettings", location="europe-west4")
        config = {"tools": [{"function_declarations": [LEASE]}]}
        return client.models.generate_content(model="gemini-2.5-pro", contents="Go", config=config)
    """
    done = check(code, exits=1)
    assert done.route("lease") == ("run", "vertex", "gemini-2.5-pro")
    assert done.found("error") == {("rejected", "lease", "months")}


def test_a_vllm_server_lets_no_plain_tool_be_called_beside_a_format(check, write):
    write("pyproject.toml", '[tool.arena]\nhosts = { "models.example.test:*" = "vllm" }')
    code = GREENHOUSE.replace('"strict": True, ', "").replace(".parse(", ".create(")
    wanted = {"type": "json_schema", "json_schema": {"name": "Watering", "schema": {}}}
    done = check(code.replace("format=Watering", f"format={wanted}"), exits=1)
    assert ("unoffered", "moisture", "") in done.found("error")


def test_a_variable_with_no_value_tells_azure_by_its_name(check):
    code = GREENHOUSE.replace('"http://models.example.test:9100/v1"', 'os.environ["AZURE_AI_URL"]')
    done = check("import os" + code.replace("openai/gpt-oss-120b", "gpt-4.1"))
    assert done.route("Watering") == ("run", "azure", "gpt-4.1")
    assert "provider" not in done.calls["Watering"]["assumed"]


@pytest.mark.slow
def test_an_agent_that_azure_stores_is_judged_by_its_definition(check, write, hosts_python):
    endpoint = "https://tickets.services.ai.azure.com/api/projects/stage"
    write("pyproject.toml", f'[tool.arena.env]\nAZURE_AI_PROJECT_ENDPOINT = "{endpoint}"')
    code = """
    import os, time
    from azure.ai.projects import AIProjectClient
    from azure.core.credentials import AccessToken
    from pydantic import BaseModel

    class Seat(BaseModel):
        row: int

    class Ticket(BaseModel, extra="forbid"):
        seat: Seat

    class Login:
        def get_token(self, *scopes, **options):
            return AccessToken("none", int(time.time()) + 3600)

    def sell():
        project = AIProjectClient(os.environ["AZURE_AI_PROJECT_ENDPOINT"], Login())
        schema = Ticket.model_json_schema()
        wanted = {"type": "json_schema", "name": "Ticket", "schema": schema, "strict": True}
        definition = {"kind": "prompt", "model": "gpt-4.1", "text": {"format": wanted}}
        agent = project.agents.create_version("box-office", definition=definition)
        named = {"agent_reference": {"type": "agent_reference", "name": agent.name}}
        reply = project.get_openai_client().responses.create(input="One.", extra_body=named)
        project.agents.delete_version(agent.name, agent.version)
        return reply.output_text

    sell()
    """
    done = check(code, "--python", hosts_python, "--", "python", "app.py", exits=1)
    assert done.route("Ticket") == ("run", "azure", "gpt-4.1")
    assert done.found("error") == {("rejected", "Ticket", "seat")}


@pytest.mark.slow
def test_a_call_in_an_api_that_arena_lacks_is_not_measured(check, hosts_python):
    code = """
    from pydantic import BaseModel
    from pydantic_ai import Agent

    class Loaf(BaseModel):
        grams: int

    baker = Agent("cohere:command-a-03-2025", output_type=Loaf)
    """
    done = check(code, "--python", hosts_python, exits=3)
    assert done.calls["Loaf"]["basis"] == "none"
    assert "api.cohere.com/v2/chat" in done.calls["Loaf"]["why"]
