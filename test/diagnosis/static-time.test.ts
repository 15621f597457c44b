// The weights of code that was not run. The answers for floats follow the timed gains of tools/gain-bench.
import { expect, test } from "vitest";
import { UNKNOWN_RESOURCES } from "../../src/model/kernel.js";
import { sum } from "../../src/quantities/arithmetic.js";
import { analyzeCode } from "../../src/queries/analyze-code.js";
import { factsOf } from "../support/diagnosis.js";
import { element, sass, times } from "../support/sass.js";

function likelyWeight(id, listing, target = "sm_90") {
  const { findings } = analyzeCode(factsOf(sass(`S2R R0, SR_TID.X\n${listing}\nEXIT`, target), UNKNOWN_RESOURCES));
  const own = findings.filter((finding) => finding.id === id && !finding.unlikely);
  return sum(own.flatMap(({ location, related }) => [location, ...related]).map(({ weight }) => weight));
}

const division = () =>
  `I2F.U32.RP R20, R21\nMUFU.RCP R20, R20\nF2I.FTZ.U32.TRUNC.NTZ R20, R20\n${times(21, () => "IMAD R20, R20, R21, R20")}`;
const stream = (size, bytes, inputs, work) => `${element(bytes)}
  ${times(inputs, (at) => `LDG.E${size} R${24 + 4 * at}, [R2.64+${65536 * at}]`)}
  ${work}
  STG.E${size} [R2.64], R24`;

test.each([
  ["a copy of halves", ".U16", 2, 1, true],
  ["a copy of floats", "", 4, 1, true],
  ["a sum of four arrays of pairs", ".64", 8, 4, false],
  ["a copy of vectors", ".128", 16, 1, false],
])("four divisions in %s", (_, size, bytes, inputs, matter) => {
  expect(likelyWeight("expensive-math", stream(size, bytes, inputs, times(4, division))) >= 0.15).toBe(matter);
});

test("a power of a constant is found by its second half, and a test of its bound is no power", () => {
  const weightAfter = (row) =>
    likelyWeight("expensive-math", stream(".U16", 2, 1, `${row}\n${times(60, () => "FFMA R24, R24, R24, 0.24")}`));
  expect(weightAfter("FFMA R24, R24, R9, 0.0013391353422775864601")).toBeGreaterThan(0.25);
  expect(weightAfter("FSETP.GT.AND P0, PT, |R24|, 152, PT\nFSEL R24, R24, RZ, P0")).toBe(0);
});

test("an increment, which is likely to be 1, hides no other fault", () => {
  const conflict = `IMAD R4, R0, 32, RZ\n${times(4, (at) => `LDS R8, [R4+${4 * at}]`)}`;
  const weightAt = (index) =>
    likelyWeight(
      "bank-conflicts",
      `${index}\nIMAD.WIDE R2, R5, 4, c[0x0][0x210]\nLDG.E R9, [R2.64]\n${conflict}\nSTG.E [R2.64], R9`,
    );
  expect(weightAt("IMAD R5, R0, c[0x0][0x220], RZ")).toBe(weightAt("MOV R5, R0"));
});

const quotient = (divisor) =>
  `MOV R10, 0x1\nMUFU.RCP64H R11, ${divisor}\n${times(15, () => "DFMA R10, R10, R24, R10")}`;

test.each([
  ["a parameter", "c[0x0][0x224]", "sm_89", true],
  ["a parameter", "c[0x0][0x224]", "sm_90", false],
  ["each thread's data", "R25", "sm_89", false],
  ["a value that all threads load", "R41", "sm_89", true],
])("a division of doubles by %s (%s) on %s", (_, divisor, target, matters) => {
  expect(
    likelyWeight(
      "expensive-math",
      stream(".64", 8, 1, `MOV R6, c[0x0][0x218]\nMOV R7, c[0x0][0x21c]\nLDG.E.64 R40, [R6.64]\n${quotient(divisor)}`),
      target,
    ) >= 0.15,
  ).toBe(matters);
});

test.each([
  [2, 4, false],
  [2, 32, true],
  [8, 1, false],
  [8, 4, true],
  [32, 1, true],
])("a %i-way conflict in %i reads for each streamed float", (ways, reads, matters) => {
  const work = `IMAD R4, R0, ${4 * ways}, RZ\n${times(reads, (at) => `LDS R8, [R4+${4 * at}]`)}`;
  expect(likelyWeight("bank-conflicts", stream("", 4, 1, work)) >= 0.15).toBe(matters);
});

test.each([
  [9, false],
  [16, true],
])("a record of %i words, read word by word", (words, matters) => {
  const loads = times(words, (at) => `LDG.E R${8 + at}, [R2.64+${4 * at}]`);
  expect(likelyWeight("uncoalesced-access", `${element(4 * words)}\n${loads}`) >= 0.15).toBe(matters);
});

test("a sector that a store wastes weighs more than one that a load wastes", () => {
  const [load, store] = ["LDG.E R8, [R6.64]", "STG.E [R6.64], R8"].map((access) =>
    likelyWeight("uncoalesced-access", stream("", 4, 4, `${element(36, "R6", "0x218")}\n${access}`)),
  );
  expect([load > 0.15, store > load]).toEqual([true, true]);
});
