"""A live request's region and signature. botocore makes it, from AWS's usual credential chain."""

import os
import re
from functools import cache
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from arena.dialects.common import openai
from arena.dialects.dialect import Outgoing
from arena.errors import bad_input

_REGION_IN_HOST = re.compile(r"bedrock-runtime(?:-fips)?\.([a-z0-9-]+)\.")


def base_url() -> str:
    own = os.environ.get("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "").strip()
    return own or f"https://bedrock-runtime.{_region()}.amazonaws.com"


def authenticate(outgoing: Outgoing, key: str | None) -> dict[str, str]:
    if key:  # a Bedrock API key
        return openai.authenticate(outgoing, key)
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest

    named = _REGION_IN_HOST.search(urlsplit(outgoing.url).netloc)
    request = AWSRequest("POST", outgoing.url, dict(outgoing.headers), outgoing.body)
    frozen = credentials().get_frozen_credentials()  # renews those that are about to expire
    SigV4Auth(frozen, "bedrock", named[1] if named else _region()).add_auth(request)
    return {name.lower(): value for name, value in request.headers.items()}


def credentials() -> Any:
    if not find_spec("botocore"):
        fix = "install framework-arena[bedrock], or set AWS_BEARER_TOKEN_BEDROCK to an API key."
        raise bad_input("signing a request to Bedrock needs botocore", fix)
    from botocore.exceptions import BotoCoreError, ClientError

    fix = "set AWS_PROFILE, AWS_ACCESS_KEY_ID or AWS_BEARER_TOKEN_BEDROCK, or log in again."
    try:
        if found := _session().get_credentials():
            found.get_frozen_credentials()  # an expired login shows only now
            return found
    except (BotoCoreError, ClientError) as error:
        raise bad_input(f"the AWS credentials cannot be used: {error}", fix) from None
    raise bad_input("no AWS credentials were found", fix)


def _region() -> str:
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    if not region and find_spec("botocore"):
        profiles = _session().full_config["profiles"]
        region = profiles.get(_session().profile or "default", {}).get("region")
    if not region:
        raise bad_input("bedrock needs a region", "set AWS_REGION, as in AWS_REGION=us-east-1.")
    return region


@cache
def _session() -> Any:
    from botocore.session import Session

    return Session()
