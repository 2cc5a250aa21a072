// The calls, best first: in the matrix's tiers for bad replies, and by what they keep for schemas.

const LINES_SHOWN = 6; // of each group, or more if that many frameworks have their first call there
const FAULTS_SHOWN = 7; // of each line
const HARMS_WORST_FIRST = Object.keys(data.harms);

const [LOUD, UNRANKED] = [data.tiers.loud, data.tiers.unranked];
const NO_VERDICT = { word: "No verdict", meaning: "Nothing went wrong in the part that ran." };
const BY_SCHEMAS_KEPT = {};
const GROUPS = [BY_SCHEMAS_KEPT, NO_VERDICT, ...Object.values(data.tiers)];

const isWhole = (row) => !data.lacksTrials && row.findings.every((trial) => trial.state !== "error");

/** Controls are ranked only where there is nothing else. */
function standingsOf(view) {
  const judged = view.rows.filter((row) => row.findings.some((trial) => trial.state !== "error"));
  const typed = judged.filter((row) => !row.isControl);
  return bestFirst(view, typed.length ? typed : judged);
}

function bestFirst(view, rows) {
  const standings = rows.map((row) => (view.arena.kind === "wire" ? ofSchemas(view, row) : ofReplies(row)));
  return standings.sort(
    (one, other) =>
      GROUPS.indexOf(one.group) - GROUPS.indexOf(other.group) ||
      other.kept - one.kept ||
      one.tested - other.tested ||
      other.row.entry.recommended - one.row.entry.recommended ||
      one.row.entry.product.localeCompare(other.row.entry.product),
  );
}

function ofReplies(row) {
  const tier = data.tiers[targetOf(row.findings[0]).tiers[row.entry.id]];
  const isFlawed = tier !== LOUD && tier !== UNRANKED;
  return { row, isFlawed, group: isFlawed || isWhole(row) ? tier : NO_VERDICT };
}

function ofSchemas(view, row) {
  const tested = row.findings.filter((trial) => trial.kept !== null);
  const lost = tested.filter((trial) => !trial.kept);
  const group = lost.length || isWhole(row) ? BY_SCHEMAS_KEPT : NO_VERDICT;
  const counts = { kept: tested.length - lost.length, tested: tested.length };
  return { row, lost, ...counts, isFlawed: lost.length > 0, group: tested.length ? group : UNRANKED };
}

function rankingOf(view, standings) {
  return [...groupBy(standings, ({ group }) => group)].map(([group, own]) => {
    const lines = own.map((standing) => h("li", {}, whoOf(standing.row), standing.lost ? keptOf(view, standing) : harmsOf(view, standing.row)));
    const least = Math.max(LINES_SHOWN, own.filter(({ row }) => row.entry.recommended).length);
    const shown = lines.length > least + 1 ? least : lines.length;
    const meaning = view.arena.kind === "wire" && group === UNRANKED ? "No schema was tested." : group.meaning;
    return [
      group.word && h(group === LOUD ? "h3.good" : "h3", {}, group.word, h("small", {}, ` ${meaning}`)),
      h("ol", {}, lines.slice(0, shown)),
      lines.length > shown && fold(`ranking ${group.word}`, `${lines.length - shown} more`, h("ol", {}, lines.slice(shown))),
    ];
  });
}

function whoOf(row) {
  const aside = [row.entry.id, row.where, row.isControl && "asks in the prompt alone", row.byCaller && "your own code does a part"];
  return h("span.who", {}, h("b", {}, row.entry.product), h("span", {}, breakable(callOf(row.entry))), h("small", {}, aside.filter(Boolean).join(" · ")));
}

function keptOf(view, { lost, kept, tested }) {
  const bar = h("i");
  bar.style.width = `${(100 * kept) / (tested || 1)}%`;
  const meter = h("span.meter", { "aria-hidden": "true" }, bar);
  return h(
    "span.harms",
    {},
    tested > 0 && h("span.faults", {}, meter, h("span.count", {}, "Keeps ", h("b", {}, kept), ` of ${tested}`)),
    lost.length > 0 && faultsOf(view, "Loses", lost),
  );
}

/** A fault is named once, under its worst harm. */
function harmsOf(view, row) {
  const harmed = row.findings.filter((trial) => trial.harm);
  harmed.sort((one, other) => HARMS_WORST_FIRST.indexOf(one.harm) - HARMS_WORST_FIRST.indexOf(other.harm));
  const worst = [...groupBy(harmed, (trial) => caseOf(trial).fault).values()].map(([trial]) => trial);
  return h("span.harms", {}, [...groupBy(worst, (trial) => trial.harm)].map(([harm, own]) => faultsOf(view, data.harms[harm], own)));
}

function faultsOf(view, words, failures) {
  const links = view.cases
    .map((each) => failures.find((trial) => trial.case === each.id))
    .filter(Boolean)
    .map((trial) => h("a", { href: linkTo(trial), title: caseOf(trial).title }, spaced(caseOf(trial).fault)));
  const rest = links.slice(FAULTS_SHOWN);
  function onclick({ target }) {
    target.replaceWith(...rest);
    rest[0].focus();
  }
  const more = rest.length > 0 && h("button", { type: "button", onclick }, `+${rest.length} more`);
  return h("span.faults", {}, h("small", {}, `${words}:`), links.slice(0, FAULTS_SHOWN), more);
}
