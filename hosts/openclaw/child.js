// The running `serve` process, and JSON-RPC with it.
import { spawn } from "node:child_process";
import { CHANNEL } from "./shared.js";

/** @typedef {Record<string, (params: any) => object | Promise<object>>} Handlers */
/** @typedef {{info(line: string): void, warn(line: string): void}} Log */

const MAX_LINE_BYTES = 1 << 20;
const EXIT_MS = 3000;
/** This many characters fit a line however JSON escapes them. */
export const MAX_TEXT = 80_000;

export class CallError extends Error {
  /** @param {{message: string, data?: {retryable?: boolean}}} error */
  constructor(error) {
    super(error.message);
    this.retryable = error.data?.retryable ?? true;
  }
}

export class Child {
  #process;
  #lastId = 0;
  /** @type {Map<number, PromiseWithResolvers<any>>} */
  #calls = new Map();

  /**
   * @param {string} program
   * @param {NodeJS.ProcessEnv} env
   * @param {Handlers} handlers
   * @param {Log} [log]
   */
  constructor(program, env, handlers, log) {
    // In a group of its own, Ctrl-C reaches only OpenClaw, which then closes stdin.
    const child = (this.#process = spawn(program, ["serve"], { env, detached: true, windowsHide: true }));
    /** @type {Error | undefined} */
    let failure;
    child.on("error", (error) => (failure = error));
    child.stdin.on("error", () => child.kill("SIGKILL"));
    // Whatever is not marked as routine, such as a panic, must show at OpenClaw's default level.
    eachLine(child.stderr, (line) => (line.includes("level=INFO") ? log?.info(line) : log?.warn(line)));
    eachLine(child.stdout, (line) =>
      this.#receive(line, handlers).catch(() => {
        failure = new Error(`${program} does not speak the protocol of ${CHANNEL}.`);
        child.kill("SIGKILL");
      }),
    );
    /** @type {Promise<Error>} Says why the process ended. */
    this.exited = new Promise((resolve) => {
      child.on("close", (status, signal) => {
        const why = failure ?? new Error(`${CHANNEL} exited with ${signal ?? `status ${status}`}.`);
        for (const call of this.#calls.values()) call.reject(why);
        resolve(why);
      });
    });
  }

  /**
   * @param {string} method
   * @param {object} params
   * @returns {Promise<any>}
   */
  async call(method, params) {
    const id = ++this.#lastId;
    const line = encode({ id, method, params });
    if (Buffer.byteLength(line) > MAX_LINE_BYTES) throw new Error("It is too long to pass to the radio gateway.");
    if (!this.#process.stdin.writable) throw new Error(`${CHANNEL} is not running.`);
    const result = Promise.withResolvers();
    this.#calls.set(id, result);
    this.#process.stdin.write(line);
    return result.promise.finally(() => this.#calls.delete(id));
  }

  async stop() {
    this.#process.stdin.end();
    const deadline = setTimeout(() => this.#process.kill("SIGKILL"), EXIT_MS);
    await this.exited;
    clearTimeout(deadline);
  }

  /**
   * @param {string} line
   * @param {Handlers} handlers
   */
  async #receive(line, handlers) {
    const { id, method, params, result, error } = JSON.parse(line);
    if (method) {
      const response = await respond(handlers[method], params);
      if (id !== undefined && this.#process.stdin.writable) this.#process.stdin.write(encode({ id, ...response }));
    } else if (error) {
      this.#calls.get(id)?.reject(new CallError(error));
    } else {
      this.#calls.get(id)?.resolve(result);
    }
  }
}

/**
 * @param {Handlers[string] | undefined} handler
 * @param {unknown} params
 */
async function respond(handler, params) {
  if (!handler) return { error: { code: -32601, message: "no such method" } };
  try {
    return { result: await handler(params) };
  } catch (error) {
    return { error: { code: -32603, message: String(error) } };
  }
}

/** @param {object} message */
function encode(message) {
  return `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
}

/**
 * Not readline, which also ends a line at U+2028, and a message may hold one.
 * @param {import("node:stream").Readable} stream
 * @param {(line: string) => unknown} take
 */
function eachLine(stream, take) {
  let rest = "";
  stream.setEncoding("utf8").on("data", (chunk) => {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) take(line);
  });
}
