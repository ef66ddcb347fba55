# The JSON Schemas of the API's requests and responses. ApiSchemas adds those for each kind of resource.
#
# An object lists every member that Serai sends, and OpenApiTest fails for a member that is not listed. The schemas do not forbid other
# members, so that a client's validation survives the addition of one. An object that can hold any member says so with
# additionalProperties.

# Shared values

Time: {type: string, format: date-time}

Count: {type: integer, minimum: 0}

Origin:
  description: Where a record lies, as ENGINE:PARTITION:POSITION for a record in an engine.
  type: string

JsonSchema:
  description: A JSON Schema.
  type: [object, boolean]
  additionalProperties: true

Outcome:
  enum: [retrying, delivered, dead-lettered, skipped, repeated, halted]

# Errors

ShortProblem:
  description: The status that a failure stands for, and its cause.
  type: object
  required: [status, detail]
  properties:
    status: {type: integer, minimum: 400, maximum: 599}
    detail: {type: string}
    errors:
      description: Each way in which the event's data violates its schema.
      type: array
      items:
        type: object
        required: [pointer, detail]
        properties:
          pointer: {type: string, description: The place in the data.}
          detail: {type: string}

Problem:
  description: >-
    RFC 9457 problem details. If a batch with atomic=false has stored no event, the problem also has the members of a BatchReport.
  allOf:
    - $ref: '#/components/schemas/ShortProblem'
  required: [type, title]
  properties:
    type: {type: string, format: uri-reference}
    title: {type: string}
    stored: {const: 0}
    failed: {$ref: '#/components/schemas/Count'}
    results: {$ref: '#/components/schemas/BatchResults'}

ProblemLine:
  description: The last line of a JSON Lines response that has failed after its status was sent.
  type: object
  required: [problem]
  properties:
    problem: {$ref: '#/components/schemas/ShortProblem'}

# Events and publishing

CloudEvent:
  description: An event in the JSON format of CloudEvents. Any further member is an extension attribute.
  type: object
  required: [specversion, id, source, type]
  properties:
    specversion: {type: string}
    id: {type: string}
    source: {type: string}
    type: {type: string}
    subject: {type: [string, 'null']}
    time: {type: [string, 'null']}
    datacontenttype: {type: [string, 'null']}
    dataschema: {type: [string, 'null']}
    data: true
    data_base64: {type: [string, 'null'], contentEncoding: base64}
  additionalProperties: true

CloudEventBatch:
  type: array
  items: {$ref: '#/components/schemas/CloudEvent'}

NativeEnvelope:
  description: The envelope of a Go service, which Serai turns into an event whose type is the topic.
  type: object
  required: [topic]
  properties:
    topic: {type: string}
    payload: true
    metadata: {type: [object, 'null'], additionalProperties: true}
    createdAt: {type: [string, 'null']}

BinaryModeData:
  description: The data of one event in binary mode, in any media type. The event's attributes are the request's ce-* headers.
  additionalProperties: true

PublishedJson:
  description: Without a CloudEvents media type, Serai recognises the form of the body from its headers and its content.
  anyOf:
    - $ref: '#/components/schemas/CloudEvent'
    - $ref: '#/components/schemas/CloudEventBatch'
    - $ref: '#/components/schemas/NativeEnvelope'
    - $ref: '#/components/schemas/BinaryModeData'

BatchResults:
  description: The result of each event, in the order of the batch.
  type: array
  items:
    oneOf:
      - type: object
        required: [status]
        properties:
          status: {const: 202}
      - $ref: '#/components/schemas/ShortProblem'

BatchReport:
  type: object
  required: [stored, failed, results]
  properties:
    stored: {$ref: '#/components/schemas/Count'}
    failed: {$ref: '#/components/schemas/Count'}
    results: {$ref: '#/components/schemas/BatchResults'}

DispatchRequest:
  type: object
  required: [topic, payload]
  properties:
    topic: {type: string, minLength: 1, maxLength: 256, description: A type that an EventType declares.}
    payload: {type: object, additionalProperties: true, description: 'At most 65,536 bytes as canonical JSON.'}
    idempotencyKey: {type: [string, 'null'], minLength: 1, maxLength: 256, description: Generated if it is missing.}
  additionalProperties: false

