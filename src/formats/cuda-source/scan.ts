// Finds the launches in CUDA or HIP source, and what the names in them stand for. It is no parser: it knows scopes and
// simple declarations, and whatever it is not sure of has no value.
import { memoized } from "../../model/memo.js";
import { nesting, splitAtCommas, type Token, type Variable, WHOLE_TYPE } from "./constants.js";

export interface SourceLaunch {
  kernel: string;
  templateArguments: Token[][];
  /** The grid, the block, and perhaps the dynamic shared memory and the stream. Empty for a launch within a macro. */
  configuration: Token[][];
  /** Through a function, such as cudaLaunchKernel or a project's own. Only the grid and the block have a usual place there. */
  isWrapped?: boolean;
}

type Scope = Map<string, Variable>;

export interface Scanned {
  launches: SourceLaunch[];
  globals: Scope;
}

const TOKEN =
  /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|#(?:\\\r?\n|.)*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|<< ?<|(?:<<|>>|[-+*/%&|^=!<])=|<<|\+\+|--|&&|::|\d[\w.']*|\w+|\S/g;
/** In the name of a function that launches a kernel, or of a type that holds its grid and block. */
const LAUNCHING = /^\w*launch/i;
const NAME = /^[A-Za-z_]/;
const CHANGES = /^(?:(?:<<|>>|[-+*/%&|^])?=|\+\+|--)$/;
const NO_TYPE = /^(?:return|else|do|case|new|delete|throw|goto)$/;
/** These take their arguments by value. Any other function may set one through a reference. */
const KEEPS_ARGUMENTS = /dim3|printf|LaunchKernel|div|^min$|^max$/i;
/** An expression or a launch that is longer is not followed. */
const MAX_TOKENS = 200;
const MAX_SCOPES = 64;

const tokensOf = (text: string): Token[] =>
  (text.match(TOKEN) ?? [])
    .filter((one) => !one.startsWith("//") && !one.startsWith("/*"))
    .map((one) => ({ text: one === "<< <" ? "<<<" : one }));

const angles = (text: string): number => nesting(text) + Number(text === "<") - Number(text === ">");
const unknown = (): Variable => ({ expression: null, isConstant: false });

/** From `start` up to the first token, outside brackets, that `ends` picks or that closes a bracket. */
function upTo(tokens: Token[], start: number, ends: (at: number) => boolean): Token[] | null {
  for (let at = start, depth = 0; at < Math.min(tokens.length, start + MAX_TOKENS); at++) {
    depth += nesting(tokens[at]!.text);
    if (depth < 0 || (depth === 0 && ends(at))) return tokens.slice(start, at);
  }
  return null;
}

/** The name and the template arguments that the tokens end with. */
function calleeOf(tokens: Token[]): Omit<SourceLaunch, "configuration"> {
  let at = tokens.length - 1;
  if (tokens[at]?.text !== ">") return { kernel: tokens[at]?.text ?? "", templateArguments: [] };
  for (let depth = -1; depth < 0 && at > 0; ) depth += angles(tokens[--at]!.text);
  return { kernel: tokens[at - 1]?.text ?? "", templateArguments: splitAtCommas(tokens.slice(at + 1, -1), angles) };
}

function launchAt(tokens: Token[], at: number): SourceLaunch {
  if (tokens[at]!.text === "<<<") {
    const closes = (end: number) =>
      tokens
        .slice(end, end + 4)
        .map(({ text }) => text)
        .join("") === ">>>(";
    const inside = upTo(tokens, at + 1, closes);
    const callee = calleeOf(tokens.slice(Math.max(0, at - MAX_TOKENS), at));
    return { ...callee, configuration: inside ? splitAtCommas(inside) : [] };
  }
  const [kernel = [], ...configuration] = splitAtCommas(upTo(tokens, at + 2, () => false) ?? [], angles);
  return {
    ...calleeOf(kernel.at(-1)?.text === ")" ? kernel.slice(0, -1) : kernel),
    configuration,
    isWrapped: tokens[at]!.text !== "hipLaunchKernelGGL",
  };
}

