"""A check tells whose request it is, and answers as that host."""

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
