// Findings by line of source, for a whole project: as a list to read, and as a compiler's warnings for an editor.
import { CAUSES } from "../../diagnosis/causes/all.js";
import type { FindingId } from "../../diagnosis/causes/common.js";
import type { Location } from "../../model/finding.js";
import { factor, formatInteger, plural } from "../../model/format.js";
import { placeName } from "../../model/places.js";
import { ifKnown, present, truncate } from "../../presentation/facts.js";
import { shortName } from "../../presentation/names.js";
import { DOT, fill, hang, padStart, paragraphs, wrap } from "../../presentation/text/layout.js";
import { renderInputs } from "../../presentation/text/overview.js";
import type { AnalyzeResult } from "../../queries/analyze.js";
import type { KernelAnalysis } from "../../queries/analyze-kernel.js";
import { findingsByLine, type LineFinding, listedFindings } from "../../queries/finding-list.js";
import { diagnosticLines, type PathOf } from "./diagnostics.js";
import type { Terminal } from "./terminal.js";

const LISTED = 20;
const PLACES_SHOWN = 3;
const NAME_WIDTH = 60;

function entriesOf({ kernels }: AnalyzeResult): { finding: LineFinding; kernel: KernelAnalysis; where: string }[] {
  const byId = new Map(kernels.map((kernel) => [kernel.id, kernel]));
  return findingsByLine(kernels).map((finding) => {
    const [kernel, more] = [byId.get(finding.kernels[0]!)!, finding.kernels.length - 1];
    return {
      finding,
      kernel,
      where: `${shortName(kernel, NAME_WIDTH)}${more > 0 ? ` and ${formatInteger(more)} more` : ""}`,
    };
  });
}

export function renderDiagnostics(result: AnalyzeResult, pathOf: PathOf): string[] {
  return entriesOf(result).flatMap(({ finding, kernel: { input }, where }) => {
    const { id, title, cause, advice, speedup, location, related } = finding;
    const worth = ifKnown(speedup, (gain) => `A fix is worth ${factor(gain)}.`);
    const warn = (place: Location | null, text: string) =>
      diagnosticLines({ severity: "warning", id, text, location: place, input }, pathOf);
    const likewise = () => `${CAUSES[id as FindingId].summary}, as at ${placeName(location!)}. ${advice}`;
    return [
      ...warn(location, present(`${title}, in ${where}.`, cause, advice, worth).join(" ")),
      ...related.flatMap((place) => warn(place, likewise())),
    ];
  });
}

function summary({ kernels }: AnalyzeResult, count: number, shown: number): string {
  const silenced = new Set(
    kernels.flatMap((kernel) => kernel.silenced ?? []).map(({ id, file, line }) => `${id} ${line} ${file}`),
  ).size;
  const unlisted = kernels.flatMap(({ findings }) => findings).length - listedFindings(kernels).length;
  const withoutCode = kernels.filter(({ kind, code }) => kind === "function" && !code).length;
  const thin = kernels.filter(({ kind, diagnosis }) => kind !== "function" && !diagnosis).length;
  const unfollowed = kernels.filter(({ code }) => Object.values(code?.unfollowed ?? {}).flat().length > 0).length;
  return present(
    count > 0 && `${plural(count, "finding")}, the likeliest to matter first.`,
    count === 0 && withoutCode + thin < kernels.length && "No fault was found.",
    thin > 0 && `Of ${plural(thin, "launch", "launches")}, too little was measured to look for faults.`,
    shown < count && `--all lists the other ${formatInteger(count - shown)}.`,
    silenced > 0 && `Comments silence ${formatInteger(silenced)} more.`,
    unlisted > 0 &&
      `--format kernels shows ${formatInteger(unlisted)} more, which are small, unlikely, in libraries or at a lower precision.`,
    unfollowed > 0 && `In ${plural(unfollowed, "kernel")}, not every address could be followed.`,
    withoutCode > 0 && `For ${plural(withoutCode, "kernel")} there is no machine code.`,
    count > 0 &&
      'To silence one, add "// warpglass-ignore ID: reason" on its line. --kernel NAME shows a kernel in detail.',
  ).join(" ");
}

function placesAfter(label: string, places: string[], width: number, { colors }: Terminal): string[] {
  const more = places.length - PLACES_SHOWN;
  const shown = present(...places.slice(0, PLACES_SHOWN).map(colors.cyan), more > 0 && `and ${more} more`);
  return places.length > 0 ? hang(`${label} `, fill(shown, ", ", width - label.length - 1)) : [];
}

export function renderFindingList(result: AnalyzeResult, all: boolean, pathOf: PathOf, terminal: Terminal): string[] {
  const [{ colors }, findings] = [terminal, entriesOf(result)];
  const shown = findings.slice(0, all ? undefined : LISTED);
  const digits = `${shown.length}`.length;
  const width = terminal.width - digits - 2;
  const placeOf = ({ file, line }: Pick<Location, "file" | "line">) => `${pathOf(file!)}:${line}`;
  const parts = shown.map(({ finding, kernel, where }, at) => {
    const { id, title, cause, advice, speedup, location, related } = finding;
    const worth = ifKnown(speedup, (gain) => colors.green(`${factor(gain)} faster`));
    const place = colors.cyan(location?.file ? placeOf(location) : kernel.input);
    return hang(`${padStart(`${at + 1}`, digits)}  `, [
      ...fill(present(place, colors.bold(title), worth), DOT, width),
      ...present(location?.text && truncate(location.text, width)),
      ...wrap(cause, width),
      ...hang(colors.bold("Fix: "), wrap(advice, width - 5)),
      ...placesAfter("Called from", location?.callers?.map(placeOf) ?? [], width, terminal),
      ...placesAfter("Also at", related.map(placeOf), width, terminal),
      colors.dim(`${id}${DOT}in ${where}`),
    ]);
  });
  const closing = wrap(summary(result, findings.length, shown.length), terminal.width);
  return paragraphs([renderInputs(result, terminal).slice(0, 1), ...parts, closing]);
}
