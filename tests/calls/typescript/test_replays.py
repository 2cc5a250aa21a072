"""A reply from production is replayed at a TypeScript call too."""

import pytest

from tests.conftest import needs_confinement, needs_node

pytestmark = [needs_confinement, needs_node, pytest.mark.long]

APP = """
import { generateText, Output } from "ai"; import { z } from "zod";
import { anthropic } from "@ai-sdk/anthropic";
const Lot = z.object({ grain: z.string(), sacks: z.number() });
export async function weigh(prompt: string) {
  const model = anthropic("claude-sonnet-4-6");
  const output = Output.object({ schema: Lot });
  return (await generateText({ model, prompt, output, maxOutputTokens: 321 })).output;
}
"""


def test_a_cut_reply_names_the_limit_that_was_sent(package, check):
    package("vercel_ai", {"app.ts": APP})
    replies = ('--reply={"grain": "sp', '--reply={"grain": "rye", "sacks": 2}')
    words = check(None, "--limit", "0", *replies).words
    assert "reply 1 breaks off, as one does at the token limit, and your code raises" in words
    assert "raise `max_tokens`, which this call sends as 321" in words
    assert "reply 2 is valid, and your code returns grain=rye, sacks=2" in words
