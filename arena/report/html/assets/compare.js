// Two entries side by side. At first, a typed entry and its framework's control.

const DIFFERENCES_SHOWN = 8;

function chipOf(repeats, words = resultOf(repeats)) {
  const trial = worstOf(repeats);
  return h("a.chip", { href: linkTo(trial) }, markOf(trial.state), words);
}

function pairOf({ every, rows, asked }) {
  const named = (id) => every.find((row) => row.id === id);
  const right = named(asked.right) ?? rows.find((row) => !row.entry.control) ?? every.at(-1);
  const others = every.filter((row) => row !== right);
  const kin = others.filter((row) => row.entry.framework === right.entry.framework);
  const control = kin.find((row) => row.entry.control && row.where === right.where);
  return { left: named(asked.left) ?? control ?? kin[0] ?? others[0], right };
}

function drawComparison(view) {
  if (view.every.length < 2) return fill($("#compare"));
  const focused = document.activeElement?.name;
  const pair = pairOf(view);
  const cellsOf = (each) => Object.values(pair).map((row) => row.cells.get(each.id));
  const differs = (each) => distinct(cellsOf(each).map((own) => own && verdictsOf(own))).length > 1;
  const oneFails = (each) => distinct(cellsOf(each).map((own) => own && STATES[worstOf(own).state].fails)).length > 1;
  const differing = view.cases.filter(differs).sort((one, other) => oneFails(other) - oneFails(one));
  const lineOf = (each) =>
    h("li", {}, h("span", {}, each.title, h("small", {}, ` ${each.id}`)), cellsOf(each).map((own) => h("span", {}, own && chipOf(own))));
  const folded = (name, cases, words) => cases.length > 0 && fold(name, words, h("ul", {}, cases.map(lineOf)));
  const rest = differing.slice(DIFFERENCES_SHOWN);
  const alike = view.cases.filter((each) => !differs(each));
  fill(
    $("#compare"),
    h("h2", {}, "Side by side"),
    h(
      "div.pair",
      {},
      h("p", {}, `They differ on ${differing.length} of ${plural(view.cases.length, "case")}.`),
      Object.keys(pair).map((side) => chooserOf(view, pair, side)),
    ),
    h("div.pair.totals", {}, h("b", {}, "In all"), Object.values(pair).map(totalsOf)),
    h("ul", {}, differing.slice(0, DIFFERENCES_SHOWN).map(lineOf)),
    folded("differing", rest, `${rest.length} more where they differ`),
    folded("alike", alike, `${alike.length} where they agree`),
  );
  if (focused in pair) $(`#compare [name=${focused}]`).focus();
}

/** How many of its trials ended in each way, the worst first. */
function totalsOf(row) {
  const byState = groupBy(row.findings, (trial) => trial.state);
  const total = (state) => h("span.chip", {}, markOf(state), `${STATES[state].word}: ${byState.get(state).length}`);
  return h("div", {}, WORST_FIRST.filter((state) => byState.has(state)).map(total));
}

function chooserOf(view, pair, side) {
  const kept = { ...view.asked, arena: view.arena.id, left: pair.left.id, right: pair.right.id };
  const nameOf = (row) => [`${row.entry.product}: ${callOf(row.entry)}`, row.where].filter(Boolean).join(" · ");
  const option = (row) => h("option", { value: row.id, selected: row === pair[side] }, nameOf(row));
  const onchange = (event) => go({ ...kept, [side]: event.target.value });
  return h(
    "div",
    {},
    h("select", { name: side, "aria-label": `The entry on the ${side}`, onchange }, view.every.map(option)),
    h("small", {}, `${callOf(pair[side].entry)} (${pair[side].id})`),
  );
}
