// Reads streams with the official Node SDKs. `fetch` is replaced, so nothing leaves the process.
// In: a JSON list of [protocol, the stream in base64]. Out: for each, what plain iteration and the helper gave.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(`${process.cwd()}/`);
const { OpenAI } = require("openai");
const { Anthropic } = require("@anthropic-ai/sdk");
const { GoogleGenAI } = require("@google/genai");

let served;
globalThis.fetch = async () =>
  new Response(served, { headers: { "content-type": "text/event-stream" } });

const baseURL = "http://upstream.invalid";
const options = { apiKey: "unused", baseURL, maxRetries: 0, logLevel: "off", fetch: globalThis.fetch };
const openai = new OpenAI(options);
const anthropic = new Anthropic(options);
const google = new GoogleGenAI({ apiKey: "unused", vertexai: false, httpOptions: { baseUrl: baseURL } });
const chat = { model: "m", messages: [{ role: "user", content: "Hello" }] };
const responses = { model: "m", input: "Hello" };
const claude = { ...chat, max_tokens: 1 };

async function all(stream) {
  const events = [];
  for await (const event of await stream) events.push(event);
  return events;
}

const READERS = {
  "openai-chat": {
    plain: () => all(openai.chat.completions.create({ ...chat, stream: true })),
    helper: () => openai.chat.completions.stream(chat).finalChatCompletion(),
  },
  "openai-responses": {
    plain: () => all(openai.responses.create({ ...responses, stream: true })),
    helper: () => openai.responses.stream(responses).finalResponse(),
  },
  anthropic: {
    plain: () => all(anthropic.messages.create({ ...claude, stream: true })),
    async helper() {
      const stopped = [];
      const stream = anthropic.messages.stream(claude).on("contentBlock", (block) => stopped.push(block?.text ?? JSON.stringify(block?.input)));
      return { ...(await stream.finalMessage()), stopped };
    },
  },
  gemini: {
    plain: () => all(google.models.generateContentStream({ model: "m", contents: "Hello" })),
    async helper() {
      const session = google.chats.create({ model: "m" });
      await all(session.sendMessageStream({ message: "Hello" }));
      // The curated history never returns if a role is neither `user` nor `model`.
      return session.getHistory().slice(1);
    },
  },
};

const results = [];
for (const [protocol, body] of JSON.parse(readFileSync(0, "utf8"))) {
  served = Buffer.from(body, "base64");
  const result = {};
  for (const [way, read] of Object.entries(READERS[protocol])) {
    try {
      result[way] = { value: JSON.parse(JSON.stringify(await read())) };
    } catch (error) {
      result[way] = { raised: String(error) };
    }
  }
  results.push(result);
}
process.stdout.write(JSON.stringify(results));
