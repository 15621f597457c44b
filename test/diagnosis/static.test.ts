import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { UNKNOWN_RESOURCES } from "../../src/model/kernel.js";
import { analyzeCode as analyzeFacts } from "../../src/queries/analyze-code.js";
import { factsOf } from "../support/diagnosis.js";
import { fixtureBytes, openBytes, openFixture } from "../support/fixtures.js";
import { sass } from "../support/sass.js";

const analyzeCode = (code, resources, block = undefined) => analyzeFacts(factsOf(code, resources), block);

const LABELS = JSON.parse(fixtureBytes("cases/labels.json"));

/** The slow kernel and the fixed one, from their code alone: the block's shape is not given. */
async function analyzeCase(name, folder = "cases") {
  const { kernels } = await openFixture(`${folder}/${name}.ncu-repz`);
  return Promise.all(kernels.map(async (kernel) => analyzeCode((await kernel.code())[0].code, kernel.resources())));
}

const ids = ({ findings }) => findings.map(({ id }) => id);
const evidence = (finding) => Object.fromEntries(finding.evidence.map(({ quantity, value }) => [quantity, value]));
const analyzeSass = (listing, resources = {}, block = undefined) =>
  analyzeCode(sass(`${listing}\nEXIT`), { ...UNKNOWN_RESOURCES, ...resources }, block);

test("a double constant promotes a pixel, where a 32-bit integer may need the precision", () => {
  const scaled = (load, convert) =>
    ids(
      analyzeSass(
        `${load} R2, desc[UR4][R8.64] \n ${convert} R4, R2 \n DMUL R4, R4, 0.299 \n F2I.U32.F64.TRUNC R2, R4`,
      ),
    );
  expect([scaled("LDG.E.U8", "I2F.F64.U16"), scaled("LDG.E", "I2F.F64")]).toEqual([["double-precision"], []]);
});

test("a device function that saves its caller's registers does not spill", () => {
  const saving = (body) => {
    const listing = `IADD3 R1, R1, -0x8, RZ \n STL [R1+0x4], R20 \n ${body} \n LDL R20, [R1+0x4] \n RET.ABS.NODEC R20 0x0`;
    return ids(analyzeCode(sass(listing), UNKNOWN_RESOURCES));
  };
  expect(saving("MOV R20, 0x0")).toEqual([]);
  expect(saving("FMUL R4, R4, R4 \n STL [R1], R4 \n LDL R4, [R1]")).toEqual(["local-memory"]);
});

test("64-bit divisions are a finding though only their 32-bit paths are likely to run, and not before a loop", () => {
  const division = (at) => `@P0 BRA wide${at}
    I2F.U32.RP R4, R2 \n MUFU.RCP R4, R4 \n F2I.FTZ.U32.TRUNC.NTZ R4, R4 \n IMAD R5, R4, R2, RZ \n IMAD R6, R5, R6, R4
    BRA done${at}
    wide${at}:
    CALL.REL.NOINC divide
    done${at}:`;
  const dividing = (rest) =>
    ids(
      analyzeSass(
        `${[0, 1].map(division).join("\n")}\n${rest}\nEXIT\ndivide:\nI2F.U64.RP R8, R2\nRET.REL.NODEC R10 0x0`,
      ),
    );
  expect([dividing(""), dividing("loop:\nLDG.E R12, [R14.64]\n@UP0 BRA loop")]).toEqual([["expensive-math"], []]);
});

