import { expect, test } from "vitest";
import { analyze, check, diff, findingsByLine, predict } from "../../src/index.js";
import { select } from "../../src/queries/select.js";
import { answersFor } from "../../src/queries/view/answers.js";
import { fixtureBytes, openBytes, openFixture } from "../support/fixtures.js";
import { stridedListing } from "../support/strided-listing.js";

const IGNORE = "warpglass-ignore uncoalesced-access: one column";
const strided = (loads, name?) => openBytes(stridedListing(loads, name));
/** A source of plain statements, with some lines replaced. */
const sourceWith = (lines) => ({
  findSource: (path) => ({ path, text: Array.from({ length: 9 }, (_, at) => lines[at + 1] ?? "x += y;").join("\r\n") }),
});
const linesIn = ({ kernels: [{ findings }] }) =>
  findings.flatMap(({ location, related }) => [location, ...related]).map(({ line }) => line);

test.each([
  [{}, [3, 6]],
  [{ 3: `x += y; // ${IGNORE}` }, [6]],
  [{ 6: `x += y; /* ${IGNORE} */` }, [3]],
  [{ 4: `  // ${IGNORE}`, 5: "  // and more on that" }, [3]],
  [{ 6: "x = y  # warpglass-ignore bank-conflicts, uncoalesced-access: tiny" }, [3]],
  [{ 5: `x += y; // ${IGNORE}` }, [3, 6]],
  [{ 6: "x += y; // warpglass-ignore bank-conflicts: another fault" }, [3, 6]],
  [{ 3: `__global__ void k() { // ${IGNORE}` }, []],
])("with the comments %j, the finding is on the lines %j", async (comments, lines) => {
  const result = await analyze(
    [
      await strided([
        [3, 128],
        [6, 64],
      ]),
    ],
    sourceWith(comments),
  );
  expect([linesIn(result), result.warnings]).toEqual([lines, []]);
});

test("what is left of a finding does not keep the figures of its silenced line", async () => {
  const { kernels } = await analyze(
    [
      await strided([
        [3, 128],
        [6, 16],
      ]),
    ],
    sourceWith({ 3: `x += y; // ${IGNORE}` }),
  );
  expect(JSON.stringify(kernels[0].findings)).not.toMatch(/128 bytes|32 sectors|"value":(32|128)\b/);
  expect(kernels[0].silenced).toEqual([{ id: "uncoalesced-access", file: "/src/k.cu", line: 3, reason: "one column" }]);
});

test.each([
  ["// warpglass-ignore uncoalesced-access", "give a reason"],
  ["// warpglass-ignore: slow", "Name the finding"],
  ["// warpglass-ignore uncoalesced: slow", "Did you mean uncoalesced-access?"],
])("%s silences nothing, and says why", async (comment, words) => {
  const result = await analyze([await strided([[3, 128]])], sourceWith({ 3: `x += y; ${comment}` }));
  expect([linesIn(result), result.warnings]).toEqual([
    [3],
    [expect.objectContaining({ message: expect.stringContaining(words) })],
  ]);
});

test("a comment holds in check, diff and the viewer, also for an address that cannot be followed", async () => {
  const [input, comment] = [await strided([[3, 128]]), sourceWith({ 3: `x += y; // ${IGNORE}` })];
  const budgets = { version: 1, budgets: [{ forbid: "all" }] };
  for (const one of [input, await strided([[3, 0]])])
    expect([(await check([one], { budgets })).passed, (await check([one], { budgets, ...comment })).passed]).toEqual([
      false,
      true,
    ]);
  expect((await diff([await strided([[5, 128]]), await strided([[3, 64]])], comment)).kernels[0].findings).toEqual([]);
  expect((await answersFor(input, select([input], {}), comment)("inspection", 0)).analysis.findings).toEqual([]);
});

test("a measured finding that is silenced is in no plan", async () => {
  const report = await openFixture("cases/transpose_banks.ncu-repz");
  const text = fixtureBytes("cases/src/transpose_banks.cu").toString();
  const idsWith = async (source) => {
    const options = { launches: [0], findSource: (path) => ({ path, text: source }) };
    const [{ findings, plan }] = (await analyze([{ ...report, files: () => [] }], options)).kernels;
    return [...findings.map(({ id }) => id), ...(plan?.steps.flatMap((step) => step.findings) ?? [])];
  };
  expect((await idsWith(text)).filter((id) => id === "bank-conflicts")).toHaveLength(2);
  expect(
    await idsWith(text.replace(/tile\[threadIdx\.x\].*/g, "$& // warpglass-ignore bank-conflicts: a test")),
  ).not.toContain("bank-conflicts");
});

