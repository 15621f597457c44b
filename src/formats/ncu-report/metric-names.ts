/** Which metrics a result holds, and in what order. */
export interface MetricLayout {
  names: readonly string[];
  /** Where in the result each name stands. Two sections that ask for one metric store it twice; the first counts. */
  positions: ReadonlyMap<string, number>;
  /** Whether some ids had no name. */
  incomplete: boolean;
}

function areEqual(a: number[], b: number[]): boolean {
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return false;
  return a.length === b.length;
}

/** Results name their metrics by a position in one table, which arrives in pieces over the blocks. */
export class MetricNames {
  private readonly names: string[] = [];
  private closed = false;
  private last: { ids: number[]; layout: MetricLayout } | null = null;

  append(piece: string[]): void {
    if (!this.closed) for (const name of piece) this.names.push(name);
  }

  /** A piece may have been lost. Later ones would then sit at the wrong positions and mislabel values. */
  close(): void {
    this.closed = true;
  }

  /** Launches nearly always hold the same metrics as the one before, and then share its layout. */
  layoutOf(ids: number[]): MetricLayout {
    const { last } = this;
    if (last && areEqual(last.ids, ids)) return last.layout;
    const positions = new Map<string, number>();
    let incomplete = false;
    for (const [at, id] of ids.entries()) {
      const name = this.names[id];
      if (name === undefined) incomplete = true;
      else if (!positions.has(name)) positions.set(name, at);
    }
    this.last = { ids, layout: { names: [...positions.keys()], positions, incomplete } };
    return this.last.layout;
  }
}
