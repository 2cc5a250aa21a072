// The index is unpacked at once. Evidence stays compressed until a cell is opened.

const data = await unpack($("#data").textContent);
const STATES = data.states;
const WORST_FIRST = Object.keys(STATES);
const TARGET = ["provider", "dialect", "model"];

const trials = recordsOf(data.index);
const trialsByArena = groupBy(trials, (trial) => trial.arena);
const charted = data.arenas.filter((arena) => arena.charted && trialsByArena.has(arena.id));

const agree = (one, other, names) => names.every((name) => (one[name] ?? "") === (other[name] ?? ""));
const entryOf = (trial) => data.entries[trial.side].find((entry) => entry.id === trial.entry);
const arenaOf = (trial) => data.arenas.find((arena) => arena.id === trial.arena);
const caseOf = (trial) => arenaOf(trial).cases.find((each) => each.id === trial.case);
const callOf = (entry) => entry.description || entry.id;
const targetNumber = (trial) => arenaOf(trial).targets.findIndex((target) => agree(target, trial, TARGET));
const targetOf = (trial) => arenaOf(trial).targets[targetNumber(trial)];

function worstOf(repeats) {
  const rank = (trial) => WORST_FIRST.indexOf(trial.state);
  return repeats.reduce((worst, trial) => (rank(trial) < rank(worst) ? trial : worst));
}

const unpackedChunks = new Map();

async function evidenceOf(trial) {
  const number = Math.floor(trial.number / data.trialsAChunk);
  if (!unpackedChunks.has(number)) {
    unpackedChunks.set(number, unpack(document.querySelectorAll(".chunk")[number].textContent).then(recordsOf));
  }
  return (await unpackedChunks.get(number))[trial.number % data.trialsAChunk];
}
