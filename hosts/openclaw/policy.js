// By default OpenClaw runs any command unasked. A radio session does not inherit that.
import { resolveAgentConfig } from "openclaw/plugin-sdk/agent-scope-runtime";
import { currentConfig, resolveAccount } from "./accounts.js";
import { accountOfSession, CHANNEL, turnOfSession } from "./shared.js";
import { RADIO_TOOLS } from "./tools.js";

/** @import { OpenClawPluginApi } from "openclaw/plugin-sdk/channel-core" */
/** @import { Session } from "./session.js" */

// Only exec changes anything on the machine, and it asks. Writing a file, typing into a process, or starting
// another session or a job could each have a command run where nobody is asked.
const TOOLS = ["exec", "read", "web_search", "web_fetch", "memory_search", "memory_get", ...RADIO_TOOLS];
// These find, call and wait for the others, and the inner call is checked in its turn.
const CATALOG_TOOLS = ["tool_search", "tool_describe", "tool_call", "wait"];
// OpenClaw fails a turn that is left with no tool. Each of its profiles has this one, which is shown and never run.
const SPARE_TOOL = "session_status";
const UNISOLATED = `No tool can run over the radio until the owner runs "openclaw ${CHANNEL} setup". Say so.`;

/**
 * A session's permission mode and the only tools that it may see. Neither is set where the owner has opted out.
 * @param {import("./accounts.js").Account} account
 * @param {Session} session
 * @returns {{mode?: "guarded" | "read-only", tools?: string[]}}
 */
export function confinement(account, session) {
  return account.unasked ? {} : { mode: canAsk(session) ? "guarded" : "read-only", tools: [...TOOLS, SPARE_TOOL] };
}

/**
 * A session's mode replaces the owner's policy, so "guarded" would loosen a stricter one. A sandbox never asks.
 * @param {Session} session
 */
function canAsk({ cfg, agentId }) {
  const agent = resolveAgentConfig(cfg, agentId);
  const policy = [agent?.tools?.exec, cfg.tools?.exec].find((exec) => exec?.mode ?? exec?.security);
  const sandbox = agent?.sandbox?.mode ?? cfg.agents?.defaults?.sandbox?.mode ?? "off";
  return sandbox === "off" && !["deny", "allowlist"].includes(policy?.mode ?? policy?.security ?? "full");
}

/**
 * In Code Mode, the default for many models, exec takes JavaScript and never asks. Only QuickJS keeps that code to
 * the tools; otherwise it has all of OpenClaw's rights.
 * @param {Session} session
 */
function isolatesCode({ cfg, agentId }) {
  const modes = [resolveAgentConfig(cfg, agentId)?.tools?.codeMode, cfg.tools?.codeMode];
  return modes.map((mode) => typeof mode === "object" && mode.executor).find(Boolean) === "quickjs";
}

/**
 * Checks every tool call of a radio session, also in a run that no message started.
 * @param {OpenClawPluginApi} api
 */
export function guardTools(api) {
  api.on("before_tool_call", ({ toolName, toolKind, params }, { sessionKey }) => {
    const accountId = accountOfSession(sessionKey);
    if (!accountId) return;
    const turn = turnOfSession(sessionKey);
    if (toolName === "exec") turn?.commands.add(params.command);
    // It would hold the turn until it timed out, for an answer that the radio cannot give.
    if (toolName === "ask_user") return block("Put the question in your reply.");
    if (resolveAccount(currentConfig(api.runtime), accountId).unasked) return;
    if (!turn) return block("No radio message is being answered, so no tool may run.");
    if (toolKind === "code_mode_exec") return isolatesCode(turn.session) ? undefined : block(UNISOLATED);
    // Otherwise whatever OpenClaw has on its allowlist would run unasked.
    if (toolName === "exec") return { params: { ...params, ask: "always" } };
    if (TOOLS.includes(toolName) || CATALOG_TOOLS.includes(toolName)) return;
    return block("That tool is not available over the radio.");
  });
}

/** @param {string} blockReason */
function block(blockReason) {
  return { block: true, blockReason };
}
