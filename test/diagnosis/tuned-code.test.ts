// What well-tuned kernels do on purpose or cannot avoid: it is described rightly, and marked as unlikely to cost much.
import { expect, test } from "vitest";
import { UNKNOWN_RESOURCES } from "../../src/model/kernel.js";
import { analyzeCode } from "../../src/queries/analyze-code.js";
import { extentOf, worsening } from "../../src/queries/diff/extent.js";
import { scalarFallbacks } from "../../src/queries/scalar-fallbacks.js";
import { factsOf } from "../support/diagnosis.js";
import { element, sass, times } from "../support/sass.js";

const analyzed = (listing, target = "sm_90") =>
  analyzeCode(factsOf(sass(`S2R R0, SR_TID.X\n${listing}\nEXIT`, target), UNKNOWN_RESOURCES));
const found = (id, listing, target = undefined) => analyzed(listing, target).findings.find((one) => one.id === id);
const verdict = (id, listing) => {
  const finding = found(id, listing);
  return finding ? (finding.unlikely ? "unlikely" : "likely") : "none";
};
const MMA = "HMMA.16816.F32 R40, R8, R16, R40";

test.each([
  ["a tile filled with a 2-way conflict", 8, "LDG.E R8, [R2.64]\nSTS [R4], R8", "unlikely"],
  ["a tile filled with a 32-way conflict", 128, "LDG.E R8, [R2.64]\nSTS [R4], R8", "likely"],
  ["a 2-way conflict on computed values", 8, "STS [R4], R0", "likely"],
  ["a 2-way conflict on loads", 8, "LDS R8, [R4]", "likely"],
])("%s", (_, stride, accesses, expected) => {
  expect(verdict("bank-conflicts", `${element(4)}\nIMAD R4, R0, ${stride}, RZ\n${accesses}`)).toBe(expected);
});

const words = (count) => times(count, (at) => `LDG.E R${8 + at}, [R2.64+${4 * at}]`);
const payload = (array) =>
  `${element(16, "R4", array)}\n${times(2, (at) => `LDG.E.128 R${20 + 4 * at}, [R4.64+${4096 * at}]`)}`;

test.each([
  ["one field of a record", `${element(36)}\n${words(1)}`, "likely"],
  ["all its fields", `${element(36)}\n${words(9)}`, "unlikely"],
  ["its header, beside a payload", `${element(36)}\n${words(1)}\n${payload("0x210")}`, "unlikely"],
  ["one field, beside another array", `${element(36)}\n${words(1)}\n${payload("0x218")}`, "likely"],
  ["words of a long row", `${element(512)}\n${words(8)}`, "likely"],
  ["all its fields, stored", `${element(36)}\n${times(9, (at) => `STG.E [R2.64+${4 * at}], R0`)}`, "likely"],
])("%s", (_, listing, expected) => expect(verdict("uncoalesced-access", listing)).toBe(expected));

test("a run-time pitch is not the stride between neighbours of one row, and its size is not claimed", () => {
  const pitched = (row, column) =>
    found("uncoalesced-access", `${row}\n${column}\nIMAD R0, R5, c[0x0][0x220], R6\n${element(4)}\n${words(1)}`);
  const column = pitched("MOV R5, R0", "S2R R6, SR_CTAID.X");
  expect(column.title).toContain("a run-time stride apart");
  expect(column.cause).toContain("If it is 32 bytes or more, a request moves 32 sectors");
  const uneven = "LOP3.LUT R6, R0, 0x7, RZ, 0xc0, !PT\nIMAD R6, R6, R6, RZ";
  expect(pitched("SHF.R.U32.HI R5, RZ, 0x3, R0", uneven).title).toContain("short pieces of many rows");
});

test("elements that are also loaded as a vector are a tail, which few threads reach", () => {
  const tail = times(4, (at) => `@P${at} LDG.E R${8 + at}, [R2.64+${4 * at}]`);
  const beside = (offset) =>
    verdict("uncoalesced-access", `${element(128)}\nLDG.E.128 R20, [R2.64+${offset}]\n${tail}`);
  expect([beside(0), beside(16)]).toEqual(["unlikely", "likely"]);
  expect(verdict("uncoalesced-access", `${element(128)}\n@P0 LDG.E.128 R20, [R2.64]\n@!P0 ${words(1)}`)).toBe("likely");
});

