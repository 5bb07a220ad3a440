// lingua as a converter. In this folder: npm install --no-save --ignore-scripts @braintrust/lingua@0.1.0
const { createInterface } = require("node:readline");
const lingua = require("@braintrust/lingua-wasm");

const FORMATS = { "openai-chat": "openai", "openai-responses": "responses", anthropic: "anthropic", gemini: "google" };

const textOf = ({ passThrough, data }, unchanged) => (passThrough ? unchanged : JSON.stringify(data));

// lingua takes the data of one event at a time, and leaves the framing of its input to its caller.
function* eventsOf(chunks) {
  const text = new TextDecoder().decode(Buffer.concat(chunks.map((chunk) => Buffer.from(chunk, "base64"))));
  for (const event of text.replace(/\r\n?/g, "\n").split("\n\n")) {
    const lines = event.split("\n").filter((line) => line.startsWith("data:"));
    const data = lines.map((line) => line.slice("data:".length)).join("\n").trim();
    if (data && data !== "[DONE]") yield data;
  }
}

function convertStream(format, chunks) {
  const session = new lingua.TransformStreamSession(format);
  try {
    return [...[...eventsOf(chunks)].flatMap((data) => session.pushSse(data)), ...session.finishSse()];
  } finally {
    session.free();
  }
}

function replyTo({ op, target, path, body, chunks }) {
  const format = FORMATS[target];
  if (op === "request") {
    const model = JSON.parse(body).model ?? path.match(/models\/([^:]+)/)[1];
    return { body: textOf(lingua.transform_request(body, format, model), body) };
  }
  if (op === "response") return { body: textOf(lingua.transform_response(body, format), body) };
  if (op === "stream") return { chunks: convertStream(format, chunks).map((text) => Buffer.from(text).toString("base64")) };
  return { unsupported: true };
}

createInterface({ input: process.stdin }).on("line", (line) => {
  try {
    console.log(JSON.stringify(replyTo(JSON.parse(line))));
  } catch (error) {
    console.log(JSON.stringify({ refused: String(error) }));
  }
});
