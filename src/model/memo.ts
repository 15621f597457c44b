/**
 * Remembers results by a key, which is the argument itself unless `keyOf` makes one. Callers share the results. It
 * forgets them all at `limit`, so a long-lived process does not keep growing.
 */
export function memoized<Result extends object | null, Argument = string>(
  compute: (argument: Argument) => Result,
  limit: number,
  keyOf?: (argument: Argument) => string,
): (argument: Argument) => Result {
  const known = new Map<Argument | string, Result>();
  return (argument) => {
    const key = keyOf ? keyOf(argument) : argument;
    let result = known.get(key);
    if (result === undefined) {
      if (known.size === limit) known.clear();
      result = compute(argument);
      known.set(key, result);
    }
    return result;
  };
}
