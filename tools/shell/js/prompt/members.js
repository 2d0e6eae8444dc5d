// What an object offers to the user, for completion and help.

/**
 * Its own and inherited names, without the shell's private ones and the missing methods. No getter runs.
 * @param {unknown} value
 */
function membersOf(value) {
  const names = [];
  for (let owner = Object(value); owner !== null && owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    const isPresent = name => Object.getOwnPropertyDescriptor(owner, name).value?.isMissing !== true;
    names.push(
      ...Object.getOwnPropertyNames(owner).filter(
        name => /^(?!constructor$)(_id|[a-zA-Z][\w$]*)$/.test(name) && isPresent(name),
      ),
    );
  }
  return [...new Set(names)].sort();
}

module.exports = { membersOf };
