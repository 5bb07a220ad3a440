// The grid of routes, the map of features, and the comparison of gateways.

const SHADES = 4;
const SIGNS = { pass: "✓", known: "k", declined: "d", unsupported: "u", error: "!" };

const row = (...cells) => element("tr", "", ...cells);
const heading = (scope, text, more = {}) => Object.assign(element("th", "", text), { scope }, more);
const axes = (text) => element("td", "axes", text);

function table(className, head, body) {
  const node = element("table", `cells ${className}`, element("thead", "", ...head), element("tbody", "", ...body));
  walkWithArrows(node);
  return node;
}

// A table is one stop for the Tab key, and the arrow keys move within it.
function walkWithArrows(node) {
  const rows = [...node.rows].map((one) => [...one.querySelectorAll("button")]).filter((cells) => cells.length);
  rows.flat().forEach((cell, index) => (cell.tabIndex = index ? -1 : 0));
  node.addEventListener("keydown", (event) => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    const at = rows.findIndex((cells) => cells.includes(event.target));
    const next = step && !event.altKey && rows[at + step[0]]?.[rows[at].indexOf(event.target) + step[1]];
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
}

function shade(outcome, share) {
  return outcome === "fail" ? `fail share-${Math.min(SHADES - 1, Math.floor(SHADES * share))}` : outcome;
}

function cell(className, text, label, changes) {
  const choose = button("", () => chooseFilters(changes), text);
  choose.title = label;
  choose.setAttribute("aria-label", label);
  return element("td", className, choose);
}

// A cell that the filters leave out shows no figure, but still leads to its checks.
function tallyCell(name, checks, wasRun, changes, textOf) {
  if (!wasRun) return cell("none", textOf(), `${name}: not run`, changes);
  if (!checks) return cell("none", "·", `${name}: left out by the filters`, changes);
  const [[outcome, number]] = tallyOf(checks);
  const label = `${name}: ${outcomesOf(checks)}`;
  return cell(shade(outcome, number / checks.length), textOf(outcome, number, checks.length), label, changes);
}

function routeGrid(gateway, checks) {
  const [left, all] = [checks, gateway.checks].map((some) => groupBy(some, (check) => check.route));
  const textOf = (outcome, number, total) => {
    if (outcome === "fail") return `${number}/${total}`;
    return outcome ? `${number} ${outcome}` : "not run";
  };
  const cellAt = (route) => tallyCell(route, left.get(route), all.has(route), { route }, textOf);
  return table(
    "grid",
    [row(axes("client ↓ upstream →"), ...upstreams.map((upstream) => heading("col", upstream)))],
    clients.map((client) => row(heading("row", client), ...upstreams.map((upstream) => cellAt(`${client}:${upstream}`)))),
  );
}

function featureMap(gateway, checks) {
  const [left, all] = [checks, gateway.checks].map((some) => groupBy(some, (check) => `${check.feature} on ${check.route}`));
  const textOf = (outcome, number) => (outcome === "fail" ? `${number}` : (SIGNS[outcome] ?? ""));
  const across = (cellAt) =>
    clients.flatMap((client) => {
      const cells = upstreams.map((upstream) => cellAt(`${client}:${upstream}`, upstream));
      cells[0].classList.add("first");
      return cells;
    });
  const featureRow = (feature) => {
    const cellAt = (route) => {
      const name = `${feature} on ${route}`;
      return tallyCell(name, left.get(name), all.has(name), { route, feature }, textOf);
    };
    return row(heading("row", feature), ...across(cellAt));
  };
  const head = [
    row(axes("client"), ...clients.map((client) => heading("colgroup", client, { colSpan: upstreams.length }))),
    row(axes("upstream"), ...across((_, upstream) => heading("col", shortTitles.get(upstream) ?? upstream, { title: upstream }))),
  ];
  return table("map", head, distinct(checks.map((check) => check.feature)).sort().map(featureRow));
}

// Each gateway is held to the same checks: those that show the cause on any of them.
function comparison(filters) {
  const ranked = gateways.flatMap((gateway) => causesIn(narrowed(gateway, filters)).map((group, rank) => ({ ...group, rank })));
  const byCause = groupBy(ranked.sort((one, other) => one.rank - other.rank), ({ cause }) => cause.id);
  const body = [...byCause].map(([id, groups]) => {
    const names = distinct(groups.flatMap(({ sightings }) => sightings.map(({ check }) => check.name)));
    const title = element("span", "", ...withCode(groups[0].example.lead.title));
    return row(heading("row", title), ...gateways.map((gateway, number) => comparedCell(gateway, number, id, names)));
  });
  const head = [row(heading("col", "Cause"), ...gateways.map((gateway) => heading("col", gateway.target)))];
  const matrix = body.length ? element("div", "scrolls tall", table("matrix", head, body)) : element("p", "", "No causes to compare.");
  return [unevenNotice(filters), matrix].filter(Boolean);
}

function comparedCell(gateway, number, id, names) {
  const judged = names.map((name) => gateway.byName.get(name)).filter((check) => check && isCompared(check));
  if (!judged.length) return cell("none", "not tested", `${gateway.target} judged none of these checks`, { gateway: `${number}`, cause: id });
  const showing = judged.flatMap((check) => check.sightings.filter(({ cause }) => cause.id === id));
  const isLesser = showing.every(({ lead }) => lead.standing === "warn");
  const className = showing.length ? shade(isLesser ? "warn" : "fail", showing.length / judged.length) : "pass";
  const text = `${showing.length} of ${judged.length}`;
  return cell(className, text, `${gateway.target}: ${text}`, { gateway: `${number}`, cause: id });
}

function unevenNotice(filters) {
  const asked = without(filters, "q", "outcome", "loss", "rule", "cause");
  const judged = gateways.map((gateway) => narrowed(gateway, asked).map(({ check }) => check).filter(hasVerdict));
  const shared = judged[0].filter(isShared).length;
  if (judged.every((checks) => checks.length === shared)) return null;
  const sizes = gateways.map(({ target }, number) => `${target} ${judged[number].length}`).join(", ");
  const narrow = button("link", () => chooseFilters({ only: "shared checks" }), "Compare only those");
  return notice(`The runs judged different checks: ${sizes}. They share ${shared}. `, shared && narrow);
}
