// The heat map: a row for each entry, with its framework's others, and a column for each case.

const markOf = (state) =>
  h(`span.mark.c-${STATES[state].colour}`, { "aria-hidden": "true" }, STATES[state].mark);

function drawHeatMap(view) {
  const used = new Set(view.rows.flatMap((row) => [...row.cells.values()].map((own) => worstOf(own).state)));
  const key = (state) => h("li", { title: STATES[state].meaning }, markOf(state), STATES[state].word);
  fill($("#legend"), WORST_FIRST.filter((state) => used.has(state)).map(key));
  fill($("#guide"), guideTo(view));
  if (!view.rows.length) return fill($("#grid"), h("p.empty", {}, "No entry fits these filters."));

  const starts = new Set(runsOf(view.cases, (each) => each.group).map(([first]) => first));
  const ordered = WORDING[view.arena.kind].lede ? rowsBestFirst(view) : view.rows;
  const bodies = [...groupBy(ordered, (row) => row.entry.product)].map(([product, rows]) => {
    const versions = distinct(rows.map((row) => row.entry.version.split(" ").at(-1))).join(", ");
    const title = h("th", { scope: "rowgroup" }, product, h("small", {}, ` ${versions}`));
    const lines = rows.map((row) => lineOf(view, row, starts));
    return h("tbody", {}, h("tr.framework", {}, title, h("td", { colspan: view.cases.length + 1 })), lines);
  });
  const table = h("table", { onkeydown: moveFocus, onfocusin: keepFocusable }, headOf(view, starts), bodies);
  $("#grid").style.setProperty("--columns", view.cases.length);
  fill($("#grid"), table);
  table.querySelector("a")?.setAttribute("tabindex", 0);
  sayIfItScrolls();
}

/** Controls come last, so that a framework stands where its best call does. */
function rowsBestFirst(view) {
  const sorted = (isControl) => bestFirst(view, view.rows.filter((row) => row.isControl === isControl));
  return [...sorted(false), ...sorted(true)].map(({ row }) => row);
}

function sayIfItScrolls() {
  $("#scrolls").hidden = $("#grid").scrollWidth <= $("#grid").clientWidth;
}

addEventListener("resize", sayIfItScrolls);

function guideTo({ cases, rows }) {
  const sentences = [
    "Open a cell for its evidence. Arrow keys move between cells.",
    cases.some((each, at) => each.fault === cases[at + 1]?.fault) &&
      "In a pair of cells, the model errs once and then answers well (left), or errs for ever (right).",
    rows.some((row) => [...row.cells.values()].some(isMixed)) && "A number says how many of a cell's repeats failed.",
  ];
  return sentences.filter(Boolean).join(" ");
}

function headOf(view, starts) {
  const spanning = (own, ...content) =>
    h(starts.has(own[0]) ? "th.start" : "th", { scope: "col", colspan: own.length }, content);
  const groups = runsOf(view.cases, (each) => each.group).map((own) =>
    spanning(own, h("div", { title: own[0].group }, spaced(own[0].group))),
  );
  const faults = runsOf(view.cases, (each) => `${each.group} ${each.fault}`).map((own) =>
    spanning(own, h("span", { title: own[0].title }, spaced(own[0].fault))),
  );
  const named = ["call", WORDING[view.arena.kind].column];
  return h(
    "thead",
    {},
    h("tr.groups", {}, named.map((name, at) => h(`th.side${at}`, { scope: "col", rowspan: 2 }, h("span", {}, name))), groups),
    h("tr.names", {}, faults),
  );
}

function lineOf(view, row, starts) {
  const failures = failuresOf(view, row).length;
  const about = [callOf(row.entry), `Entry: ${row.entry.id}`, row.asksBy && `Asks by: ${row.asksBy}`];
  const aside = [row.where, row.isControl && "prompt only", row.byCaller && "your own code does a part"].filter(Boolean).join(" · ");
  const cell = (each) => h(starts.has(each) ? "td.start" : "td", {}, cellOf(row, each));
  return h(
    row.isControl ? "tr.control" : "tr",
    { "data-entry": row.entry.id },
    h("th.side0", { scope: "row", title: about.filter(Boolean).join("\n") }, breakable(callOf(row.entry)), aside && h("small", {}, ` ${aside}`)),
    h(failures ? "td.side1.some" : "td.side1", {}, WORDING[view.arena.kind].column && failures),
    view.cases.map(cell),
  );
}

const failing = (repeats) => repeats.filter((trial) => STATES[trial.state].fails).length;
const isMixed = (repeats) => repeats.length > 1 && failing(repeats) % repeats.length > 0;

function cellOf(row, each) {
  const repeats = row.cells.get(each.id);
  if (!repeats) return null;
  const trial = worstOf(repeats);
  const { colour, mark } = isMixed(repeats) ? { colour: "amber", mark: failing(repeats) } : STATES[trial.state];
  const label = [`${row.id} × ${each.id}`, each.title, resultOf(repeats)].filter(Boolean).join("\n");
  const attributes = { href: linkTo(trial), tabindex: "-1", "aria-label": label, "data-tip": true };
  return h(`a.mark.c-${colour}`, attributes, mark);
}

/** The same for two cells that agree, whatever their calls and the order of their repeats. */
function verdictsOf(repeats) {
  const words = (trial) => trial.grade || STATES[trial.state].word;
  if (repeats.length === 1) return words(repeats[0]);
  const counts = [...groupBy(repeats, words)].sort(([one], [other]) => one.localeCompare(other));
  return counts.map(([said, own]) => `${own.length}× ${said}`).join(", ");
}

function resultOf(repeats) {
  const calls = repeats.length === 1 && repeats[0].calls > 1 ? `, ${repeats[0].calls} calls` : "";
  return verdictsOf(repeats) + calls;
}

/** The table is one stop for the Tab key, at the cell that was last visited. */
function keepFocusable({ target, currentTarget }) {
  currentTarget.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
  target.setAttribute("tabindex", 0);
}

function moveFocus(event) {
  const cell = event.target.closest("td");
  const lines = [...event.currentTarget.querySelectorAll("tr[data-entry]")];
  const across = [...cell.parentElement.querySelectorAll("a")];
  const down = lines.map((line) => line.cells[cell.cellIndex].firstChild).filter(Boolean);
  const step = (links, by) => links[links.indexOf(event.target) + by] ?? event.target;
  const next = {
    ArrowLeft: step(across, -1),
    ArrowRight: step(across, 1),
    ArrowUp: step(down, -1),
    ArrowDown: step(down, 1),
    Home: across[0],
    End: across.at(-1),
  }[event.key];
  if (!next || event.altKey) return;
  event.preventDefault();
  next.focus();
}
