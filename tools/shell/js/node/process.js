// The global process.
const { environment, stderr, stdout } = require('print/output');

const started = Date.now();

/** @param {[number, number]} [since] */
function hrtime([seconds, nanoseconds] = [0, 0]) {
  const elapsed = (Date.now() - started) * 1e6 - seconds * 1e9 - nanoseconds;
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}
hrtime.bigint = () => BigInt(Date.now() - started) * 1_000_000n;

const process = {
  /** @type {string[]} As in mongosh, the arguments begin at the third. */
  argv: ['sheaf', 'sheaf'],
  env: environment,
  /** @type {number | undefined} */
  exitCode: undefined,
  pid: host.processId(),
  platform: 'linux',
  stdout,
  stderr,
  cwd: () => host.workingDirectory(),
  /** @param {number} [status] */
  exit: status => host.exit(Number(status ?? process.exitCode ?? 0) | 0),
  hrtime,
  nextTick: (action, ...values) => void Promise.resolve().then(() => action(...values)),
  uptime: () => (Date.now() - started) / 1000,
};

module.exports = { performance: { now: () => Date.now() - started, timeOrigin: started }, process };
