// An account is one radio: its settings, its data folder and how its binary is run.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { resolveStateDir } from "openclaw/plugin-sdk/state-paths";
import { CHANNEL } from "./shared.js";

/** @import { OpenClawConfig } from "openclaw/plugin-sdk/channel-core" */
/** @typedef {ReturnType<typeof resolveAccount>} Account */

const ONLY_ACCOUNT = "default";
// OpenClaw keeps the model's keys among its variables, so the binary gets only what it needs to run.
const SYSTEM_VARIABLES = [
  ...["PATH", "HOME", "USER", "TMPDIR", "TZ", "LANG", "TERM", "NO_COLOR", "XDG_RUNTIME_DIR"],
  ...["OPENCLAW_CONFIG_PATH", "OPENCLAW_CONFIG_READONLY", "OPENCLAW_NIX_MODE"],
  ...["SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PATHEXT", "TEMP", "TMP"],
];

/** @param {OpenClawConfig} cfg */
export function listAccountIds(cfg) {
  const named = Object.keys(cfg.channels?.[CHANNEL]?.accounts ?? {});
  return named.length > 0 ? named : [ONLY_ACCOUNT];
}

/**
 * @param {OpenClawConfig} cfg
 * @param {string | null} [id]
 */
export function resolveAccount(cfg, id) {
  const accountId = id ?? ONLY_ACCOUNT;
  const { accounts = {}, ...common } = cfg.channels?.[CHANNEL] ?? {};
  /** @type {Record<string, unknown>} */
  const settings = { ...common, ...accounts[accountId] };
  return {
    accountId,
    settings,
    enabled: common.enabled !== false && settings.enabled !== false,
    unasked: settings.allow_unasked_commands === true,
    // A variable cannot say which radio it is for, and would admit its nodes to all of them.
    readsVariables: Object.keys(accounts).length === 0,
  };
}

/** @param {Account} account */
export function dataDir(account) {
  return join(resolveStateDir(), "plugin-data", CHANNEL, account.accountId);
}

/**
 * @param {Account} account
 * @returns {NodeJS.ProcessEnv}
 */
export function environment(account) {
  const inherited = Object.entries(process.env).filter(
    ([name]) =>
      SYSTEM_VARIABLES.includes(name.toUpperCase()) || (account.readsVariables && name.startsWith("MESHTASTIC_")),
  );
  return { ...Object.fromEntries(inherited), OPENCLAW_STATE_DIR: resolveStateDir() };
}

/** @param {Account} account */
export function program(account) {
  const given = String(account.settings.binary ?? "").trim() || environment(account).MESHTASTIC_BINARY;
  if (given) return given;
  const architecture = process.arch === "x64" ? "amd64" : process.arch;
  const platform = process.platform === "win32" ? `windows-${architecture}.exe` : `${process.platform}-${architecture}`;
  const packed = join(import.meta.dirname, "bin", `${CHANNEL}-${platform}`);
  if (!existsSync(packed)) {
    throw new Error(`This package has no binary for ${platform}. Build one, and name it in the setting "binary".`);
  }
  return packed;
}
