import { byteLength } from "../../../streams/base/format.ts";
import { hashOf } from "../../../streams/base/hash.ts";
import { sameJson } from "../../../streams/base/json.ts";
import { limits } from "../../../streams/base/limits.ts";
import { scopeOf } from "../../ledger/model/scope.ts";
import type { Body as Description, Sense } from "../api.ts";
import type { Moment } from "../instance/mailbox.ts";
import type { BodyCorrection } from "../records/corrections.ts";
import type { BodyEvent, FacetEntry, Sensed, Tag, TickEntry } from "../records/entries.ts";
import { Facets } from "../records/facets.ts";
import type { BodyMessage, SenseMessage } from "../records/messages.ts";
import { asOneEvent, inParts, joined, type News } from "../records/news.ts";
import { settingsOf } from "../records/params.ts";
import { changesPresence } from "../records/presence_machine.ts";
import { watchesOn } from "../records/watches.ts";
import { BodyClock } from "./body_clock.ts";
import { noteCommands, noteFate, type Outcome } from "./commands.ts";
import type { BodyHome, Cognet } from "./home.ts";
import { Repeats } from "./repeats.ts";

/** One body, as an actor. It numbers what it senses, keeps its clock, and posts each event to its instances. */
export class Body {
  /** Whether anything was ever sensed by it or said of it. */
  exists: boolean;
  /** Its last event. */
  n: number;
  #facets: Facets;
  #clock: BodyClock;
  /** The cognets that are owed its events. */
  readonly #attached: Set<Cognet>;
  readonly #repeats: Repeats;
  /** The parked ticks that the index still lists. */
  #resolved: string[] = [];

  constructor(readonly id: string, private readonly home: BodyHome) {
    const { bodies, instances } = home.index;
    const row = bodies.row(id);
    this.exists = row?.isKnown === 1;
    this.n = row?.n ?? 0;
    this.#facets = new Facets(id, bodies.facets(id));
    this.#clock = new BodyClock(this.#facets.clock, row?.clock, bodies.channels(id));
    this.#clock.isWaiting = this.#facets.isWaiting;
    this.#attached = new Set(instances.attachedTo(id).flatMap((name) => home.cognets.get(name) ?? []));
    this.#repeats = new Repeats(id, bodies);
  }

  /** A recorded body's time, if it has one yet. Undefined for a live body. */
  get recordedTime(): number | null | undefined {
    return this.#clock.isLive ? undefined : this.#clock.now(0);
  }

