
// Filters, the list of checks, and the dialog that shows one. The address holds the state, so a view can be shared.

const PAGE = 100;
const articles = [...document.querySelectorAll(".gateway")];
const dialog = document.querySelector("dialog");
const chunks = new Map();

async function unpack(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const listing = await unpack("listing");
const readState = () => new URLSearchParams(location.hash.slice(1));
const gatewayOf = (state) => (articles[Number(state.get("gateway"))] ? Number(state.get("gateway")) : 0);
const nameOf = (check) => `${check.case} ${check.route} ${check.mode}`;
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const badge = (word) => element("span", `badge ${word}`, word);

const KINDS = new Map([
  ["warned", (check) => check.rules.some(([, standing]) => standing === "warn")],
  ["retried", (check) => check.retries > 0],
  ["with losses", (check) => check.losses.length > 0],
]);
const FILTERS = {
  case: (check, text) => check.case.toLowerCase().includes(text.trim().toLowerCase()),
  feature: (check, feature) => check.feature === feature,
  route: (check, glob) => glob.split(":").every((part, index) => part === "*" || part === check.route.split(":")[index]),
  mode: (check, mode) => check.mode === mode,
  outcome: (check, outcome) => KINDS.get(outcome)?.(check) ?? check.outcome === outcome,
  rule: (check, rule) => check.rules.some(([id]) => id === rule),
  loss: (check, loss) => check.losses.includes(loss),
};

function update(changes, method = "pushState") {
  const state = readState();
  for (const [name, value] of Object.entries(changes)) value ? state.set(name, value) : state.delete(name);
  history[method](null, "", `#${state}`);
  render();
}

// A button that sets one part of the state.
function setter(name, value, className, ...children) {
  const button = Object.assign(element("button", className, ...children), { type: "button" });
  Object.assign(button.dataset, { name, value });
  return button;
}

let shown = { view: null, checks: [] };

function render() {
  const state = readState();
  const gateway = gatewayOf(state);
  const active = Object.keys(FILTERS).filter((name) => state.get(name));
  const view = JSON.stringify([gateway, active.map((name) => [name, state.get(name)])]);
  // Opening a check leaves the list alone, so that the focus can return to it.
  if (view !== shown.view) {
    const article = articles[gateway];
    shown = { view, checks: listing[gateway].filter((check) => active.every((name) => FILTERS[name](check, state.get(name)))) };
    articles.forEach((other) => (other.hidden = other !== article));
    document.querySelectorAll("nav button").forEach((tab, index) => tab.setAttribute("aria-pressed", index === gateway));
    for (const field of article.querySelectorAll(".filters [name]")) field.value = state.get(field.name) ?? "";
    article.querySelector("[role=status]").textContent = `${shown.checks.length} of ${listing[gateway].length}, the worst first`;
    article.querySelector(".checks ul").replaceChildren();
    listMore(article);
    narrowRules(article, state.get("rule"));
  }
  const check = state.has("check") && listing[gateway].find((one) => nameOf(one) === state.get("check"));
  if (check) openCheck(check, gateway);
  else dialog.close();
}

function listMore(article) {
  const list = article.querySelector(".checks ul");
  const start = list.children.length;
  for (const check of shown.checks.slice(start, start + PAGE)) {
    const remarks = check.rules.map(([rule]) => rule);
    if (check.losses.length) remarks.push(`${check.losses.length} allowed ${check.losses.length === 1 ? "loss" : "losses"}`);
    const name = [badge(check.outcome), " ", element("code", "", check.case), " ", element("span", "extent", `${check.route}, ${check.mode}`)];
    list.append(element("li", "", setter("check", nameOf(check), "check", ...name, element("small", "", remarks.join(", ")))));
  }
  article.querySelector(".more").hidden = list.children.length === shown.checks.length;
  return list.children[start]?.firstChild;
}

function narrowRules(article, chosen) {
  const extents = new Map();
  for (const check of shown.checks) {
    for (const [rule, standing] of check.rules) {
      const key = `${standing === "known"} ${rule}`;
      if (!extents.has(key)) extents.set(key, []);
      extents.get(key).push(check.route);
    }
  }
  for (const row of article.querySelectorAll(".rule")) {
    const routes = extents.get(`${row.dataset.known} ${row.dataset.rule}`) ?? [];
    row.hidden = !routes.length || Boolean(chosen && chosen !== row.dataset.rule);
    row.open ||= chosen === row.dataset.rule;
    row.querySelector(".extent").textContent = `${count(routes.length, "check")} on ${count(new Set(routes).size, "route")}`;
  }
  for (const section of article.querySelectorAll(".rules")) section.hidden = !section.querySelector(".rule:not([hidden])");
  article.querySelector(".no-findings").hidden = extents.size > 0;
}

async function detailOf(check) {
  if (!check.detail) return { reason: [], findings: [], legs: [] };
  const [chunk, position] = check.detail;
  if (!chunks.has(chunk)) chunks.set(chunk, unpack(`chunk-${chunk}`));
  return (await chunks.get(chunk))[position];
}

async function openCheck(check, gateway) {
  const detail = await detailOf(check);
  if (readState().get("check") !== nameOf(check)) return;
  const [client, upstream] = check.route.split(":");
  const parts = [...elsewhere(check, gateway), ...detail.reason.map((line) => element("p", "", line))];
  if (check.retries) parts.push(element("p", "notice", `The gateway repeated its upstream call ${count(check.retries, "time")}.`));
  for (const { rule, standing, rows } of detail.findings) {
    const terms = rows.flatMap(([label, text]) => [element("dt", "", label), element("dd", ["", "known"].includes(label) ? "" : "code", text)]);
    parts.push(element("h3", "", badge(standing), " ", element("code", "", rule)), element("dl", "", ...terms));
  }
  for (const leg of detail.legs) {
    const legend = [element("span", "marked", "▶ a finding"), " ", element("del", "", "only on the left"), " ", element("ins", "", "only on the right")];
    const summary = element("summary", "", element("h3", "", `The ${leg.name} `, element("small", "", ...legend)));
    parts.push(Object.assign(element("details", "leg", summary, sideBySide(leg, client === upstream)), { open: leg.open }));
  }
  if (detail.omitted) parts.push(element("p", "notice", "This check's messages are in the JSON report. They were left out to keep the page small."));
  else if (!detail.legs.length) parts.push(element("p", "extent", "The report holds no messages for this check."));
  if (check.losses.length) parts.push(element("h3", "", "Allowed losses"), element("ul", "", ...check.losses.map((loss) => element("li", "", loss))));
  document.getElementById("check-name").replaceChildren(badge(check.outcome), ` ${check.case} `, element("small", "", `${check.route}, ${check.mode}`));
  document.getElementById("check-body").replaceChildren(...parts);
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("button").focus();
  dialog.scrollTop = 0;
}

// The same check on each gateway.
function elsewhere(check, gateway) {
  const buttons = [...document.querySelectorAll("nav button")].flatMap((tab, index) => {
    const twin = listing[index].find((one) => nameOf(one) === nameOf(check));
    const button = twin && setter("gateway", index, "", `${tab.textContent} `, badge(twin.outcome));
    button?.setAttribute("aria-pressed", index === gateway);
    return button ?? [];
  });
  return buttons.length ? [element("p", "actions", ...buttons)] : [];
}

function goToFilters() {
  const article = articles[gatewayOf(readState())];
  article.querySelector(".filters").scrollIntoView();
  article.querySelector(".filters").focus({ preventScroll: true });
}

// A table is one stop for the Tab key, and the arrow keys move within it.
function walkWithArrows(table) {
  const rows = [...table.rows].map((row) => [...row.querySelectorAll("a")]).filter((links) => links.length);
  rows.flat().forEach((link, index) => (link.tabIndex = index ? -1 : 0));
  table.addEventListener("keydown", (event) => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    const row = rows.findIndex((links) => links.includes(event.target));
    const next = step && !event.altKey && rows[row + step[0]]?.[rows[row].indexOf(event.target) + step[1]];
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-name]");
  const link = event.target.closest(".cells a");
  if (button) update({ [button.dataset.name]: button.dataset.value });
  if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    history.pushState(null, "", link.hash);
    render();
  }
  if (link || ["rule", "loss"].includes(button?.dataset.name)) goToFilters();
});
for (const article of articles) {
  const form = article.querySelector(".filters");
  form.tabIndex = -1;
  form.hidden = article.querySelector(".checks").hidden = false;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => update({ [target.name]: target.value }, "replaceState"));
  form.addEventListener("reset", () => update(Object.fromEntries(Object.keys(FILTERS).map((name) => [name, ""]))));
  article.querySelector(".more").addEventListener("click", () => listMore(article).focus());
}
dialog.addEventListener("close", () => dialog.open || update({ check: "" }, "replaceState"));
document.getElementById("theme").addEventListener("input", ({ target }) => (document.documentElement.style.colorScheme = target.value));
document.querySelectorAll(".cells").forEach(walkWithArrows);
addEventListener("hashchange", render);
render();
