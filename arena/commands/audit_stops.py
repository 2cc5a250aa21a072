"""Why an audit cannot go on after its run with valid replies, and what to do about it."""

import fnmatch
from collections.abc import Collection, Sequence

from arena import scorer
from arena.errors import StoppedError, bad_input, suggest
from arena.escaping import for_shell, one_line
from arena.generate.places import Places
from arena.model import HTTP_STATUS, LOG, STDERR, STDOUT, Evidence
from arena.providers.lookup import serves_models
from arena.run import watch
from arena.run.application import Application, Ran, Session
from arena.run.resident import stopped

NEEDS_A_SERVER = "If it needs a database or another server, add --allow-host HOST:PORT."


def check_valid_runs(
    app: Application, runs: Sequence[Ran], places: Places, *, has_examples: bool
) -> None:
    """Raises unless the audit can go on. A test that fails costs only its own places."""
    for valid in runs:
        _check_it_was_heard(valid.session, valid.whole)
    _check_tool_names(app, places)
    for valid in runs:
        if why := valid.session.model.stuck:
            raise _stopped(f"the simulated model could not answer: {why}", _to_go_on(why, places))
    if has_examples:
        _check_examples(places, {name for valid in runs for name in valid.session.places})
    for seen in (valid.whole for valid in runs):
        if why := seen.error or seen.unsupported:
            raise _stopped(why, "audit a command that does without that request.", seen)
        if not app.is_pytest:
            _check_it_ends_well(seen, has_places=bool(list(places)))
        for name in (name for name, text in seen.outputs.items() if watch.was_cut(text)):
            what = (
                f"{name} has over {watch.MOST_KEPT >> 20} MB of unlike lines, too many to compare"
            )
            raise _stopped(what, "have the command write less there, as with a higher log level.")
    if not list(places):
        what = "the command asked a model for prose alone, so there is nothing to break"
        raise _stopped(what, "audit a command that reaches a call for structured output.")


def why_no_yardstick(valid: Evidence) -> str | None:
    """How the run with valid replies failed, so that no other can be compared with it."""
    if valid.hung:
        return valid.hung
    if valid.capped:
        return "it never stops asking"
    if (failure := _failure(valid)) and valid.unserved:
        return f"it fails with {failure}, and the provider does not serve {valid.unserved[-1]}"
    return failure and f"it fails with {failure}: give a reply that passes its checks as an example"


def _failure(valid: Evidence) -> str | None:
    *_, last = "200", *valid.outputs.get(HTTP_STATUS, "").split()
    if int(last) >= 400:
        return f"HTTP {last}"
    return f"status {valid.status}" if valid.status else None


def _check_it_was_heard(session: Session, seen: Evidence) -> None:
    if unheard := ", ".join(session.gate.unheard):
        what = f"a client connected to {unheard}, and sent no request that arena could read"
        fix = (
            "let it trust the certificates in the file that SSL_CERT_FILE names, and speak "
            "HTTP/1.1. Or give it the address in a variable such as OPENAI_BASE_URL."
        )
        raise _stopped(what, fix, seen)
    if not seen.exchanges:
        raise no_request(session, seen)


def _check_it_ends_well(seen: Evidence, *, has_places: bool) -> None:
    if seen.hung:
        fix = "audit a command that ends by itself, or raise --timeout. A service takes --server."
        raise _stopped(f"with valid replies, {seen.hung}", fix, seen)
    if seen.unserved and has_places:  # whose schemas can still be judged
        return
    if seen.capped or _failure(seen):
        ending = "never stops asking" if seen.capped else f"fails with {_failure(seen)}"
        fix = "if it checks more than its schema says, give a reply that passes with --example."
        if seen.unserved:
            fix = f"audit a command that does without {seen.unserved[-1]}, which is not served."
        elif seen.blocked:
            fix += f" It was refused {', '.join(seen.blocked)}: see --allow-host."
        else:
            fix += f" {NEEDS_A_SERVER}"
        raise _stopped(f"the command {ending} on valid replies", fix, seen)


def no_test_asks(last: Evidence) -> StoppedError:
    fix = "choose tests that reach the real client. One that mocks it asks no model."
    if last.blocked:
        fix += f" They were refused {', '.join(last.blocked)}: see --allow-host."
    return _stopped("no test asked a model for structured output", fix)


def no_request(session: Session, seen: Evidence) -> StoppedError:
    causes = [
        "Its client has a fixed address, and ignores the proxy variables.",
        "It loads a .env file over its environment, as load_dotenv(override=True) does.",
        "It ended, or waited for input, before the call. --stdin FILE gives it some.",
        "It took the reply from a cache, or it runs in a container, which gets no variables.",
        NEEDS_A_SERVER,
    ]
    if seen.hung:
        causes.insert(0, "It is a server, or slow to start. Use --server, or raise --timeout.")
    if refused := seen.blocked or list(session.gate.refused):
        tried = f"It tried {', '.join(refused)} instead, and was refused."
        if any(map(serves_models, (each.partition("/")[0] for each in refused))):
            causes.insert(0, f"{tried} The simulated model does not speak that API.")
        else:
            where = '`hosts` in [tool.arena], or in the "arena" of package.json'
            causes.insert(0, f"{tried} A model of your own goes under {where}.")
    if _failure(seen) and not any(serves_models(each.partition("/")[0]) for each in refused):
        causes.insert(0, "It failed before the call, as its last output may show.")
    if unserved := session.recorder.unserved:
        causes.insert(0, f"It asked for {unserved[-1]}, which the local provider does not serve.")
    ending = seen.hung or f"it ended with {_failure(seen) or 'status 0'}"
    fix = "".join(["look for one of these causes.", *(f"\n  - {cause}" for cause in causes)])
    return _stopped(f"no model request was seen: {ending}", fix, seen)


def _to_go_on(why: str, places: Places) -> str:
    """The flag to add. A framework puts the tool for the answer after the application's own."""
    named = why.replace(",", " ").split()
    tools = [p.ask.name for p in places if p.ask.slot == "tool" and p.ask.name in named]
    if not tools:
        return "give a valid value with --example."
    return (
        f"if {tools[-1]} only takes the answer, add {for_shell('--output-tool', tools[-1])}. "
        f"To let its real code run, add {for_shell('--call-tool', tools[-1])}."
    )


def _check_tool_names(app: Application, places: Places) -> None:
    offered = dict.fromkeys(place.ask.name for place in places if place.ask.channel.tool)
    for flag, names in (("--call-tool", app.call_tools), ("--output-tool", app.output_tools)):
        for name in (name for name in names if not fnmatch.filter(offered, name)):
            raise bad_input(f'{flag}: no request offers a tool "{name}"', suggest(name, offered))


def _check_examples(places: Places, names: Collection[str]) -> None:
    answered = [place for place in places if place.name in names and place.schema]
    for example in places.examples:
        if not any(place.valid is example for place in answered):
            misfits = (
                f"{place.name}: {mismatch.message}"
                for place in answered
                for mismatch in scorer.mismatches(place.schema or {}, example)[:1]
            )
            why = one_line("; ".join(misfits), 400) or "no schema is left for it"
            raise bad_input(
                f"an --example was not used: {why}", "give one for each schema at most."
            )


def _stopped(what: str, fix: str, seen: Evidence | None = None) -> StoppedError:
    outputs = seen.outputs if seen else {}
    if LOG in outputs:
        return stopped(what, fix, outputs[LOG] + outputs.get(STDOUT, ""))
    return stopped(what, fix, outputs.get(STDERR) or outputs.get(STDOUT) or "")
