// One message from the radio, through OpenClaw, to its one reply.
import { isReplyPayloadTerminalContent } from "openclaw/plugin-sdk/reply-payload";
import { Asides } from "./asides.js";
import { MAX_TEXT } from "./child.js";
import { confinement } from "./policy.js";
import { CHANNEL } from "./shared.js";

// The gateway's hint may offer reminders, and does not know that a confined session has no tool for them.
const NO_JOBS = " In this chat you cannot schedule anything, so promise no reminder.";

export class Turn {
  #stopper = new AbortController();
  signal = this.#stopper.signal;
  /** @type {string[]} */
  #finals = [];
  #failed = false;
  asides = new Asides();
  /** @type {Set<unknown>} Each command as the agent wrote it, before OpenClaw masks any of it. */
  commands = new Set();
  /** @type {string | undefined} Why the last command was not put to the person, until the agent is told. */
  refusal;

  /**
   * @param {import("./station.js").Station} station
   * @param {import("./session.js").Session} session
   * @param {{node: string, turn: string, text: string, command: boolean, context?: string}} message
   */
  constructor(station, session, message) {
    this.station = station;
    this.session = session;
    this.message = message;
    this.address = { node: message.node, turn: message.turn };
  }

  async run() {
    const { station, address } = this;
    try {
      await this.#dispatch();
    } catch (error) {
      this.#failed = true;
      if (!this.signal.aborted) station.context.log?.warn(`The turn of ${address.node} failed: ${error}`);
    }
    const text = [...this.asides.answers(this.#finals), ...this.#finals].join("\n\n").slice(0, MAX_TEXT);
    if (text && !this.signal.aborted) station.tell("send", { ...address, text });
    station.tell("end_turn", { ...address, failed: this.#failed });
    await this.stop();
  }

  /** Ends the agent's run, and denies what it was waiting for. */
  async stop() {
    this.#stopper.abort();
    await this.station.approvals.denyAll(this);
  }

  async #dispatch() {
    const { station, session } = this;
    const { cfg, agentId, key: sessionKey } = session;
    const { node, turn, text, command, context } = this.message;
    const { account, accountId } = station.context;
    const { mode, tools } = confinement(account, session);
    await session.setMode(mode);
    const ctxPayload = await station.inbound.buildContext({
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
      supplemental: {
        groupSystemPrompt: station.hint + (tools ? NO_JOBS : ""),
        // In the system prompt, a line that changes every turn would void the model's cache of the whole chat.
        channelStructuredContext: context ? [{ label: "The radio link now", source: CHANNEL, payload: context }] : [],
      },
      // OpenClaw obeys an authorized sender's directives even in mid-sentence.
      access: { commands: { authorized: command }, toolPolicy: tools && { allow: tools } },
      extra: { CommandInterpretationSuppressed: !command },
    });
    await station.inbound.dispatch({
      cfg,
      channel: CHANNEL,
      accountId,
      route: { agentId, sessionKey },
      ctxPayload,
      // A command-line runtime, such as Gemini CLI, is not told of toolPolicy and would keep its own tools.
      toolsAllow: tools,
      delivery: {
        deliver: async (payload, { kind }) => {
          if (kind !== "final" || !isReplyPayloadTerminalContent(payload)) return;
          this.#failed ||= payload.isError === true;
          if (payload.text) this.#finals.push(payload.text);
        },
      },
      replyOptions: {
        sourceReplyDeliveryMode: "automatic",
        disableBlockStreaming: true,
        abortSignal: this.signal,
        // Unlike a hook, this hears nothing of the run in which OpenClaw saves notes before it compacts a session.
        onToolStart: (call) => this.asides.addCall(call),
        allowToolLifecycleWhenProgressHidden: true,
      },
    });
  }
}
