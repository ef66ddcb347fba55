import {el, fill, guarded} from './dom.js';
import events from './events.js';
import letters from './letters.js';
import overview from './overview.js';
import publish from './publish.js';
import subscriptions from './subscriptions.js';
import types from './types.js';

// A page fills the element that it is given, and stops its work when the signal says that it was left.
const PAGES = {
  overview: ['Overview', overview],
  subscriptions: ['Subscriptions', subscriptions],
  events: ['Events', events],
  letters: ['Dead letters', letters],
  types: ['Event types', types],
  publish: ['Try it', publish],
};

let visit = new AbortController();

function show() {
  visit.abort();
  visit = new AbortController();
  const name = Object.keys(PAGES).find(each => location.hash === `#${each}`) ?? 'overview';
  const [title, page] = PAGES[name];
  const main = document.querySelector('main');
  document.title = `${title} · Serai`;
  fill(document.querySelector('nav'), Object.entries(PAGES).map(([id, [text]]) =>
    el('a', {href: `#${id}`, ariaCurrent: id === name ? 'page' : null}, text)));
  fill(main, el('h1', {}, title));
  guarded(page)(main, visit.signal);
}

document.documentElement.dataset.theme = localStorage.theme ?? '';
document.getElementById('theme').onclick = () => {
  const dark = localStorage.theme ? localStorage.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  document.documentElement.dataset.theme = localStorage.theme = dark ? 'light' : 'dark';
};
addEventListener('hashchange', () => {
  show();
  document.querySelector('main').focus();
});
show();
