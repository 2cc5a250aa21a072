"""The feature matrix's record for each entry. It has no time, path or port, so it is repeatable."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace

from arena.analysis.tally import Tally
from arena.dialects import BY_NAME, DEFAULT_DIALECTS, DEFAULT_MODELS
from arena.dialects.common.writing import tokens
from arena.dialects.neutral import Request
from arena.model import KEYLESS_RESPONDERS, USUAL_DIALECT, Entry, Trial
from arena.project.hosts import HOSTS
from arena.results import CONVERSATION_RULE, HARMS, STATE_OF_HARM, AnswerRow, Flaw, Row, WireRow
from arena.store import labels
from arena.store.matrix import Record
from arena.store.reader import Run

ANSWERS, ARGUMENTS, SCHEMAS = ARENAS = ("schema_violation", "tool_arguments", "wire_fidelity")
REPLAYING, ENFORCING = KEYLESS_RESPONDERS
UNKNOWN_MODEL = "llama3.1"  # as a compatible host would serve, and in no vendor's own list


def needed(trials: Iterable[Trial]) -> list[Trial]:
    """The matrix's trials, from those of every arena on both keyless providers."""
    kept = [t for t in trials if t.target.responder == REPLAYING or t.arena.id == ANSWERS]
    renamed = [
        replace(trial, target=replace(trial.target, model=UNKNOWN_MODEL))
        for trial in kept
        if trial.entry.recommended
        and (trial.arena.id, trial.target.responder) == (ANSWERS, REPLAYING)
    ]
    return kept + renamed


def on_hosts(trials: Iterable[Trial]) -> list[Trial]:
    """The recommended entries' trials on each dialect that is no default.

    They are each schema, and each fault once, against the host's rules.
    """

    def is_needed(trial: Trial) -> bool:
        if trial.arena.id == SCHEMAS:
            return trial.target.responder == REPLAYING
        is_enforced = (trial.arena.id, trial.target.responder) == (ANSWERS, ENFORCING)
        return is_enforced and trial.case.id != f"{trial.case.fault}_then_valid"

    return [
        replace(trial, target=replace(trial.target, dialect=host, model=DEFAULT_MODELS[host]))
        for trial in trials
        if trial.entry.recommended and trial.target.dialect == USUAL_DIALECT and is_needed(trial)
        for host in HOSTS
        if host in trial.entry.dialects
    ]


def dialect_of(record: Record) -> str:
    """The dialect on which the entry met the bad replies."""
    return str(record.get("dialect", USUAL_DIALECT))


def measure(run: Run) -> dict[str, Record]:
    order = {
        (a.id, case.id): index for a in run.arenas.values() for index, case in enumerate(a.cases)
    }
    rows: dict[str, list[Row]] = defaultdict(list)
    for row in sorted(run.rows(), key=lambda row: order[row["arena"], row["case"]]):
        rows[row["entry"]].append(row)
    return {name: _record(run, e, rows[name]) for name, e in run.entries.items() if rows[name]}


