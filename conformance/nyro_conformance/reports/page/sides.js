// Two messages side by side.

const TOKEN = /("(?:[^"\\]|\\.)*"(?::)?|-?\d[\d.eE+-]*|true|false|null)/;
const MAX_ALIGNED = 4e6;
const PLACES = ["left", "right"];

const tokensOf = (line) => line.split(TOKEN).filter((_, index) => index % 2);
const isValue = (token) => !token.endsWith(":");

// Within one protocol, lines pair up whole. Across two, only their values can.
function pairingKey(line, isNative) {
  return isNative ? line.replace(/,$/, "") : tokensOf(line).filter(isValue).join();
}

// Pairs of line numbers along the longest common subsequence. A line with no partner has null beside it.
function align(left, right) {
  const width = right.length + 1;
  const isSmall = left.length * right.length <= MAX_ALIGNED;
  const longest = new Uint16Array(isSmall ? (left.length + 1) * width : 0);
  const same = (i, j) => left[i] !== "" && left[i] === right[j];
  for (let i = left.length - 1; isSmall && i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      const at = i * width + j;
      longest[at] = same(i, j) ? longest[at + width + 1] + 1 : Math.max(longest[at + width], longest[at + 1]);
    }
  }
  const pairs = [];
  let [i, j] = [0, 0];
  const fillTo = (leftEnd, rightEnd) => {
    while (i < leftEnd || j < rightEnd) pairs.push([i < leftEnd ? i++ : null, j < rightEnd ? j++ : null]);
  };
  for (let [a, b] = [0, 0]; isSmall && a < left.length && b < right.length; ) {
    if (same(a, b)) {
      fillTo(a++, b++);
      pairs.push([i++, j++]);
    } else if (longest[(a + 1) * width + b] >= longest[a * width + b + 1]) a++;
    else b++;
  }
  fillTo(left.length, right.length);
  return pairs;
}

// The numbers, from 1, of the findings that mark each line.
function markedLines(pairs, numbers) {
  const groups = groupBy(pairs, ([line]) => line);
  return new Map([...groups].map(([line, marks]) => [line, marks.map(([, finding]) => numbers[finding]).sort()]));
}

function lineElement(className, label, findings, parts) {
  const node = element("div", `line ${className}`, element("span", "number", label), element("span", "text", ...parts));
  if (findings) {
    node.classList.add("marked");
    node.dataset.findings = findings.join(" ");
    node.firstChild.prepend(element("b", "", `▶${findings.join(",")} `));
  }
  return node;
}

function headOf(side, place, numbers) {
  const marked = markedLines(side.markedHead, numbers);
  const lines = side.head.map((line, number) => lineElement("", "", marked.get(number), [line]));
  return element("div", `head ${place}`, element("b", "", side.title), ...lines, side.head.length && !side.raw.length && small("The body is empty."));
}

function rawSides(sides, numbers) {
  const bodies = sides.map((side, own) => {
    const lines = side.raw.map((line, number) => lineElement("", `${number + 1}`, null, withNonces(line)));
    return element("div", PLACES[own], ...lines);
  });
  return element("div", "sides", ...sides.map((side, own) => headOf(side, PLACES[own], numbers)), ...bodies);
}

// The lines alternate between the two sides. On a narrow screen, the style sheet puts the left ones first.
function sideBySide(leg, numbers, isNative, isRaw) {
  const absent = { title: "The upstream was not called", head: [], lines: [], raw: [], marked: [], markedHead: [] };
  const sides = leg.sides.map((side) => side ?? absent);
  if (isRaw) return rawSides(sides, numbers);
  const hasBoth = leg.sides.every(Boolean);
  const keys = sides.map((side) => side.lines.map((line) => pairingKey(line, isNative)));
  const tokens = sides.map((side) => new Set(side.lines.flatMap(tokensOf)));
  const marked = sides.map((side) => markedLines(side.marked, numbers));
  const lineAt = (pair, own) => {
    const [side, number, tag] = [sides[own], pair[own], own ? "ins" : "del"];
    if (number === null) return element("div", `gap ${PLACES[own]}`);
    const isChanged = hasBoth && isNative && keys[0][pair[0]] !== keys[1][pair[1]];
    const isForeign = (token) => hasBoth && (isNative || isValue(token)) && !tokens[1 - own].has(token);
    const parts = side.lines[number].split(TOKEN).flatMap((part, index) => {
      return index % 2 && isForeign(part) ? element(tag, "", ...withNonces(part)) : withNonces(part);
    });
    const label = `${side.stream ? number : number + 1}`;
    return lineElement(`${PLACES[own]} ${isChanged ? tag : ""}`, label, marked[own].get(number), parts);
  };
  const lines = align(...keys).flatMap((pair) => [lineAt(pair, 0), lineAt(pair, 1)]);
  return element("div", "sides", ...sides.map((side, own) => headOf(side, PLACES[own], numbers)), ...lines);
}