test.each([
  [
    "uncoalesced-access",
    `${element(36)}\n${words(9)}\n${element(4096, "R4", "0x218")}\n${times(5, (at) => `STG.E [R4.64+${256 * at}], R8`)}`,
  ],
  [
    "bank-conflicts",
    `${element(4)}\n${words(1)}\n${times(20, () => "STS [R0.X16], R8")}\nIMAD R4, R0, 0x80, RZ\nLDS R9, [R4]`,
  ],
  [
    "bank-conflicts",
    `${element(4)}\n${words(1)}\n${times(200, () => "STS [R0.X16], R8")}\nIMAD R4, R0, 0x80, RZ\nLDS R9, [R4]`,
  ],
])("a mild %s hides no serious one, and is a finding apart", (id, listing) => {
  const own = analyzed(listing).findings.filter((one) => one.id === id);
  expect(own.map(({ unlikely = false }) => unlikely)).toEqual([false, true]);
  expect(own[0].location.offsets.filter((offset) => own[1].location.offsets.includes(offset))).toEqual([]);
});

test("a mild stride does not hide that a serious one got worse", () => {
  const increment = "IMAD R5, R0, c[0x0][0x220], RZ\nIMAD.WIDE R4, R5, 4, c[0x0][0x218]\nLDG.E R9, [R4.64]";
  const extentAt = (stride) =>
    extentOf("uncoalesced-access", analyzed(`${increment}\n${element(stride)}\nSTG.E [R2.64], R9`).findings);
  expect(worsening(extentAt(12), extentAt(32))).toBe("8 times the least cost, up from 3");
});

test("a pointer is followed through a product with 1, which is how its upper half is added", () => {
  const moved = "IMAD.WIDE R4, R0, 16, c[0x0][0x210]\nIMAD.X R5, R5, 0x1, RZ, P0";
  const loads = times(2, (at) => `LDG.E.128 R${20 + 4 * at}, [R4.64+${4096 * at}]`);
  expect(verdict("uncoalesced-access", `${element(36)}\n${words(3)}\n${moved}\n${loads}`)).toBe("unlikely");
});

test("only a load that the tensor cores take directly is a fragment's", () => {
  const advice = (use) =>
    found("uncoalesced-access", `${element(256)}\nloop:\n${words(1)}\n${use}\n${MMA}\n@UP0 BRA loop`).advice;
  expect([advice("NOP"), advice("STS [R0.X4], R8\nLDS R8, [R0.X4]")].map((one) => one.includes("fragment"))).toEqual([
    true,
    false,
  ]);
});

const half = (at) => `LDG.E.U16 R${8 + at}, [R2.64+${512 * at}]`;
const add = (at) => `IADD3 R30, R30, R${8 + at}, RZ`;

test.each([
  ["eight halves in flight", `${element(2)}\n${times(8, half)}\n${times(8, add)}`, "unlikely"],
  ["eight halves, each waited for", `${element(2)}\n${times(8, (at) => `${half(at)}\n${add(at)}`)}`, "likely"],
  ["sixteen bytes in flight", `${element(1)}\n${times(16, half).replaceAll("U16", "U8")}`, "likely"],
  ["a pair of halves", `${element(4)}\nLDG.E.U16 R8, [R2.64]\nLDG.E.U16 R9, [R2.64+2]`, "unlikely"],
  ["halves that threads share", `SHF.R.U32.HI R0, RZ, 0x3, R0\n${element(2)}\n${half(0)}`, "none"],
])("%s", (_, listing, expected) => expect(verdict("narrow-access", listing)).toBe(expected));

