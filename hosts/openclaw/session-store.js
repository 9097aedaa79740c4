// OpenClaw's stored sessions. January 2027 removes two functions whose successors 2026.9.6 does not have.
import * as sdk from "openclaw/plugin-sdk/session-store-runtime";

/** @import { OpenClawConfig } from "openclaw/plugin-sdk/channel-core" */
/** @typedef {Parameters<typeof sdk.patchSessionEntry>[0]} Patch */
/**
 * @typedef {object} Successors
 * @property {(patch: Omit<Patch, "update"> & {prepare: Patch["update"]}) => Promise<unknown>} [prepareSessionEntryPatch]
 * @property {(store: object) => Promise<ReturnType<typeof sdk.listSessionEntries>>} [listSessionEntriesAsync]
 */

const { prepareSessionEntryPatch, listSessionEntriesAsync } = /** @type {Successors} */ (sdk);

export class SessionStore {
  #store;

  /**
   * @param {OpenClawConfig} cfg
   * @param {string} agentId
   */
  constructor(cfg, agentId) {
    this.#store = { agentId, storePath: sdk.resolveStorePath(cfg.session?.store, { agentId }) };
  }

  async list() {
    if (listSessionEntriesAsync) return listSessionEntriesAsync(this.#store);
    return sdk.listSessionEntries({ ...this.#store, readOnly: true });
  }

  /**
   * @param {string} sessionKey
   * @param {Partial<sdk.SessionEntry>} fields
   * @param {sdk.SessionEntry} [fallbackEntry] What the session starts as, if there is none.
   */
  async patch(sessionKey, fields, fallbackEntry) {
    const target = { ...this.#store, sessionKey, fallbackEntry, preserveActivity: true, requireWriteSuccess: true };
    if (prepareSessionEntryPatch) await prepareSessionEntryPatch({ ...target, prepare: () => fields });
    else await sdk.patchSessionEntry({ ...target, update: () => fields });
  }
}
