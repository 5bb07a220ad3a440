// Small pieces of the page. Children are nodes or strings, and a string only ever becomes a text node.

const find = (selector) => document.querySelector(selector);
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const distinct = (values) => [...new Set(values)];
const badge = (word) => element("span", `badge ${word}`, word);
const small = (...children) => element("small", "", ...children);
const notice = (...children) => element("p", "notice", ...children);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function button(className, onClick, ...children) {
  const node = Object.assign(element("button", className, ...children), { type: "button" });
  node.addEventListener("click", () => onClick(node));
  return node;
}

function listed(names, most) {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Our titles and reasons put names between backticks.
function withCode(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", "", part) : part));
}

// A page that is served over plain HTTP has no clipboard, so there the text is selected.
function copyButton(source, label = "Copy") {
  const copy = async (node) => {
    try {
      await navigator.clipboard.writeText(source.textContent);
      node.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(source);
      node.textContent = "Selected: press Ctrl+C";
    }
    node.addEventListener("blur", () => (node.textContent = label), { once: true });
  };
  return button("copy", copy, label);
}

function definitions(rows) {
  const describe = (label, text) => {
    if (["replay", "report"].includes(label)) {
      const command = element("code", "", text);
      return element("dd", "command", command, copyButton(command));
    }
    if (["sent", "received", "cause", "rule"].includes(label)) return element("dd", "code", ...withNonces(text));
    return element("dd", "", ...(["why", "source", "purpose"].includes(label) ? withCode(text) : withNonces(text)));
  };
  const given = rows.filter(([, text]) => text);
  return element("dl", "", ...given.flatMap(([label, text]) => [element("dt", "", label), describe(label, text)]));
}

// The first items, and a button that adds more.
function pagedList(tag, items, first, render) {
  const list = element(tag, "plain");
  const more = button("more", () => add(5 * first).querySelector("button, summary").focus());
  function add(most) {
    const start = list.children.length;
    list.append(...items.slice(start, start + most).map((item, index) => render(item, start + index)));
    more.textContent = `Show more (${items.length - list.children.length} left)`;
    more.hidden = list.children.length === items.length;
    return list.children[start];
  }
  add(first);
  return [list, more];
}
