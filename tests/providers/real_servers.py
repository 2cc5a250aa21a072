"""Real Ollama and llama.cpp servers on loopback, with a model that says what it is told to.

The model has one token for each text, and answers that text's cue with that token. So the server's
grammar alone decides whether the text comes back.
"""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, Request, build_opener

MODEL = "parrot"
WIDTH = 128
MODELFILE = """FROM ./parrot.gguf
PARAMETER num_thread 1
TEMPLATE "{{ if .Tools }}{{ json .Tools }}{{ end }}{{ range .Messages }}{{ .Content }}{{ end }}"
"""
# llama.cpp learns how a model calls a tool from how its template writes an earlier call.
JINJA = (
    "{% if tools %}{{ tools | tojson }}{% endif %}{% for m in messages %}{{ m.content or '' }}"
    "{% for c in m.tool_calls or [] %}<tool_call>"
    '{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}'
    "</tool_call>{% endfor %}{% endfor %}"
)


class Server:
    def __init__(self, texts):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.address, self._texts = f"http://127.0.0.1:{self.port}", texts

    def post(self, path, body):
        request = Request(self.address + path, json.dumps(body).encode())
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
                return response.status, json.load(response)
        except HTTPError as error:
            return error.code, json.load(error)

    def cue_for(self, text):
        return _cue(self._texts.index(text))

    def takes(self, schema):
        return self.answer(_cue(0), schema) is not None

    def lets_through(self, schema, text):
        return self.answer(self.cue_for(text), schema)["content"] == text

    @contextmanager
    def _running(self, command, folder, variables, ready):
        _write_model(folder / "parrot.gguf", self._texts)
        with (
            (folder / "log.txt").open("w") as log,
            subprocess.Popen(command, env=variables, cwd=folder, stdout=log, stderr=log) as process,
        ):
            try:
                self._wait_for(ready)
                yield
            finally:
                process.terminate()

    def _wait_for(self, path):
        for _ in range(300):
            with suppress(URLError):
                if self.post(path, {"model": MODEL})[0] != 503:
                    return
            time.sleep(0.2)
        raise TimeoutError("the server did not start")


class Ollama(Server):
    name, program, release, api = "ollama", "ollama", "0.24.0", ""

    @contextmanager
    def serving(self, program, folder):
        (folder / "Modelfile").write_text(MODELFILE)
        variables = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        variables |= {"OLLAMA_HOST": f"127.0.0.1:{self.port}", "OLLAMA_NO_CLOUD": "1"}
        with self._running([program, "serve"], folder, variables, "/api/show"):
            create = [program, "create", MODEL]
            subprocess.run(create, env=variables, cwd=folder, check=True, capture_output=True)
            yield self

    def answer(self, words, schema):
        return self._chat(words, format=schema)[1].get("message")

    def shown(self, parameters):
        """A tool's parameters as they reach the prompt, or None if the request is refused."""
        tool = {"type": "function", "function": {"name": "tool", "parameters": parameters}}
        status, reply = self._chat(" ", tools=[tool], _debug_render_only=True)
        if status != 200:
            return None
        return json.loads(reply["_debug_info"]["rendered_template"])[0]["function"]["parameters"]

    def _chat(self, words, **fields):
        body = {"model": MODEL, "stream": False, "messages": [{"role": "user", "content": words}]}
        options = {"temperature": 0, "num_predict": 1, "repeat_penalty": 1}
        return self.post("/api/chat", body | {"options": options} | fields)


class LlamaCpp(Server):
    name, program, release, api = "llama.cpp", "llama-server", "b9222", "/v1"

    @contextmanager
    def serving(self, program, folder):
        (folder / "chat.jinja").write_text(JINJA)
        command = [program, "--host", "127.0.0.1", "--port", str(self.port), "--offline"]
        command += ["-m", "parrot.gguf", "-t", "1", "-np", "1", "--jinja"]
        command += ["--chat-template-file", "chat.jinja"]
        with self._running(command, folder, {"HOME": str(folder)}, "/tokenize"):
            yield self

    def answer(self, words, schema, **fields):
        body = {"messages": [{"role": "user", "content": words}], "temperature": 0, "max_tokens": 1}
        if schema:
            body["response_format"] = {"type": "json_schema", "json_schema": {"schema": schema}}
        status, reply = self.post("/v1/chat/completions", body | fields)
        return reply["choices"][0]["message"] if status == 200 else None


def _cue(number):
    return f"<say {number}>"


def _write_model(path, texts):
    """Its one layer is all zeros, so the next token depends on the last one alone."""
    import gguf
    import numpy as np

    kinds = gguf.TokenType
    tokens = [("<unk>", kinds.UNKNOWN), ("<s>", kinds.CONTROL), ("</s>", kinds.CONTROL)]
    tokens += [(f"<0x{byte:02X}>", kinds.BYTE) for byte in range(256)]
    cues = len(tokens)
    tokens += [(_cue(number), kinds.CONTROL) for number in range(len(texts))]
    said = len(tokens)
    tokens += [(text, kinds.USER_DEFINED) for text in texts]
    heard = np.random.default_rng(0).choice([-1, 1], (len(tokens), WIDTH)).astype("f4")
    spoken = np.zeros_like(heard)
    spoken[said:] = heard[cues:said]

    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(1)
    writer.add_context_length(4096)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_head_count(2)
    writer.add_head_count_kv(2)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    writer.add_token_scores([0.0] * len(tokens))
    writer.add_tensor("token_embd.weight", heard)
    writer.add_tensor("output.weight", spoken)
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, "f4"))
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        writer.add_tensor(f"blk.0.{name}.weight", np.zeros((WIDTH, WIDTH), "f4"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
