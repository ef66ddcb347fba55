import {call, stream} from './api.js';
import {badge, button, card, choice, dialog, el, faint, field, fill, form, json, number, table, time, values} from './dom.js';

const MAX_TAIL_ROWS = 100;

/** Shows what has become of the event in each subscription. */
async function explain(hit) {
  if (!hit.event) return dialog('A record that is not an event', json(hit.record));
  const {subscriptions} = await call('/api/events/explain', {query: {id: hit.event.id, origin: hit.origin, since: hit.storedAt}});
  dialog(`${hit.event.type} ${hit.event.id}`, faint(`Stored ${time(hit.storedAt)} as ${hit.origin}`),
    table(subscriptions, {
      Subscription: entry => entry.subscription,
      Outcome: entry => badge(entry.outcome),
      Attempts: entry => entry.attempts,
      Why: entry => entry.reason,
    }, 'Its namespace has no subscription.'), json(hit.event));
}

const rows = (hits, ifEmpty) => table(hits, {
  Stored: hit => time(hit.storedAt),
  Type: hit => hit.event?.type ?? 'no event',
  Id: hit => hit.event?.id,
  Source: hit => hit.event?.source,
  Subject: hit => hit.event?.subject,
  Actions: hit => button('Journey', () => explain(hit), `Journey of ${hit.origin}`),
}, ifEmpty);

const warning = failures => failures && faint(`Warning: ${failures.summary}`);

export default function events(main, pageSignal) {
  const results = card();
  let requestAbort = new AbortController();
  pageSignal.addEventListener('abort', () => requestAbort.abort());

  /** Aborts the running request, and returns the options for the next one. */
  function nextRequest() {
    requestAbort.abort();
    requestAbort = new AbortController();
    return {query: values(search), signal: requestAbort.signal};
  }

  /** Shows the newest matches, or with a cursor the next older ones. */
  async function find(query = values(search)) {
    const {items, next, searched, failures, nearest} = await call('/api/events', {...nextRequest(), query});
    fill(results, warning(failures), rows(items.reverse(), `No match. ${searched.summary}`),
      next && button('Older matches', () => find({...query, cursor: next})),
      nearest.length > 0 && [el('h2', {}, 'The nearest'), rows(nearest)]);
  }

  async function tail() {
    const hits = [];
    let failures;
    let renderScheduled = false;
    await stream('/api/events/tail', nextRequest(), line => {
      if (line.origin && hits.unshift(line) > MAX_TAIL_ROWS) hits.pop();
      failures = line.failures ?? failures;
      if (renderScheduled) return;
      renderScheduled = true;
      const {signal} = requestAbort;
      setTimeout(() => {
        renderScheduled = false;
        if (!signal.aborted) fill(results, el('h2', {}, 'Live, until the next search'), warning(failures), rows(hits, 'Waiting for events.'));
      }, 200);
    });
  }

  async function browse() {
    const options = nextRequest();
    const {items, searched, failures} = await call('/api/events/groups', options);
    const narrow = value => {
      search.elements[options.query.by].value = value;
      return find();
    };
    fill(results, warning(failures), table(items, {
      Value: group => group.value,
      Events: group => number(group.count),
      Latest: group => time(group.last),
      Actions: group => button('Show', () => narrow(group.value), `Show ${group.value}`),
    }, `No matching event with that attribute was found. ${searched.summary}`));
  }

  const search = form('Search', find, [
    field('Since', 'since', '15m'), field('Until', 'until', '', 'now'), field('Text in the data', 'text'),
    field('Type', 'type', '', 'order.*'), field('Id', 'id'), field('Source', 'source'),
    field('Subject', 'subject'), field('Correlation', 'correlation'), field('Causation', 'causation'),
    field('jq condition', 'jq', '', '.data.total > 100'),
    choice('Browse by', 'by', ['type', 'source', 'subject', 'correlation', 'causation']),
  ], button('Browse', browse), button('Live tail', tail));
  main.append(card(null, search), results);
  return find();
}
