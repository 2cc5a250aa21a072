"""The few providers whose address or sign-in takes code, and so cannot be said in TOML."""

from arena.providers.access import azure, bedrock, ollama, vertex
from arena.providers.provider import Access

ACCESS = {
    "azure": Access(find_url=azure.base_url, authenticate=azure.authenticate),
    "bedrock": Access(
        find_url=bedrock.base_url,
        authenticate=bedrock.authenticate,
        check_without_key=bedrock.credentials,
    ),
    "ollama": Access(find_url=ollama.base_url),
    "vertex": Access(
        find_url=vertex.base_url, authenticate=vertex.authenticate, endpoint=vertex.endpoint
    ),
}