/** Conditions are not followed, so a name that is declared twice over has no value. */
function declare(scope: Scope, name: string, variable: Variable): void {
  const spelling = ({ expression }: Variable) => expression?.map(({ text }) => text).join(" ");
  const earlier = scope.get(name);
  if (!earlier) scope.set(name, variable);
  else if (spelling(earlier) !== spelling(variable)) earlier.expression = null;
}

const statementAt = (start: number) => ({
  start,
  type: "",
  isConstant: false,
  inTemplateHead: false,
  /** The functions whose arguments are open. */
  calls: [] as string[],
  /** Those of the block that follows. */
  parameters: new Map<string, Variable>(),
});

class FileScanner {
  private readonly scopes: { names: Scope; inFunction: boolean }[];
  private statement = statementAt(0);

  constructor(
    private readonly tokens: Token[],
    private readonly found: Scanned,
  ) {
    this.scopes = [{ names: found.globals, inFunction: false }];
  }

  private text(at: number): string {
    return this.tokens[at]?.text ?? "";
  }

  private directive(at: number): void {
    if (this.statement.start === at) this.statement.start++;
    const [, name, parameters, body = ""] =
      /^#\s*define\s+(\w+)(\()?(.*)/s.exec(this.text(at).replace(/\\\r?\n/g, " ")) ?? [];
    if (name === undefined) return;
    const tokens = tokensOf(body.replaceAll("#", " "));
    // A macro's body is pasted as it is, so a sum outside brackets may mean something else where it is used.
    const isWhole = !parameters && !upTo(tokens, 0, (end) => /^([-+]|<<)$/.test(tokens[end]!.text));
    declare(this.found.globals, name, { expression: isWhole ? tokens : null, isConstant: true });
    if (!/<<<|LaunchKernel/.test(body)) return;
    for (const { text } of tokens) this.found.launches.push({ kernel: text, templateArguments: [], configuration: [] });
  }

