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
  private readonly layouts = new Map<string, MetricLayout>();
  private closed = false;
  private last: { ids: number[]; layout: MetricLayout } | null = null;

  append(piece: string[]): void {
    if (!this.closed) for (const name of piece) this.names.push(name);
  }

  /** A piece may have been lost. Later ones would then sit at the wrong positions and mislabel values. */
  close(): void {
    this.closed = true;
  }

  /** Launches with the same metrics share a layout. They are nearly always those of the launch before. */
  layoutOf(ids: number[]): MetricLayout {
    const { last } = this;
    if (last && areEqual(last.ids, ids)) return last.layout;
    const key = ids.join();
    if (!this.layouts.has(key)) this.layouts.set(key, this.newLayout(ids));
    this.last = { ids, layout: this.layouts.get(key)! };
    return this.last.layout;
  }

  private newLayout(ids: number[]): MetricLayout {
    const positions = new Map<string, number>();
    let incomplete = false;
    for (const [at, id] of ids.entries()) {
      const name = this.names[id];
      if (name === undefined) incomplete = true;
      else if (!positions.has(name)) positions.set(name, at);
    }
    return { names: [...positions.keys()], positions, incomplete };
  }
}
