import pytest

from arena.runtimes.node.zod_text import ZodText

MAIN = """\
import { Address } from "./address";
const PREFIX = "SKU-"
// city: in a comment
export const Order = z.object({
  note: z.string().regex(/^[({'"]+$/).describe("city: in a text, {"),
  lines: z.array(z.object({
    note: z.string(),
    "unit-price": z.number().refine((n) => n % 25 === 0, "steps"),
  })),
  address: Address.optional(),
  sku: z.string().max(99).refine((text) => text.startsWith(PREFIX)),
})
export default z.object({ note: z.string() });
"""
ADDRESS = "export const Address = z.object({\n  city: z.string(),\n});\n"
TEXT = ZodText({"main.ts": MAIN, "address.ts": ADDRESS})


@pytest.mark.parametrize(
    ("name", "members", "place"),
    [
        ("Order", [], ("main.ts", 4)),
        ("Order", ["note"], ("main.ts", 5)),
        ("Order", ["lines", "note"], ("main.ts", 7)),
        ("Order", ["lines", "unit-price"], ("main.ts", 8)),
        ("Order", ["address", "city"], ("address.ts", 2)),
        ("Order", ["sku", "*"], ("main.ts", 11)),
        ("default", ["note"], ("main.ts", 13)),
        ("Absent", [], None),
    ],
)
def test_the_line_of_a_member(name, members, place):
    assert TEXT.locate(name, members) == place


def test_a_number_of_any_length_is_read_past():
    text = f"const N = z.number().refine(n => n > 5 && n < {'9' * 5000})"
    assert ZodText({"a.ts": text}).constants("N") == [5]


def test_constants_are_those_of_refinements():
    assert TEXT.constants("Order") == [25, 0, "steps", "SKU-"]
