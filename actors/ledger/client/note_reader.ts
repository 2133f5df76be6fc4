import { z } from "../../../deps.ts";
import { encodeCursor } from "../../../streams/base/cursor.ts";
import { isRefusal, quote, type Refusal } from "../../../streams/base/refusal.ts";
import { compareKeys, type Keyed, mergePages, type Page } from "../../runtime/paging.ts";
import { type Answer, type Input, type LedgerReader, type ListRequest, resume } from "./ledger_reader.ts";
import type { Scoped } from "../model/scope.ts";
import { trashedNote, unknownNote } from "../notes/decide.ts";
import type { Chain } from "../notes/links.ts";
import type { NoteKey } from "../model/note.ts";
import type * as requests from "../notes/requests.ts";
import { type Statistics, statisticsOf } from "../notes/statistics.ts";
import { type Note, type NoteEventView, type NoteHeader, type NoteSummary, showNoteEvent } from "../notes/views.ts";
import { Searcher } from "./searcher.ts";

type Request<Name extends keyof typeof requests> = z.output<typeof requests[Name]>;
type Listed = { notes: NoteSummary[]; cursor: string | null };

const nameKey = z.tuple([z.string(), z.string(), z.string()]);
const ageKey = z.tuple([z.number(), z.string(), z.number()]);

/** Reads the notes that a ledger's reader may see, whichever shards their subjects are on. */
export class NoteReader {
  constructor(private readonly ledger: LedgerReader) {}

  async read(request: Request<"readNoteRequest">): Promise<Note | Refusal> {
    const note = await this.#named({ ...request, txAt: await this.#settled(request) }, "read", "note");
    const isHidden = !isRefusal(note) && note.trashed && !request.includeTrashed;
    return isHidden ? trashedNote(`Cannot read the note ${quote(request.name)}`) : note;
  }

  async list(request: Request<"listNotesRequest">): Promise<Listed | Refusal> {
    const settled = { ...request, txAt: await this.#settled(request) };
    return await this.#gather(settled, nameKey, (input) => this.ledger.askAll("notes", input, input.subject));
  }

  timeline(request: Request<"notesTimelineRequest">): Promise<Listed | Refusal> {
    return this.#gather(request, ageKey, (input) => this.ledger.askAll("notesTimeline", input, input.subject));
  }

  search(request: Request<"searchNotesRequest">): ReturnType<Searcher["notes"]> {
    return new Searcher(this.ledger).notes(request);
  }

  chain(request: Request<"noteChainRequest">): Promise<Chain | Refusal> {
    return this.#named(request, "follow", "noteChain");
  }

  async family(
    request: Request<"noteFamilyRequest">,
  ): Promise<{ parents: NoteHeader[]; children: NoteHeader[]; cursor: string | null } | Refusal> {
    const after = resume(z.string(), request);
    if (isRefusal(after)) return after;
    const family = await this.#named({ ...request, after }, "map", "noteFamily");
    if (isRefusal(family)) return family;
    const { items: children, more } = family.children;
    return { parents: family.parents, children, cursor: more ? encodeCursor(children.at(-1)?.name) : null };
  }

  async history(
    request: Request<"noteHistoryRequest">,
  ): Promise<{ events: NoteEventView[]; cursor: string | null } | Refusal> {
    const after = resume(z.string(), request);
    if (isRefusal(after)) return after;
    const page = await this.#named({ ...request, after }, "give the history of", "noteHistory");
    if (isRefusal(page)) return page;
    return {
      events: page.items.map(showNoteEvent),
      cursor: page.more ? encodeCursor(page.items.at(-1)?.eventId) : null,
    };
  }

  async statistics(request: Request<"noteStatisticsRequest">): Promise<Statistics> {
    const place = { ...request, within: this.ledger.scope };
    return statisticsOf((await this.ledger.askAll("notesTally", place, request.subject)).flat());
  }

  /** Makes the request's `txAt` final, if it has one. */
  async #settled({ subject, txAt }: { subject?: string; txAt?: number }): Promise<number | undefined> {
    if (txAt === undefined) return undefined;
    if (subject === undefined) return await this.ledger.settle(txAt);
    return (await this.ledger.ask(subject, "settle", { txAt })).txAt;
  }

  /** A note outside the scope is refused just as one that doesn't exist. */
  async #named<Name extends "note" | "noteChain" | "noteFamily" | "noteHistory">(
    query: Input<Name> & NoteKey,
    verb: string,
    name: Name,
  ): Promise<NonNullable<Answer<Name>> | Refusal> {
    const answer = this.ledger.sees(query) ? await this.ledger.ask(query.subject, name, query) : null;
    return answer ?? unknownNote(`Cannot ${verb} the note ${quote(query.name)}`);
  }

  async #gather<Query extends ListRequest, Key extends (string | number)[]>(
    request: Query,
    key: z.ZodType<Key>,
    ask: (input: Query & Scoped & { after?: Key }) => Promise<Page<Keyed<Key, NoteSummary>>[]>,
  ): Promise<Listed | Refusal> {
    const after = resume(key, request);
    if (isRefusal(after)) return after;
    const pages = await ask({ ...request, after, within: this.ledger.scope });
    const { items, more } = mergePages(pages, (a, b) => compareKeys(a.key, b.key), request.limit);
    return { notes: items.map(({ item }) => item), cursor: more ? encodeCursor(items.at(-1)?.key) : null };
  }
}
