"""What `arena lint` says: its findings, then a table of verdicts."""

from collections.abc import Iterator, Sequence

from arena.analysis.lint import Linted
from arena.engines import ENGINES
from arena.findings.lint import Lint
from arena.findings.since import SinceBaseline
from arena.report import since
from arena.report.document import Block, Document, Heading, Paragraph
from arena.report.findings import compared_with_source, counted, tone
from arena.report.lint import findings, tables
from arena.report.lint.titles import how_sent, notes, title
from arena.report.words import count
from arena.schema.rules.catalogue import is_strict

_AS_LISTED = (
    "An MCP tool is judged as it is listed. Clients rewrite it for a strict mode and for Gemini's "
    "OpenAPI subset: arena check shows what they send."
)


def document(lint: Lint, changes: SinceBaseline | None = None, *, full: bool = False) -> Document:
    """The report. With several schemas, what is uncertain or only advice waits for `full`."""
    results = lint.results
    is_one = len(results) == 1
    heading = title(results[0]) if is_one else f"{len(results)} schemas, {how_sent(results)}"
    grouped = findings.grouped([each for each in lint.findings if not each.is_known])
    if full:
        grouped += findings.grouped([each for each in lint.findings if each.is_known])
    shown = [group for group in grouped if full or is_one or not findings.is_minor(group[0])]
    blocks: Document = [Heading(heading), *notes(results)]
    blocks += (findings.block(group, full=full) for group in shown)
    blocks += [tables.of_one(results[0])] if is_one else tables.of_many(results, full=full)
    blocks += _assumed(lint, full)
    closing = " ".join(_grounds(results))
    if hidden := len(grouped) - len(shown):
        closing += f" --full shows {count(hidden, 'more note')}, and each schema's row."
    if lint.ignored:
        closing += f" Your settings ignore {count(len(lint.ignored), 'finding')}."
    blocks.append(Paragraph(closing, "muted"))
    if changes:
        blocks += since.blocks(changes, full=full)
        if changes.gate.known is not None:
            blocks.append(Paragraph(counted(lint.findings, full=True), tone(lint.findings)))
    return blocks


def _grounds(results: Sequence[Linted]) -> Iterator[str]:
    yield from compared_with_source([each.named for each in results if each.named.mcp])
    measured = [each for result in results for each in result.measured]
    for release in dict.fromkeys(each.release for each in measured):
        own = [each for each in measured if each.release == release]
        valid, stopped = sum(each.valid for each in own), sum(len(each.stopped) for each in own)
        yield (
            f"Measured in {release}, which let {count(valid, 'valid value')} through "
            f"and stopped {count(stopped, 'violation')}."
        )
    if set(results[0].providers) - set(ENGINES):
        start = "The rest is from" if measured else "From"
        yield f"{start} recorded answers, vendors' docs and bug reports; no provider was called."
        if any(result.named.mcp for result in results):
            yield _AS_LISTED
        elif not all(_is_strict(result) for result in results):
            yield "Without --strict, an accepted schema is mostly not enforced."


def _is_strict(result: Linted) -> bool:
    books = (provider for provider in result.providers if provider not in ENGINES)
    return all(is_strict(book, result.strict, result.slot) for book in books)


def _assumed(lint: Lint, full: bool) -> Iterator[Block]:
    assumed = [result for result in lint.results if result.if_strict_output is not None]
    if not assumed:
        return
    subject = "The class" if len(assumed) == 1 else "Each class"
    said = f"{subject} was taken to be a tool's input, as --slot was not given."
    refusals = findings.grouped(lint.if_strict_output)
    if not any(result.if_strict_output for result in assumed):
        yield Paragraph(f"{said} As a strict output format, no provider would refuse it.")
        return
    if not refusals:  # each is ignored
        return
    yield Paragraph(
        f"{said} Sent unchanged as a strict output format (--slot output --strict), it would be "
        "refused as follows. Many frameworks rewrite it first: arena check shows what they send."
    )
    yield from (findings.block(group, full=full, level="as strict output") for group in refusals)
