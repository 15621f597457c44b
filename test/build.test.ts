import { expect, test } from "vitest";
import { withSharedShapes } from "../tools/shared-shapes.mjs";

test("a leading spread gets an empty one before it, and the object is the same", () => {
  const code = `const a={é:"µ{...a,b}"},{...rest}=a;return [{...{...a,b:1},c:2},{...a},{d:3,...rest},[...[1],2]]`;
  const changed = withSharedShapes(`function f(){${code}}`);
  expect(changed).toContain("return [{...null,...{...null,...a,b:1},c:2},{...a},{d:3,...rest},[...[1],2]]");
  expect(new Function(`${changed};return f()`)()).toEqual(new Function(code)());
});
