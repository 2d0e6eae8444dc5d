// Timers and promises. There is no event loop: they move on only where the shell waits for them.

/** @type {Map<number, {due: number, period?: number, action: () => void}>} */
const timers = new Map();
let lastId = 0;

/** @type {(repeats: boolean) => (action: Function, delay?: number, ...values: unknown[]) => number} */
const scheduler =
  repeats =>
  (action, delay, ...values) => {
    const wait = Math.max(Number(delay) || 0, 1);
    timers.set(++lastId, {
      due: Date.now() + wait,
      period: repeats ? wait : undefined,
      action: () => action(...values),
    });
    return lastId;
  };

/** @param {number} id */
const clear = id => void timers.delete(id);

/** @param {(next: {due: number}) => boolean} goOn Asked before each wait for a timer. */
function runWhile(goOn) {
  for (host.runMicrotasks(); timers.size > 0; host.runMicrotasks()) {
    const [id, next] = [...timers].reduce((first, other) => (other[1].due < first[1].due ? other : first));
    if (!goOn(next)) return;
    host.sleep(Math.max(0, next.due - Date.now()));
    if (next.period) next.due = Date.now() + next.period;
    else timers.delete(id);
    next.action();
  }
}

/** @param {number} milliseconds */
function sleep(milliseconds) {
  const end = Date.now() + (Number(milliseconds) || 0);
  runWhile(({ due }) => due <= end);
  host.sleep(Math.min(Math.max(0, end - Date.now()), 2 ** 31 - 1));
}

/** An interval alone does not keep the shell from ending. */
const runTimeouts = () => runWhile(() => [...timers.values()].some(({ period }) => !period));

/**
 * Waits for a promise, and returns or throws as `await` would. Any other value is returned as it is.
 * @param {unknown} value
 */
function settle(value) {
  if (!(value instanceof Promise)) return value;
  let outcome;
  value.then(
    result => (outcome = { result }),
    error => (outcome = { error }),
  );
  runWhile(() => !outcome);
  if (!outcome) throw new Error('the promise can never settle');
  if ('error' in outcome) throw outcome.error;
  return outcome.result;
}

const globals = {
  setTimeout: scheduler(false),
  setInterval: scheduler(true),
  setImmediate: (action, ...values) => globals.setTimeout(action, 0, ...values),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
  queueMicrotask: action => void Promise.resolve().then(action),
};

module.exports = { cancelAll: () => timers.clear(), globals, runTimeouts, settle, sleep };
