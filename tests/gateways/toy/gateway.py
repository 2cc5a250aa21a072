"""A whole small gateway. The model's name says how it misbehaves."""

import json
import os
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.request import Request, urlopen


def answer(route, body):
    if route.model == "dies":
        os._exit(1)
    if route.model == "refuses":
        return 400, {"error": {"message": "no response_format here"}}
    if route.model == "strips":
        del body["response_format"]["json_schema"]["schema"]["properties"]["n"]["minimum"]
    if route.model == "drops":
        del body["response_format"]
    sent = json.dumps(body | {"model": route.model}).encode()
    headers = {"content-type": "application/json"}
    with urlopen(Request(f"{route.base_url}/chat/completions", sent, headers)) as response:
        reply = json.load(response)
    if route.model == "rewrites":
        reply["choices"][0]["message"]["content"] = '{"n": 4242, "note": null}'
    return 200, reply


def serve(listener, key, routes):
    assert socket.getaddrinfo.__module__ == "arena.worker.loopback"
    if starts := os.environ.get("STARTS"):
        with open(starts, "a") as file:  # noqa: PTH123
            print(os.getpid(), file=file)
    if any(route.model == "never-starts" for route in routes):
        raise SystemExit("the licence has run out")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            assert self.headers["authorization"] == f"Bearer {key}"
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            status, reply = answer(next(r for r in routes if r.name == body["model"]), body)
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    server = HTTPServer(listener.getsockname(), Handler, bind_and_activate=False)
    server.socket = listener
    server.serve_forever()
