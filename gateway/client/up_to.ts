/** The first `limit` items, or without a limit all of them. No further page is asked for. */
export async function upTo<Item>(limit: number | undefined, items: AsyncIterable<Item>): Promise<Item[]> {
  const taken: Item[] = [];
  for await (const item of items) if (taken.push(item) === limit) break;
  return taken;
}
