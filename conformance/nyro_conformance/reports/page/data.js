// What payload.py packed.

async function unpack(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const chunks = new Map();

function unpackChunk(number) {
  if (!chunks.has(number)) chunks.set(number, unpack(`chunk-${number}`));
  return chunks.get(number);
}

async function bugReportOf(cause) {
  const [chunk, position] = cause.bugReport;
  return (await unpackChunk(chunk))[position];
}

async function legsOf(check) {
  if (!check.messages) return [];
  const [chunk, position] = check.messages;
  const { lines, sides, checks } = await unpackChunk(chunk);
  const texts = (indexes) => indexes.map((index) => lines[index]);
  const spelt = (side) => side && { ...side, head: texts(side.head), lines: texts(side.lines), raw: texts(side.raw) };
  return checks[position].map((leg) => ({ ...leg, sides: leg.sides.map((index) => spelt(sides[index])) }));
}

const listing = await unpack("listing");
const gateways = listing.gateways;
const ruleRows = new Map(listing.rules);
const purposes = new Map(listing.purposes);
const shortTitles = new Map(listing.protocols);
const NONCE = new RegExp(`(${listing.nonce})`, "i");
const NONCE_GLOSS = "a word that the suite adds to the first user text, to tell which check an upstream call belongs to";

const hasVerdict = (check) => !["unsupported", "error"].includes(check.outcome);
const isCompared = (check) => hasVerdict(check) && check.outcome !== "declined";

for (const gateway of gateways) {
  gateway.causes = new Map(gateway.causes.map((cause, rank) => [cause.id, { ...cause, rank }]));
  for (const check of gateway.checks) {
    check.name = `${check.case} ${check.route} ${check.mode}`;
    [check.client, check.upstream] = check.route.split(":");
    // A sighting is one cause in one check. Of its findings, the one that has an order stands for it.
    check.sightings = [...groupBy(check.findings, (finding) => finding.cause)].map(([id, findings]) => {
      return { check, findings, cause: gateway.causes.get(id), lead: findings.find((finding) => "order" in finding) };
    });
  }
  gateway.byName = new Map(gateway.checks.map((check) => [check.name, check]));
}

// The protocols that the runs have, in this release's order. One that it lacks comes last.
function protocolsAt(end) {
  const met = new Set(gateways.flatMap((gateway) => gateway.checks.map((check) => check[end] ?? "")));
  return distinct([...shortTitles.keys(), ...met]).filter((protocol) => met.has(protocol));
}

const clients = protocolsAt("client");
const upstreams = protocolsAt("upstream");

function reasonRows(rule) {
  return (ruleRows.get(rule) ?? []).map(([label, text]) => [label === "rule" ? "why" : label, text]);
}

function withNonces(text) {
  const nonce = (word) => Object.assign(element("span", "nonce", word), { title: `Not a fault: ${NONCE_GLOSS}` });
  return text.split(NONCE).map((part, index) => (index % 2 ? nonce(part) : part));
}
