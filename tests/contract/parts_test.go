package contract_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
)

func inThreeParts(w *world) func() { w.config.ApprovalParts = 3; return nil }

var partLabel = regexp.MustCompile(`^Command [A-Z]{2} \d/\d:\n`)

// readCommand joins the parts before a question as a person would.
func readCommand(parts []string) (command string) {
	for _, part := range parts {
		command += strings.NewReplacer("`", "", "\n", "", "¶", "\n", "·", " ").Replace(partLabel.ReplaceAllString(part, ""))
	}
	return command
}

func TestAScriptAsLongAsTheHintAllowsIsShownWholeAndRunsOnce(t *testing.T) {
	everywhere(t, func(w *world) {
		room, _ := strconv.Atoi(regexp.MustCompile(`at most (\d+) bytes, counting 5`).FindStringSubmatch(w.gateway.Hint())[1])
		script := "for f in *.a *.b; do\n  rm $f\ndone; echo "
		script += strings.Repeat("x", room-len(script)-2*4-2)
		turn := w.ada.starts("tidy up")
		w.refusesToAsk(turn.holds(script+strings.Repeat("x", 10)), "too long")
		turn.asks(script)
		parts := w.ada.receives(3)
		w.equal("the command", readCommand(parts[:2]), script)
		w.contains(parts[2], parts[0][:len("Command AB ")]+"3/3. Reply /approve ")
		w.ada.isRefused(parts[2], "/approve")
		w.host.hasDoneNothing()
		w.ada.says(approval.FindString(parts[2]))
		w.host.has("ran " + script)
	}, inThreeParts, patient)
}

func TestTheCodeStaysBackUntilEveryOtherPartHasArrived(t *testing.T) {
	everywhere(t, func(w *world) {
		script := strings.Repeat("rm old/file\n", 15)
		request := w.ada.starts("tidy up").holds(script)
		w.ada.SetAway(true)
		asked := w.gateway.AskApproval(request)
		w.wait(time.Minute)
		for _, packet := range w.packets() {
			w.contains(packet.Text, " 1/3:")
		}
		w.ada.SetAway(false)
		w.ada.isOverheard()
		w.equal("asking", <-asked, adapter.Asked{Sent: true})
		parts := w.ada.receives(3)
		w.equal("the command", readCommand(parts[:2]), script)
		w.ada.says(approval.FindString(parts[2]))
		w.host.has("ran " + script)
	}, inThreeParts, patient)
}
