// Builds dist/. Each dynamic import stays a chunk of its own, so a run loads only what it needs.
import { rmSync, writeFileSync } from "node:fs";
import { build } from "rolldown";
import { buildViewer } from "./build-viewer.mjs";
import { licenceNotices } from "./licences.mjs";
import { sharedShapes } from "./shared-shapes.mjs";

const COMMON = { platform: "node", transform: { target: "node20.19" }, checks: { ineffectiveDynamicImport: false } };

rmSync("dist", { recursive: true, force: true });

/** Commander loads child_process, and with it net and dgram, for subcommands in other programs. There are none. */
const withoutSubprocesses = {
  name: "without-subprocesses",
  transform: {
    filter: { id: /commander.lib.command\.js$/ },
    handler: (code) => code.replace("require('node:child_process')", "null"),
  },
};

/** With what they import, these are all that `asm` shares with `analyze`. */
const READING = new RegExp(
  `(${[
    "ncu-report.(report|units)",
    "binary.(cubin|images)",
    "quantities.instruction-profile",
    "queries.(select|quote-source|source-text)",
    "analysis.(blame|location)",
    "text.(banner|rows|wave)",
    "toolchain.source-root",
    "workflows.open",
  ].join("|")})\\.ts$`,
);

// The command is CommonJS, which Node 20 loads in two thirds of the time, and holds what it uses of its packages.
const command = await build({
  ...COMMON,
  input: {
    cli: "src/start.ts",
    "asm-thread": "src/cli/asm/thread.ts",
    "analysis-thread": "src/workflows/analysis-thread.ts",
    radv: "src/toolchain/radv/child.ts",
  },
  external: ["koffi"],
  plugins: [withoutSubprocesses, sharedShapes],
  // package.json says that no file has side effects, which holds for all but this one.
  treeshake: { moduleSideEffects: (id) => /cli.main\.ts$/.test(id) || undefined },
  output: {
    dir: "dist",
    format: "cjs",
    entryFileNames: "[name].cjs",
    chunkFileNames: "command/[name]-[hash].cjs",
    dynamicImportInCjs: false,
    // Each file costs a millisecond to load, so what `analyze` needs for a report is in three, not forty.
    codeSplitting: {
      groups: [
        { name: "commands", test: /src.cli.(commands.|failure)/, priority: 2 },
        {
          name: "reading",
          test: READING,
          priority: 1,
        },
        { name: "analysis", test: /(queries.analyze|text.analysis)\.ts$/ },
      ],
    },
    minify: true,
    charset: "ascii",
  },
});

// The library leaves its packages to the user's bundler, which may build for a browser. Of zod's 8 MB it uses little.
const library = await build({
  ...COMMON,
  platform: "neutral",
  input: { index: "./src/index.ts", node: "./src/node.ts", cuda: "./src/cuda/index.ts" },
  external: /^(?!zod\b|\w:[\\/])[\w@]/,
  output: { dir: "dist", chunkFileNames: "library/[name]-[hash].js" },
});

const modules = [...command.output, ...library.output].flatMap(({ moduleIds = [] }) => moduleIds);
writeFileSync("dist/licenses.md", licenceNotices("the command and the library", modules));

await buildViewer();
