/** Keeps what was worked out for up to so many texts, and then starts anew. A value that it gives must not be changed. */
export class Memo<Value> {
  private readonly values = new Map<string, Value>();

  constructor(private readonly maxValues: number) {}

  get(key: string, compute: () => Value): Value {
    const value = this.values.get(key) ?? compute();
    if (this.values.size >= this.maxValues) this.values.clear();
    this.values.set(key, value);
    return value;
  }
}
