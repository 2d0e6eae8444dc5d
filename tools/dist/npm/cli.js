#!/usr/bin/env node
// Serves a folder until Ctrl-C.
const { open } = require('./index.js');

const USAGE = 'usage: sheaf-db FOLDER [--port N] [FLAGS OF sheafd...]';

/** @param {string[]} words */
async function main([folder, ...flags]) {
  if (folder === undefined || folder.startsWith('-')) {
    console.error(USAGE);
    process.exitCode = folder === '--help' || folder === '-h' ? 0 : 2;
    return;
  }
  const store = await open(folder, { flags });
  const keepAlive = setInterval(() => {}, 2 ** 30);
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => store.close().then(() => clearInterval(keepAlive)));
  console.log(store.uri);
}

main(process.argv.slice(2)).catch(error => {
  console.error(error.message);
  process.exitCode = 1;
});
