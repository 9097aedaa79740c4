package demo

import (
	"context"
	"strings"
	"sync"
	"time"

	"radio-dm-gateway/rpc"
)

// The words that the stand-in knows.
const (
	longWord     = "long"
	approvalWord = "backup"
)

const (
	pretendCommand = "rm -r backups/old"
	approvalLimit  = 5 * time.Minute
	longAnswer     = `## Over the pass

Leave the hut by **six** and follow the stream north for 2 km. Cross at the footbridge, not at the ford: it runs deep after rain.

1. Keep left at the first cairn, where the path splits.
2. Climb the zigzags to the saddle, about 90 minutes.
3. Fill your bottles at the spring. It is the last water.

From the saddle, follow the blue marks east along the ridge. If cloud comes down, turn back there: the north side has cliffs, and the path is faint. Otherwise you should reach the lake by noon.

The way down is steep scree for the first 300 m, so take it slowly and keep apart. Below the trees it joins a forest road, which leads to the village in about an hour. The last bus leaves the square at 17:40.

If you miss it, the inn by the church has rooms, and the first bus in the morning is at 07:15. The shop opens at eight and sells gas.`
)

// agent stands in for a host and its AI. It runs nothing.
type agent struct {
	began   func(rpc.Message)
	replied func(rpc.Queued)

	mu   sync.Mutex
	held *approval
}

// approval is the one command that the agent holds. The demo has one node, so there is one turn at a time.
type approval struct {
	question string
	// verdict takes the turn's reply; none if the turn was stopped.
	verdict chan string
}

func (a *agent) host(ctx context.Context) rpc.Host {
	return rpc.Host{
		HandleMessage: func(gateway *rpc.Client, message rpc.Message) (bool, error) {
			a.began(message)
			go a.takeTurn(ctx, gateway, message)
			return false, nil
		},
		ReadHeldApproval: func(question rpc.Question) (string, bool) {
			a.mu.Lock()
			defer a.mu.Unlock()
			return pretendCommand, a.held != nil && a.held.question == question.Question
		},
		Answer: func(answer rpc.Answer) bool {
			reply := "Denied, so I left the backups alone."
			if answer.Approve {
				reply = "Approved. A real agent would have run it now; I ran nothing."
			}
			return answer.Command == pretendCommand && a.settle(answer.Question, reply)
		},
		Stop: func(turn rpc.Turn) { a.settle(turn.Turn, "") },
	}
}

func (a *agent) takeTurn(ctx context.Context, gateway *rpc.Client, message rpc.Message) {
	var err error
	if reply := a.think(ctx, gateway, message); reply != "" {
		var queued rpc.Queued
		if queued, err = gateway.Send(ctx, rpc.Send{Node: message.Node, Turn: message.Turn, Text: reply}); err == nil {
			a.replied(queued)
		}
	}
	_ = gateway.EndTurn(ctx, rpc.EndTurn{Node: message.Node, Turn: message.Turn, Failed: err != nil})
}

func (a *agent) think(ctx context.Context, gateway *rpc.Client, message rpc.Message) string {
	switch word := strings.ToLower(message.Text); {
	case message.Command:
		return "A real host would run " + message.Text + " now."
	case word == longWord:
		return longAnswer
	case word == approvalWord:
		return a.askApproval(ctx, gateway, message)
	}
	return "You said: " + message.Text
}

func (a *agent) askApproval(ctx context.Context, gateway *rpc.Client, message rpc.Message) string {
	held := &approval{question: message.Turn, verdict: make(chan string, 1)}
	a.mu.Lock()
	a.held = held
	a.mu.Unlock()
	asked, err := gateway.AskApproval(ctx, rpc.AskApproval{
		Node: message.Node, Turn: message.Turn, Question: held.question, Command: pretendCommand, Reason: "recursive delete",
		ExpiresIn: approvalLimit.Seconds(),
	})
	if err != nil || !asked.Sent {
		a.settle(held.question, strings.TrimSpace("I could not ask you, so I did nothing. "+asked.Reason))
	}
	defer time.AfterFunc(approvalLimit, func() { a.settle(held.question, "You did not answer, so I did nothing.") }).Stop()
	select {
	case reply := <-held.verdict:
		return reply
	case <-ctx.Done():
		return ""
	}
}

// settle resolves the approval, once, if it is the one held.
func (a *agent) settle(question, reply string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.held == nil || a.held.question != question {
		return false
	}
	a.held.verdict <- reply
	a.held = nil
	return true
}
