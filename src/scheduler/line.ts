/** An item's place in a line. */
export interface Spot<T> {
  readonly item: T;
  ahead: Spot<T> | undefined;
  behind: Spot<T> | undefined;
}

/** Items in order of arrival. Joining costs nothing at either end, and leaving nothing anywhere. */
export class Line<T extends { readonly arrival: number }> {
  #front: Spot<T> | undefined;
  #back: Spot<T> | undefined;

  get first(): T | undefined {
    return this.#front?.item;
  }

  firstFew(count: number): T[] {
    const items: T[] = [];
    for (let spot = this.#front; spot && items.length < count; spot = spot.behind) items.push(spot.item);
    return items;
  }

  join(item: T): Spot<T> {
    let ahead = this.#front && item.arrival < this.#front.item.arrival ? undefined : this.#back;
    while (ahead && ahead.item.arrival > item.arrival) ahead = ahead.ahead;
    const spot: Spot<T> = { item, ahead, behind: ahead ? ahead.behind : this.#front };
    this.#link(spot, spot.behind);
    this.#link(ahead, spot);
    return spot;
  }

  leave({ ahead, behind }: Spot<T>): void {
    this.#link(ahead, behind);
  }

  #link(ahead: Spot<T> | undefined, behind: Spot<T> | undefined): void {
    if (ahead) ahead.behind = behind;
    else this.#front = behind;
    if (behind) behind.ahead = ahead;
    else this.#back = ahead;
  }
}
