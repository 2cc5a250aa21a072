import json
import os
from pathlib import Path

# The model's prefix, and what LiteLLM expects at the end of the base URL.
PROVIDERS = {
    "openai-chat": ("openai", ""),
    "openai-responses": ("openai/responses", ""),
    "anthropic": ("anthropic", ""),
    "gemini": ("gemini", "/v1beta"),
    "bedrock": ("bedrock", ""),
    "ollama": ("ollama_chat", ""),
}


def deployment(route):
    prefix, version = PROVIDERS[route.dialect]
    return {
        "model_name": route.name,
        "litellm_params": {
            "model": f"{prefix}/{route.model}",
            "api_base": route.base_url + version,
            "api_key": route.api_key,
        },
    }


def serve(listener, key, routes):
    config = {
        "model_list": [deployment(route) for route in routes],
        "general_settings": {"master_key": key},
        # One trial's failure must not take the model away from the next.
        "router_settings": {"disable_cooldowns": True},
    }
    Path("config.yaml").write_text(json.dumps(config))
    os.environ["CONFIG_FILE_PATH"] = "config.yaml"

    import uvicorn

    # The `litellm` command runs this app on uvloop, whose sockets the loopback guard cannot see.
    app = uvicorn.Config("litellm.proxy.proxy_server:app", loop="asyncio", access_log=False)
    uvicorn.Server(app).run(sockets=[listener])
