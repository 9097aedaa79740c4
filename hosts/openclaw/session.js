// The OpenClaw session that one node has on one radio.
import { randomUUID } from "node:crypto";
import { resolveActiveEmbeddedRunSessionId } from "openclaw/plugin-sdk/agent-harness-runtime";
import { listAgentIds } from "openclaw/plugin-sdk/agent-scope-runtime";
import { currentConfig } from "./accounts.js";
import { SessionStore } from "./session-store.js";
import { accountOfSession, CHANNEL } from "./shared.js";

/** @import { OpenClawConfig, PluginRuntime } from "openclaw/plugin-sdk/channel-core" */

export class Session {
  /**
   * @param {PluginRuntime} runtime
   * @param {string} accountId
   * @param {string} node
   */
  constructor(runtime, accountId, node) {
    const { routing } = runtime.channel;
    this.cfg = currentConfig(runtime);
    const origin = { channel: CHANNEL, accountId, peer: /** @type {const} */ ({ kind: "direct", id: node }) };
    this.agentId = routing.resolveAgentRoute({ cfg: this.cfg, ...origin }).agentId;
    // Not the route's own key, which the owner's settings can join to the main session or another person's.
    this.key = routing.buildAgentSessionKey({ ...origin, agentId: this.agentId, dmScope: "per-account-channel-peer" });
    this.workspace = runtime.agent.resolveAgentWorkspaceDir(this.cfg, this.agentId);
  }

  /** OpenClaw steers a message into a run that is under way, and the answer goes wherever that run's does. */
  get busy() {
    return resolveActiveEmbeddedRunSessionId(this.key) !== undefined;
  }

  /** @param {"guarded" | "read-only" | undefined} permissionMode */
  async setMode(permissionMode) {
    const fresh = { sessionId: randomUUID(), updatedAt: Date.now() };
    await new SessionStore(this.cfg, this.agentId).patch(this.key, { permissionMode }, fresh);
  }
}

/**
 * OpenClaw would resume a radio's turn after a crash, with all of its tools and with nobody to hear the answer.
 * @param {OpenClawConfig} cfg
 */
export async function abandonTurns(cfg) {
  for (const agentId of listAgentIds(cfg)) {
    const store = new SessionStore(cfg, agentId);
    for (const { sessionKey, entry } of await store.list()) {
      // The status of such a turn differs between releases, and this flag does not.
      if (!accountOfSession(sessionKey) || !entry.abortedLastRun) continue;
      // Only a new revision clears OpenClaw's own record of what to resume. The history stays.
      await store.patch(sessionKey, { status: "killed", lifecycleRevision: randomUUID() });
    }
  }
}
