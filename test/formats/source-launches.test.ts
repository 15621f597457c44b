import fc from "fast-check";
import { expect, test } from "vitest";
import { launchesIn } from "../../src/formats/cuda-source/launches.js";

const launchOf = (source, demangledName = "k(float*)", defines = []) =>
  launchesIn([source], defines)({ name: "k", demangledName });
const blockIn = (...args) => launchOf(...args)?.block?.join("x") ?? null;

test.each([
  ["k<<<n, 128>>>(x);", "128x1x1"],
  ["k<<<dim3(rows, (w + 255) / 256), dim3(1, 256)>>>(x);", "1x256x1"],
  ["dim3 grid(n), block(32, 8); ns::k<<<grid, block, 0, stream>>>(x);", "32x8x1"],
  ["const int a = 4, b = a * (2 + 6); const dim3 t = {b, a}; k << <n, t >> > (x);", "32x4x1"],
  ["int t = 64; int n = ceil_div(m, t); { int t = 32; } k<<<n, t>>>(x, t);", "64x1x1"],
  ["auto t = dim3(16, 16); k<<<n / t.x, t>>>(x); k<<<1, t>>>(y);", "16x16x1"],
  ["hipLaunchKernelGGL(HIP_KERNEL_NAME(k<float, 2>), dim3(n), dim3(8, 8), 0, 0, x);", "8x8x1"],
  ['// k<<<1, 1>>>(x);\nputs("k<<<1, 2>>>(x)"); /* k<<<1, 3>>>(x); */ k<<<1, 4u>>>(x);', "4x1x1"],
  ["const dim3 t(1, 256); const launch_params p = launch_params(n, t, 0, s); my_launch(k<true>, p, x);", "1x256x1"],
  ["const LaunchConfig p = {n, 64, 0, s}; launch(k, p, x);", "64x1x1"],
  ["cudaLaunchKernel((void*)k, dim3(n), dim3(8, 4), args, 0, s);", "8x4x1"],
  ["int w = 32, h = 4; dim3 grid(n, w), t(w, h); k<<<grid, t>>>(x);", "32x4x1"],
  ["int w = 32; dim3 grid = pick(w); k<<<grid, w>>>(x);", null],
  ["launch(k, n, 128, x);", null],
  ["k<<<n, 128>>>(x); launch(k, x);", null],
  ["k<<<n, 128>>>(x); k<<<n, 64>>>(x);", null],
  ["k<<<n, 128>>>(x); k<<<n, threads>>>(x);", null],
  ["int t = 32; while (t < 512) { k<<<n, t>>>(x); t *= 2; }", null],
  ["for (int t = 32; t < 512; t++) k<<<n, t>>>(x);", null],
  ["int t = 32; if (big) { t = 256; } k<<<n, t>>>(x);", null],
  ["int t = 32; choose(n, t); k<<<n, t>>>(x);", null],
  ["dim3 t(32, 8); t.y = rows; k<<<n, t>>>(x);", null],
  ["int t = big ? 256 : 32; k<<<n, t>>>(x);", null],
  ["k<<<n, 2048>>>(x);", null],
])("%s launches blocks of %s", (body, block) => {
  expect(blockIn(`void run(float* x, int n) {\n${body}\n}`)).toBe(block);
});

test.each([
  ["#define T 16\nnamespace a { constexpr int U = T / 2; }\nvoid f() { k<<<1, dim3(T, U)>>>(); }", "16x8x1"],
  ["const int t = 16; void f(int t = 32) { k<<<1, t>>>(); }", null],
  ["int t = 16; void f() { k<<<1, t>>>(); }", null],
  ["struct S { int t = 16; void f() { k<<<1, t>>>(); } };", null],
  ["#if A\n#define T 16\n#else\n#define T 32\n#endif\nvoid f() { k<<<1, T>>>(); }", null],
  ["#define T 8 + 8\nvoid f() { k<<<1, T * 2>>>(); }", null],
  ["#define GO(t) k<<<1, t>>>()\nvoid f() { GO(64); k<<<1, 32>>>(); }", null],
  ["#define A B\n#define B A\nvoid f() { k<<<1, A>>>(); }", null],
])("%j launches blocks of %s", (source, block) => {
  expect(blockIn(source)).toBe(block);
  expect(blockIn(source.replaceAll("\n", "\r\n"))).toBe(block);
});

test("a macro from the command line comes before the source's default", () => {
  expect(blockIn("#ifndef T\n#define T 16\n#endif\nvoid f() { k<<<1, T>>>(); }", "k()", ["T=64"])).toBe("64x1x1");
});

test("each instance of a template has its own launch", () => {
  const chosen = "void f() { k<16><<<1, dim3(16, 16)>>>(); k<32><<<1, dim3(32, 32)>>>(); }";
  expect(["k<16>()", "k<(int)32>()"].map((name) => blockIn(chosen, name))).toEqual(["16x16x1", "32x32x1"]);
  const passed = "template <class T, int N = 8> void f() { const int w = N / 32; k<T, N><<<1, dim3(32, w)>>>(); }";
  expect(blockIn(passed, "k<pair<int, 3>, 128u>()")).toBe("32x4x1");
});

test("dynamic shared memory is known apart from the block, and is 0 where a launch gives none", () => {
  const sizes = ["t", "t, 256 * sizeof(float)", "32, bytes"].map(
    (rest) => launchOf(`void f() { k<<<1, ${rest}>>>(); }`).dynamicSharedBytes,
  );
  expect(sizes).toEqual([0, 1024, undefined]);
});

test("any text is read, and gives a possible block or none", () => {
  const piece = fc.constantFrom(
    ..."k <<< >>> ( ) { } , ; = < > dim3 int t 32 0 - / . x #define \n /* template sizeof".split(" "),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40 }), (pieces) =>
      (launchOf(`k<<<${pieces.join(" ")}`)?.block ?? [1]).every((size) => size >= 1),
    ),
  );
});

test.each([
  ["int rows = 1; dim3 t(rows, min(n, 1024)); k<<<n, t>>>(x);", 1],
  ["k<<<n, dim3(32, warps)>>>(x); k<<<n, dim3(32, 4)>>>(x);", 32],
  ["k<<<n, dim3(32, warps)>>>(x); k<<<n, dim3(16, warps)>>>(x);", undefined],
  ["k<<<n, dim3(columns, 4)>>>(x);", undefined],
  ["dim3 t(32, warps); k<<<n, dim3(t.y, 4)>>>(x);", undefined],
  ["k<<<n, dim3(32, 4)>>>(x);", undefined],
])("the width of a block that is only partly constant: %s", (source, width) => {
  expect(launchOf(`void f() { ${source} }`)?.blockWidth).toBe(width);
});

test("a launch's configuration can stand outside any function", () => {
  const source = "const LaunchConfig C(dim3(4), dim3(96), 0);\nvoid f() { launch(k, C, x); }";
  expect(launchesIn([source])({ name: "k", demangledName: "k(float*)" }).block).toEqual([96, 1, 1]);
});

test("a header that files share gives each its own values", () => {
  const header = "#ifndef T\n#define T 64\n#endif\nconst int N = 2 * W;\nvoid f() { k<<<1, dim3(T, N)>>>(x); }";
  const blockWith = (source, defines = []) =>
    launchesIn([header, source], defines)({ name: "k", demangledName: "k(float*)" })?.block?.join("x") ?? null;
  expect([
    blockWith("#define W 1", ["T=32"]),
    blockWith("#define W 2\nconst int N = 7;"),
    blockWith("#define W 2"),
  ]).toEqual(["32x2x1", null, "64x4x1"]);
});
