// OpenClaw delivers no text that stands beside a tool call. Beside a note that the agent keeps, it is the answer.
import { isSilentReplyText } from "openclaw/plugin-sdk/reply-chunking";
import { sanitizeAssistantVisibleText, stripInlineDirectiveTagsForDelivery } from "openclaw/plugin-sdk/text-chunking";

const NOTE_TOOLS = ["memory_store", "memory_forget", "progress_card", "create_goal", "update_goal"];
const NOTE_FILE = /(^|[\\/])((MEMORY|USER|IDENTITY|SOUL|AGENTS|TOOLS)|memory[\\/].+)\.md$/;

export class Asides {
  /** @type {{text: string, calls: boolean[]}[]} Each message of the model, and whether each of its calls keeps notes. */
  #messages = [];

  /** @param {{type: string, text?: string}[]} content */
  addMessage(content) {
    const text = content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
    this.#messages.push({ text, calls: [] });
  }

  /** @param {{name?: string, phase?: string, args?: Record<string, unknown>}} call */
  addCall({ name = "", phase, args = {} }) {
    // Code Mode's exec is judged by the calls that its code makes, which follow.
    if (phase !== "start" || name === "wait" || (name === "exec" && "code" in args)) return;
    this.#messages.at(-1)?.calls.push(keepsNotes(name, args));
  }

  /**
   * The texts that belong before the final ones, without those that the model has said again.
   * @param {string[]} finals
   */
  answers(finals) {
    return this.#messages
      .filter(({ calls }) => calls.length > 0 && calls.every(Boolean))
      .map(({ text }) => stripInlineDirectiveTagsForDelivery(sanitizeAssistantVisibleText(text)).text.trim())
      .filter((text) => text && !isSilentReplyText(text))
      .filter((text, index, all) => ![...all.slice(index + 1), ...finals].some((later) => later.includes(text)));
  }
}

/**
 * @param {string} name
 * @param {Record<string, unknown>} args
 * @returns {boolean}
 */
function keepsNotes(name, args) {
  if (name === "tool_call") return keepsNotes(String(args.id).replace(/.*:/, ""), Object(args.args));
  const files = writtenFiles(name, args);
  return NOTE_TOOLS.includes(name) || (files.length > 0 && files.every((file) => NOTE_FILE.test(file)));
}

/**
 * @param {string} name
 * @param {Record<string, unknown>} args
 */
function writtenFiles(name, { path, input, command }) {
  if (name === "write" || name === "edit") return [String(path)];
  if (name === "apply_patch") return String(input).match(/(?<=^\*\*\* \w+ File: ).+/gm) ?? [];
  // A session that has no tool to write with tries the shell.
  if (name === "exec") return String(command).match(/(?<=> ?["']?)[^\s"'>;]+\.md\b/g) ?? [];
  return [];
}
