// What the filters leave of a run. Every figure, example and order on the page is worked out from that.

const KINDS = new Map([
  ["warned", (check) => check.findings.some((finding) => finding.standing === "warn")],
  ["retried", (check) => check.retries > 0],
  ["with losses", (check) => check.losses.length > 0],
]);
const CHECK_FILTERS = {
  route: (check, glob) => {
    const [client, upstream = "*"] = glob.split(":");
    return glob === check.route || (["*", check.client].includes(client) && ["*", check.upstream].includes(upstream));
  },
  mode: (check, mode) => check.mode === mode,
  feature: (check, feature) => check.feature === feature,
  outcome: (check, outcome) => KINDS.get(outcome)?.(check) ?? check.outcome === outcome,
  loss: (check, loss) => check.losses.includes(loss),
  only: (check) => isShared(check),
};
const SIGHTING_FILTERS = {
  rule: (sighting, rule) => sighting.findings.some((finding) => finding.rule === rule),
  cause: (sighting, id) => sighting.cause.id === id,
};
const FILTER_NAMES = ["q", ...Object.keys(CHECK_FILTERS), ...Object.keys(SIGHTING_FILTERS)];

function isShared(check) {
  return gateways.every(({ byName }) => byName.has(check.name) && hasVerdict(byName.get(check.name)));
}

const filtersOf = (state) => new Map(FILTER_NAMES.map((name) => [name, state.get(name)]).filter(([, value]) => value?.trim()));
const without = (filters, ...names) => new Map([...filters].filter(([name]) => !names.includes(name)));

function passes(tests, item, filters) {
  return [...filters].every(([name, value]) => tests[name]?.(item, value) ?? true);
}

function checkText(check) {
  return (check.text ??= [check.name, ...check.reason, ...check.losses].join("\n").toLowerCase());
}

function sightingText(sighting) {
  const textsOf = ({ title, rule, message, rows, affects = [], stops = [] }) => {
    const values = rows.filter(([label]) => label !== "replay").map(([, text]) => text);
    return [title, rule, message, ...values, ...affects, ...stops];
  };
  sighting.text ??= [sighting.check.name, sighting.cause.id, sighting.cause.side, ...sighting.findings.flatMap(textsOf)]
    .join("\n")
    .toLowerCase();
  return sighting.text;
}

// The checks that are left, each with those of its sightings that are. A search wants all of its words, in any order.
function narrowed(gateway, filters) {
  const words = (filters.get("q") ?? "").toLowerCase().replaceAll('"', " ").split(/\s+/).filter(Boolean);
  const isFound = (textOf, item) => words.every((word) => textOf(item).includes(word));
  const needsSighting = Object.keys(SIGHTING_FILTERS).some((name) => filters.has(name));
  const isWanted = (sighting) =>
    passes(SIGHTING_FILTERS, sighting, filters) &&
    isFound(sightingText, sighting) &&
    (filters.get("outcome") !== "warned" || sighting.lead.standing === "warn");
  return gateway.checks
    .filter((check) => passes(CHECK_FILTERS, check, filters))
    .map((check) => ({ check, sightings: check.sightings.filter(isWanted) }))
    .filter(({ check, sightings }) => sightings.length || (!needsSighting && isFound(checkText, check)));
}

function compareLists(one, other) {
  const at = one.findIndex((value, index) => value !== other[index]);
  return at < 0 ? 0 : one[at] - other[at];
}

// In the order in which to fix them, as in causes.py. The first sighting of each is its example.
function causesIn(rows) {
  const groups = groupBy(rows.flatMap((row) => row.sightings), (sighting) => sighting.cause);
  const causes = [...groups].map(([cause, sightings]) => {
    sightings.sort((one, other) => one.lead.order - other.lead.order);
    const example = sightings[0];
    const affects = listing.agents.filter((agent) => sightings.some(({ lead }) => lead.affects.includes(agent)));
    const stops = distinct(sightings.flatMap(({ lead }) => lead.stops));
    const [standing, level, ...rest] = example.lead.urgency;
    const key = [standing, level, !stops.length, ...rest, -sightings.length, cause.rank];
    return { cause, sightings, example, affects, stops, key };
  });
  return causes.sort((one, other) => compareLists(one.key, other.key));
}

// By outcome, and then by the first of their causes.
function worstFirst(rows, causes) {
  const ranks = new Map(causes.map(({ cause }, rank) => [cause, rank]));
  const keyed = rows.map(({ check, sightings }) => {
    const ranked = sightings.toSorted((one, other) => ranks.get(one.cause) - ranks.get(other.cause));
    const worst = ranked.length ? [ranks.get(ranked[0].cause), ranked[0].lead.order] : [ranks.size, 0];
    return { check, sightings: ranked, key: [listing.outcomes.indexOf(check.outcome), ...worst] };
  });
  return keyed.sort((one, other) => compareLists(one.key, other.key));
}

// How many checks have each outcome, the worst first.
function tallyOf(checks) {
  const groups = groupBy(checks, (check) => check.outcome);
  return listing.outcomes.filter((outcome) => groups.has(outcome)).map((outcome) => [outcome, groups.get(outcome).length]);
}

const outcomesOf = (checks) => tallyOf(checks).map(([outcome, number]) => `${number} ${outcome}`).join(", ");
const routesOf = (checks) => distinct(checks.map((check) => check.route));
const extentOf = (checks) => `${count(checks.length, "check")} on ${count(routesOf(checks).length, "route")}`;
