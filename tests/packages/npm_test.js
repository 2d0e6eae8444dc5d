// The npm package, installed in the working directory. `run` starts this.
const assert = require('node:assert/strict');
const { execFile, execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');
const { MongoClient } = require('mongodb');
const { open, serverPath } = require('sheaf-db');

const run = promisify(execFile);

async function withClient(uri, body) {
  const client = new MongoClient(uri, { serverSelectionTimeoutMS: 5000 });
  try {
    return await body(client, client.db().collection('c'));
  } finally {
    await client.close();
  }
}

const serverPid = uri => withClient(uri, async client => (await client.db().admin().serverStatus()).pid);
const isServed = folder => fs.existsSync(`${folder}/.sheaf.sock`);

// Starts a program that has `store` open and `c` as a collection, runs `code`, and then prints a line.
async function startProgram(folder, code, options) {
  const source = `const store = await (await import('sheaf-db')).open(${JSON.stringify(folder)});
    const client = new (await import('mongodb')).MongoClient(store.uri), c = client.db().collection('c');
    ${code}; console.log('ready')`;
  const child = spawn('node', ['--input-type=module', '-e', source], { stdio: ['pipe', 'pipe', 'inherit'], ...options });
  await once(child.stdout, 'data');
  return child;
}

for (const driver of ['mongodb', 'mongodb6', 'mongoose', 'mongoose8']) {
  test(`${driver} has transactions and change streams, in a folder with an awkward path`, async t => {
    const store = await open(`My Data/${driver} é/${'x'.repeat(120)}`, { database: 'shop' });
    t.after(() => store.close());
    assert.match(store.uri, /replicaSet=/);
    const library = require(driver);
    const connection = await library.createConnection?.(store.uri).asPromise();
    const client = connection?.getClient() ?? new library.MongoClient(store.uri);
    const collection = client.db().collection('c');
    const stream = collection.watch([], { maxAwaitTimeMS: 10 });
    await stream.tryNext();
    await client.withSession(session => session.withTransaction(() => collection.insertOne({ _id: 1 }, { session })));
    assert.deepEqual((await stream.next()).ns, { db: 'shop', coll: 'c' });
    await stream.close();
    await client.close();
  });
}

test('the four applications pass', async t => {
  const store = await open('applications');
  t.after(() => store.close());
  assert.match((await run('node', [process.env.APPS, '--uri', store.uri])).stdout, / passed, 0 failed/);
});

test('the examples of the manual run', async () => {
  assert.equal((await run('node', ['readme.mjs'])).stdout, '1 claim\n');
  assert.equal((await run('node', ['getting_started.mjs'])).stdout, fs.readFileSync('getting_started.mjs', 'utf8').match(/(?<=\/\/ Prints: ).*\n/g).join(''));
});

test('stores in memory are apart, and no port is open unless one is asked for', async () => {
  const [first, second] = await Promise.all([open({ inMemory: true }), open({ inMemory: true, port: 0 })]);
  await withClient(first.uri, (_, c) => c.insertOne({}));
  assert.equal(await withClient(second.uri, (_, c) => c.countDocuments()), 0);
  const listensOnTcp = async ({ uri }) => {
    const descriptors = `/proc/${await serverPid(uri)}/fd`;
    const listening = fs.readFileSync('/proc/net/tcp', 'utf8').split('\n').map(line => line.trim().split(/ +/)).filter(row => row[3] === '0A');
    const targetOf = name => fs.promises.readlink(`${descriptors}/${name}`).catch(() => 'closed meanwhile');
    const held = await Promise.all(fs.readdirSync(descriptors).map(targetOf));
    return listening.some(row => held.includes(`socket:[${row[9]}]`));
  };
  assert.deepEqual([await listensOnTcp(first), await listensOnTcp(second)], [false, true]);
  await Promise.all([first.close(), second.close()]);
});

test('only the owner may reach the socket, and closing removes it', async () => {
  const store = await open('private');
  const socket = decodeURIComponent(store.uri.split('/')[2]);
  for (const path of [socket, socket.replace('/sheaf.sock', ''), 'private']) assert.equal(fs.statSync(path).mode & 0o077, 0);
  await assert.rejects(open('private', { port: 0 }), /served already/);
  await Promise.all([store.close(), store.close()]);
  assert.deepEqual([fs.existsSync(socket), isServed('private')], [false, false]);
});

test('processes that open a folder at once share a server, which stops after the last is killed', async () => {
  const work = 'await c.insertOne({ pid: (await client.db().admin().serverStatus()).pid })';
  const children = await Promise.all(Array.from({ length: 6 }, () => startProgram('shared', work)));
  const last = children.pop();
  for (const child of children) child.kill('SIGKILL');
  const store = await open('shared');
  assert.deepEqual(await withClient(store.uri, (_, c) => c.distinct('pid')), [await serverPid(store.uri)]);
  await store.close();
  assert(isServed('shared'));
  last.kill('SIGKILL');
  while (isServed('shared')) await sleep(5);
});

test('opening and closing in a rush never fails', async () => {
  await Promise.all(Array.from({ length: 4 }, async () => {
    for (let round = 0; round < 10; round++) {
      const store = await open('rush');
      await withClient(store.uri, (_, c) => c.insertOne({}));
      await store.close();
    }
  }));
  assert(!isServed('rush'));
});

test('a server that was killed is replaced by the next open', async () => {
  const first = await open('killed');
  await withClient(first.uri, (_, c) => c.insertOne({}));
  process.kill(await serverPid(first.uri), 'SIGKILL');
  const second = await open('killed');
  assert.equal(await withClient(first.uri, (_, c) => c.countDocuments()), 1);
  await Promise.all([first.close(), second.close()]);
});

test('a program that found the shell as the owner keeps its store when the shell ends', async () => {
  const shell = spawn(process.env.SHEAF_SHELL, ['handed'], { stdio: ['pipe', 'ignore', 'ignore'] });
  while (!isServed('handed')) await sleep(5);
  const store = await open('handed');
  await withClient(store.uri, async (_, c) => {
    await c.insertOne({});
    shell.stdin.end();
    await once(shell, 'exit');
  });
  assert.equal(await withClient(store.uri, (_, c) => c.countDocuments()), 1);
  await store.close();
  assert(!isServed('handed'));
  await run(process.env.SHEAF_SHELL, ['check', 'handed']);
});

test('the shell of another build reads a store that has collated and text indexes', async () => {
  const store = await open('indexed');
  await withClient(store.uri, async (_, c) => {
    await c.createIndexes([{ key: { a: 'text' } }, { key: { b: 1 }, collation: { locale: 'de' } }]);
    await c.insertOne({ _id: 1, a: 'teas', b: 'Grün' });
  });
  await store.close();
  const { stdout } = await run(process.env.SHEAF_SHELL, ['export', 'indexed', 'c', '--type', 'csv']);
  assert.equal(stdout, '_id,a,b\n1,teas,Grün\n');
  for (const words of [['backup', 'indexed', 'copy'], ['check', 'copy']]) await run(process.env.SHEAF_SHELL, words);
});

test('Ctrl-C leaves the server to a program that is shutting down, which then ends by itself', async () => {
  const shutDown = "await c.findOne(); process.on('SIGINT', () => setTimeout(() => c.insertOne({}).then(() => client.close()), 100))";
  const child = await startProgram('interrupted', shutDown, { detached: true });
  process.kill(-child.pid, 'SIGINT');
  assert.deepEqual(await once(child, 'exit'), [0, null]);
  const store = await open('interrupted');
  assert.equal(await withClient(store.uri, (_, c) => c.countDocuments()), 1);
  await store.close();
});

test('a failure has its reason, and leaves a foreign folder as it was', async () => {
  fs.mkdirSync('foreign');
  fs.writeFileSync('foreign/notes.txt', '');
  await assert.rejects(open('foreign'), /not a Sheaf data directory/);
  assert.deepEqual(fs.readdirSync('foreign'), ['notes.txt']);
  await assert.rejects(open('foreign/notes.txt'), /cannot make the directory/);
  await assert.rejects(open('data', { flags: ['--nonsense'] }), /--nonsense/);
  await assert.rejects(open({ memory: true }), /no option 'memory'/);
  const elsewhere = "Object.defineProperty(process, 'platform', { value: 'darwin' }); require('sheaf-db').open('data')";
  await assert.rejects(run('node', ['-e', elsewhere]), /runs on Linux, on x64 and arm64/);
});

test('npx serves a folder until Ctrl-C, and the path of the server is exported', async () => {
  const child = spawn('npx', ['--offline', 'sheaf-db', 'served', '--port', '0'], { detached: true, stdio: ['ignore', 'pipe', 'inherit'] });
  const uri = String(await once(child.stdout, 'data')).trim();
  assert.match(uri, /^mongodb:\/\/127\.0\.0\.1:/);
  await withClient(uri, (_, c) => c.insertOne({}));
  process.kill(-child.pid, 'SIGINT');
  while (isServed('served')) await sleep(5);
  assert.match(String(execFileSync(serverPath, ['--version'])), /db version v8/);
});
