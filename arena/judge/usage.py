"""What a live trial cost."""

from contextlib import suppress

from arena import dialects
from arena.dialects.neutral import MalformedError
from arena.model import Evidence, Trial
from arena.results import Usage


def usage(trial: Trial, seen: Evidence) -> Usage:
    """Tokens as the endpoint counted them, and the seconds that each whole reply took."""
    dialect = dialects.BY_NAME[trial.target.dialect]
    served = [x for x in seen.exchanges if x.status == 200 and not (x.local or x.retry)]
    replies = []
    for exchange in served:
        with suppress(MalformedError):  # an error in band
            replies.append(dialect.read_reply(exchange.reply))
    return {
        "requests": sum(not exchange.local for exchange in seen.exchanges),
        "input_tokens": sum(reply.input_tokens for reply in replies),
        "output_tokens": sum(reply.output_tokens for reply in replies),
        "latencies": [exchange.seconds for exchange in served],
    }
