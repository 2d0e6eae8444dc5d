// The part of a database that logs in and manages users and roles.
const { Namespace } = require('api/namespace');
const { isDocument } = require('bson/encode');
const { MongoshInvalidInputError, requireArguments } = require('errors');

/** Database, its only subclass, provides the ways to send a command. */
class UserDirectory extends Namespace {
  /** @type {(user: string | {user: string, pwd?: string}, password?: string) => Doc} It asks for a missing password. */
  auth(user, password) {
    const { user: name, pwd = '' } = isDocument(user) ? user : { user, pwd: password };
    if (typeof name !== 'string' || name === '' || typeof pwd !== 'string')
      throw new MongoshInvalidInputError("Database.auth takes a user's name and a password");
    this.getMongo()._logIn(name, pwd, this.getName());
    return { ok: 1 };
  }

  logout() {
    this.getMongo()._logIn();
    return { ok: 1 };
  }

  /** @type {(command: Doc, writeConcern?: Doc) => Doc} */
  #change(command, writeConcern) {
    const { n } = this._write(command, { writeConcern });
    return n === undefined ? { ok: 1 } : { n, ok: 1 };
  }

  /** @type {(fields: Doc, writeConcern?: Doc) => Doc} */
  createUser(fields, writeConcern) {
    const { user, ...rest } = fields ?? {};
    requireArguments('Database.createUser', { user });
    return this.#change({ createUser: user, ...rest }, writeConcern);
  }

  /** @type {(user: string, fields: Doc, writeConcern?: Doc) => Doc} */
  updateUser(user, fields, writeConcern) {
    requireArguments('Database.updateUser', { user, fields });
    return this.#change({ updateUser: user, ...fields }, writeConcern);
  }

  /** @type {(user: string, password: string, writeConcern?: Doc) => Doc} */
  changeUserPassword(user, password, writeConcern) {
    requireArguments('Database.changeUserPassword', { user, password });
    return this.updateUser(user, { pwd: password }, writeConcern);
  }

  /** @type {(user: string, roles: (string | Doc)[], writeConcern?: Doc) => Doc} */
  grantRolesToUser(user, roles, writeConcern) {
    requireArguments('Database.grantRolesToUser', { user, roles });
    return this.#change({ grantRolesToUser: user, roles }, writeConcern);
  }

  /** @type {(user: string, roles: (string | Doc)[], writeConcern?: Doc) => Doc} */
  revokeRolesFromUser(user, roles, writeConcern) {
    requireArguments('Database.revokeRolesFromUser', { user, roles });
    return this.#change({ revokeRolesFromUser: user, roles }, writeConcern);
  }

  /** @type {(user: string, writeConcern?: Doc) => Doc} */
  dropUser(user, writeConcern) {
    requireArguments('Database.dropUser', { user });
    return this.#change({ dropUser: user }, writeConcern);
  }

  /** @param {Doc} [writeConcern] */
  dropAllUsers(writeConcern) {
    return this.#change({ dropAllUsersFromDatabase: 1 }, writeConcern);
  }

  /** @type {(user: string, options?: Doc) => Doc | null} */
  getUser(user, options) {
    requireArguments('Database.getUser', { user });
    return this.runCommand({ usersInfo: user, ...options }).users[0] ?? null;
  }

  /** @param {Doc} [options] */
  getUsers(options) {
    return { users: this.runCommand({ usersInfo: 1, ...options }).users, ok: 1 };
  }

  /** @type {(fields: Doc, writeConcern?: Doc) => Doc} */
  createRole(fields, writeConcern) {
    const { role, ...rest } = fields ?? {};
    requireArguments('Database.createRole', { role });
    return this.#change({ createRole: role, ...rest }, writeConcern);
  }

  /** @type {(role: string, fields: Doc, writeConcern?: Doc) => Doc} */
  updateRole(role, fields, writeConcern) {
    requireArguments('Database.updateRole', { role, fields });
    return this.#change({ updateRole: role, ...fields }, writeConcern);
  }

  /** @type {(role: string, roles: (string | Doc)[], writeConcern?: Doc) => Doc} */
  grantRolesToRole(role, roles, writeConcern) {
    requireArguments('Database.grantRolesToRole', { role, roles });
    return this.#change({ grantRolesToRole: role, roles }, writeConcern);
  }

  /** @type {(role: string, roles: (string | Doc)[], writeConcern?: Doc) => Doc} */
  revokeRolesFromRole(role, roles, writeConcern) {
    requireArguments('Database.revokeRolesFromRole', { role, roles });
    return this.#change({ revokeRolesFromRole: role, roles }, writeConcern);
  }

  /** @type {(role: string, privileges: Doc[], writeConcern?: Doc) => Doc} */
  grantPrivilegesToRole(role, privileges, writeConcern) {
    requireArguments('Database.grantPrivilegesToRole', { role, privileges });
    return this.#change({ grantPrivilegesToRole: role, privileges }, writeConcern);
  }

  /** @type {(role: string, privileges: Doc[], writeConcern?: Doc) => Doc} */
  revokePrivilegesFromRole(role, privileges, writeConcern) {
    requireArguments('Database.revokePrivilegesFromRole', { role, privileges });
    return this.#change({ revokePrivilegesFromRole: role, privileges }, writeConcern);
  }

  /** @type {(role: string, writeConcern?: Doc) => Doc} */
  dropRole(role, writeConcern) {
    requireArguments('Database.dropRole', { role });
    return this.#change({ dropRole: role }, writeConcern);
  }

  /** @param {Doc} [writeConcern] */
  dropAllRoles(writeConcern) {
    return this.#change({ dropAllRolesFromDatabase: 1 }, writeConcern);
  }

  /** @type {(role: string, options?: Doc) => Doc | null} */
  getRole(role, options) {
    requireArguments('Database.getRole', { role });
    return this.runCommand({ rolesInfo: role, ...options }).roles[0] ?? null;
  }

  /** @param {Doc} [options] */
  getRoles(options) {
    return { roles: this.runCommand({ rolesInfo: 1, ...options }).roles, ok: 1 };
  }
}

module.exports = { UserDirectory };
