"""An excerpt of a user's TypeScript is whole, or there is none and the script holds the files."""

import pytest

from arena.repro.zod import excerpt

ZOD = 'import { z } from "zod";\n'


def excerpt_of(source, folder, beside=""):
    (folder / "schemas.ts").write_text(ZOD + source)
    return excerpt(folder / "schemas.ts", "P", beside, ["task"])


def test_it_has_what_the_object_mentions_and_repeats_no_import(tmp_path):
    source = "const N = z.number();\nconst other = 1;\nexport const P = z.object({ other: N });"
    wanted = "const N = z.number();\nconst P = z.object({ other: N });"
    assert excerpt_of(source, tmp_path) == ZOD + wanted
    assert excerpt_of(source, tmp_path, beside=ZOD) == wanted


@pytest.mark.parametrize(
    "source",
    [
        "const A = z.string(), B = z.number();\nexport const P = z.object({ n: B });",
        "const { object } = z;\nexport const P = object({});",
        "export const P = z.object({}).describe(`One line,\nand one at the margin.`);",
        "const Q = z.object({});\nexport { Q as P };",
        "const task = z.string();\nexport const P = z.object({ n: task });",
        "const model = z.string();\nexport const P = z.object({ model });",
    ],
)
def test_it_does_not_guess(source, tmp_path):
    assert excerpt_of(source, tmp_path, beside="async function model() {}") is None
