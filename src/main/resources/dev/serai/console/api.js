import {dialog, el, form} from './dom.js';

export const SUBSCRIPTIONS = '/api/resources/v1/subscriptions';

function askForToken() {
  if (document.querySelector('dialog[open] [name=token]')) return;
  dialog('This bus needs a token', form('Sign in', ({token}) => {
    sessionStorage.token = token.trim();
    location.reload();
  }, [el('label', {}, 'A Client’s token', el('input', {name: 'token', type: 'password', autofocus: true}))]));
}

async function request(path, {method, query = {}, body, signal} = {}) {
  const namespace = new URLSearchParams(location.search).get('namespace');
  const parameters = new URLSearchParams(Object.entries({namespace, ...query}).filter(([, value]) => value));
  const headers = sessionStorage.token ? {Authorization: `Bearer ${sessionStorage.token}`} : {};
  const response = await fetch(`${path}?${parameters}`, {method, headers, body, signal});
  if (response.status === 401) askForToken();
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

/** A number that JavaScript would round stays as it was written. */
export const parse = text => JSON.parse(text, (key, value, context) =>
  typeof value === 'number' && context?.source && String(value) !== context.source && !Number.isSafeInteger(value)
    ? JSON.rawJSON(context.source) : value);

export async function call(path, options) {
  return parse(await (await request(path, options)).text() || '{}');
}

/** Gives each line of an answer in JSON Lines to the function, and returns the last. */
export async function stream(path, options, each) {
  const reader = (await request(path, options)).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  let last;
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split('\n');
    rest = lines.pop();
    for (last of lines.map(parse)) {
      if (last.problem) throw new Error(last.problem.detail);
      each(last);
    }
  }
  return last;
}

/** Runs the work now and every two seconds, until the page is left. */
export async function poll(work, signal) {
  while (!signal.aborted) {
    await work();
    await new Promise(resolve => setTimeout(resolve, 2000));
  }
}
