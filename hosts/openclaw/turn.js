// One message from the radio, through OpenClaw, to its one reply.
import { isReplyPayloadTerminalContent } from "openclaw/plugin-sdk/reply-payload";
import { getRuntimeConfig } from "openclaw/plugin-sdk/runtime-config-snapshot";
import { MAX_TEXT } from "./child.js";
import { confine } from "./policy.js";
import { CHANNEL } from "./shared.js";

// Any other would reach the model as text, and the model might claim to have obeyed it.
const OPENCLAW_COMMANDS = ["/new", "/status", "/whoami"];
// The gateway's hint may offer reminders, and does not know that a confined session has no tool for them.
const NO_JOBS = " In this chat you cannot schedule anything, so promise no reminder.";

export class Turn {
  #stopper = new AbortController();
  signal = this.#stopper.signal;
  /** @type {Set<unknown>} Each command as the agent wrote it, before OpenClaw masks any of it. */
  commands = new Set();
  /** @type {string | undefined} Why the last command was not put to the person, until the agent is told. */
  refusal;

  /**
   * @param {import("./station.js").Station} station
   * @param {{node: string, turn: string, text: string, command: boolean}} message
   */
  constructor(station, message) {
    this.station = station;
    this.message = message;
    this.address = { node: message.node, turn: message.turn };
    // The account's own copy is as old as its start, and the owner may have tightened the policy since.
    this.cfg = getRuntimeConfig();
    const { routing } = station.runtime;
    const origin = {
      channel: CHANNEL,
      accountId: station.context.accountId,
      peer: /** @type {const} */ ({ kind: "direct", id: message.node }),
    };
    this.agentId = routing.resolveAgentRoute({ cfg: this.cfg, ...origin }).agentId;
    // Not the route's own key, which the owner's settings can join to the main session or another person's.
    this.sessionKey = routing.buildAgentSessionKey({
      ...origin,
      agentId: this.agentId,
      dmScope: "per-account-channel-peer",
    });
  }

  async run() {
    const { station, address, message } = this;
    let reply = { text: "", failed: true };
    try {
      const unknown = message.command && !OPENCLAW_COMMANDS.includes(message.text);
      reply = unknown ? { text: `OpenClaw has no ${message.text}. Not run.`, failed: false } : await this.#dispatch();
    } catch (error) {
      if (!this.signal.aborted) station.context.log?.warn(`The turn of ${message.node} failed: ${error}`);
    }
    if (reply.text && !this.signal.aborted) station.tell("send", { ...address, text: reply.text.slice(0, MAX_TEXT) });
    station.tell("end_turn", { ...address, failed: reply.failed });
    await this.stop();
  }

  /** Ends the agent's run, and denies what it was waiting for. */
  async stop() {
    this.#stopper.abort();
    await this.station.approvals.denyAll(this);
  }

  async #dispatch() {
    const { cfg, agentId, sessionKey, station } = this;
    const { node, turn, text, command } = this.message;
    const { accountId } = station.context;
    const toolPolicy = await confine(this);
    const ctxPayload = await station.runtime.inbound.buildContext({
      channel: CHANNEL,
      accountId,
      messageId: turn,
      timestamp: Date.now(),
      from: `${CHANNEL}:${node}`,
      sender: { id: node },
      conversation: { kind: "direct", id: node },
      route: { agentId, accountId, routeSessionKey: sessionKey },
      reply: { to: node },
      message: { rawBody: text },
      supplemental: { groupSystemPrompt: station.hint + (toolPolicy ? NO_JOBS : "") },
      // OpenClaw obeys an authorized sender's directives even in mid-sentence.
      access: { commands: { authorized: command }, toolPolicy },
      extra: { CommandInterpretationSuppressed: !command },
    });
    /** @type {string[]} */
    const finals = [];
    let failed = false;
    await station.runtime.inbound.dispatch({
      cfg,
      channel: CHANNEL,
      accountId,
      route: { agentId, sessionKey },
      ctxPayload,
      delivery: {
        deliver: async (payload, { kind }) => {
          if (kind !== "final" || !isReplyPayloadTerminalContent(payload)) return;
          failed ||= payload.isError === true;
          if (payload.text) finals.push(payload.text);
        },
      },
      replyOptions: { sourceReplyDeliveryMode: "automatic", disableBlockStreaming: true, abortSignal: this.signal },
    });
    return { text: finals.join("\n\n"), failed };
  }
}
