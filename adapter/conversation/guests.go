package conversation

import (
	"slices"
	"strings"
)

// guestHistory is how many of a guest's exchanges the model is reminded of, and guestReplyBytes how much of each reply.
const guestHistory, guestReplyBytes = 6, 2000

// guestsLack are the host's commands, which act on the owner's agent.
var guestsLack = []string{"undo", "retry", "status", "whoami"}

// Said is a guest's message and its reply. The gateway keeps them, in memory, since a guest has no session in the host.
type Said struct{ Text, Reply string }

func (o *output) guest() bool { return !o.IsOwner(o.node) }

func (o *output) lacks() []string {
	if o.guest() {
		return guestsLack
	}
	return o.Lacks
}

func (ts *turns) remember(t *turn, reply string) {
	if t.guest {
		reply = strings.Clone(reply[:min(len(reply), guestReplyBytes)])
		ts.history = append(slices.Clone(ts.history[max(0, len(ts.history)+1-guestHistory):]), Said{t.message.command.Text, reply})
	}
}
