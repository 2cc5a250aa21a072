// One cell's evidence: what the model said, what the caller got, and everything on the wire.

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;

/** Indents JSON without parsing it, so huge integers and repeated keys stay as they were sent. */
function indented(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const line = () => `\n${"  ".repeat(depth)}`;
  const laidOut = (token) => {
    if (token === "{" || token === "[") return depth++, token + line();
    if (token === "}" || token === "]") return depth--, line() + token;
    return token === "," ? token + line() : token === ":" ? ": " : token;
  };
  return text.match(JSON_TOKEN).map(laidOut).join("");
}

const code = (text) => h("pre", { tabindex: 0 }, text || h("i", {}, "empty"));
const part = (title, ...content) => h("section", {}, h("h3", {}, title), content);

/** Filled when it is first opened. */
function foldedCode(title, text) {
  const ontoggle = ({ target }) => target.children.length === 1 && target.append(code(text()));
  return h("details", { ontoggle }, h("summary", {}, title));
}

async function drawEvidence(trial) {
  const record = await evidenceOf(trial);
  if (trialAt(address()) !== trial) return; // the reader has moved on
  const dialog = $("#evidence");
  const arena = arenaOf(trial);
  const entry = entryOf(trial);
  const detail = escapedBlocks(record.detail);
  const story = !record.withoutReplies && storyOf(record);
  fill(
    dialog,
    headingOf(trial),
    h(
      "div.body",
      {},
      openedCellOf(trial),
      verdictOf(trial, entry, record),
      record.reason && code(record.reason),
      record.notes.map(noteOf),
      arena.kind === "wire" ? [detail, story] : [story, detail],
      exchangesOf(record),
      record.warnings && part("Warnings", code(record.warnings)),
      part(["To run it again", copyButton("Copy", record.command)], code(record.command)),
      foldedCode("Every package's version", () => data.packages[trial.side][entry.adapter]),
      neighboursOf(trial, entry),
    ),
  );
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  dialog.querySelector(".close").focus();
}

function headingOf(trial) {
  const entry = entryOf(trial);
  const close = { type: "button", "aria-label": "Close", onclick: () => $("#evidence").close() };
  return h(
    "header",
    {},
    h(
      "div",
      {},
      h("h2", { id: "evidence-title" }, `${entry.product}: ${caseOf(trial).title || trial.case}`),
      h("p.muted", {}, trial.side && h("b.tag", {}, trial.side), " ", h("code", {}, `${trial.entry} × ${trial.case}`)),
    ),
    copyButton("Copy link", new URL(linkTo(trial), location.href).href),
    h("button.close", close, "×"),
  );
}

/** The verdict of the cell that was opened, where it has its own, and its trials. */
function openedCellOf(trial) {
  const { group } = address();
  const cell = data.groups[group - 1];
  const members = (cell?.trials ?? []).map((number) => trials[number]);
  if (!members.includes(trial)) return null;
  return [
    cell.why && h("section.finding", {}, h("b", { class: cell.tone }, cell.word), h("p", {}, cell.why)),
    members.length > 1 && chipsOf(trial, members, group),
  ];
}

function chipsOf(trial, members, group) {
  const varies = (name) => members.some((other) => other[name] !== trial[name]);
  const names = ["entry", "dialect", "case"].filter(varies);
  const chip = (other) => {
    const words = [...names.map((name) => other[name]), varies("repeat") && `#${Number(other.repeat) + 1}`];
    const attributes = { href: linkTo(other, group), title: resultOf([other]), "aria-current": other === trial && "true" };
    return h("a.chip", attributes, markOf(other.state), words.filter(Boolean).join(" "));
  };
  return part(`This cell's ${members.length} trials`, h("div.chips.group", {}, members.map(chip)));
}

function verdictOf(trial, entry, { why, refusal, withoutReplies }) {
  const { word } = STATES[trial.state];
  const target = targetOf(trial);
  const facts = {
    call: entry.description,
    version: entry.version,
    outcome: !withoutReplies && `${spaced(trial.outcome)}, after ${plural(trial.calls, "request")}`,
    "asks by": trial.asksBy,
    model: target && `${target.label}. ${target.about}`,
  };
  const stated = Object.entries(facts).filter(([, value]) => value);
  return [
    h("p.verdict", {}, markOf(trial.state), h("span", {}, h("b", {}, `${word}. `), why)),
    refusal && part("Why it is refused", code(refusal), withoutReplies && h("p.muted", {}, withoutReplies)),
    h("dl", {}, stated.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)])),
  ];
}

function noteOf([words, link]) {
  const source = link.startsWith("https://") ? h("a", { href: link, rel: "noreferrer" }, link) : link;
  return h("p.notice", {}, h("b", {}, "Documented and intended: "), words, " ", source);
}

function storyOf({ exchanges, answers, forbidden, toolRuns, value, exception, traceback }) {
  const served = [...answers.keys()].filter((at) => answers[at] !== null);
  const said = runsOf(served, (at) => answers[at]).map(([at], turn) =>
    part([turn ? "Then it said" : "The model said", h("small", {}, exchanges[at][3])], code(answers[at])),
  );
  return [
    said,
    forbidden && h("p.notice", {}, forbidden),
    toolRuns && part("Tools that ran", code(toolRuns)),
    value !== null && part("The caller got", code(value)),
    exception && part("The framework raised", code(exception), traceback && foldedCode("Traceback", () => traceback)),
  ];
}

function exchangesOf({ exchanges, requests, replies, withoutReplies }) {
  const lines = exchanges.map(([number, path, status, remarks], at) => {
    const skipped = number - (exchanges[at - 1]?.[0] ?? 0) - 1;
    return [
      skipped > 0 && h("p.muted", {}, `${plural(skipped, "more exchange")}: arena show --full prints them.`),
      foldedCode([`Request ${number}`, h("small", {}, `POST ${path}`)], () => indented(requests[at])),
      !withoutReplies && foldedCode([`Reply ${number}`, h("small", {}, `${status} ${remarks}`)], () => indented(replies[at])),
    ];
  });
  return lines.length > 0 && part("On the wire", lines);
}

function neighboursOf(trial, entry) {
  const differing = (name) =>
    trialsByArena.get(trial.arena).filter((other) => agree(other, trial, PLACE.filter((each) => each !== name)));
  const lists = [
    ["Before and after", differing("side"), (other) => other.side],
    ["Repeats", differing("repeat").sort((a, b) => a.repeat - b.repeat), (other) => Number(other.repeat) + 1],
    [
      `This case in other calls of ${entry.product}`,
      differing("entry").filter((other) => entryOf(other).framework === entry.framework),
      (other) => callOf(entryOf(other)),
    ],
  ];
  const chip = (other, words) => {
    const link = chipOf([other], words(other));
    link.title = resultOf([other]);
    if (other === trial) link.setAttribute("aria-current", "true");
    return link;
  };
  return lists
    .filter(([, others]) => others.length > 1)
    .map(([title, others, words]) => part(title, h("div.chips", {}, others.map((other) => chip(other, words)))));
}
