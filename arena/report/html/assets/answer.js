// The opening: which entries fail, and on what.

const RANKED = 6;
const FAULTS_NAMED = 7;

const WORDING = {
  answer: {
    counts: (trial) => trial.state === "silent",
    some: (count) => (count === 1 ? "fails silently" : "fail silently"),
    none: "fails silently",
    lede: "They raise nothing, yet hand over a value that is missing, invalid or invented.",
    clean: "No silent failure",
    soFar: "No silent failure in the part that ran",
    column: "silent",
  },
  wire: {
    counts: (trial) => STATES[trial.state].fails,
    some: (count) => (count === 1 ? "loses a schema on the way" : "lose schemas on the way"),
    none: "loses a schema on the way",
    lede: "What they send means something else, or the provider refuses it or ignores a part.",
    clean: "Every schema arrives",
    soFar: "No schema lost in the part that ran",
    column: "lost",
  },
  tool_call: { counts: () => false }, // no count pools the cases, so nothing invites a ranking
  audit: { counts: () => false }, // its findings open the page
};

const failuresOf = (view, row) => row.findings.filter(WORDING[view.arena.kind].counts);
const isWhole = (row) => !data.lacksTrials && row.findings.every((trial) => trial.state !== "error");
const breakable = (name) => name.split(/(?=_)/).map((piece) => [piece, h("wbr")]);
const nameOf = (row) => [breakable(row.entry.id), row.byCaller && " †", row.where && h("small", {}, ` ${row.where}`)];

function drawAnswer(view) {
  const words = WORDING[view.arena.kind];
  const judged = view.rows.filter((row) => row.findings.some((trial) => trial.state !== "error"));
  const typed = judged.filter((row) => !row.isControl);
  const ranked = (typed.length ? typed : judged).map((row) => ({ row, failures: failuresOf(view, row) }));
  const failing = ranked.filter(({ failures }) => failures.length);
  failing.sort((one, other) => other.failures.length - one.failures.length);
  fill($("#ranking"), words.lede && !data.hasHeadline && ranking(view, failing, ranked));
  if (data.hasHeadline) return;

  const [count, total] = [failing, ranked].map((own) => distinct(own.map(({ row }) => row.entry)).length);
  const kind = view.arena.ranksControls ? "" : typed.length ? "typed " : "control ";
  const entries = plural(total, `${kind}entry`, `${kind}entries`);
  fill($("#subject"), words.lede ? view.arena.title : view.arena.id);
  fill($("#lede"), words.lede ? count > 0 && [words.lede, spread(failing, ranked)] : view.arena.description);
  if (!words.lede) fill($("h1"), view.arena.title);
  else if (!total) fill($("h1"), "No entry has a result here");
  else if (!count && !view.rows.every(isWhole)) fill($("h1"), "No verdict: only a part of this run has results");
  else if (!count) fill($("h1"), total > 1 ? `None of ${entries} ${words.none}` : words.clean);
  else if (count === total && total > 2) fill($("h1"), h("em", {}, "All"), ` ${entries} ${words.some(count)}`);
  else fill($("h1"), h("em", {}, count), ` of ${entries} ${words.some(count)}`);
  const origins = groupBy(view.arena.charts ? [] : view.targets, (target) => target.about); // a chart says its own
  fill($("#origin"), [...origins].map(([about, targets]) => originOf(about, targets)));
}

/** Where all fail, the headline alone would hide how far apart they are. */
function spread(failing, ranked) {
  const [most, fewest] = [failing[0], failing.at(-1)].map(({ failures }) => failures.length);
  if (failing.length < ranked.length || most === fewest) return "";
  const best = failing.filter(({ failures }) => failures.length === fewest).map(({ row }) => row.id);
  const named = best.length > 2 ? plural(best.length, "entry", "entries") : best.join(" and ");
  return ` That happens in as few as ${plural(fewest, "trial")} (${named}), and in as many as ${most}.`;
}

function originOf(about, targets) {
  const named = targets.length === 1 ? targets[0].label : plural(targets.length, "target");
  return h("span", {}, h("b.tag", {}, targets[0].origin), ` ${named}. ${about}`);
}

function ranking(view, failing, ranked) {
  const lines = failing.map(({ row, failures }) => rankedLine(view, row, failures));
  const shown = lines.length > RANKED + 1 ? RANKED : lines.length;
  const clean = ranked.filter(({ failures }) => !failures.length).map(({ row }) => row);
  const [whole, partial] = [clean.filter(isWhole), clean.filter((row) => !isWhole(row))];
  const words = WORDING[view.arena.kind];
  const rest = h("ol", {}, lines.slice(shown));
  return [
    shown > 0 && h("ol", {}, lines.slice(0, shown)),
    lines.length > shown && h("details", {}, h("summary", {}, `${lines.length - shown} more`), rest),
    whole.length > 0 && h("p.clean", {}, h("b", {}, `✓ ${words.clean}`), whole.map(cleanEntry)),
    partial.length > 0 && h("p.clean.partial", {}, h("b", {}, `No verdict. ${words.soFar}`), partial.map(cleanEntry)),
  ];
}

/** An entry that rejects everything has no silent failure either, so its other failures are said. */
function cleanEntry(row) {
  const others = groupBy(row.findings.filter(({ state }) => STATES[state].fails), ({ state }) => state);
  const but = [...others].map(([state, own]) => `${own.length}× ${STATES[state].label}`);
  return h("span", {}, nameOf(row), but.length > 0 && h("small", {}, ` but ${but.join(", ")}`));
}

function rankedLine(view, row, failures) {
  const failed = groupBy(failures, (trial) => trial.case);
  const cases = view.cases.filter((each) => failed.has(each.id));
  const faults = [...groupBy(cases, (each) => each.fault)];
  const counted = row.findings.filter((trial) => trial.state !== "error").length;
  const bar = h("i");
  bar.style.width = `${(100 * failures.length) / counted}%`;
  const links = faults
    .slice(0, FAULTS_NAMED)
    .map(([fault, [each]]) => h("a", { href: linkTo(failed.get(each.id)[0]), title: each.title }, spaced(fault)));
  return h(
    "li",
    {},
    h("span.who", {}, h("b", {}, nameOf(row)), h("small", {}, row.entry.description)),
    h("span.meter", { "aria-hidden": "true" }, bar),
    h("span.count", {}, h("b", {}, failures.length), h("small", {}, ` of ${counted}`)),
    h("span.faults", {}, links, faults.length > FAULTS_NAMED && h("small", {}, `+${faults.length - FAULTS_NAMED} more`)),
  );
}
