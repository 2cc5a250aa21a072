// Draws what the address names, and again whenever it changes.

let view = null;
let viewAddress = "";

function drawView(asked) {
  viewAddress = fragment(asked);
  if (!charted.length) return;
  view = { ...viewOf(asked), asked };
  const { provider, dialect, framework } = view.chosen;
  const kept = Object.entries({ provider, dialect, framework }).filter(([name]) => asked[name]);
  const tab = (arena) => {
    const href = fragment({ arena: arena.id, ...Object.fromEntries(kept) });
    return h("a", { href, "aria-current": arena === view.arena && "page" }, spaced(arena.id));
  };
  const hadFocus = $("#arenas").contains(document.activeElement);
  fill($("#arenas"), charted.length > 1 && charted.map(tab));
  if (hadFocus) $("#arenas [aria-current]").focus();
  fill($("#charts"), view.arena.charts && escapedBlocks(view.arena.charts));
  fill($("#figures"), view.arena.tables && [h("h2", {}, "In figures"), escapedBlocks(view.arena.tables)]);
  $("#explorer").hidden = false;
  for (const draw of [drawFilters, drawAnswer, drawHeatMap, drawComparison]) draw(view);
}

/** A cell opens over the view that it was clicked in, or else over one that holds it. */
async function follow({ isArriving }) {
  const asked = address();
  const trial = asked.entry && asked.case && trialAt(asked);
  drawLost(trial ? null : whatIsMissing(asked));
  if (!trial) {
    const { entry, case: _, repeat, side, group, ...filters } = asked;
    if (!viewAddress || fragment(filters) !== viewAddress) drawView(filters);
    $("#evidence").close();
    return isArriving && scrollToTarget(asked);
  }
  const arena = arenaOf(trial);
  const isInView = !arena.charted || view?.rows.some((row) => row.cells.get(trial.case)?.includes(trial));
  if (!viewAddress || !isInView) {
    const { slot } = caseOf(trial);
    drawView({ arena: arena.id, ...Object.fromEntries(TARGET.map((name) => [name, trial[name]])), slot });
    isArriving = true;
  } else if (!isArriving) {
    history.replaceState({ isOverView: true }, "");
  }
  if (isArriving) scrollToCell(trial);
  await drawEvidence(trial);
}

function drawLost(missing) {
  fill($("#lost"), missing && `This link leads nowhere: the report has no ${missing}.`);
  if (missing) $("#lost").scrollIntoView({ block: "center" });
}

function scrollToTarget({ entry, left, right }) {
  const line = [...document.querySelectorAll("#grid tr[data-entry]")].find((each) => each.dataset.entry === entry);
  if ($("#lost").textContent) return;
  if (line) arriveAt(line.querySelector("a"));
  else if (left || right) $("#compare").scrollIntoView();
}

function scrollToCell(trial) {
  const links = [...document.querySelectorAll("#grid a, #opening a")];
  const isIts = ({ hash }) => agree(Object.fromEntries(new URLSearchParams(hash.slice(1))), trial, PLACE.filter((name) => name !== "repeat"));
  arriveAt(links.findLast(isIts));
}

/** With the focus, so that the reader is there when the evidence closes. */
function arriveAt(link) {
  link?.scrollIntoView({ block: "center", inline: "center" });
  link?.focus({ preventScroll: true });
}

/** A cell that was opened from the page is one step in the history, and closing it takes that step back. */
function leaveCell() {
  if (!address().case || $("#evidence").open || $("#lost").textContent) return;
  if (history.state?.isOverView) history.back();
  else history.replaceState(null, "", viewAddress);
}

/** So moving from one trial to another adds no step. */
function replaceCell(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState(history.state, "", link.hash);
  drawEvidence(trialAt(address()));
}

function skipToContent(event) {
  event.preventDefault(); // the fragment is the page's state
  $("main").focus();
}

$(".skip").addEventListener("click", skipToContent);
$("#evidence").addEventListener("close", leaveCell);
$("#evidence").addEventListener("click", replaceCell);
$("#evidence").addEventListener("mousedown", ({ target, currentTarget }) => target === currentTarget && target.close());
for (const event of ["pointerover", "focusin"]) document.addEventListener(event, showTip);
addEventListener("scroll", () => ($("#tip").hidden = true), { capture: true, passive: true });
addEventListener("hashchange", () => follow({ isArriving: false }));
await follow({ isArriving: true });
document.body.dataset.ready = "true";
