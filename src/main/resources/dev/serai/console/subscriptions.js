import {call, poll, SUBSCRIPTIONS} from './api.js';
import {actions, badge, button, card, dialog, faint, field, fill, form, guarded, json, notify, number, table, time} from './dom.js';

export default function subscriptions(main, signal) {
  const list = card();
  main.append(list);

  async function sendCommand(name, verb, query) {
    const {result} = await call(`${SUBSCRIPTIONS}/${name}/${verb}`, {method: 'POST', query});
    notify(`${name}: ${result?.message ?? `${verb} done`}`);
    await refresh();
  }

  function rewind(name) {
    const box = dialog(`Rewind ${name}`, faint('Its subscriber gets every matching event from then on again.'),
      form('Rewind', async query => {
        await sendCommand(name, 'rewind', query);
        box.close();
      }, [field('A time, or how far back', 'since', '1h')]));
  }

  function controls(item) {
    const {metadata: {name}, status} = item;
    const stopped = status.state === 'paused' || status.stream?.fault;
    return actions(
      status.state && button(stopped ? 'Resume' : 'Pause', () => sendCommand(name, stopped ? 'resume' : 'pause'), `Pause or resume ${name}`),
      status.state === 'halted' && button('Skip', () => sendCommand(name, 'skip', {event: status.stream.fault.instance}), `Skip the failed event of ${name}`),
      status.state && button('Rewind', () => rewind(name), `Rewind ${name}`),
      button('Details', () => dialog(name, json(item)), `Details of ${name}`));
  }

  async function refresh() {
    const {items, abandoned = []} = await call(SUBSCRIPTIONS, {signal});
    if (document.querySelector('dialog').open) return;
    fill(list, table(items, {
      Name: item => item.metadata.name,
      State: ({status}) => badge(status.state ?? status.phase),
      Since: ({status}) => time(status.since),
      Behind: ({status}) => number(status.stream?.lag),
      'Seconds behind': ({status}) => number(status.stream?.lagSeconds),
      Delivered: ({status}) => number(status.counts?.delivered),
      Subscriber: item => item.spec.subscriber?.uri,
      Why: ({status}) => status.reason ?? status.stream?.fault?.detail,
      Actions: controls,
    }, 'There are no subscriptions.'), ...abandoned.map(({name, engine, records}) =>
      faint(`The removed subscription ${name} has left ${records === null ? 'its backlog' : `${number(records)} records`} in the engine ${engine}.`)));
  }

  return poll(guarded(refresh), signal);
}
