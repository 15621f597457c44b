import { expect, test } from "vitest";
import { withKeptAnalyses } from "../../src/workflows/kept-analyses.js";
import { temporaryFile } from "../support/command.js";

test("an analysis is kept only for the sources that it read, and not if it gave a warning", async () => {
  const cacheEntry = { path: temporaryFile("entry", ""), stamp: "same" };
  let count = 0;
  const run = async (header, warns = false) => {
    const input = { kind: "code", cacheEntry, warnings: [], files: () => [{ path: "/h.cuh", text: () => header }] };
    const helpers = withKeptAnalyses(undefined);
    const { made } = await helpers.analyze({ input, kernel: {}, identity: { id: "0:0" } }, {}, async () => {
      if (warns) input.warnings.push({});
      return { made: ++count };
    });
    await helpers.end();
    return made;
  };
  expect([await run("a"), await run("a"), await run("b"), await run("c", true), await run("c")]).toEqual([
    1, 1, 2, 3, 4,
  ]);
});
