package contract_test

import (
	"testing"
	"time"
)

const confirmNew = "/new discards history. /approve or /cancel. always refused."

func TestACommandThatDiscardsHistoryIsHandedOverOnlyOnceApproved(t *testing.T) {
	everywhere(t, func(w *world) {
		for _, c := range []struct{ said, question, handed string }{
			{"/new", confirmNew, "/new"},
			{"/reset", confirmNew, "/new"},
			{"/undo", "/undo drops last exchange. /approve or /cancel. always refused.", "/undo"},
			{"/undo 3", "/undo drops 3 turns. /approve or /cancel. always refused.", "/undo 3"},
		} {
			w.ada.says(c.said)
			approve := w.ada.isAsked(c.question)
			w.host.getsNothing()
			w.ada.says(approve)
			turn := w.host.gets(w.ada, c.handed)
			w.equal("taken for a command", turn.isCommand, true)
			turn.answers("Done.")
			w.ada.reads("Done.")
		}
	})
}

func TestAnUnclearUndoIsNotRun(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.isRefused("Undo count is unclear. Command not run.", "/undo all", "/undo -1", "/undo 2 3")
	})
}

func TestAConfirmationThatDoesNotFitIsNotRun(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.isRefused("Confirmation does not fit. Command not run.", "/undo 2000000000")
		w.ada.isRefused(nothingToApprove, "/approve")
	}, smallestParts)
}

func TestAConfirmationEndsWithCancelAnotherMessageOrFiveMinutes(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for _, ending := range []func(){
			func() { w.ada.isRefused("Cancelled.", "/cancel") },
			func() { w.ada.isRefused(refused, "/yolo") },
			func() { w.wait(5*time.Minute - quiet) },
		} {
			w.ada.says("/new")
			approve := w.ada.isAsked(confirmNew)
			ending()
			w.ada.isRefused(nothingToApprove, approve)
		}
		w.ada.says("/new")
		approve := w.ada.isAsked(confirmNew)
		w.wait(4*time.Minute + 30*time.Second)
		w.ada.says(approve)
		w.host.gets(w.ada, "/new")
	})
}

func TestAResentCommandGetsTheSameConfirmation(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.says("/new")
		w.ada.isRefused(w.ada.receives(1)[0], "/new")
	})
}

func TestAConfirmationWaitsOutTheGapAndNeedsItsCode(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.says("/undo", "/cancel", "/new")
		question := w.ada.receives(3)[1]
		w.between("the gap", w.gapBefore(1), 20*time.Second, 20*time.Second)
		w.ada.isRefused(question, "/approve")
		w.ada.says(approval.FindString(question))
		w.host.gets(w.ada, "/new")
	})
}