describe("the planted faults", () => {
  test.each([
    ["transpose_strided", { "sectors per request": 32, "stride between lanes": 16384, "assumed block": "32×8×1" }],
    ["mild_stride", { "sectors per request": 16, "ideal sectors per request": 4 }],
    ["transpose_banks", { "conflict degree": 32 }],
    ["mild_conflicts", { "conflict degree": 4 }],
    ["double_literals", { "FP64 instructions": 32 }],
    ["mild_double", { "FP64 instructions": 28 }],
    ["register_spill", { "registers per thread": 32 }],
    ["byte_copy", { "access width": 1 }],
    ["constant_table", { "most addresses per request": 32 }],
    ["divergent_branch", { "divergent branches": 3 }],
    ["mild_divergence", { "lanes on each side": "16 and 16" }],
    ["integer_division", { "sequences in the code": 8 }],
  ])("%s is found on its line, and not in the fixed kernel", async (name, expected) => {
    const { causes, lines } = LABELS[name];
    const [slow, fixed] = await analyzeCase(name);
    expect(ids(slow)).toEqual(causes);
    const [finding] = slow.findings;
    expect(finding).toMatchObject({ basis: "static", speedup: null, speedupRange: null, savedNs: null });
    expect(evidence(finding)).toMatchObject(expected);
    // A spill has no label, and belongs to the loop that updates the array.
    expect(lines.length > 0 ? lines : [13]).toContain(finding.location.line);
    expect(ids(fixed)).not.toContain(causes[0]);
  });

  test.each(["atomic_sum", "harmless_low_occupancy", "serial_section", "shared_limits_occupancy", "small_grid"])(
    "%s has none that the code shows",
    async (name) => expect((await analyzeCase(name)).flatMap(ids)).toEqual([]),
  );

  test("a GEMM without tensor instructions gives its tile, and its code is summarised", async () => {
    const [naive, tiled] = await analyzeCase("gemm_no_reuse");
    expect([ids(naive), ids(tiled)]).toEqual([["no-tensor-cores"], ["no-tensor-cores"]]);
    expect(evidence(tiled.findings[0])["register tile"]).toBe("4×4");
    expect(tiled.code).toMatchObject({
      block: [16, 16, 1],
      blockAssumed: true,
      loops: [{ depth: 1, instructionCount: 305, location: { line: 7 } }],
      liveRegisterPeak: { count: 46, location: { line: 17 } },
      sharedAccesses: { total: 37, checked: 37 },
    });
    expect(tiled.code.mix[0].category).toBe("fp32");
  });
});

test.each([
  ["adaptive_steps", "divergence"],
  ["class_totals", "local-memory"],
  ["crc_table", "constant-divergence"],
  ["half_gemm", "no-tensor-cores"],
  ["half_residual", "narrow-access"],
  ["row_filter_banks", "bank-conflicts"],
  ["triton_column_walk", "uncoalesced-access"],
  ["two_faults_buckets", "expensive-math"],
])("%s has %s first, on a labelled line", async (name, id) => {
  const [{ findings }] = await analyzeCase(name, "pairs");
  expect(findings[0].id).toBe(id);
  expect(JSON.parse(fixtureBytes("pairs/labels.json"))[name].lines).toContain(findings[0].location.line);
});

test.each([
  ["matrices_naive", true],
  ["matrices_batched", true],
  ["vector_batched", false],
  ["vector_weighted_planes", false],
  ["dot_pixels", false],
  ["dot_complex", false],
  ["dot_sparse_times_dense", false],
])("tensor cores are advised for %s, whose threads span two axes: %s", async (name, advised) => {
  const { kernels } = await openBytes(gunzipSync(fixtureBytes("patterns/products.sm_90.sass.gz")));
  const [{ code }] = await kernels.find(({ mangledName }) => mangledName === name).code();
  expect(ids(analyzeCode(code, UNKNOWN_RESOURCES)).includes("no-tensor-cores")).toBe(advised);
});

test("a narrow block is told from a stride", () => {
  const rows = "S2R R0, SR_TID.X\nS2R R2, SR_TID.Y\nIMAD R4, R2, 0x400, R0\nLDG R5, [R4.X4]";
  expect(analyzeSass(rows, {}, [4, 64, 1]).findings[0].title).toContain("short pieces of many rows");
  expect(ids(analyzeSass(rows, {}, [8, 32, 1]))).toEqual([]);
});

