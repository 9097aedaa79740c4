// One account while it runs: the binary's calls, translated for OpenClaw.
import { setTimeout as sleep } from "node:timers/promises";
import { CHANNEL_APPROVAL_NATIVE_RUNTIME_CONTEXT_CAPABILITY } from "openclaw/plugin-sdk/approval-handler-adapter-runtime";
import { registerChannelRuntimeContext } from "openclaw/plugin-sdk/channel-runtime-context";
import { checkFolder, commandLine, dataDir, environment, program } from "./accounts.js";
import { Approvals } from "./approvals.js";
import { CallError, Child } from "./child.js";
import { answerGuest, checkOwner } from "./guests.js";
import { Session } from "./session.js";
import { CHANNEL, shared } from "./shared.js";
import { Turn } from "./turn.js";

/** @import { ChannelGatewayContext } from "openclaw/plugin-sdk/channel-contract" */
/** @import { OpenClawConfig, PluginRuntime } from "openclaw/plugin-sdk/channel-core" */

const RETRY_MS = 15_000;

export class Station {
  /** @type {Map<string, Turn>} */
  turns = new Map();
  /** @type {Map<string, AbortController>} */
  #guestTurns = new Map();
  approvals = new Approvals(this);
  /** @type {string | undefined} What the agent is told of the radio, known once it is connected. */
  hint;

  /**
   * @param {ChannelGatewayContext<import("./accounts.js").Account>} context
   * @param {PluginRuntime} runtime
   */
  constructor(context, runtime) {
    checkFolder(context.cfg, context.account);
    this.context = context;
    this.runtime = runtime;
    this.inbound = /** @type {PluginRuntime["channel"]} */ (/** @type {unknown} */ (context.channelRuntime)).inbound;
    this.child = new Child(program(context.account), environment(context.account), this.#handlers(), context.log);
  }

  /** Serves until OpenClaw stops the account. After a throw, OpenClaw starts another. */
  async run() {
    const { accountId, abortSignal, channelRuntime } = this.context;
    shared.stations.set(accountId, this);
    const approving = registerChannelRuntimeContext({
      channelRuntime,
      channelId: CHANNEL,
      accountId,
      capability: CHANNEL_APPROVAL_NATIVE_RUNTIME_CONTEXT_CAPABILITY,
      context: {},
    });
    const stop = () => void this.child.stop();
    abortSignal.addEventListener("abort", stop);
    try {
      abortSignal.throwIfAborted();
      this.hint = (await this.#connect()).hint;
      throw await this.child.exited;
    } catch (error) {
      if (abortSignal.aborted || shared.draining?.aborted) return;
      const terminalDisconnect = error instanceof CallError && !error.retryable;
      this.context.setStatus({ accountId, connected: false, terminalDisconnect });
      throw error;
    } finally {
      abortSignal.removeEventListener("abort", stop);
      await this.child.stop();
      await Promise.all([...this.turns.values()].map((turn) => turn.stop()));
      this.#guestTurns.forEach((turn) => turn.abort());
      approving?.dispose();
      if (shared.stations.get(accountId) === this) shared.stations.delete(accountId);
    }
  }

  /** OpenClaw gives an account ten starts, and a radio can be away for longer than those take. */
  async #connect() {
    const { cfg, account, accountId, log } = this.context;
    const params = {
      protocol: 1,
      roles: true,
      data_dir: dataDir(account),
      settings: account.settings,
      program: commandLine(account),
      lacks_commands: ["undo", "retry", ...(keepsForOwners(cfg) ? ["status", "whoami"] : [])],
    };
    for (let lastError; ; ) {
      try {
        return await this.child.call("connect", params);
      } catch (error) {
        if (!(error instanceof CallError && error.retryable)) throw error;
        if (error.message !== lastError) log?.warn(`Not connected, and still trying: ${error.message}`);
        lastError = error.message;
        this.context.setStatus({ accountId, connected: false, lastError });
        await Promise.race([sleep(RETRY_MS, undefined, { ref: false }), this.child.exited]);
      }
    }
  }

  /**
   * Makes a call whose failure only the log needs to know.
   * @param {string} method
   * @param {object} params
   */
  tell(method, params) {
    this.child.call(method, params).catch((error) => this.context.log?.info(`${method} failed: ${error}`));
  }

  /**
   * Uses the channel's own sender. OpenClaw's queue would repeat an alert after its all-clear, and show it to the model.
   * @param {{to: string, text: string}} alert
   */
  async #alert({ to, text }) {
    const [channel, ...chat] = to.split(":");
    try {
      const outbound = await this.runtime.channel.outbound.loadAdapter(channel);
      if (!outbound?.sendText) throw new Error("That channel is not set up.");
      const cfg = /** @type {OpenClawConfig} */ (this.runtime.config.current());
      await outbound.sendText({ cfg, to: chat.join(":"), text });
      return { delivered: true };
    } catch (error) {
      this.context.log?.warn(`An alert did not reach ${to}. ${error}`);
      return { delivered: false };
    }
  }

  /** @returns {import("./child.js").Handlers} */
  #handlers() {
    return {
      // Chat is dispatched with commands off, so no plain text is one.
      read_command: () => ({ command: "" }),
      handle_message: (message) => {
        if (this.hint === undefined || shared.draining?.aborted) return { busy: true };
        if (message.role === "guest") {
          const stopper = new AbortController();
          this.#guestTurns.set(message.turn, stopper);
          void answerGuest(this, message, stopper.signal).finally(() => this.#guestTurns.delete(message.turn));
          return {};
        }
        checkOwner(message.role, this.context.account);
        const session = new Session(this.runtime, this.context.accountId, message.node);
        if (session.busy) return { busy: true };
        const turn = new Turn(this, session, message);
        this.turns.set(message.turn, turn);
        void turn.run().finally(() => this.turns.delete(message.turn));
        return {};
      },
      "read-held-approval": (question) => this.approvals.read(question),
      answer: (answer) => this.approvals.answer(answer),
      alert: (alert) => this.#alert(alert),
      stop: ({ turn }) => {
        this.#guestTurns.get(turn)?.abort();
        void this.turns.get(turn)?.stop();
        return {};
      },
      link: ({ up, reason }) => {
        this.context.setStatus({ accountId: this.context.accountId, connected: up, lastError: reason || null });
        return {};
      },
    };
  }
}

/**
 * Once OpenClaw has owners, it gives nobody else /status or /whoami.
 * @param {OpenClawConfig} cfg
 */
function keepsForOwners({ commands }) {
  const owners = commands?.ownerAllowFrom ?? [];
  return owners.length > 0 && !owners.some((owner) => String(owner).startsWith(`${CHANNEL}:`));
}
