// Prints the JSON Schema of TypeScript declarations: node declarations.cjs FILE TYPE...
// It runs in the scratch folder that holds the packages. It reads their declarations and runs none of their code.
const path = require("node:path");
const generator = require(path.resolve("node_modules/ts-json-schema-generator"));

const [file, ...types] = process.argv.slice(2);
const config = { ...generator.DEFAULT_CONFIG, path: file, skipTypeCheck: true, jsDoc: "extended", functions: "hide" };
const source = generator.createGenerator(config);
const definitions = {};
for (const type of types) {
  try {
    Object.assign(definitions, source.createSchema(type).definitions);
  } catch (error) {
    console.error(`${type}: ${error.message}`);
    process.exit(1);
  }
}
process.stdout.write(JSON.stringify(definitions));
