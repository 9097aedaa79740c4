// `openclaw radio-dm-gateway [--account NAME] <command>`: the binary's own commands.
// Under this name, OpenClaw reads the file in place of index.js when it only lists commands.
import { spawnSync } from "node:child_process";
import { resolveStateDir } from "openclaw/plugin-sdk/state-paths";
import { checkFolder, listAccountIds, program, resolveAccount } from "./accounts.js";
import manifest from "./openclaw.plugin.json" with { type: "json" };
import { CHANNEL } from "./shared.js";

/** @import { OpenClawConfig, OpenClawPluginApi } from "openclaw/plugin-sdk/channel-core" */

const WITHOUT_DATA = ["demo", "serve", "sim"];

export default { id: CHANNEL, register: registerCli };

/** @param {OpenClawPluginApi} api */
export function registerCli(api) {
  api.registerCli(
    ({ program: openclaw, config }) => {
      openclaw
        .command(CHANNEL)
        .option("--account <name>", "The radio, if there are several")
        .argument("[arguments...]")
        .helpOption(false)
        .allowUnknownOption()
        .action((args, { account }) => {
          try {
            process.exitCode = run(config, account, args);
          } catch (error) {
            console.error(error instanceof Error ? error.message : error);
            process.exitCode = 1;
          }
        });
    },
    { descriptors: manifest.cliCommands.map((command) => ({ ...command, machineOutput: () => true })) },
  );
}

/**
 * @param {OpenClawConfig} cfg
 * @param {string | undefined} named
 * @param {string[]} args
 */
function run(cfg, named, args) {
  const ids = listAccountIds(cfg);
  const account = resolveAccount(cfg, named ?? ids[0]);
  const flags = [];
  if (args.length > 0 && !args[0].startsWith("-") && !WITHOUT_DATA.includes(args[0])) {
    if (named === undefined ? ids.length > 1 : !ids.includes(named) && args[0] !== "setup") {
      throw new Error(`Choose a radio with --account: ${ids.join(", ")}. To add one, run setup with its name.`);
    }
    checkFolder(cfg, account);
    flags.push("--host=openclaw", `--account=${account.accountId}`);
  }
  // setup runs OpenClaw in its turn, whose settings may name any variable.
  const env = { ...process.env, OPENCLAW_STATE_DIR: resolveStateDir() };
  const { status, error } = spawnSync(program(account), args.toSpliced(1, 0, ...flags), { env, stdio: "inherit" });
  if (error) throw error;
  return status ?? 1;
}
