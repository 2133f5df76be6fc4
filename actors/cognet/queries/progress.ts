/** How far one shard's instances have got: what a caller can wait for, and who is behind. */

import { z } from "../../../deps.ts";
import { limits } from "../../../streams/base/limits.ts";
import type { Bodies } from "../body/bodies.ts";
import type { Home } from "../instance/home.ts";
import type { Instance } from "../instance/instance.ts";
import type { Runner } from "../instance/runner.ts";
import type { LiveWatching } from "../watch/live_watching.ts";

export const cognetLag = z.object({
  cognet: z.string(),
  ticks: z.number().meta({ description: "On all its bodies." }),
  body: z.string(),
  ms: z.number().meta({ description: "How long that body's oldest stimulus has waited." }),
});

export interface ProgressQueries {
  /** Asked `after` a message, it says that the message's body has taken it. */
  taken(input: null): null;
  /**
   * Waits until all that these bodies have accepted has been through its ticks, and their writes through the ledger.
   * False if the time ran out.
   */
  settled(query: { bodies: string[]; cognet?: string; timeoutMs?: number }): Promise<boolean>;
  /** Waits until a deploy or a rule is in force, and has been through the ticks of the instances that weren't behind. */
  adopted(cognet: string): Promise<void>;
  /** Waits until a cognet that was undeployed has stopped, but not for a `session.end` that hangs. */
  stopped(cognet: string): Promise<void>;
  /** Resolves once the ledger has all that was read and written so far. Waiting letters get `patienceMs` to join that. */
  reported(query: { patienceMs: number }): Promise<void>;
  lag(input: null): z.infer<typeof cognetLag>[];
  /** The instances that are so far behind that their bodies should be sent no more. */
  overfull(input: null): { cognet: string; body: string }[];
}

/** A deploy does not wait longer for its watchers to begin, as the ledger may be down. */
const welcomeMsMax = 10_000;

export function progressQueries(
  { context, pending }: Home,
  bodies: Bodies,
  watching: LiveWatching,
  stepDelivered: () => Promise<void>,
): ProgressQueries {
  const runners = (cognet?: string): Runner[] =>
    bodies.cognets.values().filter(({ name }) => (cognet ?? name) === name).map(({ runner }) => runner).toArray();

  /** Waits until the letters that these instances have now are handled, and their ticks committed. */
  function handled(instances: Iterable<Instance>, timeoutMs?: number): Promise<boolean> {
    const owed = Array.from(instances, (instance) => ({ instance, letters: instance.mailbox.posted, entry: 0 }));
    return context.until(() => {
      for (let last; (last = owed.at(-1)); owed.pop()) {
        if (last.instance.mailbox.handled < last.letters) return false;
        if (!pending.isCommitted(last.entry ||= last.instance.book.lastEntry)) return false;
      }
      return true;
    }, timeoutMs);
  }

  /** The same, and then for their writes, and for the ticks that hear of any that was refused. */
  async function settle(
    { instances, outbox }: Runner,
    ids: string[],
    timeLeftMs: () => number | undefined,
  ): Promise<boolean> {
    const drain = async (): Promise<boolean> =>
      await handled(ids.flatMap((id) => instances.get(id) ?? []), timeLeftMs()) &&
      await outbox.delivered(ids, timeLeftMs());
    const complaintsBefore = outbox.complaintCount;
    if (!await drain()) return false;
    if (outbox.complaintCount === complaintsBefore) return true;
    await context.flush();
    return await drain();
  }

  return {
    taken: () => null,

    async settled({ bodies: ids, cognet, timeoutMs }): Promise<boolean> {
      const startMs = context.clock.monotonicMs();
      const timeLeftMs = (): number | undefined =>
        timeoutMs === undefined ? undefined : Math.max(0, startMs + timeoutMs - context.clock.monotonicMs());
      await bodies.resumed(ids);
      const outcomes = await Promise.all(runners(cognet).map((runner) => settle(runner, ids, timeLeftMs)));
      return outcomes.every(Boolean);
    },

    async adopted(cognet): Promise<void> {
      const { runner } = bodies.cognet(cognet);
      await bodies.swept();
      await context.until(() => !runner.isOutdated);
      await context.until(() => watching.hasWelcomed(cognet), welcomeMsMax);
      const free = runner.instances.values().filter(({ mailbox }) => !mailbox.hasStimuli);
      await settle(runner, free.map(({ body }) => body).toArray(), () => undefined);
    },

    async stopped(cognet): Promise<void> {
      const { runner } = bodies.cognet(cognet);
      await context.until(() => !runner.isOutdated, limits.undeployMsMax);
    },

    // A backlog behind a service that is down can take hours, and a tick that has yet to start has read nothing.
    async reported({ patienceMs }): Promise<void> {
      await bodies.swept();
      const instances = runners().flatMap((runner) => [...runner.instances.values()]);
      const reading = instances.flatMap((instance) =>
        instance.readingTick ? { instance, tick: instance.readingTick } : []
      );
      await handled(instances, patienceMs);
      await context.until(() => reading.every(({ instance, tick }) => instance.readingTick !== tick));
      await context.flush();
      await Promise.all([stepDelivered(), ...runners().map(({ outbox }) => outbox.delivered())]);
    },

    lag: () =>
      runners().filter(({ load }) => load.letters > 0).map(({ cognet, load, instances }) => {
        const { body, mailbox } = instances.values().reduce((a, b) => b.mailbox.length > a.mailbox.length ? b : a);
        const nowMs = context.clock.nowMs();
        return { cognet, ticks: load.letters, body, ms: Math.max(0, nowMs - (mailbox.oldestMs ?? nowMs)) };
      }),

    overfull: () =>
      runners().flatMap(({ load }) => Array.from(load.overfull, ({ cognet, body }) => ({ cognet, body }))),
  };
}