def _record(run: Run, entry: Entry, rows: Sequence[Row]) -> Record:
    dialect = entry.own_dialect
    answered = [row for row in rows if row["kind"] == "answer" and row["dialect"] == dialect]
    spoken = {row["dialect"] for row in rows} - {dialect}
    hosts = {host: _on_a_host(rows, host) for host in HOSTS if host in spoken}

    def of(arena: str, provider: str = REPLAYING) -> list[AnswerRow]:
        own = (row for row in answered if (row["arena"], row["provider"]) == (arena, provider))
        return [row for row in own if row["model"] != UNKNOWN_MODEL]

    answers, renamed = of(ANSWERS), [row for row in answered if row["model"] == UNKNOWN_MODEL]
    return {
        "framework": entry.framework,
        "version": run.version(entry.id),
        "release": run.release(entry.id),
        "caveat": run.caveat(entry.id),
        "configuration": entry.description,
        **({} if dialect == USUAL_DIALECT else {"dialect": dialect}),
        "control": entry.is_control,
        "left_to_caller": list(entry.supplies),
        **_declared(entry),
        **_answers(answers),
        "cost": _cost(run, answers),
        "enforced": _enforced(of(ANSWERS, ENFORCING)),
        "unknown_model": _answers(renamed) if renamed else None,
        "tools_given_as": entry.tools,
        "tool_arguments": _arguments(of(ARGUMENTS)),
        "schema_features": _features([row for row in rows if row["kind"] == "wire"]),
        "exceptions": dict(entry.exceptions),
        "notes": [asdict(note) | {"cases": list(note.cases)} for note in entry.notes],
        "failures": {
            row["case"]: labels.label(row)
            for row in answers
            if row["harm"] or row["outcome"] == "runaway"
        },
        "cells": _cells(run, answers),
        "by_fault": _by_fault(run, answers) if entry.recommended else {},
        **({"hosts": hosts} if hosts else {}),
    }


def _on_a_host(rows: Sequence[Row], dialect: str) -> Record:
    answers = [row for row in rows if row["kind"] == "answer" and row["dialect"] == dialect]
    valid = next(row for row in answers if row["case"] == "valid")
    schemas = [row for row in rows if row["kind"] == "wire"]
    return {
        "mechanism": valid["mechanism"],
        "strict": bool(valid["strict"]),
        "valid": valid["outcome"],
        "most_calls": max(row["calls"] for row in answers),
        "faults": len(Tally.of(answers).faults),
        **_enforced(answers),
        "schema_features": _features(schemas, [dialect])[dialect],
    }


def _declared(entry: Entry) -> Record:
    options = {**entry.options, **entry.model_options}
    chosen = {
        f"{name}={value!r}": "This entry is there to try it." for name, value in options.items()
    }
    return {
        "product": entry.product or entry.framework,
        "recommended": entry.recommended,
        "no_typed_output": entry.no_typed_output,
        "deprecated": entry.deprecated,
        "settings": chosen | dict(entry.settings),
    }


def _answers(rows: Sequence[AnswerRow]) -> Record:
    tally = Tally.of(rows)
    valid = next(row for row in rows if row["case"] == "valid")  # it offers no tool
    asked_again = [row["calls"] - valid["calls"] for row in rows if row["feedback"]]
    return {
        "tier": tally.tier,
        "faults": len(tally.faults),
        "harms": _harms(tally),
        "mechanism": valid["mechanism"],
        "strict": bool(valid["strict"]),
        "other_mechanisms": sorted({name for name, _ in tally.mechanisms} - {valid["mechanism"]}),
        "trials": tally.trials - tally.lost_in_class,
        "silent_failures": tally.silent,
        "false_rejections": tally.false_rejections,
        **{way: tally.handling[way] for way in ("validated", "repaired", "passed_through")},
        "reprompts": {
            "trials": tally.feedback.total(),
            "with_feedback": tally.feedback["told"],
            "most_extra_calls": max(asked_again, default=0),
        },
        "bounded": not (tally.outcomes["runaway"] or tally.outcomes["hung"]),
    }


def _cost(run: Run, rows: Sequence[AnswerRow]) -> Record:
    """The model calls and the tokens that it takes to get one valid answer."""
    valid = next(row for row in rows if row["case"] == "valid")
    read = BY_NAME[valid["dialect"]].read_request
    sent = (read(each.path, each.request) for each in run.evidence(valid).exchanges)
    return {"calls": valid["calls"], "tokens": round(tokens(sum(map(_characters, sent))), -1)}


def _characters(request: Request) -> int:
    """The length of what a model reads: the messages, and each schema as compact JSON."""
    texts = [message.text for message in request.messages]
    for _, schema in request.schemas:
        compact = json.dumps(schema.sent, separators=(",", ":"), ensure_ascii=False)
        texts += [schema.name, schema.description, compact]
    return sum(map(len, texts))


