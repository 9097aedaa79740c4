// OpenClaw's approvals, put to the node whose turn raised them.
import { resolveApprovalOverGateway } from "openclaw/plugin-sdk/approval-gateway-runtime";
import { CHANNEL, turnOfSession } from "./shared.js";

/** @import { ExecApprovalRequest, PluginApprovalRequest } from "openclaw/plugin-sdk/approval-runtime" */
/** @import { Turn } from "./turn.js" */
/** @typedef {"exec" | "plugin"} Kind */

export class Approvals {
  #station;
  /** @type {Map<string, {turn: Turn, command: string}>} */
  #held = new Map();

  /** @param {import("./station.js").Station} station */
  constructor(station) {
    this.#station = station;
  }

  /**
   * @param {ExecApprovalRequest | PluginApprovalRequest} approval
   * @param {Kind} kind
   */
  async ask({ id, expiresAtMs, request }, kind) {
    const turn = turnOfSession(request.sessionKey);
    let refusal = "Only a command can be approved over the radio.";
    if (turn?.station === this.#station && kind === "exec" && "command" in request) {
      const written = asWritten(request.command, turn.commands);
      const command = written ?? request.command;
      this.#held.set(id, { turn, command });
      const asked = await this.#station.child
        .call("ask_approval", {
          ...turn.address,
          question: id,
          command,
          reason: place(request, turn.session.workspace),
          expires_in: (expiresAtMs - Date.now()) / 1000,
          altered: written === undefined || Boolean(request.envKeys?.length),
        })
        .catch((error) => ({ sent: false, reason: error.message }));
      if (asked.sent || !this.#held.delete(id)) return;
      refusal = asked.reason;
    }
    if (turn) turn.refusal = refusal;
    await this.#resolve(id, kind, "deny", request.turnSourceTo ?? "");
  }

  /** @param {{node: string, question: string}} asked */
  read({ node, question }) {
    const held = this.#held.get(question);
    return held?.turn.address.node === node ? { held: true, command: held.command } : { held: false, command: "" };
  }

  /** @param {{node: string, question: string, command: string, approve: boolean}} answer */
  async answer({ node, question, command, approve }) {
    const found = this.read({ node, question });
    if (!found.held || found.command !== command) return { resolved: false };
    this.#held.delete(question);
    return { resolved: await this.#resolve(question, "exec", approve ? "allow-once" : "deny", node) };
  }

  /**
   * Closes a question that expired, or that the owner answered elsewhere.
   * @param {string} question
   */
  withdraw(question) {
    const held = this.#held.get(question);
    this.#held.delete(question);
    if (held) this.#station.tell("withdraw", { node: held.turn.address.node, question });
  }

  /** @param {Turn} turn */
  async denyAll(turn) {
    for (const [question, held] of this.#held) {
      if (held.turn !== turn) continue;
      this.#held.delete(question);
      await this.#resolve(question, "exec", "deny", turn.address.node);
    }
  }

  /**
   * @param {string} approvalId
   * @param {Kind} approvalKind
   * @param {"allow-once" | "deny"} decision
   * @param {string} senderId
   */
  async #resolve(approvalId, approvalKind, decision, senderId) {
    const { cfg, accountId, log } = this.#station.context;
    try {
      const sender = { channel: CHANNEL, accountId, senderId };
      return (await resolveApprovalOverGateway({ cfg, approvalId, approvalKind, decision, ...sender })).applied;
    } catch (error) {
      log?.warn(`OpenClaw did not take the decision ${decision}: ${error}`);
      return false;
    }
  }
}

/**
 * OpenClaw shows line breaks and tabs as escapes. This finds the one command of the turn that it would show so.
 * @param {string} shown
 * @param {Set<unknown>} commands
 */
function asWritten(shown, commands) {
  const matches = [...commands]
    .map(String)
    .filter((command) => command.replaceAll("\n", "\\u{A}").replaceAll("\t", "\\u{9}") === shown);
  return matches.length === 1 ? matches[0] : undefined;
}

/**
 * Where a command runs changes what it does, so the question says it.
 * @param {ExecApprovalRequest["request"]} request
 * @param {string} workspace
 */
function place({ cwd, nodeId }, workspace) {
  if (nodeId) return `on ${nodeId}${cwd ? ` in ${cwd}` : ""}`;
  return `in ${!cwd || cwd === workspace ? "the workspace" : cwd}`;
}
