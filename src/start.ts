#!/usr/bin/env node
import * as modules from "node:module";
import { setFlagsFromString } from "node:v8";

// From Node 22 on, compiled code is kept between runs. It must be asked for before that code is loaded. Node 20 gets no
// such cache of our own making: it does not check the bytecode that it is given, and crashes on a damaged copy.
(modules as { enableCompileCache?(): void }).enableCompileCache?.();
// Our many short passes repay neither the early start nor the inlining of the only optimiser in Node 20 and 22, and soon
// outgrow their young heap. From Node 24 on, a quicker optimiser comes first.
// Only such tuning may change this late: a flag for regular expressions crashes those that Node has compiled already.
const LATER_OPTIMISER: Record<string, string> = {
  20: "--interrupt-budget=200000",
  22: "--invocation-count-for-turbofan=5000",
};
const later = LATER_OPTIMISER[process.versions.node.split(".")[0]!];
if (later) setFlagsFromString(`${later} --no-turbo-inlining --semi-space-growth-factor=16`);

const serveMcp = async (sourceRoot: string) => (await import("./mcp/server.js")).serve(sourceRoot);
void import("./cli/main.js").then(({ runCommand }) => runCommand(process.argv.slice(2), serveMcp));
