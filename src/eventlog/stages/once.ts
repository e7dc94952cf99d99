import type { ImportContext } from './context.js';

/** For a fact about a whole stage, which each of a union's branches would otherwise work out again. */
export function oncePerStage<Context extends ImportContext, T extends NonNullable<unknown>>(
  compute: (context: Context) => T,
): (context: Context) => T {
  const known = new WeakMap<Context, T>();
  return (context) => {
    const value = known.get(context) ?? compute(context);
    known.set(context, value);
    return value;
  };
}
