/** A limit on what is kept of a text of any size. */
const MAX_DEATHS = 100_000;

/** The two highest counts of how many of these sets a task is in. */
function topCounts(sets: Set<number>[]): [most: number, next: number] {
  const counts = new Map<number, number>();
  for (const task of sets.flatMap((set) => [...set])) counts.set(task, (counts.get(task) ?? 0) + 1);
  const [most = 0, next = 0] = [...counts.values()].sort((a, b) => b - a);
  return [most, next];
}

/** The tasks of one stage that died for want of memory. All that went down with one executor are one death. */
export class Deaths {
  private readonly deaths = new Map<string, { all: Set<number>; threw: Set<number> }>();

  add(id: string, task: number, hasThrown: boolean): void {
    const death = this.deaths.get(id) ?? { all: new Set(), threw: new Set() };
    death.all.add(task);
    if (hasThrown) death.threw.add(task);
    if (this.deaths.size < MAX_DEATHS) this.deaths.set(id, death);
  }

  /** The tasks beside a hungry one die with it, but seldom as often. One death alone cannot tell which is which. */
  get died(): 'one_task' | 'any_task' | undefined {
    const deaths = [...this.deaths.values()];
    const [ofAll, ofThrowers] = (['all', 'threw'] as const).map((who) => topCounts(deaths.map((death) => death[who])));
    if ([ofAll, ofThrowers].some(([most, next]) => most >= Math.max(2 * next, next + 2))) return 'one_task';
    return deaths.length >= 2 && 2 * ofAll[1] > ofAll[0] ? 'any_task' : undefined;
  }
}
