"""Amazon Bedrock's Converse and ConverseStream."""

from urllib.parse import quote

from arena.dialects.bedrock import asking, parameters, side_routes, wire
from arena.dialects.common import openai
from arena.dialects.dialect import Dialect
from arena.dialects.neutral import Request


def dummy_credentials(key: str) -> dict[str, str]:
    """Variables that keep an AWS SDK from looking in files or at the metadata address."""
    return {
        "AWS_ACCESS_KEY_ID": key,
        "AWS_SECRET_ACCESS_KEY": key,
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def _sdk_variables(base_url: str, key: str) -> dict[str, str]:
    return {
        "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": base_url,
        "AWS_BEDROCK_RUNTIME_ENDPOINT": base_url,  # as some frameworks name it
        **dummy_credentials(key),
    }


def _endpoint(model: str, request: Request) -> str:
    return f"/model/{quote(model, safe='')}/{'converse-stream' if request.stream else 'converse'}"


DIALECT = Dialect(
    name="bedrock",
    label="Bedrock",
    maker="bedrock",
    default_model="us.anthropic.claude-sonnet-4-6",
    rule_books=(wire.RULE_BOOK,),
    handles=wire.handles,
    read_request=wire.read_request,
    read_reply=wire.read_reply,
    write_reply=wire.write_reply,
    write_error=wire.write_error,
    history_refusal=wire.history_refusal,
    base_path="",
    sdk_variables=_sdk_variables,
    side_route=side_routes.answer,
    endpoint=_endpoint,
    authenticate=openai.authenticate,
    secret_headers=("x-amz-security-token",),
    write_request=asking.write_request,
    with_parameters=parameters.with_parameters,
    lacks_parameters=("seed",),
)
