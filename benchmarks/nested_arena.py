"""An arena on a nested schema: 48 different valid orders, each answered in one call."""

import json
from pathlib import Path

CASES = 48
PROMPT = "Describe the Eiffel Tower."  # as in the peers' scripts


def _record(**members: object) -> dict[str, object]:
    closed = {"required": list(members), "additionalProperties": False}
    return {"type": "object", "properties": members, **closed}


TEXT = {"type": "string", "description": "As it is printed on the order."}
SCHEMA = _record(
    id={"type": "string", "pattern": "^O-[0-9]+$"},
    status={"enum": ["open", "paid", "shipped"]},
    customer=_record(name=TEXT, address={"$ref": "#/$defs/Address"}),
    ship_to={"anyOf": [{"$ref": "#/$defs/Address"}, {"type": "null"}]},
    lines={"type": "array", "items": {"$ref": "#/$defs/Line"}, "minItems": 1},
) | {
    "$defs": {
        "Address": _record(street=TEXT, city=TEXT, country=TEXT),
        "Money": _record(amount={"type": "number", "minimum": 0}, currency=TEXT),
        "Line": _record(
            sku=TEXT,
            count={"type": "integer", "minimum": 1},
            price={"$ref": "#/$defs/Money"},
            tags={"type": "array", "items": TEXT},
        ),
    }
}


def _order(number: int) -> dict[str, object]:
    address = {"street": f"{number} Quai Branly", "city": "Paris", "country": "FR"}
    price = {"amount": number + 0.5, "currency": "EUR"}
    return {
        "id": f"O-{number}",
        "status": "paid",
        "customer": {"name": "Ada Marsh", "address": address},
        "ship_to": address if number % 2 else None,
        "lines": [
            {"sku": f"T-{line}", "count": line, "price": price, "tags": ["ticket", "summit"]}
            for line in range(1, 2 + number % 5)
        ],
    }


REPLIES = [json.dumps(_order(number)) for number in range(CASES)]


def write(folder: Path) -> Path:
    """Writes arena.toml and schema.json there, and returns the folder."""
    head = f'id = "nested"\nkind = "answer"\nprompt = "{PROMPT}"\nschema = "schema.json"\n'
    cases = (f"[[cases]]\nid = 'o{n}'\nreplies = ['{reply}']\n" for n, reply in enumerate(REPLIES))
    (folder / "arena.toml").write_text(head + "".join(cases), encoding="utf-8")
    (folder / "schema.json").write_text(json.dumps(SCHEMA), encoding="utf-8")
    return folder
