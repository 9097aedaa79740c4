package tools_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

func (r *rig) received() (texts []string) {
	for len(r.owner.Received()) > 0 {
		texts = append(texts, (<-r.owner.Received()).Text)
	}
	return texts
}

func TestSendReachesOnlyNotifyNodes(t *testing.T) {
	for family, url := range map[string]string{"meshtastic": "tcp://radio", "meshcore": "meshcore+tcp://radio"} {
		withRig(t, sim.Options{Radio: family}, map[string]any{"url": url}, func(r *rig) {
			for _, node := range []radio.NodeID{r.mesh.People[1].ID, r.mesh.Base.ID, "!0badcafe", "!ffffffff", "^all", "*", "everyone", "0", ""} {
				if got := r.send(node, "no"); !got.IsError {
					r.Errorf("%q: %s", node, got.Text)
				}
			}
			// The id that the tools show is one that they take.
			shown := r.call("radio_nodes", fmt.Sprintf(`{"search":%q}`, r.owner.ID)).Items[0]["node"].(string)
			got := r.send(radio.NodeID(strings.ToUpper(shown)), "**Tea** at six")
			r.wait(time.Minute)
			if texts := r.received(); len(r.sent) != 1 || fmt.Sprint(texts) != "[Tea at six]" {
				r.Error(family, got, r.sent, texts)
			}
		})
	}
}

func TestACancelledSendStaysOffTheAir(t *testing.T) {
	withRig(t, sim.Options{}, nil, func(r *rig) {
		ctx, cancel := context.WithCancel(r.Context())
		cancel()
		got := r.Tools.Call(ctx, rpc.ToolCall{Name: "radio_send", Arguments: fmt.Appendf(nil, `{"node":%q,"text":"No"}`, r.owner.ID)})
		if r.wait(time.Minute); !got.IsError || len(r.sent) > 0 {
			r.Error(got, r.sent)
		}
	})
}

func TestANoticeWaitsForANodeThatIsAway(t *testing.T) {
	withRig(t, sim.Options{}, nil, func(r *rig) {
		r.owner.SetAway(true)
		r.send(r.owner.ID, "Tea at six")
		r.wait(3 * time.Hour)
		r.owner.SetAway(false)
		r.owner.Meshtastic().Announce()
		r.wait(time.Minute)
		if texts := r.received(); fmt.Sprint(texts) != "[(3 h ago) Tea at six]" {
			r.Error(texts)
		}
	})
}

func TestALoopingJobLeavesRoomForAReply(t *testing.T) {
	for _, delivery := range []string{"timed", "confirmed"} {
		withRig(t, sim.Options{Conditions: sim.Conditions{Modem: "LongFast"}}, map[string]any{"delivery": delivery}, func(r *rig) {
			refused := 0
			for i := range 300 {
				if r.send(r.owner.ID, fmt.Sprint(i, strings.Repeat(" again", 30))).IsError {
					refused++
				}
				r.wait(5 * time.Second)
			}
			notices := len(r.received())
			r.owner.Say("Still there?")
			r.Rules.Send(r.owner.ID, <-r.turns, "Yes.")
			r.wait(time.Minute)
			if texts := r.received(); notices == 0 || refused < 200 || fmt.Sprint(texts) != "[Yes.]" {
				r.Error(delivery, notices, refused, texts)
			}
		})
	}
}
