import assert from "node:assert/strict";
import { test } from "node:test";
import { Store } from "../store";

function connected() {
  const sent = [];
  const store = new Store();
  store.connect((message) => sent.push(message));
  const unwatch = store.watch();
  const update = (number, names, more = {}) => {
    const rows = names.map((path) => ({ path }));
    store.receive(JSON.stringify({ type: "update", number, rows, removed: [], held: [], ...more }));
  };
  const reply = (message) => store.receive(JSON.stringify({ id: sent[1].id, ...message }));
  return { store, unwatch, update, reply, types: () => sent.map((message) => message.type) };
}

test("updates add up, and mark what the last cell changed", () => {
  const { store, update } = connected();
  update(1, ["a", "b"], { snapshot: true });
  assert.deepEqual([...store.state.marked], []);
  update(2, ["c"], { removed: ["a"] });
  assert.deepEqual([[...store.state.rows.keys()], [...store.state.marked]], [["b", "c"], ["c"]]);
  update(3, []);
  assert.deepEqual([...store.state.marked], []);
});

test("a snapshot keeps the marks only if no cell ran meanwhile", () => {
  const { store, update } = connected();
  update(1, [], { snapshot: true });
  update(2, ["a"], { cell: { count: 1, failed: true } });
  const { cell } = store.state;
  update(3, ["a"], { snapshot: true, cell: { count: 1, failed: true } });
  assert.deepEqual([[...store.state.marked], store.state.cell === cell], [["a"], true]);
  update(4, ["a"], { snapshot: true, cell: { count: 2 } });
  assert.deepEqual([[...store.state.marked], store.state.cell], [[], { count: 2 }]);
});

test("after a gap it asks once for a snapshot, and ignores updates until then", () => {
  const { store, update, types } = connected();
  update(1, ["a"], { snapshot: true });
  update(3, ["b"]);
  update(4, ["c"]);
  assert.deepEqual([types(), [...store.state.rows.keys()]], [["subscribe", "subscribe"], ["a"]]);
  update(5, ["d"], { snapshot: true });
  assert.deepEqual([...store.state.rows.keys()], ["d"]);
});

test("a message that is not JSON leads to a new snapshot", () => {
  const { store, types } = connected();
  store.receive('{"type": "upd');
  assert.deepEqual(types(), ["subscribe", "subscribe"]);
});

test("it renews the lease when asked, and stays still while it is not watching", () => {
  const { store, unwatch, update, types } = connected();
  update(1, ["a"], { snapshot: true, renew: true });
  unwatch();
  update(2, ["b"]);
  assert.deepEqual([types(), store.state.rows.size], [["subscribe", "renew", "unsubscribe"], 1]);
});

test("a long call is resumed until it is aborted", async () => {
  const { store, reply, types } = connected();
  const controller = new AbortController();
  const call = store.calls.call("describe.details", { path: "x" }, { signal: controller.signal });
  reply({ type: "progress", fraction: 0.1 });
  controller.abort();
  reply({ type: "progress", fraction: 0.2 });
  await assert.rejects(call, /Cancelled/);
  assert.deepEqual(types(), ["subscribe", "call", "resume", "cancel"]);
});

test("losing the kernel fails its calls and forgets its variables", async () => {
  const { store, update } = connected();
  update(1, ["a"], { snapshot: true });
  const call = store.calls.call("describe.details", { path: "a" });
  store.disconnect({ state: "restarting" });
  await assert.rejects(call, /went away/);
  assert.equal(store.state.rows.size, 0);
});

test("updates that travel together are drawn once", () => {
  const { store } = connected();
  const drawn = [];
  store.listen(() => drawn.push(store.state.rows.size));
  const lines = [1, 2, 3].map((number) => {
    const rows = [{ path: `v${number}` }];
    return JSON.stringify({ type: "update", number, snapshot: number === 1, rows, removed: [] });
  });
  store.receive(lines.join("\n"));
  assert.deepEqual([drawn, [...store.state.marked]], [[3], ["v3"]]);
});

test("a row that is like an earlier one gets its words, under its own name", () => {
  const { store, update } = connected();
  const rows = [{ label: "a", path: "a", summary: "int8[2]" }, ["b", 0]];
  update(1, [], { snapshot: true, rows });
  assert.deepEqual(store.state.rows.get("b"), { label: "b", path: "b", summary: "int8[2]" });
});
