"""Gives orders to the process that runs the project's code. Each language's `drive` takes them."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import msgspec

from arena.calls.listener import StepPlan, StepTraffic
from arena.calls.stage import Stage
from arena.calls.variables import Variables
from arena.dialects import DEFAULT_MODELS
from arena.model import RETURNED, Assumed, Call, Evidence, Json, Raised
from arena.processes.describer import Describer, NoAnswerError
from arena.project.languages.language import ProjectLanguage
from arena.project.sites import Site, StartPoint
from arena.run.application import Ran

MOST_REQUESTS = 60  # of one step with valid replies
GRACE = 5  # seconds for a step to end by itself, after its time is up

# For a control: a site, and the places of the tools that stay there. An output becomes trivial.
Swaps = Sequence[tuple[int, Sequence[int]]]


@dataclass(frozen=True)
class StepRun:
    """One run of a step."""

    step: int | None  # None where it cannot be run again
    traffic: StepTraffic
    ran: Ran
    assumed: frozenset[Assumed] = frozenset()  # by the stand-ins
    stopped: str = ""  # by arena: "time", "requests", "input" or "server"
    raised_by_the_project: bool = False  # and not by a library that it called

    @property
    def exception(self) -> Raised | None:
        return self.ran.whole.exception

    @property
    def was_unreadable(self) -> bool:
        """A request came that is not of its API's form, as far as arena knows that."""
        is_refused = any(each.status == 400 for each in self.ran.whole.exchanges)
        return is_refused and self.traffic.session.recorder.error is not None


class Driver:
    """The project's process. After an order raises `NoAnswerError`, the next gets a new one."""

    def __init__(
        self, stage: Stage, language: ProjectLanguage, seconds: float, *, may_run: bool
    ) -> None:
        """Without `may_run`, the project's modules are imported and nothing else of it is run."""
        self.stage, self.language, self.seconds, self.may_run = stage, language, seconds, may_run
        self.sent_at_import: set[int] = set()  # the sites whose requests an import has sent
        self.variables = Variables(stage.root, stage.variables)
        self.model = ""  # that stands in for a parameter which names one
        self._process: Describer | None = None
        self._loaded_for: object = None
        self._at_import = stage.listener.handed
        named = Counter(model for site in stage.scan.sites for model in site.models[:1])
        self._usual_model = max(named, key=named.__getitem__, default=DEFAULT_MODELS["openai-chat"])
        self.assumed: frozenset[Assumed] = frozenset()  # by an earlier step, for the later ones
        self.has_failed = False  # it hung or crashed, which may not happen again

    def close(self) -> None:
        if self._process:
            self._process.close()

    def prepare(
        self, site: Site, file: str, line: int = 0, *, shortcut: bool = False, swaps: Swaps = ()
    ) -> None:
        """Forgets the project's modules, unless they were loaded for the same package and way."""
        self.model = next(iter(site.models), self._usual_model)
        package = self.module(file)["package"]
        leads_to = [(site.file, site.line), (file, line)] if shortcut else []
        learned = self.variables.use_for(package)
        wanted = (package, leads_to, shortcut and site.id, swaps, learned)
        if wanted != self._loaded_for:
            self.order("forget", site=site.id, variables=learned, shortcut=leads_to, swaps=swaps)
            self._loaded_for, self._at_import, self.assumed = wanted, {}, frozenset()
        self.stage.listener.handed = dict(self._at_import)

    def forget(self) -> None:
        """Has the next `prepare` start afresh."""
        self._loaded_for = None

    def load(self, site: Site, start: StartPoint, seconds: float) -> tuple[StepRun, int]:
        """The import of the start's module, and the step that runs the start."""
        wanted = [each.parameter for each in site.subjects if each.parameter]
        where = asdict(start) | self.module(start.file)
        fields = {"start": where, "wanted": wanted, "seconds": seconds}
        attempt, step = self.attempt("load", StepPlan(site.id), **fields)
        self._at_import = dict(self.stage.listener.handed)
        self.sent_at_import |= set(attempt.traffic.requests)
        return attempt, step

    def run(self, step: int, plan: StepPlan, **limits: float) -> StepRun:
        return replace(self.attempt("run", plan, step=step, **limits)[0], step=step)

    def attempt(self, do: str, plan: StepPlan, **fields: Json) -> tuple[StepRun, Json]:
        """An order that runs the user's code, and the `step` in its answer."""
        limits = {"seconds": self.seconds, "most_requests": MOST_REQUESTS, "model": self.model}
        self.stage.listener.begin(plan)
        try:
            result = self.order(do, **limits | fields)
        finally:
            traffic = self.stage.listener.end()
        stopped = result.get("stopped", "")
        seconds = fields.get("seconds", self.seconds)
        self.has_failed |= stopped == "time" and seconds == self.seconds
        ran = Ran(traffic.session, _evidence(traffic, result, seconds))
        assumed = self.assumed | frozenset(result["assumed"])
        is_own = result.get("raised_by_the_project", False)
        return StepRun(None, traffic, ran, assumed, stopped, is_own), result.get("step")

    def order(self, do: str, **fields: Json) -> Json:
        if self._process is None:  # not sooner, since a language's tools may have to be installed
            stage, mark = self.stage, self.language.answer_mark
            command = stage.confined(self.language.driver_command(stage.project))
            seconds = self.seconds + GRACE
            self._process = Describer(command, seconds, stage.root, stage.variables, mark)
        try:
            return self._process.ask({"do": do, **fields})
        except NoAnswerError:
            self.has_failed, self._loaded_for = True, None
            raise

    def module(self, file: str) -> dict[str, Json]:
        """The fields by which the worker imports a file."""
        return self.language.module(self.stage.project, file)


def _evidence(traffic: StepTraffic, result: Json, seconds: float) -> Evidence:
    outputs = dict(result["printed"])
    if "returned" in result:
        outputs[RETURNED] = json.dumps(result["returned"], indent=0, ensure_ascii=False)
    exception = msgspec.convert(result.get("exception"), Raised | None)
    stopped = result.get("stopped")
    return replace(
        traffic.session.evidence(outputs),
        exception=exception,
        status=1 if exception else 0,
        hung=f"it was still running after {seconds:g} seconds" if stopped == "time" else None,
        capped=stopped == "requests",
        tool_runs=tuple(Call(each["tool"], each["arguments"]) for each in result["tool_runs"]),
    )
