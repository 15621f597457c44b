import { append } from "../../model/grouping.js";

/**
 * Finds sections by name. A library's cubin has thousands with long names, of which a report needs ten, so only the
 * names of the length that is asked for are hashed.
 */
export class SectionNames<Section extends { name: string }> {
  private readonly byLength = new Map<number, Section[]>();
  private readonly indexed = new Map<number, Map<string, Section[]>>();

  constructor(sections: readonly Section[]) {
    for (const section of sections) append(this.byLength, section.name.length, section);
  }

  /** In file order. */
  all(name: string): Section[] {
    let byName = this.indexed.get(name.length);
    if (!byName) {
      byName = new Map();
      for (const section of this.byLength.get(name.length) ?? []) append(byName, section.name, section);
      this.indexed.set(name.length, byName);
    }
    return byName.get(name) ?? [];
  }

  /** The last of that name. */
  get(name: string): Section | undefined {
    return this.all(name).at(-1);
  }
}
