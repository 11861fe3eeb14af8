import assert from "node:assert/strict";
import { test } from "node:test";
import { offered, wordAt } from "../views/features/explain/completion";

const atEnd = (text: string) => wordAt(text, text.length);

test("a word knows the expression before its dot", () => {
  assert.deepEqual(atEnd("x + me"), { start: 4, prefix: "me", base: null });
  assert.equal(atEnd("np.sum((x - y[0]).re")?.base, "(x - y[0])");
  assert.equal(atEnd("2 * model.fc.")?.base, "model.fc");
});

test("nothing is completed in a number, a string or the middle of a name", () => {
  for (const text of ["x * 0.", "x * 1e", "state['we", "x + "]) assert.equal(atEnd(text), null);
  assert.equal(wordAt("mean", 2), null);
});

test("the shortest names come first, and a whole name needs none", () => {
  assert.deepEqual(offered(["means", "x", "mask"], "m"), ["mask", "means"]);
  assert.deepEqual(offered(["x", "x2"], "x"), []);
});
