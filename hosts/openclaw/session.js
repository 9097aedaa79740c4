// The OpenClaw session that one node has on one radio.
import { randomUUID } from "node:crypto";
import { resolveActiveEmbeddedRunSessionId } from "openclaw/plugin-sdk/agent-harness-runtime";
import { listAgentIds } from "openclaw/plugin-sdk/agent-scope-runtime";
import { getRuntimeConfig } from "openclaw/plugin-sdk/runtime-config-snapshot";
import { listSessionEntries, patchSessionEntry, resolveStorePath } from "openclaw/plugin-sdk/session-store-runtime";
import { accountOfSession, CHANNEL } from "./shared.js";

/** @import { OpenClawConfig, PluginRuntime } from "openclaw/plugin-sdk/channel-core" */

export class Session {
  /** The account's own copy is as old as its start, and the owner may have tightened the policy since. */
  cfg = getRuntimeConfig();

  /**
   * @param {PluginRuntime} runtime
   * @param {string} accountId
   * @param {string} node
   */
  constructor({ agent, channel: { routing } }, accountId, node) {
    const origin = { channel: CHANNEL, accountId, peer: /** @type {const} */ ({ kind: "direct", id: node }) };
    this.agentId = routing.resolveAgentRoute({ cfg: this.cfg, ...origin }).agentId;
    // Not the route's own key, which the owner's settings can join to the main session or another person's.
    this.key = routing.buildAgentSessionKey({ ...origin, agentId: this.agentId, dmScope: "per-account-channel-peer" });
    this.workspace = agent.resolveAgentWorkspaceDir(this.cfg, this.agentId);
  }

  /** OpenClaw steers a message into a run that is under way, and the answer goes wherever that run's does. */
  get busy() {
    return resolveActiveEmbeddedRunSessionId(this.key) !== undefined;
  }

  /** @param {"guarded" | "read-only" | undefined} permissionMode */
  async setMode(permissionMode) {
    await patchSessionEntry({
      ...storeOf(this.cfg, this.agentId),
      sessionKey: this.key,
      fallbackEntry: { sessionId: randomUUID(), updatedAt: Date.now() },
      preserveActivity: true,
      requireWriteSuccess: true,
      update: () => ({ permissionMode }),
    });
  }
}

/**
 * OpenClaw would resume a radio's turn after a crash, with all of its tools and with nobody to hear the answer.
 * @param {OpenClawConfig} cfg
 */
export async function abandonTurns(cfg) {
  for (const agentId of listAgentIds(cfg)) {
    const store = storeOf(cfg, agentId);
    for (const { sessionKey, entry } of listSessionEntries({ ...store, readOnly: true })) {
      if (!accountOfSession(sessionKey) || entry.status !== "running" || !entry.abortedLastRun) continue;
      // Only a new revision clears OpenClaw's own record of what to resume. The history stays.
      const update = () => /** @type {const} */ ({ status: "killed", lifecycleRevision: randomUUID() });
      await patchSessionEntry({ ...store, sessionKey, preserveActivity: true, update });
    }
  }
}

/**
 * @param {OpenClawConfig} cfg
 * @param {string} agentId
 */
function storeOf(cfg, agentId) {
  return { agentId, storePath: resolveStorePath(cfg.session?.store, { agentId }) };
}
