// Which statements stay out of the history file. It errs on the side of leaving one out.

const signs = [
  /mongodb(\+srv)?:[^]*@/i, // Also where the URI is put together from parts.
  /[^\s/"'`]:[^\s"'`]*@/, // user:password@host, without a scheme.
  /pass(word|wd|phrase)|\bpwd\b|secret|credential/i,
  /\b(auth|authenticate|createUser|updateUser|saslStart)\b/,
];

/** @param {string} statement */
const mayHoldSecret = statement => signs.some(sign => sign.test(statement));

module.exports = { mayHoldSecret };
