import {call, poll, SUBSCRIPTIONS} from './api.js';
import {badge, card, el, fill, guarded, number, table, time} from './dom.js';

const MAX_SAMPLES = 60;
const samples = [];

/** Draws the points since the last one that is unknown. */
function chart(title, all) {
  const points = all.slice(all.map(Number.isFinite).lastIndexOf(false) + 1);
  const top = Math.max(1, ...points);
  const span = Math.max(10, points.length - 1);
  const at = index => 100 - (points.length - 1 - index) * 100 / span;
  const line = points.map((value, index) => `${at(index)},${98 - value / top * 94}`).join(' ');
  const shape = (tag, attributes) => {
    const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
    Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
    return node;
  };
  const svg = shape('svg', {class: 'chart', viewBox: '0 0 100 100', preserveAspectRatio: 'none', role: 'img', 'aria-label': title});
  svg.append(shape('polygon', {points: `${at(0)},100 ${line} 100,100`}), shape('polyline', {points: line}));
  return card(title, svg, el('div', {className: 'axis'},
    [`${2 * span} s ago`, `peak ${number(Math.max(...points))}`, 'now'].map(text => el('span', {}, text))));
}

const figure = (title, value) => card(title, el('p', {className: 'figure'}, value));

export default function overview(main, signal) {
  const [figures, charts] = [el('div', {className: 'columns'}), el('div', {className: 'columns'})];
  const attention = card();
  main.append(figures, charts, attention);
  samples.length = 0;
  return poll(guarded(async () => {
    const {items} = await call(SUBSCRIPTIONS, {signal});
    const sum = of => items.reduce((total, {status}) => total + (of(status) ?? 0), 0);
    // One unknown lag makes the total unknown, which is NaN here. An inactive subscription has no stream.
    const lag = sum(status => status.stream ? status.stream.lag ?? NaN : 0);
    const now = {at: performance.now(), delivered: sum(status => status.counts?.delivered), lag};
    const before = samples.at(-1) ?? now;
    samples.push({...now, rate: Math.max(0, now.delivered - before.delivered) * 1000 / Math.max(1, now.at - before.at)});
    samples.splice(0, samples.length - MAX_SAMPLES);
    const unhealthy = items.filter(({status}) => status.state !== 'delivering' || status.stream.fault);

    fill(figures,
      figure('Delivered a second', number(samples.at(-1).rate)),
      figure('Records behind', number(now.lag)),
      figure('Subscriptions delivering', `${items.length - unhealthy.length} of ${items.length}`),
      figure('Dead-lettered since the start', number(sum(status => status.counts?.['dead-lettered']))));
    fill(charts,
      chart('Throughput of this instance, in deliveries a second', samples.map(sample => sample.rate)),
      chart('Lag, in records', samples.map(sample => sample.lag)));
    fill(attention, el('h2', {}, 'Needs attention'), table(unhealthy, {
      Subscription: item => item.metadata.name,
      State: ({status}) => badge(status.state ?? status.phase),
      Since: ({status}) => time(status.since),
      Behind: ({status}) => number(status.stream?.lag),
      'Seconds behind': ({status}) => number(status.stream?.lagSeconds),
      Why: ({status}) => status.reason ?? status.stream?.fault?.detail,
    }, 'Every subscription is delivering.'));
  }), signal);
}
