import sheaf, { open, serverPath, type Store } from 'sheaf-db';

const stores: Store[] = [await open('data', { port: 0 }), await sheaf.open({ inMemory: true })];
export const texts: string[] = [serverPath, ...stores.map(store => store.uri)];

// @ts-expect-error: it needs a folder, or inMemory.
await open({ port: 0 });