describe("local memory", () => {
  const titles = ({ findings }) => findings.map(({ title }) => (title.includes("spill") ? "spill" : "array"));
  const SLOTS = "STL [R1+0x4], R2\nLDL R3, [R1+0x4]";
  const INDEXED = "IMAD R4, R5, 0x4, R1\nLDL R6, [R4]";

  test("fixed slots are spills, and computed addresses an array", () => {
    expect(titles(analyzeSass(SLOTS))).toEqual(["spill"]);
    expect(titles(analyzeSass(`${SLOTS}\n${INDEXED}`))).toEqual(["array"]);
    expect(titles(analyzeSass(`${SLOTS}\n${INDEXED}`, { spillStoreBytes: 4 }))).toEqual(["spill", "array"]);
  });

  test("a compiler's log alone shows spills", () => {
    const { code, findings } = analyzeCode(undefined, { ...UNKNOWN_RESOURCES, registers: 32, spillStoreBytes: 96 });
    expect([code, findings]).toMatchObject([null, [{ id: "local-memory", location: null }]]);
  });

  test("the path for huge arguments is left out, and the other is not", () => {
    const path = (guard) => `FSETP.GE.AND P0, PT, |R2|, 105615, PT\n${guard} BRA end\n${INDEXED}\nend:`;
    expect([ids(analyzeSass(path("@!P0"))), ids(analyzeSass(path("@P0")))]).toEqual([[], ["local-memory"]]);
  });
});

describe("neighbouring accesses", () => {
  const loads = (stride, offsets) =>
    `S2R R0, SR_TID.X\nIMAD.WIDE R2, R0, ${stride}, c[0x0][0x210]\n` +
    offsets.map((offset, at) => `LDG.E R${8 + at}, [R2.64+${offset}]`).join("\n");

  test.each([
    ["one field of three", 12, [0], ["uncoalesced-access"]],
    ["all three fields", 12, [0, 4, 8], []],
    ["four in a row", 16, [0, 4, 8, 12], ["narrow-access"]],
    ["eight of a long row", 4096, [0, 4, 8, 12, 16, 20, 24, 28], ["uncoalesced-access"]],
  ])("%s", (_, stride, offsets, expected) => expect(ids(analyzeSass(loads(stride, offsets)))).toEqual(expected));
});

test("a given block replaces the assumed one, and a bare count is spread over the axes", () => {
  const column = "S2R R0, SR_TID.X\nS2R R2, SR_TID.Y\nIMAD R3, R0, 0x20, R2\nLDS R4, [R3.X4]";
  const found = (block) => evidence(analyzeSass(column, {}, block).findings[0]);
  expect(found([8, 8, 1])).toEqual(expect.not.objectContaining({ "assumed block": expect.anything() }));
  expect(found([8, 8, 1])["conflict degree"]).toBe(8);
  expect(found(64)).toMatchObject({ "conflict degree": 32, "assumed block": "32×2×1" });
});

test("findings in a loop come before those outside it", () => {
  const conflict = "LDS R4, [R3]";
  const spill = "LDL R5, [R1]";
  const order = (outside, inside) =>
    ids(analyzeSass(`S2R R0, SR_TID.X\nIMAD R3, R0, 0x10, RZ\n${outside}\ntop:\n${inside}\n@UP0 BRA top`));
  expect(order(conflict, spill)).toEqual(["local-memory", "bank-conflicts"]);
  expect(order(spill, conflict)).toEqual(["bank-conflicts", "local-memory"]);
});

test("any jumble of instructions is analysed to the end", () => {
  const opcode = fc.constantFrom(
    ...(
      "IMAD IMAD.WIDE IMAD.HI IADD3 IADD3.X LEA LEA.HI SHF.L.U32 SHF.R.S64 LOP3.LUT PLOP3.LUT ISETP.EQ.AND.EX SEL " +
      "ISETP.LT.OR PRMT SGXT VIMNMX SHFL.IDX S2R MOV LDC LDG.E LDS.128 LDSM.4 STS LDGSTS.E LDL I2F.RP F2F.F64.F32 DADD " +
      "BRA BRA BRX CALL.REL RET EXIT"
    ).split(" "),
  );
  const operand = fc.constantFrom(
    ..."R0 R0 R2 -R2 RZ UR4 P0 !P0 PT PR SR_TID.X 0x0 0x20 0x40 -0x1 1.5 +INF [R0] [R2.X8+0x4] c[0x3][R0]".split(" "),
  );
  const row = fc.tuple(fc.constantFrom("", "", "@P0 ", "@!P0 ", "@!PT "), opcode, fc.array(operand, { maxLength: 6 }));
  const property = fc.property(fc.array(row, { maxLength: 14, size: "max" }), (rows) => {
    const text = rows.map(([guard, name, operands]) => `${guard}${name} ${operands.join(", ")}`);
    const { code, findings } = analyzeSass(["S2R R0, SR_TID.X", ...text].join("\n"));
    expect(code.sharedAccesses.checked).toBeLessThanOrEqual(code.sharedAccesses.total);
    expect(findings.map(({ title, cause }) => title + cause).join()).not.toMatch(/NaN|undefined|Infinity/);
  });
  fc.assert(property, { numRuns: 1000 });
});

