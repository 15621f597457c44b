// Node 20 gives each result of `{ ...first, more }` a hidden class of its own. Making one then takes ten times as long,
// and every later read of it misses its inline cache. A spread in any other place shares its class, so this puts an
// empty one in front. It works on finished chunks, since the minifier would take that out again.
import { parseSync, Visitor } from "rolldown/utils";

export function withSharedShapes(code) {
  const starts = [];
  new Visitor({
    ObjectExpression({ properties: [first, second] }) {
      if (second && first.type === "SpreadElement") starts.push(first.start);
    },
  }).visit(parseSync("chunk.js", code).program);
  starts.sort((a, b) => a - b);
  return [0, ...starts].map((start, at) => code.slice(start, starts[at])).join("...null,");
}

export const sharedShapes = {
  name: "shared-shapes",
  generateBundle(_, bundle) {
    for (const chunk of Object.values(bundle)) if (chunk.type === "chunk") chunk.code = withSharedShapes(chunk.code);
  },
};
