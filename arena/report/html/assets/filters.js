// From what the address asks for to a view: the rows and columns that the page shows.

const ALL = "all";

function viewOf(asked) {
  const arena = charted.find((each) => each.id === asked.arena) ?? charted[0];
  const chosen = { arena: arena.id };
  const filters = [];

  function choose(name, options, allowsAll, fallback = options[0]) {
    const offered = allowsAll && options.length > 1 ? [ALL, ...options] : options;
    const first = offered.includes(fallback) ? fallback : options[0];
    chosen[name] = offered.includes(asked[name]) ? asked[name] : first;
    if (options.length > 1) filters.push({ name, options: offered });
    return (value) => chosen[name] === ALL || chosen[name] === value;
  }

  let own = trialsByArena.get(arena.id);
  let targets = arena.targets.filter((target) => own.some((trial) => agree(target, trial, TARGET)));
  const names = arena.joinsProviders ? TARGET.slice(1) : TARGET;
  for (const name of names) {
    const hidesEntries = name === "dialect" && isRankedOnItsOwn(own);
    const startsWithAll = arena.kind === "tool_call" || hidesEntries || Object.values(chosen).includes(ALL);
    const options = distinct(targets.map((target) => target[name]));
    const fits = choose(name, options, true, startsWithAll ? ALL : undefined);
    targets = targets.filter((target) => fits(target[name]));
    own = own.filter((trial) => fits(trial[name]));
  }
  const inSlot = choose("slot", distinct(arena.cases.map((each) => each.slot)), false);
  const ran = new Set(own.map((trial) => trial.case));
  const cases = arena.cases.filter((each) => ran.has(each.id) && inSlot(each.slot));
  const every = rowsOf(arena, own, cases, names);

  const ofFramework = choose("framework", distinct(every.map((row) => row.entry.framework)), true, ALL);
  const mechanisms = distinct(every.flatMap((row) => row.mechanisms)).sort();
  const ofMechanism = choose("mechanism", mechanisms, true, ALL);
  const rows = every.filter(
    (row) =>
      ofFramework(row.entry.framework) &&
      (mechanisms.length < 2 || [...row.mechanisms, ALL].some(ofMechanism)),
  );
  return { arena, chosen, filters, targets, cases, rows, every };
}

/** Whether each entry ran on one dialect, so that choosing a dialect would leave entries out. */
function isRankedOnItsOwn(trials) {
  const byEntry = groupBy(trials, (trial) => trial.entry);
  return [...byEntry.values()].every((own) => own.every((trial) => trial.dialect === own[0].dialect));
}

/** One row for each entry on each target, unless none of its cells applies. */
function rowsOf(arena, own, cases, names) {
  const shown = new Set(cases.map((each) => each.id));
  const byEntry = groupBy(own.filter((trial) => shown.has(trial.case)), (trial) => trial.entry);
  const varying = names.filter((name) => own.some((trial) => trial[name] !== own[0][name]));
  const rows = data.entries[""].flatMap((entry) => {
    const seats = groupBy(byEntry.get(entry.id) ?? [], (trial) => varying.map((name) => trial[name]).join());
    return [...seats.values()]
      .sort(([one], [other]) => targetNumber(one) - targetNumber(other))
      .map((seat) => rowOf(arena, entry, seat, varying));
  });
  return rows.filter((row) => row.findings.length);
}

function rowOf(arena, entry, seat, varying) {
  const findings = seat.filter((trial) => trial.state !== "unsupported");
  const asked = findings.filter((trial) => trial.mechanism);
  const where =
    arena.kind === "tool_call"
      ? varying.length && targetOf(seat[0]).label
      : varying.map((name) => seat[0][name]).filter((_, at) => varying[at] !== "model" || !at).join(" · ");
  return {
    entry,
    findings,
    where: where || "",
    id: [entry.id, ...varying.map((name) => seat[0][name])].join(" · "),
    cells: groupBy(seat, (trial) => trial.case),
    isControl: entry.control && !arena.ranksControls,
    byCaller: findings.some((trial) => trial.byCaller),
    mechanisms: distinct(asked.map((trial) => trial.mechanism)).sort(),
    asksBy: distinct(asked.map((trial) => trial.asksBy)).sort().join("; "),
  };
}

function labelOf(filter, option) {
  if (filter === "framework") return data.entries[""].find((entry) => entry.framework === option)?.product ?? option;
  return filter === "mechanism" ? (data.mechanisms[option] ?? option) : option;
}

function drawFilters(view) {
  const focused = document.activeElement?.name;
  const select = ({ name, options }) =>
    h(
      "select",
      { name, onchange: (event) => go({ ...view.asked, arena: view.arena.id, [name]: event.target.value }) },
      options.map((option) => h("option", { value: option, selected: option === view.chosen[name] }, labelOf(name, option))),
    );
  fill($("#filters"), view.filters.map((filter) => h("label", {}, h("span", {}, filter.name), select(filter))));
  if (focused) $("#filters").elements[focused]?.focus();
}
