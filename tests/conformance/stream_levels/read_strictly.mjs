// Reads responses with the AI SDK's providers, as opencode does. `fetch` is replaced, so nothing leaves the process.
// In: a JSON list of [protocol, status, whether it is a stream, body]. Out: for each, what was raised, or the
// streamed text.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(`${process.cwd()}/`);
const { createOpenAI } = require("@ai-sdk/openai");
const { createAnthropic } = require("@ai-sdk/anthropic");

let served;
globalThis.fetch = async () => served;

const options = { apiKey: "unused", baseURL: "http://upstream.invalid", fetch: globalThis.fetch };
const MODELS = { "openai-responses": createOpenAI(options).responses("m"), anthropic: createAnthropic(options)("m") };
const ask = { prompt: [{ role: "user", content: [{ type: "text", text: "Hello" }] }], maxOutputTokens: 16 };

async function read(model, isStream) {
  let text = "";
  if (!isStream) return model.doGenerate(ask).then(() => ({ text }));
  for await (const part of (await model.doStream(ask)).stream) {
    if (part.type === "error") throw part.error;
    if (part.type === "text-delta") text += part.delta;
  }
  return { text };
}

const results = [];
for (const [protocol, status, isStream, body] of JSON.parse(readFileSync(0, "utf8"))) {
  served = new Response(body, { status });
  results.push(await read(MODELS[protocol], isStream).catch((error) => ({ raised: String(error) })));
}
process.stdout.write(JSON.stringify(results));