DispatchReceipt:
  type: object
  required: [topic, source, idempotencyKey, status]
  properties:
    topic: {type: string}
    source: {type: string}
    idempotencyKey: {type: string}
    status: {enum: [enqueued, delivered_inline]}

# Searching

RawRecord:
  description: A record that cannot be decoded as an event. Bytes that are not text are in the member that ends in _base64.
  type: object
  required: [headers]
  properties:
    headers:
      type: array
      items:
        type: object
        required: [name]
        properties:
          name: {type: string}
          value: {type: [string, 'null']}
          value_base64: {type: string, contentEncoding: base64}
    key: {type: [string, 'null']}
    key_base64: {type: string, contentEncoding: base64}
    value: {type: [string, 'null']}
    value_base64: {type: string, contentEncoding: base64}

EventOrRecord:
  type: object
  oneOf:
    - required: [event]
    - required: [record]
  properties:
    event: {$ref: '#/components/schemas/CloudEvent'}
    record: {$ref: '#/components/schemas/RawRecord'}

SearchHit:
  allOf:
    - $ref: '#/components/schemas/EventOrRecord'
  required: [origin, storedAt]
  properties:
    origin: {$ref: '#/components/schemas/Origin'}
    storedAt: {$ref: '#/components/schemas/Time'}
    key: {type: string, description: The record's key.}

SearchCoverage:
  description: What a search has read.
  type: object
  required: [summary, since, until, end, engines]
  properties:
    summary: {type: string, description: 'The same in sentences, with how to search further.'}
    since: {$ref: '#/components/schemas/Time'}
    until: {type: [string, 'null'], format: date-time, description: Null for the end of the log.}
    end:
      description: Whether the whole range was read, the limit of matches was reached, or the search was cancelled or ran out of time.
      enum: [complete, limit, interrupted]
    engines:
      type: array
      items:
        type: object
        required: [name, partitions, producerTimes]
        properties:
          name: {type: string}
          partitions: {$ref: '#/components/schemas/Count'}
          producerTimes: {type: boolean, description: Whether a record's time may be one that its producer has chosen.}

ConditionFailures:
  description: The records that may or may not match, because a condition failed on them. Missing if there are none.
  type: object
  required: [count, summary, samples]
  properties:
    count: {$ref: '#/components/schemas/Count'}
    summary: {type: string}
    samples:
      type: array
      items:
        type: object
        required: [origin, message]
        properties:
          origin: {$ref: '#/components/schemas/Origin'}
          message: {type: string}

SearchResult:
  type: object
  required: [read, more, next, searched, items, nearest]
  properties:
    next: {type: [string, 'null'], description: The cursor for the next older matches. Null on the last page.}
    searched: {$ref: '#/components/schemas/SearchCoverage'}
    failures: {$ref: '#/components/schemas/ConditionFailures'}
    read: {$ref: '#/components/schemas/Count', description: How many records were tested.}
    more: {type: boolean, description: Whether the time window may hold more matches.}
    items:
      type: array
      items: {$ref: '#/components/schemas/SearchHit'}
    nearest:
      description: If nothing matched, the records that met the most conditions.
      type: array
      items:
        allOf:
          - $ref: '#/components/schemas/SearchHit'
        required: [unmet]
        properties:
          unmet: {type: string, description: The conditions that the record failed.}

TailLine:
  oneOf:
    - $ref: '#/components/schemas/SearchHit'
    - {type: object, maxProperties: 0, description: A heartbeat. The first line is always one.}
    - type: object
      description: The failures so far. It comes at most every ten seconds.
      required: [failures]
      properties:
        failures: {$ref: '#/components/schemas/ConditionFailures'}
    - $ref: '#/components/schemas/ProblemLine'

EventGroupList:
  type: object
  required: [more, items]
  properties:
    more: {type: boolean, description: Whether events may have been left uncounted.}
    searched: {$ref: '#/components/schemas/SearchCoverage'}
    failures: {$ref: '#/components/schemas/ConditionFailures'}
    items:
      type: array
      items:
        type: object
        required: [value, count, last]
        properties:
          value: {type: string}
          count: {$ref: '#/components/schemas/Count'}
          last: {$ref: '#/components/schemas/Time', description: When the newest event of the group was stored.}
          schema: {$ref: '#/components/schemas/JsonSchema', description: 'For a type, the schema of a recent event''s data.'}

EventTypeSummaryList:
  type: object
  required: [more, items]
  properties:
    more: {type: boolean, description: Whether events may have been left uncounted.}
    searched: {$ref: '#/components/schemas/SearchCoverage'}
    failures: {$ref: '#/components/schemas/ConditionFailures'}
    items:
      type: array
      items:
        type: object
        required: [type, count, declared]
        properties:
          type: {type: string}
          count: {$ref: '#/components/schemas/Count'}
          last: {$ref: '#/components/schemas/Time', description: When the newest event of the type was stored.}
          declared: {type: boolean, description: Whether an EventType declares the type.}
          description: {type: [string, 'null']}
          schema: {$ref: '#/components/schemas/JsonSchema', description: 'The declared schema, or else that of a recent event''s data.'}

EventExplanation:
  description: If the event was not found, the explanation has searched and the outcomes from the event's run records.
  type: object
  required: [subscriptions]
  properties:
    searched: {$ref: '#/components/schemas/SearchCoverage'}
    origin: {$ref: '#/components/schemas/Origin'}
    storedAt: {$ref: '#/components/schemas/Time'}
    key: {type: string, description: The record's key.}
    event: {$ref: '#/components/schemas/CloudEvent'}
    subscriptions:
      type: array
      items:
        type: object
        required: [subscription, outcome, reason]
        properties:
          subscription: {type: string}
          outcome:
            anyOf:
              - $ref: '#/components/schemas/Outcome'
              - enum: [waiting, filtered-out, before-start, unknown, inactive]
          reason: {type: string}
          attempts: {$ref: '#/components/schemas/Count', description: From the run record.}
          time: {$ref: '#/components/schemas/Time', description: From the run record.}

RunRecordList:
  type: object
  required: [items]
  properties:
    items:
      type: array
      items:
        description: The record of a skipped backlog has an empty eventId, source and type.
        type: object
        required: [subscription, eventId, source, type, origin, outcome, detail, attempts, started, ended]
        properties:
          subscription: {type: string}
          eventId: {type: string}
          source: {type: string}
          type: {type: string}
          origin: {$ref: '#/components/schemas/Origin'}
          outcome: {$ref: '#/components/schemas/Outcome'}
          detail: {type: [string, 'null']}
          attempts: {$ref: '#/components/schemas/Count'}
          started: {$ref: '#/components/schemas/Time'}
          ended: {$ref: '#/components/schemas/Time'}

FilterTest:
  type: object
  required: [filter, event]
  properties:
    filter:
      description: The fields types, partition, filter and filters of a subscription, as an object or as YAML text.
      type: [object, string]
      additionalProperties: true
    event:
      anyOf:
        - $ref: '#/components/schemas/CloudEvent'
        - $ref: '#/components/schemas/NativeEnvelope'

FilterTestResult:
  type: object
  required: [matches, reason]
  properties:
    matches: {type: boolean}
    reason: {type: [string, 'null'], description: Why the filter does not match.}

# Dead letters

DeadLetterSummary:
  type: object
  required: [id, time, subscription, reason, detail, attempts, status, excerpt, origin, claimed]
  properties:
    id: {type: string}
    time: {$ref: '#/components/schemas/Time'}
    subscription: {type: [string, 'null'], description: Null if the failure concerns no single subscription.}
    reason:
      enum:
        - malformed
        - refused
        - hop-limit
        - rejected
        - retries-exhausted
        - filter-failed
        - mutation-failed
        - idempotency-conflict
        - route-failed
        - unknown
    detail: {type: string}
    attempts: {$ref: '#/components/schemas/Count'}
    status: {type: [integer, 'null'], description: The subscriber's last HTTP status.}
    excerpt: {type: [string, 'null'], description: The start of the subscriber's last response.}
    origin: {$ref: '#/components/schemas/Origin'}
    claimed: {type: boolean, description: Whether a repair or purge is working on the dead letter.}
    eventId: {type: string, description: Missing if the body cannot be decoded as an event.}
    type: {type: string, description: Missing if the body cannot be decoded as an event.}

DeadLetter:
  allOf:
    - $ref: '#/components/schemas/DeadLetterSummary'
    - $ref: '#/components/schemas/EventOrRecord'

DeadLetterList:
  type: object
  required: [more, next, incomplete, items]
  properties:
    next: {type: [string, 'null'], description: 'The cursor for the next page. If it is null although there are more, list with the cursor start.'}
    more: {type: boolean, description: Whether more dead letters matched than the limit allows.}
    incomplete: {type: [string, 'null'], description: Why the scan may have missed dead letters.}
    oldestSeconds: {type: integer, description: The age of the first item.}
    items:
      type: array
      items: {$ref: '#/components/schemas/DeadLetterSummary'}

DeadLetterTotals:
  type: object
  required: [total, incomplete, items]
  properties:
    total: {$ref: '#/components/schemas/Count'}
    incomplete: {type: [string, 'null'], description: Why the counts may be too low.}
    items:
      type: array
      items:
        type: object
        required: [subscription, reason, count, oldest, newest]
        properties:
          subscription: {type: [string, 'null']}
          reason: {type: string, description: As in a dead letter.}
          count: {$ref: '#/components/schemas/Count'}
          oldest: {$ref: '#/components/schemas/Time'}
          newest: {$ref: '#/components/schemas/Time'}

ScanProgress:
  description: A scan has done, claimed and incomplete only once it has ended without an error.
  type: object
  required: [scanned, matched]
  dependentRequired:
    done: [claimed, incomplete]
  properties:
    scanned: {$ref: '#/components/schemas/Count', description: Read from the queue.}
    matched: {$ref: '#/components/schemas/Count', description: 'Selected, and not claimed by another repair or purge.'}
    claimed: {$ref: '#/components/schemas/Count', description: Left to another repair or purge.}
    done: {const: true}
    incomplete: {type: [string, 'null'], description: Why dead letters may have been missed or left.}

Repair:
  allOf:
    - $ref: '#/components/schemas/ScanProgress'
  required: [id, state, reason, startedBy, selection, dryRun, started, ended, repaired, failed, held, filtered, unmatched, discarded]
  properties:
    id: {type: string, description: Only the instance that runs the repair knows it.}
    state: {enum: [running, completed, cancelled, failed]}
    reason: {type: [string, 'null'], description: 'Why the repair has failed, was cancelled, or is about to stop.'}
    startedBy: {type: string}
    selection: {type: string, description: The selection in words.}
    dryRun: {type: boolean}
    started: {$ref: '#/components/schemas/Time'}
    ended: {type: [string, 'null'], format: date-time}
    repaired: {$ref: '#/components/schemas/Count', description: 'Delivered, and so deleted.'}
    failed: {$ref: '#/components/schemas/Count', description: Replaced by a new dead letter.}
    held: {$ref: '#/components/schemas/Count', description: Left in the queue as they were.}
    filtered: {$ref: '#/components/schemas/Count', description: Deleted because the subscription skipped the event.}
    unmatched: {$ref: '#/components/schemas/Count', description: 'Not selected, or without an event or a subscription.'}
    discarded: {$ref: '#/components/schemas/Count', description: 'Unmatched, and deleted on request.'}
    whyHeld: {type: [string, 'null'], description: 'At the end, the reason for the last dead letter that was held.'}

RepairList:
  type: object
  required: [items]
  properties:
    items:
      type: array
      items: {$ref: '#/components/schemas/Repair'}

RepairLine:
  oneOf:
    - $ref: '#/components/schemas/Repair'
    - $ref: '#/components/schemas/ProblemLine'

PurgeLine:
  oneOf:
    - allOf:
        - $ref: '#/components/schemas/ScanProgress'
      required: [deleted]
      properties:
        deleted: {$ref: '#/components/schemas/Count'}
    - $ref: '#/components/schemas/ProblemLine'

# Resources

ApiVersion:
  enum: [serai.dev/v1, cloud-streams.io/v1]

StringMap:
  type: object
  additionalProperties: {type: [string, 'null']}

WrittenSpec:
  description: >-
    A spec as it was written, which can have placeholders and any spelling that Serai accepts. A secret shows as ***. The fields of each
    kind are in docs/reference.md.
  type: object
  additionalProperties: true

Resource:
  type: object
  required: [apiVersion, kind, metadata, spec]
  properties:
    apiVersion: {$ref: '#/components/schemas/ApiVersion'}
    metadata:
      description: A generated Schema has only a name and a namespace.
      type: object
      required: [name, namespace]
      properties:
        name: {type: string}
        namespace: {type: string}
        generation: {type: integer}
        resourceVersion: {type: string}
        creationTimestamp: {type: string}
        labels: {$ref: '#/components/schemas/StringMap'}
        annotations: {$ref: '#/components/schemas/StringMap'}
    spec: {$ref: '#/components/schemas/WrittenSpec'}

ResourceInput:
  description: A resource from a response can be sent back as it is. A secret that is still *** keeps its stored value.
  type: object
  required: [metadata, spec]
  properties:
    apiVersion: {$ref: '#/components/schemas/ApiVersion'}
    metadata:
      type: object
      properties:
        name: {type: string, description: Required unless the path has the name.}
        namespace: {type: string, description: Must be the namespace of the request.}
        resourceVersion: {type: string, description: The write is refused with 409 if the resource has another version.}
        labels: {$ref: '#/components/schemas/StringMap'}
        annotations: {$ref: '#/components/schemas/StringMap'}
        generation: {type: integer, description: Ignored.}
        creationTimestamp: {type: string, description: Ignored.}
    status: {type: object, additionalProperties: true, description: Ignored.}

MergePatch:
  description: A JSON merge patch (RFC 7396) of the resource, in which null removes a member.
  type: object
  additionalProperties: true

ConflictStatus:
  type: object
  properties:
    conflict: {type: string, description: Why an applied resource does not run.}

HealthStatus:
  description: The health of an Engine, a Feed or the DeadLetterQueue, as the instance that answers sees it.
  allOf:
    - $ref: '#/components/schemas/ConflictStatus'
  properties:
    state: {enum: [unknown, available, standby, degraded, full, unavailable]}
    since: {$ref: '#/components/schemas/Time', description: When the instance first saw the state.}
    reason: {type: string, description: Why the state is not available.}

FeedStatus:
  allOf:
    - $ref: '#/components/schemas/HealthStatus'

EngineStatus:
  allOf:
    - $ref: '#/components/schemas/HealthStatus'
  properties:
    faults:
      type: array
      description: Missing while the engine does not answer.
      items:
        type: object
        required: [type, detail]
        properties:
          type: {enum: ['urn:serai:fault:events-lost', 'urn:serai:fault:weak-replication']}
          detail: {type: string}
          time: {$ref: '#/components/schemas/Time'}

DeadLetterQueueStatus:
  allOf:
    - $ref: '#/components/schemas/HealthStatus'
  properties:
    renewal: {enum: [unknown, ok, failing], description: Whether this instance stores dead letters again before SQS deletes them.}
    renewalFailure: {type: string, description: Why the renewal is failing.}
    lastCompleteCheckAt: {$ref: '#/components/schemas/Time'}

GatewayStatus:
  allOf:
    - $ref: '#/components/schemas/ConflictStatus'
  required: [observedGeneration]
  properties:
    observedGeneration: {type: integer}
    healthStatus: {enum: [healthy, unhealthy], description: Missing until a health check has ended.}
    lastHealthCheckAt: {$ref: '#/components/schemas/Time'}

BrokerStatus:
  allOf:
    - $ref: '#/components/schemas/GatewayStatus'
  required: [stream]
  properties:
    stream:
      $ref: '#/components/schemas/StreamStatus'
      description: The position of the Broker's slowest subscription, with the first fault of any. Empty if the Broker selects none.

SubscriptionStatus:
  allOf:
    - $ref: '#/components/schemas/ConflictStatus'
  required: [phase]
  properties:
    phase: {enum: [active, inactive]}
    observedGeneration: {type: integer, description: The generation that every engine has registered.}
    state: {$ref: '#/components/schemas/SubscriptionState', description: The most serious state on any instance that owns partitions.}
    since: {$ref: '#/components/schemas/Time', description: When the state began.}
    reason: {type: string}
    lastError: {$ref: '#/components/schemas/LastError'}
    instances:
      type: array
      items:
        type: object
        required: [name, state, since]
        properties:
          name: {type: string}
          partitions: {$ref: '#/components/schemas/Count', description: How many partitions the instance owns. Missing if it has stopped reporting.}
          state: {$ref: '#/components/schemas/SubscriptionState'}
          since: {$ref: '#/components/schemas/Time'}
          reason: {type: string}
          lastError: {$ref: '#/components/schemas/LastError'}
    stream: {$ref: '#/components/schemas/StreamStatus'}
    counts:
      description: The number of events by outcome, on this instance since it started.
      type: object
      propertyNames: {$ref: '#/components/schemas/Outcome'}
      additionalProperties: {$ref: '#/components/schemas/Count'}
    abandoned: {$ref: '#/components/schemas/AbandonedBacklogs'}

SubscriptionState:
  enum: [halted, paused, circuit-open, blocked, failing, waiting, unknown, delivering]

LastError:
  description: The latest failed attempt since the start, whatever the state is now.
  type: object
  required: [detail, time]
  properties:
    detail: {type: string}
    time: {$ref: '#/components/schemas/Time'}

StreamStatus:
  type: object
  properties:
    ackedOffset: {type: integer, description: Only for a log that has one partition and counts its records.}
    lag: {$ref: '#/components/schemas/Count', description: 'The records that are not passed, matching or not. Missing unless it is known for every partition.'}
    lagSeconds: {$ref: '#/components/schemas/Count', description: The age of the oldest unsettled record. Missing unless it is known for every partition.}
    partitions:
      type: array
      items:
        type: object
        required: [engine, partition, position]
        properties:
          engine: {type: string}
          partition: {type: string}
          position: {type: string, description: The first position that is not settled.}
          lag: {$ref: '#/components/schemas/Count', description: Missing if it is not known.}
          lagSeconds: {$ref: '#/components/schemas/Count', description: Missing if it is not known.}
    fault:
      description: Why the subscription has halted or has lost events, as problem details.
      type: object
      required: [type, title, status, detail, instance, eventId, eventType, time]
      properties:
        type: {type: string, format: uri}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        instance: {$ref: '#/components/schemas/Origin'}
        eventId: {type: [string, 'null']}
        eventType: {type: [string, 'null']}
        time: {$ref: '#/components/schemas/Time'}

AbandonedBacklogs:
  description: The backlogs that removed subscriptions of the namespace have left.
  type: array
  items:
    type: object
    required: [name, engine, records]
    properties:
      name: {type: string}
      engine: {type: string}
      records: {type: [integer, 'null'], description: Null if the records were not counted.}

CommandResult:
  description: A moved position has records, exact and partitions. A skipped event has origin and eventId.
  type: object
  required: [message]
  properties:
    message: {type: string}
    records: {$ref: '#/components/schemas/Count'}
    exact: {type: boolean, description: Whether records is the exact number.}
    partitions:
      type: array
      items:
        type: object
        required: [engine, partition, from, to, records]
        properties:
          engine: {type: string}
          partition: {type: string}
          from: {type: string}
          to: {type: string}
          records: {$ref: '#/components/schemas/Count'}
    origin: {$ref: '#/components/schemas/Origin'}
    eventId: {type: [string, 'null']}

SubscriptionCommandResponse:
  allOf:
    - $ref: '#/components/schemas/Subscription'
  properties:
    result: {$ref: '#/components/schemas/CommandResult', description: Only for a skip or a rewind.}

Deletion:
  type: object
  required: [deleted]
  properties:
    deleted: {type: string, description: The name of the resource.}
    result: {$ref: '#/components/schemas/CommandResult', description: 'For a Subscription, the backlog that was dropped.'}

# Other responses

PrometheusText:
  description: Metrics in Prometheus's text format, version 0.0.4.
  type: string

OpenApiDocument:
  description: An OpenAPI 3.1 document.
  type: object
  required: [openapi, info, paths]
  additionalProperties: true
