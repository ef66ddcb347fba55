import {call, poll, stream} from './api.js';
import {actions, badge, button, card, dialog, faint, field, fill, form, json, notify, number, table, time, values} from './dom.js';

const PATH = '/api/dead-letters';
const describeCounts = counts => Object.entries(counts)
  .filter(([name, count]) => typeof count === 'number' && (count > 0 || name === 'matched'))
  .map(([name, count]) => `${count} ${name}`).join(', ');

export default function deadLetters(main, signal) {
  const list = card();
  const running = card();

  async function repair(query) {
    const counts = await stream(`${PATH}/repair`, {method: 'POST', query: {...query, keepRunning: true}}, progress => notify(describeCounts(progress)));
    notify([describeCounts(counts), counts.whyHeld, counts.incomplete && `the scan was incomplete: ${counts.incomplete}`].filter(Boolean).join('; '));
    await refresh();
  }

  async function show({id}) {
    const {event, record, detail, excerpt, origin} = await call(`${PATH}/${encodeURIComponent(id)}`);
    dialog(`Dead letter of ${origin}`, faint(detail), excerpt && faint(`The subscriber said: ${excerpt}`), json(event ?? record));
  }

  async function showRunning() {
    const items = (await call('/api/repairs', {signal})).items.filter(job => job.state === 'running');
    running.hidden = items.length === 0;
    fill(running, table(items, {
      'Repair running since': job => time(job.started),
      Selection: job => job.selection,
      Progress: describeCounts,
      Actions: job => job.reason ? faint('Stopping') : button('Cancel', () => call(`/api/repairs/${job.id}/cancel`, {method: 'POST'}), `Cancel ${job.id}`),
    }, ''));
  }

  async function totals() {
    const {items, incomplete} = await call(`${PATH}/totals`, {query: values(selection), signal});
    dialog('Dead letters by subscription and reason', table(items, {
      Subscription: total => total.subscription,
      Reason: total => badge(total.reason),
      Count: total => number(total.count),
      Oldest: total => time(total.oldest),
    }, 'None was found.'), incomplete && faint(`The scan was incomplete: ${incomplete}`));
  }

  async function refresh(query = values(selection)) {
    const {items, more, next, incomplete} = await call(PATH, {query, signal});
    fill(list, table(items, {
      Time: deadLetter => time(deadLetter.time),
      Subscription: deadLetter => deadLetter.subscription,
      Event: deadLetter => deadLetter.eventId && `${deadLetter.type} ${deadLetter.eventId}`,
      Reason: deadLetter => badge(deadLetter.reason),
      Attempts: deadLetter => deadLetter.attempts,
      Why: deadLetter => deadLetter.detail,
      Actions: deadLetter => actions(
        button('Show', () => show(deadLetter), `Show ${deadLetter.id}`),
        deadLetter.claimed ? faint('Claimed by a repair or purge') : deadLetter.subscription && button('Repair', () => repair({id: deadLetter.id}), `Repair ${deadLetter.id}`)),
    }, incomplete ? 'It is unknown whether there are dead letters.' : 'No dead letters.'),
    more && button(next ? 'Next page' : 'Page through all in order', () => refresh({...query, cursor: next ?? 'start'})),
    incomplete && faint(`The scan was incomplete: ${incomplete}`));
  }

  const selection = form('List', refresh, [field('Subscription', 'subscription'), field('Reason', 'reason'), field('Type', 'type'),
    field('Since', 'since'), field('Until', 'until'), field('Text in the data', 'text'), field('jq condition', 'jq')],
    button('Totals', totals),
    button('Dry run', () => repair({...values(selection), dryRun: true})),
    button('Repair all these', () => repair(values(selection))));
  main.append(card(null, selection), running, list);
  running.hidden = true;
  return Promise.all([refresh(), poll(showRunning, signal)]);
}
