import {call, stream} from './api.js';
import {badge, button, card, choice, dialog, el, faint, field, fill, form, json, number, table, time, values} from './dom.js';

const SHOWN = 100;

async function journey(hit) {
  if (!hit.event) return dialog('A record that is no event', json(hit.record));
  const {subscriptions} = await call('/api/events/explain', {query: {id: hit.event.id, origin: hit.origin, since: hit.storedAt}});
  dialog(`${hit.event.type} ${hit.event.id}`, faint(`Stored ${time(hit.storedAt)} as ${hit.origin}`),
    table(subscriptions, {
      Subscription: step => step.subscription,
      Outcome: step => badge(step.outcome),
      Attempts: step => step.attempts,
      Why: step => step.reason,
    }, 'Its namespace has no subscription.'), json(hit.event));
}

const rows = (hits, ifEmpty) => table(hits, {
  Stored: hit => time(hit.storedAt),
  Type: hit => hit.event?.type ?? 'no event',
  Id: hit => hit.event?.id,
  Source: hit => hit.event?.source,
  Subject: hit => hit.event?.subject,
  Actions: hit => button('Journey', () => journey(hit), `Journey of ${hit.origin}`),
}, ifEmpty);

export default function events(main, left) {
  const results = card();
  let work = new AbortController();
  left.addEventListener('abort', () => work.abort());

  function begin() {
    work.abort();
    work = new AbortController();
    return {query: values(search), signal: work.signal};
  }

  async function find() {
    const {items, read, more, nearest} = await call('/api/events', begin());
    fill(results, rows(items.reverse(), `No match among the ${number(read)} records read.`),
      more && faint('These are the newest. There may be more.'),
      nearest.length > 0 && [el('h2', {}, 'The nearest'), rows(nearest)]);
  }

  async function tail() {
    const hits = [];
    let due = false;
    await stream('/api/events/tail', begin(), line => {
      if (line.origin && hits.unshift(line) > SHOWN) hits.pop();
      if (due) return;
      due = true;
      const {signal} = work;
      setTimeout(() => {
        due = false;
        if (!signal.aborted) fill(results, el('h2', {}, 'Live, until the next search'), rows(hits, 'Waiting for events.'));
      }, 200);
    });
  }

  async function browse() {
    const options = begin();
    const {items} = await call('/api/events/groups', options);
    const narrow = value => {
      search.elements[options.query.by].value = value;
      return find();
    };
    fill(results, table(items, {
      Value: group => group.value,
      Events: group => number(group.count),
      Latest: group => time(group.last),
      Actions: group => button('Show', () => narrow(group.value), `Show ${group.value}`),
    }, 'No event has that attribute.'));
  }

  const search = form('Search', find, [
    field('Since', 'since', '15m'), field('Type', 'type', '', 'order.*'), field('Id', 'id'), field('Source', 'source'),
    field('Subject', 'subject'), field('Correlation', 'correlation'), field('Causation', 'causation'),
    field('jq condition', 'jq', '', '.data.total > 100'),
    choice('Browse by', 'by', ['type', 'source', 'subject', 'correlation', 'causation']),
  ], button('Browse', browse), button('Live tail', tail));
  main.append(card(null, search), results);
  return find();
}
