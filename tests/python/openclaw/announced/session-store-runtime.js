// This module as OpenClaw has announced it for January 2027, built on the installed one.
import { listSessionEntries, patchSessionEntry } from "openclaw/plugin-sdk/session-store-runtime";

export { resolveStorePath } from "openclaw/plugin-sdk/session-store-runtime";

export function prepareSessionEntryPatch({ prepare, ...target }) {
  return patchSessionEntry({ ...target, update: prepare });
}

// A turn that a crash cut short is no longer listed as "running".
export async function listSessionEntriesAsync({ agentId, storePath }) {
  return listSessionEntries({ agentId, storePath, readOnly: true }).map(({ sessionKey, entry }) => ({
    sessionKey,
    entry: { ...entry, status: entry.status === "running" ? "interrupted" : entry.status },
  }));
}
