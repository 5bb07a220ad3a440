// The dialog, which shows one check or one bug report.

const dialog = find("dialog");

function showDialog(name, parts) {
  find("#dialog-name").replaceChildren(...name);
  find("#dialog-body").replaceChildren(...parts.filter(Boolean));
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("button").focus();
  dialog.scrollTop = 0;
}

function showBugReport(markdown) {
  const text = element("pre", "bug-report", markdown);
  showDialog(["Bug report ", small("Markdown, to paste into a tracker")], [element("p", "actions", copyButton(text, "Copy the bug report")), text]);
}

// The findings of the cause that it was opened for come first, and only their messages are unfolded.
function showCheck(check, gateway, legs, about) {
  const isAsked = (finding) => finding.cause === about;
  const findings = check.findings.toSorted((one, other) => isAsked(other) - isAsked(one));
  const numbers = check.findings.map((finding) => findings.indexOf(finding) + 1);
  const isOpen = (leg) => !findings.length || leg.findings.some((index) => !findings.some(isAsked) || isAsked(check.findings[index]));
  const sides = legs.flatMap((leg) => leg.sides.filter(Boolean));
  const marked = new Set(sides.flatMap((side) => [...side.marked, ...side.markedHead]).map(([, index]) => check.findings[index]));
  const hasNonce = sides.some((side) => side.lines.some((line) => NONCE.test(line)));
  showDialog(
    [...checkBadges(check), ` ${check.case} `, small(`${check.route}, ${check.mode}`)],
    [
      twins(check, gateway),
      definitions([["purpose", purposes.get(check.case)], ["reason", check.reason.join("\n")]]),
      check.outcome === "pass" && findings.length && notice("The gateway got something wrong here. The findings are lesser ones, which fail only a strict run."),
      check.retries && notice(`The gateway repeated its upstream call ${count(check.retries, "time")}.`),
      ...findings.map((finding, index) => findingSection(finding, index + 1, marked.has(finding))),
      legs.length && legend(hasNonce),
      ...legs.map((leg) => legSection(leg, numbers, check.client === check.upstream.split("@")[0], isOpen(leg))),
      !legs.length && missingMessages(check),
      check.losses.length && element("h3", "", "Allowed losses"),
      check.losses.length && element("ul", "", ...check.losses.map((loss) => element("li", "", loss))),
    ],
  );
}

function findingSection(finding, number, isMarked) {
  const jump = isMarked && button("link", () => goToMark(number), `▶${number} Go to the line`);
  const rows = [["message", finding.message], ...finding.rows.filter(([label]) => label !== "replay"), ...reasonRows(finding.rule)];
  rows.push(["cause", finding.cause], ["rule", !finding.cause.startsWith(finding.rule) && finding.rule]);
  rows.push(...finding.rows.filter(([label]) => label === "replay"));
  const title = element("h3", "", badge(finding.standing), " ", ...withCode(finding.title), " ", jump);
  return element("section", "finding", title, definitions(rows));
}

function legend(hasNonce) {
  const keys = [element("span", "marked", "▶ a finding"), " ", element("del", "", "only in what went in"), " ", element("ins", "", "only in what came out")];
  if (hasNonce) keys.push(" ", element("span", "nonce", "nyro…"), ` is no fault: it is ${NONCE_GLOSS}. The suite also ends ids in digits that differ for each check.`);
  return element("p", "legend faint", ...keys);
}

function legSection(leg, numbers, isNative, open) {
  const draw = (isRaw) => sideBySide(leg, numbers, isNative, isRaw);
  const raw = Object.assign(element("input", ""), { type: "checkbox" });
  const summary = element("summary", "", element("h3", "", `The ${leg.name}`));
  const details = element("details", "leg", summary, element("label", "", raw, " Raw bytes"), draw(false));
  raw.addEventListener("change", () => details.lastChild.replaceWith(draw(raw.checked)));
  return Object.assign(details, { open });
}

function goToMark(number) {
  dialog.querySelectorAll("input:checked").forEach((raw) => raw.click());
  const line = dialog.querySelector(`[data-findings~="${number}"]`);
  line.closest("details").open = true;
  line.tabIndex = -1;
  line.focus({ preventScroll: true });
  line.scrollIntoView({ block: "center" });
}

function missingMessages(check) {
  if (check.recorded) return notice("This check's messages are in the JSON report. They were left out to keep the page small.");
  return element("p", "faint", "The report holds no messages for this check.");
}

// The same check on each gateway.
function twins(check, shown) {
  const buttons = gateways.map((gateway, number) => {
    const twin = gateway.byName.get(check.name);
    const choose = button("", () => update({ gateway: `${number}` }), `${gateway.target} `, ...(twin ? checkBadges(twin) : [small("not run")]));
    choose.setAttribute("aria-pressed", gateway === shown);
    return Object.assign(choose, { disabled: !twin });
  });
  return gateways.length > 1 && element("p", "actions", ...buttons);
}