test("before Hopper, a generic address is shared memory's only with the high word of its window", () => {
  const through = (rows) => !!found("generic-address", `${rows}\nLD.E R4, [R2.64]`, "sm_89");
  const low = "IADD3 R2, R0, c[0x0][0x18], RZ";
  expect(through(`${low}\nMOV R3, c[0x0][0x1c]`)).toBe(true);
  expect(through("IMAD.WIDE.U32 R2, R0, R5, c[0x0][0x18]")).toBe(true);
  expect(through(`${low}\nIADD3 R2, R2, -c[0x0][0x18], RZ\nMOV R3, c[0x0][0x164]`)).toBe(false);
});

test("a stated width replaces the guessed one", () => {
  const index = "S2R R0, SR_TID.X\nS2R R1, SR_TID.Y\nIMAD R0, R0, 0x400, R1";
  const facts = factsOf(sass(`${index}\n${element(4)}\n${words(1)}\nEXIT`), UNKNOWN_RESOURCES);
  const [guessed, stated] = [undefined, 1].map((width) => analyzeCode(facts, undefined, false, width));
  expect([guessed.findings.length, stated.findings.length, stated.code.block]).toEqual([1, 0, [1, 256, 1]]);
});

test("the loop that stands in for a generic atomic runs only for an address in shared memory", () => {
  const adds = (address) => `loop: \n ${address} \n ATOM.E.ADD.F16x2.RN.STRONG.GPU P0, RZ, [R2.64], R5 \n @P0 BRA done
    QSPC.E.S P0, RZ, [R2] \n @!P0 BRA local
    retry: \n LDS R6, [R2] \n HADD2 R7, R6, R5 \n ATOMS.CAST.SPIN R7, [R2], R6, R7
    ISETP.EQ.U32.AND P0, PT, R7, 0x1, PT \n @!P0 BRA retry \n BRA done
    local: \n LD.E R8, [R2.64] \n IADD3 R8, R8, R5, RZ \n ST.E [R2.64], R8
    done: \n @UP0 BRA loop`;
  const idsFor = (address) => analyzed(adds(address)).findings.map(({ id }) => id);
  expect([idsFor(element(4)), idsFor("MOV R2, R0\nS2R R3, SR_SWINHI")]).toEqual([[], ["emulated-atomics"]]);
  const [loaded, window] = [`${element(8, "R10")}\nLDG.E.64 R2, [R10.64]`, "S2R R20, SR_SWINHI"];
  const isFound = (...rows) => idsFor(rows.join("\n")).includes("emulated-atomics");
  expect([isFound(loaded), isFound(loaded, window), isFound(element(4), window)]).toEqual([false, true, false]);
});

test("an emulated atomic that follows a loop is unlikely to cost much", () => {
  const swaps = `retry: \n FMNMX R7, R6, R8, !PT \n ATOMG.E.CAS.STRONG.GPU PT, R6, [R4], R6, R7 \n @P0 BRA retry`;
  const before = (rows) => verdict("emulated-atomics", `${element(4)}\n${element(4, "R4")}\n${rows}\n${swaps}`);
  expect([before(words(1)), before(`loop:\n${words(1)}\n@UP0 BRA loop`)]).toEqual(["likely", "unlikely"]);
});

test("with tensor cores, a factor of threadIdx.y is no width of the block", () => {
  const index = "S2R R1, SR_TID.Y\nIMAD R2, R1, 0x8, R0";
  expect([index, `${index}\n${MMA}`].map((listing) => analyzed(listing).code.block[0])).toEqual([8, 32]);
});

test("an instance for single halves is a fallback where its file has one for pairs", () => {
  const instance = (input, name, type) => ({
    ...{ input, name, kind: "function", target: "sm_90" },
    demangledName: `void ns::${name}<${type}, 4>(${type}*)`,
  });
  const kernels = [
    instance("a.cu", "add", "__half"),
    instance("a.cu", "add", "__half2"),
    instance("a.cu", "add", "__nv_bfloat16"),
    instance("a.cu", "copy", "__half"),
    instance("b.cu", "add", "__half"),
  ];
  expect(kernels.map(scalarFallbacks(kernels))).toEqual([true, false, false, false, false]);
});
