// The methods of `rs` that make sense for a set of one.
const { requireArguments } = require('errors');

const conf = () => globalThis.db.adminCommand('replSetGetConfig').config;

const replicaSet = {
  conf,
  config: conf,
  status: () => globalThis.db.adminCommand('replSetGetStatus'),
  hello: () => globalThis.db.hello(),
  isMaster: () => globalThis.db.isMaster(),

  /** @param {Doc} [configuration] */
  initiate: (configuration = {}) => globalThis.db.adminCommand({ replSetInitiate: configuration }),

  /** @type {(configuration: Doc, options?: Doc) => Doc} It gives the configuration the next version. */
  reconfig(configuration, options) {
    requireArguments('rs.reconfig', { configuration });
    return globalThis.db.adminCommand({ replSetReconfig: { ...configuration, version: conf().version + 1 }, ...options });
  },
};

module.exports = { replicaSet };
