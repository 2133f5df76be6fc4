const KiB = 1024;
const MiB = 1024 * KiB;

/**
 * The bounds of the store, the ledger and cognets that a caller can run into or that several files share, with the unit
 * last. A door's own bounds, and what only tunes one file, such as the size of a chunk, are named where they are used.
 */
export const limits = {
  // What callers may send.
  nameBytesMax: 512,
  valueBytesMax: 256 * KiB,
  valueLevelsMax: 64,
  derivedFromMax: 200,
  requestBytesMax: 16 * MiB,
  requestItemsMax: 50_000,
  blobBytesMax: 32 * MiB,
  artifactBytesMax: 8 * MiB,
  /** All of a cognet's settings that could meet on one body. */
  paramsBytesMax: 64 * KiB,
  paramGlobsMax: 100,
  /** The globs of one deployment, and of its canary, each. */
  deployGlobsMax: 100,
  cursorLengthMax: 16 * KiB,
  sensesPerBodyMax: 4_096,

  // What they get back.
  /** The faults that one refusal names. Checking stops at the next. */
  faultsNamedMax: 3,
  pageItemsDefault: 1_000,
  pageItemsMax: 10_000,
  pageBytesMax: 4 * MiB,
  predicatesListedMax: 200,
  /** The steps of one series, and the points of one page of them. */
  seriesStepsMax: 50_000,
  /** The points that `across` combines in one query. */
  combinedPointsMax: 10_000_000,
  /** The readings of one body that an integral holds in memory, to put them in order. */
  integratedReadingsMax: 2_000_000,
  /** Events that one blast radius or cascade may reach. */
  blastItemsMax: 1_000_000,
  idempotencyMs: 24 * 3_600_000,
  /** A ledger shard remembers a refusal for longer than a key lasts, since the key follows another shard's clock. */
  refusalKeptMs: 25 * 3_600_000,
  /** It remembers so many however old, for an outbox or a job that sends its commands again after a long stop. */
  refusalsKeptMin: 50_000,

  // Access.
  /** How long a gateway decides by what it last saw of the tokens. A change of one waits this long before it returns. */
  tokenLeaseMs: 1_000,
  /** The spaces of one token, and its globs, each. */
  tokenLimitItemsMax: 100,
  /** Each has a sandbox, or several, on every host. */
  cognetsPerTenantMax: 32,
  /** How old a gateway's count of what each actor has stored may be. */
  storedCountMs: 1_000,
  /** The requests of one actor that wait for their turn at a gateway. */
  waitingRequestsMax: 2_000,
  auditBytesMax: 32 * MiB,
  auditDelayMs: 1_000,
  /** The period in which a process counts an event's repeats, and tells so many different events apart. */
  auditWindowMs: 60_000,
  auditRunsMax: 500,
  auditRunsPerActorMax: 20,

  // Streams. NATS carries at most 1 MiB in a message.
  partitionsMax: 256,
  replicasMax: 5,
  recordBytesMax: 900_000,
  /** A tick with all that its host adds. A checkpoint may wrap that, and a record adds a header. */
  entryBytesMax: 1_000_000,
  messageBytesMax: 1_040_000,
  /** The server keeps a stream in files of at most this size. */
  streamFileBytesMax: 8 * MiB,
  /** What even the smallest message costs the disk, as it is synced. */
  syncedWriteBytesMin: 8 * KiB,
  /** How long erased values may wait in a journal for the rest of their erasure, so that one pass takes them all. */
  redactionDelayMs: 5_000,
  /** Unhandled messages in one inbox, on disk. */
  inboxBytesMax: 32 * MiB,
  /** Messages waiting in a process to enter one inbox, or to be handled. */
  inboxQueueBytesMax: 8 * MiB,
  batchBytesMax: 1 * MiB,
  /** How long one request to NATS may go unanswered before it is tried again. */
  attemptMs: 1_000,
  /** The pause before that next try. */
  retryMs: 100,
  /** How long a caller is kept waiting for a shard or for NATS to come back. */
  outageMsMax: 30_000,

  /** How long a stopping node waits for the requests in progress. */
  drainMsMax: 10_000,

  /** A private server's disk counts as full when less than this is free, or less than a tenth of a small one. */
  diskReserveBytes: 256 * MiB,

  // Shards.
  leaseMs: 1_800,
  /** The lease of a holder that keeps up with ease, and is then found to have lost its connection. */
  briefLeaseMs: 600,
  /** How long an owner that can't renew its lease keeps its actors, and the questions that wait for them. */
  doubtMsMax: 10_000,
  heartbeatMs: 250,
  /** An index that lacks so much of its journal catches up in a thread of its own. */
  foldThreadBytesMin: 16 * MiB,
  indexCacheBytesMax: 12 * MiB,
  /** How long an index keeps a transaction open. A crash costs this much of the cache, and nothing else. */
  indexSaveMs: 1_000,
  indexSaveMsMax: 10_000,
  /** The size at which an index copies its write-ahead log into its file, and waits for the disk. */
  indexLogBytesMax: 12 * MiB,
  /** Writes that wait for an index's new file while it is swept, beyond which its shard waits for the sweep. */
  sweepBacklogBytesMax: 64 * MiB,
  /** How often a host scrubs its shards by itself, and how often it tries one again that it found damaged. */
  scrubEveryMs: 24 * 3_600_000,
  damagedRetryMs: 10_000,
  /** Processes whose last message one shard remembers. They all go into a checkpoint's record, beside its entries. */
  sendersKeptMax: 5_000,
  /** How far a ledger's journalled time ceiling is set ahead of its clock. */
  ceilingLeadMs: 1_000,
  outboxBytesMax: 4 * MiB,
  /** Timelines, bodies and recent outcomes that one shard keeps in memory, each. */
  cachedItemsMax: 20_000,

  // Connectors.
  /** The pause before one that has failed is started again. It doubles up to the second. */
  connectorRestartMs: 500,
  connectorRestartMsMax: 30_000,
  /** How long one is still listed when no node speaks of it any more. */
  connectorListedMs: 600_000,

  // Notes and search.
  noteCausesMax: 64,
  /** Notes in one causal chain, and a note's ancestors. */
  linkedNotesMax: 200,
  searchHitsDefault: 10,
  searchHitsMax: 100,
  searchCharsMax: 2_000,
  /** The distinct words of a search that count. */
  searchTermsMax: 64,
  termCharsMax: 64,
  snippetCharsMax: 240,
  /** Behind so many entries a timeline is a series of readings, whose numbers are not indexed as words. */
  seriesEntriesMin: 32,
  /** How much of an item is embedded, and how long a search waits for the service. */
  embeddedCharsMax: 4_000,
  embeddingWaitMsMax: 2_000,
  recallNotesMax: 5,
  recallSnippetCharsMax: 1_000,
  recallEventsMax: 10,
  recallSlotsMax: 50,
  recallPredicatesMax: 30,
  recallCharsDefault: 1_000_000,

  // Policies.
  policyBytesMax: 32 * KiB,
  /** How deep a condition may nest, where each `&&` or `||` of a chain is a level. Cedar overflows at about 300. */
  policyLevelsMax: 100,
  /** How far the search for what one write displaces may go, before the write is refused. */
  displacedStretchesMax: 5_000,
  displacedMsMax: 500,
  /** How long a ledger goes on judging writes before it commits them and lets other work run. */
  judgingMsMax: 50,

  // Cognets.
  tickMsMax: 1_000,
  sessionEndMsMax: 1_500,
  sandboxBytesMax: 1024 * MiB,
  /** A cognet gets another sandbox on a host for every so many instances, until it has the most that it may. */
  instancesPerSandbox: 15_000,
  sandboxesPerCognetMax: 16,
  /** Events that one cognet keeps in memory on one shard. The rest wait in the journal. */
  mailBytesMax: 8 * MiB,
  /** What the ticks of one cognet on one shard may hold while they wait for answers. */
  waitingBytesMax: 32 * MiB,
  /** How far an instance may fall behind before its body's publishers are refused. */
  lagItemsMax: 100_000,
  lagBytesMax: 64 * MiB,
  /** How long a tick in progress may hold a deploy up, and how long an undeploy waits in all. */
  deployGraceMs: 1_000,
  undeployMsMax: 1_500,
  /** How far back a cognet's history of deploys goes. */
  deployChangesKeptMax: 200,
  runItemsMax: 2_000,
  idleInstanceMs: 300_000,
  unloadEveryMs: 30_000,
  /** Loaded instances of one cognet on one shard, beyond which the least used without timers are unloaded early. */
  loadedInstancesMax: 20_000,
  /** A live reading that arrives later than this after it was sensed has outdated what its instances did meanwhile. */
  timelyReadingMsMax: 60_000,
  /** How long a rerun waits for an instance to handle the letters that it has. */
  catchUpMsMax: 30_000,
  /** How many readings one correction may bring. */
  replacedReadingsMax: 100_000,
  /** What a live instance did this long after a change or a message, a rerun takes for done at once. */
  liveHearingMsMax: 2_000,
  /** How much of its session's log an instance that reads it keeps through a recomputation. */
  carriedLogBytesMax: 16 * 2 ** 20,
  /** How far ahead of its arrival a live reading may be dated and still move the body's clock. */
  futureReadingMsMax: 60_000,
  /** How far a recorded reading that is dated in the future may move the body's clock at once: ten years. */
  recordedLeapMsMax: 3_653 * 86_400_000,
  /** What one instance may watch, when it begins to. */
  watchesPerCognetMax: 100,
  watchedTimelinesMax: 25_000,
  watchedBytesMax: 32 * MiB,
  /** Ticks that may wake one another in a row, by changes and messages. */
  hopsMax: 64,
  /** The controls of one body that are watched for conflicts. */
  commandedControlsMax: 1_000,
  /** A cognet that answers the news of a drop with a command doesn't hear of that one, if it is dropped within this time. */
  dropRetryMsMin: 10_000,
  timersPerInstanceMax: 1_000,
  /** Timer ticks between two readings, after which the rest of the gap is skipped. */
  timerTicksPerGapMax: 1_000,
  /** Stimuli handed at once to a system that has fallen behind. */
  backlogItemsMax: 10_000,
  callsPerTickMax: 1_000,
  pendingCallsPerInstanceMax: 64,
  telemetryPerTickMax: 100,
  telemetryBytesMax: 8 * KiB,
  /** Calls of `kernel.run` in progress on one host, and how much of what each prints is kept. */
  codeRunsAtOnceMax: 8,
  codeStdoutCharsMax: 64 * KiB,
} as const;