def _harms(tally: Tally) -> Record:
    """The faults that did each harm that occurred."""
    return {
        harm: [fault for fault, worst in tally.harm_by_fault.items() if worst == harm]
        for harm in HARMS
        if tally.harms[harm]
    }


def _cells(run: Run, rows: Sequence[AnswerRow]) -> Record:
    by_group: Record = defaultdict(dict)
    for row in rows:
        by_group[run.trial(row).case.group][row["case"]] = labels.coarse_state(row["state"])
    return dict(by_group)


def _by_fault(run: Run, rows: Sequence[AnswerRow]) -> Record:
    """A fault's worst harm, or else what became of its first case."""
    harms = Tally.of(rows).harm_by_fault
    by_group: Record = defaultdict(dict)
    for row in rows:
        harm = harms.get(row["fault"])
        shown = STATE_OF_HARM[harm] if harm else row["state"]
        by_group[run.trial(row).case.group].setdefault(row["fault"], shown)
    return dict(by_group)


def _enforced(rows: Sequence[AnswerRow]) -> Record:
    tally = Tally.of(rows)
    refused = tally.outcomes["provider_rejected"]
    return {"silent_failures": tally.silent, "refused": refused, "harms": _harms(tally)}


def _arguments(rows: Sequence[AnswerRow]) -> Record:
    """How many bad calls were checked: the tool's body got good arguments, or did not run."""
    faulty = [row for row in rows if row["first_reply"] == "invalid" and row["owner"] != "class"]
    reached = sum(row["silent_failure"] and row["value"] is not None for row in faulty)
    tally = Tally.of(rows)
    counts: Record = {"checked": len(faulty) - reached, "of": len(faulty)}
    if tally.rejects_everything:
        counts["stops_valid"] = True
    return counts | {"tier": tally.tier, "faults": len(tally.faults), "harms": _harms(tally)}


def _features(rows: Sequence[WireRow], dialects: Sequence[str] = DEFAULT_DIALECTS) -> Record:
    def kept(dialect: str, slot: str) -> Record | None:
        own = (row for row in rows if (row["dialect"], row["slot"]) == (dialect, slot))
        tested = {
            row["case"].removesuffix(f".{slot}"): row for row in own if row["kept"] is not None
        }
        unanswered = [name for name, row in tested.items() if row["state"] == "unanswered"]
        changed = [
            f"{name} {labels.label(row)}"
            for name, row in tested.items()
            if not row["kept"] and name not in unanswered
        ]
        count = sum(bool(row["kept"]) for row in tested.values())
        cell = {"kept": count, "of": len(tested), "changed": ", ".join(changed)}
        if unanswered:
            cell["unanswered"] = unanswered
        return cell | _one_cause(list(tested.values())) if tested else None

    return {d: {slot: kept(d, slot) for slot in ("output", "tool")} for d in dialects}


def _one_cause(rows: Sequence[WireRow]) -> Record:
    """The one keyword that costs a cell over a third of its schemas, if there is one."""
    causes = Counter(cause for row in rows for cause in _causes(row))
    for (verdict, keyword), count in causes.most_common(1):
        if count > len(rows) / 3:
            return {"one_cause": {"verdict": verdict, "keyword": keyword, "schemas": count}}
    return {}


def _causes(row: WireRow) -> list[tuple[str, str]]:
    """Each verdict and keyword that counts against the schema, once."""
    harms = row["harms"]
    found = (f for f in row["findings"] if f["verdict"] in harms and not f.get("minor"))
    return list(dict.fromkeys((finding["verdict"], _about(finding)) for finding in found))


def _about(finding: Flaw) -> str:
    if finding.get("rule") == CONVERSATION_RULE:
        return "a conversation that ends on the model's own turn, whatever the schema"
    return finding["keyword"]