test("a line is listed once for all its kernels, and the costliest comes first", async () => {
  const inputs = [
    await strided(
      [
        [7, 16],
        [8, 4],
        [8, 4],
      ],
      "mild",
    ),
    await strided(
      [
        [3, 128],
        [4, 64],
      ],
      "a",
    ),
    await strided(
      [
        [3, 64],
        [4, 32],
      ],
      "b",
    ),
  ];
  const list = findingsByLine((await analyze(inputs)).kernels);
  expect(
    list.map(({ location, related, kernels }) => [location.line, related.map(({ line }) => line), kernels]),
  ).toEqual([
    [3, [4], ["1:0", "2:0"]],
    [7, [], ["0:0"]],
  ]);
});

test("the list leaves out what is small or unlikely", async () => {
  const [kernel] = (await analyze([await strided([[3, 64]])])).kernels;
  const [found] = kernel.findings;
  const listed = (change) => findingsByLine([{ ...kernel, findings: [{ ...found, ...change }] }]).length;
  expect([{}, { unlikely: true }, { location: { ...found.location, weight: 0.05 } }].map(listed)).toEqual([1, 0, 0]);
  const tiny = { ...found.location, weight: 0.001 };
  expect(["local-memory", "low-occupancy"].map((id) => listed({ id, location: tiny }))).toEqual([0, 1]);
});

test("instances that differ only in which of their lines is worst make one entry", async () => {
  const withStrides = (first, second, name) =>
    strided(
      [
        [3, first],
        [4, second],
      ],
      name,
    );
  const { kernels } = await analyze([await withStrides(128, 16, "a"), await withStrides(16, 64, "b")]);
  expect(kernels.map(({ findings }) => findings[0].location.line)).toEqual([3, 4]);
  expect(
    findingsByLine(kernels).map(({ location, related, kernels }) => [location.line, related.length, kernels.length]),
  ).toEqual([[3, 1, 2]]);
});

test("the uses of one macro in a file make one entry, which names them all", async () => {
  const [kernel] = (await analyze([await strided([[3, 64]])])).kernels;
  const [found] = kernel.findings;
  const kernels = ["COPY(float, copy_f32)", "COPY(int, copy_i32);  // ids", "FILL(int, fill_i32)", "x = AT(i);"].map(
    (text, line) => ({
      ...kernel,
      id: `${line}`,
      findings: [{ ...found, location: { ...found.location, line: line + 1, text } }],
    }),
  );
  const lines = findingsByLine(kernels).map(({ location, related }) => [location, ...related].map(({ line }) => line));
  expect(lines).toEqual([[1, 2], [3], [4]]);
});

test("an access in a library's kernel is not listed under the functor that it calls", async () => {
  const [kernel] = (await analyze([await strided([[3, 64]])])).kernels;
  const [found] = kernel.findings;
  const inlined = [113, 443].map((line) => ({ file: "/cuda/include/cub/device/transform.cuh", line }));
  const listed = (id, inferred) =>
    findingsByLine([{ ...kernel, findings: [{ ...found, id, location: { ...found.location, inferred, inlined } }] }])
      .length;
  expect([listed("narrow-access", true), listed("narrow-access", false), listed("expensive-math", true)]).toEqual([
    0, 1, 1,
  ]);
});

test("a predicted launch heeds the comments too", async () => {
  const input = await openBytes(`code for sm_90\n${stridedListing([[3, 128]], "_Z1kPfS_")}`);
  const launch = { gpu: "h100-sxm", grid: 4096, block: 256, args: "_, _" };
  const withComments = async (comments) => (await predict([input], { ...launch, ...sourceWith(comments) })).kernels[0];
  const isFound = ({ findings }) => findings.some(({ id }) => id === "uncoalesced-access");
  const [plain, silenced] = [await withComments({}), await withComments({ 3: `x += y; // ${IGNORE}` })];
  expect([isFound(plain), isFound(silenced), silenced.silenced.length]).toEqual([true, false, 1]);
});
