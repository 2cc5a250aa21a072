"""What is no model call, with the vendor's own SDK as the client."""

import math

import openai
import pytest

from arena.testing import LocalProvider


@pytest.fixture(scope="module")
def local():
    with LocalProvider() as provider:
        yield provider
        assert not provider.exchanges


def similarity(one, other):
    return sum(a * b for a, b in zip(one, other, strict=True))


def test_texts_that_share_words_are_nearest_and_all_pass_a_usual_threshold(local):
    client = openai.OpenAI(base_url=local.base_url(), api_key="k")
    texts = ["How do refunds work?", "Refunds take five days.", "We ship by sea.", ""]
    reply = client.embeddings.create(model="text-embedding-3-small", input=texts)
    question, near, far, _ = vectors = [each.embedding for each in reply.data]
    assert [math.hypot(*each) for each in vectors] == pytest.approx([1] * 4)
    assert 0.95 > similarity(question, near) > similarity(question, far) > 0.75
    again = client.embeddings.create(model="m", input=texts[0], encoding_format="float")
    assert again.data[0].embedding == pytest.approx(question)
