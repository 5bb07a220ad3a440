// The address holds the state, so a view can be shared. All else is drawn from it.

const THEME_KEY = "nyro-conformance-theme";
const form = find("#filters");
const wholeTitle = document.title;
const readState = () => new URLSearchParams(location.hash.slice(1));
const gatewayOf = (state) => gateways[Number(state.get("gateway"))] ?? gateways[0];
const clearing = (names) => Object.fromEntries(names.map((name) => [name, ""]));

function update(changes, method = "pushState") {
  const state = readState();
  const closed = "check" in changes || "report" in changes ? clearing(["check", "about", "report"]) : {};
  for (const [name, value] of Object.entries({ ...closed, ...changes })) {
    if (value) state.set(name, value);
    else state.delete(name);
  }
  history[method](null, "", `#${state}`);
  render();
}

// For a control that is drawn anew, and so cannot keep the focus.
function chooseFilters(changes, section = "causes") {
  update({ ...changes, check: "" });
  find(`#${section} h2`).focus({ preventScroll: true });
  (section === "causes" && gateways.length === 1 ? form : find(`#${section}`)).scrollIntoView();
}

let drawn = null;

function render() {
  const state = readState();
  const gateway = gatewayOf(state);
  const filters = filtersOf(state);
  // Opening the dialog leaves the lists alone, so that the focus can return to them.
  const view = JSON.stringify([gateways.indexOf(gateway), [...filters]]);
  if (view !== drawn) {
    drawn = view;
    drawForm(gateway, state);
    drawView(gateway, filters);
  }
  const dead = deadParts(state, gateway, filters);
  find("#dead-link").textContent = `The link names ${dead.join(" and ")}, which this report does not have.`;
  find("#dead-link").hidden = !dead.length;
  drawDialog(state, gateway);
}

function deadParts(state, gateway, filters) {
  const isDead = ([name, value]) => name !== "q" && gateways.every((one) => !narrowed(one, new Map([[name, value]])).length);
  const parts = [...filters].filter(isDead);
  const exists = {
    gateway: (number) => gateways[Number(number)],
    check: (name) => gateway.byName.has(name),
    report: (id) => gateway.causes.has(id),
  };
  for (const [name, test] of Object.entries(exists)) {
    if (state.get(name) && !test(state.get(name))) parts.push([name === "report" ? "cause" : name, state.get(name)]);
  }
  return parts.map(([name, value]) => `the ${name} “${value}”`);
}

function drawForm(gateway, state) {
  const valuesOf = (read) => distinct(gateway.checks.flatMap(read)).sort();
  const kinds = [...KINDS].filter(([, test]) => gateway.checks.some(test)).map(([kind]) => kind);
  const choices = {
    route: [...valuesOf((check) => check.route), ...clients.map((one) => `${one}:*`), ...upstreams.map((one) => `*:${one}`)],
    mode: valuesOf((check) => check.mode),
    feature: valuesOf((check) => check.feature),
    outcome: [...valuesOf((check) => check.outcome), ...kinds],
    rule: valuesOf((check) => check.findings.map((finding) => finding.rule)),
  };
  for (const [name, values] of Object.entries(choices)) {
    const chosen = state.get(name) ?? "";
    form.elements[name].replaceChildren(...distinct(["", ...values, chosen]).map((value) => new Option(value || "any", value)));
    form.elements[name].value = chosen;
  }
  form.elements.q.value = state.get("q") ?? "";
}

function fill(section, parts, remark) {
  find(`#${section} > div`).replaceChildren(...parts);
  if (remark !== undefined) find(`#${section} h2 small`).textContent = remark;
}

function drawView(gateway, filters) {
  const rows = narrowed(gateway, filters);
  const checks = rows.map(({ check }) => check);
  const causes = causesIn(rows);
  const unjudged = checks.filter((check) => !hasVerdict(check));
  const countOf = (shown, all) => (filters.size ? `${shown} of ${all}` : `${all}`);
  drawFiltered(gateway, filters, checks);
  fill("causes", causeList(causes, checks, filters.size > 0), `${countOf(causes.length, gateway.causes.size)}, in the order in which to fix them`);
  fill("checks", pagedList("ul", worstFirst(rows, causes), FIRST_CHECKS, checkItem), `${countOf(checks.length, gateway.checks.length)}, the worst first`);
  fill("routes", [routeGrid(gateway, checks)]);
  fill("features", [featureMap(gateway, checks)]);
  fill("unjudged", unjudgedList(unjudged));
  fill("losses", lossList(checks));
  find("#features").hidden = !checks.length;
  find("#unjudged").hidden = !unjudged.length;
  find("#losses").hidden = !checks.some((check) => check.losses.length);
  if (gateways.length > 1) {
    fill("compared", comparison(filters));
    [...find("#gateways").children].forEach((tab, number) => tab.setAttribute("aria-pressed", gateways[number] === gateway));
  }
}

function drawFiltered(gateway, filters, checks) {
  const drop = (names) => {
    update(clearing(names));
    form.elements.q.focus();
  };
  const words = [...filters].map(([name, value]) => `${name === "q" ? "search" : name}: ${value}`);
  const chips = [...filters.keys()].map((name, index) => {
    return Object.assign(button("chip", () => drop([name]), words[index]), { title: "Take this filter off" });
  });
  const left = `${checks.length} of ${count(gateway.checks.length, "check")}${checks.length ? `: ${outcomesOf(checks)}` : ""}`;
  const parts = [element("b", "", "Filtered"), ...chips, element("span", "", left), button("link", () => drop(FILTER_NAMES), "Clear")];
  find("#filtered").replaceChildren(...(filters.size ? parts : []));
  document.title = [...words, wholeTitle].join(" · ");
}

function opened(state, gateway) {
  return { check: gateway.byName.get(state.get("check")), cause: gateway.causes.get(state.get("report")) };
}

async function drawDialog(state, gateway) {
  const { check, cause } = opened(state, gateway);
  if (!check && !cause) return dialog.close();
  const content = await (check ? legsOf(check) : bugReportOf(cause));
  if (`${state}` !== `${readState()}`) return;
  if (check) showCheck(check, gateway, content, state.get("about"));
  else showBugReport(content);
}

// A viewer that sandboxes the page denies it storage. The theme then lasts until a reload.
function storedTheme(theme) {
  try {
    if (theme !== undefined) localStorage.setItem(THEME_KEY, theme);
    return localStorage.getItem(THEME_KEY) ?? "";
  } catch {
    return theme ?? "";
  }
}

function applyTheme(theme) {
  find("#theme").value = document.documentElement.style.colorScheme = theme;
}

for (const skip of document.querySelectorAll("[data-skip]")) {
  skip.addEventListener("click", () => find(`#${skip.dataset.skip} h2`).focus());
}
find("#gateways")?.append(...gateways.map(({ target }, number) => button("", () => update({ gateway: `${number}` }), target)));
find("#theme").addEventListener("input", ({ target }) => applyTheme(storedTheme(target.value)));
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => update({ [target.name]: target.value, check: "" }, "replaceState"));
dialog.addEventListener("close", () => {
  // A dead link in the address closes it too, and stays there with its notice.
  const state = readState();
  const { check, cause } = opened(state, gatewayOf(state));
  if (!dialog.open && (check || cause)) update({ check: "" }, "replaceState");
});
addEventListener("hashchange", render);
applyTheme(storedTheme());
render();
document.querySelectorAll(".unscripted").forEach((part) => part.remove());
document.querySelectorAll(".scripted").forEach((part) => (part.hidden = false));