describe("what the compiler had to do", () => {
  const advice = (listing) => analyzeSass(listing).findings.map((finding) => [finding.id, finding.advice]);

  test("a generic access is a finding when its address comes from the shared window", () => {
    const through = (base) => ids(analyzeSass(`${base}\nMOV R3, UR5\nLD.E R4, desc[UR8][R2.64]`));
    expect([through("S2UR UR5, SR_SWINHI"), through("ULDC UR5, c[0x0][0x214]")]).toEqual([["generic-address"], []]);
  });

  test("a parameter that is copied to the stack gets __grid_constant__", () => {
    const copy = [0, 8, 16].map((at) => `LDC.64 R2, c[0x0][${528 + at}]\nSTL.64 [R1+${at}], R2`).join("\n");
    expect(advice(`${copy}\nLDL R4, [R5]`)).toEqual([["local-memory", expect.stringContaining("__grid_constant__")]]);
  });

  test("a store that a loop repeats is found without a profile", () => {
    const loop =
      "IMAD.WIDE R6, R0, 0x4, c[0x0][0x218]\ntop:\nFADD R5, R5, R4\nSTG.E desc[UR4][R6.64], R5\n@UP0 BRA top";
    expect(ids(analyzeSass(loop))).toEqual(["loop-invariant-access"]);
  });

  test("a tail that takes a vector's elements one by one, each behind its own test, is not uncoalesced", () => {
    const elements = [0, 4, 8, 12].map((at) => `LDG.E R4, [R2.64+${at}]\n@UP0 BRA end`).join("\n");
    expect(
      ids(analyzeSass(`S2R R0, SR_TID.X\nIMAD.WIDE R2, R0, 0x10, c[0x0][0x210]\n${elements}\nend:`)),
    ).not.toContain("uncoalesced-access");
  });
});

test("a finding that rests on a guessed block says so, and goes if another likely block has none", () => {
  const rows = (scale) => `S2R R0, SR_TID.X\nS2R R2, SR_TID.Y\nIMAD R3, R0, ${scale}, R2\nLDS R4, [R3.X4]`;
  expect(analyzeSass(rows("0x20")).findings[0].cause).toMatch(/This assumes blocks of 32×8 threads\.$/);
  // Two words apart, 32 threads of a row collide, while two rows of 16 interleave.
  expect([ids(analyzeSass(rows("0x2"))), ids(analyzeSass(rows("0x2"), {}, [32, 8, 1]))]).toEqual([
    [],
    ["bank-conflicts"],
  ]);
});

test("a view whose every index has a stride of its own is not a walk down a column", () => {
  const access = (other) =>
    `S2R R0, SR_TID.X\nS2R R1, SR_CTAID.X\n${other}\nIMAD R4, R0, c[0x0][0x220], R5\nIMAD.WIDE R2, R4, 0x4, c[0x0][0x210]\nLDG.E R6, [R2.64]`;
  expect(ids(analyzeSass(access("IMAD R5, R1, c[0x0][0x224], RZ")))).toEqual([]);
  const summed = "IMAD R5, R1, c[0x0][0x224], RZ\nIMAD R7, R1, c[0x0][0x228], RZ\nIMAD.IADD R5, R5, 0x1, R7";
  expect(ids(analyzeSass(access(summed)))).toEqual([]);
  expect(ids(analyzeSass(access("MOV R5, R1")))).toEqual(["uncoalesced-access"]);
});

test("a filter's step is not a row's length, and a lone increment is unlikely to be one", () => {
  const access = (index) =>
    analyzeSass(
      `S2R R0, SR_TID.X\nS2R R1, SR_CTAID.X\n${index}\nIMAD.WIDE R2, R4, 0x4, c[0x0][0x210]\nLDG.E R6, [R2.64]`,
    );
  const column = "IMAD R4, R0, c[0x0][0x220], R1";
  expect(ids(access(`${column}\nISETP.GE.AND P0, PT, R4, RZ, PT`))).toEqual([]);
  expect(access(column).findings.map(({ unlikely }) => unlikely)).toEqual([undefined]);
  expect(access("IMAD R4, R0, c[0x0][0x220], RZ").findings.map(({ unlikely }) => unlikely)).toEqual([true]);
});

