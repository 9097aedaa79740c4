// How OpenClaw tells the channel of its approvals, and the agent of those that were never put to a node.
import { CHANNEL, shared, turnOfSession } from "./shared.js";

/** @import { ExecApprovalRequest, PluginApprovalRequest } from "openclaw/plugin-sdk/approval-runtime" */
/** @import { ChannelPlugin, OpenClawPluginApi } from "openclaw/plugin-sdk/channel-core" */
/** @import { Kind } from "./approvals.js" */

/**
 * A denial carries no reason in OpenClaw, so the reason is added to the tool's result.
 * @param {OpenClawPluginApi} api
 */
export function explainRefusals(api) {
  api.registerAgentToolResultMiddleware(
    ({ result }, { sessionKey }) => {
      const turn = turnOfSession(sessionKey);
      if (!turn?.refusal) return;
      const text = `The person was not asked. ${turn.refusal}`;
      turn.refusal = undefined;
      return { result: { ...result, content: [...result.content, { type: "text", text }] } };
    },
    { runtimes: ["openclaw"] },
  );
}

/** @param {string | null} [accountId] */
const approvalsOf = (accountId) => shared.stations.get(accountId ?? "")?.approvals;

/** @param {{accountId?: string | null, request: {id: string}}} settled */
function retire({ accountId, request }) {
  approvalsOf(accountId)?.withdraw(request.id);
  return /** @type {const} */ ({ kind: "leave" });
}

/** @type {ChannelPlugin["approvalCapability"]} */
export const approvalCapability = {
  // No radio text is read as an approval: every decision comes from Approvals, which has matched the node.
  authorizeActorAction: () => ({ authorized: true }),
  native: {
    describeDeliveryCapabilities: () => ({
      enabled: true,
      preferredSurface: "origin",
      supportsOriginSurface: true,
      supportsApproverDmSurface: false,
    }),
    resolveOriginTarget: ({ request: { request } }) => (request.turnSourceTo ? { to: request.turnSourceTo } : null),
  },
  nativeRuntime: {
    eventKinds: ["exec", "plugin"],
    availability: {
      isConfigured: () => true,
      shouldHandle: ({ accountId, request: { request } }) =>
        request.turnSourceChannel === CHANNEL && request.turnSourceAccountId === accountId,
    },
    presentation: { buildPendingPayload: () => ({}), buildResolvedResult: retire, buildExpiredResult: retire },
    transport: {
      prepareTarget: ({ plannedTarget: { target } }) => ({ dedupeKey: target.to, target }),
      deliverPending: ({ accountId, request, approvalKind }) => {
        const approval = /** @type {ExecApprovalRequest | PluginApprovalRequest} */ (request);
        void approvalsOf(accountId)?.ask(approval, /** @type {Kind} */ (approvalKind));
        return {};
      },
    },
  },
};
