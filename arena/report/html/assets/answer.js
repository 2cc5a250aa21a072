// The opening: one sentence on how the calls did, and where the results come from.

const WORDING = {
  answer: {
    counts: (trial) => data.silentFailures.includes(trial.state),
    column: "silent failures",
    lede: "Each call is ranked by the worst thing that a bad reply does to your code. The best come first.",
  },
  wire: {
    counts: (trial) => trial.kept === false,
    column: "schemas lost",
    lede: "A schema is lost if what is sent means something else, or the provider refuses it or ignores a part. The calls that keep the most come first.",
  },
  tool_call: { counts: () => false }, // no count pools the cases, so nothing invites a ranking
  audit: { counts: () => false }, // its findings open the page
};

const failuresOf = (view, row) => row.findings.filter(WORDING[view.arena.kind].counts);

function drawAnswer(view) {
  const { lede } = WORDING[view.arena.kind];
  const standings = lede ? standingsOf(view) : [];
  fill($("#ranking"), !data.hasHeadline && rankingOf(view, standings));
  if (data.hasHeadline) return;

  fill($("#subject"), lede ? view.arena.title : view.arena.id);
  fill($("h1"), lede ? headlineOf(view, standings) : view.arena.title);
  fill($("#lede"), lede ? standings.length > 1 && lede : view.arena.description);
  const origins = groupBy(view.arena.charts ? [] : view.targets, (target) => target.about); // a chart says its own
  fill($("#origin"), [...origins].map(([about, targets]) => originOf(about, targets)));
}

/** A call that is shown on several targets counts once, by its worst. */
function headlineOf(view, standings) {
  const count = (own) => distinct(own.map(({ row }) => row.entry)).length;
  const ranked = standings.filter(({ group }) => group !== UNRANKED);
  const [total, flawed] = [ranked, ranked.filter(({ isFlawed }) => isFlawed)].map(count);
  const isWire = view.arena.kind === "wire";
  const calls = plural(total, "call");
  if (!view.rows.every(isWhole)) {
    if (!flawed) return "No verdict: only a part of this run has results";
    const verb = isWire ? `${flawed === 1 ? "loses" : "lose"} a schema` : "can fail quietly or return bad data";
    return `In the part that ran, ${flawed} of ${calls} ${verb}`;
  }
  if (!total) return standings.length ? "No verdict: no bad reply reached a call" : "No call has a result here";
  const [best] = ranked;
  if (isWire && flawed === total) {
    return `${total > 1 ? `The best of ${calls}` : best.row.entry.product} keeps ${best.kept} of ${plural(best.tested, "schema")}`;
  }
  const [one, many] = isWire ? ["keeps every schema", "keep every schema"] : ["fails loudly", "fail loudly"];
  const subject = isWire ? "" : " on a bad reply";
  if (total === 1) return flawed ? `${best.row.entry.product}: ${best.group.word.toLowerCase()}` : `${best.row.entry.product} ${one}${subject}`;
  const sound = total - flawed;
  if (!sound) return `Each of ${calls} can fail quietly or return bad data`;
  return [h("em", {}, sound), ` of ${calls} ${sound === 1 ? one : many}${subject}`];
}

function originOf(about, targets) {
  const named = targets.length === 1 ? targets[0].label : plural(targets.length, "target");
  return h("span", {}, h("b.tag", {}, targets[0].origin), ` ${named}. ${about}`);
}
