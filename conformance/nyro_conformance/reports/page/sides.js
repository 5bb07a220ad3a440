// Two messages side by side.

const TOKEN = /("(?:[^"\\]|\\.)*"(?::)?|-?\d[\d.eE+-]*|true|false|null)/;
const MAX_ALIGNED = 4e6;

// Children are nodes or strings, and a string only ever becomes a text node.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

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

function lineCells(side, number, tag, isChanged, isForeign) {
  if (number === null) return [element("td", "number"), element("td", "gap")];
  const parts = side.lines[number].split(TOKEN).map((part, index) => (index % 2 && isForeign(part) ? element(tag, "", part) : part));
  const isMarked = side.marked.includes(number);
  const label = `${isMarked ? "▶ " : ""}${side.stream ? number : number + 1}`;
  return [element("td", isMarked ? "number marked" : "number", label), element("td", `${isChanged ? tag : ""} ${isMarked ? "marked" : ""}`, ...parts)];
}

function sideBySide(leg, isNative) {
  const absent = { title: "The upstream was not called", head: [], lines: [], marked: [] };
  const sides = leg.sides.map((side) => side ?? absent);
  const isCompared = leg.sides.every(Boolean);
  const keys = sides.map((side) => side.lines.map((line) => pairingKey(line, isNative)));
  const pairs = align(...keys);
  const tokens = sides.map((side) => new Set(side.lines.flatMap(tokensOf)));
  const heads = sides.map((side) => {
    const head = element("th", "", side.title, element("pre", "", side.head.join("\n")));
    return Object.assign(head, { colSpan: 2, scope: "colgroup" });
  });
  const rows = pairs.map((pair) => {
    const isChanged = isCompared && isNative && keys[0][pair[0]] !== keys[1][pair[1]];
    const cells = ["del", "ins"].flatMap((tag, own) => {
      const isForeign = (token) => isCompared && (isNative || isValue(token)) && !tokens[1 - own].has(token);
      return lineCells(sides[own], pair[own], tag, isChanged, isForeign);
    });
    return element("tr", "", ...cells);
  });
  const columns = element("colgroup", "", ...["number", "", "number", ""].map((name) => element("col", name)));
  return element("table", "sides", columns, element("thead", "", element("tr", "", ...heads)), element("tbody", "", ...rows));
}