test("the narrow loads of a tensor-core fragment are no stream to widen", () => {
  const load = "S2R R0, SR_TID.X\nIMAD.WIDE R2, R0, 0x2, c[0x0][0x210]\nLDG.E.U16 R8, [R2.64]";
  expect(ids(analyzeSass(load))).toEqual(["narrow-access"]);
  expect(ids(analyzeSass(`${load}\nHMMA.16816.F32 R12, R8, R16, R12`))).not.toContain("narrow-access");
});

test("a device function that finds arguments on the stack does not spill", () => {
  expect(ids(analyzeCode(sass("LDL.64 R8, [R1+0x18]\nRET.ABS.NODEC R20 0x0"), UNKNOWN_RESOURCES))).toEqual([]);
});

test("a gather in a loop hides no finding about another access", () => {
  const gather = "top:\nLDG.E.64 R8, [R8.64]\ninner:\nLDG.E.64 R8, [R8.64]\n@UP0 BRA inner\n@UP1 BRA top";
  const listing = `S2R R0, SR_TID.X\nIMAD.WIDE R2, R0, 0x80, c[0x0][0x210]\nLDG.E.64 R8, [R2.64]\n${gather}`;
  expect(ids(analyzeSass(listing))).toEqual(["uncoalesced-access"]);
});

describe("a finding that rests on data, or on what is meant, is unlikely", () => {
  const unlikely = ({ findings }, wanted) => findings.filter(({ id }) => id === wanted).map((one) => !!one.unlikely);
  const ELEMENT = "S2R R0, SR_TID.X\nIMAD.WIDE R2, R0, 0x4, c[0x0][0x210]";

  test.each([
    ["a type", "LDG.E R4, [R2.64]", true],
    ["a byte", "LDG.E.U8 R4, [R2.64]", false],
    ["a bit field", "LDG.E R4, [R2.64]\nLOP3.LUT R4, R4, 0xff, RZ, 0xc0, !PT", false],
  ])("a constant table indexed by %s", (_, index, expected) => {
    const found = analyzeSass(`${ELEMENT}\n${index}\nIMAD.SHL.U32 R4, R4, 0x4, RZ\nLDC R5, c[0x3][R4]`);
    expect(unlikely(found, "constant-divergence")).toEqual([expected]);
  });

  test.each([
    ["a total", "DADD R8, R8, R6", true],
    ["a stray constant", "DADD R8, R6, 0.5", false],
  ])("doubles for %s", (_, math, expected) => {
    const loop = `loop:\nLDG.E R4, [R2.64]\nF2F.F64.F32 R6, R4\n${math}\n@P0 BRA loop\nF2F.F32.F64 R4, R8`;
    expect(unlikely(analyzeSass(`${ELEMENT}\n${loop}`), "double-precision")).toEqual([expected]);
  });

  test("a loop whose trips are each thread's data", async () => {
    const [slow] = await analyzeCase("adaptive_steps", "pairs");
    expect(unlikely(slow, "divergence")).toEqual([true]);
  });
});

