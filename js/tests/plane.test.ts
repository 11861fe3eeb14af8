import assert from "node:assert/strict";
import { test } from "node:test";
import { firstPlane, type Plane, withRole } from "../views/features/values/plane";

const axes = ({ rows, columns, channels }: Plane) => [rows, columns, channels];

test("a grid starts on the last two axes, or on an image's height and width", () => {
  assert.deepEqual(axes(firstPlane([])), [null, null, null]);
  assert.deepEqual(axes(firstPlane([9])), [0, null, null]);
  assert.deepEqual(axes(firstPlane([100, 3])), [0, 1, null]);
  assert.deepEqual(axes(firstPlane([3, 3, 3])), [1, 2, null]);
  assert.deepEqual(axes(firstPlane([8, 3, 32, 32])), [2, 3, 1]);
  assert.deepEqual(axes(firstPlane([8, 32, 32, 4])), [1, 2, 3]);
  assert.deepEqual(axes(firstPlane([28, 28, 1])), [0, 1, null]);
});

test("an axis never has two roles, and rows and columns are never lost", () => {
  const plane = firstPlane([8, 3, 32, 32]);
  assert.deepEqual(axes(withRole(plane, 3, "rows")), [3, 2, 1]);
  assert.deepEqual(axes(withRole(plane, 0, "columns")), [2, 0, 1]);
  assert.deepEqual(axes(withRole(plane, 1, "rows")), [1, 3, null]);
  assert.deepEqual(axes(withRole(plane, 1, null)), [2, 3, null]);
});
