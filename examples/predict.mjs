// Answers rows with an exported ONNX file. It needs `npm install onnxruntime-node`.
//
//     ORT_DISABLE_TELEMETRY=1 node predict.mjs model.onnx rows.json
//
// rows.json is a list of objects, with null for a missing value and dates in seconds since 1970.
import { readFileSync } from "node:fs";
import { InferenceSession, Tensor } from "onnxruntime-node";

const [modelFile, rowsFile] = process.argv.slice(2);
const session = await InferenceSession.create(modelFile);
const rows = JSON.parse(readFileSync(rowsFile, "utf8"));

const inputs = session.inputMetadata.map(({ name, type }) => {
  const cells = rows.map((row) => row[name]);
  if (cells.includes(undefined)) throw new Error(`A row lacks the column ${name}.`);
  const values = cells.map((cell) => (type === "string" ? String(cell ?? "") : (cell ?? NaN)));
  return [name, new Tensor(type, values, [rows.length])];
});
const outputs = await session.run(Object.fromEntries(inputs));

const answers = session.outputNames.map((name) => [name, Array.from(outputs[name].data)]);
console.log(JSON.stringify(Object.fromEntries(answers)));
