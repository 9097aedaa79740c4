package tools_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/rpc"
)

func TestTheHistoryTellsWhyAndGivesNoTextOrWayIn(t *testing.T) {
	withRig(t, sim.Options{}, nil, func(r *rig) {
		r.owner.Say("private")
		r.Rules.EndTurn(r.owner.ID, <-r.turns, true)
		time.Sleep(time.Hour)
		other := r.mesh.People[1]
		other.Meshtastic().Rekey()
		other.Say("private")
		time.Sleep(time.Minute)
		for arguments, wanted := range map[string][]string{
			`{}`:                                    {`"total":2`, `"kind":"gateway_started"`},
			`{"node":"` + string(r.owner.ID) + `"}`: {`"total":1`, `"outcome":"failed"`, "The agent failed"},
			`{"within_minutes":10}`:                 {`"total":1`, `"outcome":"refused"`},
		} {
			text := r.Tools.Call(r.Context(), rpc.ToolCall{Name: "radio_history", Arguments: json.RawMessage(arguments)}).Text
			for _, words := range wanted {
				if !strings.Contains(text, words) || strings.Contains(text, "private") || strings.Contains(text, "radio-dm-gateway ") {
					r.Errorf("%s, wanting %s: %s", arguments, words, text)
				}
			}
		}
	})
}
