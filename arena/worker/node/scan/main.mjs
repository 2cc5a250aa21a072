// Finds a project's sites without running its code: a question in, and `arena.project.sites.Scan` out.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

import { SUBJECTS } from "../drive/mark.mjs";
import { Codebase } from "../source/codebase.mjs";
import { sourceOf } from "../source/fields.mjs";
import { Flow } from "../source/flow.mjs";
import { foldersAbove } from "../source/imports.mjs";
import {
  ancestors,
  calleeName,
  callsIn,
  consumerOf,
  fileOf,
  hasModifier,
  isAssignment,
  lineOf,
  nameOf,
  nodesIn,
  remembered,
  ts,
} from "../source/syntax.mjs";
import { Apis } from "./apis.mjs";
import { Handovers } from "./handovers.mjs";
import { Marking } from "./marking.mjs";
import { Starts, endOfChain, keeperOf } from "./starts.mjs";
import { Subjects } from "./subjects.mjs";

const question = JSON.parse(readFileSync(0, "utf8"));
const { root, copy } = question;
const code = new Codebase(question.files.map((file) => join(root, file)));
const sources = question.likely.map((file) => code.source(join(root, file)));
const flow = new Flow(code);
const apis = new Apis(question.apis, flow, remembered(dependenciesOf));
const starts = new Starts(flow, apis, root, sources);
const marking = new Marking();
const marked = new Set(); // the starts

const calls = sources.flatMap(callsIn);
const handovers = new Handovers(flow, apis, new Subjects(flow, apis))
  .in(sources)
  .filter(isInTheProject);
handovers.sort((a, b) => fileOf(a.node).localeCompare(fileOf(b.node)) || a.node.pos - b.node.pos);
const assignments = sources.flatMap((each) => nodesIn(each).filter(isAssignment));
const setUps = [...calls, ...assignments].filter((each) => apis.setUpBy(each));
const sites = handovers.map((each, index) => siteOf(each, question.first_id + index));

if (copy) {
  for (const call of calls.filter((each) => apis.isAWrapper(each))) marking.wrapper(call);
  for (const call of setUps.filter(ts.isNewExpression)) marking.setUp(call, calleeName(call));
  marking.write(inTheCopy);
  const subjects = handovers.map((each, index) => [
    sites[index].id,
    each.subjects.map(inItsSource),
  ]);
  writeFileSync(join(copy, SUBJECTS), JSON.stringify(Object.fromEntries(subjects)));
}
const variables = sources.flatMap(
  (each) => each.text.match(/\b[A-Z][A-Z\d]*(_[A-Z\d]+)+\b/g) ?? [],
);
process.stdout.write(
  JSON.stringify({
    sites,
    unparsed: sources.flatMap(unparsed),
    variables: [...new Set(variables)],
  }),
);

/** The fields of `arena.project.sites.Site`. */
function siteOf(handover, id) {
  const { node, call } = handover;
  const whole = endOfChain(call);
  const start = starts.holding(call);
  const keeper = keeperOf(whole);
  const users =
    keeper && nameOf(keeper) ? starts.users(keeper).filter((each) => each !== start) : [];
  const callers = starts.callers([start, ...users]);
  const isInATool = starts.isInATool(call);
  const isShared = handovers.some((each) => each.node === node && each !== handover);
  const placed = fileOf(node) === fileOf(call) && !isShared ? node : call;
  marking.site(id, handover);
  return {
    id,
    runtime: "node",
    file: starts.relative(fileOf(call)),
    line: lineOf(ts.isObjectLiteralElement(placed.parent) ? placed.parent : placed),
    span: [lineOf(whole), lineOf(whole, whole.end)],
    text: call.getText(),
    slot: handover.slot,
    subjects: handover.subjects.map(subjectOf),
    frameworks: handover.frameworks,
    is_direct: handover.isDirect,
    is_discarded: ts.isExpressionStatement(consumerOf(whole)),
    is_in_a_tool: isInATool,
    variable: keeper ? nameOf(keeper).replace(/\W/g, "") : "",
    start: isInATool ? starts.described(start) : marks(start),
    users: users.map(marks),
    callers: callers.map(marks),
    set_ups: setUpsOf(handover, callers).map(marks),
    inner: isInATool ? [] : starts.inner(call).map(marks),
    options: {},
    models: modelsNear(call),
  };
}

function marks(start) {
  const described = starts.described(start);
  if (!marked.has(start)) marking.start(start, described);
  marked.add(start);
  return described;
}

function subjectOf({ node, name, isKnown }) {
  const [declaration, , statement] = ancestors(node).filter((each) => !ts.isExpression(each));
  const isExported =
    isKnown && nameOf(declaration) === name && statement && hasModifier(statement, "Export");
  const where = isExported ? { file: starts.relative(fileOf(node)), expression: name } : {};
  return { name, is_known: isKnown, parameter: ts.isParameter(node) ? name : null, ...where };
}

function inItsSource({ name, node, schema }) {
  const { lines, constants } = sourceOf(flow, schema ?? node);
  const inTheProject = Object.entries(lines).map(([field, [file, line]]) => [
    field,
    [inTheCopy(file) ?? file, line],
  ]);
  return { name, lines: Object.fromEntries(inTheProject), constants };
}

/** The code that sets up the site's framework for the same program. One script's is not another's. */
function setUpsOf({ call, frameworks }, callers) {
  const isForThisProgram = (file) =>
    basename(file).startsWith("instrumentation.") ||
    code.reachOf(file).has(fileOf(call)) ||
    callers.some((each) => code.reachOf(fileOf(each)).has(file));
  const own = setUps.filter((each) => frameworks.includes(apis.setUpBy(each)));
  return own
    .filter((each) => isForThisProgram(fileOf(each)))
    .map((each) => starts.holding(each))
    .slice(0, 1);
}

/** The models that the call names, and then those of its file and of the files that it imports. */
function modelsNear(call) {
  const imported = code.specifiersIn(fileOf(call)).map((each) => code.ownFile(each, fileOf(call)));
  const texts = [
    call.getText(),
    ...[fileOf(call), ...imported.filter(Boolean)].map((file) => code.text(file)),
  ];
  const names = texts
    .join("\n")
    .match(/(?<=["'`])([\w-]+[/:])?(gpt-|o\d|claude-|gemini-)[\w.-]*(?=["'`])/g);
  return [...new Set(names)];
}

function dependenciesOf(file) {
  const manifests = foldersAbove(file)
    .map((folder) => join(folder, "package.json"))
    .filter(existsSync);
  const tables = manifests.map(
    (each) => ts.parseConfigFileTextToJson(each, code.text(each)).config ?? {},
  );
  return tables.flatMap((each) =>
    Object.keys({ ...each.dependencies, ...each.devDependencies, ...each.peerDependencies }),
  );
}

function unparsed(source) {
  return source.parseDiagnostics.slice(0, 1).map(({ start, messageText }) => ({
    file: starts.relative(source.fileName),
    line: lineOf(source, start),
    why: ts.flattenDiagnosticMessageText(messageText, " "),
    may_call: true,
  }));
}

function isInTheProject({ node, call }) {
  return [node, call].every(
    (each) =>
      code.files.includes(fileOf(each)) && each.getSourceFile().parseDiagnostics.length === 0,
  );
}

function inTheCopy(file) {
  const inside = starts.relative(file);
  return inside.startsWith("../") ? undefined : join(copy, inside);
}
