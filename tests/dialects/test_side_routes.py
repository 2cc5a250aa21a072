"""What is no model call, with the vendor's own SDK as the client."""

import json
import math

import anthropic
import boto3
import ollama
import openai
import pytest
from google import genai

from arena.testing import LocalProvider

TEXTS = ["How do refunds work?", "Refunds take five days.", "We ship by sea.", ""]
HELLO = [{"role": "user", "content": "Hello."}]


@pytest.fixture(scope="module", autouse=True)
def local():
    with LocalProvider() as provider, pytest.MonkeyPatch.context() as patch:
        for name, value in provider.environment.items():
            patch.setenv(name, value)
        yield provider
        assert not provider.exchanges


def strict(client, **settings):
    """A client that validates each response against its own types."""
    return client(_strict_response_validation=True, **settings)


def google(vertex=False):
    return genai.Client(vertexai=vertex, api_key="local-key")


def by_openai(model, size, client=openai.OpenAI, **settings):
    wanted = {"dimensions": size} if size else {}
    reply = client(**settings).embeddings.create(model=model, input=TEXTS, **wanted)
    return [each.embedding for each in reply.data]


def by_azure(model, size):
    return by_openai(model, size, openai.AzureOpenAI, api_version="2024-10-21", base_url=None)


def by_gemini(model, size, vertex=False):
    with google(vertex) as client:
        config = {"output_dimensionality": size}
        replies = (
            client.models.embed_content(model=model, contents=t or " ", config=config)
            for t in TEXTS
        )
        return [reply.embeddings[0].values for reply in replies]


def by_vertex(model, size):
    return by_gemini(model, size, vertex=True)


def by_ollama(model, size):
    return ollama.Client().embed(model, TEXTS, dimensions=size).embeddings


def invoke(model, **fields):
    body = json.dumps({name: value for name, value in fields.items() if value is not None})
    return json.load(boto3.client("bedrock-runtime").invoke_model(modelId=model, body=body)["body"])


def by_titan(model, size):
    return [invoke(model, inputText=text, dimensions=size)["embedding"] for text in TEXTS]


def by_cohere(model, size):
    reply = invoke(model, texts=TEXTS, embedding_types=["float"], output_dimension=size)
    return reply["embeddings"]["float"]


def similarity(one, other):
    return sum(a * b for a, b in zip(one, other, strict=True))


@pytest.mark.parametrize(
    ("embed", "model", "size"),
    [
        (by_openai, "text-embedding-3-small", 1536),
        (by_azure, "text-embedding-3-large", 3072),
        (by_gemini, "gemini-embedding-001", 3072),
        (by_vertex, "text-embedding-005", 768),
        (by_vertex, "gemini-embedding-2", 3072),
        (by_ollama, "all-minilm:latest", 384),
        (by_titan, "amazon.titan-embed-text-v2:0", 1024),
        (by_cohere, "us.cohere.embed-v4:0", 1536),
    ],
)
def test_texts_that_share_words_are_nearest_and_all_pass_a_usual_threshold(embed, model, size):
    question, near, far, _ = vectors = embed(model, None)
    assert {len(each) for each in vectors} == {size}
    assert [math.hypot(*each) for each in vectors] == pytest.approx([1] * 4)
    assert 0.95 > similarity(question, near) > similarity(question, far) > 0.75
    assert {len(each) for each in embed(model, 256)} == {256}


def test_a_text_has_one_vector_however_it_is_asked_for(local):
    [expected, *_] = by_openai("nomic-embed-text", None)  # in base64
    compatible = strict(openai.OpenAI, base_url=local.base_url("ollama") + "/v1")
    reply = compatible.embeddings.create(model="m", input=TEXTS[0], encoding_format="float")
    assert reply.data[0].embedding == pytest.approx(expected)
    assert ollama.Client().embeddings("m", TEXTS[0]).embedding == pytest.approx(expected)


@pytest.mark.parametrize(("tokens", "count"), [([5, 6], 1), ([[5, 6], [7]], 2)])
def test_token_numbers_are_embedded_too(tokens, count):
    assert len(openai.OpenAI().embeddings.create(model="m", input=tokens).data) == count


@pytest.mark.parametrize("bad", [{"input": []}, {"input": [{}]}, {"input": "a", "dimensions": 0}])
def test_a_bad_request_for_embeddings_is_refused(bad):
    with pytest.raises(openai.BadRequestError, match="must be"):
        openai.OpenAI().embeddings.create(model="m", **bad)


def test_each_sdk_lists_models_in_its_own_form_and_finds_any_model(local):
    def names(models):
        return [each.id for each in models.list()]

    groq, llama = local.base_url(host="api.groq.com"), local.base_url("ollama") + "/v1"
    assert "gpt-4.1" in names(strict(openai.OpenAI).models)
    assert names(strict(openai.OpenAI, base_url=groq).models) == ["openai/gpt-oss-120b"]
    assert names(strict(openai.OpenAI, base_url=llama).models) == ["llama3.2"]
    assert "claude-sonnet-4-6" in names(strict(anthropic.Anthropic).models)
    assert strict(openai.OpenAI).models.retrieve("my/own").id == "my/own"
    assert strict(anthropic.Anthropic).models.retrieve("my-own").id == "my-own"
    for vertex in (False, True):
        with google(vertex) as client:
            assert client.models.list()[0].name.endswith("models/gemini-3.5-flash")
            assert client.models.get(model="my-own").name.endswith("models/my-own")


def test_tokens_are_counted():
    assert strict(openai.OpenAI).responses.input_tokens.count(model="m", input="Hi").input_tokens
    assert strict(anthropic.Anthropic).messages.count_tokens(model="m", messages=HELLO).input_tokens
    with google() as client:
        assert client.models.count_tokens(model="m", contents="Hi").total_tokens
    given = {"converse": {"messages": [{"role": "user", "content": [{"text": "Hi"}]}]}}
    assert boto3.client("bedrock-runtime").count_tokens(modelId="m", input=given)["inputTokens"]


def test_moderation_flags_nothing():
    reply = strict(openai.OpenAI).moderations.create(input=TEXTS)
    assert [each.flagged for each in reply.results] == [False] * 4


def test_what_is_not_served_gets_an_error_that_names_it():
    with pytest.raises(openai.NotFoundError, match="does not serve POST /v1/images/generations"):
        openai.OpenAI().images.generate(prompt="A hut.")
    with pytest.raises(Exception, match="does not serve POST /model/amazon"):
        invoke("amazon.nova-canvas-v1:0", taskType="TEXT_IMAGE")
