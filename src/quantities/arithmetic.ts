// Arithmetic in which "not measured" stays null and never becomes 0, NaN or Infinity.

export type Maybe = number | null;

export function ratio(part: Maybe, whole: Maybe): Maybe {
  return part === null || !whole ? null : part / whole;
}

export function percent(part: Maybe, whole: Maybe): Maybe {
  return times(ratio(part, whole), 100);
}

export function times(a: Maybe, b: Maybe): Maybe {
  return a === null || b === null ? null : a * b;
}

export function plus(a: Maybe, b: Maybe): Maybe {
  return a === null || b === null ? null : a + b;
}

export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** The object, or null when nothing in it was measured. */
export function ifAnyMeasured<T extends object>(values: T): T | null {
  for (const key in values) if (values[key] !== null) return values;
  return null;
}