  private initialiser(at: number): Token[] | null {
    const [{ type }, next] = [this.statement, this.text(at + 1)];
    const isKnown = type === "dim3" || type === "auto" || WHOLE_TYPE.test(type) || LAUNCHING.test(type);
    if (!isKnown || !/^[=({]$/.test(next)) return null;
    const inside = upTo(this.tokens, at + 2, (end) => next === "=" && /^[;,]$/.test(this.text(end)));
    if (inside && LAUNCHING.test(type))
      return next === "=" ? inside.slice(inside[0]?.text === type ? 2 : 1, -1) : inside;
    return inside && type === "dim3" ? [{ text: "{" }, ...inside, { text: "}" }] : inside;
  }

  private mayChange(at: number): boolean {
    const [before, after, call] = [this.text(at - 1), this.text(at + 1), this.statement.calls.at(-1)];
    const isArgument =
      /^[(,]$/.test(before) && /^[,)]$/.test(after) && call !== undefined && !KEEPS_ARGUMENTS.test(call);
    const isRead = before === ">" && this.text(at - 2) === ">";
    return (
      isArgument || isRead || /^(\+\+|--|&)$/.test(before) || CHANGES.test(after === "." ? this.text(at + 3) : after)
    );
  }

  /** What is declared outside functions is looked up later, so that a file's scan depends on no other file. */
  private variableNamed(name: string): Variable | undefined {
    let variable = this.statement.parameters.get(name);
    for (let at = this.scopes.length - 1; !variable && this.scopes[at]!.names !== this.found.globals; at--)
      variable = this.scopes[at]!.names.get(name);
    return variable;
  }

  private use(token: Token, at: number): void {
    const before = this.text(at - 1);
    const isMember = before === "." || before === "::" || (before === ">" && this.text(at - 2) === "-");
    const variable = isMember || this.scopes.length > MAX_SCOPES ? unknown() : this.variableNamed(token.text);
    if (variable && !variable.isConstant && this.mayChange(at)) variable.expression = null;
    token.variable = variable;
  }

  private name(token: Token, at: number): void {
    const [{ statement }, before, { names, inFunction }] = [this, this.text(at - 1), this.scopes.at(-1)!];
    const followsType = NAME.test(before) && !NO_TYPE.test(before) && /^[=({;,)>[:]$/.test(this.text(at + 1));
    const isNested = statement.calls.length > 0;
    if (followsType && (isNested || statement.inTemplateHead)) statement.parameters.set(token.text, unknown());
    else if (
      followsType ||
      (before === "," && !isNested && statement.type !== "" && /^[=({]$/.test(this.text(at + 1)))
    ) {
      if (followsType) statement.type = before;
      const { isConstant } = statement;
      declare(names, token.text, { expression: isConstant || inFunction ? this.initialiser(at) : null, isConstant });
    } else this.use(token, at);
  }

  /** A kernel takes its arguments by value, and so does a variable that is declared as a dim3. */
  private calledAt(bracket: number): string {
    const [{ type, calls }, before] = [this.statement, this.text(bracket - 1)];
    if (before === ">" && this.text(bracket - 3) === ">") return "LaunchKernel";
    return type === "dim3" && calls.length === 0 && /^(dim3|,)$/.test(this.text(bracket - 2)) ? type : before;
  }

  private punctuation(text: string, at: number): void {
    const [{ calls, start, parameters }, before] = [this.statement, this.text(at - 1)];
    if (text === "(") calls.push(this.calledAt(at));
    else if (text === ")") calls.pop();
    else if (text === "}" && this.scopes.length > 1) this.scopes.pop();
    else if (text === "{") {
      const outer = this.scopes.at(-1)!;
      const isTransparent = /^(namespace|extern)$/.test(this.text(start)) && before !== ")";
      const inFunction = outer.inFunction || /^(\)|const|noexcept)$/.test(before);
      this.scopes.push(isTransparent ? outer : { names: parameters, inFunction });
    }
    if (text === "{" || text === "}" || (text === ";" && calls.length === 0)) this.statement = statementAt(at + 1);
  }

  private isLaunchingCall(at: number): boolean {
    return (
      this.text(at + 1) === "(" && LAUNCHING.test(this.text(at)) && !NAME.test(this.text(at - 1).replace(NO_TYPE, ""))
    );
  }

  scan(): void {
    for (const [at, token] of this.tokens.entries()) {
      const { text } = token;
      if (text.startsWith("#")) this.directive(at);
      else if (text === "<<<" || this.isLaunchingCall(at)) this.found.launches.push(launchAt(this.tokens, at));
      else if (text === "const" || text === "constexpr")
        this.statement.isConstant ||= this.statement.calls.length === 0;
      else if (text === "template") this.statement.inTemplateHead = true;
      else if (NAME.test(text)) this.name(token, at);
      else this.punctuation(text, at);
    }
  }
}

/** The files of a project share most of their headers. */
const REMEMBERED_FILES = 1024;
const scanFile = memoized((text): Scanned => {
  const found: Scanned = { launches: [], globals: new Map() };
  new FileScanner(tokensOf(text), found).scan();
  return found;
}, REMEMBERED_FILES);

/** `defines` are the command line's, as NAME=VALUE. They come before a default that the source has. */
export function scanSources(texts: string[], defines: readonly string[]): Scanned {
  const files = texts.map(scanFile);
  const found: Scanned = { launches: files.flatMap(({ launches }) => launches), globals: new Map() };
  for (const { globals } of files)
    for (const [name, variable] of globals) declare(found.globals, name, { ...variable });
  for (const define of defines) {
    const [, name, value = "1"] = /^(\w*)(?:=(.*))?/s.exec(define)!;
    Object.assign(found.globals.get(name!) ?? found.globals.set(name!, unknown()).get(name!)!, {
      expression: tokensOf(value),
    });
  }
  return found;
}
