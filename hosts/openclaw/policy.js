// By default OpenClaw runs any command unasked. A radio session does not inherit that.
import { randomUUID } from "node:crypto";
import { resolveAgentConfig } from "openclaw/plugin-sdk/agent-runtime";
import { getRuntimeConfig } from "openclaw/plugin-sdk/runtime-config-snapshot";
import { patchSessionEntry, resolveStorePath } from "openclaw/plugin-sdk/session-store-runtime";
import { resolveAccount } from "./accounts.js";
import { CHANNEL, turnOfSession } from "./shared.js";
import { RADIO_TOOLS } from "./tools.js";

/** @import { OpenClawPluginApi } from "openclaw/plugin-sdk/channel-core" */
/** @import { Turn } from "./turn.js" */

// Only exec changes anything on the machine, and it asks. Writing a file, typing into a process, or starting
// another session or a job could each have a command run where nobody is asked.
const TOOLS = ["exec", "read", "web_search", "web_fetch", "memory_search", "memory_get", ...RADIO_TOOLS];
// These find and call the others, and the inner call is checked in its turn.
const CATALOG_TOOLS = ["tool_search", "tool_describe", "tool_call"];

/**
 * Sets the permission mode of the turn's session, and returns the tools that it may see.
 * @param {Turn} turn
 */
export async function confine(turn) {
  const { cfg, agentId, sessionKey } = turn;
  const { unasked } = turn.station.context.account;
  const permissionMode = unasked ? undefined : canAsk(turn) ? "guarded" : "read-only";
  await patchSessionEntry({
    agentId,
    sessionKey,
    storePath: resolveStorePath(cfg.session?.store, { agentId }),
    fallbackEntry: { sessionId: randomUUID(), updatedAt: Date.now() },
    preserveActivity: true,
    requireWriteSuccess: true,
    update: () => ({ permissionMode }),
  });
  return unasked ? undefined : { allow: TOOLS };
}

/**
 * A session's mode replaces the owner's policy, so "guarded" would loosen a stricter one. A sandbox never asks.
 * @param {Turn} turn
 */
function canAsk({ cfg, agentId }) {
  const agent = resolveAgentConfig(cfg, agentId);
  const policy = [agent?.tools?.exec, cfg.tools?.exec].find((exec) => exec?.mode ?? exec?.security);
  const sandbox = agent?.sandbox?.mode ?? cfg.agents?.defaults?.sandbox?.mode ?? "off";
  return sandbox === "off" && !["deny", "allowlist"].includes(policy?.mode ?? policy?.security ?? "full");
}

/**
 * Checks every tool call of a radio session, also in a run that OpenClaw starts by itself, as after a crash.
 * @param {OpenClawPluginApi} api
 */
export function guardTools(api) {
  api.on("before_tool_call", ({ toolName, params }, { sessionKey }) => {
    const [, , channel, accountId] = sessionKey?.split(":") ?? [];
    if (channel !== CHANNEL) return;
    const turn = turnOfSession(sessionKey);
    if (toolName === "exec") turn?.commands.add(params.command);
    if (resolveAccount(getRuntimeConfig(), accountId).unasked) return;
    if (!turn) return { block: true, blockReason: "No radio message is being answered, so no tool may run." };
    // Otherwise whatever OpenClaw has on its allowlist would run unasked.
    if (toolName === "exec") return { params: { ...params, ask: "always" } };
    if (TOOLS.includes(toolName) || CATALOG_TOOLS.includes(toolName)) return;
    return { block: true, blockReason: "That tool is not available over the radio." };
  });
}
