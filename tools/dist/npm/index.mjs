import sheaf from './index.js';

export const { open, serverPath } = sheaf;
export default sheaf;
