// The lists of causes, of checks, of checks with no verdict, and of allowed losses.

const FIRST_CAUSES = 20;
const FIRST_CHECKS = 25;
const FIRST_REASONS = 5;
const FIRST_LOSSES = 50;
const LINES_OF_A_REASON = 20;

function checkBadges(check) {
  const isWarned = check.outcome === "pass" && check.findings.length > 0;
  return isWarned ? [badge("pass"), " ", badge("warn")] : [badge(check.outcome)];
}

function harmOf(finding) {
  const [title, gloss] = listing.severities[finding.severity];
  return `${title}: ${gloss}.`;
}

function reachOf({ sightings, example, affects }) {
  const mended = sightings.filter(({ lead }) => lead.mends).length;
  const parts = [
    extentOf(sightings.map(({ check }) => check)),
    example.lead.standing !== "warn" && `fixing it alone mends ${mended || "none, since each has another bug"}`,
    affects.length && `affects ${affects.join(", ")}`,
  ];
  return parts.filter(Boolean).join("; ");
}

function causeItem(group, index) {
  const { cause, sightings, example, stops } = group;
  const isWhole = sightings.length === cause.checks;
  // The side at fault was inferred from all of its routes, so it may name one that the filters leave out.
  const where = isWhole ? cause.side : listed(routesOf(sightings.map(({ check }) => check)).sort(), 2);
  const summary = element(
    "summary",
    "",
    element("span", "rank", `${index + 1}`),
    element("span", "title", badge(example.lead.standing), " ", element("b", "", ...withCode(example.lead.title))),
    small(element("span", "where", where), " · ", element("span", "reach", reachOf(group))),
    stops.length && element("small", "stops", `stops ${stops.join(", ")}`),
    element("small", "gist", example.lead.message),
  );
  const details = element("details", "cause", summary, causeBody(group, isWhole));
  details.open = index === 0;
  return element("li", "", details);
}

function causeBody({ cause, sightings, example }, isWhole) {
  const { check, lead } = example;
  const checks = sightings.map((sighting) => sighting.check);
  const fresh = sightings.filter((sighting) => sighting.lead.standing === "fail").map((sighting) => sighting.check);
  const isPartlyKnown = fresh.length > 0 && sightings.some((sighting) => sighting.lead.standing === "known");
  const rows = [
    ["example", `${check.case} [${check.route}, ${check.mode}]`],
    ["message", lead.message],
    ...lead.rows.filter(([label]) => label !== "replay"),
    ["harm", harmOf(lead)],
    ...reasonRows(lead.rule),
    ["new in", isPartlyKnown && `${extentOf(fresh)}; it is known in the others`],
    ["routes", routesOf(checks).sort().join(", ")],
    ["cases", listed(distinct(checks.map((one) => one.case)), 5)],
    ["cause", cause.id],
    ["unfiltered", !isWhole && `${cause.extent}; at fault: ${cause.side}`],
    ...lead.rows.filter(([label]) => label === "replay"),
    ["report", lead.report],
  ];
  const actions = element(
    "p",
    "actions",
    button("", () => update({ check: check.name, about: cause.id }), "Open this example"),
    button("", () => update({ report: cause.id }), isWhole ? "Bug report" : "Bug report, unfiltered"),
    button("", () => chooseFilters({ cause: cause.id }, "checks"), "List its checks"),
  );
  return element("div", "", definitions(rows), actions);
}

function causeList(causes, checks, isFiltered) {
  if (causes.length) return pagedList("ol", causes, FIRST_CAUSES, causeItem);
  let text = "No check has a finding.";
  if (!checks.length) text = isFiltered ? "Nothing matches these filters. That is no verdict on the run." : "The run has no checks.";
  else if (!checks.some(hasVerdict)) text = "None of these checks got a verdict.";
  else if (isFiltered) text = "No cause matches these filters. The verdict on the whole run is at the top.";
  return [element("p", "empty", text)];
}

function checkItem({ check, sightings }) {
  const remarks = sightings.map(({ lead }) => lead.title.replaceAll("`", ""));
  if (check.losses.length) remarks.push(`${check.losses.length} allowed ${check.losses.length === 1 ? "loss" : "losses"}`);
  const name = [...checkBadges(check), " ", element("code", "", check.case), " ", element("span", "faint", `${check.route}, ${check.mode}`)];
  const open = () => update({ check: check.name, about: sightings[0]?.cause.id });
  return element("li", "", button("check", open, ...name, small(remarks.join("; "))));
}

function unjudgedList(checks) {
  const groups = [...groupBy(checks, (check) => `${check.outcome} ${check.reason}`).values()];
  const keyOf = (group) => [listing.outcomes.indexOf(group[0].outcome), -group.length];
  groups.sort((one, other) => compareLists(keyOf(one), keyOf(other)));
  return pagedList("ul", groups, FIRST_REASONS, (group) => {
    const [first] = group;
    const open = button("link", () => update({ check: first.name }), extentOf(group));
    const reason = element("p", "reason", first.reason.slice(0, LINES_OF_A_REASON).join("\n"));
    return element("li", "", badge(first.outcome), " ", open, " ", small(listed(routesOf(group), 4)), reason);
  });
}

function lossList(checks) {
  const groups = [...groupBy(checks.flatMap((check) => check.losses.map((loss) => ({ check, loss }))), ({ loss }) => loss)];
  groups.sort(([, one], [, other]) => other.length - one.length);
  return pagedList("ul", groups, FIRST_LOSSES, ([loss, group]) => {
    const choose = button("link", () => chooseFilters({ loss }, "checks"), loss);
    return element("li", "", choose, " ", small(extentOf(group.map(({ check }) => check))));
  });
}