describe("a 64-bit division, which runs on under the line before it,", () => {
  const WIDE = `loop:
    ISETP.NE.U32.AND P1, PT, R3, RZ, PT \n @!P1 BRA narrow \n CALL.REL.NOINC wide \n BRA done
    narrow: \n I2F.U32.RP R4, R2 \n MUFU.RCP R4, R4 \n F2I.FTZ.U32.TRUNC.NTZ R4, R4
    done: \n @P0 BRA loop \n EXIT
    wide: \n I2F.U64.RP R8, R2 \n RET.REL.NODEC R20 0x0`;
  const listed = sass(WIDE);
  const code = { ...listed, positions: listed.text.map(() => ({ file: "k.cu", line: 2, caller: null })) };
  const findingWith = (lines) =>
    analyzeFacts({ ...factsOf(code, UNKNOWN_RESOURCES), lineText: (_, line) => lines[line - 1] }).findings[0];

  test.each([
    [["n /= 2;", "for (;;) {", "  // rows / block", "  /* 50% */ x = 1;", "  row = i % width;"], 5, true],
    [["", "x = 1; /* the", "read/write buffer */", "half = v / 2;", "row /= width;"], 5, true],
    [["row = i / width;", "if (padded) {", "  x = row;"], 1, true],
    [["", "row = i / width;", "column = i % width;"], 2, false],
  ])("is placed where the source has it: %j", (lines, line, inferred) => {
    const { location, cause } = findingWith(lines);
    expect([location.line, location.inferred, cause.includes("no line of its own")]).toEqual([line, inferred, false]);
  });

  test("is not a narrow one that has its own line", () => {
    const narrow = "I2F.U32.RP R14, R12 \n MUFU.RCP R14, R14 \n F2I.FTZ.U32.TRUNC.NTZ R14, R14";
    const both = sass(WIDE.replace("loop:", `loop:\n${narrow}`));
    const lines = ["", "a = blockIdx.x / n;", "b = blockIdx.x % n;", "row = i / width;"];
    const placed = { ...both, positions: both.text.map(() => ({ file: "k.cu", line: 2, caller: null })) };
    const [{ location, related }] = analyzeFacts({
      ...factsOf(placed, UNKNOWN_RESOURCES),
      lineText: (_, line) => lines[line - 1],
    }).findings;
    expect([location, ...related].map(({ line }) => line).sort()).toEqual([2, 4]);
  });

  test.each([
    [[]],
    [["", "x = 1;", "row = DIVIDE(i, width);", "mean = v / count;"]],
    [["{", "return DIVIDE(i, width);", "}", "int half(int n) { return n / 2; }"]],
  ])("says where to look if the source does not show it: %j", (lines) => {
    const { location, cause } = findingWith(lines);
    expect([location.line, cause.includes("no line of its own")]).toEqual([2, true]);
  });
});

test("a stray double weighs more on a GPU with few FP64 units", () => {
  const listing = `F2F.F64.F32 R4, R2 \n DMUL R4, R4, 0.1 \n F2F.F32.F64 R2, R4 \n ${"FADD R2, R2, R2 \n".repeat(200)} EXIT`;
  const [fast, slow] = ["sm_90", "sm_89"].map(
    (target) => analyzeCode(sass(listing, target), UNKNOWN_RESOURCES).findings[0].location.weight,
  );
  expect([fast < 0.1, slow > 0.15]).toEqual([true, true]);
});

test("an array of several pointers is no copy of a parameter", () => {
  const listed = sass(`S2R R0, SR_TID.X \n LDC.64 R4, c[0x0][0x210] \n LDC.64 R6, c[0x0][0x218]
    STL.64 [R1], R4 \n STL.64 [R1+0x8], R6 \n LEA R2, R0, R1, 0x3 \n LDL.64 R8, [R2] \n EXIT`);
  const titleWith = (...sizes) => {
    const parameters = sizes.map((bytes, at) => ({ offset: 8 * at, bytes }));
    return analyzeCode({ ...listed, constants: { parameters, tables: null } }, UNKNOWN_RESOURCES).findings[0].title;
  };
  expect([titleWith(8, 8), titleWith(16)]).toEqual([
    "An array lives in local memory",
    "A parameter is copied to local memory",
  ]);
});

test("an array that is rarely touched is unlikely to cost much", () => {
  const isUnlikely = (others) =>
    analyzeSass(
      `S2R R0, SR_TID.X \n LEA R2, R0, R1, 0x2 \n STL [R2], R0 \n LDL R8, [R2] ${"\n FADD R8, R8, R8".repeat(others)}`,
    ).findings[0].unlikely;
  expect([isUnlikely(5), isUnlikely(100)]).toEqual([undefined, true]);
});

test("a stride that explains the waste is named, though rows lie a run-time pitch apart", () => {
  const { findings } = analyzeSass(
    `S2R R0, SR_TID.X \n S2R R1, SR_TID.Y \n IMAD R4, R1, c[0x0][0x220], R0
    IMAD.WIDE R2, R4, 0x20, c[0x0][0x210] \n LDG.E R6, [R2.64]`,
    {},
    [8, 32, 1],
  );
  expect(findings[0].title).toMatch(/^Neighbouring threads are 32 bytes apart/);
});