  handle(message: BodyMessage): void {
    const isRoutine = message.op === "move" || (message.op === "sense" && this.#clock.hasReadings);
    this.#decide(message);
    if (!isRoutine) this.#review();
  }

  /**
   * Each instance gets its part of the news in one event. That happens at the body's clock, once that has been moved on
   * to `time`.
   */
  hear(all: readonly News[], { time, tag }: { time?: number; tag?: Tag } = {}): void {
    const news = all.filter(({ sensed: { id } }) => id === undefined || this.#repeats.isNew(id));
    if (news.length === 0) return;
    const existed = this.exists;
    if (news.some(({ to }) => to === undefined)) this.home.cognets.forEach((cognet) => this.#attach(cognet));
    if (tag && time !== undefined) this.#moveTo(time);
    const clock = Math.max(this.look("").clock, tag || this.#clock.isWaiting ? -Infinity : time ?? -Infinity);
    // A message is recorded even if nobody is there to get it.
    for (const [i, name] of (this.#attached.size > 0 ? this.cognetNames : [""]).entries()) {
      const own = news.filter(({ to = name }) => to === name)
        .map((each): News => i > 0 && each.sensed.from ? { ...each, sensed: { ...each.sensed, copy: true } } : each);
      if (own.length > 0) this.#post(name, { ...asOneEvent(own), clock, tag });
    }
    if (!existed) this.#review();
  }

  /** Sees the commands of one of its ticks, before that is committed. */
  commanded(tick: TickEntry): void {
    this.#take(() => noteCommands(this.home, this.#facets, this.n, tick));
  }

  /** Has the instance of a cognet park a tick, for want of another way to say that its watches can't be served. */
  fault(cognet: string, fault: string, tag?: Tag): void {
    if (tag?.time !== undefined && this.recordedTime === null) this.#setClock(tag.time);
    this.#tell(cognet, { fault, tag });
  }

  /** A run has reached `time`, and the body has no readings of its own to go by. */
  follow(time: number, tag?: Tag): void {
    this.home.cognets.forEach((cognet) => this.#attach(cognet));
    this.#moveTo(time);
    for (const { name, runner } of this.#attached) runner.instanceOn(this.id).follow(this.look(name), tag);
  }

  get corrections(): BodyCorrection[] {
    return this.#facets.corrections;
  }

  /** Lays a correction over its readings, or says that one is undone. */
  correct(value: BodyCorrection): void {
    this.#say({ kind: "facet", body: this.id, n: this.n, facet: "correction", value });
  }

  /** Makes sure that a cognet is owed its events, which on a recorded body otherwise waits for the next reading. */
  admit(cognet: Cognet): void {
    this.#attach(cognet);
  }

  /** A recorded body that no run has moved yet has been given a past. */
  startClock(time: number): void {
    this.#moveTo(time);
  }

  /** Has a cognet's instance stop behind the events that it has now. */
  hold(cognet: string): void {
    this.#tell(cognet, { hold: this.home.storeId });
  }

  /** The cognets that are owed its events, in order. */
  get cognetNames(): string[] {
    return Array.from(this.#attached, ({ name }) => name).sort();
  }

  /** Takes up where the journal leaves off. Once in each term, before anything else. */
  resume(): void {
    this.#awaitConnectors();
    const isLive = this.#clock.followsWall;
    for (const cognet of this.home.cognets.values()) {
      if (!cognet.runner.covers(this.id)) continue;
      if (this.#attached.has(cognet)) cognet.runner.resume(this.id, { lastEvent: this.n, isLive });
      // The last owner may have died before a deploy had reached every body.
      else if (isLive && this.exists) this.start(cognet);
    }
  }

  /** Catches up with the shard's deploys, params and connectors. */
  conform(): void {
    for (const cognet of this.#attached) {
      if (!cognet.runner.covers(this.id)) {
        this.#attached.delete(cognet);
        this.home.pending.add({ kind: "detach", cognet: cognet.name, body: this.id });
      } else if (this.#takeRules(cognet) && this.#clock.now(0) !== null) {
        this.#tell(cognet.name, { stimuli: [{ channel: "/params", rules: this.#facets.rulesOf(cognet.name) }] });
      }
    }
    if (this.#clock.isWaiting && !this.#awaitConnectors()) this.home.cognets.forEach((cognet) => this.start(cognet));
    this.#review();
  }

  /** A live body's instance starts without waiting for a stimulus, since its timers may be all that it needs. */
  start(cognet: Cognet): void {
    if (this.#clock.isLive) this.#attach(cognet);
    if (this.#attached.has(cognet) && this.#clock.now(0) !== null) cognet.runner.instanceOn(this.id).wake();
  }

  /** Its clock, and what a cognet sees of it, at this moment. */
  look(cognet: string): Moment {
    const nowMs = this.home.context.clock.nowMs();
    return { clock: this.#clock.now(nowMs) ?? nowMs, view: this.#facets.view(cognet) };
  }

  /** Stops its instances where they are, and goes back to having sensed nothing. Only the count of its events stays. */
  forget(): void {
    for (const { runner } of this.home.cognets.values()) runner.expel(this.id);
    this.#attached.clear();
    this.#facets = new Facets(this.id, []);
    this.exists = false;
    this.#clock = new BodyClock("live");
    this.#repeats.forget();
    this.#review();
  }

  /** The index has caught up. */
  committed(): void {
    this.#repeats.committed();
    this.#resolved.length = 0;
  }

  #decide(message: BodyMessage): void {
    switch (message.op) {
      case "sense":
        for (const cognet of this.home.cognets.values()) this.#attach(cognet);
        return this.#sense(message);
      case "declare":
        this.#declare(message);
        return this.home.cognets.forEach((cognet) => this.start(cognet));
      case "presence":
        if (this.exists && !changesPresence(this.#facets.presence, message.presence)) return;
        return this.#say({ kind: "facet", body: this.id, n: this.n, facet: "presence", value: message.presence });
      case "session":
        if (!this.#repeats.pass(message.mark)) return;
        this.#tell(message.cognet, { change: message.change, mark: message.mark });
        // The new session's world doesn't have what the instance has heard.
        return this.home.watchers.forget(message);
      case "fate":
        return this.#take(() => noteFate(this.home, message));
      case "move":
        return this.follow(message.time, message.tag);
      case "settings":
        return;
      case "retry":
      case "discard":
        return this.#resolve(message);
    }
  }

  #sense(message: SenseMessage): void {
    const { time, ns, receivedMs, claimed, actor, mark, tag, via, was, correction, stimuli: published } = message;
    if (mark && !this.#repeats.pass(mark)) return;
    if (correction !== undefined) return this.#post("", { time, ns, claimed, mark, correction, stimuli: published });
    const stimuli = published.filter(({ id }) => id === undefined || this.#repeats.isNew(id));
    if (stimuli.length === 0) return;
    if (via !== undefined && !this.#facets.connectors.has(via)) {
      this.#say({ kind: "facet", body: this.id, n: this.n, facet: "connector", value: via });
    }
    const ahead = message.ahead ?? (this.#clock.isAhead(time, receivedMs) || undefined);
    // The time that it has had from runs was only a loan.
    if (!this.#clock.hasReadings && time < (this.recordedTime ?? time)) this.#setClock(time);
    for (const sensed of stimuli) {
      if (this.#clock.isLate(sensed, time)) sensed.late = true;
      const value = this.#facets.learnFrom(sensed);
      if (value) this.#say({ kind: "facet", body: this.id, n: this.n, facet: "learned", value });
    }
    const clock = Math.max(this.#clock.now(receivedMs) ?? time, ahead ? -Infinity : time);
    const isBehind = clock - time > (this.#clock.isLive ? limits.timelyReadingMsMax : 0);
    const isOutOfStep = message.mayBeOutOfStep && !this.#clock.isLive &&
      this.home.cognets.values().some(({ runner }) => !runner.isSolitary);
    const outdates = isBehind || isOutOfStep || this.#facets.isCorrected(stimuli, time) || undefined;
    const [body, n] = [this.id, this.n + 1];
    this.#append({
      kind: "event",
      body,
      n,
      time,
      ns,
      receivedMs,
      clock,
      claimed,
      actor,
      stimuli,
      ahead,
      outdates,
      mark,
      tag,
      was,
    });
  }

  /** An event of the kernel's own, for the instance of one cognet. It happens at the body's clock, and doesn't move it. */
  #tell(cognet: string, content: Partial<BodyEvent>): void {
    if (this.cognetNames.includes(cognet)) this.#post(cognet, content);
  }

  #post(to: string, content: Partial<BodyEvent>): void {
    const [clock, receivedMs] = [content.clock ?? this.look(to).clock, this.home.context.clock.nowMs()];
    // Dated by a clock that waits, the commands that answer it would be too old to send.
    const time = this.#clock.isWaiting ? Math.max(clock, receivedMs) : clock;
    const defaults = { time, clock, receivedMs, stimuli: [] };
    this.#append({ ...defaults, ...content, kind: "event", body: this.id, n: this.n + 1, to });
  }

  #append(whole: BodyEvent): void {
    const parts = whole.to === undefined ? [whole] : inParts(whole);
    for (const part of parts) this.home.pending.add(part);
    const event = joined(parts.slice(0, -1), parts.at(-1) ?? whole);
    this.exists = true;
    this.n = event.n;
    this.#clock.take(event);
    for (const { name, runner } of this.#attached) {
      if ((event.to ?? name) !== name) continue;
      runner.instanceOn(this.id).post({ is: "event", event, clock: event.clock, view: this.#facets.view(name) });
    }
  }

  #moveTo(time: number): void {
    if (!this.#clock.isLive && time > (this.recordedTime ?? -Infinity)) this.#setClock(time);
  }

  #setClock(clock: number): void {
    this.#clock.set(clock);
    this.home.pending.add({ kind: "clock", body: this.id, clock });
  }

  /** Says what its instances watch, and whether it follows runs. */
  #review(): void {
    const { id, home: { cognets, watchers, followers, index, rerun } } = this;
    const { isLive, hasReadings } = this.#clock;
    followers.delete(id);
    for (const cognet of cognets.values()) {
      const deployment = this.exists ? cognet.runner.deploymentOn(id) : undefined;
      const { watches: declared, solitary, timeless, tenant } = deployment ?? {};
      if (declared) this.#attach(cognet);
      const rules = declared ? this.#facets.rulesOf(cognet.name).map(index.params.valuesOf) : [];
      const watches = declared && watchesOn(id, declared, settingsOf(rules));
      watchers.set({ cognet: cognet.name, body: id }, watches ? { watches, isLive, within: scopeOf(tenant) } : null);
      // A rerun moves its bodies itself.
      if (!deployment || isLive || hasReadings || this.#facets.isFed || (solitary && timeless) || rerun) continue;
      followers.set(id, followers.get(id) || !solitary || !this.#facets.hasSenses);
    }
  }

  #declare(message: Extract<BodyMessage, { op: "declare" }>): void {
    const { clock = this.#facets.clock, description, merge, liveSince } = message;
    const known = merge ? this.#facets.view("").body : null;
    const value = known ? merged(known, description.senses) : description;
    const fed = (merge && description.senses.length > 0) || undefined;
    if (this.#facets.isDeclaredAs(clock, value) && (!fed || this.#facets.isFed || this.#clock.hasReadings)) return;
    this.#say({ kind: "facet", body: this.id, n: this.n, facet: "declared", fed, clock, liveSince, value });
    this.#clock.setMode(clock);
  }

  #resolve({ op, parked }: Extract<BodyMessage, { parked: string }>): void {
    const { index, pending } = this.home;
    const tick = index.parkedTick(parked);
    if (!tick || this.#resolved.includes(parked)) return;
    this.#resolved.push(parked);
    if (op === "discard") return void pending.add({ kind: "discard", body: this.id, parked });
    const event = tick.cause.by === "event" ? index.bodies.event(this.id, tick.cause.n) : undefined;
    if (!event) return;
    const { time, ns, receivedMs, claimed } = event;
    const stimuli = event.stimuli.map((sensed): Sensed =>
      this.#clock.isLate(sensed, time) ? { ...sensed, late: true } : sensed
    );
    this.#tell(tick.cognet, { time, ns, receivedMs, claimed, stimuli, retries: parked });
    if (event.fault !== undefined && stimuli.length === 0) this.home.watchers.forget(tick);
  }

  /** That is journalled before the first event that the cognet is owed. */
  #attach(cognet: Cognet): void {
    if (this.#attached.has(cognet) || !cognet.runner.covers(this.id)) return;
    this.#attached.add(cognet);
    const prefix = hashOf(JSON.stringify([this.home.storeId, cognet.name, this.id])).slice(0, 20);
    this.home.pending.add({ kind: "attach", cognet: cognet.name, body: this.id, cursor: this.n, prefix });
    this.#takeRules(cognet);
  }

  /** Whether the rules that now hold for it make other settings than those before. */
  #takeRules({ name: cognet, rules: all }: Cognet): boolean {
    const [before, rules] = [this.#facets.rulesOf(cognet), all.of(this.id)];
    const { valuesOf } = this.home.index.params;
    if (sameJson(before, rules) || sameJson(settingsOf(before.map(valuesOf)), settingsOf(rules.map(valuesOf)))) {
      return false;
    }
    this.#say({ kind: "facet", body: this.id, n: this.n, facet: "params", cognet, rules });
    return true;
  }

  #take(outcomes: () => Outcome[]): void {
    // A body that was just forgotten must stay so.
    for (const outcome of this.exists ? outcomes() : []) {
      if ("sensed" in outcome) this.hear([outcome]);
      else if (outcome.kind === "facet") this.#say(outcome);
      else this.home.pending.add(outcome);
    }
  }

  /** Has its clock wait or go on, and says whether it waits. */
  #awaitConnectors(): boolean {
    const { clock, connectors, isWaiting } = this.#facets;
    const value = clock === "live" && connectors.values().some((name) => this.home.catchUp?.isAwaited(name));
    if (value !== isWaiting) this.#say({ kind: "facet", body: this.id, n: this.n, facet: "waiting", value });
    return this.#clock.isWaiting = value;
  }

  #say(entry: FacetEntry): void {
    this.exists = true;
    this.#facets.take(entry);
    this.home.pending.add(entry);
  }
}

/** A body with more senses. If together they would be too much to record, the new ones take the old ones' place. */
function merged({ senses: before, controls, frames }: Description, added: Sense[]): Omit<Description, "id"> {
  const senses = new Map(before.map((sense) => [sense.channel, sense]));
  for (const sense of added) senses.set(sense.channel, { ...senses.get(sense.channel), ...sense });
  const all = { senses: [...senses.values()], controls, frames };
  return byteLength(JSON.stringify(all)) <= limits.valueBytesMax ? all : { senses: added, controls: [], frames: [] };
}
