package doctor

import (
	"cmp"
	"fmt"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/meshcore"
	"radio-dm-gateway/radio"
)

func (e *examination) checkNodes(now control.Inspection) {
	for _, node := range now.Nodes {
		switch {
		case node.ID == now.Radio.Self && node.Allowed:
			e.find(radio.Warning, "own-node-allowed", fmt.Sprintf("%s is allowed, but it is the gateway's own radio.", node.ID), "Allow the radio that you carry instead. Run: radio-dm-gateway pair")
		case node.Allowed:
			e.Allowed++
			e.checkKey(now, node)
			e.checkHeld(node)
			e.checkPosition(now, node)
		case node.Listed:
			e.find(radio.Warning, "node-forgotten", fmt.Sprintf("allowed_nodes lists %s, but it has been forgotten, so it is refused.", node.ID),
				fmt.Sprintf("Take it off the list, or run: radio-dm-gateway nodes trust '%s'", node.ID))
		}
	}
	if e.Allowed == 0 {
		e.find(radio.Fault, "nobody-allowed", "No node is allowed, so nobody is answered.", "Run: radio-dm-gateway pair")
	}
}

// checkHeld names the holds for which the gateway has no finding of its own.
func (e *examination) checkHeld(node adapter.NodeStatus) {
	codes := map[event.Reason]string{event.Away: "node-away", event.RadioBusy: "radio-refuses", event.RadioRefused: "radio-refuses"}
	if code := codes[node.Held]; code != "" {
		why, fix := history.Explain(node.Held)
		e.find(radio.Warning, code, fmt.Sprintf("%s has %s waiting. %s", node.ID, words.Count(node.Unsent, "part"), why), fix)
	}
}

func (e *examination) checkKey(now control.Inspection, node adapter.NodeStatus) {
	trust := func(key radio.Key) string {
		return fmt.Sprintf("run: radio-dm-gateway nodes trust '%s=%s'", node.ID, key)
	}
	held := now.Known[node.ID].Key
	switch {
	case node.Key.IsZero() && held.IsZero() && now.Up:
		e.find(radio.Warning, "key-unknown", fmt.Sprintf("The radio has no key for %s, so it cannot read its direct messages yet.", node.ID),
			fmt.Sprintf("Check the id, and exchange user info from that radio's app, or run: radio-dm-gateway nodes trust '%s=<its public key>'", node.ID))
	case !node.OfferedKey.IsZero():
		// Anyone in range can claim a key, so this alone does not show that the node is shut out.
		e.find(radio.Warning, "key-changed", fmt.Sprintf("Another key has been claimed for %s: it was reset, or somebody is posing as it.", node.ID),
			"If you reset it, run: radio-dm-gateway pair. Or, only if the device itself shows this key, "+trust(node.OfferedKey))
	case node.Key.IsZero():
		e.find(radio.Warning, "key-unpinned", fmt.Sprintf("%s has not written yet, so nothing shows that the key known for it is the device's own.", node.ID),
			"Send a message from it now, or compare the key in `radio-dm-gateway nodes` with the one that it shows.")
	case held != node.Key && now.Up:
		e.find(radio.Fault, "key-not-on-radio", fmt.Sprintf("The radio's own list lacks the pinned key of %s, or holds another, so it cannot read its messages.", node.ID),
			"In the base radio's app, remove that node, or others if its list is full. Then "+trust(node.Key))
	}
}

// checkPosition speaks only where the settings show that positions are wanted.
func (e *examination) checkPosition(now control.Inspection, node adapter.NodeStatus) {
	if set := now.Process.Settings; !now.Up || set["position_for_agent"] != "true" && cmp.Or(set["alert_to"], "[]") == "[]" {
		return
	}
	fix := "Give that radio and the base a private primary channel, and switch on precise location for it. On a public channel anyone can read it."
	if now.Radio.Family == meshcore.Driver.Name {
		fix = "In its app, share the position in adverts, and send one when you have moved. Anyone in range can read it."
	}
	switch position := now.Known[cmp.Or(node.Renumbered, node.ID)].Position; {
	case position == nil:
		e.find(radio.Warning, "position-unknown", fmt.Sprintf("The radio has no position for %s, so an alert would give none.", node.ID), fix)
	case position.WithinMetres > 0:
		e.find(radio.Warning, "position-coarse", fmt.Sprintf("%s blurs its position by up to %d m.", node.ID, position.WithinMetres), fix)
	}
}
